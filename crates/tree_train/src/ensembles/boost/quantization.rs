//! Gradient quantization: conversion of gradients and Hessians to integers, whose sums are exact in
//! any order.

use std::ops::Add;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::grad_stats::{GradStats, GradientPair};
use super::objective::{BLOCK_LEN, Block, GradientBlock};
use super::raw_scores::MIN_BLOCKS_PER_TASK;
use super::sum_type::SumType;
use crate::config::target_range::sample_indices;
use crate::storage::Samples;

/// With more rows, an `i32` gives the mean gradient fewer than 16 quantization steps.
const MAX_ROWS_FOR_I32: usize = 1 << 26;
const MIN_STEPS_PER_WEIGHT: f64 = 4.0;
const SAMPLE_SIZE: usize = 512;
/// `i32` sums are too coarse if they cannot resolve more than this many rows of a full sample.
const MAX_UNRESOLVED_ROWS: usize = SAMPLE_SIZE / 32;
/// The lower bound on a sum of absolute values that keeps the `i32` scale finite in `f32`.
const MIN_ABS_SUM_FOR_I32: f64 = 1e-25;

/// The gradients of one raw score, in an array that interleaves the blocks of `score_count` scores.
#[derive(Clone, Copy)]
pub(super) struct ScoreGradients<'a> {
    pub blocks: &'a [GradientBlock],
    pub score_index: usize,
    pub score_count: usize,
    pub row_count: usize,
}

/// The quantized gradients of one tree.
#[derive(Clone, Copy)]
pub(crate) struct QuantizedGradients<'a, T> {
    /// One pair per row. Every Hessian is at least 1, so that no child's sum is 0.
    pub pairs: &'a [GradientPair<T>],
    /// The sums over all rows.
    pub totals: GradStats<T>,
    /// The real gradient and Hessian that the integer 1 represents.
    pub units: GradientPair<f64>,
}

/// Whether the number of `samples`, or the range of their weights, is too large for `i32` sums.
pub(super) fn exceeds_i32_resolution(samples: &Samples) -> bool {
    let steps_per_weight = i32::QUANTIZED_TOTAL / samples.total_weight() as f64;
    let is_unresolved = |row| samples.weight(row) as f64 * steps_per_weight < MIN_STEPS_PER_WEIGHT;
    samples.row_count() > MAX_ROWS_FOR_I32
        || has_many_unresolved(samples.row_count(), is_unresolved)
}

fn has_many_unresolved(row_count: usize, is_unresolved: impl Fn(usize) -> bool) -> bool {
    let sample = sample_indices(row_count, SAMPLE_SIZE);
    let sample_size = sample.len();
    let unresolved_count = sample.filter(|&row| is_unresolved(row)).count();
    unresolved_count * SAMPLE_SIZE > MAX_UNRESOLVED_ROWS * sample_size
}

impl ScoreGradients<'_> {
    /// Whether `i32` quantization would round many gradients of at least `min_gradient` to 0.
    pub fn underflows_i32(&self, min_gradient: f64) -> bool {
        let underflow_range = min_gradient..0.5 / f64::from(self.compute_i32_scales().gradient);
        let underflows =
            |row| underflow_range.contains(&f64::from(self.get_pair(row).gradient.abs()));
        !underflow_range.is_empty() && has_many_unresolved(self.row_count, underflows)
    }

    pub fn quantize_to_i32<'b>(
        &self,
        buffer: &'b mut Vec<GradientPair<i32>>,
    ) -> QuantizedGradients<'b, i32> {
        let level = Level::new();
        let scales = self.compute_i32_scales();
        buffer.resize(self.row_count.next_multiple_of(BLOCK_LEN), GradientPair::default());
        let blocks = buffer.as_chunks_mut().0.par_iter_mut().enumerate();
        let block_totals = blocks.with_min_len(MIN_BLOCKS_PER_TASK).map(|(index, output)| {
            dispatch!(level, _simd => quantize_block(self.get_block(index), scales, output))
        });
        let padded_totals = block_totals.reduce(GradStats::default, GradStats::add);
        // A padding row has the gradient 0 and the minimum Hessian.
        let padding_len = (buffer.len() - self.row_count) as i32;
        let padding = GradStats { gradient: 0, hessian: padding_len, count: padding_len };
        let units = GradientPair {
            gradient: 1.0 / f64::from(scales.gradient),
            hessian: 1.0 / f64::from(scales.hessian),
        };
        QuantizedGradients {
            pairs: &buffer[..self.row_count],
            totals: padded_totals - padding,
            units,
        }
    }

    pub fn quantize_to_i128<'b>(
        &self,
        buffer: &'b mut Vec<GradientPair<i128>>,
    ) -> QuantizedGradients<'b, i128> {
        let scales = self.compute_scales::<i128>(f32::MIN_POSITIVE.into());
        buffer.resize(self.row_count, GradientPair::default());
        let rows = buffer.par_iter_mut().enumerate().with_min_len(MIN_BLOCKS_PER_TASK * BLOCK_LEN);
        let row_stats = rows.map(|(row, output)| {
            let pair = self.get_pair(row);
            output.gradient = (f64::from(pair.gradient) * scales.gradient) as i128;
            output.hessian = ((f64::from(pair.hessian) * scales.hessian) as i128).max(1);
            GradStats::from(*output)
        });
        let totals = row_stats.reduce(GradStats::default, GradStats::add);
        let units =
            GradientPair { gradient: scales.gradient.recip(), hessian: scales.hessian.recip() };
        QuantizedGradients { pairs: buffer, totals, units }
    }

    #[inline]
    fn get_block(&self, block_index: usize) -> &GradientBlock {
        &self.blocks[block_index * self.score_count + self.score_index]
    }

    #[inline]
    fn get_pair(&self, row: usize) -> GradientPair<f32> {
        let block = self.get_block(row / BLOCK_LEN);
        let index = row % BLOCK_LEN;
        GradientPair { gradient: block.gradients[index], hessian: block.hessians[index] }
    }

    /// Returns the factors that scale the absolute values to [`SumType::QUANTIZED_TOTAL`].
    fn compute_scales<T: SumType>(&self, min_abs_sum: f64) -> GradientPair<f64> {
        let mut abs_sums = GradientPair::<f64>::default();
        for block in self.blocks.iter().skip(self.score_index).step_by(self.score_count) {
            abs_sums.gradient += block.abs_sums.gradient;
            abs_sums.hessian += block.abs_sums.hessian;
        }
        GradientPair {
            gradient: T::QUANTIZED_TOTAL / abs_sums.gradient.max(min_abs_sum),
            hessian: T::QUANTIZED_TOTAL / abs_sums.hessian.max(min_abs_sum),
        }
    }

    fn compute_i32_scales(&self) -> GradientPair<f32> {
        let scales = self.compute_scales::<i32>(MIN_ABS_SUM_FOR_I32);
        GradientPair { gradient: scales.gradient as f32, hessian: scales.hessian as f32 }
    }
}

