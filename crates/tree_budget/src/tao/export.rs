//! Converts an [`EditableModel`] back to a [`Model`].

use tree_model::{Aggregation, Link, Model, Node, NodeStats, Precision, Split, Tree};

use super::binned_data::{BinnedData, TargetScaling};
use super::editable_model::EditableModel;
use super::editable_tree::{EditableNode, EditableTree, ROOT};
use super::leaf::{Leaf, TaoLoss};
use crate::error::Error;

/// An `f32` resolves the quantization steps of a base score of up to this many steps.
const MAX_F32_STEPS: f64 = (1 << 20) as f64;
/// The weight that is recorded for a leaf that no row reaches.
const MIN_LEAF_WEIGHT: f64 = 1e-6;

/// Whether an exported model has complete node statistics. They take another pass over the rows, and do
/// not change the size of the generated code.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Statistics {
    Omitted,
    Included,
}

/// The sums over the rows that reach one leaf.
#[derive(Clone, Default)]
struct LeafTotals {
    weight: f64,
    /// The weight of each class. Empty unless the tree predicts probabilities and a row reaches the leaf.
    class_weights: Vec<f64>,
}

impl EditableModel {
    /// Returns the model in its current state, which must follow at least one TAO pass.
    pub(super) fn to_model(&self, statistics: Statistics) -> Result<Model, Error> {
        let output_count = self.data.output_count;
        let TargetScaling { mean, scale } = self.data.target_scaling;
        let step = f64::from(self.leaf_params.quantizer.step) * scale;
        let to_raw_score = |&score: &f32| ((f64::from(score) * scale + mean) / step).round() * step;
        // A binary classifier stores only the score of its second class. Adding 0 converts -0 to +0.
        let stored_scores = &self.base_scores[usize::from(output_count == 2)..];
        let base_scores: Vec<f64> =
            stored_scores.iter().map(|score| to_raw_score(score) + 0.0).collect();

        let mut schema = self.schema.clone();
        // With `f32` leaves, the firmware needs no double-precision arithmetic.
        if base_scores[0].abs() < step * MAX_F32_STEPS && (1e-20..1e20).contains(&step) {
            schema.target.precision = Precision::F32;
        }
        let precision = schema.target.precision;
        let link = match output_count {
            1 => self.link,
            2 => Link::Logistic,
            _ => Link::Softmax,
        };
        let is_single_tree = self.loss == TaoLoss::Misclassification
            || (link == Link::Identity && self.trees.len() == 1);
        let exporter = TreeExporter {
            data: &self.data,
            has_probabilities: self.loss == TaoLoss::Misclassification,
            statistics,
            precision,
            leaf_offset: if is_single_tree && output_count == 1 { base_scores[0] } else { 0.0 },
        };
        let model = if is_single_tree {
            Model::new(schema, exporter.export_tree(&self.trees[0]))?
        } else {
            let trees = self.trees.iter().map(|tree| exporter.export_tree(tree)).collect();
            let base_scores = base_scores.into_iter().map(|score| precision.round(score)).collect();
            Model::from_ensemble(schema, trees, Aggregation::new(base_scores, link))?
        };
        Ok(model.with_input(self.input.clone())?)
    }
}

struct TreeExporter<'a> {
    data: &'a BinnedData,
    /// Whether the leaves store the class distribution of their rows, as a single classification tree does.
    has_probabilities: bool,
    statistics: Statistics,
    precision: Precision,
    /// Added to each leaf value, because a single regression tree has no base score.
    leaf_offset: f64,
}

