//! The prediction for one row.

use std::fmt;

use tree_model::Model;

/// The predicted class or value of one row. `Display` prints the class name or the value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Prediction<'a> {
    /// The prediction of a classifier.
    Class {
        /// The index of the class in the model's classes.
        index: usize,
        /// The name of the class.
        name: &'a str,
    },
    /// The prediction of a regressor.
    Value(f64),
}

impl<'a> Prediction<'a> {
    /// Returns the class of `model` with the index `class` or, for `None`, the first of `values`.
    pub(crate) fn new(model: &'a Model, class: Option<usize>, values: &[f64]) -> Self {
        match class {
            Some(index) => Self::Class { index, name: model.class_name(index).unwrap_or_default() },
            None => Self::Value(values[0]),
        }
    }

    /// The index of the predicted class, or `None` for regression.
    pub fn class_index(self) -> Option<usize> {
        match self {
            Self::Class { index, .. } => Some(index),
            Self::Value(_) => None,
        }
    }

    /// The name of the predicted class, or `None` for regression.
    pub fn class_name(self) -> Option<&'a str> {
        match self {
            Self::Class { name, .. } => Some(name),
            Self::Value(_) => None,
        }
    }

    /// The predicted value, or `None` for classification.
    pub fn value(self) -> Option<f64> {
        match self {
            Self::Class { .. } => None,
            Self::Value(value) => Some(value),
        }
    }
}

impl fmt::Display for Prediction<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Class { name, .. } => name.fmt(formatter),
            Self::Value(value) => value.fmt(formatter),
        }
    }
}
