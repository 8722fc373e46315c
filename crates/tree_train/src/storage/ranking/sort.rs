//! Ranks and sorts one column of each type that a dataset can have.

use fearless_simd::{Level, dispatch};
use tree_data::{Bins, ColumnData, Sparse};
use tree_model::{FeatureType, Interval, Precision};

use super::RankedColumn;
use super::bin_mapper::{BinMapper, RankEncoding, UNUSED_RANK};
use super::float_rank::{decode_f32, encode_f32};
use crate::buffer_pool::ensure_len;
use crate::storage::entry::{
    Entry, MISSING_RANK, count_present, get_rank, get_row, pack_entries_outside, pack_entry,
};
use crate::storage::radix_sort::sort_to_vec;

/// An `f32` represents every integer up to this one exactly.
const MAX_EXACT_F32_INTEGER: f32 = 16_777_216.0;

#[derive(Default)]
pub(crate) struct SortBuffers {
    ranks: Vec<u32>,
    entries: Vec<Entry>,
    counts: Vec<u32>,
}

pub(super) fn sort_column(
    values: &ColumnData,
    buffers: &mut SortBuffers,
) -> RankedColumn<Vec<Entry>> {
    match values {
        ColumnData::Categories { names, codes } => {
            let encoding = RankEncoding::Category { category_count: names.len() as u32 };
            let bin_mapper = BinMapper { encoding, most_frequent_rank: UNUSED_RANK };
            let feature_type = FeatureType::Category(names.clone());
            sort_dense_ranks(RankedColumn { feature_type, bin_mapper, storage: codes }, buffers)
        }
        ColumnData::Binned(bins) => {
            let missing_code = bins.ranges.len() as u32;
            let to_rank = |code: u32| if code == missing_code { MISSING_RANK } else { code };
            let ranks: Vec<u32> = bins.codes.iter().map(|&code| to_rank(code.into())).collect();
            sort_dense_ranks(describe_binned_column(bins).with_storage(&ranks), buffers)
        }
        ColumnData::F32(values) => {
            let omitted_rank = estimate_mode(values.len(), |row| encode_f32(values[row]));
            let (summary, entries) = sort_and_summarize(values, omitted_rank, buffers);
            summary.describe(omitted_rank).with_storage(entries)
        }
        ColumnData::Sparse(sparse) => sort_sparse_column(sparse, buffers),
        ColumnData::F64(values) => sort_f64_column(values, buffers),
        _ => {
            // Only one column per thread is dense at a time, and its mode gets no entries.
            let dense: Vec<f64> = (0..values.row_count()).map(|row| values.get(row)).collect();
            sort_f64_column(&dense, buffers)
        }
    }
}

/// Returns the sorted entries of the `values` whose rank is not `omitted_rank`.
pub(crate) fn sort_f32_values(
    values: &[f32],
    omitted_rank: u32,
    buffers: &mut SortBuffers,
) -> Vec<Entry> {
    let (_, entries) = sort_and_summarize(values, omitted_rank, buffers);
    entries
}

/// Returns the metadata that [`sort_column`] would, without sorting `values`.
pub(crate) fn describe_f32_column(values: &[f32]) -> RankedColumn<()> {
    let mut ranks = [0; 1024];
    let mut summary = ColumnSummary { min_rank: MISSING_RANK, max_rank: 0, is_integer: true };
    for chunk in values.chunks(ranks.len()) {
        let partial = dispatch!(Level::new(), _simd => encode_and_summarize(chunk, &mut ranks));
        summary.include(partial.min_rank, partial.max_rank);
        summary.is_integer &= partial.is_integer;
    }
    summary.describe(estimate_mode(values.len(), |row| encode_f32(values[row])))
}

