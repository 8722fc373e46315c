//! The limits of a table and a dataset, beyond those of a model.

/// See [`Table::MAX_ROWS`](crate::Table::MAX_ROWS).
pub(crate) const MAX_ROWS: usize = 1 << 30;
/// See [`Dataset::MAX_TARGET`](crate::Dataset::MAX_TARGET). It also bounds a sample weight.
pub(crate) const MAX_TARGET: f64 = 1e60;
/// The maximum length of one row of a text file.
pub(crate) const MAX_ROW_BYTES: usize = 1 << 26;
/// The maximum number of distinct integers in a target that is inferred to be classes. It admits
/// digits and ratings, whereas counts and ages usually have more distinct values.
pub(crate) const MAX_NUMERIC_CLASSES: usize = 20;
