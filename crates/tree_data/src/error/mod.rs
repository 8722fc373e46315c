//! The errors of constructing a table or a dataset, and of reading one from files.

mod dataset;
mod field;
mod file;

use std::path::{Path, PathBuf};

use tree_model::{Diagnostic, DiagnosticError, ErrorKind, Hint, InvalidParameter, Wording};

use crate::message::{MAX_LISTED_NAMES, format_list, format_text};
pub use dataset::DatasetError;
pub use field::{FieldErrorKind, InvalidField};
pub use file::FileErrorKind;

/// An error in constructing or reading data.
#[non_exhaustive]
pub enum Error {
    /// A reader option has an invalid value.
    InvalidParameter(InvalidParameter),
    /// Columns, labels, weights or groups are inconsistent.
    Dataset(DatasetError),
    /// No target column was given.
    MissingTarget {
        /// The columns of the first file.
        columns: Vec<String>,
    },
    /// A file lacks a required column.
    MissingColumn {
        /// The file.
        path: PathBuf,
        /// The first missing column.
        name: String,
        /// Any other missing columns.
        other_names: Vec<String>,
        /// The named columns that the file has.
        columns: Vec<String>,
    },
    /// The target differs from that of the model given to `Reader::like`.
    TargetMismatch {
        /// That model's target.
        expected: String,
    },
    /// A class to rename does not occur in the data.
    UnknownClass {
        /// The name that was given.
        name: String,
        /// The classes in the data.
        classes: Vec<String>,
    },
    /// A class is to be renamed, but the task is regression.
    NoClassesToRename,
    /// A model splits on a column that counts the rows, which is either a measurement or a leak.
    RowCounter {
        /// The column.
        name: String,
    },
    /// A file is unreadable or malformed.
    File {
        /// The file.
        path: PathBuf,
        /// The line, from 1, if the error is in one line.
        line: Option<usize>,
        /// What is wrong.
        kind: Box<FileErrorKind>,
    },
    /// One field of a file has an invalid or ambiguous value.
    Field {
        /// The file.
        path: PathBuf,
        /// The line, from 1, if the format has lines.
        line: Option<usize>,
        /// The index of the row among the file's data rows.
        row: usize,
        /// The column, the value and what is wrong with it.
        field: Box<InvalidField>,
    },
}

#[cfg(feature = "files")]
impl Error {
    pub(crate) fn in_file(path: &Path, kind: impl Into<FileErrorKind>) -> Self {
        Self::File { path: path.to_owned(), line: None, kind: Box::new(kind.into()) }
    }

    pub(crate) fn in_line(path: &Path, line: usize, kind: FileErrorKind) -> Self {
        Self::File { path: path.to_owned(), line: Some(line), kind: Box::new(kind) }
    }

    /// Attributes an [`Error::Dataset`] to the file that its data came from.
    pub(crate) fn with_path(self, path: &Path) -> Self {
        match self {
            Self::Dataset(error) => Self::in_file(path, FileErrorKind::Dataset(error)),
            error => error,
        }
    }
}

fn format_location(path: &Path, line: Option<usize>) -> String {
    format!("{}{}", path.display(), line.map_or_default(|line| format!(", line {line}")))
}

impl Diagnostic for Error {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::InvalidParameter(error) => error.format_message(wording),
            Self::Dataset(error) => error.format_message(wording),
            Self::MissingTarget { columns } => {
                format!("no target column was given; the columns are {}", format_list(columns))
            }
            Self::MissingColumn { path, name, other_names, columns } => {
                // The target is often the last column, so that one is always shown.
                let last = columns.iter().skip(MAX_LISTED_NAMES).next_back();
                format!(
                    "{}: there is no column {}; check its spelling, and that the file has a header. The columns are {}{}",
                    path.display(),
                    format_list([name].into_iter().chain(other_names)),
                    format_list(columns),
                    last.map_or_default(|name| format!(", the last {}", format_text(name)))
                )
            }
            Self::TargetMismatch { expected } => format!("the earlier model predicts {expected:?}"),
            Self::UnknownClass { name, classes } => {
                format!("there is no class {name:?} to rename; there are {}", format_list(classes))
            }
            Self::NoClassesToRename => "a regression has no classes to rename".into(),
            Self::RowCounter { name } => {
                format!("the model splits on {name:?}, which counts the rows")
            }
            Self::File { path, line, kind } => {
                format!("{}: {}", format_location(path, *line), kind.format_message(wording))
            }
            Self::Field { path, line, row, field } => {
                let row = if line.is_some() { String::new() } else { format!("row {}: ", row + 1) };
                format!("{}: {row}{}", format_location(path, *line), field.format_message(wording))
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::InvalidParameter(error) => error.hints(),
            Self::Dataset(error) => error.hints(),
            Self::MissingTarget { .. } => vec![Hint::set_parameter("target")],
            Self::MissingColumn { .. } => {
                vec![Hint::set_parameter("no_header").with_purpose("if the first line is data")]
            }
            Self::TargetMismatch { .. } => {
                vec![Hint::remove_parameter("like").with_purpose("to predict another column")]
            }
            Self::UnknownClass { .. } => Vec::new(),
            Self::NoClassesToRename => vec![Hint::set_value("task", "classify")],
            Self::RowCounter { name } => vec![
                Hint::set_value("drop", name).with_purpose("if it is a row number"),
                Hint::set_value("numeric", name).with_purpose("if it is a measurement"),
            ],
            Self::File { kind, .. } => kind.hints(),
            Self::Field { field, .. } => field.hints(),
        }
    }
}

impl DiagnosticError for Error {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::InvalidParameter(_) | Self::MissingTarget { .. } => ErrorKind::InvalidParameter,
            Self::File { kind, .. }
                if matches!(**kind, FileErrorKind::Io(_) | FileErrorKind::Changed) =>
            {
                ErrorKind::Io
            }
            _ => ErrorKind::InvalidData,
        }
    }
}

impl std::error::Error for Error {
    /// Returns the I/O error, if one is the cause.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let Self::File { kind, .. } = self else { return None };
        if let FileErrorKind::Io(error) = &**kind { Some(error) } else { None }
    }
}

tree_model::impl_display!(error Error);

impl From<InvalidParameter> for Error {
    fn from(error: InvalidParameter) -> Self {
        Self::InvalidParameter(error)
    }
}

impl From<DatasetError> for Error {
    fn from(error: DatasetError) -> Self {
        Self::Dataset(error)
    }
}
