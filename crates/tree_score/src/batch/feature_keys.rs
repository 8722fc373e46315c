//! Order-preserving integer keys for feature values.
//!
//! Comparing a key with the key of a threshold gives the same result as comparing the values. Every
//! missing value has the key [`MISSING_KEY`].

use fearless_simd::{f32x16, i32x16, prelude::*};
use tree_model::flat_tree::MISSING_KEY;
use tree_model::{Feature, Float, Model, Precision, SplitCondition, ValueCoercion};

use super::tile::STRIP_ROWS;

/// The column index of a feature that no split uses.
const UNUSED_COLUMN: u32 = u32::MAX;
/// The number of values that are encoded together.
const LANE_COUNT: usize = 16;

/// How a coerced value maps to its key.
enum KeyEncoding {
    /// The key is the `f32` bit pattern, converted from sign-magnitude to two's complement.
    FloatBits,
    /// The key is the number of these sorted thresholds that are below the `f64` value.
    ThresholdRank(Vec<f64>),
    /// The key is the category index, if that is below `category_count`.
    CategoryIndex { category_count: usize },
}

/// Computes the keys of one feature.
pub(crate) struct KeyEncoder {
    /// The index of the feature in a row.
    pub feature: usize,
    encoding: KeyEncoding,
    coercion: ValueCoercion,
    missing_values: Box<[f64]>,
}

/// The encoders of the features that a model uses. Each one fills a column of keys.
pub(crate) struct KeyColumns {
    /// The encoder of each column.
    pub encoders: Vec<KeyEncoder>,
    /// The column of each feature, or [`UNUSED_COLUMN`].
    column_indices: Vec<u32>,
}

impl KeyColumns {
    /// Creates the encoders for rows whose values have at most `input_precision`.
    pub fn new(model: &Model, input_precision: Precision) -> Self {
        let features = &model.schema().features;
        let mut encoders = Vec::new();
        let mut column_indices = vec![UNUSED_COLUMN; features.len()];
        for split in model.splits() {
            let feature = split.feature as usize;
            if column_indices[feature] == UNUSED_COLUMN {
                column_indices[feature] = encoders.len() as u32;
                encoders.push(KeyEncoder::new(feature, &features[feature], input_precision));
            }
            let encoder = &mut encoders[column_indices[feature] as usize];
            if let KeyEncoding::ThresholdRank(thresholds) = &mut encoder.encoding
                && let SplitCondition::LessEqual(threshold) = split.test
            {
                thresholds.push(threshold);
            }
        }
        // In feature order, adjacent columns read from the same cache line of a row.
        encoders.sort_by_key(|encoder| encoder.feature);
        for (encoder, column) in encoders.iter_mut().zip(0..) {
            column_indices[encoder.feature] = column;
            if let KeyEncoding::ThresholdRank(thresholds) = &mut encoder.encoding {
                thresholds.sort_by(f64::total_cmp);
                thresholds.dedup();
            }
        }
        Self { encoders, column_indices }
    }

    pub fn column_count(&self) -> usize {
        self.encoders.len()
    }

    /// The column that holds the keys of `feature`, which a split must use.
    pub fn column_index(&self, feature: usize) -> u32 {
        self.column_indices[feature]
    }

    /// Whether every used feature is an `f32` without coercion or missing markers.
    pub fn are_all_raw_f32(&self) -> bool {
        self.encoders.iter().all(|encoder| {
            matches!(encoder.encoding, KeyEncoding::FloatBits) && encoder.has_identity_coercion()
        })
    }

    /// Returns the largest key of `feature` whose value is `<= threshold`.
    pub fn encode_threshold(&self, feature: usize, threshold: f64) -> i32 {
        match &self.encoders[self.column_indices[feature] as usize].encoding {
            KeyEncoding::FloatBits => {
                let rounded = threshold as f32;
                encode_f32(rounded) - i32::from(f64::from(rounded) > threshold)
            }
            encoding => encoding.encode_value(threshold),
        }
    }

    /// Returns the key of a value of `feature`, or 0 for an unused feature. A traversal reads feature
    /// 0 at every leaf, even if no split uses it.
    #[inline(always)]
    pub fn encode_value(&self, feature: usize, value: f64) -> i32 {
        let encoder = self.encoders.get(self.column_indices[feature] as usize);
        encoder.map_or(0, |encoder| encoder.encode_value(value))
    }
}

