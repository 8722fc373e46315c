//! How a model's data files are parsed. It never affects a prediction from typed values.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, IntoStaticStr, VariantArray};

/// The decimal separator.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// The order of the fields in a date such as `03/04/24`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DateOrder {
    /// Day, month, year.
    #[strum(to_string = "day-first", serialize = "dmy")]
    DayFirst,
    /// Month, day, year.
    #[strum(to_string = "month-first", serialize = "mdy")]
    MonthFirst,
    /// Year, month, day.
    #[strum(to_string = "year-first", serialize = "ymd")]
    YearFirst,
}

/// How the dates of one feature are parsed where the text alone is ambiguous.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DateFormat {
    /// The field order, or `None` if no training date depended on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<DateOrder>,
    /// A two-digit year is in the 100 years that start with this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_year: Option<i32>,
}

/// Text that represents a missing value, in addition to the default markers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MissingMarker {
    /// The column that it applies to; `None` means every feature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The text of the field.
    pub text: String,
}

/// How a model's training text was parsed. Later files follow it where they are ambiguous.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TextFormat {
    /// The decimal separator, or `None` if no training number depended on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<Decimal>,
    /// The user's markers for missing values. Numeric markers are also in
    /// [`Feature::missing_values`](crate::Feature::missing_values).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_markers: Vec<MissingMarker>,
    /// Whether a bare `NA`, and each other default marker, is text in a column of text.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_na: bool,
    /// The names of all columns, in file order, if the training file had no header. An empty last
    /// name represents any number of further columns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headerless_columns: Vec<String>,
    /// Whether a feature's name holds its svmlight index, as `x12` does, and not its position.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_indexed_names: bool,
    /// The svmlight index, 0 or 1, of the first feature of an imported model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_index: Option<u8>,
    /// Whether an absent svmlight entry is missing, as in XGBoost, and not 0.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub absent_is_missing: bool,
}

impl TextFormat {
    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl DateFormat {
    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}
