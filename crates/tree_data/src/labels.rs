//! The target values of a dataset.

use std::hash::Hash;

use crate::category_encoding::{self, Encoded};
use crate::column::gather;

/// The target value of each row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Labels {
    /// Dictionary-encoded classes.
    Classification {
        /// The distinct class names.
        names: Vec<String>,
        /// Each row's index into `names`.
        codes: Vec<u32>,
    },
    /// Numeric targets.
    Regression(Vec<f64>),
}

/// A number, or a reference to one, that converts to `f64` without loss.
pub trait NumericLabel {
    /// Converts the number.
    fn into_f64(self) -> f64;
}

impl<T: Copy + Into<f64>> NumericLabel for &T {
    fn into_f64(self) -> f64 {
        (*self).into()
    }
}

macro_rules! impl_numeric_label {
    ($($number:ty),*) => {$(
        impl NumericLabel for $number {
            fn into_f64(self) -> f64 {
                self.into()
            }
        }
    )*};
}

impl_numeric_label!(f32, f64, i8, i16, i32, u8, u16, u32);

impl Labels {
    /// Creates class labels from integers, strings or the like. The classes are sorted: numbers by
    /// value, then text by code point.
    pub fn classes(labels: impl IntoIterator<Item: Hash + Eq + ToString>) -> Self {
        let Encoded { names, codes } = category_encoding::encode(labels.into_iter().map(Some));
        Self::Classification { names, codes }
    }

    /// Creates regression labels from owned or borrowed numbers.
    ///
    /// ```
    /// # use tree_data::Labels;
    /// assert_eq!(Labels::numbers(&[1.0_f32, 2.0]), Labels::numbers(1..=2));
    /// ```
    pub fn numbers(values: impl IntoIterator<Item: NumericLabel>) -> Self {
        Self::Regression(values.into_iter().map(NumericLabel::into_f64).collect())
    }

    /// Returns the number of rows.
    pub fn row_count(&self) -> usize {
        match self {
            Self::Classification { codes, .. } => codes.len(),
            Self::Regression(values) => values.len(),
        }
    }

    /// Returns the target value of `row`, or the index of its class.
    ///
    /// # Panics
    /// If `row` is out of range.
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        match self {
            Self::Classification { codes, .. } => f64::from(codes[row]),
            Self::Regression(values) => values[row],
        }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Classification { names, codes } => {
                Self::Classification { names: names.clone(), codes: gather(codes, rows) }
            }
            Self::Regression(values) => Self::Regression(gather(values, rows)),
        }
    }
}