impl KeyEncoder {
    fn new(index: usize, feature: &Feature, input_precision: Precision) -> Self {
        let is_f32 = input_precision.min(feature.precision()) == Precision::F32;
        let encoding = match feature.categories() {
            Some(names) => KeyEncoding::CategoryIndex { category_count: names.len() },
            None if is_f32 => KeyEncoding::FloatBits,
            None => KeyEncoding::ThresholdRank(Vec::new()),
        };
        Self {
            feature: index,
            encoding,
            coercion: feature.coercion,
            missing_values: feature.missing_values.as_slice().into(),
        }
    }

    /// The number of categories, or `None` for a numeric feature.
    pub fn category_count(&self) -> Option<usize> {
        match self.encoding {
            KeyEncoding::CategoryIndex { category_count } => Some(category_count),
            KeyEncoding::FloatBits | KeyEncoding::ThresholdRank(_) => None,
        }
    }

    /// Writes the keys of at most [`STRIP_ROWS`] `values`.
    #[inline(always)]
    pub fn encode_strip<S: Simd, T: Float>(&self, simd: S, values: &[T], keys: &mut [i32]) {
        let mut buffer;
        let coerced_values = if self.has_identity_coercion() {
            values
        } else {
            buffer = [T::default(); STRIP_ROWS];
            for (coerced, &value) in buffer.iter_mut().zip(values) {
                *coerced = T::from_f64(self.coerce_value(value.into()));
            }
            // A separate pass for each marker has no branch, so it vectorizes.
            for &marker in &self.missing_values {
                for value in &mut buffer[..values.len()] {
                    *value = if (*value).into() == marker { T::from_f64(f64::NAN) } else { *value };
                }
            }
            &buffer[..values.len()]
        };
        self.encoding.encode_values(simd, coerced_values, keys);
    }

    #[inline(always)]
    fn encode_value(&self, value: f64) -> i32 {
        let value = self.coerce_value(value);
        if self.missing_values.contains(&value) {
            MISSING_KEY
        } else {
            self.encoding.encode_value(value)
        }
    }

    /// Whether NaN is the only missing value, and coercion changes no value.
    #[inline(always)]
    fn has_identity_coercion(&self) -> bool {
        self.coercion == ValueCoercion::Identity && self.missing_values.is_empty()
    }

    #[inline(always)]
    fn coerce_value(&self, value: f64) -> f64 {
        let coercion = self.coercion;
        match self.encoding {
            KeyEncoding::FloatBits => coercion.apply(Precision::F32.round(value), 0),
            KeyEncoding::ThresholdRank(_) => coercion.apply(value, 0),
            KeyEncoding::CategoryIndex { category_count } => coercion.apply(value, category_count),
        }
    }
}

impl KeyEncoding {
    #[inline(always)]
    fn encode_value<T: Float>(&self, value: T) -> i32 {
        match self {
            Self::FloatBits => encode_f32(f32::from_f64(value.into())),
            Self::ThresholdRank(_) if value.into().is_nan() => MISSING_KEY,
            Self::ThresholdRank(thresholds) => {
                thresholds.partition_point(|&threshold| threshold < value.into()) as i32
            }
            Self::CategoryIndex { category_count } => encode_category(value, *category_count),
        }
    }

    #[inline(always)]
    fn encode_values<S: Simd, T: Float>(&self, simd: S, values: &[T], keys: &mut [i32]) {
        let mut encoded_count = 0;
        for (values, keys) in values.as_chunks().0.iter().zip(keys.as_chunks_mut().0) {
            let Self::FloatBits = self else { break };
            *keys = encode_f32_lanes(simd, values);
            encoded_count += LANE_COUNT;
        }
        let remaining = keys.iter_mut().zip(values).skip(encoded_count);
        match *self {
            Self::CategoryIndex { category_count } => remaining.for_each(
                #[inline(always)]
                |(key, &value)| *key = encode_category(value, category_count),
            ),
            Self::ThresholdRank(ref thresholds) => {
                for (values, keys) in values.chunks(LANE_COUNT).zip(keys.chunks_mut(LANE_COUNT)) {
                    rank_interleaved(thresholds, values, keys);
                }
            }
            Self::FloatBits => remaining.for_each(|(key, &value)| *key = self.encode_value(value)),
        }
    }
}

