//! Evaluates a metric as a loss, with the class weights of a fit.

use tree_config::Options;
use tree_data::Dataset;
use tree_model::{DecisionRule, Metric, Model, ScoreEstimate};
use tree_score::{Evaluation, LabeledPrediction, loss_to_score};

use super::loss_estimate::{LossEstimate, LossSums};
use crate::Error;
use crate::config::{Cart, ResolvedParams};
use crate::preprocess::{balance_classes, multiply_weights, sum_class_weights};

/// A metric as a loss, for which lower is better.
pub(crate) struct MetricEvaluator {
    pub metric: Metric,
    /// The metric whose weighted mean loss over rows determines `metric`. ROC AUC and F1 have none.
    pub row_metric: Option<Metric>,
    /// The weight of each class; empty if all are 1.
    class_weights: Vec<f64>,
}

impl MetricEvaluator {
    /// Returns the evaluator for a fit to `data`.
    pub fn new(metric: Metric, data: &Dataset, params: &ResolvedParams) -> Self {
        let mut class_totals = Vec::new();
        if Self::needs_class_totals(metric, &params.cart) {
            class_totals = sum_class_weights(data, 0..data.row_count());
        }
        Self::from_class_totals(metric, &class_totals, &params.cart, &params.class_weights)
    }

    /// Returns the Brier score under a fit's class weights, which the tree's probabilities reflect.
    pub fn for_probabilities(data: &Dataset, params: &ResolvedParams) -> Self {
        Self {
            metric: Metric::Brier,
            row_metric: Some(Metric::Brier),
            ..Self::new(Metric::WeightedAccuracy, data, params)
        }
    }

    /// Returns the metric and class weights that `model` was trained with, for the rows of `data`.
    pub fn from_model(model: &Model, data: &Dataset) -> Result<Self, Error> {
        let cart = Cart::from_model(model)?;
        let classes = model.schema().target.classes.as_deref().unwrap_or_default();
        let class_weights = cart.resolve_class_weights(classes)?;
        Self::match_classes(model.metric(), model, data, &cart, &class_weights)
    }

    /// Returns the evaluator of a fit's `model` on validation rows.
    pub fn for_validation_rows(
        metric: Metric,
        model: &Model,
        data: &Dataset,
        params: &ResolvedParams,
    ) -> Result<Self, Error> {
        Self::match_classes(metric, model, data, &params.cart, &params.class_weights)
    }

    /// Matches the classes of `data` to those of `model` by name, since their indices may differ.
    fn match_classes(
        metric: Metric,
        model: &Model,
        data: &Dataset,
        cart: &Cart,
        explicit_weights: &[f64],
    ) -> Result<Self, Error> {
        let mut class_totals = Vec::new();
        if Self::needs_class_totals(metric, cart) {
            let class_scores = tree_score::evaluate(model, data)?.class_scores();
            class_totals.extend(class_scores.iter().map(|class| class.support));
        }
        Ok(Self::from_class_totals(metric, &class_totals, cart, explicit_weights))
    }

    fn needs_class_totals(metric: Metric, cart: &Cart) -> bool {
        cart.balances_classes() || metric == Metric::BalancedAccuracy
    }

    fn from_class_totals(
        metric: Metric,
        class_totals: &[f64],
        cart: &Cart,
        explicit_weights: &[f64],
    ) -> Self {
        let class_weights = match metric {
            Metric::BalancedAccuracy => balance_classes(class_totals),
            Metric::WeightedAccuracy | Metric::Cost if cart.balances_classes() => {
                multiply_weights(balance_classes(class_totals), explicit_weights)
            }
            Metric::WeightedAccuracy | Metric::Cost => explicit_weights.to_vec(),
            _ => Vec::new(),
        };
        // With balanced weights, accuracy is the mean recall.
        let row_metric = if metric == Metric::BalancedAccuracy { Metric::Accuracy } else { metric };
        let any_row = LabeledPrediction { values: &[1.0], class: 0, label: 0.0, weight: 1.0 };
        let has_row_loss = any_row.loss(row_metric, &DecisionRule::Argmax).is_some();
        Self { metric, row_metric: has_row_loss.then_some(row_metric), class_weights }
    }

    /// Multiplies a row's `weight` by that of its class.
    #[inline]
    pub fn weight(&self, weight: f64, label: f64) -> f64 {
        weight * self.class_weights.get(label as usize).unwrap_or(&1.0)
    }

    /// Scores `model` on `data`.
    pub fn estimate(&self, model: &Model, data: &Dataset) -> Result<ScoreEstimate, Error> {
        Ok(self.estimate_from(&tree_score::evaluate(model, data)?))
    }

    /// Scores the predictions of `evaluation`.
    pub fn estimate_from(&self, evaluation: &Evaluation) -> ScoreEstimate {
        self.to_score(LossEstimate::new([self.sum_losses(evaluation)].into_iter(), true))
    }

    pub fn sum_losses(&self, evaluation: &Evaluation) -> LossSums {
        let Some(row_metric) = self.row_metric else {
            return LossSums::from_loss(-self.metric.sign() * evaluation.score(self.metric), 1.0);
        };
        let to_sums = |row: LabeledPrediction| {
            let loss = row.loss(row_metric, &evaluation.target.decision).unwrap_or(f64::NAN);
            LossSums::from_loss(loss, self.weight(row.weight, row.label))
        };
        evaluation.labeled_predictions().map(to_sums).sum()
    }

    /// Pools the `losses` of folds, which hold out independent rows if they `are_shuffled`.
    pub fn pool_folds(
        &self,
        losses: impl Iterator<Item = LossSums> + Clone,
        are_shuffled: bool,
    ) -> LossEstimate {
        LossEstimate::new(losses, are_shuffled && self.row_metric.is_some())
    }

    /// Converts a loss to the metric's own unit and sign.
    pub fn to_score(&self, LossEstimate { loss, standard_error }: LossEstimate) -> ScoreEstimate {
        match self.row_metric {
            // The delta method gives the standard error of a square root.
            Some(Metric::Rmse) if loss > 0.0 => {
                ScoreEstimate::new(loss.sqrt(), standard_error / (2.0 * loss.sqrt()))
            }
            Some(metric) => {
                ScoreEstimate::new(loss_to_score(metric, loss.max(0.0)), standard_error)
            }
            None => ScoreEstimate::new(-self.metric.sign() * loss, standard_error),
        }
    }
}
