//! The two floating-point precisions, with rounding and shortest-decimal formatting.

use serde::{Deserialize, Serialize};

/// The width of a floating-point number.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Precision {
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
}

impl Precision {
    /// Returns the nearest value that this precision can represent.
    #[inline]
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::F32 => f64::from(value as f32),
            Self::F64 => value,
        }
    }

    /// Whether this precision represents `value` exactly. It is false for NaN.
    #[inline]
    pub(crate) fn is_exact(self, value: f64) -> bool {
        self.round(value) == value
    }

    /// Returns the number with the fewest decimal digits that [rounds](Self::round) to the same
    /// result as `value`, for printing.
    ///
    /// ```
    /// # use tree_model::Precision;
    /// assert_eq!(Precision::F32.shortest(f64::from(0.1_f32)), 0.1);
    /// ```
    #[doc(hidden)]
    pub fn shortest(self, value: f64) -> f64 {
        match self {
            Self::F64 => value,
            Self::F32 if value == f64::from(value as i16) => value,
            // Parsing the shortest text of an f32 as f64 rounds twice, which can give an adjacent
            // f32.
            Self::F32 => zmij::Buffer::new()
                .format(value as f32)
                .parse()
                .ok()
                .filter(|&shortest| self.round(shortest) == self.round(value))
                .unwrap_or(value),
        }
    }

    /// Returns the number of significand bits after the implicit leading 1.
    #[doc(hidden)]
    pub fn fraction_bits(self) -> u32 {
        (if self == Self::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS }) - 1
    }

    /// Returns the integer up to which this precision represents every integer.
    #[doc(hidden)]
    pub fn max_exact_integer(self) -> f64 {
        (2_u64 << self.fraction_bits()) as f64
    }
}
