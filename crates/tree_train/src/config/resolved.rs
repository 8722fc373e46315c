//! Options that are checked against the data, with the defaults that depend on it.

use tree_data::{Dataset, Labels};
use tree_model::{DecisionRule, Metric, Precision, Target, Task, limits};

use super::rules::MAX_BOOSTING_BINS;
use super::target_range::TargetRange;
use super::{Cart, Criterion, Loss, ModelKind, Prune};
use crate::Error;

/// Deeper than the fully grown tree of ordinary data.
const INITIAL_DEPTH_LIMIT: usize = 128;
const DEFAULT_TREE_COUNT: usize = 100;
/// The limit for early stopping, if `trees` is not set.
const DEFAULT_MAX_ROUNDS: usize = 1000;
const DEFAULT_EARLY_STOPPING_ROUNDS: usize = 20;
const DEFAULT_LEARNING_RATE: f64 = 0.1;
/// An ensemble's f32 sums could overflow with larger targets.
const MAX_F32_ENSEMBLE_TARGET: f64 = 1e30;

/// How a grown tree is pruned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pruning {
    /// Cost-complexity pruning at the penalty that cross-validation selects.
    CrossValidation,
    /// Reduced-error pruning on held-out rows.
    Validation,
    /// Cost-complexity pruning at this penalty.
    Alpha(f64),
    None,
}

/// The parameters of one fit. An option whose default is a constant is read from `cart`.
#[derive(Clone)]
pub(crate) struct ResolvedParams {
    pub cart: Cart,
    pub target: Target,
    pub model_kind: ModelKind,
    pub max_bins: Option<usize>,
    pub criterion: Criterion,
    pub pruning: Pruning,
    pub metric: Metric,
    /// `None` if there is no cross-validation.
    pub fold_count: Option<usize>,
    /// The depth that a tree grows to before cross-validation prunes it, unless `max_depth` is set.
    pub depth_limit: Option<usize>,
    /// The scale of the targets, for boosting with a loss that is sensitive to outliers.
    pub target_range: Option<TargetRange>,
    pub seed: u64,
    /// The explicit weight of each class, apart from balancing; empty if no class has one.
    pub class_weights: Vec<f64>,
}

impl Cart {
    /// Checks the options against `data`, as a fit would.
    ///
    /// # Errors
    /// If an option is invalid by itself, or for the labels.
    #[doc(hidden)]
    pub fn validate_for(&self, data: &Dataset) -> Result<(), Error> {
        self.resolve(data).map(drop)
    }

    pub(crate) fn resolve(&self, data: &Dataset) -> Result<ResolvedParams, Error> {
        self.validate()?;
        self.check_labels(data)?;
        let mut target = data.target();
        let classes = target.classes.as_deref().unwrap_or_default();
        let class_weights = self.resolve_class_weights(classes)?;
        target.decision = self.resolve_decision_rule(classes)?;

        let model_kind = self.model_kind();
        let mut target_range = None;
        if let Labels::Regression(targets) = data.labels()
            && model_kind != ModelKind::Tree
        {
            let is_sensitive = model_kind == ModelKind::Boost
                && self.resolve_loss(Task::Regression).properties().is_outlier_sensitive;
            target_range = is_sensitive.then(|| TargetRange::measure(targets));
            // Boosting starts every sum at the mean target, which outliers can move far from most rows.
            if target_range.is_some_and(TargetRange::is_wide)
                || targets.iter().any(|target| target.abs() > MAX_F32_ENSEMBLE_TARGET)
            {
                target.precision = Precision::F64;
            }
        }

        let is_regression = target.task() == Task::Regression;
        let default_criterion =
            if is_regression { Criterion::SquaredError } else { Criterion::Gini };
        let pruning = self.resolve_pruning();
        let is_cross_validated = pruning == Pruning::CrossValidation;
        let needs_folds = is_cross_validated || self.split.is_some() || self.calibrate.is_some();
        Ok(ResolvedParams {
            cart: self.clone(),
            model_kind,
            max_bins: self
                .max_bins
                .or((model_kind == ModelKind::Boost).then_some(MAX_BOOSTING_BINS)),
            criterion: self.criterion.unwrap_or(default_criterion),
            pruning,
            metric: self.metric.unwrap_or_else(|| self.infer_metric(&target, &class_weights)),
            fold_count: self.folds.or(needs_folds.then_some(Self::DEFAULT_FOLD_COUNT)),
            depth_limit: (is_cross_validated && self.max_depth.is_none())
                .then_some(INITIAL_DEPTH_LIMIT),
            target_range,
            seed: self.seed.unwrap_or(0),
            class_weights,
            target,
        })
    }

