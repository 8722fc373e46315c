//! Weakest-link pruning: the penalty alpha at which each node collapses, and the resulting subtrees.

use std::collections::BinaryHeap;

use tree_model::{Node, Risk, ScoreEstimate, Target, depths};

use crate::grow::TrainingTree;

/// The relative error of a weighted error count that is computed from f32 probabilities.
const ERROR_COUNT_TOLERANCE: f64 = 2e-7;

/// One subtree on a pruning path.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathStep {
    /// The minimum penalty per leaf at which this subtree is optimal.
    pub alpha: f64,
    /// Its number of leaves.
    pub leaf_count: usize,
    /// Its depth.
    pub depth: usize,
    /// The weighted mean impurity of its leaves.
    pub impurity: f64,
    /// Its cross-validated score, if training recorded one.
    pub score: Option<ScoreEstimate>,
}

/// The nested subtrees that are optimal for some penalty.
pub(crate) struct PruningPath {
    pub risk: Risk,
    /// The result of [`compute_alphas`].
    pub node_alphas: Vec<f64>,
    /// From the largest subtree, whose alpha is 0, to a single leaf.
    pub steps: Vec<PathStep>,
}

impl PruningPath {
    pub fn new(tree: &TrainingTree, risk: Risk, target: &Target) -> Self {
        let node_alphas = compute_alphas(tree, risk, target);
        let weighted_impurities = compute_risks(tree, Risk::Impurity, target);
        let steps = list_steps(&tree.nodes, &weighted_impurities, &node_alphas);
        Self { risk, node_alphas, steps }
    }

    /// The geometric mean of the ends of the interval of penalties in which a step is optimal.
    pub fn geometric_mean_alpha(&self, step_index: usize) -> f64 {
        let next = self.steps.get(step_index + 1);
        next.map_or(f64::MAX, |next| self.steps[step_index].alpha.sqrt() * next.alpha.sqrt())
    }
}

/// As [`compute_subtree_alphas`], for a whole tree.
pub(crate) fn compute_alphas(tree: &TrainingTree, risk: Risk, target: &Target) -> Vec<f64> {
    compute_subtree_alphas(&tree.nodes, &compute_risks(tree, risk, target), |_| true)
}

fn get_weight(node: &Node) -> f64 {
    node.stats.map_or(0.0, |stats| stats.weight)
}

/// Returns the risk that each node has as a leaf, in units of sample weight.
pub(crate) fn compute_risks(tree: &TrainingTree, risk: Risk, target: &Target) -> Vec<f64> {
    let nodes = tree.nodes.iter();
    if risk == Risk::Impurity {
        return nodes.map(|node| node.stats.map_or(0.0, |it| it.weight * it.impurity)).collect();
    }
    let mut probabilities = vec![0.0; target.output_count()];
    let count_errors = |(index, node): (usize, &Node)| {
        tree.predict(index, 0.0, &mut probabilities);
        let class = target.decision.class(&probabilities);
        let errors = get_weight(node) * target.decision.expected_cost(&probabilities, class);
        // Probabilities are rounded, so integer counts must be restored for equal ones to tie.
        let is_integer = (errors - errors.round()).abs() <= errors * ERROR_COUNT_TOLERANCE;
        if is_integer { errors.round() } else { errors }
    };
    nodes.enumerate().map(count_errors).collect()
}

/// Connected splits that collapse at the same penalty.
#[derive(Clone, Copy, Default)]
struct SplitGroup {
    risk_decrease: f64,
    split_count: f64,
}

impl SplitGroup {
    /// The risk decrease per split.
    fn strength(self) -> f64 {
        self.risk_decrease / self.split_count
    }
}

/// A [`SplitGroup`] in a max-heap by strength.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    /// The bits of a non-negative float have the order of its value.
    strength_bits: u64,
    root_index: u32,
}

