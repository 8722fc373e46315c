//! The training and out-of-bag predictions of a forest, accumulated as its trees are grown.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tree_data::Dataset;
use tree_model::{Precision, Target, Task, Tree};
use tree_score::{Evaluation, PredictionRecord};

use crate::buffer_pool::lock;

/// The trees that predict a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TreeSelection {
    All,
    /// The trees whose sample does not include the row.
    OutOfBag,
}

/// Sums leaf values in fixed point, so the order in which trees finish does not affect the result.
pub(super) struct OobAccumulator<'a> {
    target: &'a Target,
    tree_count: usize,
    /// A leaf value is stored as `(value - origin) / quantization_step`.
    origin: f64,
    quantization_step: f64,
    sums: Mutex<PredictionSums>,
}

struct PredictionSums {
    /// Indexed by row, then by in-bag (0) or out-of-bag (1), then by output.
    values: Vec<i64>,
    /// For each row, the number of trees for which it is out of bag.
    oob_tree_counts: Vec<u32>,
}

impl<'a> OobAccumulator<'a> {
    pub fn new(labels: &[f64], target: &'a Target, tree_count: usize) -> Self {
        let mut origin = 0.0;
        let mut max_offset = 1.0;
        if target.task() == Task::Regression {
            origin = target.precision.round(labels[0]);
            max_offset = labels.iter().fold(0.0, |max, label| (label - origin).abs().max(max));
        }
        let quantization_step = Precision::F64.finest_step(max_offset * tree_count as f64);
        let sums = Mutex::new(PredictionSums {
            values: vec![0; labels.len() * 2 * target.output_count()],
            oob_tree_counts: vec![0; labels.len()],
        });
        Self { target, tree_count, origin, quantization_step, sums }
    }

    /// Adds the predictions of `tree`, given each row's leaf and its count in the tree's sample.
    pub fn add_tree(&self, tree: &Tree, leaf_indices: &[AtomicU32], sample_counts: &[u32]) {
        let output_count = self.target.output_count();
        let scale = 1.0 / self.quantization_step;
        let quantize = |value: &f64| ((value - self.origin) * scale) as i64;
        let node_values: Vec<i64> = tree.values.iter().map(quantize).collect();

        let PredictionSums { values, oob_tree_counts } = &mut *lock(&self.sums);
        let row_sums = values.chunks_exact_mut(2 * output_count).zip(oob_tree_counts);
        let rows = leaf_indices.iter().zip(sample_counts);
        for ((sums, oob_tree_count), (leaf_index, &sample_count)) in row_sums.zip(rows) {
            let is_oob = sample_count == 0;
            *oob_tree_count += u32::from(is_oob);
            let leaf_values = &node_values[leaf_index.load(Relaxed) as usize * output_count..];
            let sums = &mut sums[usize::from(is_oob) * output_count..];
            sums.iter_mut()
                .zip(&leaf_values[..output_count])
                .for_each(|(sum, value)| *sum += value);
        }
    }

    /// Evaluates the rows of `data` that `selection` has a tree for. Returns `None` if there are
    /// none.
    pub fn evaluate(&self, selection: TreeSelection, data: &Dataset) -> Option<Evaluation<'a>> {
        let output_count = self.target.output_count();
        let includes_in_bag = selection == TreeSelection::All;
        let mut values = Vec::new();
        let mut records = Vec::new();
        let sums = lock(&self.sums);
        for (row, row_sums) in sums.values.chunks(2 * output_count).enumerate() {
            let tree_count =
                if includes_in_bag { self.tree_count } else { sums.oob_tree_counts[row] as usize };
            if tree_count == 0 {
                continue;
            }
            let start = values.len();
            let (in_bag_sums, oob_sums) = row_sums.split_at(output_count);
            values.extend(in_bag_sums.iter().zip(oob_sums).map(|(&in_bag_sum, &oob_sum)| {
                let sum = if includes_in_bag { in_bag_sum + oob_sum } else { oob_sum };
                let mean = self.origin + sum as f64 * self.quantization_step / tree_count as f64;
                self.target.precision.round(mean)
            }));
            records.push(PredictionRecord {
                values: records.len() as u32,
                class: self.target.decision.class(&values[start..]) as u32,
                label: data.labels().get(row),
                weight: data.weight(row),
            });
        }
        (!records.is_empty()).then(|| Evaluation::new(self.target, values, records))
    }
}
