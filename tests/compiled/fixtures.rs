//! Handwritten models and data sets that several tests share.

use tree_data::{Dataset, Reader, Task};
use tree_model::{
    Feature, FeatureType, Model, Node, Precision, Schema, Side, Split, SplitCondition, Target, Tree,
};

/// Reads the penguins. The task is regression if `target` is the body mass.
pub fn read_penguins(target: &str) -> Dataset {
    let task = if target == "body_mass_g" { Task::Regression } else { Task::Classification };
    Reader::new("examples/data/penguins.csv").dataset(target, Some(task)).unwrap().data
}

pub fn list_rows(data: &Dataset) -> Vec<Vec<f64>> {
    (0..data.row_count()).map(|row| data.features().row(row)).collect()
}

/// Returns integer features with the names `x0`, `x1` and so on.
pub fn make_numeric_features(count: usize) -> Vec<Feature> {
    let feature_type =
        FeatureType::Number { precision: Precision::F32, range: None, is_integer: true };
    (0..count).map(|index| Feature::new(format!("x{index}"), feature_type.clone())).collect()
}

pub fn make_regression_target() -> Target {
    Target::number("y", Precision::F32)
}

/// Returns a tree with a split for each feature index, condition and missing side in `splits`. Each
/// split's left child is a leaf, and its right child is the next split. Node `n` predicts the value
/// `n`, or the class `n / 2` modulo the class count.
pub fn make_chain(
    features: Vec<Feature>,
    target: Target,
    splits: Vec<(u32, SplitCondition, Side)>,
) -> Model {
    let mut nodes = Vec::new();
    for (feature, condition, missing_side) in splits {
        let left = nodes.len() as u32 + 1;
        let split = Split::new(feature, condition, missing_side, left, left + 1);
        nodes.extend([Node::split(split), Node::leaf()]);
    }
    nodes.push(Node::leaf());
    let output_count = target.output_count();
    let compute_value = |index: usize| match target.classes {
        Some(_) => f64::from(index / output_count / 2 % output_count == index % output_count),
        None => index as f64,
    };
    let values = (0..nodes.len() * output_count).map(compute_value).collect();
    Model::new(Schema::new(features, target), Tree::new(nodes, values)).unwrap()
}

/// Returns a regression chain that compares one feature with each of `thresholds`.
pub fn make_threshold_chain(
    thresholds: impl IntoIterator<Item = f64>,
    missing_side: Side,
) -> Model {
    let splits = thresholds
        .into_iter()
        .map(|threshold| (0, SplitCondition::LessEqual(threshold), missing_side));
    make_chain(make_numeric_features(1), make_regression_target(), splits.collect())
}
