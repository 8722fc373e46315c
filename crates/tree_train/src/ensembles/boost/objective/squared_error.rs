//! Squared error (L2 loss).

use tree_model::Link;

use super::interface::{Objective, RowBlock};
use crate::ensembles::boost::grad_stats::GradientPair;
use crate::storage::Samples;

/// Keeps the reciprocal of the scale finite if all targets are equal.
const MIN_GRADIENT_SCALE: f64 = 1e-150;

pub(super) struct SquaredError;

impl Objective for SquaredError {
    fn link(&self) -> Link {
        Link::Identity
    }

    fn compute_init_scores(&self, samples: &Samples) -> Vec<f64> {
        vec![samples.mean()]
    }

    fn compute_loss(&self, block: &RowBlock, row: usize) -> f64 {
        let error = block.scores[row] - block.labels[row];
        error * error
    }

    #[inline(always)]
    fn compute_gradient(&self, block: &RowBlock, row: usize) -> GradientPair<f32> {
        let error = block.scores[row] - block.labels[row];
        GradientPair { gradient: (error * block.inverse_gradient_scale) as f32, hessian: 1.0 }
    }

    /// The scale is the largest initial residual.
    fn compute_gradient_scale(&self, labels: &[f64], init_scores: &[f64]) -> f64 {
        labels.iter().fold(MIN_GRADIENT_SCALE, |max, label| (label - init_scores[0]).abs().max(max))
    }
}
