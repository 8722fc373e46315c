//! Selects how the training columns of a single tree are stored, by the size of the data.

use std::sync::Arc;

use tree_data::{ColumnData, Dataset};

use super::preprocessor::Preprocessor;
use super::target_encoding::is_high_cardinality;
use crate::Error;
use crate::config::ResolvedParams;
use crate::storage::{PresortedColumns, RowIndexedColumn};

/// From this many feature values, presorted columns would take half a gigabyte.
const MIN_ROW_INDEXED_VALUES: usize = 1 << 26;
/// From this many rows, binned columns are faster row-indexed.
const MIN_ROW_INDEXED_BINNED_ROWS: usize = 1 << 17;
/// Each tree in progress has a copy of the presorted columns. Beyond this size, folds are grown one at
/// a time, and one tree is large enough to use every thread.
const MAX_ENTRIES_FOR_PARALLEL_FOLDS: usize = 1 << 22;

/// The training columns of a single tree. Both forms give the same tree.
#[derive(Clone)]
pub(crate) enum FeatureStorage<'a> {
    Presorted(PresortedColumns),
    RowIndexed(Arc<[RowIndexedColumn<'a>]>),
}

impl<'a> FeatureStorage<'a> {
    pub fn new(data: &'a Dataset, params: &ResolvedParams) -> Result<(Preprocessor, Self), Error> {
        let columns = data.features().columns();
        let is_large = match params.max_bins {
            Some(_) => data.row_count() >= MIN_ROW_INDEXED_BINNED_ROWS,
            None => {
                data.row_count() * columns.len() >= MIN_ROW_INDEXED_VALUES
                    && params.cart.max_leaf_nodes.is_none()
            }
        };
        // Presorted sparse columns are already small, and each tree makes its own target encodings.
        let needs_presorting = !params.cart.target_encode.is_empty()
            || columns.iter().any(|column| {
                matches!(column.values, ColumnData::Sparse(_))
                    || is_high_cardinality(&column.values)
            });
        if is_large && !needs_presorting {
            Self::make_row_indexed(data, params)
        } else {
            Self::make_presorted(data, params)
        }
    }

    pub fn make_row_indexed(
        data: &'a Dataset,
        params: &ResolvedParams,
    ) -> Result<(Preprocessor, Self), Error> {
        let (preprocessor, columns) = Preprocessor::new(data, params)?;
        Ok((preprocessor, Self::RowIndexed(columns.into())))
    }

    pub fn make_presorted(
        data: &'a Dataset,
        params: &ResolvedParams,
    ) -> Result<(Preprocessor, Self), Error> {
        let (preprocessor, columns) = Preprocessor::new(data, params)?;
        Ok((preprocessor, Self::Presorted(PresortedColumns(columns))))
    }

    /// Returns the storage for the ascending `rows`, out of `total_row_count`.
    pub fn select(&self, rows: &[usize], total_row_count: usize) -> Self {
        match self {
            Self::Presorted(columns) => Self::Presorted(columns.select(rows, total_row_count)),
            Self::RowIndexed(_) => self.clone(),
        }
    }

    pub fn allows_parallel_folds(&self) -> bool {
        matches!(self, Self::Presorted(columns) if columns.entry_count() <= MAX_ENTRIES_FOR_PARALLEL_FOLDS)
    }
}
