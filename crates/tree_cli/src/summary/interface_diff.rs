//! How the generated interface of a retrained model differs for its callers.

use std::collections::BTreeMap;

use tree_model::{Feature, Model, Schema, Target};

use super::format_first_items;

const MAX_LISTED_NAMES: usize = 8;

/// Returns one sentence for each difference between the interfaces of `old` and `new`.
pub fn list_interface_changes(old: &Model, new: &Model) -> Vec<String> {
    let mut changes = list_feature_changes(old.schema(), new.schema());
    changes.extend(describe_target_change(&old.schema().target, &new.schema().target));
    changes.extend(list_input_changes(old, new));
    changes
}

pub fn format_interface_changes(changes: &[String]) -> String {
    if changes.is_empty() {
        return "The generated interface is unchanged.".into();
    }
    format!("The generated interface changes:\n  {}", changes.join("\n  "))
}

fn list_feature_changes(old: &Schema, new: &Schema) -> Vec<String> {
    let mut changes = Vec::new();
    if old.features.len() != new.features.len() {
        changes.push(format!(
            "a row's length is {}, not {}",
            new.features.len(),
            old.features.len()
        ));
    }
    if old.row_precision() != new.row_precision() {
        changes.push(format!("a row holds {}, not {}", new.row_precision(), old.row_precision()));
    }
    let mut unmatched = index_features(old);
    for (index, feature) in new.features.iter().enumerate() {
        let name = &feature.name;
        let Some(old_index) = unmatched.remove(name.as_str()) else {
            changes.push(format!("feature {name:?} is new, at index {index}"));
            continue;
        };
        if old_index != index {
            changes.push(format!("feature {name:?} moves from index {old_index} to {index}"));
        }
        changes.extend(describe_type_change(&old.features[old_index], feature));
    }
    changes.extend(unmatched.keys().map(|name| format!("feature {name:?} is removed")));
    changes
}

fn index_features(schema: &Schema) -> BTreeMap<&str, usize> {
    schema.features.iter().map(|feature| feature.name.as_str()).zip(0..).collect()
}

fn describe_type_change(old: &Feature, new: &Feature) -> Option<String> {
    let name = &new.name;
    if let (Some(old), Some(new)) = (old.categories(), new.categories()) {
        return (old.len() < new.len()).then(|| {
            let added = format_added_names(old, new);
            format!("feature {name:?} gains {added}; its `Missing` moves to {}", new.len())
        });
    }
    let [old, new] = [old, new].map(|feature| match feature.categories() {
        Some(_) => "categorical".into(),
        None => feature.precision().to_string(),
    });
    (old != new).then(|| format!("feature {name:?} is {new}, not {old}"))
}

fn describe_target_change(old: &Target, new: &Target) -> Option<String> {
    match (&old.classes, &new.classes) {
        (Some(old), Some(new)) if old.len() < new.len() => {
            Some(format!("the classes gain {}", format_added_names(old, new)))
        }
        (Some(_), None) => Some("the prediction is a number, not a class".into()),
        (None, Some(_)) => Some("the prediction is a class, not a number".into()),
        _ => (old.precision != new.precision)
            .then(|| format!("the prediction is {}, not {}", new.precision, old.precision)),
    }
}

fn list_input_changes(old: &Model, new: &Model) -> Vec<String> {
    let mut changes = Vec::new();
    let [old_type, new_type] = [old, new]
        .map(|model| model.input().map_or("floats".into(), |input| input.kind.to_string()));
    if old_type != new_type {
        changes.push(format!("the input is {new_type}, not {old_type}"));
    }
    if old.fraction_bits().is_some() && new.fraction_bits().is_none() {
        changes.push("predict_fixed is removed, until `treec quantize` rounds the leaves".into());
    }
    let (Some(old_input), Some(new_input)) = (old.input(), new.input()) else { return changes };
    let old_indices = index_features(old.schema());
    for (feature, quantization) in new.schema().features.iter().zip(&new_input.quantizations) {
        let Some(&old_index) = old_indices.get(feature.name.as_str()) else { continue };
        let [old, new] = [&old_input.quantizations[old_index], quantization].map(|it| {
            let marker =
                it.missing_sentinel.map_or("no marker".into(), |it| format!("the marker {it}"));
            format!("the scale {}, the offset {} and {marker}", it.scale.unwrap_or(1.0), it.offset)
        });
        if old != new {
            changes.push(format!("feature {:?} has {new}, not {old}", feature.name));
        }
    }
    changes
}

/// Formats the names that `new` appends to `old`, with their indices.
fn format_added_names(old: &[String], new: &[String]) -> String {
    let added = (old.len()..new.len()).map(|index| format!("{:?} = {index}", new[index]));
    format_first_items(added, MAX_LISTED_NAMES)
}
