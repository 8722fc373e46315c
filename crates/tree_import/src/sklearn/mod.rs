//! Reads a scikit-learn estimator from the file that [`EXPORTER`] writes.
//!
//! Its trees compare f32 values with f64 thresholds, except that `HistGradientBoosting` takes f64.

mod array;
mod categories;
mod schema;
mod tree;

use tree_model::Precision::{F32, F64};
use tree_model::{Aggregation, DecisionRule, Link, Target, TextFormat, Tree};

use crate::error::{Result, UnsupportedKind};
use crate::json::format_label;
use crate::model_builder::{self, ModelBuilder};
use crate::tree_builder::AllocationLimit;
use categories::FeatureLayout;
use schema::{Family, File};
use tree::TreeReader;

/// The Python module that writes a fitted scikit-learn estimator in the format that is imported.
pub const EXPORTER: &str = include_str!("treec_export.py");

pub(crate) fn read_model(file: &File, limit: &mut AllocationLimit) -> Result<ModelBuilder> {
    let family = file.get_family()?;
    file.check_supported()?;
    let layout = FeatureLayout::new(file, family)?;
    let classes = file.classes_.as_ref().map(|classes| classes.iter().map(format_label).collect());
    let mut target = model_builder::make_target(classes, F64);
    let value_count = if family.is_boosting() { 1 } else { target.output_count().max(1) };
    let mut trees = Vec::with_capacity(file.trees.len());
    for (index, record) in file.trees.iter().enumerate() {
        let reader = TreeReader { record, file, family, layout: &layout };
        trees.push(reader.read_tree(value_count, limit).map_err(|error| error.in_tree(index))?);
    }

    let aggregation = match family {
        Family::Tree => None,
        Family::Forest => {
            let sum = Aggregation::new(vec![0.0; value_count], Link::Identity);
            Some(sum.with_divisor(trees.len() as f64))
        }
        Family::GradientBoosting | Family::HistGradientBoosting => {
            Some(make_boosting_aggregation(file)?)
        }
    };
    match (&aggregation, &mut trees[..]) {
        (None, [tree]) if target.classes.is_some() => {
            narrow_probabilities(tree, &mut target, value_count);
        }
        (Some(Aggregation { link: Link::Logistic, .. }), _)
            if family == Family::GradientBoosting =>
        {
            // This estimator predicts the second class for a raw score of exactly 0.
            target.decision = DecisionRule::Threshold { class: 1, at_least: 0.5 };
        }
        _ => {}
    }
    Ok(ModelBuilder {
        source: format!("scikit-learn {}, {}", file.version, file.estimator),
        features: layout.features,
        coded_features: Vec::new(),
        has_names: file.feature_names_in_.is_some(),
        target,
        text_format: TextFormat::default(),
        trees,
        aggregation,
        monotonic_constraints: file.monotonic_cst.clone().unwrap_or_default(),
        warnings: layout.warnings,
    })
}

fn make_boosting_aggregation(file: &File) -> Result<Aggregation> {
    let score_count = file.baseline.len();
    let (link, divisor) = match file.loss.as_str() {
        "squared_error" | "absolute_error" | "huber" | "quantile" => (Link::Identity, 1.0),
        "poisson" | "gamma" => (Link::Exp, 1.0),
        "log_loss" if score_count > 1 => (Link::Softmax, 1.0),
        "log_loss" => (Link::Logistic, 1.0),
        "exponential" => (Link::Logistic, 0.5),
        loss => return Err(UnsupportedKind::Objective.to_error(format!("the loss {loss:?}"))),
    };
    Ok(Aggregation::new(file.baseline.clone(), link)
        .with_divisor(divisor)
        .with_tree_class_ids(model_builder::make_cyclic_class_ids(score_count, file.trees.len())))
}

/// Rounds a single tree's probabilities to f32, which is cheaper in firmware, unless that would
/// change the class of a node.
fn narrow_probabilities(tree: &mut Tree, target: &mut Target, class_count: usize) {
    let rounded: Vec<f64> = tree.values.iter().map(|&probability| F32.round(probability)).collect();
    let get_class = |probabilities| target.decision.class(probabilities);
    if rounded.chunks(class_count).map(get_class).eq(tree.values.chunks(class_count).map(get_class))
    {
        tree.values = rounded;
        target.precision = F32;
    }
}
