//! Validates the trees of a model, and the aggregation of an ensemble.

use super::invalid_model::{InvalidModel, ensure};
use crate::{
    Aggregation, FeatureType, Link, Node, Precision, Schema, Split, SplitCondition, Target, Tree,
    limits,
};

pub(crate) fn check_ensemble(
    aggregation: &Aggregation,
    trees: &[Tree],
    schema: &Schema,
) -> Result<(), InvalidModel> {
    let Aggregation { base_scores, tree_class_ids, divisor, link } = aggregation;
    let precision = schema.target.precision;
    ensure!(
        (1..=limits::MAX_TREES).contains(&trees.len()),
        "there are {} trees, expected 1 to {}",
        trees.len(),
        limits::MAX_TREES
    );
    ensure!((1e-12..=1e12).contains(divisor), "the divisor is {divisor}, expected [1e-12, 1e12]");
    let score_count = count_scores(*link, &schema.target)?;
    ensure!(
        base_scores.len() == score_count
            && base_scores.iter().all(|&score| precision.is_exact(score)),
        "expected {score_count} {precision} base scores"
    );
    ensure!(
        (tree_class_ids.is_empty() || tree_class_ids.len() == trees.len())
            && tree_class_ids.iter().all(|&class_id| (class_id as usize) < score_count),
        "expected a class id below {score_count} for every tree, or for none"
    );
    let value_count = if tree_class_ids.is_empty() { score_count } else { 1 };
    let mut max_abs_score = base_scores.iter().fold(0.0, |max, score| score.abs().max(max));
    for (index, tree) in trees.iter().enumerate() {
        max_abs_score +=
            check_tree(tree, schema, value_count).map_err(|error| error.in_tree(index))?;
    }
    // The factor 4 leaves a margin for rounding, and for the difference of two scores.
    ensure!(
        precision.round(4.0 * max_abs_score / divisor.min(1.0)).is_finite(),
        "the raw scores could overflow {precision}"
    );
    Ok(())
}

/// Returns the number of raw scores that `link` maps to the outputs of `target`.
fn count_scores(link: Link, target: &Target) -> Result<usize, InvalidModel> {
    let class_count = target.class_count();
    let is_argmax = target.decision.is_argmax();
    let (score_count, is_compatible) = match link {
        Link::Identity => (target.output_count(), true),
        Link::Logistic => (1, class_count == 2),
        Link::Step => (1, class_count == 2 && is_argmax),
        Link::Softmax => (class_count, class_count > 2 || (class_count == 2 && is_argmax)),
        Link::Sigmoid => (target.output_count(), is_argmax),
        Link::Exp | Link::ExpM1 => (1, class_count == 0),
    };
    ensure!(
        is_compatible,
        "the link {link:?} is not valid for {class_count} classes with this decision rule"
    );
    Ok(score_count)
}

/// Checks a tree with `value_count` values in each node. Returns the maximum absolute value.
pub(crate) fn check_tree(
    tree: &Tree,
    schema: &Schema,
    value_count: usize,
) -> Result<f64, InvalidModel> {
    let node_count = tree.nodes.len();
    ensure!(node_count > 0, "the tree has no nodes");
    ensure!(
        tree.values.len() == node_count * value_count,
        "the tree has {} values, expected {value_count} for each of {node_count} nodes",
        tree.values.len()
    );
    let max_abs_value = check_values(&tree.values, schema.target.precision, value_count)?;
    let mut has_parent = vec![false; node_count];
    for (index, node) in tree.nodes.iter().enumerate() {
        check_node(node, index, &mut has_parent, schema).map_err(|error| error.in_node(index))?;
    }
    Ok(max_abs_value)
}

/// Returns the maximum absolute value.
fn check_values(
    values: &[f64],
    precision: Precision,
    value_count: usize,
) -> Result<f64, InvalidModel> {
    // This loop has no early exit, so that it is vectorized.
    let mut max_abs_value = 0.0;
    let mut are_exact = true;
    for &value in values {
        max_abs_value = if value.abs() > max_abs_value { value.abs() } else { max_abs_value };
        are_exact &= precision.is_exact(value);
    }
    if are_exact && max_abs_value < f64::INFINITY {
        return Ok(max_abs_value);
    }
    let is_invalid = |&value: &f64| !(value.is_finite() && precision.is_exact(value));
    let index = values.iter().position(is_invalid).unwrap_or(0);
    let reason = format!("a value is {}, expected a finite {precision} number", values[index]);
    Err(InvalidModel::new(reason).in_node(index / value_count))
}

/// Checks the node at `index`, and sets `has_parent` for its children.
fn check_node(
    node: &Node,
    index: usize,
    has_parent: &mut [bool],
    schema: &Schema,
) -> Result<(), InvalidModel> {
    ensure!(index == 0 || has_parent[index], "no earlier node is its parent");
    if let Some(stats) = node.stats {
        let valid_range = 0.0..f64::INFINITY;
        ensure!(
            valid_range.contains(&stats.weight) && valid_range.contains(&stats.impurity),
            "the weight is {} and the impurity is {}, expected finite values >= 0",
            stats.weight,
            stats.impurity
        );
    }
    let Some(split) = &node.split else { return Ok(()) };
    check_condition(split, schema)?;
    for child in split.children() {
        ensure!(index < child && child < has_parent.len(), "child {child} is not a later node");
        ensure!(!has_parent[child], "child {child} already has a parent");
        has_parent[child] = true;
    }
    Ok(())
}

fn check_condition(split: &Split, schema: &Schema) -> Result<(), InvalidModel> {
    let Some(feature) = schema.features.get(split.feature as usize) else {
        return Err(InvalidModel::new(format!("there is no feature {}", split.feature)));
    };
    let reason = match (&split.test, &feature.kind) {
        (SplitCondition::LessEqual(threshold), FeatureType::Number { precision, .. }) => {
            if precision.is_exact(*threshold) {
                return Ok(());
            }
            format!("the threshold {threshold} is not an {precision} number")
        }
        (SplitCondition::InSet(codes), FeatureType::Category(names)) => {
            let are_in_range = codes.last().is_none_or(|&last| (last as usize) < names.len());
            if are_in_range && codes.is_sorted_by(|previous, next| previous < next) {
                return Ok(());
            }
            "expected distinct categories of the feature, in the feature's order".into()
        }
        (SplitCondition::LessEqual(_), FeatureType::Category(_)) => {
            "a threshold is not valid for a categorical feature".into()
        }
        (SplitCondition::InSet(_), FeatureType::Number { .. }) => {
            "a category set is not valid for a numeric feature".into()
        }
    };
    Err(InvalidModel::new(reason).in_feature(&feature.name))
}
