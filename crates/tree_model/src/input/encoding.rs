//! Converts between rows of feature values and the rows that generated code takes.

use super::input_type::InputType;
use super::quantization::AffineQuantization;
use crate::{Feature, Precision};

/// The input of generated code. A category is always passed as its index.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Input {
    /// The element type of a row.
    pub kind: InputType,
    /// One for each feature. With a floating-point type, all are the default.
    pub quantizations: Vec<AffineQuantization>,
}

impl Input {
    /// Creates an input of type `kind`, with one quantization for each feature.
    pub fn new(kind: InputType, quantizations: Vec<AffineQuantization>) -> Self {
        Self { kind, quantizations }
    }

    /// Converts a row for generated code to the equivalent row for the interpreter.
    pub fn decode_row(&self, features: &[Feature], encoded: &[f64]) -> Vec<f64> {
        self.map_row(features, encoded, Self::decode_value)
    }

    /// Converts a row for the interpreter to the nearest row for generated code. Integers are
    /// clamped to the range of the type, and avoid the missing sentinel. A missing number becomes
    /// the minimum integer if its feature has no sentinel.
    pub fn encode_row(&self, features: &[Feature], values: &[f64]) -> Vec<f64> {
        self.map_row(features, values, Self::encode_value)
    }

    fn map_row(
        &self,
        features: &[Feature],
        row: &[f64],
        convert: impl Fn(&Self, &Feature, &AffineQuantization, f64) -> f64,
    ) -> Vec<f64> {
        let elements = features.iter().zip(&self.quantizations).zip(row);
        elements
            .map(|((feature, quantization), &value)| convert(self, feature, quantization, value))
            .collect()
    }

    fn decode_value(&self, feature: &Feature, quantization: &AffineQuantization, raw: f64) -> f64 {
        match feature.categories() {
            _ if self.kind.integer_range().is_none() => raw,
            _ if quantization.missing_sentinel == Some(raw as i64) => f64::NAN,
            Some(names) if raw == names.len() as f64 => f64::NAN,
            Some(_) => raw,
            None => quantization.dequantize(raw, feature.precision()),
        }
    }

    fn encode_value(
        &self,
        feature: &Feature,
        quantization: &AffineQuantization,
        value: f64,
    ) -> f64 {
        let Some(range) = self.kind.integer_range() else {
            let is_f32 = self.kind == InputType::F32;
            let rounded = if is_f32 { Precision::F32.round(value) } else { value };
            // An f64 marker that f32 cannot represent would become an ordinary number.
            let is_marker_lost = feature.missing_values.contains(&value) && rounded != value;
            return if is_marker_lost { f64::NAN } else { rounded };
        };
        let value = feature.coerce_value(value);
        match feature.categories() {
            // `min` ignores NaN, so a missing category becomes the index after the last.
            Some(names) => value.min(names.len() as f64),
            None if value.is_nan() => quantization.missing_sentinel.unwrap_or(range.min) as f64,
            None => quantization.quantize_non_missing(feature, value, range.map(|end| end as f64)),
        }
    }
}
