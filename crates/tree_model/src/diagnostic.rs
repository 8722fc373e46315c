//! The interface of every error and warning in treec's libraries.
//!
//! A library states what happened, and returns typed [`Hint`]s for what to do about it. It does not
//! know how its caller sets a parameter: `--max-depth 4`, `.max_depth(4)` or `max_depth=4`. Each
//! front end implements [`Wording`] to say that.

use std::fmt::Display;

/// The category of an error, for callers that choose an exit status or an exception type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A parameter is out of range, or conflicts with another parameter or with the task.
    InvalidParameter,
    /// The data is malformed, or does not match the model.
    InvalidData,
    /// The model is malformed or unsupported.
    InvalidModel,
    /// A file could not be read or written, or an external program failed.
    Io,
    /// No result satisfies the requested budget or check.
    Unsatisfied,
    /// A callback stopped the work.
    Cancelled,
}

/// A parameter, by its name in the library, and optionally a value in its text form.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// The name in snake case, such as `max_depth`.
    pub name: String,
    /// `None` for a flag, or where the user must choose the value.
    pub value: Option<String>,
}

impl Setting {
    /// A parameter with a value.
    pub fn new(name: impl Into<String>, value: impl Display) -> Self {
        Self { name: name.into(), value: Some(value.to_string()) }
    }

    /// A parameter without a value.
    pub fn from_name(name: impl Into<String>) -> Self {
        Self { name: name.into(), value: None }
    }
}

/// Something that the user can do, and that each front end spells differently.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Set all of these parameters.
    Set(Vec<Setting>),
    /// Remove the parameter with this name.
    Remove(String),
    /// Convert another library's model to a treec model.
    Import,
    /// Import the model again with data, which supplies feature ranges and node statistics.
    ImportWithData,
    /// Write the Python module that exports scikit-learn models.
    WriteExporter,
}

/// A suggested response to an error or a warning. The hints of one diagnostic are alternatives.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hint {
    /// What to do.
    pub action: Action,
    /// A clause that precedes the action, such as "to read it as missing" or "if it is an ID".
    pub purpose: Option<String>,
}

impl Hint {
    /// Suggests `action`.
    pub fn new(action: Action) -> Self {
        Self { action, purpose: None }
    }

    /// Suggests setting the parameter `name` to `value`.
    pub fn set_value(name: impl Into<String>, value: impl Display) -> Self {
        Self::new(Action::Set(vec![Setting::new(name, value)]))
    }

    /// Suggests enabling the flag `name`, or setting the parameter `name` to a value of the user's
    /// choice.
    pub fn set_parameter(name: impl Into<String>) -> Self {
        Self::new(Action::Set(vec![Setting::from_name(name)]))
    }

    /// Suggests removing the parameter `name`.
    pub fn remove_parameter(name: impl Into<String>) -> Self {
        Self::new(Action::Remove(name.into()))
    }

    /// Sets [`Hint::purpose`].
    #[must_use]
    pub fn with_purpose(self, purpose: impl Into<String>) -> Self {
        Self { purpose: Some(purpose.into()), ..self }
    }
}

/// How one front end refers to parameters and operations.
pub trait Wording {
    /// Formats the name of a parameter.
    fn format_name(&self, name: &str) -> String;

    /// Formats an instruction to apply all of `settings`.
    fn format_settings(&self, settings: &[Setting]) -> String;

    /// Formats an instruction to import a model, optionally `with_data`.
    fn format_import(&self, with_data: bool) -> String;

    /// Formats an instruction to write the scikit-learn exporter.
    fn format_write_exporter(&self) -> String {
        "save `tree_import::EXPORTER` as treec_export.py".into()
    }

    /// Formats a complete hint.
    fn format_hint(&self, hint: &Hint) -> String {
        let action = match &hint.action {
            Action::Set(settings) => self.format_settings(settings),
            Action::Remove(name) => format!("remove {}", self.format_name(name)),
            Action::Import => self.format_import(false),
            Action::ImportWithData => self.format_import(true),
            Action::WriteExporter => self.format_write_exporter(),
        };
        match &hint.purpose {
            Some(purpose) => format!("{purpose}, {action}"),
            None => action,
        }
    }
}

/// The wording for callers of the Rust libraries, which `Display` uses.
#[derive(Clone, Copy, Debug, Default)]
pub struct LibraryWording;

impl Wording for LibraryWording {
    fn format_name(&self, name: &str) -> String {
        format!("`{name}`")
    }

