//! The request that a source receives, and the typed batches that it returns.

use crate::read::dictionary::TextBatch;
use crate::read::parse::markers::MarkerSet;
use crate::read::parse::number_format::{NumberFormat, parse_boolean};
use crate::{MISSING, SkippedRowKind, Warning};

/// The type in which a column is returned.
#[derive(Clone, Copy, PartialEq)]
pub enum ValueType {
    Number,
    /// A number, or `True` and `False` as 1 and 0.
    NumberOrBoolean,
    Text,
    /// Text that keeps its padding too.
    OriginalText,
}

impl ValueType {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::OriginalText)
    }
}

#[derive(Clone, Copy)]
pub struct ColumnRequest<'a> {
    /// The column's index in the source.
    pub index: usize,
    pub value_type: ValueType,
    pub markers: &'a MarkerSet,
}

impl ColumnRequest<'_> {
    pub fn keeps_original(&self) -> bool {
        self.value_type == ValueType::OriginalText
    }

    /// Returns the value of trimmed `text`: NaN if it is missing, `None` if it is not a number.
    pub fn parse_number(&self, text: &str, format: NumberFormat) -> Option<f64> {
        format.parse(text).or_else(|| self.markers.contains(text).then_some(f64::NAN)).or_else(
            || parse_boolean(text).filter(|_| self.value_type == ValueType::NumberOrBoolean),
        )
    }
}

#[derive(Default)]
pub struct Request<'a> {
    pub columns: Vec<ColumnRequest<'a>>,
    /// Whether a row without any value is returned, as prediction needs.
    pub keeps_empty_rows: bool,
}

/// The rows of a sparse column that have an entry, and their values.
#[derive(Clone, Default)]
pub struct SparseEntries {
    pub rows: Vec<u32>,
    pub values: Vec<f64>,
}

impl SparseEntries {
    pub fn into_dense(self, row_count: usize, absent: f64) -> Vec<f64> {
        let mut dense = vec![absent; row_count];
        for (row, value) in self.rows.into_iter().zip(self.values) {
            dense[row as usize] = value;
        }
        dense
    }
}

/// A field that is not a number, in a column that was requested as numbers.
pub struct InvalidNumber {
    pub row: usize,
    pub text: String,
}

pub enum BatchColumn {
    /// NaN is missing.
    Numbers(Vec<f64>),
    Sparse(SparseEntries),
    Text(Box<TextBatch>),
    Invalid(InvalidNumber),
}

impl BatchColumn {
    pub fn new(value_type: ValueType) -> Self {
        if value_type.is_text() { Self::Text(Box::default()) } else { Self::Numbers(Vec::new()) }
    }

    /// Returns `text` in the requested type.
    pub fn from_text(text: TextBatch, request: &ColumnRequest, format: NumberFormat) -> Self {
        if request.value_type.is_text() {
            return Self::Text(Box::new(text));
        }
        let numbers: Vec<Option<f64>> =
            text.entries.iter().map(|entry| request.parse_number(&entry.text, format)).collect();
        let get_number = |(row, &code): (usize, &u32)| match code {
            MISSING => Ok(f64::NAN),
            _ => numbers[code as usize].ok_or_else(|| InvalidNumber {
                row,
                text: text.entries[code as usize].text.clone(),
            }),
        };
        let values: Result<_, _> = text.codes.iter().enumerate().map(get_number).collect();
        values.map_or_else(Self::Invalid, Self::Numbers)
    }
}

/// Lines that are not returned as rows.
#[derive(Clone, Copy, Default)]
pub struct SkippedRows {
    pub comments: usize,
    /// Repetitions of the header.
    pub headers: usize,
    /// Rows with another number of fields, with `skip_bad_rows`.
    pub malformed: usize,
    /// Rows without any value at the end of a file.
    pub trailing: usize,
}

impl SkippedRows {
    pub fn to_warnings(self) -> impl Iterator<Item = Warning> {
        let counts = [
            (SkippedRowKind::Comment, self.comments),
            (SkippedRowKind::RepeatedHeader, self.headers),
            (SkippedRowKind::Malformed, self.malformed),
            (SkippedRowKind::Trailing, self.trailing),
        ];
        let nonzero = counts.into_iter().filter(|&(_, row_count)| row_count > 0);
        nonzero.map(|(kind, row_count)| Warning::SkippedRows { kind, row_count })
    }
}

impl std::ops::AddAssign for SkippedRows {
    fn add_assign(&mut self, other: Self) {
        self.comments += other.comments;
        self.headers += other.headers;
        self.malformed += other.malformed;
        self.trailing += other.trailing;
    }
}

/// Consecutive rows of the requested columns.
#[derive(Default)]
pub struct Batch {
    pub columns: Vec<BatchColumn>,
    pub row_count: usize,
    pub skipped: SkippedRows,
    /// Whether its last row ends the file without a line end, and so may be truncated.
    pub is_unterminated: bool,
}
