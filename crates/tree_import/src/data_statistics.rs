//! Estimates from data the feature ranges and the node statistics that a file does not record.

use tree_model::{Feature, FeatureType, Interval, Model, NodeStats, Schema, Tree};

use crate::Error;

/// The weight of a leaf that no row reaches. It is positive because pruning divides by it.
const UNREACHED_LEAF_WEIGHT: f64 = 1e-6;

/// Returns `model` with statistics from `row_count` rows: each numeric feature's range, whether it
/// is integer-valued or has missing values, and the statistics of any nodes that have none.
/// `get_value` takes a row index and a feature index.
///
/// ```
/// let model = tree_import::load("../../tests/imported/onnx_tree.onnx")?.model;
/// let model = tree_import::with_statistics(&model, 10, |row, _| row as f64)?;
/// assert_eq!(model.tree().nodes[0].stats.map(|stats| stats.weight.round()), Some(10.0));
/// # Ok::<(), tree_import::Error>(())
/// ```
///
/// # Errors
/// If the result is not a valid model.
pub fn with_statistics(
    model: &Model,
    row_count: usize,
    get_value: impl Fn(usize, usize) -> f64,
) -> Result<Model, Error> {
    let list_values = |feature| (0..row_count).map(|row| get_value(row, feature)).collect();
    with_sparse_statistics(model, row_count, &get_value, list_values)
}

/// As [`with_statistics`], without visiting every row of every feature. `list_values` takes a
/// feature index, and returns each of that feature's values at least once, including NaN.
///
/// # Errors
/// If the result is not a valid model.
pub fn with_sparse_statistics(
    model: &Model,
    row_count: usize,
    get_value: impl Fn(usize, usize) -> f64,
    list_values: impl Fn(usize) -> Vec<f64>,
) -> Result<Model, Error> {
    let mut schema = model.schema().clone();
    for (index, feature) in schema.features.iter_mut().enumerate() {
        if feature.categories().is_none() {
            update_feature(feature, list_values(index));
        }
    }
    let add_stats = |tree: &Tree| add_node_stats(tree.clone(), &schema, row_count, &get_value);
    let trees = model.trees().iter().map(add_stats).collect();
    let updated = model.with_structure(schema, trees, model.aggregation().cloned())?;
    Ok(updated.with_training(model.training().cloned()))
}

/// Extends what is known about a numeric `feature` by its `values`.
fn update_feature(feature: &mut Feature, mut values: Vec<f64>) {
    let FeatureType::Number { precision, range, is_integer } = &mut feature.kind else { return };
    for value in &mut values {
        *value = precision.round(*value);
    }
    let value_count = values.len();
    values.retain(|value| !value.is_nan() && !feature.missing_values.contains(value));
    feature.has_missing |= values.len() < value_count;
    values.extend(range.iter().flat_map(|range| [range.min, range.max]));
    *is_integer = !values.is_empty() && values.iter().all(|value| value.fract() == 0.0);
    let min = values.iter().copied().reduce(f64::min);
    let max = values.iter().copied().reduce(f64::max);
    *range = min.zip(max).map(|(min, max)| Interval::new(min, max));
}

/// Weights each node by the rows that reach it, unless every node has statistics already.
fn add_node_stats(
    mut tree: Tree,
    schema: &Schema,
    row_count: usize,
    get_value: impl Fn(usize, usize) -> f64,
) -> Tree {
    if tree.nodes.iter().all(|node| node.stats.is_some()) {
        return tree;
    }
    let mut weights = vec![0.0_f64; tree.nodes.len()];
    for row in 0..row_count {
        weights[tree.find_leaf_with(&schema.features, |feature| get_value(row, feature))] += 1.0;
    }
    for (index, node) in tree.nodes.iter_mut().enumerate().rev() {
        weights[index] = match &node.split {
            Some(split) => weights[split.left as usize] + weights[split.right as usize],
            None => weights[index].max(UNREACHED_LEAF_WEIGHT),
        };
        node.stats = Some(NodeStats::new(weights[index], 0.0));
    }
    tree.with_internal_node_stats(schema.target.precision, false)
}
