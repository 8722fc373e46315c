//! Measures how much consecutive rows resemble each other, as in a sensor log or a spatial survey.
//!
//! A shuffled fold is optimistically biased if a held-out row has a near copy in the next line. Rows
//! that merely share a label are similar too, as in a file that is sorted by its target. So rows that
//! are consecutive in the file are compared with rows that are consecutive by label.

use tree_data::{Column, ColumnData, Dataset, Labels};

const MIN_ROWS: usize = 50;
const MAX_SAMPLED_PAIRS: usize = 1000;
const MAX_SAMPLED_COLUMNS: usize = 64;
const QUANTILE_SAMPLE_SIZE: usize = 128;
/// A column is autocorrelated if consecutive rows differ by less than this fraction of what others do.
const MAX_DISTANCE_RATIO: f64 = 0.5;
/// A column that differs in fewer pairs, such as a rare flag, is no evidence.
const MIN_DIFFERING_PAIRS: usize = 30;
/// In a time series, the median distance between consecutive rows is at most this fraction of that
/// between random rows.
const MAX_TIME_SERIES_DISTANCE_RATIO: f64 = 0.25;

/// The indices of two rows.
type RowPair = [usize; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Autocorrelation {
    /// Row order carries no information, or was not examined because the options set the strategy.
    None,
    /// Consecutive rows are similar in some columns.
    Weak,
    /// Consecutive rows are near copies, or the file had a clock column.
    Strong,
}

/// Rows are autocorrelated if over a quarter of the columns are, or one column and the labels.
/// `rows_by_label` has every row index in order of its label, with ties shuffled.
pub(super) fn detect_autocorrelation(data: &Dataset, rows_by_label: &[u32]) -> Autocorrelation {
    let row_count = data.row_count();
    if row_count < MIN_ROWS {
        return Autocorrelation::None;
    }
    if data.features().has_clock() {
        return Autocorrelation::Strong;
    }
    let pair_count = MAX_SAMPLED_PAIRS.min(row_count - 1);
    let starts = (0..pair_count).map(|pair| pair * (row_count - 1) / pair_count);
    let consecutive: Vec<RowPair> = starts.clone().map(|row| [row, row + 1]).collect();
    let same_label: Vec<RowPair> =
        starts.map(|index| [index, index + 1].map(|index| rows_by_label[index] as usize)).collect();
    let random = make_random_pairs(&consecutive, rows_by_label);

    let mut informative_count = 0;
    let mut similar_count = 0;
    let mut similar_unsorted_count = 0;
    for column in sample_columns(data) {
        let metric = make_column_metric(column, &consecutive);
        let in_file = metric.summarize(&consecutive);
        let by_label = metric.summarize(&same_label);
        if by_label.differing_count >= MIN_DIFFERING_PAIRS {
            let is_similar = in_file.distance < MAX_DISTANCE_RATIO * by_label.distance;
            informative_count += 1;
            similar_count += usize::from(is_similar);
            similar_unsorted_count += usize::from(is_similar && !in_file.is_monotonic());
        }
    }
    let is_autocorrelated = 4 * similar_unsorted_count > informative_count
        || (similar_count > 0 && are_labels_autocorrelated(data.labels(), &consecutive, &random));
    if !is_autocorrelated {
        return Autocorrelation::None;
    }
    let max_distance = MAX_TIME_SERIES_DISTANCE_RATIO * compute_median_distance(data, &random);
    if compute_median_distance(data, &consecutive) < max_distance {
        Autocorrelation::Strong
    } else {
        Autocorrelation::Weak
    }
}

fn sample_columns(data: &Dataset) -> impl Iterator<Item = &Column> {
    let columns = data.features().columns();
    columns.iter().step_by(columns.len().div_ceil(MAX_SAMPLED_COLUMNS))
}

fn make_column_metric<'a>(
    column: &'a Column,
    pairs: &[RowPair],
) -> QuantileDistance<impl Fn(usize) -> f64 + use<'a>> {
    let is_ordered = !matches!(column.values, ColumnData::Categories { .. });
    QuantileDistance::new(|row| column.values.get(row), is_ordered, pairs)
}

