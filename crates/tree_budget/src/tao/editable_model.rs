//! The ensemble that TAO optimizes, and one pass over all of its trees.

use tree_model::{Input, Link, Schema, next_power_of_two};

use super::binned_data::BinnedData;
use super::editable_tree::{EditableNode, EditableTree, ROOT};
use super::leaf::{Leaf, TaoLoss};
use super::leaf_fitting::LeafParams;
use super::objective::Objective;
use super::size_penalty::SizePenalty;
use super::tree_optimizer::{TreeOptimizer, Workspace};
use crate::monotonic::OutputRange;

/// A classifier's leaves take 4 bits. The largest level is about twice their root mean square.
pub(super) const MAX_CLASSIFICATION_LEVEL: f32 = 7.0;
/// A regressor's leaves take about 8 bits. The step is chosen so that this level covers the largest.
const MAX_REGRESSION_LEVEL: f64 = 127.0;

/// A sum of trees whose leaves each add to one score, together with its training data.
pub(crate) struct EditableModel {
    pub(super) schema: Schema,
    pub(super) input: Option<Input>,
    /// The link function of the initial model.
    pub(super) link: Link,
    pub(super) data: BinnedData,
    pub(super) loss: TaoLoss,
    /// One score for each output. For two classes, the first is 0.
    pub(super) base_scores: Vec<f32>,
    pub(super) trees: Vec<EditableTree>,
    pub(super) leaf_params: LeafParams,
}

impl EditableModel {
    pub(super) fn count_splits(&self) -> usize {
        self.trees.iter().map(|tree| tree.iter_splits(ROOT).count()).sum()
    }

    /// Optimizes each tree once, and prunes at most `prune_limit` splits that save less loss than `alpha`.
    ///
    /// Returns the critical alphas of the remaining splits in ascending order. A split's critical alpha is
    /// the value above which this pass would have pruned it.
    pub(super) fn run_tao_pass(&mut self, alpha: f32, prune_limit: usize) -> Vec<f32> {
        self.update_quantizer();
        let Self { schema, data, loss, base_scores, trees, leaf_params, .. } = self;
        let mut penalty = SizePenalty::new(alpha, prune_limit, &data.candidate_set, trees);
        let mut objective = Objective::new(data, *loss, base_scores, &schema.target.decision);
        let all_rows: Vec<u32> = (0..data.row_count() as u32).collect();
        for tree in trees.iter() {
            for &row in &all_rows {
                objective.add_leaf(row, tree.find_leaf(ROOT, data, row));
            }
        }
        objective.refit_base_scores(base_scores, &all_rows, leaf_params.quantizer.step);

        let mut rows = all_rows.clone();
        let mut row_leaves = vec![Leaf::default(); all_rows.len()];
        let mut workspace = Workspace::default();
        // The last trees of a boosted model matter least, so they use up `prune_limit` first.
        for tree in trees.iter_mut().rev() {
            for (leaf, &row) in row_leaves.iter_mut().zip(&all_rows) {
                *leaf = tree.find_leaf(ROOT, data, row);
            }
            for (&leaf, &row) in row_leaves.iter().zip(&all_rows) {
                objective.remove_leaf(row, leaf);
            }
            rows.copy_from_slice(&all_rows);
            let mut optimizer = TreeOptimizer {
                objective: &objective,
                leaf_params,
                penalty: &mut penalty,
                tree,
                row_leaves: &mut row_leaves,
                workspace: &mut workspace,
            };
            optimizer.optimize_subtree(ROOT, &mut rows, OutputRange::UNBOUNDED);
            for (&leaf, &row) in row_leaves.iter().zip(&all_rows) {
                objective.add_leaf(row, leaf);
            }
        }
        self.fold_constant_trees();
        let mut critical_alphas = penalty.critical_alphas;
        critical_alphas.sort_unstable_by(f32::total_cmp);
        critical_alphas
    }

    /// Adapts the quantization step to the current leaf values.
    fn update_quantizer(&mut self) {
        self.leaf_params.quantizer.step = self.select_quantization_step();
        if self.data.candidate_set.is_constrained && self.loss != TaoLoss::Misclassification {
            // A leaf may be clamped to the value of another leaf, which must then be on the new grid too.
            for tree in &mut self.trees {
                tree.update_leaves(|_, leaf| self.leaf_params.quantizer.quantize(leaf));
            }
        }
    }

    fn select_quantization_step(&self) -> f32 {
        let iter_magnitudes = || {
            let leaves = self.trees.iter().flat_map(EditableTree::iter_leaves);
            leaves.map(|leaf| f64::from(leaf.value.abs()))
        };
        let step = match self.loss {
            TaoLoss::Misclassification => 1.0,
            TaoLoss::Log => {
                let square_sum: f64 = iter_magnitudes().map(|value| value * value).sum();
                let root_mean_square = (square_sum / iter_magnitudes().count() as f64).sqrt();
                (2.0 * root_mean_square / f64::from(MAX_CLASSIFICATION_LEVEL))
                    .clamp(1.0 / 64.0, 2.0)
            }
            TaoLoss::Squared | TaoLoss::Absolute => {
                iter_magnitudes().fold(0.1, f64::max) / MAX_REGRESSION_LEVEL
            }
        };
        next_power_of_two(step) as f32
    }

    /// Removes each tree that is a single leaf, and adds its value to the base scores. One tree remains.
    fn fold_constant_trees(&mut self) {
        let mut removable_count = self.trees.len() - 1;
        self.trees.retain(|tree| match tree[ROOT] {
            EditableNode::Leaf(leaf) if removable_count > 0 => {
                self.base_scores[leaf.score_index as usize] += leaf.value;
                removable_count -= 1;
                false
            }
            _ => true,
        });
    }
}
