//! The representation of a row's feature values, and their order-preserving integer keys.
//!
//! A quantized value is its own key. A float's key is its bits without the sign, negated if the
//! float is negative. Thresholds become keys too, so that every later pass compares only integers.

use tree_model::{
    AffineQuantization, Feature, Input, InputType, Interval, Precision, Schema, ValueCoercion,
};

use super::markers::{KeyRange, MarkerSet, MarkerSets, merge_ranges};
use crate::ir::ScalarType;

/// With this many unused features, `predict` copies only the used fields of its `Input`. With
/// fewer, Rust's routine that clears the row would cost more flash than the skipped fields.
const MIN_SKIPPED_FIELDS: usize = 32;

/// A step of an imported feature's [`ValueCoercion`], which is applied to a copy of the row.
#[derive(Clone, Copy)]
pub(crate) enum Coercion {
    /// A float whose magnitude has at most this key becomes NaN.
    NearZeroToMissing { max_key: i64 },
    /// A float is rounded toward zero.
    Truncate,
    /// A positive float is rounded toward zero.
    TruncateIfPositive,
    /// A value that is neither missing nor a category index becomes the last category.
    UnknownToLast { category_count: usize },
}

pub(crate) struct InputEncoding<'a> {
    pub features: &'a [Feature],
    pub input: Input,
    /// The coercions of the used features, in order, each with its feature's index.
    pub coercions: Vec<(usize, Coercion)>,
    /// The markers of the used features.
    pub marker_sets: MarkerSets,
    /// The features that `predict` copies from its `Input` to a row; `None` if it copies all.
    pub copied_features: Option<Vec<usize>>,
    /// For each feature, the keys that count as missing.
    missing_keys: Vec<Vec<KeyRange>>,
    /// Whether the model or an option set the input type. If not, it is the widest feature
    /// precision.
    has_explicit_type: bool,
}

impl<'a> InputEncoding<'a> {
    /// `is_used` says for each feature whether a split tests it.
    pub fn new(schema: &'a Schema, explicit_input: Option<Input>, is_used: &[bool]) -> Self {
        let feature_count = schema.features.len();
        let make_default_input = || {
            let quantizations = vec![AffineQuantization::default(); feature_count];
            Input::new(schema.row_precision().into(), quantizations)
        };
        // The table layouts load feature 0 for a tree that has no split.
        let copied_features: Vec<usize> =
            (0..feature_count).filter(|&feature| feature == 0 || is_used[feature]).collect();
        let skips_fields = feature_count - copied_features.len() >= MIN_SKIPPED_FIELDS;
        let mut encoding = Self {
            features: &schema.features,
            has_explicit_type: explicit_input.is_some(),
            input: explicit_input.unwrap_or_else(make_default_input),
            coercions: Vec::new(),
            marker_sets: MarkerSets::default(),
            copied_features: skips_fields.then_some(copied_features),
            missing_keys: Vec::new(),
        };
        encoding.coercions = (0..feature_count)
            .filter(|&feature| is_used[feature])
            .flat_map(|feature| encoding.list_coercions(feature).map(move |step| (feature, step)))
            .collect();
        let find_marker_set = |feature: usize| {
            let missing_value = encoding.missing_value(feature).filter(|_| is_used[feature])?;
            MarkerSet::new(
                &encoding.find_marker_keys(feature),
                missing_value,
                encoding.value_type(),
            )
        };
        encoding.marker_sets = (0..feature_count).map(find_marker_set).collect();
        encoding.missing_keys =
            (0..feature_count).map(|feature| encoding.find_missing_keys(feature)).collect();
        encoding
    }

    fn list_coercions(&self, feature_index: usize) -> impl Iterator<Item = Coercion> + use<> {
        let feature = &self.features[feature_index];
        let float_coercion = match feature.coercion {
            _ if !self.is_float() => None,
            ValueCoercion::ZeroIsMissing => Some(Coercion::NearZeroToMissing {
                max_key: self.threshold_key(feature_index, ValueCoercion::NEAR_ZERO),
            }),
            ValueCoercion::Truncated => Some(Coercion::Truncate),
            ValueCoercion::TruncatedOrLast => Some(Coercion::TruncateIfPositive),
            _ => None,
        };
        let catch_all = feature
            .categories()
            .filter(|_| feature.coercion.has_catch_all())
            .map(|names| Coercion::UnknownToLast { category_count: names.len() });
        float_coercion.into_iter().chain(catch_all)
    }

    /// The element type of a row.
    pub fn value_type(&self) -> ScalarType {
        match self.input.kind {
            InputType::F32 => ScalarType::F32,
            InputType::F64 => ScalarType::F64,
            InputType::I32 => ScalarType::I32,
            InputType::I16 => ScalarType::I16,
            InputType::U16 => ScalarType::U16,
            InputType::I8 => ScalarType::I8,
            InputType::U8 => ScalarType::U8,
        }
    }

    pub fn is_float(&self) -> bool {
        self.value_type().is_float()
    }

    /// The type of a numeric feature's field in `Input`.
    pub fn field_type(&self, feature: usize) -> ScalarType {
        if self.has_explicit_type {
            self.value_type()
        } else {
            ScalarType::Float(self.features[feature].precision())
        }
    }

