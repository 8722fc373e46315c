//! A classifier's predictions for one fold at every depth, which outlive the fold's tree.

use std::ops::Range;

use tree_data::Dataset;
use tree_model::Target;
use tree_score::{Evaluation, PredictionRecord};

use super::subtree_loss::HeldOutTree;

/// What evaluating any subtree needs, once the penalty is selected. It is far smaller than the tree.
pub(super) struct FoldPredictions {
    /// The held-out rows, ordered so that each node has one range of them.
    row_indices: Vec<u32>,
    /// The nodes that any row reaches, in preorder.
    nodes: Vec<NodePrediction>,
    /// Node by node, the probability of each class.
    probabilities: Vec<f32>,
}

struct NodePrediction {
    rows: Range<u32>,
    class: u32,
    /// The minimum penalty at which the node is a leaf.
    alpha: f64,
}

impl FoldPredictions {
    /// `node_alphas` are the penalties at which the nodes of the tree collapse.
    pub fn new(held_out: &HeldOutTree, node_alphas: &[f64]) -> Self {
        let mut values = vec![0.0; held_out.target().output_count()];
        let mut nodes = Vec::with_capacity(held_out.reached.len());
        let mut probabilities = Vec::with_capacity(held_out.reached.len() * values.len());
        for reached in &held_out.reached {
            let is_split = held_out.tree().nodes[reached.index].split.is_some();
            nodes.push(NodePrediction {
                rows: reached.rows.start as u32..reached.rows.end as u32,
                class: held_out.predict_node(reached.index, &mut values) as u32,
                alpha: if is_split { node_alphas[reached.index] } else { f64::NEG_INFINITY },
            });
            probabilities.extend(values.iter().map(|&value| value as f32));
        }
        let row_indices = held_out.row_indices.iter().map(|&row| row as u32).collect();
        Self { row_indices, nodes, probabilities }
    }

    /// Evaluates the subtree that is pruned at the penalty `alpha`.
    pub fn evaluate<'a>(&self, alpha: f64, data: &Dataset, target: &'a Target) -> Evaluation<'a> {
        let class_count = target.output_count();
        let mut values = Vec::new();
        let mut records = Vec::with_capacity(self.row_indices.len());
        for (node, probabilities) in self.nodes.iter().zip(self.probabilities.chunks(class_count)) {
            let is_below_leaf = (node.rows.start as usize) < records.len();
            if node.alpha > alpha || is_below_leaf {
                continue;
            }
            let leaf_index = (values.len() / class_count) as u32;
            values.extend(probabilities.iter().copied().map(f64::from));
            let rows = &self.row_indices[node.rows.start as usize..node.rows.end as usize];
            records.extend(rows.iter().map(|&row| PredictionRecord {
                values: leaf_index,
                class: node.class,
                label: data.labels().get(row as usize),
                weight: data.weight(row as usize),
            }));
        }
        Evaluation::new(target, values, records)
    }
}
