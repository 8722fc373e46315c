//! ROC AUC and balanced accuracy, which a fit records if accuracy alone would be misleading.

use tree_data::Dataset;
use tree_model::{Metric, ValidationResult};
use tree_score::Evaluation;

use super::loss_estimate::{LossEstimate, LossSums};
use super::metric_evaluator::MetricEvaluator;
use crate::config::ResolvedParams;
use crate::preprocess::sum_class_weights;

/// Classes are imbalanced if the largest has this many times the weight of the smallest.
const MIN_IMBALANCE_RATIO: f64 = 3.0;
/// ROC AUC sorts the rows once for each class.
const MAX_CLASS_COUNT: usize = 32;

pub(crate) struct ImbalanceEvaluator {
    roc_auc: MetricEvaluator,
    balanced_accuracy: MetricEvaluator,
}

/// The losses of one fold.
#[derive(Clone, Copy)]
pub(crate) struct ImbalanceLosses {
    roc_auc: LossSums,
    balanced_accuracy: LossSums,
}

impl ImbalanceEvaluator {
    /// Returns `None` unless the classes of `data` are imbalanced.
    pub fn new(data: &Dataset, params: &ResolvedParams) -> Option<Self> {
        if params.target.class_count() > MAX_CLASS_COUNT {
            return None;
        }
        let mut totals = sum_class_weights(data, 0..data.row_count());
        totals.retain(|&total| total > 0.0);
        let smallest = totals.iter().copied().reduce(f64::min)?;
        totals.iter().any(|&total| total >= MIN_IMBALANCE_RATIO * smallest).then(|| Self {
            roc_auc: MetricEvaluator::new(Metric::RocAuc, data, params),
            balanced_accuracy: MetricEvaluator::new(Metric::BalancedAccuracy, data, params),
        })
    }

    pub fn compute_losses(&self, evaluation: &Evaluation) -> ImbalanceLosses {
        ImbalanceLosses {
            roc_auc: self.roc_auc.sum_losses(evaluation),
            balanced_accuracy: self.balanced_accuracy.sum_losses(evaluation),
        }
    }

    /// Records the mean ROC AUC of `folds`, and their pooled balanced accuracy.
    pub fn record(&self, folds: &[ImbalanceLosses], validation: &mut ValidationResult) {
        let compute_score =
            |evaluator: &MetricEvaluator, get_loss: fn(&ImbalanceLosses) -> LossSums| {
                let estimate = LossEstimate::new(folds.iter().map(get_loss), true);
                estimate.loss.is_finite().then(|| evaluator.to_score(estimate).score)
            };
        validation.roc_auc = compute_score(&self.roc_auc, |fold| fold.roc_auc);
        validation.balanced_accuracy =
            compute_score(&self.balanced_accuracy, |fold| fold.balanced_accuracy);
    }
}

/// Records both scores of one `evaluation`, if the classes of `training_data` are imbalanced.
pub(crate) fn record_imbalance_scores(
    training_data: &Dataset,
    params: &ResolvedParams,
    evaluation: &Evaluation,
    validation: &mut ValidationResult,
) {
    if ImbalanceEvaluator::new(training_data, params).is_some() {
        let compute_score =
            |metric| Some(evaluation.score(metric)).filter(|score| score.is_finite());
        validation.roc_auc = compute_score(Metric::RocAuc);
        validation.balanced_accuracy = compute_score(Metric::BalancedAccuracy);
    }
}
