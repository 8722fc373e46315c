//! Turns predictions into the scores that select models, and that a model records.

mod imbalance;
mod loss_estimate;
mod metric_evaluator;
mod training_metadata;

pub(crate) use imbalance::{ImbalanceEvaluator, ImbalanceLosses, record_imbalance_scores};
pub(crate) use loss_estimate::{LossEstimate, LossSums};
pub(crate) use metric_evaluator::MetricEvaluator;
pub(crate) use training_metadata::{TrainingScores, compute_baseline, make_metadata};
