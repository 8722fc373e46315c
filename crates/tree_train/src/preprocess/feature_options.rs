//! Resolves the options that name features.

use std::cell::LazyCell;

use tree_config::{OptionError, OptionValue};
use tree_data::{Column, ColumnData};
use tree_model::{Hint, InvalidParameter, NameIndex, Setting};

use super::target_encoding::is_high_cardinality;
use crate::Error;
use crate::config::{CategoryOrder, ModelKind, MonotonicDirection, Pruning, ResolvedParams};

/// The options of one feature.
#[derive(Clone, Default)]
pub(super) struct FeatureOptions<'a> {
    pub order: Option<&'a CategoryOrder>,
    pub is_target_encoded: bool,
    pub monotonic: Option<MonotonicDirection>,
}

/// Returns the options of each of `columns`.
pub(super) fn resolve_feature_options<'a>(
    columns: &[Column],
    params: &'a ResolvedParams,
) -> Result<Vec<FeatureOptions<'a>>, Error> {
    let cart = &params.cart;
    let names = LazyCell::new(|| NameIndex::from_columns(columns.iter().map(|it| &*it.name)));
    let find_feature = |parameter: &'static str, name: &str| {
        names.require(name, "feature").map_err(|error| Error::from_unknown_name(parameter, error))
    };
    let is_categorical =
        |index: usize| matches!(columns[index].values, ColumnData::Categories { .. });
    let find_categorical = |parameter: &'static str, name: &str| -> Result<usize, Error> {
        let index = find_feature(parameter, name)?;
        if is_categorical(index) {
            return Ok(index);
        }
        Err(InvalidParameter::new(parameter, name, "a categorical feature, not a numeric one")
            .into())
    };

    let mut features = vec![FeatureOptions::default(); columns.len()];
    // Without pruning by cross-validation, a single tree is what scikit-learn would grow.
    if params.pruning == Pruning::CrossValidation || params.model_kind != ModelKind::Tree {
        for (feature, column) in features.iter_mut().zip(columns) {
            feature.is_target_encoded = is_high_cardinality(&column.values);
        }
    }
    // By feature index, since two spellings may name one column.
    let mut unencoded_by = vec![None; columns.len()];
    for order in &cart.ordered {
        let index = find_categorical("ordered", &order.column)?;
        features[index].order = Some(order);
        features[index].is_target_encoded = false;
        unencoded_by[index] = Some("ordered");
    }
    for name in &cart.no_target_encode {
        let index = find_categorical("no_target_encode", name)?;
        features[index].is_target_encoded = false;
        unencoded_by[index] = Some("no_target_encode");
    }
    for name in &cart.target_encode {
        let index = find_categorical("target_encode", name)?;
        if let Some(other) = unencoded_by[index] {
            let setting = Setting::new("target_encode", name);
            let reason = "a feature has only one encoding";
            return Err(
                OptionError::from_conflict(setting, Setting::from_name(other), reason).into()
            );
        }
        features[index].is_target_encoded = true;
    }
    for constraint in &cart.monotonic {
        let index = find_feature("monotonic", &constraint.name)?;
        if is_categorical(index) && features[index].order.is_none() {
            let hint = Hint::set_parameter("ordered").with_purpose("to order its categories");
            let expected = "a numeric or ordinal feature";
            return Err(InvalidParameter::new("monotonic", constraint.to_text(), expected)
                .with_hint(hint)
                .into());
        }
        features[index].monotonic = Some(constraint.value);
    }
    Ok(features)
}
