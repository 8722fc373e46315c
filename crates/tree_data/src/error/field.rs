//! The errors in one field of a file.

use tree_model::{Decimal, Diagnostic, Hint, Wording};

use crate::limits::MAX_TARGET;
use crate::message::{MAX_SHOWN_CHARACTERS, format_decimal, format_list, format_text};

/// A field whose value is invalid or ambiguous.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct InvalidField {
    /// The name of its column.
    pub column: String,
    /// Its text.
    pub value: String,
    /// What is wrong with it.
    pub kind: FieldErrorKind,
    /// How to read the column as categories or classes instead, where that is possible.
    pub(crate) type_hint: Option<Hint>,
}

/// What is wrong with a field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the comment on each variant describes its fields")]
pub enum FieldErrorKind {
    /// The column is numeric, and the value is not a number.
    NotANumber,
    /// The value's `separator` could be a decimal or a thousands separator.
    AmbiguousNumber { separator: Decimal },
    /// The value's decimal separator differs from that of the file's other numbers.
    MixedDecimalSeparators,
    /// The value is a number with a `unit` or a currency sign.
    NumberWithUnit { unit: String },
    /// A regression target is infinite or too large.
    TargetOutOfRange,
    /// A sample weight is missing, negative or too large.
    InvalidWeight,
    /// The label is not one of the model's `classes`.
    UnknownClass { classes: Vec<String> },
    /// The label is another `class` with a trailing period.
    TrailingPeriod { class: String },
    /// The value is a name, and the model knows the feature's categories only as integer codes.
    UnnamedCategories,
    /// The value labels a row of totals.
    TotalsRow,
    /// The value ends the file without a line terminator, and is a prefix of `complete_value`.
    Truncated { complete_value: String },
    /// The column has dates or times, and the value is neither.
    InvalidDate,
    /// The date is valid only in another field order than the one that was given.
    WrongDateOrder,
    /// The date has different values in two field orders.
    AmbiguousDate,
    /// The two-digit year could be in either century.
    AmbiguousCentury,
}

impl Diagnostic for InvalidField {
    fn format_message(&self, wording: &dyn Wording) -> String {
        use FieldErrorKind as Kind;
        let reason = match &self.kind {
            Kind::NotANumber => "is not a number; correct it".into(),
            Kind::AmbiguousNumber { separator } => {
                format!("could have a decimal {0} or a thousands {0}", format_decimal(*separator))
            }
            Kind::MixedDecimalSeparators => {
                "has another decimal separator than the file's other numbers; use one separator"
                    .into()
            }
            Kind::NumberWithUnit { unit } => format!(
                "is a number with the unit {}; remove the unit from the fields",
                format_text(unit)
            ),
            Kind::TargetOutOfRange => format!(
                "is not within ±{MAX_TARGET:e}, as a target must be; correct or remove the row"
            ),
            Kind::InvalidWeight => format!("is not a weight, expected [0, {MAX_TARGET:e}]"),
            Kind::UnknownClass { classes } => {
                format!("is not one of the model's classes ({}); correct it", format_list(classes))
            }
            Kind::TrailingPeriod { class } => format!("is the class {class:?} with a period"),
            Kind::UnnamedCategories => {
                "is not a number, and the model has only integer codes for these categories".into()
            }
            Kind::TotalsRow => "marks a row of totals; remove the row".into(),
            Kind::Truncated { complete_value } => format!(
                "ends the file without a line end, and looks like a truncated {complete_value:?}; complete the row or end its line"
            ),
            Kind::InvalidDate => "is not a date or a time like the others; correct it".into(),
            Kind::WrongDateOrder => {
                format!("is not valid in the order that {} gives", wording.format_name("dates"))
            }
            Kind::AmbiguousDate => "can be read in two ways".into(),
            Kind::AmbiguousCentury => "has a two-digit year that could be in either century".into(),
        };
        format!("column {:?}: {} {reason}", self.column, format_text(&self.value))
    }

    fn hints(&self) -> Vec<Hint> {
        let type_hint = self.type_hint.clone();
        self.make_kind_hints().into_iter().chain(type_hint).collect()
    }
}

impl InvalidField {
    fn make_kind_hints(&self) -> Vec<Hint> {
        use FieldErrorKind as Kind;
        let rename_to =
            |class: &str| Hint::set_value("rename_class", format!("{}={class}", self.value));
        let mark_missing = if self.value.chars().count() <= MAX_SHOWN_CHARACTERS {
            Hint::set_value("missing", &self.value)
        } else {
            Hint::set_parameter("missing")
        };
        let mark_missing = mark_missing.with_purpose("to read it as missing");
        match &self.kind {
            Kind::NotANumber => vec![mark_missing],
            Kind::AmbiguousNumber { .. } => {
                ["point", "comma"].map(|value| Hint::set_value("decimal", value)).into()
            }
            Kind::UnknownClass { classes } => {
                let similar = classes.iter().find(|class| self.value.starts_with(*class));
                let hint = rename_to(similar.map_or("CLASS", String::as_str));
                vec![hint.with_purpose("if it is another name for a class")]
            }
            Kind::TrailingPeriod { class } => vec![
                rename_to(class).with_purpose("to merge them"),
                Hint::set_value("categorical", &self.column).with_purpose("to keep both"),
            ],
            Kind::UnnamedCategories => vec![
                Hint::set_parameter("categories")
                    .with_purpose("to name them when importing the model"),
            ],
            Kind::TotalsRow => {
                vec![Hint::set_value("skip_check", "totals").with_purpose("if it is a sample")]
            }
            Kind::Truncated { .. } => {
                vec![Hint::set_parameter("skip_bad_rows").with_purpose("to skip it")]
            }
            Kind::InvalidDate => vec![
                Hint::set_parameter("dates").with_purpose("to set the order of day and month"),
                mark_missing,
            ],
            Kind::AmbiguousDate => ["day-first", "month-first", "year-first"]
                .map(|order| Hint::set_value("dates", order))
                .into(),
            Kind::AmbiguousCentury => {
                vec![Hint::set_value("first_year", 1930).with_purpose("if no year is before 1930")]
            }
            Kind::MixedDecimalSeparators
            | Kind::NumberWithUnit { .. }
            | Kind::TargetOutOfRange
            | Kind::InvalidWeight
            | Kind::WrongDateOrder => Vec::new(),
        }
    }
}

tree_model::impl_display!(InvalidField);
