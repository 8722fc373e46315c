//! Converts a target column to labels.

use tree_model::{MissingMarker, Precision};

use super::Reader;
use super::category_mapping::{Categories, Matcher, Renaming};
use super::column_builder::Storage;
use super::dictionary::{Dictionary, Entry, TextColumn};
use super::field_error::FieldError;
use super::multi_file::Files;
use super::parse::markers::{MarkerSet, Markers, parse_marker};
use super::parse::number_format::NumberFormat;
use crate::{Dataset, Error, FieldErrorKind, Labels, Warning, category_encoding};

/// Returns regression labels, in which NaN is missing.
pub fn make_numbers(
    storage: Storage,
    target: &str,
    row_count: usize,
) -> Result<Vec<f64>, FieldError> {
    let values = storage.into_dense(row_count);
    let values = values.map_err(|invalid| {
        FieldError::from_invalid_number(invalid, target).suggest_classification()
    })?;
    let limit = Dataset::MAX_TARGET;
    match values.iter().position(|value| value.abs() > limit) {
        Some(row) => {
            let value = format!("{:e}", values[row]);
            Err(FieldError::new(row, target, &value, FieldErrorKind::TargetOutOfRange))
        }
        None => Ok(values),
    }
}

/// Sets a regression target to NaN where it is a marker for all features that lies outside the
/// range of its other values, as a sensor's -200 does. Returns those markers for the target.
pub fn remove_outlying_markers(
    values: &mut [f64],
    target: &str,
    markers: &Markers,
    warnings: &mut Vec<Warning>,
) -> Vec<MissingMarker> {
    let general = || markers.list.iter().filter(|marker| marker.column.is_none());
    let numbers: Vec<f64> = general().filter_map(|marker| parse_marker(&marker.text)).collect();
    let mut removed = Vec::new();
    for marker in general() {
        let Some(number) = parse_marker(&marker.text) else { continue };
        let is_marker = |value: &f64| *value == number || *value == Precision::F32.round(number);
        let others = || values.iter().filter(|value| !is_marker(value) && !numbers.contains(value));
        let is_inside =
            others().any(|&value| value < number) && others().any(|&value| value > number);
        if !is_inside && values.iter().any(is_marker) {
            MarkerSet::new([marker]).replace_numbers(values);
            warnings.push(Warning::MarkerInTarget {
                target: target.to_owned(),
                marker: marker.text.clone(),
            });
            removed
                .push(MissingMarker { column: Some(target.to_owned()), text: marker.text.clone() });
        }
    }
    removed
}

/// Returns each value as a number, in which NaN is missing; `None` if one is text.
pub fn parse_all<'a>(
    values: impl IntoIterator<Item = &'a String>,
    format: NumberFormat,
) -> Option<Vec<f64>> {
    values.into_iter().map(|value| format.parse(value)).collect()
}

/// Whether `text` is a code that an integer cannot represent, such as `007` or one of 16 digits.
fn is_code(text: &str, number: f64) -> bool {
    let has_leading_zero =
        matches!(text.trim_start_matches(['+', '-']).as_bytes(), [b'0', b'0'..=b'9', ..]);
    has_leading_zero || number.abs() >= 1e15
}

/// Gives numeric class labels their canonical text if all are plain integers, so that `1`, `+1` and
/// `1.0` are one class. Any other labels keep their text.
pub fn normalize_integers(
    column: TextColumn,
    format: NumberFormat,
    is_categorical: bool,
) -> TextColumn {
    let Some(numbers) = parse_all(&column.values, format) else { return column };
    if numbers.iter().all(|number| number.is_nan()) {
        return column;
    }
    let is_integer = |(text, &number): (&String, &f64)| {
        number.is_nan() || (number.fract() == 0.0 && !is_code(text, number))
    };
    let mut distinct = foldhash::HashSet::default();
    let merges_labels = !numbers.iter().all(|number| distinct.insert((number + 0.0).to_bits()));
    let is_canonical =
        column.values.iter().zip(&numbers).all(is_integer) && !(is_categorical && merges_labels);
    let mut numbers = numbers.into_iter();
    column.map_values(|text| match numbers.next()? {
        number if number.is_nan() => is_categorical.then(|| text.clone()),
        number if is_canonical => Some((number + 0.0).to_string()),
        _ => Some(text.clone()),
    })
}

/// Rejects a label that is another one with a final period, as some exports end each line.
pub fn check_trailing_periods(column: &TextColumn, target: &str) -> Result<(), FieldError> {
    let labels: foldhash::HashSet<&str> = column.values.iter().map(String::as_str).collect();
    for (index, label) in column.values.iter().enumerate() {
        if let Some(other) = label.strip_suffix('.').filter(|other| labels.contains(other)) {
            let kind = FieldErrorKind::TrailingPeriod { class: other.to_owned() };
            return Err(FieldError::new(column.find_first_row(index), target, label, kind));
        }
    }
    Ok(())
}

/// Renames classes, then puts those of an earlier model first.
pub fn order_classes(
    mut classes: Categories,
    reader: &Reader,
    format: NumberFormat,
) -> Result<Labels, Error> {
    let earlier = reader.like.as_ref().and_then(|like| like.target.classes.as_ref());
    let renaming = Renaming::new(&reader.renamed);
    if let Some(name) =
        renaming.apply(classes.names.iter_mut(), format).filter(|_| earlier.is_none())
    {
        return Err(Error::UnknownClass { name: name.to_owned(), classes: classes.names });
    }
    if earlier.is_some() || !reader.renamed.is_empty() {
        classes.prepend_known(earlier.map_or(&[], Vec::as_slice), format);
    }
    Ok(Labels::Classification { names: classes.names, codes: classes.codes })
}

/// Returns each row's index into a model's `classes`.
pub fn match_classes(
    dictionary: Dictionary,
    target: &str,
    classes: &[String],
    markers: &MarkerSet,
    reader: &Reader,
    files: &Files,
) -> Result<Labels, FieldError> {
    let format = files.number_format();
    let (mut entries, mut codes) = dictionary.into_entries();
    let mut labels: Vec<String> = entries.iter().map(|entry| entry.text.clone()).collect();
    Renaming::new(&reader.renamed).apply(labels.iter_mut(), format);
    for (entry, label) in
        entries.iter_mut().zip(labels).filter(|(entry, label)| entry.text != *label)
    {
        *entry = Entry::from_value(label);
    }
    let matcher = Matcher::new(classes, format);
    // Among numeric classes, a quoted marker or a `none` is missing too, as it was in training.
    let is_numeric = parse_all(classes, format).is_some();
    let is_missing = |entry: &Entry| {
        entry.is_missing(markers, false)
            || (is_numeric && format.parse(&entry.text).is_some_and(f64::is_nan))
    };
    let matches: Vec<Option<u32>> =
        entries.iter().map(|entry| matcher.match_entry(entry, is_missing)).collect();
    if let Some(row) = codes.iter().position(|&code| matches.get(code as usize) == Some(&None)) {
        let label = &entries[codes[row] as usize].text;
        let kind = FieldErrorKind::UnknownClass { classes: classes.to_vec() };
        return Err(FieldError::new(row, target, label, kind));
    }
    category_encoding::recode(
        &mut codes,
        &matches.iter().map(|code| code.unwrap_or(crate::MISSING)).collect::<Vec<_>>(),
    );
    Ok(Labels::Classification { names: classes.to_vec(), codes })
}
