//! The JSON that the exporter writes. Most keys are the attributes of the fitted estimator.

use serde::Deserialize;
use serde_json::Value;
use tree_model::Precision;

use super::array;
use crate::error::{Error, Result, UnsupportedKind};
use crate::json::JsonFloat;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct File {
    #[serde(rename = "scikit-learn")]
    pub(super) version: String,
    pub(super) estimator: String,
    /// The class names of a pipeline's steps before the estimator.
    pub(super) steps: Vec<String>,
    pub(super) n_features_in_: Option<usize>,
    pub(super) feature_names_in_: Option<Vec<String>>,
    pub(super) n_outputs_: Option<usize>,
    pub(super) classes_: Option<Vec<Value>>,
    pub(super) is_categorical_: Option<Vec<bool>>,
    /// The categories of each categorical feature. Earlier exporters leave NaN as the last one, and
    /// omit `has_nan`.
    pub(super) categories: Option<Vec<Vec<Value>>>,
    /// Whether each categorical feature had NaN in training.
    pub(super) has_nan: Option<Vec<bool>>,
    pub(super) monotonic_cst: Option<Vec<i8>>,
    pub(super) loss: String,
    pub(super) learning_rate: Option<f64>,
    pub(super) init: Option<String>,
    pub(super) baseline: Vec<f64>,
    pub(super) trees: Vec<TreeRecord>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TreeRecord {
    #[serde(deserialize_with = "array::deserialize")]
    pub(super) children_left: Vec<i64>,
    #[serde(deserialize_with = "array::deserialize")]
    pub(super) children_right: Vec<i64>,
    #[serde(deserialize_with = "array::deserialize")]
    pub(super) feature: Vec<i64>,
    #[serde(deserialize_with = "array::deserialize")]
    pub(super) threshold: Vec<JsonFloat>,
    #[serde(deserialize_with = "array::deserialize")]
    pub(super) missing_go_to_left: Vec<i64>,
    #[serde(deserialize_with = "array::deserialize")]
    pub(super) value: Vec<JsonFloat>,
    #[serde(deserialize_with = "array::deserialize")]
    pub(super) weight: Vec<JsonFloat>,
    /// In a histogram tree, the split's gain.
    #[serde(deserialize_with = "array::deserialize")]
    pub(super) impurity: Vec<JsonFloat>,
    /// Only in a histogram tree.
    pub(super) is_leaf: Vec<u8>,
    /// The kind of each split: 0 for a threshold, or a `SPLIT_` constant.
    pub(super) is_categorical: Vec<u8>,
    pub(super) bitset_idx: Vec<usize>,
    pub(super) bitsets: Vec<[u32; 8]>,
}

/// A group of estimators that store and evaluate their trees in the same way.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    Tree,
    Forest,
    GradientBoosting,
    HistGradientBoosting,
}

impl Family {
    pub fn input_precision(self) -> Precision {
        if self == Self::HistGradientBoosting { Precision::F64 } else { Precision::F32 }
    }

    pub fn is_boosting(self) -> bool {
        matches!(self, Self::GradientBoosting | Self::HistGradientBoosting)
    }
}

impl File {
    pub(super) fn get_family(&self) -> Result<Family> {
        let name = &self.estimator;
        let description = match name.trim_end_matches("Classifier").trim_end_matches("Regressor") {
            "DecisionTree" | "ExtraTree" => return Ok(Family::Tree),
            "RandomForest" | "ExtraTrees" => return Ok(Family::Forest),
            "GradientBoosting" => return Ok(Family::GradientBoosting),
            "HistGradientBoosting" => return Ok(Family::HistGradientBoosting),
            _ if name.ends_with("SearchCV") => format!("a {name}; export its best_estimator_"),
            _ => format!(
                "the estimator {name}; it takes trees, random forests, extra trees and gradient boosting"
            ),
        };
        Err(UnsupportedKind::Estimator.to_error(description))
    }

    /// Rejects the configurations of a supported estimator that cannot be imported.
    pub(super) fn check_supported(&self) -> Result<()> {
        let has_categories = self.is_categorical_.as_ref().is_some_and(|mask| mask.contains(&true));
        if !self.steps.is_empty() {
            Err(UnsupportedKind::Operator.to_error(format!(
                "a pipeline's preprocessing ({}); export its last step, and give that the transformed values",
                self.steps.join(", ")
            )))
        } else if self.n_features_in_.is_none() {
            Err(UnsupportedKind::Estimator.to_error("an estimator that is not fitted"))
        } else if let Some(target_count @ 2..) = self.n_outputs_ {
            Err(Error::from_target_count(target_count))
        } else if let Some(init) = &self.init {
            Err(UnsupportedKind::Estimator.to_error(format!("boosting that starts from a {init}")))
        } else if has_categories && self.categories.is_none() {
            Err(UnsupportedKind::Version.to_error(
                "categories without their names; export the model with scikit-learn 1.4 or later, and the current treec exporter",
            ))
        } else {
            Ok(())
        }
    }
}
