//! Rows that lie in given feature domains, and the self-test that is made of such rows.

use tree_model::{FeatureType, Interval, Model};

use super::input_encoding::InputEncoding;
use super::packed_array::PackedArray;
use super::range_analysis::{Domain, PresentValues, RangeAnalysis, Visit};
use crate::ir::ScalarType;

const MAX_SELF_TEST_ROWS: usize = 8;

/// Returns a value in `domain`. For a number, `variant` cycles through the maximum, the minimum,
/// and the value nearest to the middle of the training range.
pub(super) fn pick_value(
    domain: &Domain,
    feature: usize,
    encoding: &InputEncoding,
    variant: usize,
) -> f64 {
    match &domain.present {
        _ if !domain.has_present_values() => encoding.missing_value(feature).unwrap_or(0.0),
        PresentValues::Categories(codes) => codes[variant % codes.len()].into(),
        &PresentValues::Keys(Interval { min, max }) => {
            let typical_key = match encoding.features[feature].kind {
                FeatureType::Number { range: Some(range), .. } => {
                    let midpoint = range.min.max(f64::MIN).midpoint(range.max.min(f64::MAX));
                    encoding.threshold_key(feature, midpoint)
                }
                _ => 0,
            };
            let key = [max, min, typical_key.clamp(min, max)][variant % 3];
            let is_missing = encoding.find_missing_range(feature, key).is_some();
            encoding.key_to_value(if is_missing { min } else { key })
        }
    }
}

/// Returns a row in which each feature's value is in its domain.
pub(super) fn pick_row(domains: &[Domain], encoding: &InputEncoding, variant: usize) -> Vec<f64> {
    (domains.iter().enumerate())
        .map(|(feature, domain)| pick_value(domain, feature, encoding, variant + feature))
        .collect()
}

/// Returns `row` with the lowest marker of each feature that has one, or `None` if no feature has.
fn make_marker_row(row: &[f64], encoding: &InputEncoding) -> Option<Vec<f64>> {
    let mut marker_row = None;
    for feature in 0..row.len() {
        if let Some(keys) = encoding.find_marker_keys(feature).first() {
            marker_row.get_or_insert_with(|| row.to_vec())[feature] =
                encoding.key_to_value(keys.min);
        }
    }
    marker_row
}

/// A few rows that are spread over the leaves of the first tree, and the interpreter's predictions.
pub(crate) struct SelfTest {
    pub row_count: usize,
    /// The rows, concatenated.
    pub rows: PackedArray,
    /// For each row, the class index or the bits of the value.
    pub predictions: PackedArray,
}

impl SelfTest {
    pub fn new(model: &Model, encoding: &InputEncoding) -> Self {
        let stride = model.tree().leaves().div_ceil(MAX_SELF_TEST_ROWS);
        let mut rows: Vec<Vec<f64>> = Vec::new();
        let mut leaf_index = 0_usize;
        RangeAnalysis::new(encoding).traverse(model.tree(), |visit, domains| {
            if let Visit::Leaf(_) = visit {
                if leaf_index.is_multiple_of(stride) {
                    rows.push(pick_row(domains, encoding, leaf_index));
                }
                leaf_index += 1;
            }
        });
        if let Some(marker_row) = make_marker_row(&rows[0], encoding) {
            rows.truncate(MAX_SELF_TEST_ROWS - 1);
            rows.push(marker_row);
        }
        let target = &model.schema().target;
        let float_type = ScalarType::Float(target.precision);
        let predict = |row: &Vec<f64>| {
            let values = encoding.input.decode_row(encoding.features, row);
            match model.predict_class(&values) {
                Some(class) => class as u64,
                None => float_type.encode(model.predict_values(&values)[0]),
            }
        };
        let predictions: Vec<u64> = rows.iter().map(predict).collect();
        let prediction_type =
            if target.classes.is_some() { ScalarType::U16 } else { float_type.to_unsigned() };
        let value_type = encoding.value_type();
        let values: Vec<u64> =
            rows.iter().flatten().map(|&value| value_type.encode(value)).collect();
        Self {
            row_count: rows.len(),
            rows: PackedArray::new(value_type, &values),
            predictions: PackedArray::new(prediction_type, &predictions),
        }
    }
}
