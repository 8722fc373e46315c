//! Affine quantization: the mapping between a feature's values and the integers that encode them.

use super::input_type::InputType;
use crate::{Feature, Hint, Interval, InvalidParameter, Precision};

/// The meaning of a feature's quantized values. The integer `q` represents `q × scale + offset`,
/// which is computed in f64 and rounded to the feature's precision.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AffineQuantization {
    /// The step between consecutive integers, which is positive. `None` means 1, and requires an
    /// integer-valued feature. An explicit scale allows values to be rounded.
    pub scale: Option<f64>,
    /// The value that the integer 0 represents.
    pub offset: f64,
    /// The integer that represents a missing value.
    pub missing_sentinel: Option<i64>,
}

impl AffineQuantization {
    /// Creates the quantization in which the integer `q` represents `q × scale + offset`.
    pub fn new(scale: Option<f64>, offset: f64, missing_sentinel: Option<i64>) -> Self {
        Self { scale, offset, missing_sentinel }
    }

    /// Returns the value that `quantized` represents, even if it is the missing sentinel.
    pub fn dequantize(&self, quantized: f64, precision: Precision) -> f64 {
        precision.round(quantized * self.scale.unwrap_or(1.0) + self.offset)
    }

    /// Returns the maximum value that is quantized to `quantized` or a lower integer.
    #[doc(hidden)]
    pub fn boundary(&self, quantized: f64, precision: Precision) -> f64 {
        let midpoint = self.dequantize(quantized + 0.5, precision);
        if midpoint < self.dequantize(quantized + 1.0, precision) {
            midpoint
        } else {
            self.dequantize(quantized, precision)
        }
    }

    /// Returns the integer that is nearest to `value`, and the lower one on a tie. The result may
    /// be outside the range of the input type.
    pub fn quantize(&self, value: f64, precision: Precision) -> f64 {
        let estimate = ((value - self.offset) / self.scale.unwrap_or(1.0)).round();
        let covers_value =
            |quantized: &f64| precision.round(value) <= self.boundary(*quantized, precision);
        let candidates = [estimate - 1.0, estimate, estimate + 1.0];
        // Adding 0 turns -0 into 0.
        candidates.into_iter().find(covers_value).unwrap_or(estimate) + 0.0
    }

    /// Returns the integer in `range` that is nearest to `value` and does not represent missing.
    pub(super) fn quantize_non_missing(
        &self,
        feature: &Feature,
        value: f64,
        range: Interval<f64>,
    ) -> f64 {
        let precision = feature.precision();
        let nearest = self.quantize(value, precision).clamp(range.min, range.max);
        let direction = if value < self.dequantize(nearest, precision) { -1.0 } else { 1.0 };
        let is_non_missing = |&quantized: &f64| {
            range.contains(quantized)
                && self.missing_sentinel != Some(quantized as i64)
                && !feature.coerce_value(self.dequantize(quantized, precision)).is_nan()
        };
        (0..=u16::MAX)
            .map(|distance| direction * f64::from(distance))
            .flat_map(|delta| [nearest + delta, nearest - delta])
            .find(is_non_missing)
            .unwrap_or(nearest)
    }

    /// Returns the maximum integer in `range` whose value is at most `threshold`, or
    /// `range.min - 1` if there is none.
    #[doc(hidden)]
    pub fn quantize_threshold(
        &self,
        threshold: f64,
        precision: Precision,
        range: Interval<i64>,
    ) -> i64 {
        let mut low = range.min - 1;
        let mut high = range.max + 1;
        while high - low > 1 {
            let middle = low.midpoint(high);
            if self.dequantize(middle as f64, precision) <= threshold {
                low = middle;
            } else {
                high = middle;
            }
        }
        low
    }

    /// Checks that the parameters are in range, and apply to `feature` with this `input` type.
    pub(crate) fn check_parameters(
        &self,
        feature: &Feature,
        input: InputType,
    ) -> Result<(), InvalidParameter> {
        let make_error = |name: &str, value: f64, expected: &str| {
            InvalidParameter::new(name, format!("{}={value}", feature.name), expected)
        };
        let (name, value) = match *self {
            Self { scale: Some(scale), .. } => ("scale", scale),
            Self { offset, .. } if offset != 0.0 => ("offset", offset),
            Self { missing_sentinel: Some(sentinel), .. } => ("missing_marker", sentinel as f64),
            _ => return Ok(()),
        };
        let Some(range) = input.integer_range() else {
            let expected = format!("no value, because it needs an integer input, not {input}");
            return Err(
                make_error(name, value, &expected).with_hint(Hint::set_value("input", "i16"))
            );
        };
        if feature.categories().is_some() {
            let expected = "a numeric feature, because a category is passed as its index";
            return Err(make_error(name, value, expected));
        }
        if let Some(scale) = self.scale.filter(|scale| !(1e-30..=1e25).contains(scale)) {
            return Err(make_error("scale", scale, "a number in [1e-30, 1e25]"));
        }
        if !(-1e30..=1e30).contains(&self.offset) {
            return Err(make_error("offset", self.offset, "a number in [-1e30, 1e30]"));
        }
        if let Some(sentinel) = self.missing_sentinel.filter(|&value| !range.contains(value)) {
            let Interval { min, max } = range;
            let expected = format!("an integer in [{min}, {max}] for the input {input}");
            return Err(make_error("missing_marker", sentinel as f64, &expected));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantize_threshold_matches_linear_search() {
        let quantization = AffineQuantization::new(Some(0.3), -7.0, None);
        let range = Interval::new(-128, 127);
        for threshold in (-500..500).map(|tenths| f64::from(tenths) / 10.0) {
            let is_left = |&quantized: &i64| {
                quantization.dequantize(quantized as f64, Precision::F32) <= threshold
            };
            let expected = (range.min..=range.max).rfind(is_left).unwrap_or(range.min - 1);
            assert_eq!(quantization.quantize_threshold(threshold, Precision::F32, range), expected);
        }
    }

    #[test]
    fn quantize_rounds_ties_down() {
        let quantization = AffineQuantization::new(Some(2.0), 0.0, None);
        let values = [-1.0, 1.0, 1.5, 3.0];
        let actual = values.map(|value| quantization.quantize(value, Precision::F64));
        assert_eq!(actual, [-1.0, 0.0, 1.0, 1.0]);
    }
}
