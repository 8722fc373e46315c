//! Selects the cost-complexity penalty by cross-validation. `docs/validation.md` gives the reasons.

use tree_model::{Metric, Risk, ValidationResult};

use super::curve_rules::{PairedLoss, prefers_blocks};
use super::folds::Folds;
use super::path_scorer::{PathScorer, SelectionMetric};
use super::tree_folds::CrossValidation;
use crate::Error;
use crate::config::Pruning;
use crate::grow::TrainingTree;
use crate::prune::PruningPath;

/// The subtree that cross-validation has selected.
pub(crate) struct SubtreeSelection<'a> {
    pub validation: ValidationResult,
    /// The alpha at which each node collapses. The subtree has the splits whose alpha exceeds
    /// `validation.alpha`. `None` if the tree is not pruned.
    pub node_alphas: Option<Vec<f64>>,
    /// The penalty that prunes a fold's tree to the corresponding subtree.
    pub fold_alpha: f64,
    /// The folds that selected the subtree.
    pub folds: &'a Folds,
    /// Whether the deeper half of the levels within the depth limit lowers the held-out loss.
    pub gains_from_depth: bool,
}

/// Selects a subtree of `tree`, which was grown on all rows. With `block_folds`, the subtrees are
/// scored on those too, and they may overrule the shuffled folds.
pub(crate) fn select_subtree<'a>(
    tree: &TrainingTree,
    cross_validation: CrossValidation<'a>,
    block_folds: Option<&'a Folds>,
) -> Result<SubtreeSelection<'a>, Error> {
    let params = cross_validation.learner.params;
    let select = |risk, metric| select_on_path(tree, cross_validation, block_folds, risk, metric);
    let counts_errors = matches!(
        params.metric,
        Metric::Accuracy | Metric::BalancedAccuracy | Metric::WeightedAccuracy | Metric::Cost
    );
    let allows_brier = counts_errors && params.cart.metric.is_none();
    if params.needs_probabilities() {
        let metric = if allows_brier { SelectionMetric::Brier } else { SelectionMetric::Reported };
        return select(Risk::Impurity, metric);
    }
    if !counts_errors || matches!(params.pruning, Pruning::Alpha(_)) {
        return select(Risk::Impurity, SelectionMetric::Reported);
    }
    let by_errors = select(Risk::Errors, SelectionMetric::Reported)?;
    let root_alpha = by_errors.node_alphas.as_ref().map(|alphas| alphas[0]);
    let is_pruned_to_root = root_alpha.is_some_and(|alpha| alpha <= by_errors.validation.alpha);
    if !(allows_brier && is_pruned_to_root && tree.nodes.len() > 1) {
        return Ok(by_errors);
    }
    // A rare class may be the minority in every leaf. No split then lowers the error count, although the
    // leaves still rank the rows. So they are kept if that costs at most one standard error.
    let by_brier = select(Risk::Impurity, SelectionMetric::Brier)?;
    let cost = params.metric.sign() * (by_errors.validation.score - by_brier.validation.score);
    Ok(if cost <= by_errors.validation.standard_error { by_brier } else { by_errors })
}

/// Selects among the subtrees on the pruning path for `risk`.
fn select_on_path<'a>(
    tree: &TrainingTree,
    cross_validation: CrossValidation<'a>,
    block_folds: Option<&'a Folds>,
    risk: Risk,
    selection_metric: SelectionMetric,
) -> Result<SubtreeSelection<'a>, Error> {
    let data = cross_validation.learner.data;
    let params = cross_validation.learner.params;
    let path = PruningPath::new(tree, risk, &params.target);
    let scorer = PathScorer::new(&path, data, params, selection_metric);

    let mut scores = scorer.score_path(cross_validation)?;
    if scores.reported[0].loss.is_nan() {
        return Err(Error::UndefinedMetric(params.metric));
    }
    let mut alternative = None;
    if let Some(block_folds) = block_folds {
        let mut other =
            scorer.score_path(CrossValidation { folds: block_folds, ..cross_validation })?;
        let selected = PairedLoss {
            shuffled: scores.selecting[scores.selected_point].loss,
            blocks: other.selecting[scores.selected_point].loss,
        };
        let shuffled_curve = scorer.get_path_curve(&scores);
        let block_curve = scorer.get_path_curve(&other);
        if prefers_blocks(shuffled_curve, block_curve, selected, block_folds.autocorrelation) {
            std::mem::swap(&mut scores, &mut other);
        }
        alternative = scorer.score_point(&other, scores.selected_point).to_split_score();
    }

    let mut validation = scorer.summarize(&scores);
    validation.alternative = alternative;
    let fold_alpha = scorer.get_fold_alpha(scores.selected_point);
    let gains_from_depth =
        params.depth_limit.is_some_and(|limit| scorer.gains_beyond_depth(&scores, limit / 2));
    let node_alphas = (fold_alpha >= 0.0).then_some(path.node_alphas);
    Ok(SubtreeSelection {
        validation,
        node_alphas,
        fold_alpha,
        folds: scores.folds,
        gains_from_depth,
    })
}
