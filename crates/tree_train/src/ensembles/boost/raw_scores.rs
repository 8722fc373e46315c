//! The raw scores of a set of rows, and the evaluation of an objective on them.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use tree_model::{Aggregation, Link};

use super::objective::{BLOCK_LEN, Block, GradientBlock, Objective, RowBlock};

pub(super) const MIN_BLOCKS_PER_TASK: usize = 16;

/// Labels, weights and raw scores, each padded to a multiple of [`BLOCK_LEN`] rows.
pub(super) struct RawScores<'a> {
    objective: &'a dyn Objective,
    aggregation: Aggregation,
    level: Level,
    labels: Vec<f64>,
    /// The weights relative to their mean, and 0 for the padding.
    weights: Vec<f32>,
    gradient_scale: f64,
    /// Indexed by raw score and then by row.
    pub values: Vec<Vec<f64>>,
}

impl<'a> RawScores<'a> {
    /// Starts each of `rows`, which are `(label, weight)` pairs, at `init_scores`.
    pub fn new(
        objective: &'a dyn Objective,
        rows: impl Iterator<Item = (f64, f64)>,
        init_scores: &[f64],
    ) -> Self {
        let (mut labels, weights): (Vec<f64>, Vec<f64>) = rows.unzip();
        let mean_weight = weights.iter().sum::<f64>() / weights.len() as f64;
        let mut weights: Vec<f32> =
            weights.iter().map(|weight| (weight / mean_weight) as f32).collect();
        let padded_len = labels.len().next_multiple_of(BLOCK_LEN);
        labels.resize(padded_len, labels[0]);
        weights.resize(padded_len, 0.0);
        Self {
            objective,
            aggregation: Aggregation::new(init_scores.to_vec(), objective.link()),
            level: Level::new(),
            gradient_scale: objective.compute_gradient_scale(&labels, init_scores),
            labels,
            weights,
            values: init_scores.iter().map(|&score| vec![score; padded_len]).collect(),
        }
    }

    /// Returns the factor by which [`RawScores::compute_gradients`] divides the gradients.
    pub fn gradient_scale(&self) -> f64 {
        self.gradient_scale
    }

    /// Writes the gradients to `output`, which is indexed by block and then by raw score.
    pub fn compute_gradients(&self, output: &mut Vec<GradientBlock>) {
        let score_count = self.values.len();
        output.resize_with(self.block_count() * score_count, GradientBlock::default);
        let min_task_len = MIN_BLOCKS_PER_TASK.div_ceil(score_count);
        let blocks = output.par_chunks_mut(score_count).enumerate().with_min_len(min_task_len);
        blocks.for_each_init(Vec::new, |buffer, (block_index, outputs)| {
            let predictions = self.apply_link(block_index, buffer);
            for (score_index, output) in outputs.iter_mut().enumerate() {
                let block = self.get_row_block(block_index, score_index, predictions);
                self.objective.compute_block_gradients(self.level, &block, output);
            }
        });
    }

    /// Returns the sum of the rows' losses, weighted relative to the mean weight.
    pub fn compute_total_loss(&self) -> f64 {
        let blocks = (0..self.block_count()).into_par_iter().with_min_len(MIN_BLOCKS_PER_TASK);
        let block_losses = blocks.map_init(Vec::new, |buffer, block_index| {
            let predictions = self.apply_link(block_index, buffer);
            self.objective.sum_block_losses(&self.get_row_block(block_index, 0, predictions))
        });
        // A sequential sum does not depend on the thread count.
        block_losses.collect::<Vec<_>>().iter().sum()
    }

    /// Returns the weighted mean of the rows' losses.
    pub fn compute_mean_loss(&self) -> f64 {
        self.compute_total_loss() / self.weights.iter().copied().map(f64::from).sum::<f64>()
    }

    fn block_count(&self) -> usize {
        self.labels.len() / BLOCK_LEN
    }

    fn get_row_block<'b>(
        &'b self,
        block_index: usize,
        score_index: usize,
        predictions: &'b [Block<f32>],
    ) -> RowBlock<'b> {
        RowBlock {
            labels: get_block(&self.labels, block_index),
            weights: get_block(&self.weights, block_index),
            score_index,
            scores: get_block(&self.values[score_index], block_index),
            predictions,
            inverse_gradient_scale: 1.0 / self.gradient_scale,
        }
    }

    /// Returns [`RowBlock::predictions`] for a block, stored in `buffer`.
    fn apply_link<'b>(
        &self,
        block_index: usize,
        buffer: &'b mut Vec<Block<f32>>,
    ) -> &'b [Block<f32>] {
        let score_count = self.values.len();
        let output_count = match self.aggregation.link {
            Link::Identity => return &[],
            Link::Logistic => 2,
            _ => score_count,
        };
        buffer.resize(score_count + output_count, [0.0; BLOCK_LEN]);
        let (scores, predictions) = buffer.split_at_mut(score_count);
        dispatch!(self.level, _simd => {
            for (narrow, wide) in scores.iter_mut().zip(&self.values) {
                let wide = get_block(wide, block_index);
                narrow.iter_mut().zip(wide).for_each(|(narrow, &wide)| *narrow = wide as f32);
            }
            self.aggregation.apply_link(scores, predictions);
        });
        predictions
    }
}

#[inline(always)]
fn get_block<T>(values: &[T], block_index: usize) -> &Block<T> {
    &values.as_chunks().0[block_index]
}
