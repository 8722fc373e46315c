//! The row-indexed layout: columns stay in row order, and a node is a list of row indices.
//!
//! A node pays only for the features that it searches, and no copy of the data is kept per tree.
//! Presorted columns, in contrast, take twice the memory of an `f32` dataset.

mod gather;
mod partition;
mod rank_column;
mod sparse_ranks;

use tree_data::ColumnData;

use super::entry::{Entry, MISSING_RANK};
use super::ranking::{
    BinMapper, ColumnStorage, RankedColumn, SortBuffers, describe_f32_column, encode_f32,
    sort_f32_values,
};
pub(crate) use gather::{GatherBuffers, RankSummary};
pub(crate) use partition::{RankSource, RowIndexPartitioner};
pub(crate) use rank_column::{RankColumn, Ranks, with_ranks};
pub(crate) use sparse_ranks::SparseRanks;

/// Sorting a float column needs six times its memory, so only one in this many is sorted at a time.
const FLOAT_COLUMNS_PER_TASK: usize = 7;

/// A column in row order.
pub(crate) enum RowIndexedColumn<'a> {
    /// Values that are borrowed from the dataset, and ranked on demand.
    Floats(&'a [f32]),
    Ranks(RankColumn),
}

/// Scratch space for [`RowIndexedColumn::sort_rows`].
#[derive(Default)]
pub(crate) struct ColumnSortBuffers {
    values: Vec<f32>,
    sort: SortBuffers,
    gather: GatherBuffers,
}

impl RowIndexedColumn<'_> {
    /// Returns the sorted column of the ascending `rows`. Its row indices are positions in `rows`.
    pub fn sort_rows(
        &self,
        bin_mapper: &BinMapper,
        rows: &[u32],
        buffers: &mut ColumnSortBuffers,
    ) -> Vec<Entry> {
        let omitted_rank = bin_mapper.most_frequent_rank;
        match self {
            Self::Floats(values) => {
                buffers.values.clear();
                buffers.values.extend(rows.iter().map(|&row| values[row as usize]));
                sort_f32_values(&buffers.values, omitted_rank, &mut buffers.sort)
            }
            Self::Ranks(column) => {
                buffers.gather.sort_rows(column, omitted_rank, rows).unwrap_or_default().to_vec()
            }
        }
    }

    #[inline]
    pub fn as_ranks(&self) -> Option<&RankColumn> {
        if let Self::Ranks(column) = self { Some(column) } else { None }
    }
}

impl<'a> ColumnStorage<'a> for RowIndexedColumn<'a> {
    const NEEDS_DENSE_RANKS: bool = true;

    fn from_entries(bin_mapper: &BinMapper, entries: Vec<Entry>, row_count: usize) -> Self {
        Self::Ranks(RankColumn::from_entries(bin_mapper, entries, row_count))
    }

    fn try_borrow(values: &'a ColumnData, max_bins: Option<usize>) -> Option<RankedColumn<Self>> {
        if let ColumnData::F32(values) = values
            && max_bins.is_none()
        {
            return Some(describe_f32_column(values).with_storage(Self::Floats(values)));
        }
        let RankedColumn { feature_type, bin_mapper, storage } =
            RankColumn::try_borrow(values, max_bins)?;
        Some(RankedColumn { feature_type, bin_mapper, storage: Self::Ranks(storage) })
    }
}

impl RankSource for RowIndexedColumn<'_> {
    #[inline(always)]
    fn missing_rank(&self) -> u32 {
        self.as_ranks().map_or(MISSING_RANK, |column| column.missing_rank)
    }

    #[inline(always)]
    fn gather_ranks(&self, rows: &[u32], output: &mut [u32]) {
        match self {
            Self::Floats(values) => {
                for (rank, &row) in output.iter_mut().zip(rows) {
                    *rank = encode_f32(values[row as usize]);
                }
            }
            Self::Ranks(column) => column.gather_ranks(rows, output),
        }
    }
}

/// Returns the minimum number of `columns` per parallel task, which limits the memory for sorting.
pub(crate) fn compute_min_columns_per_task(columns: &[RowIndexedColumn]) -> usize {
    if columns.iter().all(|column| column.as_ranks().is_some()) {
        1
    } else {
        (columns.len() / 2).clamp(1, FLOAT_COLUMNS_PER_TASK)
    }
}
