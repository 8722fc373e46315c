//! Conversion of feature columns to ranks, with optional quantile binning.

mod bin_mapper;
mod binning;
mod float_rank;
mod sort;

use std::borrow::Cow;

use rayon::prelude::*;
use tree_data::ColumnData;
use tree_data::bins::Run;
use tree_model::FeatureType;

use super::entry::Entry;
use crate::buffer_pool::BufferPool;
pub(crate) use bin_mapper::{BinMapper, Threshold};
pub(super) use float_rank::encode_f32;
pub(super) use sort::{SortBuffers, describe_binned_column, describe_f32_column, sort_f32_values};

const MAX_COLUMNS_PER_TASK: usize = 8;

/// A column stored as `C`, with the metadata that ranking it produced.
pub(crate) struct RankedColumn<C> {
    pub(super) feature_type: FeatureType,
    pub(super) bin_mapper: BinMapper,
    pub(super) storage: C,
}

impl<C> RankedColumn<C> {
    pub(super) fn with_storage<D>(self, storage: D) -> RankedColumn<D> {
        RankedColumn { feature_type: self.feature_type, bin_mapper: self.bin_mapper, storage }
    }
}

/// A layout for the ranks of one column.
pub(crate) trait ColumnStorage<'a>: Send + Sized {
    /// Whether the layout needs consecutive ranks that start at 0.
    const NEEDS_DENSE_RANKS: bool;

    /// Creates the column from its sorted entries.
    fn from_entries(bin_mapper: &BinMapper, entries: Vec<Entry>, row_count: usize) -> Self;

    /// Like [`ColumnStorage::from_entries`], for a column that is sparse in the dataset.
    fn from_sparse_entries(bin_mapper: &BinMapper, entries: Vec<Entry>, row_count: usize) -> Self {
        Self::from_entries(bin_mapper, entries, row_count)
    }

    /// Shares the dataset's memory, if the layout can use `_values` without sorting them.
    fn try_borrow(_values: &'a ColumnData, _max_bins: Option<usize>) -> Option<RankedColumn<Self>> {
        None
    }
}

impl ColumnStorage<'_> for Vec<Entry> {
    const NEEDS_DENSE_RANKS: bool = false;

    fn from_entries(_: &BinMapper, entries: Self, _: usize) -> Self {
        entries
    }
}

/// The ranked columns of a dataset, indexed by feature.
pub(crate) struct RankedColumns<C> {
    pub feature_types: Vec<FeatureType>,
    pub bin_mappers: Vec<BinMapper>,
    pub columns: Vec<C>,
}

impl<'a, C: ColumnStorage<'a>> RankedColumns<C> {
    /// Ranks `columns` in parallel. Each numeric column gets at most `max_bins` ranks.
    pub fn new(columns: &[Cow<'a, ColumnData>], max_bins: Option<usize>) -> Self {
        let buffers = BufferPool::<RankingBuffers>::default();
        let rank = |values: &Cow<'a, ColumnData>| {
            let borrowed = match *values {
                Cow::Borrowed(values) => C::try_borrow(values, max_bins),
                Cow::Owned(_) => None,
            };
            let column = borrowed
                .unwrap_or_else(|| buffers.with(|buffers| rank_column(values, max_bins, buffers)));
            (column.feature_type, (column.bin_mapper, column.storage))
        };
        let (feature_types, (bin_mappers, columns)) =
            columns.par_iter().with_max_len(MAX_COLUMNS_PER_TASK).map(rank).unzip();
        Self { feature_types, bin_mappers, columns }
    }
}

#[derive(Default)]
struct RankingBuffers {
    sort: SortBuffers,
    runs: Vec<Run>,
}

fn rank_column<'a, C: ColumnStorage<'a>>(
    values: &ColumnData,
    max_bins: Option<usize>,
    buffers: &mut RankingBuffers,
) -> RankedColumn<C> {
    let row_count = values.row_count();
    let mut column = sort::sort_column(values, &mut buffers.sort);
    // Binning without a limit makes the ranks consecutive.
    if let Some(max_bins) = max_bins.or(C::NEEDS_DENSE_RANKS.then_some(usize::MAX))
        && !matches!(values, ColumnData::Binned(_))
        && !column.bin_mapper.is_categorical()
    {
        binning::apply_binning(&mut column, row_count, max_bins, &mut buffers.runs);
    }
    let entries = std::mem::take(&mut column.storage);
    let storage = if matches!(values, ColumnData::Sparse(_) | ColumnData::SparseF64(_)) {
        C::from_sparse_entries(&column.bin_mapper, entries, row_count)
    } else {
        C::from_entries(&column.bin_mapper, entries, row_count)
    };
    column.with_storage(storage)
}
