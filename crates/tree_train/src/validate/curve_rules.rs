//! Defaults for selecting a point on a validation curve. `docs/validation.md` gives the reasons.
//!
//! A curve runs from the largest subtree to a single leaf.

use super::autocorrelation::Autocorrelation;
use crate::config::SelectionRule;
use crate::prune::{find_acceptable_points, select_point};
use crate::scoring::LossEstimate;

/// From this many rows, a tree that shows no overfitting is not pruned beyond its best score.
const MIN_ROWS_FOR_BEST_RULE: usize = 5000;

/// Selects the subtree at the geometric middle of the leaf counts within one standard error of the
/// best. For folds of dependent rows that band is so wide that its smallest tree is often a stump.
pub(super) fn select_middle_of_band(
    curve: &[LossEstimate],
    get_leaf_count: impl Fn(usize) -> usize,
) -> usize {
    let mut band = find_acceptable_points(curve, SelectionRule::OneStandardError);
    let largest = band.clone().next().map_or(1, &get_leaf_count) as u64;
    let smallest = band.clone().next_back().map_or(1, &get_leaf_count) as u64;
    band.rfind(|&point| (get_leaf_count(point) as u64).pow(2) >= largest * smallest).unwrap_or(0)
}

/// The one-standard-error rule prevents overfitting, at a cost of up to one standard error. It has no
/// benefit if the unpruned tree is as good as any subtree, and removes most of the root's loss.
pub(super) fn select_default_rule(curve: &[LossEstimate], row_count: usize) -> SelectionRule {
    let is_unpruned_competitive =
        find_acceptable_points(curve, SelectionRule::OneStandardError).next() == Some(0);
    let is_low_noise = 2.0 * curve[0].loss < curve[curve.len() - 1].loss;
    if row_count >= MIN_ROWS_FOR_BEST_RULE && is_unpruned_competitive && is_low_noise {
        SelectionRule::Best
    } else {
        SelectionRule::OneStandardError
    }
}

/// One subtree's loss on both kinds of folds.
pub(super) struct PairedLoss {
    pub shuffled: f64,
    pub blocks: f64,
}

/// Whether blocks overrule shuffled folds, whose subtree has the losses `selected`.
///
/// They do if no subtree predicts an unseen block, so that the shuffled score is memorization. In a
/// time series they also do if their best subtree gains more on blocks than it loses on shuffled folds.
pub(super) fn prefers_blocks(
    shuffled_curve: &[LossEstimate],
    block_curve: &[LossEstimate],
    selected: PairedLoss,
    autocorrelation: Autocorrelation,
) -> bool {
    let root_index = block_curve.len() - 1;
    let best_index = select_point(block_curve, SelectionRule::Best);
    let best = block_curve[best_index];
    let is_memorized = block_curve[root_index].loss <= best.loss + 2.0 * best.standard_error
        && selected.shuffled < shuffled_curve[root_index].loss;
    let block_gain = selected.blocks - best.loss;
    let shuffled_cost = shuffled_curve[best_index].loss - selected.shuffled;
    let is_overfitted = block_gain > best.standard_error && block_gain > shuffled_cost;
    is_memorized || (is_overfitted && autocorrelation == Autocorrelation::Strong)
}
