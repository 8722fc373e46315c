//! The presorted layout (as in SLIQ and SPRINT): each column is sorted once, and every split
//! partitions it stably, so it stays sorted.
//!
//! A node has one sorted column for each feature that is not constant in it. Row indices are local
//! to the node, which keeps a small node's lookups in cache and leaves threads no shared state.

mod partition;

use rayon::prelude::*;

use super::entry::{Entry, is_constant};
use crate::buffer_pool::BufferPool;
pub(crate) use partition::{PresortedPartitioner, RowPartition};

/// The entries of one feature in one node, in ascending order of rank.
pub(crate) struct SortedColumn<'a> {
    pub entries: &'a mut [Entry],
    pub feature: u32,
}

/// The sorted entries of each feature at the root of a tree.
#[derive(Clone)]
pub(crate) struct PresortedColumns(pub Vec<Vec<Entry>>);

impl PresortedColumns {
    /// Returns the columns of the ascending `rows`, out of `row_count`, without sorting again.
    pub fn select(&self, rows: &[usize], row_count: usize) -> Self {
        let partition = RowPartition::from_left_rows(rows, row_count);
        let buffers = BufferPool::default();
        let select_entries =
            |entries: &Vec<Entry>| buffers.with(|buffer| partition.copy_left(entries, buffer));
        Self(self.0.par_iter().map(select_entries).collect())
    }

    pub fn entry_count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// Borrows the columns that are not constant, for a root node of `row_count` rows.
    pub fn as_root(&mut self, row_count: usize) -> Vec<SortedColumn<'_>> {
        (self.0.iter_mut().zip(0..))
            .filter(|(entries, _)| !is_constant(entries, row_count))
            .map(|(entries, feature)| SortedColumn { entries, feature })
            .collect()
    }
}
