//! One row's prediction together with its label, and the loss of that row.

use tree_model::{DecisionRule, Metric};

/// One row's prediction, label and weight.
#[derive(Clone, Copy, Debug)]
pub struct LabeledPrediction<'a> {
    /// The probability of each class, or the one regression value.
    pub values: &'a [f64],
    /// The index of the predicted class; 0 for regression.
    pub class: usize,
    /// The true value, or the index of the true class.
    pub label: f64,
    /// The sample weight.
    pub weight: f64,
}

impl LabeledPrediction<'_> {
    /// The unweighted loss of the row, or `None` if `metric` is not a function of a mean loss.
    #[inline]
    #[doc(hidden)]
    pub fn loss(&self, metric: Metric, decision: &DecisionRule) -> Option<f64> {
        let true_class = self.label as usize;
        Some(match metric {
            Metric::Accuracy | Metric::WeightedAccuracy => f64::from(true_class != self.class),
            Metric::Cost => decision.cost(true_class, self.class),
            Metric::LogLoss => -libm::log(self.values[true_class].max(f64::EPSILON)),
            Metric::Brier => compute_brier_loss(self.values, true_class),
            Metric::Rmse => square(self.values[0] - self.label),
            Metric::Mae => (self.values[0] - self.label).abs(),
            _ => return None,
        })
    }
}

/// A [`LabeledPrediction`] whose values are stored separately, so that rows can share them.
#[derive(Clone, Copy, Debug)]
pub struct PredictionRecord {
    /// The row index in the matrix of values that the evaluation holds.
    pub values: u32,
    /// The index of the predicted class; 0 for regression.
    pub class: u32,
    /// The true value, or the index of the true class.
    pub label: f64,
    /// The sample weight.
    pub weight: f64,
}

/// Converts the weighted mean of [`LabeledPrediction::loss`] to the value of `metric`.
pub fn loss_to_score(metric: Metric, mean_loss: f64) -> f64 {
    match metric {
        Metric::Accuracy | Metric::WeightedAccuracy | Metric::BalancedAccuracy => 1.0 - mean_loss,
        Metric::Rmse => mean_loss.sqrt(),
        _ => mean_loss,
    }
}

/// Returns the squared error of `probabilities`, which is halved for two classes as in scikit-learn.
#[inline]
fn compute_brier_loss(probabilities: &[f64], true_class: usize) -> f64 {
    let squared_errors = probabilities
        .iter()
        .enumerate()
        .map(|(class, probability)| square(probability - f64::from(class == true_class)));
    squared_errors.sum::<f64>() / if probabilities.len() == 2 { 2.0 } else { 1.0 }
}

#[inline]
pub(crate) fn square(value: f64) -> f64 {
    value * value
}
