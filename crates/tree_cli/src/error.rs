//! The error of a command: a message in the command line's wording, and an exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use tree_compile::DoubleUse;
use tree_model::{Diagnostic, DiagnosticError, ErrorKind};

use crate::wording::CliWording;

pub type Result<T> = std::result::Result<T, CliError>;

#[derive(Debug)]
pub enum CliError {
    /// A mistake on the command line, which exits with status 2.
    Usage(String),
    /// Any other failure, which exits with status 1.
    Failure(String),
    /// An I/O error that does not name its file yet.
    Io(io::Error),
}

impl CliError {
    pub fn from_usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn from_failure(message: impl Display) -> Self {
        Self::Failure(message.to_string())
    }

    fn from_diagnostic(error: &dyn DiagnosticError) -> Self {
        let message = error.describe(&CliWording);
        match error.kind() {
            ErrorKind::InvalidParameter => Self::Usage(message),
            _ => Self::Failure(message),
        }
    }

    /// Attributes an I/O error to `path`.
    pub fn with_path(self, path: &Path) -> Self {
        match self {
            Self::Io(error) => {
                Self::Io(io::Error::new(error.kind(), format!("{}: {error}", path.display())))
            }
            other => other,
        }
    }

    /// Prints the error, and returns the exit status.
    pub fn report(self) -> ExitCode {
        let (message, status) = match self {
            // The consumer of the output, such as `head`, has all that it needs.
            Self::Io(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Self::Io(error) => (error.to_string(), 1),
            Self::Failure(message) => (message, 1),
            Self::Usage(message) => (message, 2),
        };
        // If standard error is closed too, the status is the only report.
        writeln!(io::stderr(), "error: {message}").ok();
        ExitCode::from(status)
    }
}

impl From<io::Error> for CliError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<tree_compile::Error> for CliError {
    fn from(error: tree_compile::Error) -> Self {
        if let tree_compile::Error::DoubleUnsupported { uses, .. } = &error
            && uses.contains(&DoubleUse::Leaves)
        {
            let message = error.describe(&CliWording);
            return Self::Usage(format!(
                "{message}; to convert the leaf values, run `treec quantize MODEL --bits 8`"
            ));
        }
        Self::from_diagnostic(&error)
    }
}

macro_rules! impl_from_diagnostics {
    ($($error:ty,)+) => {$(
        impl From<$error> for CliError {
            fn from(error: $error) -> Self {
                Self::from_diagnostic(&error)
            }
        }
    )+};
}

impl_from_diagnostics! {
    tree_budget::Error,
    tree_config::OptionError,
    tree_data::Error,
    tree_import::Error,
    tree_model::Error,
    tree_model::InvalidParameter,
    tree_report::Error,
    tree_score::Error,
    tree_train::Error,
}