/// Returns the key of `value`. Positive and negative zero have the same key.
#[inline(always)]
fn encode_f32(value: f32) -> i32 {
    let magnitude = value.abs().to_bits() as i32;
    let key = if value.is_sign_negative() { -magnitude } else { magnitude };
    if value.is_nan() { MISSING_KEY } else { key }
}

/// The vector form of [`encode_f32`].
#[inline(always)]
fn encode_f32_lanes<S: Simd, T: Float>(simd: S, values: &[T; LANE_COUNT]) -> [i32; LANE_COUNT] {
    let values = f32x16::from_fn(
        simd,
        #[inline(always)]
        |lane| f32::from_f64(values[lane].into()),
    );
    let magnitudes = values.abs().bitcast::<i32x16<S>>();
    let keys = values.bitcast::<i32x16<S>>().simd_lt(0).select(-magnitudes, magnitudes);
    values.is_nan().select(i32x16::splat(simd, MISSING_KEY), keys).into()
}

/// Returns `value` if it is an integer in `0..category_count`, and otherwise [`MISSING_KEY`].
#[inline(always)]
fn encode_category<T: Float>(value: T, category_count: usize) -> i32 {
    // Adding 2^23 leaves a small integer in the low mantissa bits. A cast would not vectorize.
    const ROUNDING_BIAS: f32 = 8_388_608.0;
    let biased = f32::from_f64(value.into()) + ROUNDING_BIAS;
    let index = biased.to_bits().wrapping_sub(ROUNDING_BIAS.to_bits());
    let is_integer = T::from_f64((biased - ROUNDING_BIAS).into()) == value;
    if (index < category_count as u32) & is_integer { index as i32 } else { MISSING_KEY }
}

/// Writes the rank among `thresholds` of at most [`LANE_COUNT`] `values`. The binary searches are
/// interleaved, so that each load does not have to wait for the previous one.
#[inline(always)]
fn rank_interleaved<T: Float>(thresholds: &[f64], values: &[T], keys: &mut [i32]) {
    let mut lanes = [0.0; LANE_COUNT];
    let mut ranks = [0; LANE_COUNT];
    let mut candidate_count = thresholds.len() + 1;
    lanes.iter_mut().zip(values).for_each(|(lane, &value)| *lane = value.into());
    while let half @ 1.. = candidate_count / 2
        && let Some(last_index) = thresholds.len().checked_sub(1)
    {
        for (rank, value) in ranks.iter_mut().zip(lanes) {
            *rank += half * usize::from(thresholds[last_index.min(*rank + half - 1)] < value);
        }
        candidate_count -= half;
    }
    for ((key, rank), value) in keys.iter_mut().zip(ranks).zip(&lanes[..values.len()]) {
        *key = if value.is_nan() { MISSING_KEY } else { rank as i32 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn f32_keys_preserve_order() {
        let values =
            [f32::NEG_INFINITY, f32::MIN, -1.0, -1e-45, -0.0, 0.0, 1e-45, 1.0, f32::INFINITY];
        for left in values {
            for right in values {
                let key_order = encode_f32(left).cmp(&encode_f32(right));
                assert_eq!(Some(key_order), left.partial_cmp(&right), "{left} and {right}");
            }
        }
        assert_eq!(encode_f32(-f32::NAN), MISSING_KEY);
    }

    #[test]
    fn category_keys_accept_only_valid_indices() {
        assert_eq!([0.0, -0.0, 2.0].map(|value: f64| encode_category(value, 3)), [0, 0, 2]);
        for value in [3.0, -1.0, 0.5, 1.0 + f64::EPSILON, 1e30, f64::NAN] {
            assert_eq!(encode_category(value, 3), MISSING_KEY, "{value}");
        }
    }

    #[test]
    fn interleaved_ranks_match_binary_search() {
        let values: Vec<f64> = (-2..13).map(|index| f64::from(index) * 0.75).collect();
        for threshold_count in 0..10 {
            let thresholds: Vec<f64> = (0..threshold_count).map(f64::from).collect();
            let mut keys = vec![-1; values.len()];
            rank_interleaved(&thresholds, &values, &mut keys);
            let encoding = KeyEncoding::ThresholdRank(thresholds);
            assert!(values.iter().map(|&value| encoding.encode_value(value)).eq(keys));
        }
    }
}