    fn resolve_pruning(&self) -> Pruning {
        match (self.ccp_alpha, self.prune) {
            (Some(alpha), _) => Pruning::Alpha(alpha),
            (None, Some(Prune::Validation)) => Pruning::Validation,
            _ if self.is_pruned_by_cross_validation() => Pruning::CrossValidation,
            _ => Pruning::None,
        }
    }

    fn resolve_loss(&self, task: Task) -> Loss {
        self.loss.unwrap_or(if task == Task::Regression { Loss::Squared } else { Loss::Softmax })
    }

    /// Returns the metric that measures what the fit minimizes.
    fn infer_metric(&self, target: &Target, class_weights: &[f64]) -> Metric {
        if self.criterion == Some(Criterion::AbsoluteError) {
            Metric::Mae
        } else if matches!(target.decision, DecisionRule::MinCost(_)) {
            Metric::Cost
        } else if !class_weights.is_empty() {
            Metric::WeightedAccuracy
        } else if self.balances_classes() {
            Metric::BalancedAccuracy
        } else {
            self.resolve_loss(target.task()).properties().default_metric
        }
    }
}

impl ResolvedParams {
    /// Whether the probabilities matter, beyond which of them is the largest.
    pub fn needs_probabilities(&self) -> bool {
        let Cart { threshold, smoothing, calibrate, .. } = &self.cart;
        threshold.is_some() || smoothing.is_some() || calibrate.is_some()
    }

    /// The weight that is added to each class in each node.
    pub fn smoothing(&self) -> f64 {
        self.cart.smoothing.unwrap_or(0.0)
    }

    /// The number of trees in a forest, or the maximum number of boosting rounds.
    pub fn round_count(&self) -> usize {
        self.cart.trees.unwrap_or(match self.model_kind {
            ModelKind::Boost => DEFAULT_MAX_ROUNDS.min(limits::MAX_TREES / self.trees_per_round()),
            _ => DEFAULT_TREE_COUNT,
        })
    }

    pub fn trees_per_round(&self) -> usize {
        self.model_kind.trees_per_round(self.target.class_count())
    }

    /// The number of trees in all rounds.
    pub fn tree_count(&self) -> usize {
        self.round_count() * self.trees_per_round()
    }

    /// Whether a forest samples rows with replacement.
    pub fn bootstraps(&self) -> bool {
        self.cart.bootstrap.unwrap_or(self.model_kind == ModelKind::Forest)
    }

    pub fn stops_early(&self) -> bool {
        self.cart.stops_early()
    }

    /// The number of rounds without improvement after which boosting stops.
    pub fn early_stopping_rounds(&self) -> usize {
        let default = if self.stops_early() { DEFAULT_EARLY_STOPPING_ROUNDS } else { usize::MAX };
        self.cart.early_stopping.unwrap_or(default)
    }

    /// The minimum number of rounds that early stopping keeps. If the targets have a wide range,
    /// outliers dominate the validation loss, which then shows no progress on the other rows.
    pub fn min_rounds(&self) -> usize {
        let is_wide = self.target_range.is_some_and(TargetRange::is_wide);
        if is_wide && self.cart.early_stopping.is_none() { DEFAULT_TREE_COUNT } else { 1 }
    }

    pub fn learning_rate(&self) -> f64 {
        self.cart.learning_rate.unwrap_or(DEFAULT_LEARNING_RATE)
    }

    pub fn loss(&self) -> Loss {
        self.cart.resolve_loss(self.target.task())
    }
}
