//! The finite set of splits from which TAO chooses, and the bins that decide them.
//!
//! A numeric feature has a limited number of thresholds. A categorical feature has the category sets of
//! the initial model. A "column" is a feature that has candidates.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_model::{Feature, Model, Side, Split, SplitCondition};
use tree_train::MonotonicDirection;

use super::thresholds::{FeatureValues, select_thresholds};
use crate::monotonic::is_ordered;
use crate::split_rules::SplitRules;

/// The limit on the number of columns. A model that uses more features keeps the most visited ones.
pub(crate) const MAX_COLUMNS: usize = 128;
/// Generated code skips unused features if there are 32 of them, besides the few that any model uses.
const MIN_WIDE_FEATURES: usize = 48;

pub(super) struct SplitCandidate {
    pub column: u32,
    pub condition: SplitCondition,
    pub missing: Side,
    /// The order of its two subtrees that a monotonic constraint requires.
    pub direction: Option<MonotonicDirection>,
    /// The offset of its entries in [`CandidateSet::goes_right`].
    pub routing_offset: u32,
}

pub(super) struct BinnedColumn {
    pub feature: usize,
    /// The bin of a number is the count of these thresholds that are below it. The bin of a category is
    /// its index.
    thresholds: Vec<f64>,
    pub is_categorical: bool,
    /// The number of bins, including the last one, which holds the missing values.
    pub bin_count: usize,
    /// The offset of its bins in a histogram of all columns.
    pub histogram_offset: usize,
    /// The indices of its candidates. Those of a numeric feature are sorted by threshold.
    pub candidate_indices: Range<usize>,
}

#[derive(Default)]
pub(super) struct CandidateSet {
    /// The columns, sorted by feature index.
    pub columns: Vec<BinnedColumn>,
    pub candidates: Vec<SplitCandidate>,
    /// For each candidate and each bin of its column, whether that bin goes to the right child.
    pub goes_right: Vec<bool>,
    /// The total number of bins in all columns.
    pub histogram_size: usize,
    /// Whether any candidate has a monotonic constraint.
    pub is_constrained: bool,
    /// Whether the schema is so wide that generated code copies only the features that it uses.
    pub is_wide: bool,
}

impl CandidateSet {
    /// `get_value` takes a row index below `row_count` and a feature index, and returns the raw value.
    pub fn new(
        model: &Model,
        row_count: usize,
        get_value: impl Fn(usize, usize) -> f64,
        rules: &SplitRules,
    ) -> Self {
        let features = &model.schema().features;
        let read_feature = |feature: usize| {
            let raw_values = (0..row_count).map(|row| get_value(row, feature));
            FeatureValues { feature, sorted_values: sort_numbers(&features[feature], raw_values) }
        };
        let columns: Vec<FeatureValues> =
            select_features(model, MAX_COLUMNS).into_iter().map(read_feature).collect();
        let all_thresholds = select_thresholds(model, &columns, rules.max_bins);

        let mut set = Self { is_wide: features.len() >= MIN_WIDE_FEATURES, ..Self::default() };
        for (values, thresholds) in columns.iter().zip(all_thresholds) {
            let category_count = features[values.feature].categories().map(<[String]>::len);
            let splits = match category_count {
                Some(_) => list_categorical_splits(model, values.feature),
                None => list_numeric_splits(&thresholds, &values.sorted_values, row_count),
            };
            let direction = rules.constraints.get(&values.feature).copied();
            set.add_column(values.feature, thresholds, category_count);
            for (condition, missing) in splits {
                set.add_candidate(condition, missing, direction);
            }
        }
        set
    }

    fn add_column(&mut self, feature: usize, thresholds: Vec<f64>, category_count: Option<usize>) {
        let bin_count = category_count.unwrap_or(thresholds.len() + 1) + 1;
        self.columns.push(BinnedColumn {
            feature,
            thresholds,
            is_categorical: category_count.is_some(),
            bin_count,
            histogram_offset: self.histogram_size,
            candidate_indices: self.candidates.len()..self.candidates.len(),
        });
        self.histogram_size += bin_count;
    }

    /// Adds a candidate to the last column, whose monotonic constraint is `direction`.
    fn add_candidate(
        &mut self,
        condition: SplitCondition,
        missing: Side,
        direction: Option<MonotonicDirection>,
    ) {
        let column_index = self.columns.len() - 1;
        let column = &mut self.columns[column_index];
        let routing_offset = self.goes_right.len() as u32;
        self.goes_right.extend((0..column.bin_count - 1).map(|bin| match &condition {
            SplitCondition::LessEqual(threshold) => {
                column.thresholds.get(bin).unwrap_or(&f64::INFINITY) > threshold
            }
            SplitCondition::InSet(categories) => categories.binary_search(&(bin as u32)).is_err(),
        }));
        self.goes_right.push(missing == Side::Right);
        column.candidate_indices.end += 1;

        let direction = direction.filter(|_| is_ordered(&condition));
        self.is_constrained |= direction.is_some();
        let column = column_index as u32;
        self.candidates.push(SplitCandidate {
            column,
            condition,
            missing,
            direction,
            routing_offset,
        });
    }

