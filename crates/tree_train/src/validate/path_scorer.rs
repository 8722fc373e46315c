//! Computes the validation curve of a pruning path.
//!
//! As in Breiman et al. (1984), each subtree on the path of the full tree is represented in a fold by
//! that fold's tree, pruned at the geometric mean of the subtree's interval of alphas.

use tree_config::OptionValue;
use tree_data::Dataset;
use tree_model::{CurvePoint, ValidationResult};

use super::curve_rules::{select_default_rule, select_middle_of_band};
use super::fold_predictions::FoldPredictions;
use super::folds::Folds;
use super::subtree_loss::HeldOutTree;
use super::tree_folds::CrossValidation;
use crate::Error;
use crate::config::{Pruning, ResolvedParams, SelectionRule};
use crate::prune::{PathStep, PruningPath, compute_alphas, select_point};
use crate::scoring::{ImbalanceEvaluator, LossEstimate, LossSums, MetricEvaluator};

/// A model records this many of the smallest subtrees, and larger ones at [`RECORDED_LEAF_RATIO`].
const DENSE_POINT_COUNT: usize = 40;
const RECORDED_LEAF_RATIO: f64 = 1.15;
/// No node collapses at a negative penalty, not even one whose split gains nothing.
const UNPRUNED_ALPHA: f64 = -1.0;

/// The metric that selects a subtree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SelectionMetric {
    /// The fit's own metric.
    Reported,
    /// The Brier score, which also measures the probabilities.
    Brier,
}

/// Scores the subtrees of one pruning path on any folds.
pub(super) struct PathScorer<'a> {
    path: &'a PruningPath,
    data: &'a Dataset,
    params: &'a ResolvedParams,
    /// For each point of a curve, the index of its step on the path.
    step_indices: Vec<usize>,
    /// For each point of a curve, the penalty that prunes a fold's tree to it.
    fold_alphas: Vec<f64>,
    /// The penalty that the options set, if cross-validation only scores the tree. It is one more point.
    fixed_alpha: Option<f64>,
    evaluator: MetricEvaluator,
    brier_evaluator: Option<MetricEvaluator>,
    imbalance: Option<ImbalanceEvaluator>,
}

/// The validation curves of one set of folds.
pub(super) struct PathScores<'a> {
    pub folds: &'a Folds,
    /// By point, the loss under the fit's metric.
    pub reported: Vec<LossEstimate>,
    /// By point, the loss under the [`SelectionMetric`].
    pub selecting: Vec<LossEstimate>,
    pub selected_point: usize,
    /// By fold; empty unless the classes are imbalanced.
    predictions: Vec<FoldPredictions>,
}

/// One fold's loss at each point.
struct FoldCurves {
    reported: Vec<LossSums>,
    brier: Vec<LossSums>,
    predictions: Option<FoldPredictions>,
}

impl<'a> PathScorer<'a> {
    pub fn new(
        path: &'a PruningPath,
        data: &'a Dataset,
        params: &'a ResolvedParams,
        selection_metric: SelectionMetric,
    ) -> Self {
        let evaluator = MetricEvaluator::new(params.metric, data, params);
        // A metric that is not a mean over rows costs one pass over the rows for each point.
        let step_indices = match evaluator.row_metric {
            Some(_) => (0..path.steps.len()).collect(),
            None => list_recorded_steps(path),
        };
        Self {
            path,
            data,
            params,
            fold_alphas: step_indices.iter().map(|&step| path.geometric_mean_alpha(step)).collect(),
            step_indices,
            fixed_alpha: match params.pruning {
                Pruning::CrossValidation => None,
                Pruning::Alpha(alpha) if alpha > 0.0 => Some(alpha),
                _ => Some(UNPRUNED_ALPHA),
            },
            evaluator,
            brier_evaluator: (selection_metric == SelectionMetric::Brier)
                .then(|| MetricEvaluator::for_probabilities(data, params)),
            imbalance: ImbalanceEvaluator::new(data, params),
        }
    }

