//! The map from a raw feature to a column that trees are grown on, and its inverse on splits.

use tree_data::Dataset;
use tree_model::{Side, Split, SplitCondition};

use crate::config::MonotonicDirection;

/// A training column as a function of one feature. Winsorizing is not part of it, since clipping
/// moves no value across a threshold.
#[derive(Clone)]
pub(crate) struct FeatureTransform {
    pub(super) feature_index: usize,
    /// The value that represents each category; empty if values are unchanged.
    pub(super) category_values: Vec<f64>,
    /// The value that represents a missing one, which may be NaN.
    pub(super) missing_value: f64,
    pub monotonic: Option<MonotonicDirection>,
}

impl FeatureTransform {
    pub(super) fn identity(feature_index: usize) -> Self {
        Self {
            feature_index,
            category_values: Vec::new(),
            missing_value: f64::NAN,
            monotonic: None,
        }
    }

    #[inline]
    pub(super) fn apply(&self, raw_value: f64) -> f64 {
        if raw_value.is_nan() {
            self.missing_value
        } else {
            self.category_values.get(raw_value as usize).copied().unwrap_or(raw_value)
        }
    }

    #[inline]
    pub fn apply_to_row(&self, data: &Dataset, row: usize) -> f64 {
        self.apply(data.features().columns()[self.feature_index].values.get(row))
    }

    /// The number of categories that it maps.
    pub fn category_count(&self) -> usize {
        self.category_values.len()
    }

    /// Restates a split on the training column as an equivalent split on the raw feature.
    pub fn map_to_raw_feature(&self, split: &mut Split) {
        split.missing = split.side(self.missing_value);
        split.feature = self.feature_index as u32;
        if !self.category_values.is_empty() {
            let goes_left =
                |&code: &u32| split.side(self.category_values[code as usize]) == Side::Left;
            let codes = 0..self.category_count() as u32;
            split.test = SplitCondition::InSet(codes.filter(goes_left).collect());
        }
    }
}
