//! An error in one field, before its file and its line are known.

use std::path::Path;

use tree_model::{Decimal, Hint};

use super::parse::number_format::is_ambiguous;
use super::source::batch::InvalidNumber;
use crate::{Error, FieldErrorKind, InvalidField};

pub struct FieldError {
    /// The index of the row in the columns that were being converted.
    pub row: usize,
    field: Box<InvalidField>,
}

impl FieldError {
    pub fn new(row: usize, column: &str, value: &str, kind: FieldErrorKind) -> Self {
        let field =
            InvalidField { column: column.into(), value: value.into(), kind, type_hint: None };
        Self { row, field: Box::new(field) }
    }

    pub fn from_invalid_number(InvalidNumber { row, text }: InvalidNumber, column: &str) -> Self {
        let kind = if is_ambiguous(&text) {
            let separator = if text.contains('.') { Decimal::Point } else { Decimal::Comma };
            FieldErrorKind::AmbiguousNumber { separator }
        } else {
            FieldErrorKind::NotANumber
        };
        Self::new(row, column, &text, kind)
    }

    /// Adds the hint that the feature can be read as categories.
    pub fn suggest_categorical(self) -> Self {
        let hint = Hint::set_value("categorical", &self.field.column);
        self.with_type_hint(hint.with_purpose("to read the column as categories"))
    }

    /// Adds the hint that the target can be read as classes.
    pub fn suggest_classification(self) -> Self {
        let hint = Hint::set_value("task", "classify");
        self.with_type_hint(hint.with_purpose("to read the column as classes"))
    }

    fn with_type_hint(mut self, hint: Hint) -> Self {
        // An ambiguous number is a number either way, so another column type would not help.
        if !matches!(self.field.kind, FieldErrorKind::AmbiguousNumber { .. }) {
            self.field.type_hint = Some(hint);
        }
        self
    }

    /// `row` is the index of the row in the file at `path`.
    pub fn into_error(self, path: &Path, row: usize, line: Option<usize>) -> Error {
        Error::Field { path: path.to_owned(), line, row, field: self.field }
    }
}
