//! Why a set of options is invalid.

use tree_model::{
    Diagnostic, DiagnosticError, ErrorKind, Hint, InvalidParameter, Setting, Wording, impl_display,
};

/// Why a set of options is invalid.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionError {
    /// No option has this name.
    Unknown {
        /// The name that was given.
        name: String,
    },
    /// A value cannot be parsed, is out of range, or does not match the data.
    Invalid(InvalidParameter),
    /// Two options cannot be used together.
    Conflict(Box<Conflict>),
    /// One option needs another, which is not set.
    Missing {
        /// The option that is set.
        name: String,
        /// The option that it needs.
        required: String,
    },
}

/// Two settings that cannot be used together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Conflict {
    /// The setting to remove or change.
    pub setting: Setting,
    /// The setting that it conflicts with, which may be a default or the task.
    pub other: Setting,
    /// Why they conflict.
    pub reason: String,
}

impl OptionError {
    /// An [`OptionError::Conflict`].
    pub fn from_conflict(setting: Setting, other: Setting, reason: impl Into<String>) -> Self {
        Self::Conflict(Box::new(Conflict { setting, other, reason: reason.into() }))
    }
}

impl From<InvalidParameter> for OptionError {
    fn from(error: InvalidParameter) -> Self {
        Self::Invalid(error)
    }
}

impl Diagnostic for OptionError {
    fn format_message(&self, wording: &dyn Wording) -> String {
        let format_setting = |setting: &Setting| match &setting.value {
            Some(value) => format!("{} {value}", wording.format_name(&setting.name)),
            None => wording.format_name(&setting.name),
        };
        match self {
            Self::Unknown { name } => format!("unknown option {name:?}"),
            Self::Invalid(error) => error.format_message(wording),
            Self::Conflict(conflict) => format!(
                "{} conflicts with {}: {}",
                format_setting(&conflict.setting),
                format_setting(&conflict.other),
                conflict.reason
            ),
            Self::Missing { name, required } => {
                format!("{} requires {}", wording.format_name(name), wording.format_name(required))
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::Invalid(error) => error.hints(),
            Self::Conflict(conflict) => vec![Hint::remove_parameter(&conflict.setting.name)],
            Self::Unknown { .. } | Self::Missing { .. } => Vec::new(),
        }
    }
}

impl DiagnosticError for OptionError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidParameter
    }
}

impl_display!(error OptionError);
