//! Reads XGBoost's JSON and UBJSON formats. All arithmetic is f32. A value below the threshold goes
//! left, and a category in the set goes right.

mod categories;
mod objective;
mod schema;
mod tree;

use serde_json::Value;
use tree_model::Precision::F32;
use tree_model::{Aggregation, Feature, Link, MissingMarker, TextFormat, Tree};

use crate::categories::{CodedFeature, iterate_splits, make_index_names, route_category};
use crate::error::{Error, Result, UnsupportedKind, get_element};
use crate::importer::Context;
use crate::json::{self, JsonFloat};
use crate::model_builder::{self, ModelBuilder};
use crate::tree_builder::AllocationLimit;
use crate::{Importer, Warning, missing};
use schema::{Booster, File, Forest, Learner};

pub(crate) fn read_model(
    file: &File,
    context: &Context,
    limit: &mut AllocationLimit,
) -> Result<ModelBuilder> {
    let File { learner, version } = file;
    let Learner { gradient_booster: booster, parameters, attributes, .. } = learner;
    let objective = learner.objective.name.as_str();
    let forest = get_forest(booster)?;
    let link = objective::get_link(objective)?;
    if let Some(JsonFloat(target_count)) = parameters.num_target.filter(|count| count.0 > 1.0) {
        return Err(Error::from_target_count(target_count as usize));
    }
    let declared_count = forest.parameters.num_trees.0;
    if declared_count != forest.trees.len() as f64 {
        let reason = format!("it has {} trees, expected {declared_count}", forest.trees.len());
        return Err(Error::malformed(reason));
    }
    let wrapper =
        attributes.scikit_learn.as_ref().and_then(|text| json::parse(text.as_bytes()).ok());
    let wrapper: Value = wrapper.unwrap_or_default();
    let score_count = (parameters.num_class.0 as usize).max(1);
    let classes = read_classes(objective, link, score_count, &wrapper, limit)?;
    let base_scores = read_base_scores(file, link, score_count)?;

    let mut warnings = Vec::new();
    let tree_count =
        count_trees_to_keep(learner, forest, score_count, context.options, &mut warnings);
    let records = &forest.trees[..tree_count.min(forest.trees.len())];
    let mut trees = tree::read_trees(booster, forest, records, limit)?;
    let has_scalar_leaves =
        records.first().is_none_or(|record| record.get_leaf_size() < score_count);
    let class_ids = (0..if has_scalar_leaves { trees.len() } else { 0 })
        .map(|index| get_element(&forest.tree_info, index, "tree_info"))
        .collect::<Result<_>>()?;

    let feature_count = parameters.num_feature.0 as usize;
    let mut features =
        model_builder::make_features(&learner.feature_names, feature_count, "f", F32)?;
    let mut coded_features =
        categories::name_categories(file, forest, &trees, &mut features, context, &mut warnings);
    let text_format = make_text_format(&trees, feature_count, &wrapper);
    let markers = text_format.missing_markers.iter().chain(&context.options.missing_markers);
    for marker in markers.filter(|marker| marker.column.is_none()) {
        route_missing_code(&marker.text, version, &features, &mut coded_features, &mut trees);
    }
    let version = version.iter().map(u32::to_string).collect::<Vec<_>>().join(".");
    Ok(ModelBuilder {
        source: format!("XGBoost {version}, {objective}"),
        monotonic_constraints: read_monotonic_constraints(&wrapper, &features).unwrap_or_default(),
        features,
        coded_features,
        has_names: !learner.feature_names.is_empty(),
        target: model_builder::make_target(classes, F32),
        text_format,
        trees,
        aggregation: Some(Aggregation::new(base_scores, link).with_tree_class_ids(class_ids)),
        warnings,
    })
}

fn get_forest(booster: &Booster) -> Result<&Forest> {
    let name = booster.name.as_str();
    let forest = booster.gbtree.as_deref().unwrap_or(booster).model.as_ref();
    forest.filter(|_| ["gbtree", "dart"].contains(&name)).ok_or_else(|| {
        UnsupportedKind::Estimator.to_error(format!("the booster {name:?}, which has no trees"))
    })
}

/// Returns the classes that the scikit-learn `wrapper` saved, or else their indices as names.
fn read_classes(
    objective: &str,
    link: Link,
    score_count: usize,
    wrapper: &Value,
    limit: &mut AllocationLimit,
) -> Result<Option<Vec<String>>> {
    let class_count = match link {
        Link::Softmax => score_count,
        _ if score_count > 1 => {
            let description = format!("{score_count} outputs with the objective {objective:?}");
            return Err(UnsupportedKind::OutputCount.to_error(description));
        }
        Link::Logistic | Link::Step => 2,
        _ => return Ok(None),
    };
    Ok(Some(match wrapper["classes_"].as_array() {
        Some(names) if names.len() == class_count => names.iter().map(json::format_label).collect(),
        _ => make_index_names(class_count, limit)?,
    }))
}

