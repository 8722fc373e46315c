//! One TAO pass over one tree, with the other trees fixed.
//!
//! From the root down, each split takes the candidate that best routes its rows to its two existing
//! subtrees, which is TAO's "reduced problem". If that is not worth its size, one subtree replaces the
//! split. On the way back up, leaves are refitted, and sibling leaves are merged by the same criterion.

use super::editable_tree::{EditableNode, EditableTree, SplitNode};
use super::leaf::Leaf;
use super::leaf_fitting::LeafParams;
use super::objective::Objective;
use super::size_penalty::SizePenalty;
use super::split_candidates::SplitCandidate;
use crate::monotonic::{OutputRange, order_by_output};

const LEFT: usize = 0;
const RIGHT: usize = 1;
/// A row whose loss differs by less than this between the two subtrees does not affect the split.
const MIN_LOSS_DIFFERENCE: f32 = 2e-3;
/// The loss that another candidate must save, so that noise alone does not change a split.
const MIN_SWITCH_GAIN: f32 = 0.3;

/// Scratch space that is reused for every node.
#[derive(Default)]
pub(super) struct Workspace {
    /// For each bin, the loss of sending its rows left minus the loss of sending them right.
    histogram: Vec<f32>,
    /// For each row of the current node, the leaves that it would reach on the left and on the right.
    reachable_leaves: Vec<[Leaf; 2]>,
    right_rows: Vec<u32>,
}

/// The best candidate for a node.
struct SplitChoice {
    candidate: usize,
    /// Its loss and shared size penalty, minus the loss of sending every row right.
    cost: f32,
}

/// The replacement of a split by one of its subtrees.
struct Replacement {
    kept_side: usize,
    pruned_split_count: usize,
    /// The increase of the cost per pruned split.
    critical_alpha: f32,
}

pub(super) struct TreeOptimizer<'a, 'b> {
    /// The loss under all other trees.
    pub objective: &'a Objective<'b>,
    pub leaf_params: &'a LeafParams,
    pub penalty: &'a mut SizePenalty,
    pub tree: &'a mut EditableTree,
    /// The leaf that each row of the data currently reaches in `tree`.
    pub row_leaves: &'a mut [Leaf],
    pub workspace: &'a mut Workspace,
}

impl TreeOptimizer<'_, '_> {
    /// Optimizes the subtree at `node`, and reorders its `rows`. The monotonic constraints of its
    /// ancestors restrict its leaf outputs to `bounds`.
    pub fn optimize_subtree(&mut self, node: u32, rows: &mut [u32], bounds: OutputRange) {
        while let EditableNode::Split(split) = self.tree[node] {
            let all_left_cost = self.build_loss_histogram(split, rows);
            self.penalty.remove_split(split);
            let choice = self.find_best_candidate(split, all_left_cost);
            let replacement = self.find_best_replacement(split, all_left_cost, choice.cost);
            if replacement.critical_alpha < self.penalty.alpha
                && replacement.pruned_split_count <= self.penalty.prune_limit
            {
                self.apply_replacement(node, split, &replacement, rows);
                continue;
            }

            let candidate_set = &self.objective.data.candidate_set;
            let split = SplitNode::new(candidate_set, choice.candidate, split.children);
            self.penalty.add_split(split);
            self.tree[node] = EditableNode::Split(split);
            let left_count = self.partition_rows(split, rows);
            let (left_rows, right_rows) = rows.split_at_mut(left_count);
            let [left, right] = split.children;
            self.optimize_subtree(left, left_rows, self.narrow_bounds(split, LEFT, bounds));
            self.optimize_subtree(right, right_rows, self.narrow_bounds(split, RIGHT, bounds));
            if let Some(merge_alpha) = self.try_merge_leaves(node, split, rows, left_count, bounds)
            {
                self.penalty.critical_alphas.push(merge_alpha.min(replacement.critical_alpha));
            }
            return;
        }
        if let EditableNode::Leaf(current) = self.tree[node] {
            let leaf = self.fit_bounded_leaf(rows, current, bounds);
            self.set_leaf(node, rows, leaf);
        }
    }