    fn format_settings(&self, settings: &[Setting]) -> String {
        let format_setting = |Setting { name, value }: &Setting| match value {
            Some(value) => format!("`{name}` to `{value}`"),
            None => format!("`{name}`"),
        };
        let settings: Vec<String> = settings.iter().map(format_setting).collect();
        format!("set {}", settings.join(" and "))
    }

    fn format_import(&self, with_data: bool) -> String {
        if with_data {
            "add statistics from data with `tree_import::with_statistics`".into()
        } else {
            "enable the cargo feature `import`, or convert it with `tree_import::Importer`".into()
        }
    }
}

/// An error or a warning that any front end can present.
///
/// ```
/// use tree_model::{Diagnostic, Hint, InvalidParameter, LibraryWording};
///
/// let error = InvalidParameter::new("folds", 1, "an integer >= 2")
///     .with_hint(Hint::set_value("folds", 5));
/// assert_eq!(error.hints(), [Hint::set_value("folds", 5)]);
/// assert_eq!(
///     error.describe(&LibraryWording),
///     "invalid value 1 for `folds`: expected an integer >= 2; set `folds` to `5`"
/// );
/// ```
pub trait Diagnostic {
    /// Formats what happened, without hints.
    fn format_message(&self, wording: &dyn Wording) -> String;

    /// The alternative responses.
    fn hints(&self) -> Vec<Hint> {
        Vec::new()
    }

    /// Formats the message, followed by each hint.
    fn describe(&self, wording: &dyn Wording) -> String {
        let mut text = self.format_message(wording);
        for (index, hint) in self.hints().iter().enumerate() {
            // A hint with a purpose already says when it applies.
            let is_alternative = index > 0 && hint.purpose.is_none();
            text += if is_alternative { ", or " } else { "; " };
            text += &wording.format_hint(hint);
        }
        text
    }
}

/// An error of one of treec's libraries.
pub trait DiagnosticError: Diagnostic + std::error::Error {
    /// The category of the error.
    fn kind(&self) -> ErrorKind;
}

/// Implements `Display` for a [`Diagnostic`] with [`LibraryWording`]. With `error`, `Debug` prints
/// the same text, because that is what the user of a build script sees when `main` returns the
/// error.
#[doc(hidden)]
#[macro_export]
macro_rules! impl_display {
    (error $diagnostic:ty) => {
        $crate::impl_display!($diagnostic);
        $crate::debug_as_display!($diagnostic);
    };
    ($diagnostic:ty) => {
        impl std::fmt::Display for $diagnostic {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(&$crate::Diagnostic::describe(self, &$crate::LibraryWording))
            }
        }
    };
}

/// Implements `Debug` by `Display`.
#[doc(hidden)]
#[macro_export]
macro_rules! debug_as_display {
    ($error:ty) => {
        impl std::fmt::Debug for $error {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, formatter)
            }
        }
    };
}

/// A parameter whose value is not allowed.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct InvalidParameter {
    /// The parameter's name in snake case.
    pub name: String,
    /// The value that was given, in its text form.
    pub value: String,
    /// The allowed values, as a noun phrase such as "a number in [0, 1]".
    pub expected: String,
    hints: Vec<Hint>,
}

impl InvalidParameter {
    /// An error without hints.
    pub fn new(name: impl Into<String>, value: impl Display, expected: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            value: value.to_string(),
            expected: expected.into(),
            hints: Vec::new(),
        }
    }

    /// Adds a hint.
    #[must_use]
    pub fn with_hint(mut self, hint: Hint) -> Self {
        self.hints.push(hint);
        self
    }
}

impl Diagnostic for InvalidParameter {
    fn format_message(&self, wording: &dyn Wording) -> String {
        let name = wording.format_name(&self.name);
        let value = if self.value.parse::<f64>().is_ok() {
            self.value.clone()
        } else {
            format!("{:?}", self.value)
        };
        format!("invalid value {value} for {name}: expected {}", self.expected)
    }

    fn hints(&self) -> Vec<Hint> {
        self.hints.clone()
    }
}

impl DiagnosticError for InvalidParameter {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidParameter
    }
}

impl_display!(error InvalidParameter);

impl Diagnostic for std::io::Error {
    fn format_message(&self, _: &dyn Wording) -> String {
        self.to_string()
    }
}

impl DiagnosticError for std::io::Error {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Io
    }
}
