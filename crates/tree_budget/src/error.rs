//! The errors of a budget search.

use tree_compile::Cpu;
use tree_model::{Diagnostic, DiagnosticError, ErrorKind, Hint, Metric, Wording};

/// The search did not produce a model.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No model satisfies the budget.
    Infeasible(Infeasibility),
    /// The generated code would take `f64` input, which the C compiler for the CPU does not support.
    UnsupportedF64Input {
        /// The CPU of the budget.
        cpu: Cpu,
    },
    /// Training failed or was cancelled, or an option is invalid.
    Train(tree_train::Error),
    /// A model could not be measured, because its input type cannot represent its features.
    Compile(tree_compile::Error),
}

/// The part of a budget that no model satisfies.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Infeasibility {
    /// Even the smallest model exceeds the flash limit.
    Flash {
        /// The limit in bytes.
        max_bytes: usize,
        /// The CPU of the budget.
        cpu: Cpu,
        /// The upper bound on the size of the smallest model.
        smallest_bytes: usize,
    },
    /// No model of the requested kind can satisfy the limit on comparisons.
    Comparisons,
    /// Every model that fits the flash has too many comparisons, or an undefined validation score.
    NoScoredModel {
        /// The metric of the search.
        metric: Metric,
    },
    /// The best model within the flash limit does not reach the target score.
    TargetScore {
        /// The metric of the search.
        metric: Metric,
        /// The requested score.
        target_score: f64,
        /// The flash limit in bytes.
        max_bytes: usize,
        /// The validation score of the best model.
        best_score: f64,
        /// The upper bound on the size of the best model.
        best_bytes: usize,
    },
}

impl Diagnostic for Infeasibility {
    fn format_message(&self, wording: &dyn Wording) -> String {
        let comparison_limit = wording.format_name("max_comparisons");
        match self {
            Self::Flash { max_bytes, cpu, smallest_bytes } => format!(
                "no model fits {max_bytes} bytes on {}; the smallest takes up to {smallest_bytes} bytes",
                cpu.name()
            ),
            Self::Comparisons => {
                format!("no model of the requested kind satisfies {comparison_limit}")
            }
            Self::NoScoredModel { metric } => format!(
                "no model both satisfies {comparison_limit} and has a defined {metric} on the held-out rows"
            ),
            Self::TargetScore { metric, target_score, max_bytes, best_score, best_bytes } => {
                format!(
                    "no model of up to {max_bytes} bytes reaches the {metric} {target_score}; the best has {best_score:.4}, in {best_bytes} bytes"
                )
            }
        }
    }
}

tree_model::impl_display!(Infeasibility);

impl Diagnostic for Error {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::Infeasible(reason) => reason.format_message(wording),
            Self::UnsupportedF64Input { cpu } => format!(
                "the model's input would be f64, but C on {} has no 64-bit double",
                cpu.name()
            ),
            Self::Train(error) => error.format_message(wording),
            Self::Compile(error) => error.format_message(wording),
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::Infeasible(_) => Vec::new(),
            Self::Compile(error) => error.hints(),
            Self::UnsupportedF64Input { .. } => {
                vec![Hint::set_value("input", "f32"), Hint::set_value("input", "i16")]
            }
            Self::Train(error) => error.hints(),
        }
    }
}

impl DiagnosticError for Error {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Infeasible(_) => ErrorKind::Unsatisfied,
            Self::UnsupportedF64Input { .. } => ErrorKind::InvalidParameter,
            Self::Compile(error) => error.kind(),
            Self::Train(error) => error.kind(),
        }
    }
}

tree_model::impl_display!(error Error);

macro_rules! impl_from {
    ($($source:ty => $variant:ident,)+) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::$variant(error.into())
            }
        }
    )+};
}

impl_from! {
    Infeasibility => Infeasible,
    tree_compile::Error => Compile,
    tree_train::Error => Train,
    tree_train::OptionError => Train,
    tree_data::Error => Train,
    tree_model::Error => Train,
    tree_score::Error => Train,
}
