//! The features of a LightGBM model: their types, ranges and missing values.

use tree_model::Precision::F64;
use tree_model::{Feature, FeatureType, ValueCoercion};

use super::text::File;
use crate::error::{Result, UnsupportedKind};
use crate::model_builder;

/// What the file reveals about one feature.
#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct FeatureUsage {
    /// The codes that the file mentions, with repeats, if the feature is categorical.
    pub codes: Option<Vec<u32>>,
    /// Whether training found nothing to split on, as in a constant column.
    pub is_trivial: bool,
    pub has_splits: bool,
    /// Whether some threshold cannot be the midpoint of two integers.
    pub has_fractions: bool,
    pub has_missing_values: bool,
    pub zero_is_missing: bool,
    /// Whether some split sends 0 and NaN different ways.
    pub separates_zero_from_nan: bool,
}

/// Returns numeric features, with the names in the header.
pub(super) fn read_features(file: &File) -> Result<Vec<Feature>> {
    // A name may contain other whitespace, but its spaces have become underscores.
    let names = file.header.get_text("feature_names").filter(|names| !names.is_empty());
    let names: Vec<&str> = names.into_iter().flat_map(|names| names.split(' ')).collect();
    let feature_count = file.header.parse_count("max_feature_idx")? + 1;
    model_builder::make_features(&names, feature_count, "Column_", F64)
}

/// Completes `usages`, which the splits have filled, from the header and the parameters.
pub(super) fn describe_features(
    file: &File,
    features: &mut [Feature],
    usages: &mut [FeatureUsage],
) -> Result<()> {
    // A numeric feature has `[min:max]`, a categorical one its codes, and a trivial one `none`.
    for ((feature, usage), info) in
        features.iter_mut().zip(&mut *usages).zip(file.header.get_words("feature_infos"))
    {
        let bounds = info.strip_prefix('[').and_then(|info| info.strip_suffix(']'));
        match (bounds.and_then(|bounds| bounds.split_once(':')), &mut feature.kind) {
            (Some((min, max)), FeatureType::Number { range, .. }) => {
                let parsed = min.parse().ok().zip(max.parse().ok());
                *range = parsed
                    .filter(|(min, max)| min <= max)
                    .map(|(min, max)| tree_model::Interval::new(min, max));
            }
            _ if info == "none" => usage.is_trivial = true,
            _ => {
                let codes = info.split(':').filter_map(|code| code.parse::<u32>().ok());
                usage.codes.get_or_insert_default().extend(codes);
            }
        }
    }
    let declared = file.get_parameter("categorical_feature");
    for index in declared.split(',').filter_map(|index| index.parse::<usize>().ok()) {
        if let Some(usage) = usages.get_mut(index).filter(|usage| usage.is_trivial) {
            usage.codes.get_or_insert_default();
        }
    }
    for (feature, usage) in features.iter_mut().zip(usages) {
        if usage.zero_is_missing && usage.separates_zero_from_nan {
            let name = &feature.name;
            let description = format!("{name:?}, whose zero is missing in only some trees");
            return Err(UnsupportedKind::Split.to_error(description));
        }
        feature.has_missing = usage.has_missing_values;
        if usage.zero_is_missing {
            feature.coercion = ValueCoercion::ZeroIsMissing;
        }
        if let Some(codes) = usage.codes.as_mut().filter(|codes| codes.is_empty()) {
            codes.push(0);
        }
    }
    Ok(())
}