/// `base_score` is either one number for all scores, or an array.
fn read_base_scores(file: &File, link: Link, score_count: usize) -> Result<Vec<f64>> {
    let objective = &file.learner.objective.name;
    let mut margins = Vec::new();
    for text in file.learner.parameters.base_score.trim_matches(['[', ']']).split(',') {
        let score =
            text.trim().parse().map_err(|_| Error::malformed("base_score is not a number"))?;
        margins.push(objective::compute_base_margin(score, objective, link, &file.version).into());
    }
    Ok(if margins.len() == 1 { margins.repeat(score_count) } else { margins })
}

/// `wrapper` has the parameters of a scikit-learn wrapper, which were saved before 2.0.
fn make_text_format(trees: &[Tree], feature_count: usize, wrapper: &Value) -> TextFormat {
    let mut is_used = vec![false; feature_count];
    for (_, split) in trees.iter().flat_map(|tree| tree_model::splits(&tree.nodes)) {
        if let Some(is_used) = is_used.get_mut(split.feature as usize) {
            *is_used = true;
        }
    }
    let mut text_format = TextFormat::default();
    text_format.absent_is_missing = true;
    text_format.first_index = model_builder::infer_first_index(&is_used);
    if let Some(number) = wrapper["missing"].as_f64() {
        text_format.missing_markers.push(MissingMarker { column: None, text: number.to_string() });
    }
    text_format
}

/// In `wrapper`, they are text such as `(1,0,-1)`, a list, or a map by feature name.
fn read_monotonic_constraints(wrapper: &Value, features: &[Feature]) -> Option<Vec<i8>> {
    let to_direction =
        |value: Option<&Value>| value.and_then(Value::as_i64).unwrap_or(0).signum() as i8;
    Some(match &wrapper["monotone_constraints"] {
        Value::String(text) => {
            let fields = text.trim_matches(['(', ')']).split(',');
            fields.map(|field| field.trim().parse().unwrap_or(0)).collect()
        }
        Value::Array(values) => values.iter().map(Some).map(to_direction).collect(),
        Value::Object(map) => {
            features.iter().map(|feature| to_direction(map.get(&feature.name))).collect()
        }
        _ => return None,
    })
}

/// XGBoost compares its `missing` parameter with a category's code, so 0 makes the first one
/// missing. Since 3.5, it does not do so for the named categories of a `DataFrame`.
fn route_missing_code(
    marker: &str,
    version: &[u32],
    features: &[Feature],
    coded_features: &mut [CodedFeature],
    trees: &mut [Tree],
) {
    let Some(code) = missing::parse_code(marker) else { return };
    // The last category of a named feature is the catch-all, which has no code.
    let has_code = |feature: &Feature| {
        version < [3, 5].as_slice()
            && feature.categories().is_some_and(|names| (code as usize) < names.len() - 1)
    };
    let mut is_affected: Vec<bool> = features.iter().map(has_code).collect();
    for coded in coded_features.iter_mut().filter(|coded| (code as usize) < coded.code_count()) {
        coded.codes.push(code);
        is_affected[coded.index] = true;
    }
    for split in iterate_splits(trees) {
        if is_affected.get(split.feature as usize) == Some(&true) {
            route_category(split, code, split.missing);
        }
    }
}

/// Returns the number of leading trees to import, which early stopping may reduce.
fn count_trees_to_keep(
    learner: &Learner,
    forest: &Forest,
    score_count: usize,
    options: &Importer,
    warnings: &mut Vec<Warning>,
) -> usize {
    let tree_count = forest.trees.len();
    let attributes = &learner.attributes;
    let Some(JsonFloat(best_iteration)) = attributes.best_iteration else { return tree_count };
    let round_count = (best_iteration as usize).saturating_add(1);
    // Before 1.6, only `best_ntree_limit` shows the number of parallel trees.
    let trees_per_score = match (forest.parameters.num_parallel_tree, attributes.best_ntree_limit) {
        (Some(JsonFloat(parallel_count)), _) => round_count.saturating_mul(parallel_count as usize),
        (None, Some(JsonFloat(tree_limit))) => tree_limit as usize,
        (None, None) => round_count,
    };
    let best_tree_count = forest.iteration_indptr.get(round_count).copied();
    let best_tree_count = best_tree_count.unwrap_or(trees_per_score.saturating_mul(score_count));
    let keeps_all = options.all_rounds.unwrap_or(attributes.scikit_learn.is_none());
    if best_tree_count < tree_count && options.all_rounds.is_none() {
        warnings.push(Warning::EarlyStopping { tree_count, best_tree_count, keeps_all });
    }
    if keeps_all { tree_count } else { best_tree_count }
}
