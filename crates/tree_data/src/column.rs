//! A named column, and the storage formats of its values.

use std::hash::Hash;
use std::sync::Arc;

use tree_model::{Interval, Precision};

use crate::category_encoding::{self, Encoded, MISSING};
use crate::sparse::{RowMapping, Sparse, SparseF64};

/// A named, typed column.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The name, which is unique in a table.
    pub name: String,
    /// The value of each row.
    pub values: ColumnData,
}

/// The values of a column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ColumnData {
    /// Dense f32 numbers. NaN is a missing value.
    F32(Vec<f32>),
    /// Dense f64 numbers. NaN is a missing value.
    F64(Vec<f64>),
    /// Dictionary-encoded categories.
    Categories {
        /// The distinct names.
        names: Vec<String>,
        /// Each row's index into `names`, or [`MISSING`].
        codes: Vec<u32>,
    },
    /// Numbers of which most are 0.
    Sparse(Sparse),
    /// Sparse numbers that need f64, or whose absent entries are missing.
    SparseF64(SparseF64),
    /// Numbers that were binned as a large file was read, for training with `max_bins`.
    Binned(Bins),
}

/// A numeric column that is stored as one bin index for each row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bins {
    /// The minimum and the maximum of each bin, in ascending order. The value of a row is taken to
    /// be the minimum of its bin.
    pub ranges: Vec<[f32; 2]>,
    /// Whether all of the original values were integers.
    pub is_integer: bool,
    /// Each row's bin index. The index `ranges.len()` is a missing value.
    pub codes: Arc<Vec<u8>>,
}

impl Column {
    /// Creates a column of `f32` numbers.
    pub fn f32(name: impl Into<String>, values: Vec<f32>) -> Self {
        Self { name: name.into(), values: ColumnData::F32(values) }
    }

    /// Creates a column of `f64` numbers.
    pub fn f64(name: impl Into<String>, values: Vec<f64>) -> Self {
        Self { name: name.into(), values: ColumnData::F64(values) }
    }

    /// Creates a categorical column, in which `None` is a missing value. The categories are sorted:
    /// numbers by value, then text by code point.
    pub fn categories<T: Hash + Eq + ToString>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = Option<T>>,
    ) -> Self {
        let Encoded { names, codes } = category_encoding::encode(values);
        Self { name: name.into(), values: ColumnData::Categories { names, codes } }
    }
}