    pub fn score_path<'f>(
        &self,
        cross_validation: CrossValidation<'f>,
    ) -> Result<PathScores<'f>, Error> {
        let folds = cross_validation.folds;
        let fold_curves = cross_validation.map_folds(|held_out| self.score_fold(held_out))?;
        let pool = |evaluator: &MetricEvaluator, get_losses: fn(&FoldCurves) -> &[LossSums]| {
            let pool_point = |point: usize| {
                let losses = fold_curves.iter().map(|fold| get_losses(fold)[point]);
                evaluator.pool_folds(losses, folds.are_shuffled())
            };
            (0..get_losses(&fold_curves[0]).len()).map(pool_point).collect::<Vec<_>>()
        };
        let reported = pool(&self.evaluator, |fold| &fold.reported);
        let selecting = match &self.brier_evaluator {
            Some(evaluator) => pool(evaluator, |fold| &fold.brier),
            None => reported.clone(),
        };
        let selected_point = self.select(&selecting, folds);
        let predictions = fold_curves.into_iter().filter_map(|fold| fold.predictions).collect();
        Ok(PathScores { folds, reported, selecting, selected_point, predictions })
    }

    fn score_fold(&self, held_out: &HeldOutTree) -> FoldCurves {
        let node_alphas = compute_alphas(held_out.tree(), self.path.risk, &self.params.target);
        let compute_curve = |evaluator: &MetricEvaluator| {
            let losses = held_out.compute_node_losses(evaluator);
            let mut curve = losses.sum_along_path(&node_alphas, &self.fold_alphas);
            curve.extend(
                self.fixed_alpha.map(|alpha| losses.sum_subtree(|node| node_alphas[node] > alpha)),
            );
            curve
        };
        FoldCurves {
            reported: compute_curve(&self.evaluator),
            brier: self.brier_evaluator.as_ref().map_or_default(compute_curve),
            predictions: self
                .imbalance
                .is_some()
                .then(|| FoldPredictions::new(held_out, &node_alphas)),
        }
    }

    fn select(&self, curve: &[LossEstimate], folds: &Folds) -> usize {
        match self.params.cart.rule {
            _ if self.fixed_alpha.is_some() => self.step_indices.len(),
            Some(rule) => select_point(curve, rule),
            None if self.brier_evaluator.is_some() => select_point(curve, SelectionRule::Best),
            None if folds.are_shuffled() => {
                select_point(curve, select_default_rule(curve, self.data.row_count()))
            }
            None => select_middle_of_band(curve, |point| self.get_step(point).leaf_count),
        }
    }

    fn get_step(&self, point: usize) -> &PathStep {
        &self.path.steps[self.step_indices[point]]
    }

    /// Returns the penalty that prunes a fold's tree to `point`.
    pub fn get_fold_alpha(&self, point: usize) -> f64 {
        self.fixed_alpha.unwrap_or_else(|| self.fold_alphas[point])
    }

    /// Returns the selecting losses without the point of a fixed penalty.
    pub fn get_path_curve<'s>(&self, scores: &'s PathScores) -> &'s [LossEstimate] {
        &scores.selecting[..self.step_indices.len()]
    }

    pub fn score_point(&self, scores: &PathScores, point: usize) -> ValidationResult {
        let estimate = self.evaluator.to_score(scores.reported[point]);
        ValidationResult::new(scores.folds.strategy.to_text(), scores.folds.count, estimate)
    }

    /// Returns what a model records of the selected point and of the curve.
    pub fn summarize(&self, scores: &PathScores) -> ValidationResult {
        let selected = scores.selected_point;
        let mut validation = self.score_point(scores, selected);
        validation.risk = self.path.risk;
        validation.alpha =
            self.fixed_alpha.map_or_else(|| self.get_step(selected).alpha, |alpha| alpha.max(0.0));
        let recorded_steps = list_recorded_steps(self.path);
        for (point, step_index) in self.step_indices.iter().enumerate() {
            if point == selected || recorded_steps.binary_search(step_index).is_ok() {
                let step = self.get_step(point);
                let estimate = self.evaluator.to_score(scores.reported[point]);
                validation.curve.push(CurvePoint {
                    alpha: step.alpha,
                    leaf_count: step.leaf_count,
                    depth: Some(step.depth),
                    score: estimate.score,
                    standard_error: estimate.standard_error,
                });
            }
        }
        if let Some(imbalance) = &self.imbalance {
            let alpha = self.get_fold_alpha(selected);
            let compute_losses = |fold: &FoldPredictions| {
                imbalance.compute_losses(&fold.evaluate(alpha, self.data, &self.params.target))
            };
            let losses: Vec<_> = scores.predictions.iter().map(compute_losses).collect();
            imbalance.record(&losses, &mut validation);
        }
        validation
    }

    /// Whether some subtree that is deeper than `depth` beats all shallower ones. They share most of
    /// their predictions, so a small fraction of a standard error is a real difference.
    pub fn gains_beyond_depth(&self, scores: &PathScores, depth: usize) -> bool {
        let deep_count =
            self.step_indices.partition_point(|&step| self.path.steps[step].depth > depth);
        let (deep, shallow) = self.get_path_curve(scores).split_at(deep_count);
        let best = shallow[select_point(shallow, SelectionRule::Best)];
        deep.iter().any(|point| point.loss < best.loss - 0.1 * best.standard_error)
    }
}

/// Returns the indices of the steps that a model records, in ascending order.
fn list_recorded_steps(path: &PruningPath) -> Vec<usize> {
    let get_leaf_count = |step: usize| path.steps[step].leaf_count as f64;
    let mut recorded: Vec<usize> = Vec::new();
    for step in (0..path.steps.len()).rev() {
        let is_much_larger = recorded.last().is_some_and(|&last| {
            get_leaf_count(step) >= RECORDED_LEAF_RATIO * get_leaf_count(last)
        });
        if recorded.len() < DENSE_POINT_COUNT || step == 0 || is_much_larger {
            recorded.push(step);
        }
    }
    recorded.reverse();
    recorded
}