    /// Fills the workspace's `histogram`, except for the default bins, and its `reachable_leaves`. Returns
    /// the loss of sending all `rows` left minus the loss of sending them right.
    fn build_loss_histogram(&mut self, split: SplitNode, rows: &[u32]) -> f32 {
        let data = self.objective.data;
        let Workspace { histogram, reachable_leaves, .. } = &mut *self.workspace;
        histogram.clear();
        histogram.resize(data.candidate_set.histogram_size, 0.0);
        reachable_leaves.clear();
        let mut total = 0.0;
        for &row in rows {
            // The leaf on the row's current side is known, so only the other side is traversed.
            let other_side =
                usize::from(!split.goes_right(&data.candidate_set, data.get_bins(row)));
            let mut leaves = [self.row_leaves[row as usize]; 2];
            leaves[other_side] = self.tree.find_leaf(split.children[other_side], data, row);
            reachable_leaves.push(leaves);
            let difference =
                self.objective.compute_loss_difference(row, leaves[LEFT], leaves[RIGHT]);
            if difference.abs() > MIN_LOSS_DIFFERENCE {
                total += difference;
                for &bin in data.get_sparse_bins(row) {
                    histogram[bin as usize] += difference;
                }
            }
        }
        total
    }

    /// Scans the histogram for the candidate with the lowest cost that satisfies the monotonic constraints.
    fn find_best_candidate(&mut self, split: SplitNode, all_left_cost: f32) -> SplitChoice {
        let data = self.objective.data;
        let set = &data.candidate_set;
        let child_ranges =
            set.is_constrained.then(|| split.children.map(|child| self.find_output_range(child)));
        let get_bonus =
            |index: usize| if index as u32 == split.candidate { MIN_SWITCH_GAIN } else { 0.0 };
        let mut best = SplitChoice { candidate: split.candidate as usize, cost: f32::INFINITY };
        for (column, &default_bin) in set.columns.iter().zip(&data.default_bins) {
            let sums = &mut self.workspace.histogram[column.histogram_offset..][..column.bin_count];
            sums[usize::from(default_bin)] = all_left_cost - sums.iter().sum::<f32>();
            let missing_bin = sums.len() - 1;
            // Numeric candidates are sorted by threshold, so each continues the previous prefix sum.
            let mut next_bin = 0;
            let mut left_sum = 0.0;
            for index in column.candidate_indices.clone() {
                let candidate = &set.candidates[index];
                let goes_right = &set.goes_right[candidate.routing_offset as usize..][..sums.len()];
                if column.is_categorical {
                    next_bin = 0;
                    left_sum = 0.0;
                }
                while next_bin < missing_bin && (column.is_categorical || !goes_right[next_bin]) {
                    left_sum += if goes_right[next_bin] { 0.0 } else { sums[next_bin] };
                    next_bin += 1;
                }
                let missing_sum = if goes_right[missing_bin] { 0.0 } else { sums[missing_bin] };
                let loss = left_sum + missing_sum - get_bonus(index);
                if loss < best.cost && satisfies_constraint(candidate, child_ranges) {
                    let size = self.penalty.compute_shared_cost(index, candidate.column as usize);
                    let cost = loss + self.penalty.alpha * size;
                    if cost < best.cost {
                        best = SplitChoice { candidate: index, cost };
                    }
                }
            }
        }
        SplitChoice { cost: best.cost + get_bonus(best.candidate), ..best }
    }

    /// Returns the better of the two replacements of `split`. Both costs are relative to the loss of
    /// sending every row right.
    fn find_best_replacement(
        &self,
        split: SplitNode,
        all_left_cost: f32,
        split_cost: f32,
    ) -> Replacement {
        let create_replacement = |kept_side: usize, cost_increase: f32| {
            let pruned_split_count =
                1 + self.tree.iter_splits(split.children[1 - kept_side]).count();
            let critical_alpha = cost_increase / pruned_split_count as f32;
            Replacement { kept_side, pruned_split_count, critical_alpha }
        };
        let keep_left = create_replacement(LEFT, all_left_cost - split_cost);
        let keep_right = create_replacement(RIGHT, -split_cost);
        if keep_left.critical_alpha < keep_right.critical_alpha { keep_left } else { keep_right }
    }

    /// Moves one subtree of `split` up to `node`. The split itself must already be removed from the penalty.
    fn apply_replacement(
        &mut self,
        node: u32,
        split: SplitNode,
        replacement: &Replacement,
        rows: &[u32],
    ) {
        let Replacement { kept_side, pruned_split_count, .. } = *replacement;
        self.penalty.prune_limit -= pruned_split_count;
        for pruned_split in self.tree.iter_splits(split.children[1 - kept_side]) {
            self.penalty.remove_split(pruned_split);
        }
        for (&row, leaves) in rows.iter().zip(&self.workspace.reachable_leaves) {
            self.row_leaves[row as usize] = leaves[kept_side];
        }
        self.tree[node] = self.tree[split.children[kept_side]];
    }

