//! Copies `ndarray` views into tables.

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use crate::{Column, ColumnData, DatasetError, Error, Table};

/// The element type of a feature array: `f32` or `f64`. The features keep this precision.
pub trait Element: tree_model::Float {
    /// Wraps `values` as a dense column.
    fn column(values: Vec<Self>) -> ColumnData;
}

impl Element for f32 {
    fn column(values: Vec<Self>) -> ColumnData {
        ColumnData::F32(values)
    }
}

impl Element for f64 {
    fn column(values: Vec<Self>) -> ColumnData {
        ColumnData::F64(values)
    }
}

/// A row-major array is copied in tiles, so that each of its cache lines is fetched once.
const TILE_ROWS: usize = 512;
const TILE_COLUMNS: usize = 16;

impl Table {
    /// Copies a rows × features array of either memory order into columns `x0`, `x1`, ….
    ///
    /// ```
    /// let array = ndarray::array![[1.0_f32, 2.0], [3.0, 4.0]];
    /// let table = tree_data::Table::from_array(array.view())?;
    /// assert_eq!(table.columns()[1].name, "x1");
    /// assert_eq!(table.row(1), [3.0, 4.0]);
    /// # Ok::<(), tree_data::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Table::new`].
    pub fn from_array<T: Element>(array: ArrayView2<T>) -> Result<Self, Error> {
        Self::from_named_array((0..array.ncols()).map(|index| format!("x{index}")), array)
    }

    /// As [`Table::from_array`], with a name for each column.
    ///
    /// # Errors
    /// As [`Table::new`], or if there are more or fewer names than columns.
    pub fn from_named_array<T: Element>(
        names: impl IntoIterator<Item: Into<String>>,
        array: ArrayView2<T>,
    ) -> Result<Self, Error> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if names.len() != array.ncols() {
            let error = DatasetError::Length {
                name: "names",
                length: names.len(),
                expected: array.ncols(),
            };
            return Err(error.into());
        }
        let strips: Vec<_> = array.axis_chunks_iter(Axis(1), TILE_COLUMNS).collect();
        let values: Vec<Vec<T>> = strips.par_iter().flat_map_iter(copy_columns).collect();
        let make_column = |(name, values)| Column { name, values: T::column(values) };
        Self::new(names.into_iter().zip(values).map(make_column).collect())
    }
}

fn copy_columns<T: Copy>(strip: &ArrayView2<T>) -> Vec<Vec<T>> {
    let mut columns: Vec<Vec<T>> =
        (0..strip.ncols()).map(|_| Vec::with_capacity(strip.nrows())).collect();
    for tile in strip.axis_chunks_iter(Axis(0), TILE_ROWS) {
        for (column, values) in columns.iter_mut().zip(tile.columns()) {
            column.extend((0..values.len()).map(|row| values[row]));
        }
    }
    columns
}
