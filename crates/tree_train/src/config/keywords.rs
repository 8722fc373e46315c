//! The options whose value is one keyword.

use strum::{Display, EnumMessage, IntoStaticStr, VariantArray};
use tree_model::{Metric, Task};

tree_config::impl_keyword_values!(
    Calibration,
    Criterion,
    Imputation,
    Loss,
    ModelKind,
    MonotonicDirection,
    Prune,
    SelectionRule,
    Voting,
);

/// The kind of model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ModelKind {
    /// One CART tree; the default.
    Tree,
    /// A random forest: the mean of trees that are grown on bootstrap samples, and that sample
    /// features at each node.
    Forest,
    /// Extremely randomized trees, which also sample each threshold.
    ExtraTrees,
    /// Histogram gradient boosting.
    Boost,
}

impl ModelKind {
    /// The number of trees in one round, where `class_count` is 0 for regression. Boosting fits one
    /// tree for each class if there are more than two.
    #[doc(hidden)]
    pub fn trees_per_round(self, class_count: usize) -> usize {
        if self == Self::Boost && class_count > 2 { class_count } else { 1 }
    }
}

/// The impurity that splits minimize.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Criterion {
    /// Gini impurity; the default for classification.
    Gini,
    /// Shannon entropy in bits.
    #[strum(to_string = "entropy", serialize = "log_loss")]
    Entropy,
    /// C4.5's gain ratio: among features with at least the mean information gain, the one with the
    /// highest ratio of gain to split entropy.
    GainRatio,
    /// Variance; the default for regression.
    SquaredError,
    /// The mean absolute deviation from the median. Leaves predict the median.
    AbsoluteError,
    /// Half the Poisson deviance, for counts and rates.
    Poisson,
}

impl Criterion {
    pub(crate) fn task(self) -> Task {
        match self {
            Self::Gini | Self::Entropy | Self::GainRatio => Task::Classification,
            Self::SquaredError | Self::AbsoluteError | Self::Poisson => Task::Regression,
        }
    }
}

/// The loss function of boosting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Loss {
    /// The squared error; the default for regression.
    #[strum(to_string = "squared", serialize = "squared_error")]
    Squared,
    /// The absolute error.
    #[strum(to_string = "absolute", serialize = "absolute_error")]
    Absolute,
    /// The log loss of two classes, with one tree in each round.
    Logistic,
    /// The log loss of any number of classes; the default for classification.
    #[strum(to_string = "softmax", serialize = "log_loss")]
    Softmax,
}

/// What must be known about a [`Loss`] before training starts.
#[derive(Clone, Copy)]
pub(crate) struct LossProperties {
    pub task: Task,
    /// The limit on the number of classes, if there is one.
    pub max_class_count: Option<usize>,
    /// The metric of a fit that sets no metric, class weights or costs. With [`Metric::Mae`], the
    /// baseline predicts the median instead of the mean.
    pub default_metric: Metric,
    /// Whether a gradient grows with its residual. Outliers can then dominate the gradient sums,
    /// so a target with a wide range gets f64 scores and 128-bit sums.
    pub is_outlier_sensitive: bool,
    /// Whether leaves are Newton steps. A leaf that is refitted may violate a monotonic constraint.
    pub supports_monotonic: bool,
}

impl Loss {
    pub(crate) fn properties(self) -> LossProperties {
        let regression = LossProperties {
            task: Task::Regression,
            max_class_count: None,
            default_metric: Metric::Rmse,
            is_outlier_sensitive: true,
            supports_monotonic: true,
        };
        let classification = LossProperties {
            task: Task::Classification,
            default_metric: Metric::Accuracy,
            is_outlier_sensitive: false,
            ..regression
        };
        match self {
            Self::Squared => regression,
            Self::Absolute => LossProperties {
                default_metric: Metric::Mae,
                is_outlier_sensitive: false,
                supports_monotonic: false,
                ..regression
            },
            Self::Logistic => LossProperties { max_class_count: Some(2), ..classification },
            Self::Softmax => classification,
        }
    }
}

/// How a single tree is pruned. [`Cart::ccp_alpha`](crate::Cart::ccp_alpha()) prunes at a fixed penalty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Prune {
    /// Cost-complexity pruning, at the penalty that cross-validation selects; the default.
    #[strum(to_string = "cv")]
    CrossValidation,
    /// Reduced-error pruning on rows that are held out from growing.
    Validation,
    /// No pruning by validation.
    None,
}

/// Which model is selected from a validation curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum SelectionRule {
    /// The smallest one whose score is within one standard error of the best.
    #[strum(to_string = "1se")]
    OneStandardError,
    /// The one with the best score.
    Best,
}

/// How a prediction may change as a feature increases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum MonotonicDirection {
    /// It never decreases.
    #[strum(to_string = "increasing", serialize = "1")]
    Increasing,
    /// It never increases.
    #[strum(to_string = "decreasing", serialize = "-1")]
    Decreasing,
}

/// How the probabilities of two classes are calibrated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Calibration {
    /// Platt scaling.
    Sigmoid,
    /// Isotonic regression.
    Isotonic,
}

/// How missing values are handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Imputation {
    /// Each split learns a direction for them; the default.
    Learn,
    /// A number becomes its feature's median, and a category the most frequent one.
    Median,
    /// Both become the most frequent value.
    Mode,
}

/// How a forest combines its trees' classifications.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Voting {
    /// It averages the leaves' probabilities; the default.
    Soft,
    /// Each tree has one vote, for its leaf's most probable class.
    Hard,
}