    /// The keys of all values other than NaN.
    pub fn key_range(&self) -> KeyRange {
        self.input.kind.integer_range().unwrap_or_else(|| {
            let max = self.float_to_key(f64::INFINITY);
            Interval { min: -max, max }
        })
    }

    /// The quantized value that an integer input reserves for a missing value of `feature`.
    pub fn missing_sentinel(&self, feature: usize) -> Option<i64> {
        self.input.quantizations[feature].missing_sentinel
    }

    /// Returns the sentinel if every numeric feature has the same one.
    pub fn find_common_sentinel(&self) -> Option<i64> {
        let mut sentinels = (0..self.features.len())
            .filter(|&feature| self.features[feature].categories().is_none())
            .map(|feature| self.missing_sentinel(feature));
        sentinels.next().filter(|&first| sentinels.all(|sentinel| sentinel == first))?
    }

    /// The value in a row that represents a missing value of `feature`, if there is one.
    pub fn missing_value(&self, feature: usize) -> Option<f64> {
        match self.features[feature].categories() {
            _ if self.is_float() => Some(f64::NAN),
            Some(names) => Some(names.len() as f64),
            None => self.missing_sentinel(feature).map(|sentinel| sentinel as f64),
        }
    }

    /// Returns the keys whose value, in the feature's precision, is `value`. There are none if the
    /// input cannot represent it, and several if the input is finer than the feature.
    pub fn find_keys_of_value(&self, feature: usize, value: f64) -> Option<KeyRange> {
        let previous_value = match self.features[feature].precision() {
            Precision::F32 => (value as f32).next_down().into(),
            Precision::F64 => value.next_down(),
        };
        let min = self.threshold_key(feature, previous_value) + 1;
        let max = self.threshold_key(feature, value);
        (min <= max).then_some(Interval { min, max })
    }

    /// Returns the keys of the feature's `missing_values`.
    pub fn find_marker_keys(&self, feature: usize) -> Vec<KeyRange> {
        let values = self.features[feature].missing_values.iter();
        merge_ranges(values.filter_map(|&value| self.find_keys_of_value(feature, value)))
    }

    fn find_missing_keys(&self, feature: usize) -> Vec<KeyRange> {
        let is_zero_missing =
            self.is_float() && self.features[feature].coercion == ValueCoercion::ZeroIsMissing;
        let near_zero = is_zero_missing
            .then(|| self.threshold_key(feature, ValueCoercion::NEAR_ZERO))
            .map(|max| Interval { min: -max, max });
        let sentinel = self.missing_sentinel(feature).map(|key| Interval { min: key, max: key });
        merge_ranges(self.find_marker_keys(feature).into_iter().chain(near_zero).chain(sentinel))
    }

    /// Returns the range of missing keys that contains `key`.
    pub fn find_missing_range(&self, feature: usize, key: i64) -> Option<KeyRange> {
        let mut ranges = self.missing_keys[feature].iter().copied();
        ranges.find(|range| (range.min..=range.max).contains(&key))
    }

    fn float_to_key(&self, value: f64) -> i64 {
        let magnitude = self.value_type().encode(value.abs()) as i64;
        if value < 0.0 { -magnitude } else { magnitude }
    }

    /// Returns the value in a row that has this key.
    pub fn key_to_value(&self, key: i64) -> f64 {
        let magnitude = self.value_type().decode_float(key.unsigned_abs());
        magnitude.map_or(key as f64, |magnitude| magnitude.copysign(key as f64))
    }

    /// Returns the greatest key that `threshold` sends left. It may be below the least key.
    pub fn threshold_key(&self, feature: usize, threshold: f64) -> i64 {
        let feature_precision = self.features[feature].precision();
        match self.value_type().precision() {
            None => self.input.quantizations[feature].quantize_threshold(
                threshold,
                feature_precision,
                self.key_range(),
            ),
            Some(row_precision) if feature_precision < row_precision => {
                self.float_to_key(widen_threshold(threshold as f32))
            }
            Some(row_precision) => {
                self.float_to_key(threshold) - i64::from(row_precision.round(threshold) > threshold)
            }
        }
    }
}

/// Returns the greatest f64 that rounds to at most `threshold`, so that an f64 row needs no
/// rounding.
fn widen_threshold(threshold: f32) -> f64 {
    if threshold == f32::INFINITY {
        return f64::INFINITY;
    }
    // Rounding treats infinity as 2^128, the number that would follow the greatest f32.
    let overflow = f64::from(f32::MAX) + f64::from(f32::MAX - f32::MAX.next_down());
    let [lower, upper] =
        [threshold, threshold.next_up()].map(|bound| f64::from(bound).clamp(-overflow, overflow));
    let midpoint = lower.midpoint(upper);
    if midpoint as f32 <= threshold { midpoint } else { midpoint.next_down() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widened_threshold_is_the_last_f64_that_rounds_to_it() {
        let odd_mantissa = 1.0_f32.next_up();
        for threshold in [0.0, 1e-45, -0.1, 1.0, odd_mantissa, f32::MAX, f32::NEG_INFINITY] {
            let widened = widen_threshold(threshold);
            assert!(widened as f32 <= threshold && widened.next_up() as f32 > threshold);
        }
    }
}
