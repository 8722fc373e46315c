//! Names the categories of a feature, and translates splits when their indices change.

use tree_model::{Feature, FeatureType, Side, Split, SplitCondition, Tree, ValueCoercion, limits};

use crate::Warning;
use crate::error::{Result, UnsupportedKind};
use crate::tree_builder::AllocationLimit;

/// The name of the category that represents every unknown value.
const CATCH_ALL: &str = "(other)";
/// Codes up to this count are always their own indices.
const MAX_DENSE_COUNT: usize = 256;
/// Larger codes are their own indices if at least one in this many is in use.
const MAX_SPARSITY: usize = 4;

/// A categorical feature for which the file has integer codes and no names.
pub(crate) struct CodedFeature {
    pub index: usize,
    /// The codes that the file mentions, in any order and with repeats.
    pub codes: Vec<u32>,
    pub coercion: ValueCoercion,
}

impl CodedFeature {
    /// Returns one more than the largest code.
    pub fn code_count(&self) -> usize {
        self.codes.iter().max().map_or(0, |&code| code as usize + 1)
    }
}

/// Returns the names `0`, `1` and so on, for `count` classes or categories.
pub(crate) fn make_index_names(count: usize, limit: &mut AllocationLimit) -> Result<Vec<String>> {
    if count >= limits::MAX_CATEGORIES {
        let max_count = limits::MAX_CATEGORIES - 1;
        let description = format!("{count} classes or categories; the limit is {max_count}");
        return Err(UnsupportedKind::Size.to_error(description));
    }
    limit.reserve(4 * count)?;
    Ok((0..count).map(|index| index.to_string()).collect())
}

/// Gives `feature` the categories `names`, followed by a catch-all category if `coercion` needs
/// one.
pub(crate) fn make_categorical(
    feature: &mut Feature,
    mut names: Vec<String>,
    coercion: ValueCoercion,
) {
    if coercion.has_catch_all() {
        let unused_name = (0..=names.len())
            .map(|suffix_length| CATCH_ALL.to_owned() + &"_".repeat(suffix_length))
            .find(|name| !names.contains(name));
        names.extend(unused_name);
    }
    feature.kind = FeatureType::Category(names);
    feature.coercion = coercion;
}

/// Names categories after their codes. A feature with sparse codes, such as postal codes, keeps
/// only those in use, so that the model's size does not depend on their magnitude.
pub(crate) fn name_by_codes(
    coded_features: Vec<CodedFeature>,
    features: &mut [Feature],
    trees: &mut [Tree],
    limit: &mut AllocationLimit,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let mut sparse_codes = vec![None; features.len()];
    for mut coded in coded_features {
        coded.codes.sort_unstable();
        coded.codes.dedup();
        let feature = &mut features[coded.index];
        let code_count = coded.code_count();
        if code_count <= MAX_DENSE_COUNT.max(MAX_SPARSITY * coded.codes.len()) {
            make_categorical(feature, make_index_names(code_count, limit)?, coded.coercion);
            continue;
        }
        make_categorical(feature, coded.codes.iter().map(u32::to_string).collect(), coded.coercion);
        warnings.push(Warning::SparseCodes {
            feature: feature.name.clone(),
            code_count: coded.codes.len(),
            max_code: code_count - 1,
        });
        sparse_codes[coded.index] = Some(coded.codes);
    }
    if sparse_codes.iter().all(Option::is_none) {
        return Ok(());
    }
    for split in iterate_splits(trees) {
        if let Some(Some(codes)) = sparse_codes.get(split.feature as usize)
            && let SplitCondition::InSet(members) = &mut split.test
        {
            for member in members {
                *member = codes.partition_point(|code| code < member) as u32;
            }
        }
    }
    Ok(())
}

/// Adds the category `index` to the set of `split`, or removes it, so that it goes to `side`.
pub(crate) fn route_category(split: &mut Split, index: u32, side: Side) {
    let SplitCondition::InSet(members) = &mut split.test else { return };
    let mut updated = members.to_vec();
    match (updated.binary_search(&index), side) {
        (Err(position), Side::Left) => updated.insert(position, index),
        (Ok(position), Side::Right) => drop(updated.remove(position)),
        _ => return,
    }
    *members = updated.into();
}

pub(crate) fn iterate_splits(trees: &mut [Tree]) -> impl Iterator<Item = &mut Split> {
    trees.iter_mut().flat_map(|tree| &mut tree.nodes).filter_map(|node| node.split.as_mut())
}
