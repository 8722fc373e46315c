//! Why training or pruning failed.

use tree_config::OptionError;
use tree_model::{
    Action, Diagnostic, DiagnosticError, ErrorKind, Hint, InvalidParameter, Metric, NameError,
    Wording, limits,
};

/// Why training or pruning failed.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is unknown, out of range, or in conflict with another option or with the data.
    Options(OptionError),
    /// An option names a feature or a class that the data does not have.
    UnknownName {
        /// The option.
        parameter: &'static str,
        /// The name and its candidates.
        error: NameError,
    },
    /// The data has too few rows or groups to hold any out.
    TooFewSamples {
        /// What was counted: "rows" or "groups".
        unit: &'static str,
        /// Their number.
        count: usize,
    },
    /// No held-out fold has the rows that the metric needs, such as both classes for ROC AUC.
    UndefinedMetric(Metric),
    /// Every row has a sample weight or a class weight of 0.
    ZeroWeights,
    /// An option needs the values of a column that the reader has reduced to bins.
    BinnedColumn {
        /// The name of the column.
        column: String,
    },
    /// The model would have more than [`limits::MAX_VALUES`] node values.
    ModelTooLarge {
        /// The estimated number of nodes.
        node_count: usize,
        /// The number of values in each node.
        values_per_node: usize,
    },
    /// A search has no candidates, or too many.
    CandidateCount {
        /// The number of candidates.
        count: usize,
        /// The limit.
        max: usize,
    },
    /// Cost-complexity and reduced-error pruning need a single tree.
    NotSingleTree,
    /// Cost-complexity pruning needs the weight and impurity of every node.
    NoNodeStatistics,
    /// A selection rule needs the cross-validated scores that training records.
    NoValidationCurve,
    /// A callback cancelled the work.
    Cancelled,
    /// The arrays do not form a data set.
    Data(tree_data::Error),
    /// The data does not match the model.
    Score(tree_score::Error),
    /// The data does not form a valid schema, or does not fit the input type.
    Model(tree_model::Error),
}

impl Error {
    pub(crate) fn from_unknown_name(parameter: &'static str, error: NameError) -> Self {
        Self::UnknownName { parameter, error }
    }

    pub(crate) const fn from_single_row() -> Self {
        Self::TooFewSamples { unit: "rows", count: 1 }
    }

    /// The error that this one only wraps.
    fn as_wrapped(&self) -> Option<&dyn DiagnosticError> {
        match self {
            Self::Options(error) => Some(error),
            Self::Data(error) => Some(error),
            Self::Score(error) => Some(error),
            Self::Model(error) => Some(error),
            _ => None,
        }
    }
}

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
    OptionError => Options,
    InvalidParameter => Options,
    tree_data::Error => Data,
    tree_score::Error => Score,
    tree_model::Error => Model,
}

impl Diagnostic for Error {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::UnknownName { parameter, error } => {
                format!("invalid value for {}: {error}", wording.format_name(parameter))
            }
            Self::TooFewSamples { unit, count } => {
                format!("holding out data needs at least 2 {unit}, got {count}")
            }
            Self::UndefinedMetric(metric) => {
                format!("the metric {metric} is undefined on every fold")
            }
            Self::ZeroWeights => "every row has a sample weight or a class weight of 0".into(),
            Self::BinnedColumn { column } => format!(
                "the column {column:?} was read as bins, but an input type, imputation and winsorizing need its values"
            ),
            Self::ModelTooLarge { node_count, values_per_node } => format!(
                "about {node_count} nodes with {values_per_node} values each exceed the limit of {} values",
                limits::MAX_VALUES
            ),
            Self::CandidateCount { count, max } => {
                format!("the search has {count} candidates, expected 1 to {max}")
            }
            Self::NotSingleTree => "the model is an ensemble, and only a single tree can be pruned this way; quantizing reduces the size of any model".into(),
            Self::NoNodeStatistics => "the model has no node statistics to prune by".into(),
            Self::NoValidationCurve => {
                "the model has no cross-validated scores for this pruning path".into()
            }
            Self::Cancelled => "training was cancelled".into(),
            Self::Options(error) => error.format_message(wording),
            Self::Data(error) => error.format_message(wording),
            Self::Score(error) => error.format_message(wording),
            Self::Model(error) => error.format_message(wording),
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::UndefinedMetric(_) => {
                vec![Hint::set_parameter("folds").with_purpose("for fewer folds")]
            }
            Self::ModelTooLarge { .. } => {
                vec![Hint::set_parameter("max_leaf_nodes"), Hint::set_parameter("max_depth")]
            }
            Self::CandidateCount { count: 1.., .. } => {
                vec![Hint::set_parameter("random").with_purpose("to evaluate a sample")]
            }
            Self::NotSingleTree => {
                vec![Hint::set_parameter("flash").with_purpose("to compress it to a flash budget")]
            }
            Self::NoNodeStatistics => vec![
                Hint::set_parameter("validation").with_purpose("for reduced-error pruning"),
                Hint::new(Action::ImportWithData).with_purpose("to compute the statistics"),
            ],
            Self::NoValidationCurve => {
                vec![Hint::set_value("folds", 10).with_purpose("when training it")]
            }
            _ => self.as_wrapped().map_or_default(Diagnostic::hints),
        }
    }
}

impl DiagnosticError for Error {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Cancelled => ErrorKind::Cancelled,
            _ => self.as_wrapped().map_or(ErrorKind::InvalidParameter, DiagnosticError::kind),
        }
    }
}

tree_model::impl_display!(error Error);
