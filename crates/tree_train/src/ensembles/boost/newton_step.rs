//! The second-order approximation of the loss in a leaf (Chen and Guestrin 2016).

use super::grad_stats::{GradStats, GradientPair};
use super::sum_type::SumType;

/// Converts the quantized sums of a node to its Newton step and to the gain of its split.
#[derive(Clone, Copy)]
pub(super) struct NewtonStep {
    /// The weighted gradient and Hessian that a quantized value of 1 represents.
    pub units: GradientPair<f64>,
    /// The L2 penalty on leaf values, in quantized Hessian units.
    pub l2_regularization: f64,
}

impl NewtonStep {
    /// Returns the leaf value `-G / (H + l2)`.
    pub fn compute_value<T: SumType>(&self, stats: GradStats<T>) -> f64 {
        let hessian = (stats.hessian.to_f64() + self.l2_regularization) * self.units.hessian;
        -stats.gradient.to_f64() * self.units.gradient / hessian
    }

    /// Returns `G^2 / (H + l2)`, which is twice the decrease in loss from the leaf value.
    pub fn compute_leaf_gain<T: SumType>(&self, stats: GradStats<T>) -> f64 {
        -stats.gradient.to_f64() * self.units.gradient * self.compute_value(stats)
    }

    pub fn compute_split_gain<T: SumType>(&self, left: GradStats<T>, right: GradStats<T>) -> f64 {
        self.compute_leaf_gain(left) + self.compute_leaf_gain(right)
            - self.compute_leaf_gain(left + right)
    }
}
