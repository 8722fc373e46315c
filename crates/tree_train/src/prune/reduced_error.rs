//! Reduced-error pruning: a split is kept only if its subtree beats a leaf on validation rows.

use tree_data::Dataset;
use tree_model::{Metric, Model, splits};
use tree_score::{LabeledPrediction, predict};

use crate::Error;
use crate::scoring::MetricEvaluator;

/// A subtree must lower the loss by more than this fraction, which exceeds the rounding error.
const MIN_RELATIVE_GAIN: f64 = 1e-12;

/// Returns, for each node of a single tree, whether its split is kept.
pub(super) fn find_useful_splits(model: &Model, data: &Dataset) -> Result<Vec<bool>, Error> {
    let nodes = &model.tree().nodes;
    let mut losses = compute_leaf_losses(model, data)?;
    let mut is_useful = vec![false; nodes.len()];
    for (index, split) in splits(nodes).rev() {
        let subtree_loss = losses[split.left as usize] + losses[split.right as usize];
        is_useful[index] = subtree_loss < losses[index] * (1.0 - MIN_RELATIVE_GAIN);
        losses[index] = losses[index].min(subtree_loss);
    }
    Ok(is_useful)
}

/// Returns the total loss that each node would have on `data` as a leaf.
fn compute_leaf_losses(model: &Model, data: &Dataset) -> Result<Vec<f64>, Error> {
    let nodes = &model.tree().nodes;
    let decision = &model.schema().target.decision;
    let predictions = predict(model, data.features())?;
    let evaluator = MetricEvaluator::from_model(model, data)?;
    let evaluation = predictions.evaluate(data)?;
    // A metric that is not a sum over rows cannot be compared node by node, so a related one replaces it.
    let metric = evaluator.row_metric.unwrap_or(match evaluator.metric {
        Metric::R2 => Metric::Rmse,
        Metric::RocAuc => Metric::Brier,
        _ => Metric::Accuracy,
    });
    let mut parents = vec![None; nodes.len()];
    for (index, split) in splits(nodes) {
        for child in split.children() {
            parents[child] = Some(index);
        }
    }
    let classes: Vec<usize> =
        (0..nodes.len()).map(|node| decision.class(model.node_values(0, node))).collect();
    let mut losses = vec![0.0; nodes.len()];
    let rows = evaluation.labeled_predictions().zip(predictions.leaves());
    for (row, &leaf) in rows.filter(|(row, _)| row.weight > 0.0) {
        let weight = evaluator.weight(row.weight, row.label);
        for node in std::iter::successors(Some(leaf as usize), |&node| parents[node]) {
            let values = model.node_values(0, node);
            let prediction = LabeledPrediction { values, class: classes[node], ..row };
            losses[node] += weight * prediction.loss(metric, decision).unwrap_or(0.0);
        }
    }
    Ok(losses)
}
