//! Reconstructs the text format of a model of format 1 or 2, so that its data is parsed as before.

use crate::{MissingMarker, Schema, TemporalType, TrainingMetadata};

/// The releases that wrote formats 1 and 2 read two-digit years as 1969 to 2068.
const FIRST_YEAR: i32 = 1969;

/// Fills in `schema` from the reader options in `training`, the only record that those formats had.
pub(super) fn migrate_text_format(schema: &mut Schema, training: Option<&TrainingMetadata>) {
    let get_values = |option: &'static str| {
        let options = training.into_iter().flat_map(TrainingMetadata::named_options);
        options.filter(move |(name, _)| *name == option).map(|(_, value)| value)
    };
    schema.text_format.has_indexed_names =
        schema.features.iter().all(|feature| feature.name.ends_with(|c: char| c.is_ascii_digit()));
    for text in get_values("missing") {
        // A marker applied to the target too.
        for column in [None, Some(schema.target.name.clone())] {
            schema.text_format.missing_markers.push(MissingMarker { column, text: text.into() });
        }
    }
    // Those releases did not accept digit grouping in a marker, as the current reader does.
    let numeric_markers: Vec<f64> =
        get_values("missing").filter_map(|text| text.replace(',', ".").parse().ok()).collect();
    for feature in &mut schema.features {
        let precision = feature.precision();
        match feature.temporal_type {
            Some(TemporalType::Date) => feature.date_format.first_year = Some(FIRST_YEAR),
            None if feature.categories().is_none() => {
                let rounded = numeric_markers.iter().map(|&marker| precision.round(marker) + 0.0);
                feature.missing_values = rounded.filter(|marker| marker.is_finite()).collect();
            }
            _ => {}
        }
    }
    if let Some(names) = get_values("names").last() {
        schema.text_format.headerless_columns =
            names.split(',').map(|name| name.trim().into()).collect();
    } else if get_values("no-header").next().is_some() {
        schema.text_format.headerless_columns = make_numbered_columns(schema);
    }
}

/// Returns `x1` to the last column that the model uses. The column count was not saved, so an empty
/// name follows, which allows any number of further columns.
fn make_numbered_columns(schema: &Schema) -> Vec<String> {
    let names = schema.features.iter().map(|feature| &feature.name).chain([&schema.target.name]);
    let numbers = names.filter_map(|name| name.strip_prefix('x')?.parse::<usize>().ok());
    let column_count = numbers.max().unwrap_or(0).min(crate::limits::MAX_FEATURES);
    (1..=column_count).map(|number| format!("x{number}")).chain([String::new()]).collect()
}
