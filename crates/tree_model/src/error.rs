//! The errors of constructing, loading and saving a model.

use std::path::PathBuf;

use crate::diagnostic::{
    Action, Diagnostic, DiagnosticError, ErrorKind, Hint, InvalidParameter, Wording,
};
use crate::input::{InputMismatch, InputType};
use crate::name_index::NameError;
use crate::validate::InvalidModel;

/// The maximum number of features that the message of [`Error::InputMismatch`] lists.
const MAX_LISTED_FEATURES: usize = 12;

/// An error in constructing, loading or saving a model.
#[non_exhaustive]
pub enum Error {
    /// The schema, the trees and the aggregation are inconsistent.
    InvalidModel(InvalidModel),
    /// An input option is out of range, or does not apply to its feature.
    InvalidParameter(InvalidParameter),
    /// An input option names a feature that the model does not have.
    Name(NameError),
    /// The input type cannot represent the training values of some features.
    InputMismatch {
        /// The requested input type.
        input: InputType,
        /// One entry for each such feature, with its own hints.
        mismatches: Vec<InputMismatch>,
    },
    /// A row does not have one value for each feature.
    RowLength {
        /// The number of values in the row.
        length: usize,
        /// The number of features.
        expected: usize,
    },
    /// The text is not a model file.
    Syntax {
        /// The line of the error, from 1.
        line: usize,
        /// The byte offset of the error in its line, from 1.
        column: usize,
        /// The parser's description of the error.
        reason: String,
    },
    /// A later release saved the model.
    NewerFormat {
        /// The file's format version.
        format: u64,
        /// The latest format version that this release reads.
        supported: u64,
    },
    /// A file could not be read or written.
    Io(std::io::Error),
    /// Another error, with the file in which it occurred.
    InFile {
        /// The model file.
        path: PathBuf,
        /// The underlying error.
        source: Box<Error>,
    },
}

impl Diagnostic for Error {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::InvalidModel(error) => error.format_message(wording),
            Self::InvalidParameter(error) => error.format_message(wording),
            Self::Name(error) => error.format_message(wording),
            Self::InputMismatch { input, mismatches } => {
                format_mismatches(*input, mismatches, wording)
            }
            Self::RowLength { length, expected } => format!(
                "row has length {length}, expected {expected}: one value for each feature, with NaN for a missing one"
            ),
            Self::Syntax { line, column, reason } => format!(
                "not a treec model, or a malformed one: {reason} at line {line} column {column}; restore the file"
            ),
            Self::NewerFormat { format, supported } => format!(
                "the model has format {format} and this treec reads format {supported}; upgrade treec"
            ),
            Self::Io(error) => error.to_string(),
            Self::InFile { path, source } => {
                format!("{}: {}", path.display(), source.format_message(wording))
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::InvalidParameter(error) => error.hints(),
            Self::InputMismatch { mismatches, .. } if mismatches.len() > MAX_LISTED_FEATURES => {
                vec![Hint::set_value("scale", "*=X").with_purpose("to scale every feature by X")]
            }
            Self::Syntax { .. } => {
                vec![Hint::new(Action::Import).with_purpose("if another library saved it")]
            }
            Self::InFile { source, .. } => source.hints(),
            _ => Vec::new(),
        }
    }
}

/// Formats one line for each feature, which ends with the hints for that feature.
fn format_mismatches(
    input: InputType,
    mismatches: &[InputMismatch],
    wording: &dyn Wording,
) -> String {
    let mut lines = vec![format!("the input type {input} cannot represent the training data:")];
    let listed = mismatches.iter().take(MAX_LISTED_FEATURES);
    lines.extend(listed.map(|mismatch| mismatch.describe(wording)));
    if mismatches.len() > MAX_LISTED_FEATURES {
        lines.push(format!("and {} more", mismatches.len() - MAX_LISTED_FEATURES));
    }
    lines.join("\n  ")
}

impl DiagnosticError for Error {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::InvalidModel(_) | Self::Syntax { .. } | Self::NewerFormat { .. } => {
                ErrorKind::InvalidModel
            }
            Self::InvalidParameter(_) | Self::Name(_) | Self::InputMismatch { .. } => {
                ErrorKind::InvalidParameter
            }
            Self::RowLength { .. } => ErrorKind::InvalidData,
            Self::Io(_) => ErrorKind::Io,
            Self::InFile { source, .. } => source.kind(),
        }
    }
}

impl std::error::Error for Error {
    /// Returns the I/O error, if one is the cause.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Io(error) => Some(error),
            Self::InFile { source, .. } => source.source(),
            _ => None,
        }
    }
}

crate::impl_display!(error Error);

impl From<InvalidModel> for Error {
    fn from(error: InvalidModel) -> Self {
        Self::InvalidModel(error)
    }
}

impl From<InvalidParameter> for Error {
    fn from(error: InvalidParameter) -> Self {
        Self::InvalidParameter(error)
    }
}

impl From<NameError> for Error {
    fn from(error: NameError) -> Self {
        Self::Name(error)
    }
}
