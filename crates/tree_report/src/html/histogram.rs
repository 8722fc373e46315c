//! Assigns the feature values at a split to histogram bins. No label or axis limit describes one row.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tree_model::{Feature, Interval, Side, Split};

use super::privacy::{MIN_GROUP_ROWS, find_trimmed_range};
use crate::format::{escape_control_chars, format_compact, format_numeric_value};

const MAX_BINS: usize = 20;

/// The bins of one histogram. The bins of the left child come first.
pub(super) struct Binning {
    /// The bin of each value.
    pub bin_indices: Vec<usize>,
    pub bin_count: usize,
    pub first_right_bin: usize,
    /// The label at the left end of the axis.
    pub left_label: String,
    pub right_label: String,
    /// The category of each bin. Empty for a numeric feature.
    pub bin_names: Vec<String>,
}

/// Bins the numeric `values`, or returns `None` if they have no finite, positive range.
///
/// One bin edge is `threshold`, so that no bin spans both children. The bin width is rounded to one
/// significant digit, so that the axis limits are not values of the data.
pub(super) fn bin_numbers(feature: &Feature, threshold: f64, values: &[f64]) -> Option<Binning> {
    let Interval { min, max } = find_trimmed_range(&mut values.to_vec(), 100);
    let target_bin_count = (values.len() / (2 * MIN_GROUP_ROWS)).clamp(2, MAX_BINS);
    let exact_width = (max.max(threshold) - min.min(threshold)) / target_bin_count as f64;
    let width =
        format!("{exact_width:.0e}").parse().ok().filter(|width: &f64| width.is_normal())?;
    let left_count = ((threshold - min) / width).ceil().max(1.0);
    let right_count = ((max - threshold) / width).ceil().max(1.0);
    let find_bin = |value: &f64| {
        let offset = ((value - threshold) / width).ceil();
        (offset.clamp(1.0 - left_count, right_count) + left_count - 1.0) as usize
    };
    let format_edge = |offset: f64| {
        let edge = threshold + offset * width;
        match feature.temporal_type {
            Some(_) => format_numeric_value(feature, edge.round()),
            None => format_compact(edge),
        }
    };
    Some(Binning {
        bin_indices: values.iter().map(find_bin).collect(),
        bin_count: (left_count + right_count) as usize,
        first_right_bin: left_count as usize,
        left_label: format_edge(-left_count),
        right_label: format_edge(right_count),
        bin_names: Vec::new(),
    })
}

/// The identity of a categorical bin, in display order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CategoryBin {
    side: Side,
    /// The rank of the category by frequency. The pooled categories rank after all others.
    rank: usize,
}

/// Bins `values`, which are category indices. Each frequent category in `named_categories` has its own
/// bin, and the others are pooled into one bin for each side of `split`.
pub(super) fn bin_categories(
    feature: &Feature,
    split: &Split,
    named_categories: &[u32],
    values: &[f64],
) -> Binning {
    let ranking = rank_frequent_categories(named_categories, values);
    let find_bin = |&value: &f64| {
        let rank = ranking.iter().position(|&category| category == value as u32);
        CategoryBin { side: split.side(value), rank: rank.unwrap_or(ranking.len()) }
    };
    let value_bins: Vec<CategoryBin> = values.iter().map(find_bin).collect();
    let mut bins = value_bins.clone();
    bins.sort_unstable();
    bins.dedup();

    let names = feature.categories().unwrap_or_default();
    let format_bin = |bin: &CategoryBin| match ranking.get(bin.rank) {
        Some(&category) => escape_control_chars(&names[category as usize]),
        None => "others".into(),
    };
    let bin_names: Vec<String> = bins.iter().map(format_bin).collect();
    let first_right_bin = bins.partition_point(|bin| bin.side == Side::Left);
    let find_index = |value_bin: &CategoryBin| bins.partition_point(|bin| bin < value_bin);
    Binning {
        bin_indices: value_bins.iter().map(find_index).collect(),
        bin_count: bins.len(),
        first_right_bin,
        left_label: abbreviate_names(&bin_names[..first_right_bin]),
        right_label: abbreviate_names(&bin_names[first_right_bin..]),
        bin_names,
    }
}

/// Returns the `categories` that occur often enough in `values` to have a bin, most frequent first.
fn rank_frequent_categories(categories: &[u32], values: &[f64]) -> Vec<u32> {
    let mut counts: BTreeMap<u32, usize> =
        categories.iter().map(|&category| (category, 0)).collect();
    for &value in values {
        counts.entry(value as u32).and_modify(|count| *count += 1);
    }
    counts.retain(|_, count| *count >= MIN_GROUP_ROWS);
    let mut ranking: Vec<u32> = counts.keys().copied().collect();
    ranking.sort_by_key(|category| Reverse(counts[category]));
    ranking.truncate(MAX_BINS);
    ranking
}

fn abbreviate_names(names: &[String]) -> String {
    match names {
        [] | [_] => names.concat(),
        [first, ..] => format!("{first}, …"),
    }
}
