//! Quantization-aware training: for an integer input, features are rounded to the values that the
//! integers represent before any tree is grown.

use std::borrow::Cow;

use rayon::prelude::*;
use tree_config::Named;
use tree_data::{Column, ColumnData, Dataset, Table};
use tree_model::{
    AffineQuantization, Feature, FeatureType, Input, InputOptions, Model, Precision, Split,
    SplitCondition,
};

use crate::Error;
use crate::config::Cart;

/// A data set as the generated code's input represents it.
pub(crate) struct QuantizedDataset<'a> {
    pub data: Cow<'a, Dataset>,
    input: Option<Input>,
}

impl<'a> QuantizedDataset<'a> {
    pub fn new(cart: &Cart, data: &'a Dataset) -> Result<Self, Error> {
        let options = InputOptions {
            kind: cart.input,
            scales: to_pairs(&cart.scale),
            offsets: to_pairs(&cart.offset),
            markers: to_pairs(&cart.missing_marker),
        };
        if options == InputOptions::default() {
            return Ok(Self { data: Cow::Borrowed(data), input: None });
        }
        let input = options.resolve(None, &describe_features(data)?, |_| true)?;
        let Some(integer_input) = input.as_ref().filter(|input| is_integer(input)) else {
            return Ok(Self { data: Cow::Borrowed(data), input });
        };
        let columns = data.features().columns().par_iter().zip(&integer_input.quantizations);
        let rounded = columns.map(|(column, quantization)| round_column(column, quantization));
        let table = Table::new(rounded.collect())?.with_metadata_of(data.features());
        Ok(Self { data: Cow::Owned(data.with_features(table)?), input })
    }

    /// Attaches the input to a `model` that was fitted to this data.
    pub fn finish(self, model: Model) -> Result<Model, Error> {
        self.data.features().check_counters(&model)?;
        Ok(self.restore_rounded_zeros(model)?.with_input(self.input)?.with_quantized_thresholds())
    }

    /// Moves each threshold that separates a sparse column's 0 from the value that it represents.
    fn restore_rounded_zeros(&self, model: Model) -> Result<Model, Error> {
        let Some(input) = self.input.as_ref().filter(|input| is_integer(input)) else {
            return Ok(model);
        };
        let columns = self.data.features().columns();
        let find_new_threshold = |split: &Split| {
            let feature = split.feature as usize;
            let (SplitCondition::LessEqual(threshold), ColumnData::Sparse(_)) =
                (&split.test, &columns[feature].values)
            else {
                return None;
            };
            let rounded_zero = round_value(0.0, &input.quantizations[feature], Precision::F32);
            match (0.0 <= *threshold, rounded_zero <= *threshold) {
                (true, false) => Some(rounded_zero),
                (false, true) => Some((rounded_zero as f32).next_down().into()),
                _ => None,
            }
        };
        if model.splits().all(|split| find_new_threshold(split).is_none()) {
            return Ok(model);
        }
        let mut trees = model.trees().to_vec();
        let nodes = trees.iter_mut().flat_map(|tree| &mut tree.nodes);
        for split in nodes.filter_map(|node| node.split.as_mut()) {
            if let Some(threshold) = find_new_threshold(split) {
                split.test = SplitCondition::LessEqual(threshold);
            }
        }
        let restored =
            model.with_structure(model.schema().clone(), trees, model.aggregation().cloned())?;
        Ok(restored.with_training(model.training().cloned()))
    }
}

fn is_integer(input: &Input) -> bool {
    input.kind.integer_range().is_some()
}

fn to_pairs<T: Copy>(values: &[Named<T>]) -> Vec<(String, T)> {
    values.iter().map(|named| (named.name.clone(), named.value)).collect()
}

/// Returns the features of `data` with the statistics that an input must accommodate.
fn describe_features(data: &Dataset) -> Result<Vec<Feature>, Error> {
    let mut features = data.schema().features;
    for (feature, Column { name, values }) in features.iter_mut().zip(data.features().columns()) {
        let FeatureType::Number { range, is_integer, .. } = &mut feature.kind else { continue };
        let is_integer_value = |value: f64| value.is_nan() || value.fract() == 0.0;
        *is_integer = match values {
            ColumnData::Binned(_) => return Err(Error::BinnedColumn { column: name.clone() }),
            ColumnData::Sparse(sparse) => {
                sparse.values.iter().all(|&it| is_integer_value(it.into()))
            }
            _ => (0..data.row_count()).all(|row| is_integer_value(values.get(row))),
        };
        *range = values.range();
        feature.has_missing = values.count_missing() > 0;
    }
    Ok(features)
}

fn round_value(value: f64, quantization: &AffineQuantization, precision: Precision) -> f64 {
    quantization.dequantize(quantization.quantize(value, precision), precision)
}

fn round_column(column: &Column, quantization: &AffineQuantization) -> Column {
    let round_f32 = |value: f64| round_value(value, quantization, Precision::F32) as f32;
    let values = match &column.values {
        ColumnData::F64(values) => ColumnData::F64(
            values.iter().map(|&it| round_value(it, quantization, Precision::F64)).collect(),
        ),
        // If an offset rounds 0 to another value, 0 represents that value until `finish`, so that the
        // column stays sparse.
        ColumnData::Sparse(sparse) => {
            let rounded_zero = round_f32(0.0);
            let mut sparse = sparse.clone();
            for value in &mut sparse.values {
                let rounded = round_f32(f64::from(*value));
                *value = if rounded == rounded_zero { 0.0 } else { rounded };
            }
            ColumnData::Sparse(sparse)
        }
        categories @ ColumnData::Categories { .. } => categories.clone(),
        values => {
            ColumnData::F32((0..values.row_count()).map(|row| round_f32(values.get(row))).collect())
        }
    };
    Column { name: column.name.clone(), values }
}
