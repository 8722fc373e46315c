//! The errors of importing a model.

use std::fmt::Display;
use std::path::PathBuf;

use tree_model::{Action, Diagnostic, DiagnosticError, ErrorKind, Hint, InvalidParameter, Wording};

use crate::warning::AmbiguousCategories;

/// An error in importing a model.
#[non_exhaustive]
pub enum Error {
    /// The file is not in a format that can be imported.
    Format(RejectedFormat),
    /// The file is truncated or inconsistent.
    Malformed {
        /// The index of the tree, if the error is in one tree.
        tree: Option<usize>,
        /// What is wrong, in the terms of the file's format.
        reason: String,
    },
    /// The model uses something that treec cannot represent exactly.
    Unsupported {
        /// The part of the model that is not supported.
        kind: UnsupportedKind,
        /// What the model uses, as a noun phrase in the terms of its library.
        description: String,
    },
    /// A list of names or a missing-value marker does not match the model.
    InvalidParameter(InvalidParameter),
    /// Numeric category names could belong to several features, and could be mistaken for codes.
    AmbiguousCategories(AmbiguousCategories),
    /// The file could not be read, or the result is not a valid model.
    Model(tree_model::Error),
    /// Another error, with the file in which it occurred.
    InFile {
        /// The model file.
        path: PathBuf,
        /// The underlying error.
        source: Box<Error>,
    },
}

/// A file format that cannot be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RejectedFormat {
    /// A Python pickle, or a compressed file that is probably one.
    Pickle,
    /// The output of XGBoost's `dump_model`.
    XgboostDump,
    /// The output of LightGBM's `dump_model`.
    LightgbmDump,
    /// A treec model, which needs no import.
    Treec,
    /// Any other file.
    Unknown,
}

/// The part of a model that treec cannot represent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnsupportedKind {
    /// The version of the file format.
    Version,
    /// The type of the estimator, the booster or the leaves.
    Estimator,
    /// The objective, or another transformation of the raw scores.
    Objective,
    /// The number of outputs.
    OutputCount,
    /// An operator of an ONNX graph, or a step of a pipeline.
    Operator,
    /// The condition of a split.
    Split,
    /// The size of the model.
    Size,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn malformed(reason: impl Display) -> Self {
        Self::Malformed { tree: None, reason: reason.to_string() }
    }

    pub(crate) fn from_target_count(target_count: usize) -> Self {
        let description = format!("several targets; this model has {target_count}");
        UnsupportedKind::OutputCount.to_error(description)
    }

    /// Sets the tree index of an [`Error::Malformed`].
    pub(crate) fn in_tree(self, tree_index: usize) -> Self {
        match self {
            Self::Malformed { reason, .. } => Self::Malformed { tree: Some(tree_index), reason },
            error => error,
        }
    }
}

impl UnsupportedKind {
    pub(crate) fn to_error(self, description: impl Display) -> Error {
        Error::Unsupported { kind: self, description: description.to_string() }
    }
}

/// Returns `array[index]`, where the file calls that array `name`.
pub(crate) fn get_element<T: Copy>(
    array: &[T],
    index: impl TryInto<usize> + Display + Copy,
    name: &str,
) -> Result<T> {
    let element = index.try_into().ok().and_then(|index| array.get(index).copied());
    element.ok_or_else(|| Error::malformed(format!("{name} has no element {index}")))
}

impl RejectedFormat {
    fn get_message(self) -> &'static str {
        match self {
            Self::Pickle => {
                "it is a pickle, or is compressed. treec never opens a pickle, since that would \
                 run code. In Python, save an XGBoost model with \
                 model.save_model(\"model.json\") and a LightGBM one with \
                 model.booster_.save_model(\"model.txt\"). For scikit-learn, use the treec \
                 exporter: treec_export.export(model, \"model.json\")"
            }
            Self::XgboostDump => {
                "it is XGBoost's dump_model, which is not a complete model; use save_model(\"model.json\")"
            }
            Self::LightgbmDump => {
                "it is LightGBM's dump_model, which is not a complete model; use save_model(\"model.txt\")"
            }
            Self::Treec => "it is a treec model already",
            Self::Unknown => {
                "it is not a model that treec knows. It reads XGBoost's JSON and UBJSON (an old \
                 binary file must be loaded and saved again as .json), LightGBM's text, ONNX, and \
                 what the treec exporter writes for scikit-learn"
            }
        }
    }
}

impl Diagnostic for Error {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::Format(format) => format.get_message().into(),
            Self::Malformed { tree, reason } => {
                let tree = tree.map_or_default(|index| format!("tree {index}: "));
                format!("the model is malformed: {tree}{reason}; save it again")
            }
            Self::Unsupported { description, .. } => format!("treec cannot import {description}"),
            Self::InvalidParameter(error) => error.format_message(wording),
            Self::AmbiguousCategories(ambiguity) => ambiguity.format_message(wording),
            Self::Model(error) => error.format_message(wording),
            Self::InFile { path, source } => {
                format!("{}: {}", path.display(), source.format_message(wording))
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::Format(RejectedFormat::Pickle | RejectedFormat::Unknown) => {
                vec![Hint::new(Action::WriteExporter).with_purpose("to get the exporter")]
            }
            Self::Format(_) | Self::Malformed { .. } | Self::Unsupported { .. } => Vec::new(),
            Self::InvalidParameter(error) => error.hints(),
            Self::AmbiguousCategories(ambiguity) => ambiguity.hints(),
            Self::Model(error) => error.hints(),
            Self::InFile { source, .. } => source.hints(),
        }
    }
}

impl DiagnosticError for Error {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Format(_) | Self::Malformed { .. } | Self::Unsupported { .. } => {
                ErrorKind::InvalidModel
            }
            Self::InvalidParameter(_) | Self::AmbiguousCategories(_) => ErrorKind::InvalidParameter,
            Self::Model(error) => error.kind(),
            Self::InFile { source, .. } => source.kind(),
        }
    }
}

impl std::error::Error for Error {
    /// Returns the I/O error, if one is the cause.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Model(error) => error.source(),
            Self::InFile { source, .. } => source.source(),
            _ => None,
        }
    }
}

tree_model::impl_display!(error Error);

impl From<tree_model::Error> for Error {
    fn from(error: tree_model::Error) -> Self {
        Self::Model(error)
    }
}

impl From<InvalidParameter> for Error {
    fn from(error: InvalidParameter) -> Self {
        Self::InvalidParameter(error)
    }
}
