//! A table of features, and the metadata that a reader attaches to it.

use rayon::prelude::*;
use tree_model::{DateFormat, Feature, FeatureType, Model, TemporalType, TextFormat, limits};

use crate::sparse::RowMapping;
use crate::{Column, ColumnData, DatasetError, Error, MISSING, Sparse, SparseF64};

/// Columns of equal length, with distinct names.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    columns: Vec<Column>,
    metadata: TableMetadata,
}

/// What a reader detected about the file, in addition to the values.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct TableMetadata {
    /// One for each column, or none.
    pub columns: Vec<ColumnMetadata>,
    pub text_format: TextFormat,
    pub has_clock: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ColumnMetadata {
    pub temporal_type: Option<TemporalType>,
    pub date_format: DateFormat,
    pub missing_values: Vec<f64>,
    /// Whether it numbers the rows, and the user has not said that it is a feature.
    pub is_counter: bool,
}

#[cfg(feature = "files")]
impl ColumnMetadata {
    pub fn from_feature(feature: &Feature) -> Self {
        Self {
            temporal_type: feature.temporal_type,
            date_format: feature.date_format,
            missing_values: feature.missing_values.clone(),
            is_counter: false,
        }
    }
}

impl Table {
    /// The maximum number of rows.
    pub const MAX_ROWS: usize = crate::limits::MAX_ROWS;

    /// Creates a table from its columns.
    ///
    /// # Errors
    /// If there are no columns, their lengths differ, a name repeats, a column is inconsistent, or
    /// a limit is exceeded.
    pub fn new(columns: Vec<Column>) -> Result<Self, Error> {
        if !(1..=limits::MAX_FEATURES).contains(&columns.len()) {
            return Err(DatasetError::ColumnCount { column_count: columns.len() }.into());
        }
        let row_count = columns[0].values.row_count();
        if row_count > Self::MAX_ROWS {
            return Err(DatasetError::TooManyRows { row_count }.into());
        }
        let mut names = foldhash::HashSet::default();
        for column in &columns {
            check_column(column, row_count)?;
            if !names.insert(&column.name) {
                return Err(DatasetError::DuplicateColumn { name: column.name.clone() }.into());
            }
        }
        Ok(Self { columns, metadata: TableMetadata::default() })
    }

    pub(crate) fn with_metadata(self, metadata: TableMetadata) -> Self {
        Self { metadata, ..self }
    }

    /// Copies what the reader recorded about `source`, a table with the same column names.
    #[must_use]
    #[doc(hidden)]
    pub fn with_metadata_of(self, source: &Self) -> Self {
        self.with_metadata(source.metadata.clone())
    }

    /// Returns the model feature for the column at `index`, with what the reader recorded about it.
    #[doc(hidden)]
    pub fn make_feature(&self, index: usize, kind: FeatureType) -> Feature {
        let mut feature = Feature::new(&self.columns[index].name, kind);
        if let Some(metadata) = self.metadata.columns.get(index) {
            let precision = feature.precision();
            feature.temporal_type = metadata.temporal_type;
            feature.date_format = metadata.date_format;
            feature.missing_values =
                metadata.missing_values.iter().map(|&value| precision.round(value)).collect();
        }
        feature
    }

    /// Checks that `model`, which was fitted to this table, does not split on a column that counts
    /// the rows. Such a column is a measurement or a leak, and only the user knows which.
    ///
    /// # Errors
    /// [`Error::RowCounter`] names the first such column.
    #[doc(hidden)]
    pub fn check_counters(&self, model: &Model) -> Result<(), Error> {
        let is_counter = |index: &usize| {
            self.metadata.columns.get(*index).is_some_and(|column| column.is_counter)
        };
        if !(0..self.columns.len()).any(|index| is_counter(&index)) {
            return Ok(());
        }
        let Some(index) = model.splits().map(|split| split.feature as usize).find(is_counter)
        else {
            return Ok(());
        };
        Err(Error::RowCounter { name: self.columns[index].name.clone() })
    }

    /// Returns how the table's text was parsed.
    pub fn text_format(&self) -> &TextFormat {
        &self.metadata.text_format
    }

    /// Whether the file had a clock column, which shows that the rows are in time order.
    pub fn has_clock(&self) -> bool {
        self.metadata.has_clock
    }

    /// Returns the columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Returns the number of rows.
    pub fn row_count(&self) -> usize {
        self.columns[0].values.row_count()
    }

    /// Returns the values of `row` as a model takes them.
    ///
    /// # Panics
    /// If `row` is out of range.
    pub fn row(&self, row: usize) -> Vec<f64> {
        self.columns.iter().map(|column| column.values.get(row)).collect()
    }

    /// Returns a table of these `rows`, in this order.
    ///
    /// # Panics
    /// If an index is out of range.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let has_sparse = self.columns.iter().any(|column| column.values.is_sparse());
        let mapping = if has_sparse { RowMapping::new(rows) } else { RowMapping::default() };
        let select = |column: &Column| Column {
            name: column.name.clone(),
            values: column.values.select(rows, &mapping),
        };
        let columns = self.columns.par_iter().map(select).collect();
        Self { columns, metadata: self.metadata.clone() }
    }
}

fn check_column(Column { name, values }: &Column, row_count: usize) -> Result<(), DatasetError> {
    let length = values.row_count();
    if length != row_count {
        return Err(DatasetError::ColumnLength { name: name.clone(), length, expected: row_count });
    }
    let check_entries = |row_indices: &[u32], value_count: usize| {
        let is_valid = row_indices.len() == value_count
            && row_indices.is_sorted_by(|previous, next| previous < next)
            && row_indices.last().is_none_or(|&last| (last as usize) < row_count);
        if is_valid {
            Ok(())
        } else {
            Err(DatasetError::InvalidSparseColumn { name: name.clone() })
        }
    };
    match values {
        ColumnData::Sparse(Sparse { row_indices, values, .. }) => {
            check_entries(row_indices, values.len())
        }
        ColumnData::SparseF64(SparseF64 { row_indices, values, .. }) => {
            check_entries(row_indices, values.len())
        }
        ColumnData::Categories { names, .. } if names.len() > limits::MAX_CATEGORIES => {
            Err(DatasetError::TooManyCategories { name: name.clone(), category_count: names.len() })
        }
        ColumnData::Categories { names, codes } => {
            let name_count = names.len();
            match codes.iter().find(|&&code| code != MISSING && code as usize >= name_count) {
                Some(&code) => {
                    Err(DatasetError::InvalidCode { name: name.clone(), code, name_count })
                }
                None => Ok(()),
            }
        }
        ColumnData::F32(_) | ColumnData::F64(_) | ColumnData::Binned(_) => Ok(()),
    }
}
