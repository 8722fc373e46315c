//! Gathers the ranks of one feature for the rows of a node, and sorts or filters them.

use fearless_simd::{dispatch, prelude::*};
use tree_model::Interval;

use super::partition::RankSource;
use super::rank_column::RankColumn;
use crate::buffer_pool::ensure_len;
use crate::simd::SimdLevel;
use crate::storage::entry::{
    Entry, MISSING_RANK, get_rank, get_row, is_constant, pack_entries_outside, pack_entry,
};
use crate::storage::radix_sort;

/// Inputs of up to this many SIMD vectors use an enumeration sort instead of a radix sort.
const MAX_ENUMERATION_SORT_VECTORS: usize = 8;
/// The key of the enumeration sort is an `i32` whose low byte is the index, which leaves 23 bits.
const ENUMERATION_SORT_RANK_LIMIT: u32 = 1 << 23;
const MAX_LANE_COUNT: usize = 16;

/// The ranks of one feature that occur in a node.
#[derive(Clone, Copy)]
pub(crate) struct RankSummary {
    /// The range of the ranks of the values that are present.
    pub range: Interval<u32>,
    pub has_missing: bool,
}

#[derive(Default)]
pub(crate) struct GatherBuffers {
    level: SimdLevel,
    ranks: Vec<u32>,
    unsorted: Vec<Entry>,
    sorted: Vec<Entry>,
    sort_scratch: Vec<u32>,
}

impl GatherBuffers {
    /// Returns the sorted entries of the `rows` whose rank is not `omitted_rank`, or `None` if the
    /// column is constant in `rows`.
    #[inline(never)]
    pub fn sort_rows(
        &mut self,
        column: &RankColumn,
        omitted_rank: u32,
        rows: &[u32],
    ) -> Option<&[Entry]> {
        let ranks = ensure_len(&mut self.ranks, rows.len());
        let unsorted = ensure_len(&mut self.unsorted, rows.len());
        let sorted = ensure_len(&mut self.sorted, rows.len());
        let entry_count = dispatch!(self.level.0, simd => {
            let mut entry_count = 0;
            if let Some(sparse) = column.as_sparse() {
                sparse.visit_stored(rows, |index, rank| {
                    unsorted[entry_count] = pack_entry(rank, index as u32);
                    entry_count += 1;
                });
            } else {
                column.gather_ranks(rows, ranks);
                let excluded = Interval::new(omitted_rank, omitted_rank);
                entry_count = pack_entries_outside(simd, ranks, excluded, unsorted);
            }
            let input = &mut unsorted[..entry_count];
            let output = &mut sorted[..entry_count];
            sort_entries(simd, input, output, column.missing_rank, &mut self.sort_scratch);
            entry_count
        });
        let sorted = &mut sorted[..entry_count];
        if is_constant(sorted, rows.len()) {
            return None;
        }
        let is_missing = |entry: &&mut Entry| get_rank(**entry) == column.missing_rank;
        for entry in sorted.iter_mut().rev().take_while(is_missing) {
            *entry = pack_entry(MISSING_RANK, get_row(*entry) as u32);
        }
        Some(sorted)
    }

    /// Gathers and summarizes the ranks of `rows`. Returns `None` if all of them are missing.
    #[inline(never)]
    pub fn summarize_rows(&mut self, column: &RankColumn, rows: &[u32]) -> Option<RankSummary> {
        let ranks = ensure_len(&mut self.ranks, rows.len());
        let mut min_rank = u32::MAX;
        let mut max_rank = 0;
        let mut max_present_rank = 0;
        dispatch!(self.level.0, _simd => {
            column.gather_ranks(rows, ranks);
            for &rank in ranks.iter() {
                min_rank = min_rank.min(rank);
                max_rank = max_rank.max(rank);
                let present_rank = if rank == column.missing_rank { 0 } else { rank };
                max_present_rank = max_present_rank.max(present_rank);
            }
        });
        (min_rank != column.missing_rank).then_some(RankSummary {
            range: Interval::new(min_rank, max_present_rank),
            has_missing: max_rank == column.missing_rank,
        })
    }

    /// Returns the unsorted entries whose rank is in `range`, out of the `row_count` rows that
    /// [`GatherBuffers::summarize_rows`] gathered last.
    #[inline(never)]
    pub fn filter_gathered(&mut self, range: Interval<u32>, row_count: usize) -> &[Entry] {
        let ranks = &self.ranks[..row_count];
        let entries = ensure_len(&mut self.unsorted, row_count);
        let complement = Interval::new(range.max + 1, range.min.wrapping_sub(1));
        let entry_count =
            dispatch!(self.level.0, simd => pack_entries_outside(simd, ranks, complement, entries));
        &entries[..entry_count]
    }
}

/// Stably sorts `entries`, whose ranks are at most `max_rank`, into `output`.
#[inline(always)]
fn sort_entries<S: Simd>(
    simd: S,
    entries: &mut [Entry],
    output: &mut [Entry],
    max_rank: u32,
    scratch: &mut Vec<u32>,
) {
    if entries.len() <= MAX_ENUMERATION_SORT_VECTORS * S::i32s::LEN
        && max_rank < ENUMERATION_SORT_RANK_LIMIT
    {
        return sort_by_enumeration(simd, entries, output, scratch);
    }
    let ranks = entries.iter().map(|&entry| get_rank(entry));
    let (min, max) = ranks.fold((max_rank, 0), |(min, max), rank| (min.min(rank), max.max(rank)));
    if min >= max {
        return output.copy_from_slice(entries);
    }
    radix_sort::sort_into(entries, output, max - min, |rank| rank - min, scratch);
}

/// Enumeration sort: the output index of an entry is the number of keys that are less than its key.
#[inline(always)]
fn sort_by_enumeration<S: Simd>(
    simd: S,
    entries: &[Entry],
    output: &mut [Entry],
    scratch: &mut Vec<u32>,
) {
    let lane_count = S::i32s::LEN;
    let keys = ensure_len(scratch, MAX_LANE_COUNT * MAX_ENUMERATION_SORT_VECTORS);
    for (index, (key, &entry)) in keys.iter_mut().zip(entries).enumerate() {
        *key = get_rank(entry) << 8 | index as u32;
    }
    for (key_chunk, entry_chunk) in keys.chunks_exact(lane_count).zip(entries.chunks(lane_count)) {
        let key_chunk = S::u32s::from_slice(simd, key_chunk).cast_signed();
        let mut indices = S::i32s::splat(simd, 0);
        for &key in &keys[..entries.len()] {
            // A true lane is -1.
            indices -= key_chunk.simd_gt(key as i32).to_vector().bitcast::<S::i32s>();
        }
        for (&index, &entry) in indices.as_slice().iter().zip(entry_chunk) {
            output[index as usize] = entry;
        }
    }
}