    /// Returns the index of the candidate that is most similar to `split`, if its feature has any.
    pub fn find_nearest(&self, split: &Split) -> Option<usize> {
        let feature = split.feature as usize;
        let column = self.columns.binary_search_by_key(&feature, |column| column.feature).ok()?;
        let compute_distance = |&index: &usize| {
            let candidate = &self.candidates[index];
            let distance = match (&candidate.condition, &split.test) {
                (first, second) if first == second => 0.0,
                (SplitCondition::LessEqual(first), SplitCondition::LessEqual(second)) => {
                    (first - second).abs()
                }
                _ => f64::INFINITY,
            };
            // Non-negative floats sort as their bits.
            (distance.to_bits(), candidate.missing != split.missing)
        };
        self.columns[column].candidate_indices.clone().min_by_key(compute_distance)
    }
}

impl BinnedColumn {
    /// Returns the bin of a raw `value` of `feature`.
    pub fn find_bin(&self, feature: &Feature, value: f64) -> u16 {
        match feature.coerce_value(value) {
            value if value.is_nan() => (self.bin_count - 1) as u16,
            value if self.is_categorical => value as u16,
            value => self.thresholds.partition_point(|&threshold| threshold < value) as u16,
        }
    }
}

/// Returns the distinct conditions and missing directions of the model's splits on `feature`.
fn list_categorical_splits(model: &Model, feature: usize) -> Vec<(SplitCondition, Side)> {
    let mut distinct = BTreeSet::new();
    for split in model.splits().filter(|split| split.feature as usize == feature) {
        if let SplitCondition::InSet(categories) = &split.test {
            distinct.insert((categories, split.missing));
        }
    }
    let splits = distinct.into_iter();
    splits
        .map(|(categories, missing)| (SplitCondition::InSet(categories.clone()), missing))
        .collect()
}

/// Returns the conditions and missing directions for `thresholds`. If some of the `row_count` rows are
/// missing, both directions are candidates, and so is a test for a missing value. Otherwise a missing
/// value goes the same way as the median.
fn list_numeric_splits(
    thresholds: &[f64],
    sorted_values: &[f64],
    row_count: usize,
) -> Vec<(SplitCondition, Side)> {
    let has_missing = sorted_values.len() < row_count;
    let median = sorted_values.get(sorted_values.len() / 2).copied().unwrap_or(0.0);
    let mut splits = Vec::new();
    for &threshold in thresholds {
        let median_side = if median <= threshold { Side::Left } else { Side::Right };
        let sides = if has_missing { &[Side::Left, Side::Right][..] } else { &[median_side] };
        splits.extend(sides.iter().map(|&side| (SplitCondition::LessEqual(threshold), side)));
    }
    if has_missing {
        splits.push((SplitCondition::LessEqual(f64::INFINITY), Side::Right));
    }
    splits
}

/// Returns the coerced, non-missing `raw_values` in ascending order, or none if `feature` is categorical.
fn sort_numbers(feature: &Feature, raw_values: impl Iterator<Item = f64>) -> Vec<f64> {
    if feature.categories().is_some() {
        return Vec::new();
    }
    let values = raw_values.map(|value| feature.coerce_value(value));
    let mut values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// Returns the ascending indices of up to `max_count` features: those whose splits the most training rows
/// visit. A feature whose categories do not fit a 16-bit bin is skipped, because no set of them fits an MCU.
pub(crate) fn select_features(model: &Model, max_count: usize) -> Vec<usize> {
    let features = &model.schema().features;
    let mut visits = vec![0.0; features.len()];
    for node in model.trees().iter().flat_map(|tree| &tree.nodes) {
        if let Some(split) = &node.split {
            visits[split.feature as usize] += 1.0 + node.stats.map_or(0.0, |stats| stats.weight);
        }
    }
    let is_eligible = |&feature: &usize| {
        let categories = features[feature].categories();
        visits[feature] > 0.0 && categories.is_none_or(|names| names.len() < u16::MAX.into())
    };
    let mut selected: Vec<usize> = (0..features.len()).filter(is_eligible).collect();
    selected.sort_by(|&left, &right| visits[right].total_cmp(&visits[left]));
    selected.truncate(max_count);
    selected.sort_unstable();
    selected
}
