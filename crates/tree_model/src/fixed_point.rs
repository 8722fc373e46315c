//! Detects models whose raw scores can be summed exactly in fixed-point arithmetic.

use crate::{Aggregation, Link, Model, Precision, Task};

const F64_FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

impl Precision {
    /// Returns the smallest power of two whose multiples up to `max_abs_score` are all exact.
    #[doc(hidden)]
    pub fn finest_step(self, max_abs_score: f64) -> f64 {
        let min_normal =
            if self == Self::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        next_power_of_two((max_abs_score / self.max_exact_integer()).max(min_normal))
    }
}

/// Returns the smallest power of two that is at least `value`, which must be positive and normal.
pub fn next_power_of_two(value: f64) -> f64 {
    const FRACTION_MASK: u64 = (1 << F64_FRACTION_BITS) - 1;
    f64::from_bits((value.to_bits() + FRACTION_MASK) & !FRACTION_MASK)
}

/// Returns the largest power of two that divides `value`. For a zero, it returns 0.
fn find_lowest_set_bit(value: f64) -> f64 {
    let magnitude = value.abs();
    let bits = magnitude.to_bits();
    let is_power_of_two = bits.trailing_zeros() >= F64_FRACTION_BITS;
    if is_power_of_two { magnitude } else { magnitude - f64::from_bits(bits & (bits - 1)) }
}

impl Model {
    /// Returns an upper bound on the absolute value of any raw score or partial sum: the absolute
    /// base score plus the maximum absolute leaf value of each tree.
    #[doc(hidden)]
    pub fn max_abs_score(&self) -> f64 {
        let mut bounds: Vec<f64> = self.base_scores().iter().map(|score| score.abs()).collect();
        for tree_index in 0..self.trees().len() {
            let score_range = self.score_range(tree_index);
            let mut tree_bounds = vec![0.0; score_range.len()];
            for values in self.leaf_values(tree_index) {
                for (tree_bound, value) in tree_bounds.iter_mut().zip(values) {
                    *tree_bound = value.abs().max(*tree_bound);
                }
            }
            for (bound, tree_bound) in bounds[score_range].iter_mut().zip(tree_bounds) {
                *bound += tree_bound;
            }
        }
        bounds.into_iter().fold(0.0, f64::max)
    }

    /// Returns the largest power of two that divides every base score and leaf value, if the
    /// target's precision represents every sum of them exactly. Such sums do not depend on their
    /// order, and can be computed with integers.
    pub fn quantization_step(&self) -> Option<f64> {
        let leaf_values = (0..self.trees().len()).flat_map(|tree| self.leaf_values(tree)).flatten();
        let base_scores = self.base_scores();
        // Only +0 is skipped. No integer represents -0, so it gives a step of 0, which fails below.
        let values = leaf_values.chain(&base_scores).filter(|value| value.to_bits() != 0);
        let step = values.map(|&value| find_lowest_set_bit(value)).reduce(f64::min).unwrap_or(1.0);
        let max_steps = self.schema().target.precision.max_exact_integer();
        (self.max_abs_score() / step <= max_steps).then_some(step)
    }

    /// Returns the [quantization step](Model::quantization_step), if every raw score and every
    /// difference of two scores fits an i32 in units of that step.
    #[doc(hidden)]
    pub fn integer_step(&self) -> Option<f64> {
        self.quantization_step()
            .filter(|step| self.max_abs_score() / step < f64::from(i32::MAX / 2))
    }

    /// Returns the number of fractional bits of a regression's output, if generated code can return
    /// it in fixed point.
    pub fn fraction_bits(&self) -> Option<i32> {
        let is_sum = |aggregation: &Aggregation| {
            aggregation.divisor == 1.0 && aggregation.link == Link::Identity
        };
        if self.schema().target.task() != Task::Regression || !self.aggregation().is_none_or(is_sum)
        {
            return None;
        }
        // The exponent is taken from the bits, because `log2` depends on the platform. A subnormal
        // step has exactly one bit set in its fraction.
        Some(match self.integer_step()?.to_bits() {
            bits @ 0x0010_0000_0000_0000.. => 1023 - (bits >> F64_FRACTION_BITS) as i32,
            bits => 1074 - bits.trailing_zeros() as i32,
        })
    }
}
