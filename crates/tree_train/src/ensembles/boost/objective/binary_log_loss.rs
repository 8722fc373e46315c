//! The log loss of two classes. The only raw score is the log odds of the second class.

use tree_model::Link;

use super::interface::{Objective, RowBlock, compute_log_loss, compute_log_priors};
use crate::ensembles::boost::grad_stats::GradientPair;
use crate::storage::Samples;

pub(super) struct BinaryLogLoss;

impl Objective for BinaryLogLoss {
    fn link(&self) -> Link {
        Link::Logistic
    }

    fn compute_init_scores(&self, samples: &Samples) -> Vec<f64> {
        let log_priors = compute_log_priors(samples, 2);
        vec![log_priors[1] - log_priors[0]]
    }

    fn compute_loss(&self, block: &RowBlock, row: usize) -> f64 {
        compute_log_loss(block, row)
    }

    /// Both probabilities come from the link, because `1 - p` loses precision when `p` is near 1.
    #[inline(always)]
    fn compute_gradient(&self, block: &RowBlock, row: usize) -> GradientPair<f32> {
        let positive = block.predictions[1][row];
        let negative = block.predictions[0][row];
        let gradient = if block.labels[row] > 0.0 { -negative } else { positive };
        GradientPair { gradient, hessian: negative * positive }
    }
}
