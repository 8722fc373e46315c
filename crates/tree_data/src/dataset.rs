//! A table of features with its labels, and optional weights and groups.

use std::hash::Hash;

use tree_model::{FeatureType, Interval, Precision, Schema, Target, limits};

use crate::column::{find_range, find_required_precision, gather};
use crate::{Column, ColumnData, DatasetError, Error, Labels, Table, category_encoding};

/// Features and labels for the same rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    features: Table,
    target_name: String,
    labels: Labels,
    weights: Option<Vec<f64>>,
    groups: Option<Vec<u32>>,
}

impl Dataset {
    /// The maximum magnitude of a regression target. The standard error of a squared error involves
    /// a fourth power, which must stay finite.
    pub const MAX_TARGET: f64 = crate::limits::MAX_TARGET;

    /// Creates a dataset whose target has the name `target`.
    ///
    /// # Errors
    /// If there are no rows, the lengths differ, a label is invalid, or a limit is exceeded.
    pub fn new(features: Table, target: impl Into<String>, labels: Labels) -> Result<Self, Error> {
        let target_name = target.into();
        check_length("labels", labels.row_count(), features.row_count())?;
        check_labels(&labels, &target_name)?;
        Ok(Self { features, target_name, labels, weights: None, groups: None })
    }

    /// Sets the sample weights. A weight of 2 counts a row twice, and a weight of 0 excludes it.
    ///
    /// # Errors
    /// If the length is not the row count, a weight is outside [0, 1e60], or all weights are 0.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self, Error> {
        check_length("weights", weights.len(), self.row_count())?;
        if let Some(index) = weights.iter().position(|&weight| !Self::is_weight(weight)) {
            return Err(DatasetError::InvalidWeight { index, value: weights[index] }.into());
        }
        if weights.iter().all(|&weight| weight < 1.0 / Self::MAX_TARGET) {
            return Err(DatasetError::AllWeightsZero.into());
        }
        Ok(Self { weights: Some(weights), ..self })
    }

    /// Sets each row's group, such as a patient. Grouped cross-validation keeps a group in one
    /// fold.
    ///
    /// # Errors
    /// If the length is not the row count.
    pub fn with_groups(
        self,
        groups: impl IntoIterator<Item: Hash + Eq + ToString>,
    ) -> Result<Self, Error> {
        let groups = category_encoding::encode(groups.into_iter().map(Some)).codes;
        check_length("groups", groups.len(), self.row_count())?;
        Ok(Self { groups: Some(groups), ..self })
    }

    /// Returns a dataset with the same labels, weights and groups, and other `features`.
    #[doc(hidden)]
    pub fn with_features(&self, features: Table) -> Result<Self, Error> {
        let data = Self::new(features, &self.target_name, self.labels.clone())?;
        Ok(Self { weights: self.weights.clone(), groups: self.groups.clone(), ..data })
    }

    pub(crate) fn is_weight(weight: f64) -> bool {
        (0.0..=Self::MAX_TARGET).contains(&weight)
    }

    /// Returns the sample weights, if they are set.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// Returns the weight of `row`, which is 1 if no weights are set.
    ///
    /// # Panics
    /// If `row` is out of range.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Returns the group index of each row, if groups are set.
    pub fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }

    /// Returns the features.
    pub fn features(&self) -> &Table {
        &self.features
    }

    /// Returns the labels.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Returns the number of rows.
    pub fn row_count(&self) -> usize {
        self.features.row_count()
    }

    /// Returns the target of a model that is fitted to this data.
    pub fn target(&self) -> Target {
        match &self.labels {
            Labels::Classification { names, .. } => Target::classes(&self.target_name, names),
            Labels::Regression(values) => {
                Target::number(&self.target_name, choose_target_precision(values))
            }
        }
    }

    /// Returns the names and the types of this data, with which more of it can be read.
    pub fn schema(&self) -> Schema {
        let make_feature = |(index, column): (usize, &Column)| {
            let number =
                |precision| FeatureType::Number { precision, range: None, is_integer: false };
            let kind = match &column.values {
                ColumnData::F64(_) | ColumnData::SparseF64(_) => number(Precision::F64),
                ColumnData::Categories { names, .. } => FeatureType::Category(names.clone()),
                _ => number(Precision::F32),
            };
            self.features.make_feature(index, kind)
        };
        let features = self.features.columns().iter().enumerate().map(make_feature);
        let mut schema = Schema::new(features.collect(), self.target());
        schema.text_format = self.features.text_format().clone();
        schema
    }

    /// Returns a dataset of these `rows`, in this order.
    ///
    /// # Errors
    /// If an index is out of range, or no selected row has a positive weight.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        let row_count = self.row_count();
        if let Some(&index) = rows.iter().find(|&&index| index >= row_count) {
            return Err(DatasetError::RowIndex { index, row_count }.into());
        }
        let data =
            Self::new(self.features.select(rows), &self.target_name, self.labels.select(rows))?;
        let data = Self { groups: self.groups().map(|groups| gather(groups, rows)), ..data };
        match self.weights() {
            Some(weights) => data.with_weights(gather(weights, rows)),
            None => Ok(data),
        }
    }
}

fn check_length(name: &'static str, length: usize, expected: usize) -> Result<(), DatasetError> {
    if length == expected { Ok(()) } else { Err(DatasetError::Length { name, length, expected }) }
}

fn check_labels(labels: &Labels, target: &str) -> Result<(), DatasetError> {
    match labels {
        _ if labels.row_count() == 0 => Err(DatasetError::NoRows),
        Labels::Classification { names, .. } if names.len() > limits::MAX_CLASSES => {
            Err(DatasetError::TooManyClasses { name: target.into(), class_count: names.len() })
        }
        Labels::Classification { names, codes } => {
            let name_count = names.len();
            match codes.iter().find(|&&code| code as usize >= name_count) {
                Some(&code) => {
                    Err(DatasetError::InvalidCode { name: target.into(), code, name_count })
                }
                None => Ok(()),
            }
        }
        Labels::Regression(values) => {
            let valid_range = -Dataset::MAX_TARGET..=Dataset::MAX_TARGET;
            match values.iter().position(|value| !valid_range.contains(value)) {
                Some(index) => Err(DatasetError::InvalidLabel { index, value: values[index] }),
                None => Ok(()),
            }
        }
    }
}

/// Returns `F32`, unless it cannot represent a value or has under 10,000 steps in the target's
/// range.
fn choose_target_precision(values: &[f64]) -> Precision {
    let Interval { min, max } = find_range(values.iter().copied()).unwrap_or_default();
    let f32_step = min.abs().max(max.abs()) * f64::from(f32::EPSILON);
    if min < max && max - min < 10_000.0 * f32_step {
        return Precision::F64;
    }
    find_required_precision(values)
}