/// Pairs the first row of each of `pairs` with an unrelated row, by a prime stride through `rows_by_label`.
fn make_random_pairs(pairs: &[RowPair], rows_by_label: &[u32]) -> Vec<RowPair> {
    let row_count = rows_by_label.len() as u64;
    let pick_row = |index: u64| rows_by_label[(index * 2_654_435_761 % row_count) as usize];
    pairs.iter().zip(0..).map(|(pair, index)| [pair[0], pick_row(index) as usize]).collect()
}

/// Returns the median over `pairs` of the L1 distance between the two rows' quantiles.
fn compute_median_distance(data: &Dataset, pairs: &[RowPair]) -> f64 {
    let mut distances = vec![0.0; pairs.len()];
    for column in sample_columns(data) {
        let metric = make_column_metric(column, pairs);
        for (distance, &pair) in distances.iter_mut().zip(pairs) {
            *distance += metric.compute_distance(pair);
        }
    }
    *distances.select_nth_unstable_by(pairs.len() / 2, f64::total_cmp).1
}

/// Whether labels occur in runs, other than because the file is sorted by them.
fn are_labels_autocorrelated(labels: &Labels, consecutive: &[RowPair], random: &[RowPair]) -> bool {
    let is_ordered = matches!(labels, Labels::Regression(_));
    let metric = QuantileDistance::new(|row| labels.get(row), is_ordered, consecutive);
    let in_file = metric.summarize(consecutive);
    let is_sorted = match labels {
        Labels::Classification { names, codes } => {
            codes.chunk_by(u32::eq).count() <= 2 * names.len()
        }
        _ => in_file.is_monotonic(),
    };
    !is_sorted && in_file.distance < MAX_DISTANCE_RATIO * metric.summarize(random).distance
}

/// The distance between two rows in one column, in quantiles, so that units and outliers do not matter.
struct QuantileDistance<F> {
    get_value: F,
    /// A sorted sample of the values; empty for categories, which are only equal or unequal.
    sample: Vec<f64>,
}

/// How the two rows differ, summed over some pairs.
#[derive(Default)]
struct PairSummary {
    distance: f64,
    differing_count: usize,
    increasing_count: usize,
}

impl PairSummary {
    /// Whether at least 95% of the changes have one direction, as in a column that the file is sorted by.
    fn is_monotonic(&self) -> bool {
        let decreasing_count = self.differing_count - self.increasing_count;
        20 * self.increasing_count.min(decreasing_count) <= self.differing_count
    }
}

impl<F: Fn(usize) -> f64> QuantileDistance<F> {
    fn new(get_value: F, is_ordered: bool, pairs: &[RowPair]) -> Self {
        let mut sample = Vec::new();
        if is_ordered {
            let sampled_pairs = pairs.iter().step_by(pairs.len().div_ceil(QUANTILE_SAMPLE_SIZE));
            sample.extend(sampled_pairs.map(|pair| get_value(pair[0])).filter(|it| !it.is_nan()));
            sample.sort_unstable_by(f64::total_cmp);
        }
        Self { get_value, sample }
    }

    /// Returns the values of `pair`, if both are present and they differ.
    fn get_differing_values(&self, pair: RowPair) -> Option<[f64; 2]> {
        let [first, second] = pair.map(&self.get_value);
        (first != second && !first.is_nan() && !second.is_nan()).then_some([first, second])
    }

    fn count_below(&self, value: f64) -> usize {
        self.sample.partition_point(|&other| other < value)
    }

    /// Tied values share their middle quantile, so a differing flag or category counts 0.5.
    fn compute_distance(&self, pair: RowPair) -> f64 {
        let Some(values) = self.get_differing_values(pair) else { return 0.0 };
        if self.sample.is_empty() {
            return 0.5;
        }
        let [first, second] = values.map(|value| {
            self.count_below(value) + self.sample.partition_point(|&other| other <= value)
        });
        first.abs_diff(second) as f64 / (2 * self.sample.len()) as f64
    }

    fn summarize(&self, pairs: &[RowPair]) -> PairSummary {
        let mut summary = PairSummary::default();
        for [first, second] in pairs.iter().filter_map(|&pair| self.get_differing_values(pair)) {
            let rank_distance = self.count_below(first).abs_diff(self.count_below(second));
            summary.distance += if self.sample.is_empty() { 1.0 } else { rank_distance as f64 };
            summary.differing_count += 1;
            summary.increasing_count += usize::from(first < second);
        }
        summary
    }
}
