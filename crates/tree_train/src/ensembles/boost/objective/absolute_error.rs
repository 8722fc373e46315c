//! Absolute error (L1 loss), as in Friedman's LAD regression (2001): a tree is grown on the signs
//! of the residuals, and each leaf predicts the median of its residuals.

use tree_model::Link;

use super::interface::{LeafRefit, Objective, RowBlock};
use crate::ensembles::boost::grad_stats::GradientPair;
use crate::storage::{Samples, weighted_median};

pub(super) struct AbsoluteError;

impl Objective for AbsoluteError {
    fn link(&self) -> Link {
        Link::Identity
    }

    fn compute_init_scores(&self, samples: &Samples) -> Vec<f64> {
        vec![samples.median()]
    }

    fn compute_loss(&self, block: &RowBlock, row: usize) -> f64 {
        (block.scores[row] - block.labels[row]).abs()
    }

    /// The second derivative is 0, so 1 replaces it.
    #[inline(always)]
    fn compute_gradient(&self, block: &RowBlock, row: usize) -> GradientPair<f32> {
        let score = block.scores[row];
        let label = block.labels[row];
        GradientPair { gradient: f32::from(score > label) - f32::from(score < label), hessian: 1.0 }
    }

    fn leaf_refit(&self) -> Option<&dyn LeafRefit> {
        Some(self)
    }
}

impl LeafRefit for AbsoluteError {
    fn refit_leaf(&self, residuals: &mut [(f64, i64)]) -> f64 {
        weighted_median(residuals)
    }
}
