//! Quantile binning of a sorted numeric column, into bins with about equal row counts.

use tree_data::bins::{Run, split_into_bins};

use super::RankedColumn;
use super::bin_mapper::{BinMapper, RankEncoding, UNUSED_RANK};
use crate::storage::entry::{Entry, count_present, get_rank, get_row, pack_entry};

/// Replaces the ranks of `column` with bin indices below `max_bins`. `runs` is scratch space.
pub(super) fn apply_binning(
    column: &mut RankedColumn<Vec<Entry>>,
    row_count: usize,
    max_bins: usize,
    runs: &mut Vec<Run>,
) {
    let RankedColumn { bin_mapper, storage: entries, .. } = column;
    let omitted_rank = bin_mapper.most_frequent_rank;
    collect_runs(entries, omitted_rank, row_count, runs);
    let merges_ranks = runs.len() > max_bins;

    let mut bin_minima = Vec::new();
    let mut bin_maxima = Vec::new();
    let mut omitted_bin = UNUSED_RANK;
    let mut unassigned = &mut entries[..];
    for (bin_runs, bin) in split_into_bins(runs, max_bins).zip(0..) {
        let first_rank = bin_runs[0].rank;
        let last_rank = bin_runs[bin_runs.len() - 1].rank;
        bin_minima.push(bin_mapper.get_value_range(first_rank).min);
        if merges_ranks {
            bin_maxima.push(bin_mapper.get_value_range(last_rank).max);
        }
        if (first_rank..=last_rank).contains(&omitted_rank) {
            omitted_bin = bin;
        }
        let stored_runs = bin_runs.iter().filter(|run| run.rank != omitted_rank);
        let entry_count = stored_runs.map(|run| run.row_count as usize).sum();
        for entry in unassigned.split_off_mut(..entry_count).unwrap_or_default() {
            *entry = pack_entry(bin, get_row(*entry) as u32);
        }
    }
    if omitted_bin != UNUSED_RANK && merges_ranks {
        entries.retain(|&entry| get_rank(entry) != omitted_bin);
    }
    let precision = bin_mapper.precision();
    let encoding = RankEncoding::BinIndex { precision, bin_minima, bin_maxima };
    *bin_mapper = BinMapper { encoding, most_frequent_rank: omitted_bin };
}

/// Run-length encodes the ranks that are not missing, including the rows that have no entry.
fn collect_runs(entries: &[Entry], omitted_rank: u32, row_count: usize, runs: &mut Vec<Run>) {
    let present = &entries[..count_present(entries)];
    let chunks = present.chunk_by(|&a, &b| get_rank(a) == get_rank(b));
    runs.clear();
    runs.extend(
        chunks.map(|chunk| Run { rank: get_rank(chunk[0]), row_count: chunk.len() as u32 }),
    );
    if entries.len() < row_count {
        let omitted = Run { rank: omitted_rank, row_count: (row_count - entries.len()) as u32 };
        runs.insert(runs.partition_point(|run| run.rank < omitted_rank), omitted);
    }
}
