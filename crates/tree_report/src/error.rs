//! The errors of model inspection.

use tree_model::{Action, Diagnostic, DiagnosticError, ErrorKind, Hint, Wording};

/// A model could not be rendered or explained.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model has no tree with the requested index.
    TreeIndex {
        /// The requested index.
        index: usize,
        /// The number of trees in the model.
        tree_count: usize,
    },
    /// SHAP values need the training weight of every node, and the model does not store them.
    NoStatistics,
    /// A row does not have one value for each feature.
    RowLength {
        /// The number of values in the row.
        length: usize,
        /// The number of features in the model.
        feature_count: usize,
    },
    /// The data does not match the model.
    Score(tree_score::Error),
}

impl From<tree_score::Error> for Error {
    fn from(error: tree_score::Error) -> Self {
        Self::Score(error)
    }
}

impl Diagnostic for Error {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::TreeIndex { index, tree_count } => format!(
                "invalid value {index} for {}: expected a tree index from 0 to {}",
                wording.format_name("tree"),
                tree_count.saturating_sub(1)
            ),
            Self::NoStatistics => {
                "SHAP values need the training weight of each node, but the model has no node statistics"
                    .into()
            }
            Self::RowLength { length, feature_count } => format!(
                "row has length {length}, expected {feature_count}: one value for each feature, with NaN for a missing value"
            ),
            Self::Score(error) => error.format_message(wording),
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::NoStatistics => vec![Hint::new(Action::ImportWithData)],
            Self::Score(error) => error.hints(),
            Self::TreeIndex { .. } | Self::RowLength { .. } => Vec::new(),
        }
    }
}

impl DiagnosticError for Error {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::TreeIndex { .. } => ErrorKind::InvalidParameter,
            Self::NoStatistics => ErrorKind::InvalidModel,
            Self::RowLength { .. } => ErrorKind::InvalidData,
            Self::Score(error) => error.kind(),
        }
    }
}

tree_model::impl_display!(error Error);
