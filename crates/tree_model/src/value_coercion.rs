//! The treatment of zeros and invalid category indices, which differs among imported libraries.

use serde::{Deserialize, Serialize};

/// How a feature treats zeros and invalid category indices. NaN is always missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ValueCoercion {
    /// A number is unchanged, and an invalid category index is missing.
    #[default]
    #[serde(rename = "plain")]
    Identity,
    /// A number within [`ValueCoercion::NEAR_ZERO`] of 0 is missing.
    ZeroIsMissing,
    /// A category index is truncated toward 0, and is missing if the result is invalid.
    Truncated,
    /// An invalid category index selects the last category.
    ExactOrLast,
    /// As `ExactOrLast`, after a non-negative value is truncated toward 0.
    TruncatedOrLast,
}

impl ValueCoercion {
    /// The maximum magnitude of a number that is treated as 0, as in LightGBM.
    #[doc(hidden)]
    pub const NEAR_ZERO: f64 = 1e-35_f32 as f64;

    /// Whether the last category represents every invalid index.
    #[doc(hidden)]
    pub fn has_catch_all(self) -> bool {
        matches!(self, Self::ExactOrLast | Self::TruncatedOrLast)
    }

    /// Returns the value that means under [`ValueCoercion::Identity`] what `value` means under this
    /// coercion. It does not branch on `value`, so that batch prediction can be vectorized.
    #[inline(always)]
    #[doc(hidden)]
    pub fn apply(self, value: f64, category_count: usize) -> f64 {
        let count = category_count as f64;
        let truncates = self == Self::TruncatedOrLast;
        match self {
            Self::Identity => value,
            Self::ZeroIsMissing => {
                if value.abs() <= Self::NEAR_ZERO {
                    f64::NAN
                } else {
                    value
                }
            }
            Self::Truncated => value.trunc(),
            Self::ExactOrLast | Self::TruncatedOrLast => {
                let is_invalid =
                    (value < 0.0) | (value >= count) | (!truncates & (value.trunc() < value));
                if is_invalid { count - 1.0 } else { value.trunc() }
            }
        }
    }

    #[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
    pub(crate) fn is_identity(&self) -> bool {
        *self == Self::Identity
    }
}
