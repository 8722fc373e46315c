//! Shares work between single-tree candidates.
//!
//! A tree with a lower `max_depth`, a higher `min_samples_split` or any `ccp_alpha` is a subtree of the
//! tree without those limits. So candidates that differ only in these share one tree in each fold, and
//! candidates with equal preprocessing options share one sort of the features.

use std::collections::BTreeMap;

use tree_config::Options;
use tree_model::{Risk, depths};

use crate::config::{Cart, Pruning, ResolvedParams, Stage};
use crate::prune::{compute_risks, compute_subtree_alphas};
use crate::scoring::{LossSums, MetricEvaluator};
use crate::validate::HeldOutTree;

/// The indices of candidates that share one grown tree.
pub(super) type TreeGroup = Vec<usize>;

/// Groups `indices` into `params` by their preprocessing, and then by their grown tree.
pub(super) fn group_candidates(
    indices: Vec<usize>,
    params: &[ResolvedParams],
) -> Vec<Vec<TreeGroup>> {
    let group_by = |indices: Vec<usize>, make_key: &dyn Fn(&Cart) -> Cart| {
        // Options have floats, so their text is the key.
        let mut groups = BTreeMap::<Vec<String>, Vec<usize>>::new();
        for index in indices {
            groups.entry(make_key(&params[index].cart).to_record()).or_default().push(index);
        }
        groups.into_values()
    };
    group_by(indices, &|cart| cart.filter(|spec| spec.usage.stage == Stage::Preprocess))
        .map(|group| group_by(group, &remove_subtree_limits).collect())
        .collect()
}

/// Returns `cart` without the options that only select a subtree of the grown tree.
fn remove_subtree_limits(cart: &Cart) -> Cart {
    let unpruned = Cart { ccp_alpha: None, ..cart.clone() };
    // In best-first growth, a limit on one node changes which other nodes are split.
    if cart.max_leaf_nodes.is_some() {
        return unpruned;
    }
    Cart { max_depth: None, min_samples_split: None, ..unpruned }
}

/// Returns the options of a tree that has each of `candidates` as a subtree.
pub(super) fn make_shared_cart(candidates: &[&ResolvedParams]) -> Cart {
    let depth_limits = candidates.iter().map(|candidate| candidate.cart.max_depth);
    let max_depth = depth_limits.max_by_key(|depth| depth.unwrap_or(usize::MAX)).flatten();
    Cart { max_depth, ..remove_subtree_limits(&candidates[0].cart) }
}

/// The result of one candidate in one fold.
pub(super) struct SubtreeResult {
    pub loss: LossSums,
    pub leaf_count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct SubtreeLimits {
    max_depth: usize,
    min_samples_split: usize,
}

/// Evaluates each candidate's subtree of one fold's tree.
pub(super) fn evaluate_subtrees(
    held_out: &HeldOutTree,
    candidates: &[&ResolvedParams],
    evaluator: &MetricEvaluator,
) -> Vec<SubtreeResult> {
    let tree = held_out.tree();
    let node_losses = held_out.compute_node_losses(evaluator);
    let depths = depths(&tree.nodes);
    let get_row_count = |node: usize| tree.metadata[node].row_count as usize;
    let risks = compute_risks(tree, Risk::Impurity, &candidates[0].target);
    // Consecutive candidates often differ only in their penalty, and then reuse `node_alphas`.
    let mut alpha_limits = None;
    let mut node_alphas = Vec::new();
    let mut results = Vec::new();
    for candidate in candidates {
        let criteria = candidate.resolve_stopping_criteria(get_row_count(0));
        let limits = SubtreeLimits {
            max_depth: criteria.max_depth,
            min_samples_split: criteria.min_samples_split,
        };
        let is_grown = |node: usize| {
            tree.nodes[node].split.is_some()
                && depths[node] < limits.max_depth
                && get_row_count(node) >= limits.min_samples_split
        };
        let alpha = if let Pruning::Alpha(alpha) = candidate.pruning { alpha } else { 0.0 };
        if alpha > 0.0 && alpha_limits.replace(limits) != Some(limits) {
            node_alphas = compute_subtree_alphas(&tree.nodes, &risks, is_grown);
        }
        let is_split = |node: usize| is_grown(node) && (alpha == 0.0 || node_alphas[node] > alpha);
        // The parent of a split node is split too: it is shallower, larger, and collapses no earlier.
        let split_count = (0..tree.nodes.len()).filter(|&node| is_split(node)).count();
        results.push(SubtreeResult {
            loss: node_losses.sum_subtree(is_split),
            leaf_count: split_count + 1,
        });
    }
    results
}
