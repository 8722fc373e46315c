//! The element of a sorted column: a rank and a row index packed into one integer.
//!
//! A sorted column omits the rows that have the feature's most frequent rank, so a sparse or
//! one-hot feature costs time and memory only for its other rows.

use fearless_simd::prelude::*;
use tree_model::Interval;

/// A rank in the high 32 bits and a row index in the low 32, so that entries sort by rank.
pub(crate) type Entry = u64;

/// The rank of a missing value, which sorts last.
pub(crate) const MISSING_RANK: u32 = u32::MAX;

#[inline]
pub(crate) fn pack_entry(rank: u32, row: u32) -> Entry {
    u64::from(rank) << 32 | u64::from(row)
}

#[inline]
pub(crate) fn get_rank(entry: Entry) -> u32 {
    (entry >> 32) as u32
}

#[inline]
pub(crate) fn get_row(entry: Entry) -> usize {
    entry as u32 as usize
}

/// Returns how many of the sorted `entries` are not missing.
#[inline]
pub(crate) fn count_present(entries: &[Entry]) -> usize {
    entries.partition_point(|&entry| get_rank(entry) != MISSING_RANK)
}

/// Whether all `row_count` rows of a sorted column have one rank. Missing counts as a rank.
#[inline]
pub(crate) fn is_constant(entries: &[Entry], row_count: usize) -> bool {
    match (entries.first(), entries.last()) {
        (Some(&first), Some(&last)) => {
            entries.len() >= row_count && get_rank(first) == get_rank(last)
        }
        _ => true,
    }
}

/// Writes an entry for each of `ranks` that is outside `excluded`, and returns the entry count.
/// `excluded` wraps around if its `min` is greater than its `max`.
#[inline(always)]
pub(super) fn pack_entries_outside<S: Simd>(
    simd: S,
    ranks: &[u32],
    excluded: Interval<u32>,
    entries: &mut [Entry],
) -> usize {
    let lane_count = S::u32s::LEN;
    let excluded_span = excluded.max.wrapping_sub(excluded.min);
    let mut rows = S::u32s::from_fn(simd, |lane| lane as u32);
    let mut entry_count = 0;
    for chunk in ranks.chunks_exact(lane_count) {
        let chunk = S::u32s::from_slice(simd, chunk);
        let is_included = (chunk - excluded.min).simd_gt(excluded_span);
        let included_rows = rows.compress(is_included);
        let included_ranks = chunk.compress(is_included);
        let (first, second) = if cfg!(target_endian = "big") {
            included_ranks.interleave(included_rows)
        } else {
            included_rows.interleave(included_ranks)
        };
        let output = &mut entries[entry_count..entry_count + lane_count];
        let (first_output, second_output) = output.split_at_mut(lane_count / 2);
        first.bitcast::<S::u64s>().store_slice(first_output);
        second.bitcast::<S::u64s>().store_slice(second_output);
        entry_count += is_included.to_bitmask().count_ones() as usize;
        rows += lane_count as u32;
    }
    for (row, &rank) in ranks.iter().enumerate().skip(ranks.len() / lane_count * lane_count) {
        entries[entry_count] = pack_entry(rank, row as u32);
        entry_count += usize::from(rank.wrapping_sub(excluded.min) > excluded_span);
    }
    entry_count
}
