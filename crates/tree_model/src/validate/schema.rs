//! Validates the features, the target and the input of a model.

use std::collections::HashSet;

use super::invalid_model::{InvalidModel, ensure};
use crate::diagnostic::{Diagnostic, LibraryWording};
use crate::{
    DecisionRule, Feature, FeatureType, Input, Interval, Schema, Target, ValueCoercion, limits,
};

pub(crate) fn check_schema(schema: &Schema) -> Result<(), InvalidModel> {
    ensure!(!schema.features.is_empty(), "there are no features");
    let names = schema.features.iter().map(|feature| &feature.name);
    check_names(names, "features", limits::MAX_FEATURES)?;
    for feature in &schema.features {
        check_feature(feature).map_err(|error| error.in_feature(&feature.name))?;
    }
    check_target(&schema.target)
}

fn check_feature(feature: &Feature) -> Result<(), InvalidModel> {
    let precision = feature.precision();
    let is_valid_marker = |&value: &f64| {
        feature.categories().is_none() && value.is_finite() && precision.is_exact(value)
    };
    ensure!(
        feature.missing_values.iter().all(is_valid_marker),
        "missing_values is {:?}, expected finite {precision} values of a numeric feature",
        feature.missing_values
    );
    let is_coercion_valid = match (feature.coercion, feature.categories()) {
        (ValueCoercion::Identity, _) | (ValueCoercion::ZeroIsMissing, None) => true,
        (ValueCoercion::ZeroIsMissing, Some(_)) | (_, None) => false,
        (_, Some(names)) => !names.is_empty(),
    };
    ensure!(is_coercion_valid, "the coercion {:?} does not apply to its type", feature.coercion);
    match feature.kind {
        FeatureType::Category(ref names) => {
            check_names(names.iter(), "categories", limits::MAX_CATEGORIES)?;
        }
        FeatureType::Number { range: Some(Interval { min, max }), .. } => {
            ensure!(
                min <= max && precision.is_exact(min) && precision.is_exact(max),
                "[{min}, {max}] is not a range of {precision} values"
            );
        }
        FeatureType::Number { range: None, .. } => {}
    }
    Ok(())
}

fn check_target(target: &Target) -> Result<(), InvalidModel> {
    let class_count = target.class_count();
    match &target.decision {
        DecisionRule::Argmax => {}
        DecisionRule::Threshold { class, at_least } => {
            ensure!(
                class_count == 2 && *class < 2 && (0.0..=1.0).contains(at_least),
                "the decision threshold is {at_least} for class {class} of {class_count}, expected a value in [0, 1] for one of 2 classes"
            );
        }
        DecisionRule::MinCost(costs) => {
            let is_cost = |cost: &f64| (0.0..f64::INFINITY).contains(cost);
            let is_row = |row: &Vec<f64>| row.len() == class_count && row.iter().all(is_cost);
            ensure!(
                class_count > 0 && costs.len() == class_count && costs.iter().all(is_row),
                "expected a {class_count} x {class_count} cost matrix of finite values >= 0"
            );
        }
    }
    let Some(classes) = &target.classes else { return Ok(()) };
    ensure!(!classes.is_empty(), "there are no classes");
    check_names(classes.iter(), "classes", limits::MAX_CLASSES)
}

/// Checks that there are at most `limit` names, and that they are distinct.
fn check_names<'a>(
    names: impl ExactSizeIterator<Item = &'a String>,
    plural_noun: &str,
    limit: usize,
) -> Result<(), InvalidModel> {
    ensure!(names.len() <= limit, "{} {plural_noun} exceed the limit of {limit}", names.len());
    let mut seen = HashSet::with_capacity(names.len());
    for name in names {
        ensure!(seen.insert(name), "two {plural_noun} are named {name:?}");
    }
    Ok(())
}

pub(crate) fn check_input(input: &Input, features: &[Feature]) -> Result<(), InvalidModel> {
    ensure!(
        input.quantizations.len() == features.len(),
        "the input has {} quantizations, expected {}: one for each feature",
        input.quantizations.len(),
        features.len()
    );
    for (feature, quantization) in features.iter().zip(&input.quantizations) {
        quantization.check_parameters(feature, input.kind).map_err(|error| {
            InvalidModel::new(error.format_message(&LibraryWording)).in_feature(&feature.name)
        })?;
    }
    Ok(())
}
