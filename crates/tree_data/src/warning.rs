//! The decisions that a reader makes on its own, and reports to its user.

use std::path::PathBuf;

use tree_model::{Decimal, Diagnostic, Hint, Task, Wording};

use crate::limits::MAX_NUMERIC_CLASSES;
use crate::message::{format_decimal, format_list};

/// A decision that the reader made, such as excluding a column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the comment on each variant describes its fields")]
pub enum Warning {
    /// The file is not Unicode, and this `encoding` was detected.
    DetectedEncoding { path: PathBuf, encoding: &'static str },
    /// The workbook has several sheets, and this `sheet` was read.
    SelectedSheet { path: PathBuf, sheet: String, sheet_count: usize },
    /// A row of `units` below the header was skipped.
    SkippedUnits { path: PathBuf, units: Vec<String> },
    /// Lines of this `kind` were skipped.
    SkippedRows { kind: SkippedRowKind, row_count: usize },
    /// The file shows the `detected` decimal separator, but ambiguous numbers follow the `model`.
    DecimalMismatch { path: PathBuf, detected: Decimal, model: Decimal },
    /// The column at `index` has values but no name, and is not a feature.
    UnnamedColumn { index: usize },
    /// The column `name` is not a feature, for this `reason`.
    ExcludedColumn { name: String, reason: ExclusionReason },
    /// These `values` of a `column` differ only in letter case.
    CaseVariants { column: String, values: Vec<String>, are_merged: bool },
    /// The `task` was inferred from the values of the `target`.
    InferredTask { target: String, task: Task, reason: TaskReason },
    /// Rows in which the `target` is missing were excluded.
    UnlabeledRows { target: String, row_count: usize, total_row_count: usize },
    /// A `marker` for all features is outside the range of a regression `target`, and so is
    /// missing there too.
    MarkerInTarget { target: String, marker: String },
    /// A bare `NA` in the `target` was read as missing.
    NaInTarget { target: String },
    /// A marker for all features is also a `class` of the `target`, and was kept.
    MarkerIsClass { target: String, class: String },
    /// A `feature` has `values` that the model does not know. They were read as the category
    /// `replacement` or, without one, as missing.
    UnseenCategories {
        feature: String,
        values: Vec<String>,
        replacement: Option<String>,
        row_count: usize,
        total_row_count: usize,
    },
}

/// A kind of line that is not a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[non_exhaustive]
pub enum SkippedRowKind {
    /// A comment.
    #[strum(to_string = "comment lines")]
    Comment,
    /// A repetition of the header.
    #[strum(to_string = "repeated header lines")]
    RepeatedHeader,
    /// A row with the wrong number of fields, or a truncated last row.
    #[strum(to_string = "malformed or truncated rows")]
    Malformed,
    /// An empty row after the last row with a value.
    #[strum(to_string = "rows without any value at the end of the file")]
    Trailing,
}

/// The reason that a column is not a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[non_exhaustive]
pub enum ExclusionReason {
    /// It is the index of a pandas `DataFrame`.
    #[strum(to_string = "it is the DataFrame's index")]
    DataFrameIndex,
    /// It contains lists or structs.
    #[strum(to_string = "it contains lists or structs")]
    Nested,
    /// It is text in which most values are distinct.
    #[strum(to_string = "most of its values are different, like names or ids")]
    TextId,
    /// It is an integer that identifies each row.
    #[strum(to_string = "it numbers the rows")]
    RowId,
    /// It is a timestamp that is monotonic within each recording.
    #[strum(to_string = "it is a clock, which orders the rows and does not generalize")]
    Clock,
    /// It identifies recordings that each have one class.
    #[strum(to_string = "it names recordings of one class each")]
    RecordingId {
        /// Whether the column is text.
        is_categorical: bool,
    },
}

/// The property of a target from which its task was inferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskReason {
    /// It is text.
    Text,
    /// It has few distinct integers, which repeat.
    FewIntegers,
    /// It has a value that is not an integer.
    NonInteger,
    /// It has many distinct integers.
    ManyIntegers,
    /// It has few distinct integers, but they rarely repeat.
    RareRepeats,
}

impl TaskReason {
    /// Returns the task that this property implies.
    pub fn task(self) -> Task {
        match self {
            Self::Text | Self::FewIntegers => Task::Classification,
            Self::NonInteger | Self::ManyIntegers | Self::RareRepeats => Task::Regression,
        }
    }
}