/// Returns the minimum penalty at which each node is not split, which is 0 for a leaf and never exceeds
/// the parent's. `risks` are from [`compute_risks`]. A node that `is_split` rejects is treated as a leaf.
pub(crate) fn compute_subtree_alphas(
    nodes: &[Node],
    risks: &[f64],
    is_split: impl Fn(usize) -> bool,
) -> Vec<f64> {
    let mut alphas = vec![0.0; nodes.len()];
    let mut groups = vec![SplitGroup::default(); nodes.len()];
    let mut subtree_heaps: Vec<BinaryHeap<GroupKey>> = vec![BinaryHeap::new(); nodes.len()];
    for (index, split) in tree_model::splits(nodes).rev().filter(|&(index, _)| is_split(index)) {
        let [left, right] = split.children();
        let mut heap = std::mem::take(&mut subtree_heaps[left]);
        heap.append(&mut std::mem::take(&mut subtree_heaps[right]));
        // Adding 0 turns -0, whose bits would sort last, into 0.
        let risk_decrease = (risks[index] - risks[left] - risks[right]).max(0.0) + 0.0;
        let mut group = SplitGroup { risk_decrease, split_count: 1.0 };
        // A stronger group below cannot remain after this split collapses, so the two merge.
        while let Some(&strongest) = heap.peek()
            && f64::from_bits(strongest.strength_bits) >= group.strength()
        {
            heap.pop();
            group.risk_decrease += groups[strongest.root_index as usize].risk_decrease;
            group.split_count += groups[strongest.root_index as usize].split_count;
        }
        heap.push(GroupKey { strength_bits: group.strength().to_bits(), root_index: index as u32 });
        groups[index] = group;
        subtree_heaps[index] = heap;
        alphas[index] = group.strength() / get_weight(&nodes[0]);
    }
    for (index, split) in tree_model::splits(nodes) {
        for child in split.children() {
            alphas[child] = alphas[child].min(alphas[index]);
        }
    }
    alphas
}

/// Starts from the root as a leaf, and restores splits in descending order of their alphas.
fn list_steps(nodes: &[Node], weighted_impurities: &[f64], alphas: &[f64]) -> Vec<PathStep> {
    let mut splits: Vec<_> =
        tree_model::splits(nodes).filter(|&(index, _)| alphas[index] > 0.0).collect();
    splits.sort_by(|a, b| alphas[b.0].total_cmp(&alphas[a.0]));
    let depths = depths(nodes);
    let total_weight = get_weight(&nodes[0]);
    let impurity = weighted_impurities[0] / total_weight;
    let mut step = PathStep { alpha: 0.0, leaf_count: 1, depth: 0, impurity, score: None };
    let mut steps = Vec::new();
    for tied in splits.chunk_by(|a, b| alphas[a.0] == alphas[b.0]) {
        steps.push(PathStep { alpha: alphas[tied[0].0], ..step });
        for &(index, split) in tied {
            let [left, right] = split.children().map(|child| weighted_impurities[child]);
            let decrease = weighted_impurities[index] - left - right;
            step.leaf_count += 1;
            step.depth = step.depth.max(depths[index] + 1);
            step.impurity = (step.impurity - decrease / total_weight).max(0.0);
        }
    }
    steps.push(step);
    steps.reverse();
    steps
}

#[cfg(test)]
mod tests {
    use tree_model::{NodeStats, Side, Split, SplitCondition};

    use super::*;

    /// The root's right child is the only other split.
    fn make_nodes() -> Vec<Node> {
        let make_split =
            |left| Split::new(0, SplitCondition::LessEqual(0.0), Side::Left, left, left + 1);
        let splits = [Some(make_split(1)), None, Some(make_split(3)), None, None];
        splits.map(|split| Node::new(split, Some(NodeStats::new(10.0, 0.0)))).into()
    }

    #[test]
    fn weaker_child_collapses_before_parent() {
        let alphas = compute_subtree_alphas(&make_nodes(), &[8.0, 0.0, 2.0, 0.0, 0.0], |_| true);
        assert_eq!(alphas, [0.6, 0.0, 0.2, 0.0, 0.0]);
    }

    #[test]
    fn stronger_child_collapses_with_parent() {
        let alphas = compute_subtree_alphas(&make_nodes(), &[8.0, 0.0, 7.0, 0.0, 0.0], |_| true);
        assert_eq!(alphas, [0.4, 0.0, 0.4, 0.0, 0.0]);
    }
}
