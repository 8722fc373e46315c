//! Prunes a finished model, by its node statistics or by validation rows.

use std::collections::HashMap;

use tree_config::OptionError;
use tree_data::Dataset;
use tree_model::{InvalidParameter, Model, Risk, ScoreEstimate, Setting, Task};

use super::path::{PathStep, PruningPath};
use super::reduced_error::find_useful_splits;
use super::selection::select_point;
use crate::Error;
use crate::config::SelectionRule;
use crate::grow::TrainingTree;
use crate::scoring::{LossEstimate, MetricEvaluator};

/// The subtree that [`prune`] returns.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum PruneTarget<'a> {
    /// The optimal one at this cost-complexity penalty.
    Alpha(f64),
    /// The largest one on the pruning path that has at most this many leaves.
    Leaves(usize),
    /// The one that this rule selects from the validation curve that training recorded.
    Rule(SelectionRule),
    /// The result of reduced-error pruning on these rows.
    ReducedError(&'a Dataset),
}

/// Returns every subtree that is optimal for some penalty, from the largest to a single leaf. The
/// default `risk` is the one that the model was validated with, or else impurity.
///
/// ```
/// # use tree_train::{Cart, Prune, pruning_path};
/// let x = ndarray::array![[1.0_f32], [2.0], [3.0], [4.0]];
/// let model = Cart::new().prune(Prune::None).fit_regressor(x.view(), &[0.0, 1.0, 8.0, 8.0])?;
/// let leaf_counts: Vec<usize> = pruning_path(&model, None)?.iter().map(|step| step.leaf_count).collect();
/// assert_eq!(leaf_counts, [3, 2, 1]);
/// # Ok::<(), tree_train::Error>(())
/// ```
///
/// # Errors
/// If the model is an ensemble or has no node statistics, or `risk` is errors for a regression.
pub fn pruning_path(model: &Model, risk: Option<Risk>) -> Result<Vec<PathStep>, Error> {
    Ok(compute_path(model, &to_training_tree(model)?, risk)?.steps)
}

/// Returns a subtree of `model`. `risk` is as for [`pruning_path`].
///
/// ```
/// # use tree_train::{Cart, Prune, PruneTarget, prune};
/// # let x = ndarray::array![[1.0_f32], [2.0], [3.0], [4.0]];
/// let model = Cart::new().prune(Prune::None).fit_regressor(x.view(), &[0.0, 1.0, 8.0, 8.0])?;
/// assert_eq!(prune(&model, PruneTarget::Leaves(2), None)?.predict_values(&[1.0]), [0.5]);
/// # Ok::<(), tree_train::Error>(())
/// ```
///
/// # Errors
/// As [`pruning_path`]; if a rule has no validation curve; or if the rows do not match the model.
pub fn prune(model: &Model, target: PruneTarget, risk: Option<Risk>) -> Result<Model, Error> {
    let tree = to_training_tree(model)?;
    let prune_on_path = |select_step: &dyn Fn(&[PathStep]) -> Result<PathStep, Error>| {
        let path = compute_path(model, &tree, risk)?;
        let step = select_step(&path.steps)?;
        let subtree = tree.prune_where(|node| path.node_alphas[node] > step.alpha);
        replace_tree(model, subtree, Some(step))
    };
    match target {
        PruneTarget::Alpha(alpha) => prune_on_path(&|steps| {
            let step = steps.iter().rfind(|step| step.alpha <= alpha);
            Ok(*step.ok_or_else(|| InvalidParameter::new("alpha", alpha, "a number >= 0"))?)
        }),
        PruneTarget::Leaves(max_count) => prune_on_path(&|steps| {
            let step = steps.iter().find(|step| step.leaf_count <= max_count);
            Ok(*step
                .ok_or_else(|| InvalidParameter::new("leaves", max_count, "an integer >= 1"))?)
        }),
        PruneTarget::Rule(rule) => prune_on_path(&|steps| select_by_rule(model, steps, rule)),
        PruneTarget::ReducedError(data) => {
            let is_useful = find_useful_splits(model, data)?;
            replace_tree(model, tree.prune_where(|node| is_useful[node]), None)
        }
    }
}

/// Returns the score of `model` on `data`, with the metric and class weights that it was trained with.
///
/// # Errors
/// If the rows do not match the model.
pub fn evaluate_with_training_metric(model: &Model, data: &Dataset) -> Result<f64, Error> {
    Ok(MetricEvaluator::from_model(model, data)?.estimate(model, data)?.score)
}

fn select_by_rule(
    model: &Model,
    steps: &[PathStep],
    rule: SelectionRule,
) -> Result<PathStep, Error> {
    let sign = model.metric().sign();
    let to_loss = |ScoreEstimate { score, standard_error }| LossEstimate {
        loss: -sign * score,
        standard_error,
    };
    let (scored_steps, curve): (Vec<PathStep>, Vec<LossEstimate>) =
        steps.iter().filter_map(|step| Some((*step, to_loss(step.score?)))).unzip();
    scored_steps.get(select_point(&curve, rule)).copied().ok_or(Error::NoValidationCurve)
}

fn to_training_tree(model: &Model) -> Result<TrainingTree, Error> {
    if model.aggregation().is_some() {
        return Err(Error::NotSingleTree);
    }
    Ok(TrainingTree::from_model(model))
}

/// Returns the pruning path, with the scores that training recorded for it.
fn compute_path(
    model: &Model,
    tree: &TrainingTree,
    risk: Option<Risk>,
) -> Result<PruningPath, Error> {
    let target = &model.schema().target;
    let validation = model.training().and_then(|training| training.validation.as_ref());
    let risk = risk.or(validation.map(|validation| validation.risk)).unwrap_or(Risk::Impurity);
    if tree.nodes.iter().any(|node| node.stats.is_none_or(|stats| stats.weight == 0.0)) {
        return Err(Error::NoNodeStatistics);
    }
    if risk == Risk::Errors && target.task() == Task::Regression {
        let task = Setting::new("task", Task::Regression);
        let reason = "only a classifier has errors to count";
        return Err(OptionError::from_conflict(Setting::new("risk", risk), task, reason).into());
    }
    let mut path = PruningPath::new(tree, risk, target);
    let curve = validation.iter().filter(|it| it.risk == risk).flat_map(|it| &it.curve);
    let scores_by_leaf_count: HashMap<usize, ScoreEstimate> = curve
        .map(|point| (point.leaf_count, ScoreEstimate::new(point.score, point.standard_error)))
        .collect();
    for step in &mut path.steps {
        step.score = scores_by_leaf_count.get(&step.leaf_count).copied();
    }
    Ok(path)
}

/// Returns `model` with `subtree`. It keeps a validation score only if `step` has one.
fn replace_tree(
    model: &Model,
    subtree: TrainingTree,
    step: Option<PathStep>,
) -> Result<Model, Error> {
    let schema = model.schema();
    let tree = subtree.into_tree(&schema.target, 0.0, |_| {});
    let pruned = model.with_structure(schema.clone(), vec![tree], None)?;
    let Some(original) = model.training() else { return Ok(pruned) };
    let mut training = original.without_scores();
    if let Some(PathStep { alpha, score: Some(estimate), .. }) = step
        && let Some(mut validation) = original.validation.clone()
    {
        validation.score = estimate.score;
        validation.standard_error = estimate.standard_error;
        validation.alpha = validation.alpha.max(alpha);
        // These were measured only for the original model.
        validation.alternative = None;
        validation.roc_auc = None;
        validation.balanced_accuracy = None;
        training.validation = Some(validation);
    }
    Ok(pruned.with_training(training))
}
