//! Training data in the layouts that split search reads.
//!
//! [`ranking`] replaces each feature value with its rank, a `u32` that has the same order. Ranks
//! are stored in one of two layouts:
//!
//! - [`presorted`] keeps each column sorted by rank in every node. It is the fastest layout for a
//!   single tree that searches all features.
//! - [`row_indexed`] keeps each column in row order, and a node is a list of row indices. Ensembles
//!   and trees on very large data use it.

pub(crate) mod entry;
mod median;
pub(crate) mod presorted;
mod radix_sort;
mod rank_split;
mod ranking;
pub(crate) mod row_indexed;
mod samples;

pub(crate) use entry::Entry;
pub use median::weighted_median;
pub(crate) use presorted::PresortedColumns;
pub(crate) use rank_split::{PartitionRule, RankSplit, select_majority_side};
pub(crate) use ranking::{BinMapper, ColumnStorage, RankedColumns};
pub(crate) use row_indexed::{RankColumn, RowIndexedColumn};
pub(crate) use samples::{NodeSamples, Samples};
