//! The options and scores that a model records of its fit.

use tree_config::Options;
use tree_data::Dataset;
use tree_model::{DecisionRule, Metric, Model, Task, TrainingMetadata, ValidationResult};
use tree_score::{Evaluation, PredictionRecord};

use super::metric_evaluator::MetricEvaluator;
use crate::Error;
use crate::config::{Criterion, ResolvedParams};
use crate::preprocess::make_samples;

/// Scores on the training rows. NaN means that the metric is undefined.
#[derive(Clone, Copy)]
pub(crate) struct TrainingScores {
    /// The model's score.
    pub score: f64,
    /// The score of the best constant prediction.
    pub baseline: f64,
}

impl TrainingScores {
    pub fn evaluate(model: &Model, data: &Dataset, params: &ResolvedParams) -> Result<Self, Error> {
        let evaluator = MetricEvaluator::new(params.metric, data, params);
        let (estimate, baseline) = rayon::join(
            || evaluator.estimate(model, data),
            || compute_baseline(params, data, &evaluator),
        );
        Ok(Self { score: estimate?.score, baseline })
    }
}

/// Returns the record of a fit, without any score that is undefined.
pub(crate) fn make_metadata(
    params: &ResolvedParams,
    row_count: usize,
    scores: TrainingScores,
    validation: Option<ValidationResult>,
) -> TrainingMetadata {
    let mut metadata = TrainingMetadata::new(params.cart.to_record(), row_count, params.metric);
    metadata.score = scores.score.is_finite().then_some(scores.score);
    metadata.baseline = scores.baseline.is_finite().then_some(scores.baseline);
    metadata.validation = validation.filter(|validation| validation.score.is_finite());
    metadata
}

/// Returns the score of predicting the mean, the median or the class priors for every row.
pub(crate) fn compute_baseline(
    params: &ResolvedParams,
    data: &Dataset,
    evaluator: &MetricEvaluator,
) -> f64 {
    let rows: Vec<usize> = (0..data.row_count()).collect();
    let samples = make_samples(data, params, &rows, &[]);
    let target = &params.target;
    let values: Vec<f64> = if target.task() == Task::Classification {
        let total = samples.total_weight() as f64;
        let class_totals = samples.sum_weights_by_class(target.class_count());
        class_totals.iter().map(|&class_total| class_total as f64 / total).collect()
    } else if params.criterion == Criterion::AbsoluteError
        || params.loss().properties().default_metric == Metric::Mae
    {
        vec![samples.median()]
    } else {
        vec![samples.mean()]
    };
    // A threshold or costs can make the constant prediction a rare class, which would be too low a
    // baseline for accuracy.
    let is_accuracy = params.metric == Metric::Accuracy;
    let decision = if is_accuracy { &DecisionRule::Argmax } else { &target.decision };
    let class = decision.class(&values) as u32;
    let predict_row = |row| PredictionRecord {
        values: 0,
        class,
        label: data.labels().get(row),
        weight: data.weight(row),
    };
    let records = rows.into_iter().map(predict_row).collect();
    evaluator.estimate_from(&Evaluation::new(target, values, records)).score
}
