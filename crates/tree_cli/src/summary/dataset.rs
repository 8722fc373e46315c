//! How each column of a training set was read.

use rayon::prelude::*;
use tree_data::{Column, Dataset, Labels};
use tree_model::{Feature, Interval, Precision, TemporalType};
use tree_report::format::{escape_control_chars, format_count, format_feature_value, format_table};

use super::format_first_items;

/// With more columns than this, f32 columns are counted and not listed.
const MAX_LISTED_COLUMNS: usize = 100;
const MAX_LISTED_NAMES: usize = 4;
const MAX_NAME_WIDTH: usize = 20;

pub fn format_dataset(data: &Dataset) -> String {
    let columns = data.features().columns();
    let features = data.schema().features;
    let is_listed = |(_, feature): &(&Column, &Feature)| {
        columns.len() <= MAX_LISTED_COLUMNS
            || feature.categories().is_some()
            || feature.precision() == Precision::F64
    };
    let listed = columns.par_iter().zip(&features).filter(is_listed);
    let mut rows: Vec<_> =
        listed.map(|(column, feature)| describe_column(column, feature)).collect();
    if rows.len() < columns.len() {
        rows.push(vec![
            format_count(columns.len() - rows.len(), "column", "columns"),
            "numbers".into(),
        ]);
    }
    format!(
        "Read {} and {}:\n{}\n{}",
        format_count(data.row_count(), "row", "rows"),
        format_count(columns.len(), "feature", "features"),
        format_table(&rows),
        describe_target(data)
    )
}

fn describe_target(data: &Dataset) -> String {
    let name = escape_control_chars(&data.target().name);
    let labels = data.labels();
    if let Labels::Classification { names, .. } = labels {
        let class_count = format_count(names.len(), "class", "classes");
        return format!("Classifying {name}, {class_count}: {}", format_names(names));
    }
    let values = (0..labels.row_count()).map(|row| labels.get(row));
    let range =
        Interval::new(values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
    format!("Regressing {name}, {}", format_range(range, &Feature::number("", Precision::F64)))
}

fn describe_column(column: &Column, feature: &Feature) -> Vec<String> {
    let column_type = match (feature.categories(), feature.temporal_type) {
        (Some(names), _) => format_count(names.len(), "category", "categories"),
        (_, Some(TemporalType::Date)) => "dates".into(),
        (_, Some(TemporalType::TimeOfDay)) => "times of day".into(),
        _ if feature.precision() == Precision::F64 => "numbers (f64)".into(),
        _ => "numbers".into(),
    };
    let values = match feature.categories() {
        Some(names) => format_names(names),
        None => column.values.range().map_or("no values".into(), |it| format_range(it, feature)),
    };
    let missing = match column.values.count_missing() {
        0 => String::new(),
        count => format!("; {}", format_count(count, "missing", "missing")),
    };
    vec![escape_control_chars(&column.name), column_type, values + &missing]
}

fn format_range(range: Interval<f64>, feature: &Feature) -> String {
    [range.min, range.max].map(|end| format_feature_value(feature, end)).join(" to ")
}

fn format_names(names: &[String]) -> String {
    let truncate = |name: &String| {
        console::truncate_str(&escape_control_chars(name), MAX_NAME_WIDTH, "…").into_owned()
    };
    format_first_items(names.iter().map(truncate), MAX_LISTED_NAMES)
}