impl ColumnData {
    /// Returns the number of rows.
    pub fn row_count(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
            Self::Categories { codes, .. } => codes.len(),
            Self::Sparse(sparse) => sparse.row_count,
            Self::SparseF64(sparse) => sparse.row_count,
            Self::Binned(bins) => bins.codes.len(),
        }
    }

    /// Returns the value of `row` as a model takes it: a category is its index, and missing is NaN.
    ///
    /// # Panics
    /// If `row` is out of range.
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        match self {
            Self::F32(values) => f64::from(values[row]),
            Self::F64(values) => values[row],
            Self::Categories { codes, .. } if codes[row] == MISSING => f64::NAN,
            Self::Categories { codes, .. } => f64::from(codes[row]),
            Self::Sparse(Sparse { row_indices, values, .. }) => {
                row_indices.binary_search(&(row as u32)).map_or(0.0, |index| values[index].into())
            }
            Self::SparseF64(SparseF64 { row_indices, values, default_value, .. }) => {
                let entry = row_indices.binary_search(&(row as u32));
                entry.map_or(*default_value, |index| values[index])
            }
            Self::Binned(Bins { ranges, codes, .. }) => {
                ranges.get(usize::from(codes[row])).map_or(f64::NAN, |&[min, _]| min.into())
            }
        }
    }

    /// Returns the number of missing values.
    pub fn count_missing(&self) -> usize {
        match self {
            Self::F32(values) | Self::Sparse(Sparse { values, .. }) => {
                values.iter().filter(|value| value.is_nan()).count()
            }
            Self::SparseF64(SparseF64 { row_count, values, default_value, .. }) => {
                let absent_count =
                    if default_value.is_nan() { row_count - values.len() } else { 0 };
                absent_count + values.iter().filter(|value| value.is_nan()).count()
            }
            Self::Binned(Bins { ranges, codes, .. }) => {
                codes.iter().filter(|&&code| usize::from(code) == ranges.len()).count()
            }
            _ => (0..self.row_count()).filter(|&row| self.get(row).is_nan()).count(),
        }
    }

    /// Returns the minimum and the maximum value, or `None` if all values are missing.
    pub fn range(&self) -> Option<Interval<f64>> {
        match self {
            Self::Sparse(Sparse { row_count, values, .. }) => {
                let default_value = (values.len() < *row_count).then_some(0.0);
                find_range(
                    default_value.into_iter().chain(values.iter().map(|&value| value.into())),
                )
            }
            Self::SparseF64(SparseF64 { row_count, values, default_value, .. }) => {
                let default_value = (values.len() < *row_count).then_some(*default_value);
                find_range(values.iter().copied().chain(default_value))
            }
            Self::Binned(bins) => find_range(bins.ranges.iter().flatten().map(|&end| end.into())),
            _ => find_range((0..self.row_count()).map(|row| self.get(row))),
        }
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self, Self::Sparse(_) | Self::SparseF64(_))
    }

    /// Returns the values of `rows`. Only a sparse column uses `mapping`, which must match `rows`.
    pub(crate) fn select(&self, rows: &[usize], mapping: &RowMapping) -> Self {
        let row_count = rows.len();
        match self {
            Self::F32(values) => Self::F32(gather(values, rows)),
            Self::F64(values) => Self::F64(gather(values, rows)),
            Self::Categories { names, codes } => {
                Self::Categories { names: names.clone(), codes: gather(codes, rows) }
            }
            Self::Binned(bins) => {
                Self::Binned(Bins { codes: gather(&bins.codes, rows).into(), ..bins.clone() })
            }
            Self::Sparse(Sparse { row_indices, values, .. }) => {
                let (row_indices, values) = mapping.select_entries(row_indices, values);
                Self::Sparse(Sparse { row_count, row_indices, values })
            }
            Self::SparseF64(sparse @ SparseF64 { row_indices, values, .. }) => {
                let (row_indices, values) = mapping.select_entries(row_indices, values);
                Self::SparseF64(SparseF64 { row_count, row_indices, values, ..*sparse })
            }
        }
    }

    /// Returns the rows in this `order`. A sparse column becomes dense.
    #[doc(hidden)]
    #[must_use]
    pub fn reordered(&self, order: &[usize]) -> Self {
        match self {
            Self::Sparse(_) => Self::F32(order.iter().map(|&row| self.get(row) as f32).collect()),
            Self::SparseF64(_) => Self::F64(order.iter().map(|&row| self.get(row)).collect()),
            _ => self.select(order, &RowMapping::default()),
        }
    }
}

/// Returns the range of the `values` that are not NaN, if there are any.
pub(crate) fn find_range(values: impl Iterator<Item = f64>) -> Option<Interval<f64>> {
    let extend =
        |range: Interval<f64>, value| Interval::new(range.min.min(value), range.max.max(value));
    Some(values.fold(Interval::new(f64::NAN, f64::NAN), extend)).filter(|range| !range.min.is_nan())
}

pub(crate) fn gather<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| values[index]).collect()
}

/// Returns `F64` if a value is inexact in f32 and is either above 2^24, where f32 skips integers,
/// or below the normal range of f32.
#[inline]
pub(crate) fn find_required_precision(values: &[f64]) -> Precision {
    let is_extreme = |value: &f64| {
        let magnitude = value.abs();
        (magnitude > 16_777_216.0)
            | ((magnitude < f64::from(f32::MIN_POSITIVE)) & (magnitude > 0.0))
    };
    // The first pass has no early exit, so that it is vectorized. The second is rarely needed.
    let needs_f64 = values.iter().fold(false, |any, value| any | is_extreme(value))
        && values.iter().any(|&value| is_extreme(&value) && Precision::F32.round(value) != value);
    if needs_f64 { Precision::F64 } else { Precision::F32 }
}