impl std::fmt::Display for TaskReason {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let limit = MAX_NUMERIC_CLASSES;
        match self {
            Self::Text => write!(formatter, "it is text"),
            Self::FewIntegers => write!(formatter, "it has at most {limit} distinct integers"),
            Self::NonInteger => write!(formatter, "it has non-integer values"),
            Self::ManyIntegers => write!(formatter, "it has over {limit} distinct values"),
            Self::RareRepeats => write!(formatter, "its integers rarely repeat"),
        }
    }
}

impl Diagnostic for Warning {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::DetectedEncoding { path, encoding } => {
                format!("{} was read as {encoding}", path.display())
            }
            Self::SelectedSheet { path, sheet, sheet_count } => {
                format!("{}: sheet {sheet:?} was read, of {sheet_count}", path.display())
            }
            Self::SkippedUnits { path, units } => {
                format!("{}: a row of units was skipped: {}", path.display(), format_list(units))
            }
            Self::SkippedRows { kind, row_count } => format!("skipped {kind}: {row_count}"),
            Self::DecimalMismatch { path, detected, model } => format!(
                "{} has numbers with a decimal {}, but ambiguous ones follow the model's decimal {}",
                path.display(),
                format_decimal(*detected),
                format_decimal(*model)
            ),
            Self::UnnamedColumn { index } => {
                format!("column {} was left out: it has no name", index + 1)
            }
            Self::ExcludedColumn { name, reason } => format!("{name:?} was left out: {reason}"),
            Self::CaseVariants { column, values, are_merged } => format!(
                "{column:?}: values that differ in letter case were {}: {}",
                if *are_merged { "read as one category" } else { "kept apart" },
                format_list(values)
            ),
            Self::InferredTask { target, task, reason } => {
                format!("{task} was chosen for {target:?}: {reason}")
            }
            Self::UnlabeledRows { target, row_count, total_row_count } => {
                format!(
                    "{row_count} of {total_row_count} rows were left out: they have no {target:?}"
                )
            }
            Self::MarkerInTarget { target, marker } => format!(
                "{target:?}: {marker} is outside the range of its other values, and is read as missing"
            ),
            Self::NaInTarget { target } => format!("{target:?}: NA was read as missing"),
            Self::MarkerIsClass { target, class } => format!(
                "{target:?}: {class:?} is a class, since {} applies to features",
                wording.format_name("missing")
            ),
            Self::UnseenCategories { feature, values, replacement, row_count, total_row_count } => {
                format!(
                    "{feature:?}: {row_count} of {total_row_count} rows have a category that training never saw, read as {}: {}",
                    replacement.as_deref().unwrap_or("missing"),
                    format_list(values)
                )
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        let hint = match self {
            Self::DetectedEncoding { .. } => {
                Hint::set_parameter("encoding").with_purpose("if its names look wrong")
            }
            Self::SelectedSheet { .. } => {
                Hint::set_parameter("sheet").with_purpose("to read another")
            }
            Self::DecimalMismatch { detected, .. } => {
                Hint::set_value("decimal", format_decimal(*detected)).with_purpose("to override")
            }
            Self::ExcludedColumn { name, reason } => return make_exclusion_hints(name, *reason),
            Self::InferredTask { task, reason, .. } if *reason != TaskReason::Text => {
                let other = if *task == Task::Classification { "regress" } else { "classify" };
                Hint::set_value("task", other).with_purpose("to override")
            }
            Self::NaInTarget { .. } => {
                Hint::set_parameter("keep_na").with_purpose("to make it a class")
            }
            Self::MarkerIsClass { target, class } => {
                Hint::set_value("missing", format!("{target}={class}"))
                    .with_purpose("to leave its rows out")
            }
            _ => return Vec::new(),
        };
        vec![hint]
    }
}

fn make_exclusion_hints(name: &str, reason: ExclusionReason) -> Vec<Hint> {
    let keep_as = |parameter| Hint::set_value(parameter, name).with_purpose("to keep it");
    match reason {
        ExclusionReason::Nested => Vec::new(),
        ExclusionReason::DataFrameIndex => {
            vec![keep_as("numeric"), Hint::set_value("categorical", name)]
        }
        ExclusionReason::TextId => vec![keep_as("categorical")],
        ExclusionReason::RowId | ExclusionReason::Clock => vec![keep_as("numeric")],
        ExclusionReason::RecordingId { is_categorical } => vec![
            Hint::set_value("split", format!("group:{name}"))
                .with_purpose("to hold out entire recordings"),
            keep_as(if is_categorical { "categorical" } else { "numeric" }),
        ],
    }
}

tree_model::impl_display!(Warning);