    /// Stably moves the rows that go left to the front and returns their count. Also updates `row_leaves`.
    fn partition_rows(&mut self, split: SplitNode, rows: &mut [u32]) -> usize {
        let data = self.objective.data;
        let Workspace { reachable_leaves, right_rows, .. } = &mut *self.workspace;
        right_rows.resize(rows.len(), 0);
        let mut left_count = 0;
        for (index, leaves) in reachable_leaves.iter().enumerate() {
            let row = rows[index];
            let goes_right = split.goes_right(&data.candidate_set, data.get_bins(row));
            self.row_leaves[row as usize] = leaves[usize::from(goes_right)];
            // Writing the row to both sides avoids an unpredictable branch.
            rows[left_count] = row;
            right_rows[index - left_count] = row;
            left_count += usize::from(!goes_right);
        }
        let tail = &mut rows[left_count..];
        tail.copy_from_slice(&right_rows[..tail.len()]);
        left_count
    }

    /// Replaces `split` by one leaf, if both children are leaves and it is not worth its size. If the split
    /// remains, returns the `alpha` above which it would be merged. The first `left_count` rows go left.
    fn try_merge_leaves(
        &mut self,
        node: u32,
        split: SplitNode,
        rows: &[u32],
        left_count: usize,
        bounds: OutputRange,
    ) -> Option<f32> {
        let [Some(left), Some(right)] = split.children.map(|child| self.tree[child].as_leaf())
        else {
            return Some(f32::MAX);
        };
        let (left_rows, right_rows) = rows.split_at(left_count);
        let majority_leaf = if left_rows.len() < right_rows.len() { right } else { left };
        let merged = self.fit_bounded_leaf(rows, majority_leaf, bounds);
        let loss_increase = self.objective.sum_loss_differences(left_rows, merged, left)
            + self.objective.sum_loss_differences(right_rows, merged, right);
        self.penalty.remove_split(split);
        let shared_cost =
            self.penalty.compute_shared_cost(split.candidate as usize, split.column as usize);
        let critical_alpha = loss_increase / (1.0 + shared_cost);
        if critical_alpha >= self.penalty.alpha || self.penalty.prune_limit == 0 {
            self.penalty.add_split(split);
            return Some(critical_alpha);
        }
        self.penalty.prune_limit -= 1;
        self.set_leaf(node, rows, merged);
        None
    }

    fn fit_bounded_leaf(&self, rows: &[u32], current: Leaf, bounds: OutputRange) -> Leaf {
        let leaf = self.objective.fit_leaf(rows, current, self.leaf_params);
        self.objective.loss.clamp_leaf(leaf, bounds)
    }

    fn set_leaf(&mut self, node: u32, rows: &[u32], leaf: Leaf) {
        self.tree[node] = EditableNode::Leaf(leaf);
        for &row in rows {
            self.row_leaves[row as usize] = leaf;
        }
    }

    fn find_output_range(&self, root: u32) -> OutputRange {
        self.tree.find_output_range(root, |_, leaf| self.objective.loss.get_output(leaf))
    }

    /// Returns the bounds for the child on `side`, whose outputs must not cross those of its sibling.
    fn narrow_bounds(&self, split: SplitNode, side: usize, bounds: OutputRange) -> OutputRange {
        let candidate = &self.objective.data.candidate_set.candidates[split.candidate as usize];
        let Some(direction) = candidate.direction else { return bounds };
        let sibling_range = self.find_output_range(split.children[1 - side]);
        let [low_side, _] = order_by_output([LEFT, RIGHT], direction);
        if side == low_side {
            OutputRange { max: bounds.max.min(sibling_range.min), ..bounds }
        } else {
            OutputRange { min: bounds.min.max(sibling_range.max), ..bounds }
        }
    }
}

/// Whether subtrees with the output ranges `child_ranges` are in the order that `candidate` requires.
#[inline]
fn satisfies_constraint(
    candidate: &SplitCandidate,
    child_ranges: Option<[OutputRange; 2]>,
) -> bool {
    candidate.direction.zip(child_ranges).is_none_or(|(direction, ranges)| {
        let [low, high] = order_by_output(ranges, direction);
        low.max <= high.min
    })
}
