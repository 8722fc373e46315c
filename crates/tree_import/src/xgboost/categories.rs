//! The categorical features of an XGBoost model, and the names that it stores for their categories.

use serde_json::Number;
use tree_model::{Feature, SplitCondition, Tree, ValueCoercion};

use super::schema::{Encoding, File, Forest};
use crate::categories::{CodedFeature, make_categorical};
use crate::importer::Context;
use crate::{Warning, json};

/// XGBoost's `CatIndexType` of unsigned integers with 16 and 32 bits.
const TYPE_U16: u8 = 12;
const TYPE_U32: u8 = 14;

/// Makes each feature categorical whose names are stored, and returns the other categorical ones.
pub(super) fn name_categories(
    file: &File,
    forest: &Forest,
    trees: &[Tree],
    features: &mut [Feature],
    context: &Context,
    warnings: &mut Vec<Warning>,
) -> Vec<CodedFeature> {
    let is_declared = |index| file.learner.feature_types.get(index).is_some_and(|kind| kind == "c");
    let mut codes_by_feature: Vec<Option<Vec<u32>>> =
        (0..features.len()).map(|index| is_declared(index).then(Vec::new)).collect();
    for (_, split) in trees.iter().flat_map(|tree| tree_model::splits(&tree.nodes)) {
        if let SplitCondition::InSet(members) = &split.test
            && let Some(codes) = codes_by_feature.get_mut(split.feature as usize)
        {
            codes.get_or_insert_default().extend(members);
        }
    }
    let mut coded_features = Vec::new();
    for (index, codes) in codes_by_feature.into_iter().enumerate() {
        let Some(codes) = codes else { continue };
        let coded = CodedFeature { index, codes, coercion: ValueCoercion::TruncatedOrLast };
        let feature_name = context.get_feature_name(index, features);
        let is_named_by_user = context.get_user_categories(feature_name).is_some();
        let names = forest.cats.enc.get(index).and_then(|encoding| {
            decode_names(encoding, &file.version).or_else(|| {
                let values = context.read_distinct_values(&[feature_name])?.pop()?;
                complete_truncated_names(encoding, &values)
            })
        });
        if let Some(names) = names.filter(|names| names.len() >= coded.code_count().max(1)) {
            make_categorical(&mut features[index], names, coded.coercion);
            continue;
        }
        if !is_named_by_user {
            warnings.push(Warning::UnnamedCategories { feature: feature_name.to_owned() });
        }
        coded_features.push(coded);
    }
    coded_features
}

/// Before 3.5 the bytes are signed.
fn collect_bytes(encoding: &Encoding) -> Vec<u8> {
    let to_byte = |number: &Number| number.as_i64().unwrap_or(0) as u8;
    encoding.values.iter().map(to_byte).collect()
}

/// Returns `None` if the names are truncated: before 3.4, XGBoost counts their characters and saves
/// that many bytes.
fn decode_names(encoding: &Encoding, version: &[u32]) -> Option<Vec<String>> {
    let Some(offsets) = &encoding.offsets else {
        // UBJSON has no unsigned type above 8 bits, so those have the bits of a signed one.
        let format_number = |number: &Number| match (encoding.value_type, number.as_i64()) {
            (Some(TYPE_U16), Some(integer)) => (integer as u16).to_string(),
            (Some(TYPE_U32), Some(integer)) => (integer as u32).to_string(),
            _ => json::format_label(&number.clone().into()),
        };
        return Some(encoding.values.iter().map(format_number).collect());
    };
    let text = String::from_utf8(collect_bytes(encoding)).ok()?;
    if version < [3, 4].as_slice() && !text.is_ascii() {
        return None;
    }
    offsets.array_windows().map(|&[start, end]| text.get(start..end).map(Into::into)).collect()
}

/// Restores truncated names from the distinct `values` of their column. Each name's length in
/// characters is known, and so are the leading bytes of their concatenation. `None` unless one
/// value fits each name.
fn complete_truncated_names(encoding: &Encoding, values: &[String]) -> Option<Vec<String>> {
    let bytes = collect_bytes(encoding);
    let mut remaining_bytes = bytes.as_slice();
    let mut names: Vec<String> = Vec::new();
    for &[start, end] in encoding.offsets.as_ref()?.array_windows() {
        let length = end.checked_sub(start)?;
        let valid_text = remaining_bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let mut name: String = valid_text.chars().take(length).collect();
        if name.chars().count() < length {
            let mut candidates = values.iter().filter(|value| {
                value.chars().count() == length
                    && value.as_bytes().starts_with(remaining_bytes)
                    && !names.contains(value)
            });
            name.clone_from(candidates.next()?);
            if candidates.next().is_some() {
                return None;
            }
        }
        remaining_bytes = remaining_bytes.get(name.len()..).unwrap_or_default();
        names.push(name);
    }
    Some(names)
}
