//! Metadata about how a model was trained. It never affects a prediction.

use serde::{Deserialize, Serialize};

use crate::{Metric, ScoreEstimate};

/// The options and scores of a training run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TrainingMetadata {
    /// The options, each as `name=value` with the name in kebab case.
    pub options: Vec<String>,
    /// The number of training rows.
    #[serde(rename = "rows")]
    pub row_count: usize,
    /// The metric of every score in this record.
    pub metric: Metric,
    /// The score on the training rows, which is optimistically biased. It is `None` after any
    /// later pruning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// The score of the best constant prediction, or `None` if it is undefined.
    pub baseline: Option<f64>,
    /// The result of cross-validation, if it ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validation: Option<ValidationResult>,
    /// The result of the search for a flash budget, if it ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frontier: Option<ParetoFrontier>,
}

impl TrainingMetadata {
    /// Creates metadata without scores.
    pub fn new(options: Vec<String>, row_count: usize, metric: Metric) -> Self {
        Self {
            options,
            row_count,
            metric,
            score: None,
            baseline: None,
            validation: None,
            frontier: None,
        }
    }

    /// Returns the metadata that remains true after the trees are modified.
    #[must_use]
    pub fn without_scores(&self) -> Self {
        Self {
            baseline: self.baseline,
            ..Self::new(self.options.clone(), self.row_count, self.metric)
        }
    }

    /// Whether the held-out score beats the baseline by more than its standard error. Without a
    /// held-out score, this is `Some(false)` if even the training score does not, and otherwise
    /// `None`.
    pub fn is_better_than_baseline(&self) -> Option<bool> {
        let baseline = self.baseline?;
        // The two scores are summed in different orders.
        let rounding = 1e-9 * baseline.abs();
        let compute_gain = |score: f64| self.metric.sign() * (score - baseline) - rounding;
        match &self.validation {
            Some(validation) => Some(compute_gain(validation.score) > validation.standard_error),
            None => (compute_gain(self.score?) <= 0.0).then_some(false),
        }
    }

    /// Returns the name and the value of each option.
    pub fn named_options(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().filter_map(|option| option.split_once('='))
    }
}

/// The models of a budget search that no smaller model outperforms. Each size is an upper bound on
/// the flash that the generated code needs, in C and in Rust.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ParetoFrontier {
    /// The name of the target CPU.
    pub cpu: String,
    /// The flash budget in bytes; `None` for a target score, and before format 3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flash: Option<usize>,
    /// The size of the final model.
    pub bytes: usize,
    /// The maximum number of splits that the final model evaluates for one row.
    pub comparisons: usize,
    /// The index of the point that was refitted on all rows.
    #[serde(rename = "chosen")]
    pub selected_index: usize,
    /// The points, in ascending order of size and of quality.
    pub points: Vec<FrontierPoint>,
}

/// One model on a [`ParetoFrontier`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrontierPoint {
    /// The upper bound on its code size.
    pub bytes: usize,
    /// The maximum number of splits that it evaluates for one row.
    pub comparisons: usize,
    /// The kind of model that it was compressed from: `tree`, `forest`, `boost` or any `ensemble`.
    pub kind: String,
    /// Its number of trees.
    #[serde(rename = "trees")]
    pub tree_count: usize,
    /// The total number of leaves.
    #[serde(rename = "leaves")]
    pub leaf_count: usize,
    /// Its score on held-out rows.
    pub score: f64,
    /// That score's standard error.
    pub standard_error: f64,
}

/// The cost that cost-complexity pruning trades against the number of leaves.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Risk {
    /// The misclassification rate or cost on the training rows.
    Errors,
    /// The leaves' impurity, as for scikit-learn's `ccp_alpha`.
    Impurity,
}

/// The result of cross-validation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ValidationResult {
    /// The value of the `split` option that assigned rows to folds, or `file`, or `out-of-bag`.
    pub split: String,
    /// The number of folds.
    #[serde(rename = "folds")]
    pub fold_count: usize,
    /// The score on held-out rows.
    pub score: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// The cost that pruning traded against size.
    pub risk: Risk,
    /// The complexity parameter at which the tree was pruned.
    pub alpha: f64,
    /// Scores along the pruning path, from the largest tree to a single leaf. An ensemble has none.
    pub curve: Vec<CurvePoint>,
    /// Where rows are autocorrelated: the score on blocks if `split` is shuffled, and the reverse.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alternative: Option<SplitScore>,
    /// The ROC AUC on the same rows as `score`, where classes are imbalanced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roc_auc: Option<f64>,
    /// The balanced accuracy on the same rows as `score`, where classes are imbalanced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub balanced_accuracy: Option<f64>,
}

/// A held-out score, and the folds that gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SplitScore {
    /// As [`ValidationResult::split`].
    pub split: String,
    /// The number of folds.
    #[serde(rename = "folds")]
    pub fold_count: usize,
    /// The score on held-out rows.
    pub score: f64,
    /// Its standard error.
    pub standard_error: f64,
}

impl ValidationResult {
    /// Creates a result without a pruning path.
    pub fn new(split: impl Into<String>, fold_count: usize, estimate: ScoreEstimate) -> Self {
        let ScoreEstimate { score, standard_error } = estimate;
        Self {
            split: split.into(),
            fold_count,
            score,
            standard_error,
            risk: Risk::Impurity,
            alpha: 0.0,
            curve: Vec::new(),
            alternative: None,
            roc_auc: None,
            balanced_accuracy: None,
        }
    }

    /// Returns the score with its standard error.
    pub fn estimate(&self) -> ScoreEstimate {
        ScoreEstimate::new(self.score, self.standard_error)
    }

    /// Returns the score with its folds; `None` if it is undefined.
    pub fn to_split_score(&self) -> Option<SplitScore> {
        self.score.is_finite().then(|| SplitScore {
            split: self.split.clone(),
            fold_count: self.fold_count,
            score: self.score,
            standard_error: self.standard_error,
        })
    }
}

/// One subtree on the pruning path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CurvePoint {
    /// The minimum complexity parameter that gives this subtree.
    pub alpha: f64,
    /// Its number of leaves.
    #[serde(rename = "leaves")]
    pub leaf_count: usize,
    /// Its depth, which format 1 does not record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub depth: Option<usize>,
    /// Its score on held-out rows.
    pub score: f64,
    /// That score's standard error.
    pub standard_error: f64,
}
