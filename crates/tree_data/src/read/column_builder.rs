//! Accumulates a column's batches in the form in which it is stored.

use rayon::prelude::*;
use tree_model::Precision;

use super::binning::BinnedColumn;
use super::dictionary::Dictionary;
use super::parse::markers::MarkerSet;
use super::precision::PrecisionCheck;
use super::source::batch::{
    Batch, BatchColumn, InvalidNumber, SkippedRows, SparseEntries, ValueType,
};
use super::subsample::Subsample;

/// The values of a column that have been read so far. The initial variant selects the storage
/// format.
pub enum Storage {
    F32(Vec<f32>),
    F64(Vec<f64>),
    /// Replaces either of those if the source is sparse.
    Sparse(SparseEntries),
    Subsample(Subsample<f32>),
    Binned(BinnedColumn),
    Text(Dictionary),
    /// The first field that is not a number.
    Invalid(InvalidNumber),
}

impl Storage {
    pub fn for_numbers(precision: Precision) -> Self {
        match precision {
            Precision::F32 => Self::F32(Vec::new()),
            Precision::F64 => Self::F64(Vec::new()),
        }
    }

    /// Returns the values of a column that was read as f64, dense or not.
    pub fn into_dense(self, row_count: usize) -> Result<Vec<f64>, InvalidNumber> {
        match self {
            Self::F64(values) => Ok(values),
            Self::Sparse(entries) => Ok(entries.into_dense(row_count, 0.0)),
            Self::Invalid(invalid) => Err(invalid),
            _ => unreachable!("the column was read as f64"),
        }
    }
}

pub struct ColumnBuilder<'a> {
    pub name: &'a str,
    pub value_type: ValueType,
    pub markers: &'a MarkerSet,
    pub storage: Storage,
    /// Set while it is not yet known whether f32 is sufficient.
    pub precision_check: Option<Box<PrecisionCheck>>,
}

impl<'a> ColumnBuilder<'a> {
    /// Creates a builder of text, or of f64 numbers.
    pub fn new(name: &'a str, value_type: ValueType, markers: &'a MarkerSet) -> Self {
        let storage = if value_type.is_text() {
            Storage::Text(Dictionary::default())
        } else {
            Storage::F64(Vec::new())
        };
        Self { name, value_type, markers, storage, precision_check: None }
    }

    /// Returns the precision that the values so far need.
    pub fn choose_precision(&self) -> Option<Precision> {
        self.precision_check.as_deref().map(PrecisionCheck::choose_precision)
    }

    fn append(&mut self, column: BatchColumn, rows_before: usize, expected_rows: usize) {
        match (&mut self.storage, column) {
            (Storage::Invalid(_), _) => {}
            (storage, BatchColumn::Invalid(InvalidNumber { row, text })) => {
                *storage = Storage::Invalid(InvalidNumber { row: rows_before + row, text });
            }
            (Storage::Text(dictionary), BatchColumn::Text(text)) => dictionary.append(*text),
            (_, BatchColumn::Numbers(values)) => {
                self.append_numbers(values, rows_before, expected_rows);
            }
            (_, BatchColumn::Sparse(entries)) => self.append_sparse(entries, rows_before),
            (_, BatchColumn::Text(_)) => unreachable!("a source returns text only on request"),
        }
    }

    fn append_numbers(&mut self, mut values: Vec<f64>, rows_before: usize, expected_rows: usize) {
        self.markers.replace_numbers(&mut values);
        if let Some(check) = &mut self.precision_check {
            if rows_before == 0 {
                check.expect_rows(expected_rows);
            }
            check.append(&values);
            // Timestamps show in the first batch, which saves a second pass.
            if rows_before == 0 && check.is_out_of_range() {
                self.storage = Storage::F64(Vec::new());
                self.precision_check = None;
            }
        }
        let narrowed = values.iter().map(|&value| value as f32);
        let capacity = if rows_before == 0 { expected_rows } else { 0 };
        match &mut self.storage {
            Storage::F32(stored) => {
                stored.reserve_exact(capacity);
                stored.extend(narrowed);
            }
            Storage::F64(stored) => {
                stored.reserve_exact(capacity);
                stored.extend_from_slice(&values);
            }
            Storage::Subsample(sample) => sample.append(&narrowed.collect::<Vec<_>>(), rows_before),
            Storage::Binned(binned) => binned.append(&narrowed.collect::<Vec<_>>()),
            Storage::Sparse(stored) => {
                stored.rows.extend((rows_before as u32..).take(values.len()));
                stored.values.extend_from_slice(&values);
            }
            Storage::Text(_) | Storage::Invalid(_) => unreachable!("numbers were requested"),
        }
    }

    fn append_sparse(&mut self, mut entries: SparseEntries, rows_before: usize) {
        self.markers.replace_numbers(&mut entries.values);
        if let Some(check) = &mut self.precision_check {
            check.append(&entries.values);
        }
        match &mut self.storage {
            Storage::Sparse(stored) => {
                stored.rows.extend(entries.rows.iter().map(|row| row + rows_before as u32));
                stored.values.extend_from_slice(&entries.values);
            }
            storage => *storage = Storage::Sparse(entries),
        }
    }
}

/// Columns of equal length while they are read.
pub struct TableBuilder<'a> {
    pub columns: Vec<ColumnBuilder<'a>>,
    pub row_count: usize,
    pub skipped: SkippedRows,
    /// Whether the last row ends its file without a line end.
    pub is_unterminated: bool,
}

impl<'a> TableBuilder<'a> {
    pub fn new(columns: Vec<ColumnBuilder<'a>>) -> Self {
        Self { columns, row_count: 0, skipped: SkippedRows::default(), is_unterminated: false }
    }

    pub fn append(&mut self, batches: Vec<Batch>) {
        let mut row_counts = Vec::new();
        let mut by_column: Vec<Vec<BatchColumn>> =
            self.columns.iter().map(|_| Vec::with_capacity(batches.len())).collect();
        for batch in batches {
            self.skipped += batch.skipped;
            self.is_unterminated = batch.is_unterminated;
            row_counts.push(batch.row_count);
            by_column.iter_mut().zip(batch.columns).for_each(|(parts, part)| parts.push(part));
        }
        let new_row_count: usize = row_counts.iter().sum();
        self.columns.par_iter_mut().zip(by_column).for_each(|(column, parts)| {
            let mut rows_before = self.row_count;
            for (part, &row_count) in parts.into_iter().zip(&row_counts) {
                let part = match (part, &column.storage) {
                    // An earlier file was dense.
                    (BatchColumn::Sparse(entries), storage)
                        if rows_before > 0 && !matches!(storage, Storage::Sparse(_)) =>
                    {
                        BatchColumn::Numbers(entries.into_dense(row_count, 0.0))
                    }
                    (part, _) => part,
                };
                column.append(part, rows_before, new_row_count);
                rows_before += row_count;
            }
        });
        self.row_count += new_row_count;
    }
}
