//! The errors of constructing a table or a dataset in memory.

use tree_model::limits::{MAX_CATEGORIES, MAX_CLASSES, MAX_FEATURES};
use tree_model::{Diagnostic, Hint, Wording};

use crate::limits::{MAX_ROWS, MAX_TARGET};

/// An inconsistency among columns, labels, weights or groups.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the comment on each variant describes its fields")]
pub enum DatasetError {
    /// The table has no columns, or more than a model can have features.
    ColumnCount { column_count: usize },
    /// The table has more than [`Table::MAX_ROWS`](crate::Table::MAX_ROWS) rows.
    TooManyRows { row_count: usize },
    /// The dataset has no rows.
    NoRows,
    /// The argument `name` (`names`, `labels`, `weights` or `groups`) has the wrong length.
    Length { name: &'static str, length: usize, expected: usize },
    /// The column `name` has a different length from the first column.
    ColumnLength { name: String, length: usize, expected: usize },
    /// Two columns have this `name`.
    DuplicateColumn { name: String },
    /// The row indices of the sparse column `name` are unsorted or out of range, or their number
    /// differs from the number of values.
    InvalidSparseColumn { name: String },
    /// The column `name` has more categories than a model can have.
    TooManyCategories { name: String, category_count: usize },
    /// The target `name` has more classes than a model can have.
    TooManyClasses { name: String, class_count: usize },
    /// The column or target `name` has a `code` that is not an index into its names.
    InvalidCode { name: String, code: u32, name_count: usize },
    /// The regression label at `index` is NaN or too large.
    InvalidLabel { index: usize, value: f64 },
    /// The weight at `index` is NaN, negative or too large.
    InvalidWeight { index: usize, value: f64 },
    /// No row has a positive weight.
    AllWeightsZero,
    /// A selected row `index` is out of range.
    RowIndex { index: usize, row_count: usize },
}

impl Diagnostic for DatasetError {
    fn format_message(&self, _: &dyn Wording) -> String {
        match self {
            Self::ColumnCount { column_count } => {
                format!("the table has {column_count} columns, expected 1 to {MAX_FEATURES}")
            }
            Self::TooManyRows { row_count } => {
                format!("the table has {row_count} rows, and the limit is {MAX_ROWS}")
            }
            Self::NoRows => "the dataset has 0 rows, expected at least 1".into(),
            Self::Length { name, length, expected } => {
                format!("`{name}.len()` is {length}, expected {expected}")
            }
            Self::ColumnLength { name, length, expected } => {
                format!("column {name:?} has {length} rows, expected {expected}")
            }
            Self::DuplicateColumn { name } => format!("two columns are named {name:?}; rename one"),
            Self::InvalidSparseColumn { name } => format!(
                "sparse column {name:?} needs ascending row indices below its row count, and one value for each"
            ),
            Self::TooManyCategories { name, category_count } => format!(
                "column {name:?} has {category_count} categories, and the limit is {MAX_CATEGORIES}"
            ),
            Self::TooManyClasses { name, class_count } => format!(
                "the target {name:?} has {class_count} classes, and the limit is {MAX_CLASSES}; is it the right column?"
            ),
            Self::InvalidCode { name, code, name_count } => {
                format!("column {name:?} has the code {code}, expected one below {name_count}")
            }
            Self::InvalidLabel { index, value } => {
                format!("`labels[{index}]` is {value:?}, expected a number within ±{MAX_TARGET:e}")
            }
            Self::InvalidWeight { index, value } => {
                format!("`weights[{index}]` is {value:?}, expected [0, {MAX_TARGET:e}]")
            }
            Self::AllWeightsZero => "all weights are 0".into(),
            Self::RowIndex { index, row_count } => {
                format!("the row index is {index}, expected one below {row_count}")
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::TooManyCategories { name, .. } => vec![Hint::set_value("drop", name)],
            _ => Vec::new(),
        }
    }
}

tree_model::impl_display!(DatasetError);
