//! A column of consecutive ranks in row order, stored in the narrowest integer type that fits.

use std::sync::Arc;

use tree_data::ColumnData;

use super::partition::RankSource;
use super::sparse_ranks::SparseRanks;
use crate::storage::entry::{Entry, get_rank, get_row, is_constant};
use crate::storage::ranking::{BinMapper, ColumnStorage, RankedColumn, describe_binned_column};

/// A sparse column that has more than one stored value per this many rows is faster in the dense
/// layout, and about as small.
const MIN_ROWS_PER_SPARSE_VALUE: usize = 16;

pub(crate) enum Ranks {
    /// Shared with the dataset if the reader binned the column.
    U8(Arc<Vec<u8>>),
    U16(Vec<u16>),
    U32(Vec<u32>),
    Sparse(SparseRanks),
}

/// Evaluates `$body` with `$ranks` bound to the ranks of a [`RankColumn`], which a row can index.
/// The body is compiled once for each storage type.
macro_rules! with_ranks {
    ($column:expr, $ranks:ident => $body:expr) => {
        match &$column.ranks {
            $crate::storage::row_indexed::Ranks::U8(storage) => {
                let $ranks = &storage[..];
                $body
            }
            $crate::storage::row_indexed::Ranks::U16(storage) => {
                let $ranks = &storage[..];
                $body
            }
            $crate::storage::row_indexed::Ranks::U32(storage) => {
                let $ranks = &storage[..];
                $body
            }
            $crate::storage::row_indexed::Ranks::Sparse($ranks) => $body,
        }
    };
}
pub(crate) use with_ranks;

/// The rank or bin index of each row, for one feature.
pub(crate) struct RankColumn {
    pub ranks: Ranks,
    /// The rank of a missing value, which equals the number of other ranks.
    pub missing_rank: u32,
    /// The fraction of the rows that have [`BinMapper::most_frequent_rank`].
    pub most_frequent_fraction: f32,
    pub is_constant: bool,
}

impl RankColumn {
    fn new(ranks: Ranks, bin_mapper: &BinMapper, entries: &[Entry], row_count: usize) -> Self {
        Self {
            ranks,
            missing_rank: bin_mapper.rank_count(),
            most_frequent_fraction: 1.0 - entries.len() as f32 / row_count as f32,
            is_constant: is_constant(entries, row_count),
        }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Ranks::U8(ranks) = &self.ranks { Some(ranks) } else { None }
    }

    pub fn as_sparse(&self) -> Option<&SparseRanks> {
        if let Ranks::Sparse(ranks) = &self.ranks { Some(ranks) } else { None }
    }

    /// Returns a dense copy of `rows`.
    pub fn select(&self, rows: &[u32]) -> Self {
        let indices = rows.iter().map(|&row| row as usize);
        let ranks = match &self.ranks {
            Ranks::U8(ranks) => {
                let ranks = &ranks[..];
                Ranks::U8(Arc::new(indices.map(|row| ranks[row]).collect()))
            }
            Ranks::U16(ranks) => Ranks::U16(indices.map(|row| ranks[row]).collect()),
            Ranks::U32(ranks) => Ranks::U32(indices.map(|row| ranks[row]).collect()),
            Ranks::Sparse(ranks) => Ranks::U32(indices.map(|row| ranks[row]).collect()),
        };
        Self { ranks, ..*self }
    }
}

impl ColumnStorage<'_> for RankColumn {
    const NEEDS_DENSE_RANKS: bool = true;

    fn from_entries(bin_mapper: &BinMapper, entries: Vec<Entry>, row_count: usize) -> Self {
        let ranks = match bin_mapper.rank_count() {
            ..256 => {
                Ranks::U8(scatter_ranks(bin_mapper, &entries, row_count, |rank| rank as u8).into())
            }
            256..65_536 => {
                Ranks::U16(scatter_ranks(bin_mapper, &entries, row_count, |rank| rank as u16))
            }
            _ => Ranks::U32(scatter_ranks(bin_mapper, &entries, row_count, |rank| rank)),
        };
        Self::new(ranks, bin_mapper, &entries, row_count)
    }

    fn from_sparse_entries(
        bin_mapper: &BinMapper,
        mut entries: Vec<Entry>,
        row_count: usize,
    ) -> Self {
        if entries.len() * MIN_ROWS_PER_SPARSE_VALUE > row_count {
            return Self::from_entries(bin_mapper, entries, row_count);
        }
        let zero_rank = bin_mapper.most_frequent_rank;
        let ranks = SparseRanks::new(&mut entries, zero_rank, bin_mapper.rank_count());
        Self::new(Ranks::Sparse(ranks), bin_mapper, &entries, row_count)
    }

    fn try_borrow(values: &ColumnData, _: Option<usize>) -> Option<RankedColumn<Self>> {
        let ColumnData::Binned(bins) = values else { return None };
        let metadata = describe_binned_column(bins);
        let column = Self {
            ranks: Ranks::U8(bins.codes.clone()),
            missing_rank: metadata.bin_mapper.rank_count(),
            most_frequent_fraction: 0.0,
            is_constant: bins.codes.iter().all(|&code| code == bins.codes[0]),
        };
        Some(metadata.with_storage(column))
    }
}

impl RankSource for RankColumn {
    #[inline(always)]
    fn missing_rank(&self) -> u32 {
        self.missing_rank
    }

    #[inline(always)]
    fn gather_ranks(&self, rows: &[u32], output: &mut [u32]) {
        let output = &mut output[..rows.len()];
        match &self.ranks {
            Ranks::U8(ranks) => gather_dense(ranks, rows, output),
            Ranks::U16(ranks) => gather_dense(ranks, rows, output),
            Ranks::U32(ranks) => gather_dense(ranks, rows, output),
            Ranks::Sparse(ranks) => {
                output.fill(ranks.zero_rank);
                ranks.visit_stored(rows, |index, rank| output[index] = rank);
            }
        }
    }
}

/// Converts sorted `entries` to ranks in row order.
fn scatter_ranks<T: Copy>(
    bin_mapper: &BinMapper,
    entries: &[Entry],
    row_count: usize,
    narrow: impl Fn(u32) -> T,
) -> Vec<T> {
    let missing_rank = bin_mapper.rank_count();
    let mut ranks = vec![narrow(bin_mapper.most_frequent_rank); row_count];
    for &entry in entries {
        ranks[get_row(entry)] = narrow(get_rank(entry).min(missing_rank));
    }
    ranks
}

/// The loop is unrolled manually, because the compiler does not unroll one with a bounds check.
#[inline(always)]
fn gather_dense<T: Copy + Into<u32>>(ranks: &[T], rows: &[u32], output: &mut [u32]) {
    let (row_chunks, row_remainder) = rows.as_chunks::<8>();
    let (output_chunks, output_remainder) = output.as_chunks_mut::<8>();
    for (output, rows) in output_chunks.iter_mut().zip(row_chunks) {
        for (rank, &row) in output.iter_mut().zip(rows) {
            *rank = ranks[row as usize].into();
        }
    }
    for (rank, &row) in output_remainder.iter_mut().zip(row_remainder) {
        *rank = ranks[row as usize].into();
    }
}
