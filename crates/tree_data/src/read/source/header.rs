//! Finds the header, the column names and the column types among the first rows of a text table or
//! a sheet.

use std::collections::HashSet;

use tree_model::{Decimal, Schema, limits, normalize_column_name};

use super::Expected;
use crate::FileErrorKind;
use crate::read::Reader;
use crate::read::parse::default_markers::is_missing_number;
use crate::read::parse::number_format::NumberFormat;

/// How far down a title or export details may push the header.
pub const MAX_HEADER_ROWS: usize = 50;
const MAX_UNIT_LENGTH: usize = 16;

/// The trimmed fields of a row.
pub type Row = Vec<String>;

/// Whether `text` is a number with either decimal mark.
pub fn is_number(text: &str) -> bool {
    NumberFormat::Preferred(Decimal::Point).parse(text).is_some_and(|value| !value.is_nan())
}

/// How well a row serves as the header or, without one, as the first row of data.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HeaderScore {
    /// The number of expected names that it has.
    pub name_count: usize,
    /// Whether it has over half as many fields as the widest row.
    is_full: bool,
    is_not_comment: bool,
}

pub struct HeaderSearch<'a> {
    reader: &'a Reader,
    expected: Expected<'a>,
    normalized_names: HashSet<String>,
    pub has_header: bool,
}

impl<'a> HeaderSearch<'a> {
    pub fn new(reader: &'a Reader, expected: Expected<'a>) -> Self {
        let is_model_headerless =
            expected.schema.is_some_and(|schema| !schema.text_format.headerless_columns.is_empty());
        let normalized_names =
            expected.names.iter().map(|name| normalize_column_name(name)).collect();
        let has_header = reader.names.is_none() && !is_model_headerless;
        Self { reader, expected, normalized_names, has_header }
    }

    /// A row of data may have any number of empty fields, and a header may not.
    pub fn count_fields(&self, row: &[String]) -> usize {
        if self.has_header {
            row.iter().filter(|field| !field.is_empty()).count()
        } else {
            row.len()
        }
    }

    /// Returns the index and the score of the first best row; `None` if there are no rows.
    pub fn find_best_row(&self, rows: &[Row]) -> Option<(usize, HeaderScore)> {
        let max_width = rows.iter().map(|row| self.count_fields(row)).max()?;
        let is_expected = |name: &&String| {
            name.len() < 1000 && self.normalized_names.contains(&normalize_column_name(name))
        };
        let score_row = |row: &Row| {
            let name_count = row.iter().filter(is_expected).count();
            // Without a header, one field of data may equal a column's name.
            let is_header = self.has_header || self.is_complete_header(name_count);
            HeaderScore {
                name_count: if is_header { name_count } else { 0 },
                is_full: 2 * self.count_fields(row) > max_width,
                is_not_comment: !row[0].starts_with("# "),
            }
        };
        let candidate_count = if self.reader.skip_rows.is_some() { 1 } else { rows.len() };
        // Reversed, because the last of equal elements is the maximum.
        rows[..candidate_count]
            .iter()
            .map(score_row)
            .enumerate()
            .rev()
            .max_by_key(|(_, score)| *score)
    }

    /// The model of a file without a header may still be given a file with one.
    fn is_complete_header(&self, name_count: usize) -> bool {
        self.expected.schema.is_some_and(|schema| {
            let is_all_numeric =
                schema.features.iter().all(|feature| feature.categories().is_none());
            name_count == self.expected.names.len() && (name_count > 1 || is_all_numeric)
        })
    }

    /// Returns the column names if `row` is data, and `None` if it is the header.
    pub fn name_columns(
        &self,
        row: &[String],
        score: HeaderScore,
    ) -> Result<Option<Row>, FileErrorKind> {
        let width = row.len();
        if width > limits::MAX_FEATURES + MAX_HEADER_ROWS {
            return Err(FileErrorKind::TooManyColumns { column_count: width });
        }
        if self.has_header || score.name_count > 0 {
            return Ok(None);
        }
        let given = self.reader.names.as_deref().unwrap_or_default();
        let layout = match self.expected.schema {
            None if given.is_empty() => return Ok(Some(make_numbered_names(width))),
            Some(schema) if given.is_empty() => get_model_layout(schema, width),
            _ => given.to_vec(),
        };
        let target = self.expected.schema.map(|schema| schema.target.name.as_str());
        fit_layout(layout, row, target).map(Some)
    }
}

fn make_numbered_names(count: usize) -> Row {
    (1..=count).map(|number| format!("x{number}")).collect()
}

/// Returns the columns that a model expects in a file without a header.
fn get_model_layout(schema: &Schema, width: usize) -> Row {
    let mut layout = schema.text_format.headerless_columns.clone();
    if layout.is_empty() {
        layout.extend(schema.features.iter().map(|feature| feature.name.clone()));
        layout.push(schema.target.name.clone());
    } else if layout.pop_if(|name| name.is_empty()).is_some() {
        layout.resize(layout.len().max(width), String::new());
    }
    layout
}

/// Returns the names of `row`'s fields. It may lack a `target` that is last, or end with an empty
/// field.
fn fit_layout(mut layout: Row, row: &[String], target: Option<&str>) -> Result<Row, FileErrorKind> {
    let width = row.len();
    if width == layout.len() + 1 && row[width - 1].is_empty() {
        layout.push(String::new());
    } else if width + 1 == layout.len() {
        layout
            .pop_if(|name| Some(normalize_column_name(name)) == target.map(normalize_column_name));
    }
    if layout.len() == width {
        return Ok(layout);
    }
    let may_be_omitted =
        |target: &&str| width + 1 == layout.len() && layout.iter().any(|name| name == target);
    let omitted_target = target.filter(may_be_omitted).map(String::from);
    Err(FileErrorKind::ColumnCount { column_count: width, expected: layout, omitted_target })
}

/// Whether the row after the header, which is the first of `rows`, gives units such as `g,g,`.
pub fn has_units_row(rows: &[Row], reader: &Reader) -> bool {
    let [header, row, later_rows @ ..] = rows else { return false };
    let until_restart = later_rows.iter().take_while(|row| *row != header);
    let data_rows: Vec<&Row> = until_restart.filter(|row| !row[0].starts_with('#')).collect();
    let is_unit = |text: &str| {
        let is_error = text.starts_with('#') || text.to_ascii_lowercase().starts_with("err");
        let is_marker = reader.missing.iter().any(|marker| marker.text == text);
        let has_value = text.starts_with(|c: char| c.is_ascii_digit()) && !text.starts_with("1/");
        text.chars().count() <= MAX_UNIT_LENGTH
            && !(is_error || is_marker || has_value || is_number(text))
    };
    let mut unit_count = 0;
    let mut has_other_text = false;
    for (index, text) in row.iter().enumerate().filter(|(_, text)| !is_missing_number(text)) {
        let column = || data_rows.iter().filter_map(|row| row.get(index));
        if !is_unit(text) || column().any(|value| value == text) {
            return false;
        }
        let mut values = column().filter(|value| !is_missing_number(value)).peekable();
        if values.peek().is_some() && values.all(|value| is_number(value)) {
            unit_count += 1;
        } else {
            has_other_text = true;
        }
    }
    // One word among numbers, beside other text, is more likely a mistake in a row of data.
    row.len() > 1 && unit_count > usize::from(has_other_text)
}
