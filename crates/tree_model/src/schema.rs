//! The schema of a model: its features and its target.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, IntoStaticStr, VariantArray};

use crate::{DateFormat, DecisionRule, Interval, Metric, Precision, TextFormat, ValueCoercion};

/// One input variable of a model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Feature {
    /// The column's name in the training data.
    pub name: String,
    /// Whether it is numeric or categorical.
    pub kind: FeatureType,
    /// How zeros and invalid category indices are treated.
    pub coercion: ValueCoercion,
    /// Whether the training data is known to have had a missing value.
    pub has_missing: bool,
    /// Set if data files give it as dates or times, which are converted to seconds.
    pub temporal_type: Option<TemporalType>,
    /// How ambiguous dates are parsed.
    pub date_format: DateFormat,
    /// Finite numbers that also mean missing, such as a sensor's -200. Each is exact in the
    /// feature's precision. A categorical feature has none.
    pub missing_values: Vec<f64>,
}

/// The meaning of a feature whose values are seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TemporalType {
    /// Seconds since the Unix epoch. A date with a time zone is converted to UTC.
    Date,
    /// Seconds since midnight.
    #[serde(rename = "clock")]
    TimeOfDay,
}

/// The type of a feature's values.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum FeatureType {
    /// A number. NaN is a missing value.
    Number {
        /// The precision to which a value is rounded before it is compared.
        precision: Precision,
        /// The range of the training values, if it is known.
        range: Option<Interval<f64>>,
        /// Whether every training value was an integer.
        is_integer: bool,
    },
    /// An index into these category names. Any other value is missing.
    Category(Vec<String>),
}

impl Feature {
    /// Creates a feature with the default coercion and no missing-value markers.
    pub fn new(name: impl Into<String>, kind: FeatureType) -> Self {
        Self {
            name: name.into(),
            kind,
            coercion: ValueCoercion::Identity,
            has_missing: false,
            temporal_type: None,
            date_format: DateFormat::default(),
            missing_values: Vec::new(),
        }
    }

    /// Creates a numeric feature of unknown range.
    pub fn number(name: impl Into<String>, precision: Precision) -> Self {
        Self::new(name, FeatureType::Number { precision, range: None, is_integer: false })
    }

    /// Creates a categorical feature.
    pub fn category(name: impl Into<String>, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self::new(name, FeatureType::Category(names.into_iter().map(Into::into).collect()))
    }

    /// Returns the narrowest precision that represents this feature's values.
    pub fn precision(&self) -> Precision {
        match self.kind {
            FeatureType::Number { precision, .. } => precision,
            FeatureType::Category(_) => Precision::F32,
        }
    }

    /// Returns the category names, or `None` for a numeric feature.
    pub fn categories(&self) -> Option<&[String]> {
        match &self.kind {
            FeatureType::Number { .. } => None,
            FeatureType::Category(names) => Some(names),
        }
    }
}

/// The kind of prediction that a model makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Task {
    /// Predicts one of a set of classes.
    #[strum(to_string = "classification", serialize = "classify")]
    Classification,
    /// Predicts a number.
    #[strum(to_string = "regression", serialize = "regress")]
    Regression,
}

/// The variable that a model predicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Target {
    /// The column's name in the training data.
    pub name: String,
    /// The precision of the predicted value, or of the probabilities.
    pub precision: Precision,
    /// The names of the classes; `None` for regression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub classes: Option<Vec<String>>,
    /// The rule that maps probabilities to a class.
    #[serde(default, skip_serializing_if = "DecisionRule::is_argmax")]
    pub decision: DecisionRule,
}

impl Target {
    /// Creates the target of a classifier.
    pub fn classes(name: impl Into<String>, names: impl IntoIterator<Item: Into<String>>) -> Self {
        let classes = Some(names.into_iter().map(Into::into).collect());
        Self {
            name: name.into(),
            precision: Precision::F32,
            classes,
            decision: DecisionRule::Argmax,
        }
    }

    /// Creates the target of a regression.
    pub fn number(name: impl Into<String>, precision: Precision) -> Self {
        Self { name: name.into(), precision, classes: None, decision: DecisionRule::Argmax }
    }

    /// Sets [`Target::precision`].
    #[must_use]
    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Returns whether the target is a class or a number.
    pub fn task(&self) -> Task {
        if self.classes.is_some() { Task::Classification } else { Task::Regression }
    }

    /// Returns the number of classes, which is 0 for regression.
    pub fn class_count(&self) -> usize {
        self.classes.as_ref().map_or(0, Vec::len)
    }

    /// Returns accuracy for classification, and RMSE for regression.
    #[doc(hidden)]
    pub fn default_metric(&self) -> Metric {
        if self.classes.is_some() { Metric::Accuracy } else { Metric::Rmse }
    }

    /// Returns the number of predicted values: one for each class, or one for regression.
    pub fn output_count(&self) -> usize {
        self.classes.as_ref().map_or(1, Vec::len)
    }
}

/// A model's features, in row order, and its target.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Schema {
    /// The features, in the order of a row.
    pub features: Vec<Feature>,
    /// The predicted variable.
    pub target: Target,
    /// How data files are parsed.
    pub text_format: TextFormat,
}

impl Schema {
    /// Creates a schema with the default text format.
    pub fn new(features: Vec<Feature>, target: Target) -> Self {
        Self { features, target, text_format: TextFormat::default() }
    }

    /// Returns the element type of a row, which is `F64` if any feature needs it.
    pub fn row_precision(&self) -> Precision {
        self.features.iter().map(Feature::precision).max().unwrap_or(Precision::F32)
    }
}
