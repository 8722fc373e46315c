//! Finds the features that the lists in `pandas_categorical` belong to.
//!
//! The trailer lists the categories of each `category` column of a `DataFrame`, in column order,
//! without the columns' names. LightGBM trains on the codes. It treats them as numbers if the
//! column is ordered, or is left out of `categorical_feature`, and that parameter may also name
//! plain integer columns.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use tree_model::{Feature, FeatureType, Interval, Side, SplitCondition, Tree, ValueCoercion};

use super::alignment::{self, Candidate};
use super::features::FeatureUsage;
use super::text::File;
use crate::categories::{CodedFeature, iterate_splits, make_categorical};
use crate::error::Result;
use crate::importer::Context;
use crate::tree_builder::AllocationLimit;
use crate::{AmbiguousCategories, Error, Warning, json};

/// How strongly each kind of feature suggests a `category` column, given that a list has all its
/// codes.
const CATEGORICAL_SCORE: i64 = 4;
const FULL_RANGE_SCORE: i64 = 3;
const TRIVIAL_SCORE: i64 = 2;
const PARTIAL_RANGE_SCORE: i64 = 1;
/// Added or subtracted if the user's names or the data show whether the list is the feature's.
const EVIDENCE_SCORE: i64 = 1 << 20;
/// The data is read if another assignment is within this of the best.
const MAX_PLAUSIBLE_LOSS: i64 = 2;

/// A feature whose training values may be the codes of a `category` column.
struct Column<'a> {
    feature_index: usize,
    name: &'a str,
    usage: &'a FeatureUsage,
    /// The smallest and the largest code; `None` for a trivial numeric feature.
    code_range: Option<Interval<usize>>,
    user_categories: Option<&'a [String]>,
    /// The distinct values in the data, if they were read.
    values: Vec<String>,
}

impl<'a> Column<'a> {
    fn new(
        feature_index: usize,
        features: &'a [Feature],
        usage: &'a FeatureUsage,
        context: &'a Context,
    ) -> Option<Self> {
        let is_code = |bound: &f64| *bound >= 0.0 && bound.fract() == 0.0;
        let code_range = match (&usage.codes, &features[feature_index].kind) {
            (Some(codes), _) => Some(Interval::new(0, *codes.iter().max()? as usize)),
            (None, FeatureType::Number { range: Some(range), .. })
                if [range.min, range.max].iter().all(is_code) && !usage.has_fractions =>
            {
                Some(range.map(|bound| bound as usize))
            }
            _ if usage.is_trivial => None,
            _ => return None,
        };
        let name = context.get_feature_name(feature_index, features);
        let user_categories = context.get_user_categories(name);
        Some(Self { feature_index, name, usage, code_range, user_categories, values: Vec::new() })
    }

    fn fits_list(&self, categories: &[String]) -> bool {
        self.code_range.map_or(0, |range| range.max) < categories.len()
    }

    fn score_list(&self, categories: &[String]) -> Option<i64> {
        let score = match self.code_range {
            _ if !self.fits_list(categories) => return None,
            _ if self.usage.codes.is_some() => CATEGORICAL_SCORE,
            Some(Interval { min: 0, max }) if max + 1 == categories.len() => FULL_RANGE_SCORE,
            Some(_) => PARTIAL_RANGE_SCORE,
            None => TRIVIAL_SCORE,
        };
        Some(score + EVIDENCE_SCORE * self.weigh_evidence(categories))
    }

    /// Returns 1 if the column's values are more like `categories` than like its codes, -1 if less,
    /// or else 0.
    fn weigh_evidence(&self, categories: &[String]) -> i64 {
        if let Some(user_categories) = self.user_categories {
            return i64::from(user_categories == categories);
        } else if self.values.is_empty() {
            return 0;
        }
        let keys: HashSet<String> = categories.iter().map(|name| normalize_value(name)).collect();
        let is_code = |value: &str| {
            let number = match value {
                "false" => Some(0.0),
                "true" => Some(1.0),
                _ => value.parse::<f64>().ok(),
            };
            number.is_some_and(|number| {
                self.code_range.is_none_or(|range| range.map(|code| code as f64).contains(number))
            })
        };
        let values = self.values.iter().map(|value| normalize_value(value));
        let balance: i64 =
            values.map(|value| i64::from(keys.contains(&value)) - i64::from(is_code(&value))).sum();
        balance.signum()
    }
}

/// Returns a canonical form of the values that the data reader treats as equal, such as `500` and
/// `500.0`.
fn normalize_value(value: &str) -> String {
    let value = value.trim();
    value.parse::<f64>().map_or_else(|_| value.to_lowercase(), |number| number.to_string())
}

