//! The degenerate log loss of a dataset with one class. The raw score is its probability, which is
//! 1.

use tree_model::Link;

use super::interface::{Objective, RowBlock};
use crate::ensembles::boost::grad_stats::GradientPair;
use crate::storage::Samples;

pub(super) struct SingleClass;

impl Objective for SingleClass {
    fn link(&self) -> Link {
        Link::Identity
    }

    fn compute_init_scores(&self, _: &Samples) -> Vec<f64> {
        vec![1.0]
    }

    fn compute_loss(&self, _: &RowBlock, _: usize) -> f64 {
        0.0
    }

    #[inline(always)]
    fn compute_gradient(&self, _: &RowBlock, _: usize) -> GradientPair<f32> {
        GradientPair { gradient: 0.0, hessian: 1.0 }
    }
}
