//! The held-out loss of every subtree of one fold's tree, from one pass over its rows.
//!
//! A subtree is given by a predicate `is_split` on node indices: it has the splits that satisfy it.

use std::ops::Range;

use tree_data::Dataset;
use tree_model::{Metric, Side, Target};
use tree_score::{Evaluation, LabeledPrediction, PredictionRecord};

use crate::grow::TrainingTree;
use crate::grow::{FittedTree, TreeLearner};
use crate::scoring::{LossSums, MetricEvaluator};

/// Up to this many classes, summing a row's Brier score over all of them is fast, and has no cancellation.
const MAX_CLASSES_FOR_DIRECT_BRIER: usize = 16;

/// A fold's tree, with its held-out rows routed to the nodes.
pub(crate) struct HeldOutTree<'a> {
    fitted: &'a FittedTree,
    learner: TreeLearner<'a>,
    /// The held-out rows, ordered so that each node has one range of them.
    pub(super) row_indices: Vec<usize>,
    /// The nodes that any row reaches, in preorder.
    pub(super) reached: Vec<ReachedNode>,
}

pub(super) struct ReachedNode {
    pub index: usize,
    /// A range of [`HeldOutTree::row_indices`].
    pub rows: Range<usize>,
}

impl<'a> HeldOutTree<'a> {
    pub fn new(
        fitted: &'a FittedTree,
        learner: TreeLearner<'a>,
        mut row_indices: Vec<usize>,
    ) -> Self {
        let reached = route_rows(fitted, learner.data, &mut row_indices);
        Self { fitted, learner, row_indices, reached }
    }

    pub fn tree(&self) -> &TrainingTree {
        &self.fitted.tree
    }

    pub(super) fn target(&self) -> &Target {
        &self.learner.params.target
    }

    /// Writes a node's `values` as a model would store them, and returns its class.
    pub(super) fn predict_node(&self, node_index: usize, values: &mut [f64]) -> usize {
        self.tree().predict(node_index, self.learner.params.smoothing(), values);
        for value in values.iter_mut() {
            *value = self.target().precision.round(*value);
        }
        self.target().decision.class(values)
    }

    /// Pairs each row of `node` with the prediction `values` and `class`.
    fn label_rows<'v>(
        &self,
        node: &ReachedNode,
        values: &'v [f64],
        class: usize,
        evaluator: &MetricEvaluator,
    ) -> impl Iterator<Item = LabeledPrediction<'v>> {
        let data = self.learner.data;
        self.row_indices[node.rows.clone()].iter().map(move |&row| {
            let label = data.labels().get(row);
            let weight = evaluator.weight(data.weight(row), label);
            LabeledPrediction { values, class, label, weight }
        })
    }

    /// Returns the indices into `reached` of a subtree's leaves.
    fn find_leaves(&self, is_split: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        let mut covered_row_count = 0;
        (0..self.reached.len()).filter(move |&position| {
            let node = &self.reached[position];
            let is_leaf = node.rows.start >= covered_row_count
                && !(self.tree().nodes[node.index].split.is_some() && is_split(node.index));
            if is_leaf {
                covered_row_count = node.rows.end;
            }
            is_leaf
        })
    }

    /// Returns the predictions of a subtree, with the class weights of `evaluator`.
    pub fn evaluate_subtree(
        &self,
        is_split: impl Fn(usize) -> bool,
        evaluator: &MetricEvaluator,
    ) -> Evaluation<'_> {
        let leaves: Vec<usize> = self.find_leaves(is_split).collect();
        let output_count = self.target().output_count();
        let mut values = vec![0.0; leaves.len() * output_count];
        let mut records = Vec::with_capacity(self.row_indices.len());
        for (leaf_index, leaf_values) in values.chunks_mut(output_count).enumerate() {
            let node = &self.reached[leaves[leaf_index]];
            let class = self.predict_node(node.index, leaf_values);
            let rows = self.label_rows(node, leaf_values, class, evaluator);
            records.extend(rows.map(|row| PredictionRecord {
                values: leaf_index as u32,
                class: class as u32,
                label: row.label,
                weight: row.weight,
            }));
        }
        Evaluation::new(self.target(), values, records)
    }

    /// Computes the loss that each node would have as a leaf.
    pub fn compute_node_losses<'b>(&'b self, evaluator: &'b MetricEvaluator) -> NodeLosses<'b> {
        let mut values = vec![0.0; self.target().output_count()];
        let by_node = evaluator.row_metric.map(|metric| {
            let nodes = self.reached.iter();
            nodes.map(|node| self.sum_leaf_losses(node, metric, evaluator, &mut values)).collect()
        });
        NodeLosses { held_out: self, evaluator, by_node }
    }

    fn sum_leaf_losses(
        &self,
        node: &ReachedNode,
        metric: Metric,
        evaluator: &MetricEvaluator,
        values: &mut [f64],
    ) -> LossSums {
        let class = self.predict_node(node.index, values);
        // With the node's sum of squares, a row's Brier score needs only its own class's probability.
        let sum_of_squares = (metric == Metric::Brier
            && values.len() > MAX_CLASSES_FOR_DIRECT_BRIER)
            .then(|| values.iter().map(|value| value * value).sum::<f64>());
        let to_sums = |row: LabeledPrediction| {
            let loss = match sum_of_squares {
                Some(squares) => squares - 2.0 * values[row.label as usize] + 1.0,
                None => row.loss(metric, &self.target().decision).unwrap_or(f64::NAN),
            };
            LossSums::from_loss(loss, row.weight)
        };
        self.label_rows(node, values, class, evaluator).map(to_sums).sum()
    }
}

