//! A fast, low-precision natural logarithm for the inner loop of the log loss.
//!
//! It uses only basic arithmetic, so its results are the same on every CPU. The trainer's `f64` logarithm
//! is exact to the last bits and needs a table, which a comparison of two losses does not.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Returns the natural logarithm of a positive, normal `value`, with an absolute error below 3e-5.
#[inline]
pub(super) fn approximate_ln(value: f32) -> f32 {
    // Write `value` as `2^exponent * mantissa`, with the mantissa in [1/√2, √2).
    let exponent = (value.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32) >> MANTISSA_BITS;
    let mantissa = f32::from_bits(value.to_bits().wrapping_sub((exponent << MANTISSA_BITS) as u32));
    // ln(mantissa) = 2 atanh(ratio). The cubic coefficient is above 2/3 to absorb the omitted terms.
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    exponent as f32 * LN_2 + ratio * (2.0 + ratio * ratio * 0.678)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approximation_is_close_to_libm() {
        for value in (-3000..3000_i16).map(|step| libm::expf(f32::from(step) / 100.0)) {
            let error = f64::from(approximate_ln(value)) - libm::log(value.into());
            assert!(error.abs() < 3e-5, "ln({value}) has the error {error}");
        }
        assert_eq!(approximate_ln(1.0), 0.0);
    }
}
