//! The multinomial log loss, with one raw score per class.

use tree_model::Link;

use super::interface::{Objective, RowBlock, compute_log_loss, compute_log_priors};
use crate::ensembles::boost::grad_stats::GradientPair;
use crate::storage::Samples;

pub(super) struct Softmax {
    pub class_count: usize,
}

impl Objective for Softmax {
    fn link(&self) -> Link {
        Link::Softmax
    }

    fn compute_init_scores(&self, samples: &Samples) -> Vec<f64> {
        compute_log_priors(samples, self.class_count)
    }

    fn compute_loss(&self, block: &RowBlock, row: usize) -> f64 {
        compute_log_loss(block, row)
    }

    /// The Hessian has the factor `K / (K - 1)` of Friedman (2001), because simultaneous Newton
    /// steps for all `K` classes would overshoot.
    #[inline(always)]
    fn compute_gradient(&self, block: &RowBlock, row: usize) -> GradientPair<f32> {
        let factor = self.class_count as f32 / (self.class_count - 1) as f32;
        let probability = block.predictions[block.score_index][row];
        let indicator = f32::from(block.labels[row] == block.score_index as f64);
        let hessian = factor * probability * (1.0 - probability);
        GradientPair { gradient: probability - indicator, hessian }
    }
}
