//! Instruction selection for `value <= threshold`, in integer comparisons so that no target needs
//! floating point for it.
//!
//! As signed integers, the bits of floats >= +0 are in order, and those of negative floats are
//! below them. As unsigned integers, the bits of negative floats are in reverse order, and all
//! others are below them. Adding the mask of the fraction bits wraps the NaNs of both signs around
//! to the side of zero. A NaN costs a second comparison only if it must go the other way and no
//! ancestor has determined the sign.

use super::input_encoding::InputEncoding;

/// Whether a numeric feature is at most a threshold, with what the ancestors have determined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ThresholdTest {
    pub feature: usize,
    /// The greatest key for which the test is true.
    pub threshold_key: i64,
    /// The result for a missing value; `None` if none can reach the test.
    pub missing_result: Option<bool>,
    /// Whether every value that reaches the test has the threshold's sign. It is set only where
    /// that saves a comparison, so that other tests remain equal.
    pub is_sign_known: bool,
}

/// How a float comparison handles NaN. Each strategy has one form for thresholds >= 0, and another
/// for negative thresholds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatStrategy {
    /// No NaN reaches the comparison.
    NeverNan,
    /// NaN has the same result as 0, which an addition achieves.
    NanAsZero,
    /// NaN has the opposite result to 0, and all other values have the sign of the threshold.
    KnownSign,
    /// NaN has the opposite result to 0, which takes a second comparison.
    ExplicitNanTest,
}

/// The operations that evaluate a [`ThresholdTest`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Comparison {
    /// `value <= threshold`, for an integer input.
    Integer {
        threshold: i64,
    },
    /// `value <= threshold || value == sentinel`.
    IntegerOrSentinel {
        threshold: i64,
        sentinel: i64,
    },
    /// `value <= threshold && value != sentinel`.
    IntegerExceptSentinel {
        threshold: i64,
        sentinel: i64,
    },
    /// `value != sentinel`.
    NotSentinel {
        sentinel: i64,
    },
    Float {
        strategy: FloatStrategy,
        threshold: f64,
    },
    NotNan,
}

impl ThresholdTest {
    pub fn select_comparison(self, encoding: &InputEncoding) -> Comparison {
        let accepts_every_key = self.threshold_key == encoding.key_range().max;
        if !encoding.is_float() {
            return self.select_integer_comparison(encoding, accepts_every_key);
        }
        let zero_result = self.threshold_key >= 0;
        let strategy = match self.missing_result {
            _ if accepts_every_key => return Comparison::NotNan,
            None => FloatStrategy::NeverNan,
            Some(result) if result == zero_result => FloatStrategy::NanAsZero,
            Some(_) if self.is_sign_known => FloatStrategy::KnownSign,
            Some(_) => FloatStrategy::ExplicitNanTest,
        };
        Comparison::Float { strategy, threshold: encoding.key_to_value(self.threshold_key) }
    }

    fn select_integer_comparison(
        self,
        encoding: &InputEncoding,
        accepts_every_key: bool,
    ) -> Comparison {
        let threshold = self.threshold_key;
        // The sentinel needs its own test only if, as a number, it would go the wrong way.
        let misrouted_sentinel = encoding
            .missing_sentinel(self.feature)
            .zip(self.missing_result)
            .filter(|&(sentinel, result)| (sentinel <= threshold) != result);
        match misrouted_sentinel {
            Some((sentinel, _)) if accepts_every_key => Comparison::NotSentinel { sentinel },
            Some((sentinel, true)) => Comparison::IntegerOrSentinel { threshold, sentinel },
            Some((sentinel, false)) => Comparison::IntegerExceptSentinel { threshold, sentinel },
            None => Comparison::Integer { threshold },
        }
    }
}
