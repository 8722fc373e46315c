//! A trait for code that is generic over `f32` and `f64`.

use std::ops::{Add, Div, Mul, Sub};

use crate::{ExpCoefficients, Precision};

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// `f32` or `f64`.
pub trait Float:
    sealed::Sealed
    + Copy
    + Default
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Send
    + Sync
{
    /// The precision of this type.
    const PRECISION: Precision;

    /// Returns the nearest value of this type.
    fn from_f64(value: f64) -> Self;

    /// Returns `exp(-self)` for `self >= 0`, by the algorithm that [`ExpCoefficients`] describes.
    #[doc(hidden)]
    #[must_use]
    fn exp_neg(self) -> Self;
}

macro_rules! impl_float {
    ($float:ty, $bits:ty, $precision:expr) => {
        impl Float for $float {
            const PRECISION: Precision = $precision;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn exp_neg(self) -> Self {
                let ExpCoefficients { limit, log2_e, rounder, ln_2, series } =
                    const { ExpCoefficients::for_precision($precision) };
                let x = if self < Self::from_f64(limit) { self } else { Self::from_f64(limit) };
                let shifted = x * Self::from_f64(log2_e) + Self::from_f64(rounder);
                let n = shifted - Self::from_f64(rounder);
                let r = (n * Self::from_f64(ln_2[0]) - x) + n * Self::from_f64(ln_2[1]);
                let mut polynomial = Self::from_f64(series[0]);
                for &coefficient in &series[1..] {
                    polynomial = polynomial * r + Self::from_f64(coefficient);
                }
                // The low bits of `shifted` hold `n` as an integer.
                let exponent = shifted.to_bits().wrapping_sub(Self::from_f64(rounder).to_bits());
                let exp2_neg = |exponent: $bits| {
                    let exponent_bits = exponent << (Self::MANTISSA_DIGITS - 1);
                    Self::from_bits(Self::from_f64(1.0).to_bits().wrapping_sub(exponent_bits))
                };
                polynomial * exp2_neg(exponent / 2) * exp2_neg(exponent - exponent / 2)
            }
        }
    };
}

impl_float!(f32, u32, Precision::F32);
impl_float!(f64, u64, Precision::F64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_neg_matches_standard_library() {
        for x in (0..8000).map(|index| f64::from(index) / 100.0) {
            assert!((x.exp_neg() / (-x).exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "{x}");
            let x = x as f32;
            assert!((x.exp_neg() / (-x).exp() - 1.0).abs() <= 2.0 * f32::EPSILON, "{x}");
        }
        assert_eq!(f64::INFINITY.exp_neg(), 0.0);
        assert_eq!(f32::INFINITY.exp_neg(), 0.0);
    }
}