impl TreeExporter<'_> {
    /// Converts the reachable nodes of `tree`, numbered in preorder.
    fn export_tree(&self, tree: &EditableTree) -> Tree {
        let candidate_set = &self.data.candidate_set;
        let has_statistics = self.statistics == Statistics::Included;
        let totals = (has_statistics || self.has_probabilities).then(|| self.sum_leaf_totals(tree));
        let constrained_probabilities = totals
            .as_ref()
            .filter(|_| self.has_probabilities && candidate_set.is_constrained)
            .map(|totals| self.compute_constrained_probabilities(tree, totals));

        let preorder: Vec<u32> = tree.iter_subtree(ROOT).collect();
        let mut new_indices = vec![0; tree.nodes.len()];
        for (&index, new_index) in preorder.iter().zip(0..) {
            new_indices[index as usize] = new_index;
        }
        let has_value_per_class = self.data.output_count > 2 || self.has_probabilities;
        let width = if has_value_per_class { self.data.output_count } else { 1 };
        let mut nodes = vec![Node::leaf(); preorder.len()];
        let mut values = vec![0.0; preorder.len() * width];
        // In reverse preorder, the weights of both children are known before their parent's.
        for (new_index, &index) in preorder.iter().enumerate().rev() {
            let weight = match tree[index] {
                EditableNode::Leaf(leaf) => {
                    let totals = totals.as_ref().map(|totals| &totals[index as usize]);
                    let values = &mut values[new_index * width..][..width];
                    if let Some(probabilities) = &constrained_probabilities {
                        values[1] = self.precision.round(probabilities[index as usize]);
                        values[0] = self.precision.round(1.0 - values[1]);
                    } else {
                        self.write_leaf_values(leaf, totals, values);
                    }
                    totals.map(|totals| totals.weight.max(MIN_LEAF_WEIGHT) * self.data.mean_weight)
                }
                EditableNode::Split(split) => {
                    let children = split.children.map(|child| new_indices[child as usize]);
                    nodes[new_index].split = Some(self.export_split(split.candidate, children));
                    children.iter().map(|&child| Some(nodes[child as usize].stats?.weight)).sum()
                }
            };
            nodes[new_index].stats = weight.map(|weight| NodeStats::new(weight, 0.0));
        }
        let tree = Tree::new(nodes, values);
        if has_statistics { tree.with_internal_node_stats(self.precision, false) } else { tree }
    }

    fn export_split(&self, candidate_index: u32, [left, right]: [u32; 2]) -> Split {
        let candidate_set = &self.data.candidate_set;
        let candidate = &candidate_set.candidates[candidate_index as usize];
        let feature = candidate_set.columns[candidate.column as usize].feature as u32;
        Split::new(feature, candidate.condition.clone(), candidate.missing, left, right)
    }

    /// Writes the class distribution of the leaf's rows or, if there is none, its one value. The `values`
    /// are initially 0.
    fn write_leaf_values(&self, leaf: Leaf, totals: Option<&LeafTotals>, values: &mut [f64]) {
        if let Some(totals) = totals
            && self.has_probabilities
            && totals.weight > 0.0
        {
            for (value, class_weight) in values.iter_mut().zip(&totals.class_weights) {
                *value = self.precision.round(class_weight / totals.weight);
            }
            return;
        }
        let output = if values.len() > 1 { leaf.score_index as usize } else { 0 };
        let value = f64::from(leaf.value) * self.data.target_scaling.scale + self.leaf_offset;
        values[output] = self.precision.round(value);
    }

    /// Returns the totals of each node of `tree`. Those of a split are empty.
    fn sum_leaf_totals(&self, tree: &EditableTree) -> Vec<LeafTotals> {
        let data = self.data;
        let mut all_totals = vec![LeafTotals::default(); tree.nodes.len()];
        for (row, &weight) in (0..).zip(&data.weights) {
            let (leaf_index, _) = tree.traverse(ROOT, data, row);
            let totals = &mut all_totals[leaf_index as usize];
            totals.weight += f64::from(weight);
            if !self.has_probabilities {
                continue;
            }
            totals.class_weights.resize(data.output_count, 0.0);
            if data.has_only_classes() {
                let class = data.targets.classes[row as usize];
                totals.class_weights[class as usize] += f64::from(weight);
            } else {
                for (total, &target) in totals.class_weights.iter_mut().zip(data.get_targets(row)) {
                    *total += f64::from(weight * target);
                }
            }
        }
        all_totals
    }

    /// Returns a monotonic probability of the second class for each node of a binary classification tree.
    /// TAO itself only constrains the predicted classes.
    fn compute_constrained_probabilities(
        &self,
        tree: &EditableTree,
        totals: &[LeafTotals],
    ) -> Vec<f64> {
        let get_probability = |(node, totals): (&EditableNode, &LeafTotals)| {
            if totals.weight > 0.0 {
                totals.class_weights[1] / totals.weight
            } else {
                node.as_leaf().map_or(0.0, |leaf| leaf.score_index.into())
            }
        };
        let mut probabilities: Vec<f64> =
            tree.nodes.iter().zip(totals).map(get_probability).collect();
        tree.enforce_constraints(&self.data.candidate_set, &mut probabilities);
        probabilities
    }
}
