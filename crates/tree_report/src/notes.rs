//! The notes that explain a tree's missing values and colors.

use std::collections::{BTreeMap, BTreeSet};

use tree_model::{Feature, Model, Split, ValueCoercion};

use crate::condition::has_missing_markers;
use crate::format::{escape_control_chars, format_count, format_numeric_value};
use crate::view::View;

/// A model with more classes than this has no legend.
pub(crate) const MAX_LEGEND_CLASSES: usize = 60;

pub(crate) const MISSING_DIRECTION_NOTE: &str =
    "Unless a condition says otherwise, a missing value goes to the child with more training rows.";

/// Returns a sentence for each set of missing-value markers among the features of `splits`, with at
/// most `max_names` feature names in each.
pub(crate) fn describe_markers<'a>(
    model: &Model,
    splits: impl Iterator<Item = &'a Split>,
    max_names: usize,
) -> Vec<String> {
    let feature_indices: BTreeSet<u32> = splits.map(|split| split.feature).collect();
    let features = feature_indices.iter().map(|&index| &model.schema().features[index as usize]);
    let mut names_by_markers = BTreeMap::<String, Vec<String>>::new();
    for feature in features.filter(|feature| has_missing_markers(feature)) {
        let names = names_by_markers.entry(format_markers(feature)).or_default();
        names.push(escape_control_chars(&feature.name));
    }
    let format_sentence = |(markers, mut names): (String, Vec<String>)| {
        if names.len() > max_names {
            let omitted_count = names.split_off(max_names).len();
            names.push(format_count(omitted_count, "more feature", "more features"));
        }
        format!("The value {markers} is treated as missing in {}.", names.join(", "))
    };
    names_by_markers.into_iter().map(format_sentence).collect()
}

fn format_markers(feature: &Feature) -> String {
    let mut markers = feature.missing_values.clone();
    if feature.coercion == ValueCoercion::ZeroIsMissing && !markers.contains(&0.0) {
        markers.push(0.0);
    }
    let texts = markers.into_iter().map(|marker| format_numeric_value(feature, marker));
    texts.collect::<Vec<_>>().join(" or ")
}

impl View<'_> {
    /// Returns the notes on missing values for the visible splits.
    pub(crate) fn describe_missing_values(&self, max_names: usize) -> Vec<String> {
        let mut notes = self.describe_visible_markers(max_names);
        if !self.is_terminal(0) && self.get_weight(0).is_some() {
            notes.push(MISSING_DIRECTION_NOTE.into());
        }
        notes
    }

    /// Applies [`describe_markers`] to the visible splits.
    pub(crate) fn describe_visible_markers(&self, max_names: usize) -> Vec<String> {
        let splits = self.iter_preorder().filter_map(|node| Some(self.get_parent_split(node)?.0));
        describe_markers(self.model, splits, max_names)
    }

    /// Returns what a node's color means, if the tree's values are added to raw scores.
    pub(crate) fn describe_colors(&self) -> Option<&'static str> {
        let note = match self.model.schema().target.class_count() {
            0 => "A blue node raises the prediction, and an orange node lowers it.",
            2 => "A node has the color of the class that it favors.",
            _ => {
                "A node has the color of the class whose score it raises, and is gray if it raises none."
            }
        };
        (!self.has_final_predictions()).then_some(note)
    }
}
