//! The errors of code generation.

use std::path::PathBuf;
use std::process::ExitStatus;

use tree_model::{Diagnostic, DiagnosticError, ErrorKind, Hint, InvalidParameter, Wording};

use crate::cpu::Cpu;
use crate::layout::Layout;

/// A reason why generated code needs 64-bit floating point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DoubleUse {
    /// The input type is f64.
    Input,
    /// The leaf values are f64.
    Leaves,
    /// The class is selected by a cost matrix at run time.
    ClassCosts,
}

/// Why code could not be generated.
#[non_exhaustive]
pub enum Error {
    /// An option or a file name is invalid.
    InvalidParameter(InvalidParameter),
    /// The model needs a 64-bit `double`, which C on an AVR lacks.
    #[non_exhaustive]
    DoubleUnsupported {
        /// What needs the `double`.
        uses: Vec<DoubleUse>,
    },
    /// The code would exceed the flash budget.
    #[non_exhaustive]
    FlashExceeded {
        /// The budget in bytes.
        flash: usize,
        /// The CPU of the budget.
        cpu: Cpu,
        /// The layout that was set, if any.
        requested_layout: Option<Layout>,
        /// The smallest upper bound on the size, over all layouts.
        min_bytes: usize,
        /// The layout with that bound.
        smallest_layout: Layout,
    },
    /// [`Compiler::build`](crate::Compiler::build) was called outside a build script.
    NotInBuildScript,
    /// The model could not be loaded, or the input options do not apply to it.
    Model(tree_model::Error),
    /// The model could not be imported.
    #[cfg(feature = "import")]
    Import(tree_import::Error),
    /// A file could not be written, or a program could not be started.
    Io(PathBuf, std::io::Error),
    /// A compiler, or the program that it built, failed.
    #[non_exhaustive]
    CommandFailed {
        /// The program that failed.
        program: PathBuf,
        /// Its exit status.
        status: ExitStatus,
        /// What it wrote to standard error.
        stderr: String,
    },
    /// The file differs from what its model compiles to.
    Stale(PathBuf),
}

impl From<InvalidParameter> for Error {
    fn from(error: InvalidParameter) -> Self {
        Self::InvalidParameter(error)
    }
}

impl From<tree_model::Error> for Error {
    fn from(error: tree_model::Error) -> Self {
        Self::Model(error)
    }
}

#[cfg(feature = "import")]
impl From<tree_import::Error> for Error {
    fn from(error: tree_import::Error) -> Self {
        Self::Import(error)
    }
}

impl DoubleUse {
    fn describe(self) -> &'static str {
        match self {
            Self::Input => "its input is f64",
            Self::Leaves => "its leaf values are f64 (quantizing the model converts them)",
            Self::ClassCosts => {
                "it applies its class costs in f64 (one tree as branches or a table does not)"
            }
        }
    }
}

impl Diagnostic for Error {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::InvalidParameter(error) => error.format_message(wording),
            Self::Model(error) => error.format_message(wording),
            #[cfg(feature = "import")]
            Self::Import(error) => error.format_message(wording),
            Self::DoubleUnsupported { uses } => {
                let reasons: Vec<&str> =
                    uses.iter().map(|double_use| double_use.describe()).collect();
                format!(
                    "the model needs a 64-bit double, which C on avr lacks: {}",
                    reasons.join(", and ")
                )
            }
            Self::FlashExceeded { flash, cpu, requested_layout, min_bytes, smallest_layout } => {
                let qualifier = match requested_layout {
                    Some(layout) if min_bytes <= flash => format!(" as {layout}"),
                    _ => String::new(),
                };
                let alternative = if min_bytes > flash {
                    ", unless the model is pruned to the budget"
                } else {
                    ""
                };
                format!(
                    "the model does not fit {flash} bytes on {cpu}{qualifier}. The smallest size possible is {min_bytes} bytes, in the layout {smallest_layout}{alternative}"
                )
            }
            Self::NotInBuildScript => {
                "OUT_DIR is not set; outside a build script, use `Compiler::write`".into()
            }
            Self::Io(path, error) => format!("{}: {error}", path.display()),
            Self::CommandFailed { program, status, stderr } => {
                format!("{} ended with {status}:\n{stderr:.4000}", program.display())
            }
            Self::Stale(path) => format!("{} is not up to date with its model", path.display()),
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::InvalidParameter(error) => error.hints(),
            Self::Model(error) => error.hints(),
            #[cfg(feature = "import")]
            Self::Import(error) => error.hints(),
            Self::DoubleUnsupported { uses } if uses.contains(&DoubleUse::Input) => {
                vec![Hint::set_value("input", "f32").with_purpose("to narrow the input")]
            }
            Self::FlashExceeded { flash, min_bytes, .. } if min_bytes <= flash => {
                vec![Hint::remove_parameter("layout")]
            }
            Self::FlashExceeded { min_bytes, .. } => vec![Hint::set_value("flash", min_bytes)],
            _ => Vec::new(),
        }
    }
}

impl DiagnosticError for Error {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::InvalidParameter(_) | Self::DoubleUnsupported { .. } | Self::NotInBuildScript => {
                ErrorKind::InvalidParameter
            }
            Self::FlashExceeded { .. } | Self::Stale(_) => ErrorKind::Unsatisfied,
            Self::Model(error) => error.kind(),
            #[cfg(feature = "import")]
            Self::Import(error) => error.kind(),
            Self::Io(..) | Self::CommandFailed { .. } => ErrorKind::Io,
        }
    }
}

impl std::error::Error for Error {}

tree_model::impl_display!(error Error);
