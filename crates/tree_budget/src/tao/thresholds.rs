//! Selects the candidate thresholds of numeric features, with as few significant bits as the data allows.

use tree_data::bins::{Run, split_into_bins};
use tree_model::{Model, Precision};

/// The default limit on the thresholds of one feature.
const MAX_THRESHOLDS: usize = 96;
/// The limit on `max_bins`, because a feature's routing table is quadratic in its number of bins.
const MAX_BINS: usize = 256;
/// The mantissa widths at which an `f32` threshold takes two bytes, and three bytes.
const SHORT_MANTISSA_BITS: [u32; 2] = [7, 15];
/// Short thresholds may raise the probability that two values share a bin by at most this much.
const MAX_COLLISION_INCREASE: f64 = 0.15;

/// The values of one feature in the training rows.
pub(super) struct FeatureValues {
    pub feature: usize,
    /// The non-missing values in ascending order. Empty for a categorical feature.
    pub sorted_values: Vec<f64>,
}

/// Returns the ascending thresholds of each of `columns`. All features use the same mantissa width: the
/// shortest one that separates the values of every feature nearly as well as full precision does.
pub(super) fn select_thresholds(
    model: &Model,
    columns: &[FeatureValues],
    max_bins: Option<usize>,
) -> Vec<Vec<f64>> {
    let compute_all = |mantissa_bits: Option<u32>| -> Vec<Vec<f64>> {
        let compute_column = |column: &FeatureValues| {
            compute_thresholds(&column.sorted_values, max_bins, |midpoint| {
                round_threshold(model, column.feature, midpoint, mantissa_bits)
            })
        };
        columns.iter().map(compute_column).collect()
    };
    let exact = compute_all(None);
    let has_enough_resolution = |rounded: &Vec<Vec<f64>>| {
        columns.iter().zip(rounded).zip(&exact).all(|((column, rounded), exact)| {
            compute_collision_probability(&column.sorted_values, rounded)
                <= compute_collision_probability(&column.sorted_values, exact)
                    + MAX_COLLISION_INCREASE
        })
    };
    let mut shortened = SHORT_MANTISSA_BITS.into_iter().map(|bits| compute_all(Some(bits)));
    shortened.find(has_enough_resolution).unwrap_or(exact)
}

/// Moves `threshold` to a boundary between two quantized values if the model has an integer input, and
/// otherwise rounds it to the precision of `feature` and then to `mantissa_bits`.
fn round_threshold(
    model: &Model,
    feature: usize,
    threshold: f64,
    mantissa_bits: Option<u32>,
) -> f64 {
    let precision = model.schema().features[feature].precision();
    if let Some(input) = model.input()
        && let Some(integer_range) = input.kind.integer_range()
    {
        let quantization = input.quantizations[feature];
        let quantized = quantization.quantize_threshold(threshold, precision, integer_range);
        return quantization.boundary(quantized as f64, precision);
    }
    let threshold = precision.round(threshold);
    mantissa_bits.map_or(threshold, |bits| round_mantissa(threshold, bits))
}

/// Returns the nearest `f32` that has `mantissa_bits` explicit mantissa bits.
fn round_mantissa(value: f64, mantissa_bits: u32) -> f64 {
    let dropped_bits = f64::MANTISSA_DIGITS - 1 - mantissa_bits;
    let rounded_bits =
        (value.to_bits() + (1 << (dropped_bits - 1))) >> dropped_bits << dropped_bits;
    Precision::F32.round(f64::from_bits(rounded_bits))
}

