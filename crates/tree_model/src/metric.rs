//! The identifiers of evaluation metrics. The crate `tree_score` computes them.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, IntoStaticStr, VariantArray};

/// An evaluation metric. With two classes, precision, recall and F1 are those of the positive
/// class. With more, they and the one-vs-rest ROC AUC are macro averages over the classes.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// The fraction of rows whose class is predicted correctly.
    Accuracy,
    /// The mean of each class's recall.
    BalancedAccuracy,
    /// Accuracy with each row weighted by the weight of its class.
    WeightedAccuracy,
    /// The mean misclassification cost.
    Cost,
    /// The fraction of a class's predictions that are correct.
    Precision,
    /// The fraction of a class's rows that are predicted correctly.
    Recall,
    /// The harmonic mean of precision and recall.
    F1,
    /// The area under the ROC curve.
    RocAuc,
    /// The mean negative log-likelihood of the actual class.
    LogLoss,
    /// The mean squared error of the probabilities, halved for two classes.
    Brier,
    /// The root mean squared error.
    Rmse,
    /// The mean absolute error.
    Mae,
    /// The coefficient of determination: the fraction of the target's variance that is explained.
    R2,
}

impl Metric {
    /// Every metric.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name that options and model files use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether this metric applies to classification rather than regression.
    pub fn is_classification(self) -> bool {
        !matches!(self, Self::Rmse | Self::Mae | Self::R2)
    }

    /// The task that it scores.
    pub fn task(self) -> crate::Task {
        if self.is_classification() { crate::Task::Classification } else { crate::Task::Regression }
    }

    /// Returns 1 if a higher score is better, and -1 if a lower score is better.
    pub fn sign(self) -> f64 {
        if matches!(self, Self::Cost | Self::LogLoss | Self::Brier | Self::Rmse | Self::Mae) {
            -1.0
        } else {
            1.0
        }
    }
}

impl std::str::FromStr for Metric {
    type Err = crate::InvalidParameter;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        crate::parse_variant("metric", text)
    }
}

/// A score that was measured on a sample of rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScoreEstimate {
    /// The value of the metric.
    pub score: f64,
    /// The standard error of `score`.
    pub standard_error: f64,
}

impl ScoreEstimate {
    /// Creates a score with its standard error.
    pub const fn new(score: f64, standard_error: f64) -> Self {
        Self { score, standard_error }
    }
}
