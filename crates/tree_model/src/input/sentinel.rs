//! Chooses the integer that represents a missing value when the user gives none.

use super::quantization::AffineQuantization;
use crate::{Feature, FeatureType, Interval, ValueCoercion};

/// Returns the default sentinel of `feature` in the input type's `range`.
///
/// An integer that the feature already coerces to missing is preferred, because it needs no extra
/// code. Otherwise, a feature with missing training values gets an end of `range` that is unused.
pub(crate) fn choose_default_sentinel(
    feature: &Feature,
    quantization: &AffineQuantization,
    range: Interval<i64>,
) -> Option<i64> {
    let FeatureType::Number { precision, range: value_range, .. } = feature.kind else {
        return None;
    };
    let used = value_range.map(|values| values.map(|end| quantization.quantize(end, precision)));
    let is_unused =
        |&end: &i64| used.is_none_or(|used| used.min != end as f64 && used.max != end as f64);
    let ends = if range.min < 0 { [range.min, range.max] } else { [range.max, range.min] };
    find_missing_zero(feature, quantization, range)
        .or_else(|| find_quantized_missing_value(feature, quantization, range))
        .or_else(|| ends.into_iter().find(is_unused).filter(|_| feature.has_missing))
}

/// Returns the integer that represents 0, if the feature has [`ValueCoercion::ZeroIsMissing`].
pub(super) fn find_missing_zero(
    feature: &Feature,
    quantization: &AffineQuantization,
    range: Interval<i64>,
) -> Option<i64> {
    let zero = quantization.quantize(0.0, feature.precision());
    let is_missing = feature.coercion == ValueCoercion::ZeroIsMissing
        && quantization.dequantize(zero, feature.precision()).abs() <= ValueCoercion::NEAR_ZERO;
    Some(zero as i64).filter(|&zero| is_missing && range.contains(zero))
}

/// Returns the integer for the first of the feature's `missing_values` that has one.
fn find_quantized_missing_value(
    feature: &Feature,
    quantization: &AffineQuantization,
    range: Interval<i64>,
) -> Option<i64> {
    let precision = feature.precision();
    feature.missing_values.iter().find_map(|&value| {
        let quantized = quantization.quantize_threshold(value, precision, range);
        let is_exact = quantization.dequantize(quantized as f64, precision) == value;
        (quantized >= range.min && is_exact).then_some(quantized)
    })
}
