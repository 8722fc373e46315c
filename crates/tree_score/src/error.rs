//! The errors of prediction and scoring.

use std::fmt;

use tree_model::{Diagnostic, DiagnosticError, ErrorKind, Metric, Model, Task, Wording};

/// The type of column that a feature requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    /// A column of numbers.
    Numeric,
    /// A column of categories.
    Categorical,
}

impl fmt::Display for ColumnType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Numeric => "numeric",
            Self::Categorical => "categorical",
        })
    }
}

/// The data, the buffer or the request does not match the model.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A row, or each row of an array, has the wrong number of values.
    FeatureCount {
        /// The number of values in a row.
        actual: usize,
        /// The number of features in the model.
        expected: usize,
    },
    /// The table has no column for one of the model's features.
    MissingColumn {
        /// The name of the feature.
        name: String,
    },
    /// A column is numeric and its feature is categorical, or the reverse.
    ColumnType {
        /// The name of the column.
        name: String,
        /// The type that the feature requires.
        expected: ColumnType,
    },
    /// An output buffer has the wrong shape.
    BufferShape {
        /// The rows and columns of the buffer. A slice has one column.
        actual: (usize, usize),
        /// The rows and columns of the output.
        expected: (usize, usize),
    },
    /// The number of labels differs from the number of predicted rows.
    LabelCount {
        /// The number of labels.
        actual: usize,
        /// The number of predicted rows.
        expected: usize,
    },
    /// The labels are classes and the model is a regressor, or the reverse.
    LabelType {
        /// The task of the model.
        task: Task,
    },
    /// A label is not one of the model's classes.
    UnknownClass {
        /// The label.
        name: String,
    },
    /// A regression label is NaN or infinite.
    NonFiniteLabel {
        /// The index of the row.
        row: usize,
        /// The label.
        value: f64,
    },
    /// A method is not defined for the model's task, such as `predict_proba` for regression.
    UnsupportedMethod {
        /// The name of the method.
        method: &'static str,
        /// The task of the model.
        task: Task,
    },
    /// A metric is not defined for the model's task.
    UnsupportedMetric {
        /// The metric.
        metric: Metric,
        /// The task of the model.
        task: Task,
    },
}

impl Diagnostic for Error {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::FeatureCount { actual, expected } => format!(
                "each row has length {actual}, expected {expected}: one value for each feature of the model, with NaN for a missing value"
            ),
            Self::MissingColumn { name } => {
                format!("the data has no column {name:?}, which is a feature of the model")
            }
            Self::ColumnType { name, expected } => {
                format!("column {name:?} has the wrong type: the model expects a {expected} column")
            }
            Self::BufferShape { actual, expected } => format!(
                "the output buffer has shape {} × {}, expected {} × {}",
                actual.0, actual.1, expected.0, expected.1
            ),
            Self::LabelCount { actual, expected } => {
                format!(
                    "the label count is {actual}, expected {expected}: one for each predicted row"
                )
            }
            Self::LabelType { task: Task::Classification } => {
                "the labels are numeric, expected class labels for a classification model".into()
            }
            Self::LabelType { task } => {
                format!("the labels are classes, expected numbers for a {task} model")
            }
            Self::UnknownClass { name } => {
                format!("the data has the label {name:?}, but the model has no class {name:?}")
            }
            Self::NonFiniteLabel { row, value } => {
                format!("the label at row index {row} is {value}, expected a finite number")
            }
            Self::UnsupportedMethod { method, task } => {
                format!("`{method}` is not defined for a {task} model")
            }
            Self::UnsupportedMetric { metric, task } => format!(
                "invalid value \"{metric}\" for {}: expected a {task} metric",
                wording.format_name("metric")
            ),
        }
    }
}

impl DiagnosticError for Error {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::BufferShape { .. }
            | Self::UnsupportedMethod { .. }
            | Self::UnsupportedMetric { .. } => ErrorKind::InvalidParameter,
            Self::FeatureCount { .. }
            | Self::MissingColumn { .. }
            | Self::ColumnType { .. }
            | Self::LabelCount { .. }
            | Self::LabelType { .. }
            | Self::UnknownClass { .. }
            | Self::NonFiniteLabel { .. } => ErrorKind::InvalidData,
        }
    }
}

tree_model::impl_display!(error Error);

/// Checks that `row_length` is the number of features in `model`.
pub(crate) fn check_feature_count(model: &Model, row_length: usize) -> Result<(), Error> {
    let expected = model.schema().features.len();
    if row_length == expected {
        return Ok(());
    }
    Err(Error::FeatureCount { actual: row_length, expected })
}

/// Checks that `model` has the `required_task` of the public `method`.
pub(crate) fn check_task(
    model: &Model,
    required_task: Task,
    method: &'static str,
) -> Result<(), Error> {
    let task = model.schema().target.task();
    if task == required_task { Ok(()) } else { Err(Error::UnsupportedMethod { method, task }) }
}
