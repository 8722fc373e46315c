//! The integer types in which quantized gradients are summed, and the split score for each.
//!
//! `i32` sums fill SIMD vectors and fit the L1 cache. `i128` sums are several times slower, and are
//! used for trees whose gradients would round to 0 in 30 bits. Both are exact in any order.

use std::ops::{Add, Sub};

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::grad_stats::{GradStats, LANE_COUNT, PrefixSumBlock};
use crate::config::MonotonicDirection;

/// The parameters that score the splits of one node, in quantized units.
#[derive(Clone, Copy)]
pub(crate) struct ScoreParams<T> {
    pub totals: GradStats<T>,
    pub l2_regularization: f64,
    pub min_child_hessian: T,
    pub min_child_rows: T,
}

pub(crate) trait SumType:
    Copy + Default + Ord + Add<Output = Self> + Sub<Output = Self> + From<i32> + Send + Sync
{
    /// Quantization scales the absolute gradients, and the Hessians, to this sum. The rest of the
    /// type's range absorbs their rounding errors.
    const QUANTIZED_TOTAL: f64;

    fn to_f64(self) -> f64;

    /// Truncates and saturates `value`.
    fn from_f64(value: f64) -> Self;

    fn to_usize(self) -> usize;

    /// Scores the splits whose left child is a lane of `block` plus `offset`. A score increases
    /// with the gain, and is 0 for a split that violates `params` or the monotonic `direction`.
    fn score_splits<S: Simd>(
        simd: S,
        params: &ScoreParams<Self>,
        block: &PrefixSumBlock<Self>,
        offset: GradStats<Self>,
        direction: Option<MonotonicDirection>,
    ) -> f32x16<S>;
}

impl SumType for i32 {
    const QUANTIZED_TOTAL: f64 = ((1 << 30) - (1 << 10)) as f64;

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn to_usize(self) -> usize {
        self as usize
    }

    #[inline(always)]
    fn score_splits<S: Simd>(
        simd: S,
        params: &ScoreParams<Self>,
        block: &PrefixSumBlock<Self>,
        offset: GradStats<Self>,
        direction: Option<MonotonicDirection>,
    ) -> f32x16<S> {
        let totals = params.totals;
        let left_gradient = i32x16::simd_from(simd, block.gradients) + offset.gradient;
        let left_hessian = i32x16::simd_from(simd, block.hessians) + offset.hessian;
        let left_count = i32x16::simd_from(simd, block.counts) + offset.count;
        let right_gradient = -left_gradient + totals.gradient;
        let right_hessian = -left_hessian + totals.hessian;
        let right_count = -left_count + totals.count;
        let is_large_enough = left_hessian.min(right_hessian).simd_ge(params.min_child_hessian)
            & left_count.min(right_count).simd_ge(params.min_child_rows);

        // The Hessians are normalized so that no product overflows.
        let l2 = params.l2_regularization;
        let inverse_total = (1.0 / (f64::from(totals.hessian) + 2.0 * l2)) as f32;
        let left_fraction = (left_hessian.to_float::<f32x16<S>>() + l2 as f32) * inverse_total;
        let right_fraction = (right_hessian.to_float::<f32x16<S>>() + l2 as f32) * inverse_total;
        // This has the sign of the right child's value minus the left child's.
        let difference = left_gradient.to_float::<f32x16<S>>() * right_fraction
            - right_gradient.to_float::<f32x16<S>>() * left_fraction;
        let is_valid = match direction {
            None => is_large_enough,
            Some(direction) => is_large_enough & (difference * get_sign(direction)).simd_gt(0.0),
        };
        let scores = difference * difference / (left_fraction * right_fraction);
        is_valid.select(scores, f32x16::splat(simd, 0.0))
    }
}

impl SumType for i128 {
    const QUANTIZED_TOTAL: f64 = (1_i128 << 124) as f64;

    fn to_f64(self) -> f64 {
        self as f64
    }

    fn from_f64(value: f64) -> Self {
        value as Self
    }

    fn to_usize(self) -> usize {
        self as usize
    }

    /// Returns the scaled square root of the `i32` score, because the square would overflow `f32`.
    fn score_splits<S: Simd>(
        simd: S,
        params: &ScoreParams<Self>,
        block: &PrefixSumBlock<Self>,
        offset: GradStats<Self>,
        direction: Option<MonotonicDirection>,
    ) -> f32x16<S> {
        const SCORE_SCALE: f64 = 1.0 / (1_i128 << 90) as f64;
        let l2 = params.l2_regularization;
        let inverse_total = 1.0 / (params.totals.hessian as f64 + 2.0 * l2);
        let score_lane = |lane: usize| {
            let left = block.get_lane(lane) + offset;
            let right = params.totals - left;
            if left.hessian.min(right.hessian) < params.min_child_hessian
                || left.count.min(right.count) < params.min_child_rows
            {
                return 0.0;
            }
            let left_fraction = (left.hessian as f64 + l2) * inverse_total;
            let right_fraction = (right.hessian as f64 + l2) * inverse_total;
            let difference =
                left.gradient as f64 * right_fraction - right.gradient as f64 * left_fraction;
            if direction.is_some_and(|direction| difference * f64::from(get_sign(direction)) <= 0.0)
            {
                return 0.0;
            }
            (difference.abs() * SCORE_SCALE / (left_fraction * right_fraction).sqrt()) as f32
        };
        f32x16::simd_from(simd, std::array::from_fn::<f32, LANE_COUNT, _>(score_lane))
    }
}

#[inline(always)]
fn get_sign(direction: MonotonicDirection) -> f32 {
    match direction {
        MonotonicDirection::Increasing => 1.0,
        MonotonicDirection::Decreasing => -1.0,
    }
}
