//! Encodes the rows whose decision paths a reader can highlight. Each row is stored with its leaves, so
//! `report.js` does not need to evaluate the model.

use serde_json::{Value, json};
use tree_data::Dataset;
use tree_model::Model;
use tree_score::{Evaluation, LabeledPrediction};

use super::trees::{EncodedTree, MAX_TREES};
use crate::error::Error;
use crate::format::{escape_control_chars, format_feature_value, format_integer, format_rounded};

/// The approximate limit on the JSON of all rows.
const MAX_TOTAL_BYTES: usize = 400_000;

/// Returns up to `max_rows` evenly spaced indices below `row_count`, in ascending order.
pub(super) fn select_rows(model: &Model, row_count: usize, max_rows: usize) -> Vec<usize> {
    let feature_count = find_used_features(model).len();
    let bytes_per_row = 60 + 4 * model.trees().len().min(MAX_TREES) + 12 * feature_count;
    let count = max_rows.min(row_count).min(MAX_TOTAL_BYTES / bytes_per_row);
    (0..count).map(|index| (index as u64 * row_count as u64 / count as u64) as usize).collect()
}

/// Encodes the rows at the sorted `row_indices`, with only the features that the model uses.
pub(super) fn encode_rows(
    model: &Model,
    data: &Dataset,
    evaluation: &Evaluation,
    encoded_trees: &[EncodedTree],
    row_indices: &[usize],
) -> Result<Value, Error> {
    let features = &model.schema().features;
    let used_features = if row_indices.is_empty() { Vec::new() } else { find_used_features(model) };
    let get_value = tree_score::bind_table(model, data.features())?;
    let mut rows = Vec::new();
    for (row, prediction) in evaluation.labeled_predictions().enumerate() {
        if row_indices.binary_search(&row).is_err() {
            continue;
        }
        let values: Vec<String> = used_features
            .iter()
            .map(|&feature| format_feature_value(&features[feature], get_value(row, feature)))
            .collect();
        let mut leaves = Vec::new();
        for (tree, encoded) in model.trees().iter().zip(encoded_trees) {
            let leaf = tree.find_leaf_with(features, |feature| get_value(row, feature));
            leaves.push(encoded.encoded_indices[leaf]);
        }
        let name = format!("{}: {}", format_integer(row + 1), describe_outcome(model, prediction));
        rows.push(json!({ "name": name, "values": values, "leaves": leaves }));
    }
    let feature_names: Vec<String> =
        used_features.iter().map(|&index| escape_control_chars(&features[index].name)).collect();
    Ok(json!({ "features": feature_names, "rows": rows }))
}

fn find_used_features(model: &Model) -> Vec<usize> {
    let flags = model.used_features().into_iter().enumerate();
    flags.filter_map(|(feature, is_used)| is_used.then_some(feature)).collect()
}

/// Formats a row's prediction, followed by its label.
fn describe_outcome(model: &Model, row: LabeledPrediction) -> String {
    let Some(class_names) = &model.schema().target.classes else {
        return format!(
            "{} (actual: {})",
            format_rounded(row.values[0]),
            format_rounded(row.label)
        );
    };
    let predicted = escape_control_chars(&class_names[row.class]);
    if row.class == row.label as usize {
        format!("{predicted} (correct)")
    } else {
        format!("{predicted} (actual: {})", escape_control_chars(&class_names[row.label as usize]))
    }
}
