//! The errors in the format or the structure of a file.

use std::path::PathBuf;

use tree_model::limits::MAX_FEATURES;
use tree_model::{Diagnostic, Hint, NameError, Wording};

use super::dataset::DatasetError;
use crate::limits::{MAX_ROW_BYTES, MAX_ROWS};
use crate::message::{format_list, format_text};
use crate::warning::Warning;

/// What is wrong with a file, or with one of its lines.
#[derive(Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the comment on each variant describes its fields")]
pub enum FileErrorKind {
    /// The file could not be opened, read or decompressed.
    Io(std::io::Error),
    /// The file was rewritten while it was being read.
    Changed,
    /// The format needs this cargo `feature`.
    DisabledFormat { feature: &'static str },
    /// The library for this binary `format` rejected the file, for this `reason`.
    Undecodable { format: &'static str, reason: String },
    /// The text is not valid in this `encoding`.
    InvalidEncoding { encoding: &'static str },
    /// A line violates the grammar of ARFF or svmlight, for this `reason`.
    Syntax { reason: String },
    /// The file, or these `sheets` of a workbook, contain no rows.
    NoTable { sheets: Vec<String> },
    /// The requested sheet does not exist.
    UnknownSheet(NameError),
    /// One row exceeds the length limit.
    RowTooLong,
    /// The files have more than [`Table::MAX_ROWS`](crate::Table::MAX_ROWS) rows.
    TooManyRows,
    /// The file has more columns than a model can have features.
    TooManyColumns { column_count: usize },
    /// Only some of the files are in svmlight format.
    MixedFormats,
    /// The required column `name` contains lists or structs.
    NestedColumn { name: String },
    /// Two columns have this `name`.
    DuplicateColumn { name: String },
    /// The file has a column `name`, which the file at `first_path` lacks.
    ExtraColumn { name: String, first_path: PathBuf },
    /// A file without a header does not have the `expected` columns. If it is one column short,
    /// `omitted_target` is the model's target, which may be that column.
    ColumnCount { column_count: usize, expected: Vec<String>, omitted_target: Option<String> },
    /// A quote is not closed in its row.
    UnclosedQuote,
    /// The row with this `text` has the wrong number of fields.
    FieldCount {
        text: String,
        field_count: usize,
        expected: usize,
        delimiter: char,
        /// Whether it is the last row of the file.
        is_last: bool,
    },
    /// An ARFF row has a weight in braces.
    ArffRowWeight,
    /// The `@attribute` line of an ARFF `column` does not declare this `value`.
    UndeclaredCategory { column: String, value: String },
    /// An svmlight `index` exceeds the limit on features.
    IndexTooLarge { index: usize },
    /// An svmlight `entry` has index 0, although the features are numbered from 1.
    UnexpectedIndexZero { entry: String },
    /// The svmlight indices do not show whether the model's features are numbered from 0 or 1.
    AmbiguousFirstIndex { min_index: usize, max_index: usize, feature_count: usize },
    /// The file has a header and no rows.
    NoRows,
    /// The `target` is missing in every row.
    NoLabels { target: String },
    /// No column remains to predict `target` from. `warnings` explain which were excluded.
    NoFeatures { target: String, warnings: Vec<Warning> },
    /// The file's columns do not make a valid dataset.
    Dataset(DatasetError),
}

impl From<std::io::Error> for FileErrorKind {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}

impl Diagnostic for FileErrorKind {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::Io(error) => error.to_string(),
            Self::Changed => "the file changed while it was read; try again".into(),
            Self::DisabledFormat { feature } => {
                format!("this format needs the cargo feature `{feature}` of tree_data")
            }
            Self::Undecodable { format, reason } => format!(
                "this {format} file cannot be read ({reason}); save it again, or unpack it if it is an archive"
            ),
            Self::InvalidEncoding { encoding } => {
                format!("this is not {encoding} text; save the file as CSV in UTF-8")
            }
            Self::Syntax { reason } => reason.clone(),
            Self::NoTable { sheets } if sheets.is_empty() => {
                "there is no table in the file; export it again".into()
            }
            Self::NoTable { sheets } => {
                format!("there is no table in the sheets {}", format_list(sheets))
            }
            Self::UnknownSheet(error) => error.format_message(wording),
            Self::RowTooLong => format!(
                "this row exceeds the limit of {} MiB; is the file a table, and is every quote closed?",
                MAX_ROW_BYTES >> 20
            ),
            Self::TooManyRows => {
                format!("it has more rows than the limit of {MAX_ROWS}; take a sample")
            }
            Self::TooManyColumns { column_count } => {
                format!("it has {column_count} columns, and the limit is {MAX_FEATURES} features")
            }
            Self::MixedFormats => {
                "svmlight files and tables cannot be mixed; save them in one format".into()
            }
            Self::NestedColumn { name } => {
                format!("column {name:?} contains lists or structs, expected one value in each row")
            }
            Self::DuplicateColumn { name } => format!("two columns are named {name:?}; rename one"),
            Self::ExtraColumn { name, first_path } => format!(
                "it has the column {name:?}, which {} lacks; add it there",
                first_path.display()
            ),
            Self::ColumnCount { column_count, expected, .. } => format!(
                "it has no header and {column_count} columns, expected {}: {}",
                expected.len(),
                format_list(expected)
            ),
            Self::UnclosedQuote => {
                "a quote opens here and is not closed in its row; close or remove it".into()
            }
            Self::FieldCount { text, field_count, expected, delimiter, is_last } => {
                let advice = if field_count > expected {
                    &format!("put quotes around any field that contains {delimiter:?}")
                } else if *is_last {
                    "the last row looks truncated: complete or remove it"
                } else {
                    "complete or remove the row"
                };
                let text = format_text(text);
                format!("{text} has {field_count} fields, expected {expected}; {advice}")
            }
            Self::ArffRowWeight => {
                "row weights in braces are not supported; move them to an attribute".into()
            }
            Self::UndeclaredCategory { column, value } => format!(
                "column {column:?}: {} is not declared by its @attribute line",
                format_text(value)
            ),
            Self::IndexTooLarge { index } => format!(
                "the index {index} exceeds the limit of {MAX_FEATURES} features; number them from 1"
            ),
            Self::UnexpectedIndexZero { entry } => {
                format!("{} has index 0, but the features are numbered from 1", format_text(entry))
            }
            Self::AmbiguousFirstIndex { min_index, max_index, feature_count } => format!(
                "its indices are {min_index} to {max_index}, which does not show whether the model's {feature_count} features are numbered from 0 or from 1"
            ),
            Self::NoRows => "there are no rows below the header".into(),
            Self::NoLabels { target } => format!("no row has a value for {target:?}"),
            Self::NoFeatures { target, warnings } => {
                let mut parts = vec![format!("there is no column to predict {target:?} from")];
                parts.extend(warnings.iter().map(|warning| warning.describe(wording)));
                parts.join("; ")
            }
            Self::Dataset(error) => error.format_message(wording),
        }
    }

    fn hints(&self) -> Vec<Hint> {
        let hint = match self {
            Self::InvalidEncoding { .. } => {
                Hint::set_parameter("encoding").with_purpose("to name its encoding")
            }
            Self::DuplicateColumn { .. } => {
                Hint::set_parameter("no_header").with_purpose("if the first line is data")
            }
            Self::ExtraColumn { name, .. } => {
                Hint::set_value("drop", name).with_purpose("to ignore it")
            }
            Self::ColumnCount { expected, omitted_target: Some(target), .. } => {
                let names = expected.iter().filter(|name| *name != target).map(String::as_str);
                Hint::set_value("names", names.collect::<Vec<_>>().join(","))
                    .with_purpose(format!("if only the target {target:?} is absent"))
            }
            Self::ColumnCount { .. } => {
                Hint::set_parameter("names").with_purpose("to name each of its columns")
            }
            Self::FieldCount { .. } => {
                Hint::set_parameter("skip_bad_rows").with_purpose("to skip such rows")
            }
            Self::ArffRowWeight => {
                Hint::set_parameter("weight").with_purpose("to use that attribute")
            }
            Self::UnexpectedIndexZero { .. } => Hint::set_value("first_index", 0),
            Self::AmbiguousFirstIndex { .. } => {
                return [0, 1].map(|index| Hint::set_value("first_index", index)).into();
            }
            Self::Dataset(error) => return error.hints(),
            _ => return Vec::new(),
        };
        vec![hint]
    }
}

tree_model::impl_display!(FileErrorKind);