/// Returns the metadata of a column that the reader has already binned.
pub(crate) fn describe_binned_column(bins: &Bins) -> RankedColumn<()> {
    let precision = Precision::F32;
    let bin_minima: Vec<f64> = bins.ranges.iter().map(|&[min, _]| min.into()).collect();
    let bin_maxima: Vec<f64> = bins.ranges.iter().map(|&[_, max]| max.into()).collect();
    let ends = bin_minima.first().zip(bin_maxima.last());
    let range = ends.map(|(&min, &max)| Interval::new(min, max));
    let encoding = RankEncoding::BinIndex { precision, bin_minima, bin_maxima };
    RankedColumn {
        feature_type: FeatureType::Number { precision, range, is_integer: bins.is_integer },
        bin_mapper: BinMapper { encoding, most_frequent_rank: UNUSED_RANK },
        storage: (),
    }
}

/// The range and the type of the values of an `f32` column that are present.
struct ColumnSummary {
    min_rank: u32,
    max_rank: u32,
    is_integer: bool,
}

impl ColumnSummary {
    fn include(&mut self, min_rank: u32, max_rank: u32) {
        self.min_rank = self.min_rank.min(min_rank);
        self.max_rank = self.max_rank.max(max_rank);
    }

    /// Returns `None` if all values are missing.
    fn value_range(&self) -> Option<Interval<f32>> {
        let ranks = Interval::new(self.min_rank, self.max_rank);
        (ranks.min <= ranks.max).then(|| ranks.map(decode_f32))
    }

    fn describe(&self, most_frequent_rank: u32) -> RankedColumn<()> {
        let feature_type = FeatureType::Number {
            precision: Precision::F32,
            range: self.value_range().map(|range| range.map(f64::from)),
            is_integer: self.is_integer,
        };
        let bin_mapper = BinMapper { encoding: RankEncoding::F32Bits, most_frequent_rank };
        RankedColumn { feature_type, bin_mapper, storage: () }
    }
}

/// Writes the rank of each of `values` to `ranks`.
#[inline(always)]
fn encode_and_summarize(values: &[f32], ranks: &mut [u32]) -> ColumnSummary {
    let mut min_rank = MISSING_RANK;
    // Adding 1 wraps the missing rank to 0, so that the maximum ignores it without a branch.
    let mut end_rank = 0_u32;
    let mut has_fraction = 0_u32;
    for (&value, rank) in values.iter().zip(ranks) {
        *rank = encode_f32(value);
        min_rank = min_rank.min(*rank);
        end_rank = end_rank.max(rank.wrapping_add(1));
        has_fraction |= u32::from(value.abs() > value.abs().trunc());
    }
    ColumnSummary { min_rank, max_rank: end_rank.saturating_sub(1), is_integer: has_fraction == 0 }
}

fn sort_and_summarize(
    values: &[f32],
    omitted_rank: u32,
    buffers: &mut SortBuffers,
) -> (ColumnSummary, Vec<Entry>) {
    let ranks = ensure_len(&mut buffers.ranks, values.len());
    let summary = dispatch!(Level::new(), _simd => encode_and_summarize(values, ranks));
    let entries = pack_entries(ranks, omitted_rank, &mut buffers.entries);
    let sorted = match summary.value_range() {
        None => entries.to_vec(),
        // Small integers sort in one pass, whereas their bit patterns would need three.
        Some(Interval { min, max })
            if summary.is_integer && max - min < MAX_EXACT_F32_INTEGER - 1.0 =>
        {
            let missing_key = max - min + 1.0;
            let compute_key = |rank| (decode_f32(rank) - min).min(missing_key) as i32 as u32;
            sort_to_vec(entries, missing_key as u32, compute_key, &mut buffers.counts)
        }
        Some(_) => {
            let missing_key = summary.max_rank - summary.min_rank + 1;
            let compute_key = |rank: u32| (rank - summary.min_rank).min(missing_key);
            sort_to_vec(entries, missing_key, compute_key, &mut buffers.counts)
        }
    };
    (summary, sorted)
}

/// Sorts a column whose ranks are already consecutive indices.
fn sort_dense_ranks(
    mut column: RankedColumn<&[u32]>,
    buffers: &mut SortBuffers,
) -> RankedColumn<Vec<Entry>> {
    let ranks = column.storage;
    let missing_key = column.bin_mapper.rank_count();
    let omitted_rank = estimate_mode(ranks.len(), |row| ranks[row]);
    column.bin_mapper.most_frequent_rank = omitted_rank;
    let entries = pack_entries(ranks, omitted_rank, &mut buffers.entries);
    let compute_key = |rank: u32| rank.min(missing_key);
    column.with_storage(sort_to_vec(entries, missing_key, compute_key, &mut buffers.counts))
}

