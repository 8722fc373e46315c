//! The serialized form of a [`Feature`], and of the [`Input`] that refers to features by name.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::json_float::JsonFloat;
use crate::validate::InvalidModel;
use crate::{
    AffineQuantization, DateFormat, Feature, FeatureType, Input, InputType, Interval, Precision,
    TemporalType, ValueCoercion,
};

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(super) enum FeatureRecord {
    Number(NumericRecord),
    Category(CategoricalRecord),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NumericRecord {
    name: String,
    precision: Precision,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    range: Option<Interval<JsonFloat>>,
    #[serde(rename = "whole", default)]
    is_integer: bool,
    #[serde(rename = "gaps", default, skip_serializing_if = "std::ops::Not::not")]
    has_missing: bool,
    #[serde(rename = "reading", default, skip_serializing_if = "ValueCoercion::is_identity")]
    coercion: ValueCoercion,
    #[serde(rename = "time", default, skip_serializing_if = "Option::is_none")]
    temporal_type: Option<TemporalType>,
    #[serde(default, skip_serializing_if = "DateFormat::is_default")]
    date_format: DateFormat,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    missing_values: Vec<JsonFloat>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CategoricalRecord {
    name: String,
    categories: Vec<String>,
    #[serde(rename = "gaps", default, skip_serializing_if = "std::ops::Not::not")]
    has_missing: bool,
    #[serde(rename = "reading", default, skip_serializing_if = "ValueCoercion::is_identity")]
    coercion: ValueCoercion,
}

impl From<&Feature> for FeatureRecord {
    fn from(feature: &Feature) -> Self {
        let Feature { has_missing, coercion, temporal_type, date_format, .. } = *feature;
        let name = feature.name.clone();
        match feature.kind {
            FeatureType::Number { precision, range, is_integer } => {
                let shorten = |value: f64| JsonFloat(precision.shortest(value));
                Self::Number(NumericRecord {
                    name,
                    precision,
                    range: range.map(|range| range.map(shorten)),
                    is_integer,
                    has_missing,
                    coercion,
                    temporal_type,
                    date_format,
                    missing_values: feature.missing_values.iter().copied().map(shorten).collect(),
                })
            }
            FeatureType::Category(ref categories) => {
                let categories = categories.clone();
                Self::Category(CategoricalRecord { name, categories, has_missing, coercion })
            }
        }
    }
}

impl From<FeatureRecord> for Feature {
    fn from(record: FeatureRecord) -> Self {
        match record {
            FeatureRecord::Number(record) => {
                let NumericRecord { precision, is_integer, .. } = record;
                let round = |value: JsonFloat| precision.round(value.0);
                let range = record.range.map(|range| range.map(round));
                Self {
                    name: record.name,
                    kind: FeatureType::Number { precision, range, is_integer },
                    coercion: record.coercion,
                    has_missing: record.has_missing,
                    temporal_type: record.temporal_type,
                    date_format: record.date_format,
                    missing_values: record.missing_values.into_iter().map(round).collect(),
                }
            }
            FeatureRecord::Category(record) => Self {
                coercion: record.coercion,
                has_missing: record.has_missing,
                ..Self::category(record.name, record.categories)
            },
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an input")]
pub(super) struct InputRecord {
    #[serde(rename = "type")]
    kind: InputType,
    /// Features with the default quantization are omitted.
    #[serde(rename = "units", default)]
    quantizations: Vec<QuantizationRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a unit")]
struct QuantizationRecord {
    feature: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<f64>,
    #[serde(rename = "missing", skip_serializing_if = "Option::is_none")]
    missing_sentinel: Option<i64>,
}

impl InputRecord {
    pub fn new(input: &Input, features: &[Feature]) -> Self {
        let mut quantizations = Vec::new();
        for (feature, &quantization) in features.iter().zip(&input.quantizations) {
            if quantization != AffineQuantization::default() {
                quantizations.push(QuantizationRecord {
                    feature: feature.name.clone(),
                    scale: quantization.scale,
                    offset: Some(quantization.offset).filter(|&offset| offset != 0.0),
                    missing_sentinel: quantization.missing_sentinel,
                });
            }
        }
        Self { kind: input.kind, quantizations }
    }

    pub fn into_input(self, features: &[Feature]) -> Result<Input, InvalidModel> {
        let mut quantizations = vec![AffineQuantization::default(); features.len()];
        let names = features.iter().map(|feature| &feature.name);
        let mut unassigned: HashMap<_, _> = names.zip(&mut quantizations).collect();
        for QuantizationRecord { feature, scale, offset, missing_sentinel } in self.quantizations {
            let Some(quantization) = unassigned.remove(&feature) else {
                let reason = "it is not in `features`, or is in `input.units` twice";
                return Err(InvalidModel::new(reason).in_feature(&feature));
            };
            *quantization = AffineQuantization::new(scale, offset.unwrap_or(0.0), missing_sentinel);
        }
        Ok(Input::new(self.kind, quantizations))
    }
}