/// Makes each feature categorical whose names are known, and returns the other categorical ones.
pub(super) fn name_categories(
    file: &File,
    features: &mut [Feature],
    usages: &[FeatureUsage],
    trees: &mut [Tree],
    context: &Context,
    limit: &mut AllocationLimit,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<CodedFeature>> {
    let trailer = file.find_in_trailer("pandas_categorical:").unwrap_or("null");
    let lists: Option<Vec<Vec<Value>>> = json::parse(trailer.as_bytes())?;
    let lists: Vec<Vec<String>> =
        lists.iter().flatten().map(|list| list.iter().map(json::format_label).collect()).collect();
    let mut columns: Vec<Column> = usages
        .iter()
        .enumerate()
        .filter_map(|(index, usage)| Column::new(index, features, usage, context))
        .collect();
    let mut names_by_feature = assign_lists(&lists, &mut columns, context, limit, warnings)?;
    for column in columns.iter().filter(|column| column.usage.codes.is_none()) {
        if let Some(categories) = column.user_categories.filter(|names| column.fits_list(names)) {
            names_by_feature.insert(column.feature_index, categories.to_vec());
        }
    }

    for split in
        iterate_splits(trees).filter(|split| matches!(split.test, SplitCondition::LessEqual(_)))
    {
        let Some(names) = names_by_feature.get(&(split.feature as usize)) else { continue };
        limit.reserve(names.len())?;
        let feature = &features[split.feature as usize];
        let goes_left = |&code: &u32| split.side(feature.coerce_value(code.into())) == Side::Left;
        split.test = SplitCondition::InSet((0..names.len() as u32).filter(goes_left).collect());
    }
    let mut coded_features = Vec::new();
    for (index, (feature, usage)) in features.iter_mut().zip(usages).enumerate() {
        match (names_by_feature.remove(&index), &usage.codes) {
            (Some(names), Some(_)) => make_categorical(feature, names, ValueCoercion::Truncated),
            (Some(names), None) => make_categorical(feature, names, ValueCoercion::Identity),
            (None, Some(codes)) => {
                let codes = codes.clone();
                coded_features.push(CodedFeature {
                    index,
                    codes,
                    coercion: ValueCoercion::Truncated,
                });
            }
            (None, None) => {}
        }
    }
    Ok(coded_features)
}

/// Returns the list of each feature that is known to have one, by the feature's index.
fn assign_lists(
    lists: &[Vec<String>],
    columns: &mut [Column],
    context: &Context,
    limit: &mut AllocationLimit,
    warnings: &mut Vec<Warning>,
) -> Result<HashMap<usize, Vec<String>>> {
    // A column in which every value is missing has an empty list, and needs no names.
    let lists: Vec<&Vec<String>> = lists.iter().filter(|list| !list.is_empty()).collect();
    limit.reserve(lists.len().saturating_mul(columns.len().saturating_sub(lists.len())))?;
    let align = |columns: &[Column]| {
        let score_pair = |list: usize, column: usize| columns[column].score_list(lists[list]);
        alignment::align(lists.len(), columns.len(), score_pair)
    };
    let Some(mut candidates) = align(columns) else {
        warnings.push(Warning::UnmatchedCategories);
        return Ok(HashMap::new());
    };

    let mut uncertain: Vec<usize> = candidates
        .iter()
        .map(|candidates| select_candidates(candidates, MAX_PLAUSIBLE_LOSS))
        .filter(|plausible| plausible.len() > 1)
        .flatten()
        .collect();
    uncertain.sort_unstable();
    uncertain.dedup();
    let uncertain_names: Vec<&str> = uncertain.iter().map(|&index| columns[index].name).collect();
    if let Some(values) = context.read_distinct_values(&uncertain_names) {
        for (&index, values) in uncertain.iter().zip(values) {
            columns[index].values = values;
        }
        candidates = align(columns).unwrap_or(candidates);
    }

    let mut names_by_feature = HashMap::new();
    for (list, candidates) in lists.into_iter().zip(&candidates) {
        let best: Vec<&Column> =
            select_candidates(candidates, 0).into_iter().map(|index| &columns[index]).collect();
        // Names that are given to the wrong feature do no harm if no split reads it.
        if best.len() == 1 || best.iter().all(|column| !column.usage.has_splits) {
            names_by_feature.extend(best.iter().map(|column| (column.feature_index, list.clone())));
        } else {
            report_ambiguity(list, &best, warnings)?;
        }
    }
    Ok(names_by_feature)
}

fn select_candidates(candidates: &[Candidate], max_loss: i64) -> Vec<usize> {
    let selected = candidates.iter().filter(|candidate| candidate.score_loss <= max_loss);
    selected.map(|candidate| candidate.feature_index).collect()
}

/// The `columns` keep their codes. Text in such a column is an error later, but a number would be
/// mistaken for a code, so a list of numbers is an error now.
fn report_ambiguity(
    list: &[String],
    columns: &[&Column],
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    if list.iter().enumerate().all(|(code, name)| *name == code.to_string()) {
        return Ok(());
    }
    let features = columns.iter().map(|column| column.name.to_owned()).collect();
    let ambiguity = AmbiguousCategories { features, categories: list.to_vec() };
    if list.iter().all(|name| name.parse::<f64>().is_ok()) {
        return Err(Error::AmbiguousCategories(ambiguity));
    }
    warnings.push(Warning::AmbiguousCategories(ambiguity));
    Ok(())
}
