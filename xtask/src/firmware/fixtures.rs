//! Data sets, training options and model variants that are typical of firmware.

use std::path::Path;

use anyhow::{Context, Result};
use tree_compile::InputType;
use tree_data::{Dataset, Reader, Task};
use tree_model::{AffineQuantization, Feature, Input, Link, Model, Precision, Tree, ValueCoercion};
use tree_train::{Cart, Prune, Voting};

use crate::root;

/// Reads a CSV file whose last column is the target.
pub fn read_dataset(path: &Path) -> Result<Dataset> {
    let target = Reader::new(path).column_names()?.pop().context("the file has no columns")?;
    Ok(Reader::new(path).dataset(&target, None)?.data)
}

/// Reads the penguins. The task is regression if `target` is the body mass.
pub fn read_penguins(target: &str) -> Result<Dataset> {
    let task = if target == "body_mass_g" { Task::Regression } else { Task::Classification };
    Ok(Reader::new(root().join("examples/data/penguins.csv")).dataset(target, Some(task))?.data)
}

/// Returns the training set and the test set, which has every fourth row.
pub fn split_train_test(data: &Dataset) -> Result<[Dataset; 2]> {
    let (training_rows, test_rows): (Vec<usize>, Vec<usize>) =
        (0..data.row_count()).partition(|row| row % 4 != 3);
    Ok([data.select(&training_rows)?, data.select(&test_rows)?])
}

/// Returns the options of a tree, a hard-voting forest, a soft-voting forest or a boosted model,
/// for consecutive values of `variant`.
pub fn make_options(variant: usize, data: &Dataset, tree_count: usize, leaf_count: usize) -> Cart {
    let forest = Cart::forest().trees(tree_count);
    let options = match variant % 4 {
        0 => Cart::new().prune(Prune::None),
        1 if data.target().classes.is_some() => forest.vote(Voting::Hard),
        1 | 2 => forest,
        _ => Cart::boost().trees(tree_count.div_ceil(data.target().output_count())),
    };
    options.max_leaf_nodes(leaf_count)
}

/// Sets the input type, with scales and offsets that map each feature into the interior of its
/// range.
pub fn set_input_type(options: Cart, input_type: InputType, data: &Dataset) -> Cart {
    let mut options = options.input(input_type);
    let Some(type_range) = input_type.integer_range() else { return options };
    let type_range = type_range.map(|bound| bound as f64);
    for (column, feature) in data.features().columns().iter().zip(data.schema().features) {
        let values = || (0..data.row_count()).map(|row| column.values.get(row));
        let min = values().fold(f64::MAX, f64::min);
        let max = values().fold(f64::MIN, f64::max);
        let fits_unscaled = type_range.min < min
            && max < type_range.max
            && !values().any(|value| value.fract().abs() > 0.0);
        if feature.categories().is_none() && !fits_unscaled {
            let scale = (max - min).max(1e-6) / (type_range.max - type_range.min - 4.0).min(1e5);
            let offset = min.midpoint(max) - type_range.min.midpoint(type_range.max) * scale;
            options = options.scale(&column.name, scale).offset(&column.name, offset);
        }
    }
    options
}

/// Gives an ensemble what only imports have: float sums, f64, another link, and coerced categories.
pub fn imitate_import(model: &Model, variant: usize) -> Result<Model> {
    let Some(mut aggregation) = model.aggregation().cloned() else { return Ok(model.clone()) };
    let mut schema = model.schema().clone();
    let coercions =
        [ValueCoercion::Truncated, ValueCoercion::TruncatedOrLast, ValueCoercion::ExactOrLast];
    for feature in schema.features.iter_mut().filter(|feature| feature.categories().is_some()) {
        feature.coercion = coercions[variant % 3];
    }
    if variant % 5 < 2 {
        schema.target.precision = Precision::F64;
    }
    if schema.target.classes.is_none() && variant % 7 < 4 {
        aggregation.link = Link::Sigmoid;
    }
    let precision = schema.target.precision;
    // The scaled leaves are no multiples of a quantization step.
    let scale_leaves = |tree: &Tree| {
        let values = tree.values.iter().map(|value| precision.round(value * 0.9)).collect();
        Tree::new(tree.nodes.clone(), values)
    };
    let trees = model.trees().iter().map(scale_leaves).collect();
    Ok(Model::from_ensemble(schema, trees, aggregation)?.with_input(model.input().cloned())?)
}

/// Adds one to three missing-value markers to each numeric feature, or to every second one.
pub fn add_markers(model: &Model, variant: usize) -> Result<Model> {
    let mut schema = model.schema().clone();
    let integer_input = model.input().and_then(|input| Some((input, input.kind.integer_range()?)));
    let stride = if variant.is_multiple_of(5) { 2 } else { 1 };
    for (index, feature) in schema.features.iter_mut().enumerate().step_by(stride) {
        if feature.categories().is_some() {
            continue;
        }
        let precision = feature.precision();
        let markers = integer_input.map_or([-200.0, 0.0, -999.9], |(input, range)| {
            [range.max, range.min, range.max - 7]
                .map(|integer| input.quantizations[index].dequantize(integer as f64, precision))
        });
        let markers = markers.into_iter().map(|marker| precision.round(marker));
        feature.missing_values = markers.take(1 + (variant + index / 8) % 3).collect();
    }
    Ok(model.with_structure(schema, model.trees().to_vec(), model.aggregation().cloned())?)
}

/// Spreads the model's features over the second half of about `feature_count`. The others are
/// unused.
pub fn add_unused_features(model: &Model, feature_count: usize) -> Result<Model> {
    let mut schema = model.schema().clone();
    let stride = (feature_count / 2).div_ceil(schema.features.len());
    let map_index = |index: usize| feature_count / 2 + index * stride;
    let feature_count = map_index(schema.features.len());
    let make_feature = |index| Feature::number(format!("unused_{index}"), Precision::F32);
    let mut features: Vec<Feature> = (0..feature_count).map(make_feature).collect();
    let mut quantizations = vec![AffineQuantization::default(); feature_count];
    for (index, feature) in schema.features.into_iter().enumerate() {
        features[map_index(index)] = feature;
        quantizations[map_index(index)] =
            model.input().map_or_default(|input| input.quantizations[index]);
    }
    schema.features = features;
    let mut trees = model.trees().to_vec();
    let nodes = trees.iter_mut().flat_map(|tree| &mut tree.nodes);
    for split in nodes.filter_map(|node| node.split.as_mut()) {
        split.feature = map_index(split.feature as usize) as u32;
    }
    let wide_model = match model.aggregation() {
        Some(aggregation) => Model::from_ensemble(schema, trees, aggregation.clone())?,
        None => Model::new(schema, trees.swap_remove(0))?,
    };
    Ok(wide_model.with_input(model.input().map(|input| Input::new(input.kind, quantizations)))?)
}
