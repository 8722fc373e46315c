//! Checks that an input type can represent a feature's training values, and suggests a scale if
//! not.

use super::input_type::InputType;
use super::mismatch::{InputMismatch, MismatchKind};
use super::quantization::AffineQuantization;
use super::sentinel::find_missing_zero;
use crate::{Feature, FeatureType, Interval, Precision};

/// A scale and an optional offset with which a feature fits an integer type.
struct Suggestion {
    scale: f64,
    offset: Option<f64>,
}

/// Returns `None` if `input`, with `quantization`, can represent the training values of `feature`.
pub(crate) fn find_mismatch(
    feature: &Feature,
    quantization: &AffineQuantization,
    input: InputType,
) -> Option<InputMismatch> {
    let make_mismatch =
        |kind, range: Option<Interval<f64>>, suggestion: Option<Suggestion>| InputMismatch {
            feature: feature.name.clone(),
            range: range.map(|range| range.map(|end| feature.precision().shortest(end))),
            kind,
            suggested_scale: suggestion.as_ref().map(|suggestion| suggestion.scale),
            suggested_offset: suggestion.and_then(|suggestion| suggestion.offset),
        };
    let (range, is_integer) = match feature.kind {
        FeatureType::Number { range, is_integer, .. } => (range, is_integer),
        FeatureType::Category(ref names) => {
            let kind = MismatchKind::TooManyCategories { category_count: names.len() };
            let is_too_large = names.len() as i64 > input.integer_range()?.max;
            return is_too_large.then(|| make_mismatch(kind, None, None));
        }
    };
    let Some(integer_range) = input.integer_range() else {
        let is_narrowed = input == InputType::F32 && feature.precision() == Precision::F64;
        let needs_f64 = is_narrowed && exceeds_f32(range?, is_integer);
        return needs_f64.then(|| make_mismatch(MismatchKind::NeedsF64, range, None));
    };
    if let Some(expected) = find_missing_zero(feature, quantization, integer_range)
        && quantization.missing_sentinel != Some(expected)
    {
        return Some(make_mismatch(MismatchKind::SentinelIsNotZero { expected }, range, None));
    }
    let needs_scale = quantization.scale.is_none() && !is_integer;
    let Some(range) = range else {
        return needs_scale.then(|| make_mismatch(MismatchKind::UnknownRange, None, None));
    };
    let kind = check_quantized_range(feature, quantization, range, integer_range, needs_scale)?;
    let suggestion = match kind {
        MismatchKind::SentinelInRange { .. } => None,
        _ => suggest_scale(range, is_integer, integer_range, quantization.offset != 0.0),
    };
    Some(make_mismatch(kind, Some(range), suggestion))
}

/// Whether f32 would overflow in `range` or, for an integer-valued feature, skip integers.
fn exceeds_f32(range: Interval<f64>, is_integer: bool) -> bool {
    let limit = if is_integer { Precision::F32.max_exact_integer() } else { f32::MAX.into() };
    [range.min, range.max].iter().any(|end| end.is_finite() && end.abs() > limit)
}

fn check_quantized_range(
    feature: &Feature,
    quantization: &AffineQuantization,
    range: Interval<f64>,
    integer_range: Interval<i64>,
    needs_scale: bool,
) -> Option<MismatchKind> {
    let precision = feature.precision();
    let quantized = range.map(|end| quantization.quantize(end, precision));
    let fits =
        integer_range.min as f64 <= quantized.min && quantized.max <= integer_range.max as f64;
    let hides_value = |sentinel: f64| {
        quantized.contains(sentinel)
            && !feature.coerce_value(quantization.dequantize(sentinel, precision)).is_nan()
    };
    match quantization.missing_sentinel {
        _ if !fits => Some(MismatchKind::OutOfRange { integer_range }),
        Some(sentinel) if hides_value(sentinel as f64) => {
            Some(MismatchKind::SentinelInRange { sentinel })
        }
        _ if needs_scale => Some(MismatchKind::NotInteger),
        None if feature.has_missing => Some(MismatchKind::NoFreeSentinel),
        _ if quantized.min == quantized.max && range.min < range.max => {
            Some(MismatchKind::ScaleTooLarge)
        }
        _ => None,
    }
}

/// Returns the smallest scale of the form 1, 2 or 5 times a power of ten with which `range` fits
/// and leaves one integer for a missing value. An offset is suggested only if `range` would
/// otherwise use few of the integers, or if the feature already `has_offset`.
fn suggest_scale(
    range: Interval<f64>,
    is_integer: bool,
    integer_range: Interval<i64>,
    has_offset: bool,
) -> Option<Suggestion> {
    let Interval { min, max } = integer_range.map(|end| end as f64);
    let usable =
        if min < 0.0 { Interval::new(min + 1.0, max) } else { Interval::new(min, max - 1.0) };
    // A scale below the resolution of f32 would add no information.
    let min_scale = if is_integer { 1.0 } else { range.min.abs().max(range.max.abs()) * 2e-7 };
    // Parsing gives the nearest f64 to each decimal number, which then prints without noise.
    let parse = |text: String| text.parse::<f64>().unwrap_or(0.0);
    let scales = (-30..25)
        .flat_map(|exponent| [1, 2, 5].map(|digit| parse(format!("{digit}e{exponent}"))))
        .filter(|&scale| scale >= min_scale);
    let fits = |scale: f64, offset: f64| {
        let quantized = range.map(|end| ((end - offset) / scale).round());
        quantized.min >= usable.min && quantized.max <= usable.max
    };
    let compute_offset =
        |scale: f64| parse(format!("{:.11e}", ((range.min / scale).floor() - usable.min) * scale));
    let shifted_scale = scales.clone().find(|&scale| fits(scale, compute_offset(scale)))?;
    // Integers that are exact with an offset are not rounded to avoid that offset.
    let max_scale = if is_integer && shifted_scale == 1.0 {
        1.0
    } else {
        (3.0 * shifted_scale).max((range.max - range.min) / 1000.0)
    };
    let mut unshifted_scales = scales.take_while(|&scale| scale <= max_scale && !has_offset);
    Some(match unshifted_scales.find(|&scale| fits(scale, 0.0)) {
        Some(scale) => Suggestion { scale, offset: None },
        None => Suggestion { scale: shifted_scale, offset: Some(compute_offset(shifted_scale)) },
    })
}
