//! The features of a scikit-learn model, and its splits on the codes of an `OrdinalEncoder`.

use serde_json::Value;
use tree_model::{Feature, Split, SplitCondition, ValueCoercion};

use super::schema::{Family, File};
use crate::categories::{make_categorical, route_category};
use crate::error::{Error, Result, get_element};
use crate::tree_builder::{RawSplit, decode_bitset};
use crate::{Warning, json, model_builder};

/// The split's bit set has the categories that go left.
const SPLIT_BITSET: u8 = 1;
/// The first word of the bit set is the seed of a hash, whose lowest bit sends a category left.
const SPLIT_HASH: u8 = 2;

/// A column of the matrix that the trees see.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub feature_index: usize,
    /// 0 for a numeric feature.
    category_count: u32,
    /// Whether the last code is `None`, and that is what an empty field represents.
    is_none_missing: bool,
}

/// The features, and their order in the matrix that the trees see.
pub(super) struct FeatureLayout {
    pub features: Vec<Feature>,
    pub warnings: Vec<Warning>,
    columns: Vec<Column>,
}

impl FeatureLayout {
    pub fn new(file: &File, family: Family) -> Result<Self> {
        let names = file.feature_names_in_.as_deref().unwrap_or_default();
        let feature_count = file.n_features_in_.unwrap_or(0);
        let mut features =
            model_builder::make_features(names, feature_count, "x", family.input_precision())?;
        let mut warnings = Vec::new();
        let mut columns: Vec<Column> = (0..feature_count)
            .map(|feature_index| Column {
                feature_index,
                category_count: 0,
                is_none_missing: false,
            })
            .collect();
        let mask = file.is_categorical_.as_deref().unwrap_or_default();
        let is_categorical = |column: &Column| mask.get(column.feature_index) == Some(&true);

        let categorical_columns = columns.iter_mut().filter(|column| is_categorical(column));
        for (list_index, (column, values)) in
            categorical_columns.zip(file.categories.iter().flatten()).enumerate()
        {
            let mut values = values.clone();
            let has_nan = match &file.has_nan {
                Some(has_nan) => get_element(has_nan, list_index, "has_nan")?,
                None => values.pop_if(|last| *last == "NaN").is_some(),
            };
            column.category_count = values.len() as u32;
            // The encoder passes NaN through as missing, but gives `None` the last code.
            let has_none = values.pop_if(|last| Value::is_null(last)).is_some();
            column.is_none_missing = has_none && !has_nan;
            let feature = &mut features[column.feature_index];
            let mut names: Vec<String> = values.iter().map(json::format_label).collect();
            if has_none && has_nan {
                let name = if names.iter().any(|name| name == "None") { "(None)" } else { "None" };
                warnings.push(Warning::NoneCategory {
                    feature: feature.name.clone(),
                    category: name.into(),
                });
                names.push(name.into());
            }
            let coercion = if column.is_none_missing {
                ValueCoercion::ExactOrLast
            } else {
                ValueCoercion::Identity
            };
            make_categorical(feature, names, coercion);
        }
        if family == Family::HistGradientBoosting {
            // This estimator's preprocessor moves the categorical columns to the front.
            columns.sort_by_key(|column| !is_categorical(column));
        }
        Ok(Self { features, warnings, columns })
    }

    pub fn get_column(&self, column_index: i64) -> Result<Column> {
        get_element(&self.columns, column_index, "the list of features")
    }
}

impl Column {
    pub fn make_split(self, split: RawSplit, kind: u8, bitset: &[u32; 8]) -> Result<Split> {
        let members: Box<[u32]> = match kind {
            SPLIT_BITSET => decode_bitset(bitset),
            SPLIT_HASH => (0..self.category_count)
                .filter(|code| hash_code(bitset[0] ^ code) & 1 == 1)
                .collect(),
            _ => return Err(Error::malformed(format!("a split has the unknown kind {kind}"))),
        };
        let mut split = split.with_condition(SplitCondition::InSet(members));
        if self.is_none_missing {
            // `None` becomes missing. Its code becomes the catch-all, which scikit-learn treats as
            // missing.
            let none_code = self.category_count - 1;
            let unseen_side = split.missing;
            split.missing = split.side(none_code.into());
            route_category(&mut split, none_code, unseen_side);
        }
        Ok(split)
    }
}

/// The `lowbias32` integer hash, with which extra trees divide categories.
fn hash_code(mut value: u32) -> u32 {
    for (shift, factor) in [(16, 0x7feb_352d), (15, 0x846c_a68b)] {
        value = (value ^ (value >> shift)).wrapping_mul(factor);
    }
    value ^ (value >> 16)
}