#[inline(always)]
fn quantize_block(
    block: &GradientBlock,
    scales: GradientPair<f32>,
    output: &mut Block<GradientPair<i32>>,
) -> GradStats<i32> {
    // A local array cannot alias `block`, which lets the compiler vectorize the loop.
    let mut pairs = [GradientPair::default(); BLOCK_LEN];
    let mut totals = GradStats { gradient: 0, hessian: 0, count: BLOCK_LEN as i32 };
    for (row, pair) in pairs.iter_mut().enumerate() {
        let gradient = round_to_i32(block.gradients[row] * scales.gradient);
        let hessian = round_to_i32(block.hessians[row] * scales.hessian).max(1);
        *pair = GradientPair { gradient, hessian };
        totals.gradient += gradient;
        totals.hessian += hessian;
    }
    *output = pairs;
    totals
}

/// Rounds to nearest by an addition that moves the integer into the low mantissa bits. A saturating
/// cast would not vectorize.
#[inline(always)]
fn round_to_i32(value: f32) -> i32 {
    (f64::from(value) + (3_u64 << 51) as f64).to_bits() as i32
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::test_support::make_proptest_config;

    fn make_blocks(pairs: &[(f32, f32)]) -> Vec<GradientBlock> {
        let mut blocks = vec![GradientBlock::default(); pairs.len().div_ceil(BLOCK_LEN)];
        for (row, &(gradient, hessian)) in pairs.iter().enumerate() {
            let block = &mut blocks[row / BLOCK_LEN];
            block.gradients[row % BLOCK_LEN] = gradient;
            block.hessians[row % BLOCK_LEN] = hessian;
            block.abs_sums.gradient += f64::from(gradient.abs());
            block.abs_sums.hessian += f64::from(hessian);
        }
        blocks
    }

    fn check_quantized<T: SumType>(quantized: QuantizedGradients<T>, expected: &[(f32, f32)]) {
        let QuantizedGradients { pairs, totals, units } = quantized;
        assert_eq!(pairs.len(), expected.len());
        assert!(pairs.iter().fold(GradStats::default(), |sum, &pair| sum + pair.into()) == totals);
        assert!((totals.hessian.to_f64() / T::QUANTIZED_TOTAL - 1.0).abs() < 1e-5);
        let is_close = |quantized: T, unit: f64, value: f32| {
            (quantized.to_f64() * unit - f64::from(value)).abs()
                <= unit + 1e-6 * f64::from(value.abs())
        };
        for (pair, &(gradient, hessian)) in pairs.iter().zip(expected) {
            assert!(is_close(pair.gradient, units.gradient, gradient));
            assert!(is_close(pair.hessian, units.hessian, hessian) && pair.hessian >= 1.into());
        }
    }

    proptest! {
        #![proptest_config(make_proptest_config())]

        #[test]
        fn quantization_error_is_within_one_step(
            mut pairs in vec((-9.0..9_f32, 0.1..2_f32), 1..700),
        ) {
            pairs.push((0.0, 0.0));
            let blocks = &make_blocks(&pairs);
            let row_count = pairs.len();
            let gradients = ScoreGradients { blocks, score_index: 0, score_count: 1, row_count };
            check_quantized(gradients.quantize_to_i32(&mut Vec::new()), &pairs);
            check_quantized(gradients.quantize_to_i128(&mut Vec::new()), &pairs);
        }
    }

    #[test]
    fn underflow_is_detected_only_for_gradients_that_matter() {
        let mut pairs = vec![(1e-12, 1.0); 1000];
        pairs[0].0 = 1.0;
        let blocks = &make_blocks(&pairs);
        let gradients = ScoreGradients { blocks, score_index: 0, score_count: 1, row_count: 1000 };
        assert!(gradients.underflows_i32(1e-13));
        assert!(!gradients.underflows_i32(1e-11));
    }
}
