//! Gradients, their sums, and the layout of a gradient histogram.

use std::ops::{Add, AddAssign, Sub, SubAssign};

/// The number of bins whose splits are scored in one SIMD vector.
pub(super) const LANE_COUNT: usize = 16;

/// The first and the second derivative of the loss.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub(crate) struct GradientPair<T> {
    pub gradient: T,
    pub hessian: T,
}

/// The sums of the quantized gradients and Hessians of some rows, and their number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct GradStats<T> {
    pub gradient: T,
    pub hessian: T,
    pub count: T,
}

impl<T: From<i32>> From<GradientPair<T>> for GradStats<T> {
    #[inline(always)]
    fn from(GradientPair { gradient, hessian }: GradientPair<T>) -> Self {
        Self { gradient, hessian, count: 1.into() }
    }
}

impl<T: Add<Output = T>> Add for GradStats<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            gradient: self.gradient + other.gradient,
            hessian: self.hessian + other.hessian,
            count: self.count + other.count,
        }
    }
}

impl<T: Sub<Output = T>> Sub for GradStats<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self {
            gradient: self.gradient - other.gradient,
            hessian: self.hessian - other.hessian,
            count: self.count - other.count,
        }
    }
}

/// The inclusive prefix sums of [`LANE_COUNT`] consecutive bins of one feature.
///
/// Each lane is the left child of one split, so splits are scored without a sequential dependency.
/// Prefix sums are linear, so they can be reduced and subtracted like the bins themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct PrefixSumBlock<T> {
    pub gradients: [T; LANE_COUNT],
    pub hessians: [T; LANE_COUNT],
    pub counts: [T; LANE_COUNT],
}

impl<T: Copy> PrefixSumBlock<T> {
    #[inline(always)]
    fn combine(mut self, other: Self, operator: impl Fn(T, T) -> T) -> Self {
        for lane in 0..LANE_COUNT {
            self.gradients[lane] = operator(self.gradients[lane], other.gradients[lane]);
            self.hessians[lane] = operator(self.hessians[lane], other.hessians[lane]);
            self.counts[lane] = operator(self.counts[lane], other.counts[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn get_lane(&self, lane: usize) -> GradStats<T> {
        GradStats {
            gradient: self.gradients[lane],
            hessian: self.hessians[lane],
            count: self.counts[lane],
        }
    }
}

impl<T: Copy + Add<Output = T>> AddAssign for PrefixSumBlock<T> {
    fn add_assign(&mut self, other: Self) {
        *self = self.combine(other, T::add);
    }
}

impl<T: Copy + Sub<Output = T>> SubAssign for PrefixSumBlock<T> {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = self.combine(other, T::sub);
    }
}

/// Returns the sum of the bins `0..=bin` of a feature.
#[inline]
pub(super) fn get_prefix_sum<T: Copy>(blocks: &[PrefixSumBlock<T>], bin: usize) -> GradStats<T> {
    blocks[bin / LANE_COUNT].get_lane(bin % LANE_COUNT)
}

/// Writes the prefix sums of `bins` to `blocks`. Lanes after the last bin repeat the total.
#[inline]
pub(super) fn write_prefix_sums<T: Copy + Default + Add<Output = T>>(
    mut bins: impl Iterator<Item = GradStats<T>>,
    blocks: &mut [PrefixSumBlock<T>],
) {
    let mut sum = GradStats::default();
    for block in blocks {
        for lane in 0..LANE_COUNT {
            sum = sum + bins.next().unwrap_or_default();
            block.gradients[lane] = sum.gradient;
            block.hessians[lane] = sum.hessian;
            block.counts[lane] = sum.count;
        }
    }
}