/// Returns thresholds that each divide `sorted_values` differently. `round` adjusts a threshold, which
/// starts as the midpoint of two adjacent values.
fn compute_thresholds(
    sorted_values: &[f64],
    max_bins: Option<usize>,
    round: impl Fn(f64) -> f64,
) -> Vec<f64> {
    let bin_starts = match max_bins {
        Some(max_bins) => find_trainer_bin_starts(sorted_values, max_bins.min(MAX_BINS)),
        None => find_default_bin_starts(sorted_values),
    };
    let get_finite = |index: usize| sorted_values[index].clamp(f32::MIN.into(), f32::MAX.into());
    let mut thresholds: Vec<f64> = bin_starts
        .into_iter()
        .map(|start| round(get_finite(start - 1).midpoint(get_finite(start))) + 0.0)
        .collect();
    let count_left = |threshold: f64| sorted_values.partition_point(|&value| value <= threshold);
    thresholds.retain(|&threshold| {
        threshold.is_finite() && (1..sorted_values.len()).contains(&count_left(threshold))
    });
    thresholds.dedup_by_key(|threshold| count_left(*threshold));
    thresholds
}

/// Returns at most [`MAX_THRESHOLDS`] ascending indices at which `sorted_values` increases.
fn find_default_bin_starts(sorted_values: &[f64]) -> Vec<usize> {
    let row_count = sorted_values.len();
    let starts: Vec<usize> =
        (1..row_count).filter(|&index| sorted_values[index - 1] < sorted_values[index]).collect();
    if starts.len() <= MAX_THRESHOLDS {
        return starts;
    }
    // Quantiles of the distinct values alternate with quantiles of the rows, so that a range with few
    // rows keeps some thresholds.
    let select_start = |quantile: usize| {
        let index = if quantile.is_multiple_of(2) {
            quantile * starts.len() / MAX_THRESHOLDS
        } else {
            starts.partition_point(|&start| start * MAX_THRESHOLDS < quantile * row_count)
        };
        starts[index.min(starts.len() - 1)]
    };
    let mut selected: Vec<usize> = (0..MAX_THRESHOLDS).map(select_start).collect();
    selected.sort_unstable();
    selected
}

/// Returns the index in `sorted_values` at which each of the trainer's bins starts, except the first.
fn find_trainer_bin_starts(sorted_values: &[f64], max_bins: usize) -> Vec<usize> {
    let mut runs = Vec::new();
    let mut start = 0;
    for equal_values in sorted_values.chunk_by(|left, right| left == right) {
        runs.push(Run { rank: start, row_count: equal_values.len() as u32 });
        start += equal_values.len() as u32;
    }
    split_into_bins(&runs, max_bins).skip(1).map(|bin| bin[0].rank as usize).collect()
}

/// Returns the probability that no threshold separates two values that are drawn with replacement.
fn compute_collision_probability(sorted_values: &[f64], thresholds: &[f64]) -> f64 {
    let row_count = sorted_values.len();
    let count_left = |&threshold: &f64| sorted_values.partition_point(|&value| value <= threshold);
    let mut probability = 0.0;
    let mut bin_start = 0;
    for bin_end in thresholds.iter().map(count_left).chain([row_count]) {
        let fraction = (bin_end - bin_start) as f64 / row_count.max(1) as f64;
        probability += fraction * fraction;
        bin_start = bin_end;
    }
    probability
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mantissa_rounding_clears_the_low_bytes() {
        for value in [0.1, -1234.567, 1.999_999] {
            let rounded = round_mantissa(value, 7);
            assert_eq!((rounded as f32).to_bits() & 0xffff, 0);
            assert!((rounded - value).abs() <= value.abs() / 256.0);
        }
    }

    #[test]
    fn thresholds_that_round_to_the_same_partition_are_dropped() {
        let values = [1.0, 1.1, 1.2, 1.2, 3.0, 5.0];
        assert_eq!(compute_thresholds(&values, None, f64::round), [1.0, 2.0, 4.0]);
        assert_eq!(compute_collision_probability(&values, &[1.15, 2.0]), 1.0 / 3.0);
    }

    #[test]
    fn threshold_count_is_limited() {
        let values: Vec<f64> = (0..1000).map(f64::from).collect();
        let count_thresholds = |max_bins| compute_thresholds(&values, max_bins, f64::from).len();
        assert_eq!(count_thresholds(None), MAX_THRESHOLDS);
        assert_eq!(count_thresholds(Some(5)), 4);
        assert_eq!(count_thresholds(Some(1000)), MAX_BINS - 1);
    }
}
