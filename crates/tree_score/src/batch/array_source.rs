//! Rows from a two-dimensional array, with fast paths for row-major and column-major order.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use ndarray::ArrayView2;
use tree_model::flat_tree::FlatNode;
use tree_model::{Float, Model};

use super::feature_keys::KeyColumns;
use super::float_traversal::find_leaves_by_float;
use super::row_source::{RowSource, traverse_by_value};
use super::tile::STRIP_ROWS;
use super::traversal::ActiveRows;
use crate::error::{Error, check_feature_count};

/// A rows × features array whose columns are in the model's feature order.
pub(crate) struct ArraySource<'a, T>(ArrayView2<'a, T>);

impl<'a, T: Float> ArraySource<'a, T> {
    pub fn new(model: &Model, array: ArrayView2<'a, T>) -> Result<Self, Error> {
        check_feature_count(model, array.ncols())?;
        Ok(Self(array))
    }

    fn as_row_major(&self) -> Option<&[T]> {
        self.0.to_slice()
    }

    fn as_column_major(&self) -> Option<&[T]> {
        self.0.t().to_slice()
    }

    /// Implements [`RowSource::fill_keys`] for an array that is not contiguous.
    #[inline(always)]
    fn fill_strided<S: Simd>(
        &self,
        simd: S,
        key_columns: &KeyColumns,
        rows: Range<usize>,
        keys: &mut [i32],
        key_stride: usize,
    ) {
        let mut values = [0.0; STRIP_ROWS];
        for (encoder, keys) in key_columns.encoders.iter().zip(keys.chunks_mut(key_stride)) {
            for (value, row) in values.iter_mut().zip(rows.clone()) {
                *value = self.get_value(row, encoder.feature);
            }
            encoder.encode_strip(simd, &values[..rows.len()], keys);
        }
    }
}

impl<T: Float> RowSource for ArraySource<'_, T> {
    fn row_count(&self) -> usize {
        self.0.nrows()
    }

    #[inline(always)]
    fn get_value(&self, row: usize, feature: usize) -> f64 {
        self.0[(row, feature)].into()
    }

    fn traverse_lazily(
        &self,
        first_row: usize,
        key_columns: &KeyColumns,
        nodes: &[FlatNode],
        active_rows: &mut ActiveRows,
        leaves: &mut [u32],
    ) {
        let (row_count, feature_count) = self.0.dim();
        let compares_floats = key_columns.are_all_raw_f32();
        if compares_floats && let Some(values) = self.as_row_major() {
            let values = &values[first_row * feature_count..];
            let get_value = move |node: &FlatNode, row_offset: usize| {
                f32::from_f64(values[row_offset + node.column as usize].into())
            };
            find_leaves_by_float(nodes, feature_count, get_value, active_rows, leaves);
        } else if compares_floats && let Some(values) = self.as_column_major() {
            let values = &values[first_row..];
            let get_value = move |node: &FlatNode, row: usize| {
                f32::from_f64(values[node.column as usize * row_count + row].into())
            };
            find_leaves_by_float(nodes, 1, get_value, active_rows, leaves);
        } else {
            traverse_by_value(self, first_row, key_columns, nodes, active_rows, leaves);
        }
    }

    fn fill_keys(
        &self,
        level: Level,
        key_columns: &KeyColumns,
        rows: Range<usize>,
        keys: &mut [i32],
        key_stride: usize,
    ) {
        let (row_count, feature_count) = self.0.dim();
        if let Some(values) = self.as_column_major() {
            dispatch!(level, simd => {
                fill_column_major(simd, values, row_count, rows, key_columns, keys, key_stride);
            });
        } else if let Some(values) = self.as_row_major() {
            let values = &values[rows.start * feature_count..rows.end * feature_count];
            dispatch!(level, simd => {
                fill_row_major(simd, values, feature_count, key_columns, keys, key_stride);
            });
        } else {
            dispatch!(level, simd => {
                self.fill_strided(simd, key_columns, rows, keys, key_stride);
            });
        }
    }
}

/// Writes the keys of `rows` of a column-major array that has `row_count` rows.
#[inline(always)]
fn fill_column_major<S: Simd, T: Float>(
    simd: S,
    values: &[T],
    row_count: usize,
    rows: Range<usize>,
    key_columns: &KeyColumns,
    keys: &mut [i32],
    key_stride: usize,
) {
    for (encoder, keys) in key_columns.encoders.iter().zip(keys.chunks_mut(key_stride)) {
        encoder.encode_strip(simd, &values[encoder.feature * row_count..][rows.clone()], keys);
    }
}

/// Writes the keys of every row in `values`. The rows are transposed in small groups, so that each
/// cache line is loaded once.
#[inline(always)]
fn fill_row_major<S: Simd, T: Float>(
    simd: S,
    values: &[T],
    feature_count: usize,
    key_columns: &KeyColumns,
    keys: &mut [i32],
    key_stride: usize,
) {
    const GROUP_ROWS: usize = 16;
    for (group_index, group) in values.chunks(GROUP_ROWS * feature_count).enumerate() {
        // An incomplete group repeats its last row.
        let row_offsets: [usize; GROUP_ROWS] =
            std::array::from_fn(|row| (group.len() - feature_count).min(row * feature_count));
        for (encoder, keys) in key_columns.encoders.iter().zip(keys.chunks_mut(key_stride)) {
            let mut column = [T::default(); GROUP_ROWS];
            for (value, row_offset) in column.iter_mut().zip(row_offsets) {
                *value = group[row_offset + encoder.feature];
            }
            let keys = &mut keys[group_index * GROUP_ROWS..][..GROUP_ROWS];
            encoder.encode_strip(simd, &column, keys);
        }
    }
}