/// The held-out loss of each node as a leaf.
pub(crate) struct NodeLosses<'a> {
    held_out: &'a HeldOutTree<'a>,
    evaluator: &'a MetricEvaluator,
    /// In the order of [`HeldOutTree::reached`]; `None` if the metric is not a mean over rows.
    by_node: Option<Vec<LossSums>>,
}

impl NodeLosses<'_> {
    /// Returns the loss of a subtree.
    pub fn sum_subtree(&self, is_split: impl Fn(usize) -> bool) -> LossSums {
        match &self.by_node {
            Some(losses) => self.held_out.find_leaves(is_split).map(|leaf| losses[leaf]).sum(),
            None => {
                self.evaluator.sum_losses(&self.held_out.evaluate_subtree(is_split, self.evaluator))
            }
        }
    }

    /// Returns the loss at each of the ascending `penalties`, where nodes collapse at `node_alphas`.
    ///
    /// A node is a leaf from the penalty that collapses it until the one that collapses its parent. So
    /// its loss is added to that range of a difference array.
    pub fn sum_along_path(&self, node_alphas: &[f64], penalties: &[f64]) -> Vec<LossSums> {
        struct Ancestor {
            row_end: usize,
            first_leaf_point: usize,
        }
        let Some(losses) = &self.by_node else {
            let sum_at = |&penalty: &f64| self.sum_subtree(|node| node_alphas[node] > penalty);
            return penalties.iter().map(sum_at).collect();
        };
        let nodes = &self.held_out.tree().nodes;
        let mut differences = vec![LossSums::default(); penalties.len() + 1];
        let mut ancestors: Vec<Ancestor> = Vec::new();
        for (node, &loss) in self.held_out.reached.iter().zip(losses) {
            while ancestors.pop_if(|ancestor| ancestor.row_end <= node.rows.start).is_some() {}
            let start = match nodes[node.index].split {
                Some(_) => penalties.partition_point(|&penalty| penalty < node_alphas[node.index]),
                None => 0,
            };
            let end = ancestors.last().map_or(penalties.len(), |parent| parent.first_leaf_point);
            if start < end {
                differences[end] += loss;
                differences[start] -= loss;
            }
            ancestors.push(Ancestor { row_end: node.rows.end, first_leaf_point: start });
        }
        // Summing from the smallest subtree keeps the rounding error small relative to every loss.
        for index in (1..penalties.len()).rev() {
            let next = differences[index + 1];
            differences[index] += next;
        }
        differences.split_off(1)
    }
}

/// Orders `row_indices` so that each node has one range of them, and returns the non-empty nodes in preorder.
fn route_rows(fitted: &FittedTree, data: &Dataset, row_indices: &mut [usize]) -> Vec<ReachedNode> {
    let mut reached = Vec::new();
    let mut pending = vec![ReachedNode { index: 0, rows: 0..row_indices.len() }];
    let mut right_rows = vec![0; row_indices.len()];
    while let Some(node) = pending.pop() {
        let Range { start, end } = node.rows;
        let split = fitted.tree.nodes[node.index].split.as_ref();
        reached.push(node);
        let Some(split) = split else { continue };
        let transform = &fitted.columns[split.feature as usize];
        // A stable partition without a branch: each row is written to both sides, and one side advances.
        let mut middle = start;
        for position in start..end {
            let row = row_indices[position];
            row_indices[middle] = row;
            right_rows[position - middle] = row;
            middle += usize::from(split.side(transform.apply_to_row(data, row)) == Side::Left);
        }
        row_indices[middle..end].copy_from_slice(&right_rows[..end - middle]);
        let children = [
            ReachedNode { index: split.right as usize, rows: middle..end },
            ReachedNode { index: split.left as usize, rows: start..middle },
        ];
        pending.extend(children.into_iter().filter(|child| !child.rows.is_empty()));
    }
    reached
}
