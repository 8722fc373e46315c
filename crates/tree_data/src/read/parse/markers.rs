//! Text and numbers that represent a missing value.

use std::collections::HashMap;

use tree_model::{Decimal, MissingMarker, NameIndex, Precision};

use super::number_format::parse_with_mark;

/// The user's markers for one column.
#[derive(Clone, Debug, Default)]
pub struct MarkerSet {
    words: Vec<String>,
    numbers: Vec<f64>,
}

/// No markers but the default ones.
pub static NO_MARKERS: MarkerSet = MarkerSet { words: Vec::new(), numbers: Vec::new() };

impl MarkerSet {
    pub fn new<'a>(markers: impl IntoIterator<Item = &'a MissingMarker>) -> Self {
        let mut set = Self::default();
        for MissingMarker { text, .. } in markers {
            match parse_marker(text) {
                Some(number) => set.numbers.push(number),
                None => set.words.push(text.trim().to_owned()),
            }
        }
        set
    }

    pub fn contains(&self, text: &str) -> bool {
        self.words.iter().any(|word| word == text)
            || (!self.numbers.is_empty()
                && parse_marker(text).is_some_and(|number| self.numbers.contains(&number)))
    }

    /// Sets each value that is a marker to NaN.
    pub fn replace_numbers(&self, values: &mut [f64]) {
        for &marker in &self.numbers {
            // A typed f32 column holds the marker's nearest f32.
            let rounded = Precision::F32.round(marker);
            for value in &mut *values {
                let is_marker = (*value == marker) | (*value == rounded);
                *value = if is_marker { f64::NAN } else { *value };
            }
        }
    }

    /// Returns the markers that a numeric feature of `precision` stores.
    pub fn to_missing_values(&self, precision: Precision) -> Vec<f64> {
        let rounded = self.numbers.iter().map(|&number| precision.round(number) + 0.0);
        let mut values: Vec<f64> = rounded.filter(|value| value.is_finite()).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }
}

pub fn parse_marker(text: &str) -> Option<f64> {
    let text = text.trim();
    let number = parse_with_mark(text, Decimal::Point);
    number.or_else(|| parse_with_mark(text, Decimal::Comma)).filter(|number| !number.is_nan())
}

/// The user's markers for all columns.
pub struct Markers {
    /// Without duplicates, and with each column named exactly as in `column_names`.
    pub list: Vec<MissingMarker>,
    /// The markers' columns that are not in `column_names`.
    pub unknown_columns: Vec<String>,
    for_all_features: MarkerSet,
    by_column: HashMap<String, MarkerSet>,
}

impl Markers {
    pub fn new<'a>(
        markers: impl IntoIterator<Item = &'a MissingMarker>,
        column_names: &[&str],
    ) -> Self {
        let mut list = Vec::new();
        let mut unknown_columns = Vec::new();
        let lookup =
            std::cell::LazyCell::new(|| NameIndex::from_columns(column_names.iter().copied()));
        for marker in markers {
            let mut marker = marker.clone();
            if let Some(column) = &mut marker.column {
                let Some(index) = lookup.find(column) else {
                    unknown_columns.push(column.clone());
                    continue;
                };
                column_names[index].clone_into(column);
            }
            if !list.contains(&marker) {
                list.push(marker);
            }
        }
        let make_set = |column: Option<&String>| {
            let applies = |marker: &&MissingMarker| {
                marker.column.is_none() || marker.column.as_ref() == column
            };
            MarkerSet::new(list.iter().filter(applies))
        };
        let columns = list.iter().filter_map(|marker| marker.column.as_ref());
        let by_column = columns.map(|column| (column.clone(), make_set(Some(column)))).collect();
        let for_all_features = make_set(None);
        Self { list, unknown_columns, for_all_features, by_column }
    }

    pub fn for_feature(&self, name: &str) -> &MarkerSet {
        self.by_column.get(name).unwrap_or(&self.for_all_features)
    }

    /// Returns the markers that name the target, since any other could be one of its classes.
    pub fn for_classes(&self, target: &str) -> MarkerSet {
        MarkerSet::new(self.list.iter().filter(|marker| marker.column.as_deref() == Some(target)))
    }

    /// As [`Self::for_classes`], with the other words too, since none is a number.
    pub fn for_numeric_target(&self, target: &str) -> MarkerSet {
        MarkerSet { words: self.for_feature(target).words.clone(), ..self.for_classes(target) }
    }
}