fn sort_sparse_column(sparse: &Sparse, buffers: &mut SortBuffers) -> RankedColumn<Vec<Entry>> {
    let zero_rank = encode_f32(0.0);
    let (mut summary, mut entries) = sort_and_summarize(&sparse.values, zero_rank, buffers);
    for entry in &mut entries {
        *entry = pack_entry(get_rank(*entry), sparse.row_indices[get_row(*entry)]);
    }
    if sparse.values.len() < sparse.row_count {
        summary.include(zero_rank, zero_rank);
    }
    summary.describe(zero_rank).with_storage(entries)
}

/// Radix-sorts by the nearest `f32`, breaks its ties by comparison, and ranks the distinct values.
fn sort_f64_column(values: &[f64], buffers: &mut SortBuffers) -> RankedColumn<Vec<Entry>> {
    let rounded: Vec<f32> = values.iter().map(|&value| value as f32).collect();
    let mut entries = sort_f32_values(&rounded, UNUSED_RANK, buffers);
    let present_count = count_present(&entries);
    // Adding 0.0 converts -0.0 to 0.0.
    let get_value = |entry: Entry| values[get_row(entry)] + 0.0;
    for ties in entries[..present_count].chunk_by_mut(|&a, &b| get_rank(a) == get_rank(b)) {
        ties.sort_by(|&a, &b| get_value(a).total_cmp(&get_value(b)));
    }
    let mut distinct = Vec::new();
    for entry in &mut entries[..present_count] {
        if distinct.last() != Some(&get_value(*entry)) {
            distinct.push(get_value(*entry));
        }
        *entry = pack_entry(distinct.len() as u32 - 1, get_row(*entry) as u32);
    }
    let most_frequent_rank = estimate_mode(entries.len(), |index| get_rank(entries[index]));
    entries.retain(|&entry| get_rank(entry) != most_frequent_rank);

    let precision = Precision::F64;
    let range = distinct.first().zip(distinct.last()).map(|(&min, &max)| Interval::new(min, max));
    let is_integer = distinct.iter().all(|value| value.fract() == 0.0);
    let encoding =
        RankEncoding::BinIndex { precision, bin_minima: distinct, bin_maxima: Vec::new() };
    RankedColumn {
        feature_type: FeatureType::Number { precision, range, is_integer },
        bin_mapper: BinMapper { encoding, most_frequent_rank },
        storage: entries,
    }
}

/// Returns the most frequent rank of a systematic sample, or [`UNUSED_RANK`] if its frequency is
/// under a quarter. The result affects only speed: every choice gives the same tree.
fn estimate_mode(row_count: usize, get_row_rank: impl Fn(usize) -> u32) -> u32 {
    const SAMPLE_SIZE: usize = 64;
    let mut sample: [u32; SAMPLE_SIZE] =
        std::array::from_fn(|index| get_row_rank(index * row_count / SAMPLE_SIZE));
    sample.sort_unstable();
    let runs = sample.chunk_by(u32::eq).filter(|run| run[0] != MISSING_RANK);
    let longest_run = runs.max_by_key(|run| run.len());
    longest_run.filter(|run| 4 * run.len() >= SAMPLE_SIZE).map_or(UNUSED_RANK, |run| run[0])
}

/// Returns the unsorted entries of the rows whose rank is not `omitted_rank`.
fn pack_entries<'a>(
    ranks: &[u32],
    omitted_rank: u32,
    buffer: &'a mut Vec<Entry>,
) -> &'a mut [Entry] {
    let excluded = Interval::new(omitted_rank, omitted_rank);
    let entries = ensure_len(buffer, ranks.len());
    let entry_count =
        dispatch!(Level::new(), simd => pack_entries_outside(simd, ranks, excluded, entries));
    &mut entries[..entry_count]
}
