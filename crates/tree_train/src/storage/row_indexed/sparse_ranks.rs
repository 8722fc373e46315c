//! The ranks of a sparse column, stored only for the rows whose value is not zero.

use std::ops::Index;

use crate::storage::entry::{Entry, get_rank, get_row};

pub(crate) struct SparseRanks {
    /// The indices of the stored rows, in ascending order.
    pub rows: Vec<u32>,
    /// The rank of each stored row.
    pub ranks: Vec<u32>,
    /// The rank of all other rows.
    pub zero_rank: u32,
}

impl SparseRanks {
    /// Reorders `entries` by row and stores them. A missing value gets `missing_rank`.
    pub fn new(entries: &mut [Entry], zero_rank: u32, missing_rank: u32) -> Self {
        entries.sort_unstable_by_key(|&entry| get_row(entry));
        Self {
            rows: entries.iter().map(|&entry| get_row(entry) as u32).collect(),
            ranks: entries.iter().map(|&entry| get_rank(entry).min(missing_rank)).collect(),
            zero_rank,
        }
    }

    /// Calls `visit(index, rank)` for each `rows[index]` that is stored. `rows` must be ascending.
    /// The intersection iterates over the shorter list and searches the longer one.
    #[inline]
    pub fn visit_stored(&self, rows: &[u32], mut visit: impl FnMut(usize, u32)) {
        if rows.len() < self.rows.len() {
            for (index, row) in rows.iter().enumerate() {
                if let Ok(stored_index) = self.rows.binary_search(row) {
                    visit(index, self.ranks[stored_index]);
                }
            }
        } else {
            for (row, &rank) in self.rows.iter().zip(&self.ranks) {
                if let Ok(index) = rows.binary_search(row) {
                    visit(index, rank);
                }
            }
        }
    }
}

/// Looks up the rank of a row by binary search.
impl Index<usize> for SparseRanks {
    type Output = u32;

    fn index(&self, row: usize) -> &u32 {
        self.rows.binary_search(&(row as u32)).map_or(&self.zero_rank, |index| &self.ranks[index])
    }
}
