//! Rows from a [`Table`], whose columns and categories are matched to the model's by name.

use std::collections::HashMap;
use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use tree_data::{ColumnData, Table};
use tree_model::Feature;
use tree_model::flat_tree::{FlatNode, MISSING_KEY};

use super::feature_keys::{KeyColumns, KeyEncoder};
use super::float_traversal::find_leaves_by_float;
use super::row_source::{RowSource, traverse_by_value};
use super::tile::STRIP_ROWS;
use super::traversal::ActiveRows;
use crate::error::{ColumnType, Error};

/// The column that supplies one feature.
struct ColumnBinding<'a> {
    data: &'a ColumnData,
    /// The model's index for each category of the column, or `None` if it counts as missing. Empty
    /// for a numeric column.
    category_indices: Vec<Option<u32>>,
}

/// The columns of a table, in the order of a model's features.
pub(crate) struct TableSource<'a> {
    bindings: Vec<ColumnBinding<'a>>,
    row_count: usize,
}

impl<'a> TableSource<'a> {
    pub fn new(features: &[Feature], table: &'a Table) -> Result<Self, Error> {
        let columns: HashMap<&str, &ColumnData> =
            table.columns().iter().map(|column| (column.name.as_str(), &column.values)).collect();
        let bind_feature = |feature: &Feature| match columns.get(feature.name.as_str()) {
            Some(data) => ColumnBinding::new(feature, data),
            None => Err(Error::MissingColumn { name: feature.name.clone() }),
        };
        let bindings = features.iter().map(bind_feature).collect::<Result<_, _>>()?;
        Ok(Self { bindings, row_count: table.row_count() })
    }

    /// Replaces the column of `feature` with `data`, which must be a permutation of its rows.
    pub fn with_permuted_column(mut self, feature: usize, data: &'a ColumnData) -> Self {
        self.bindings[feature].data = data;
        self
    }

    pub fn column(&self, feature: usize) -> &'a ColumnData {
        self.bindings[feature].data
    }

    /// Returns every column from `first_row` on, if they are all dense `f32` columns.
    fn get_f32_columns(&self, first_row: usize) -> Option<Vec<&'a [f32]>> {
        let get_column = |binding: &ColumnBinding<'a>| match binding.data {
            ColumnData::F32(values) => Some(&values[first_row..]),
            _ => None,
        };
        self.bindings.iter().map(get_column).collect()
    }
}

impl RowSource for TableSource<'_> {
    fn row_count(&self) -> usize {
        self.row_count
    }

    #[inline(always)]
    fn get_value(&self, row: usize, feature: usize) -> f64 {
        let binding = &self.bindings[feature];
        match binding.data {
            ColumnData::Categories { codes, .. } => {
                binding.map_category(codes[row]).map_or(f64::NAN, f64::from)
            }
            data => data.get(row),
        }
    }

    fn traverse_lazily(
        &self,
        first_row: usize,
        key_columns: &KeyColumns,
        nodes: &[FlatNode],
        active_rows: &mut ActiveRows,
        leaves: &mut [u32],
    ) {
        if key_columns.are_all_raw_f32()
            && let Some(columns) = self.get_f32_columns(first_row)
        {
            let get_value = |node: &FlatNode, row: usize| columns[node.column as usize][row];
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
        dispatch!(level, simd => {
            for (encoder, keys) in key_columns.encoders.iter().zip(keys.chunks_mut(key_stride)) {
                self.bindings[encoder.feature].fill_keys(simd, encoder, rows.clone(), keys);
            }
        });
    }
}

impl<'a> ColumnBinding<'a> {
    fn new(feature: &Feature, data: &'a ColumnData) -> Result<Self, Error> {
        let type_error = |expected| Error::ColumnType { name: feature.name.clone(), expected };
        let category_indices = match (data, feature.categories()) {
            (ColumnData::Categories { names, .. }, Some(model_names)) => {
                let catch_all_index =
                    feature.coercion.has_catch_all().then(|| model_names.len() as u32 - 1);
                let indices = find_indices(names, model_names);
                indices.into_iter().map(|index| index.or(catch_all_index)).collect()
            }
            (ColumnData::Categories { .. }, None) => return Err(type_error(ColumnType::Numeric)),
            (_, Some(_)) => return Err(type_error(ColumnType::Categorical)),
            (_, None) => Vec::new(),
        };
        Ok(Self { data, category_indices })
    }

    /// Returns the model's index for the column's category `code`, or `None` if it is missing.
    #[inline]
    fn map_category(&self, code: u32) -> Option<u32> {
        self.category_indices.get(code as usize).copied().flatten()
    }

    #[inline(always)]
    fn fill_keys<S: Simd>(
        &self,
        simd: S,
        encoder: &KeyEncoder,
        rows: Range<usize>,
        keys: &mut [i32],
    ) {
        match self.data {
            ColumnData::F32(values) => encoder.encode_strip(simd, &values[rows], keys),
            ColumnData::F64(values) => encoder.encode_strip(simd, &values[rows], keys),
            ColumnData::Sparse(sparse) => {
                let mut strip = [0.0; STRIP_ROWS];
                scatter_entries(&sparse.row_indices, &sparse.values, &rows, &mut strip);
                encoder.encode_strip(simd, &strip[..rows.len()], keys);
            }
            ColumnData::SparseF64(sparse) => {
                let mut strip = [sparse.default_value; STRIP_ROWS];
                scatter_entries(&sparse.row_indices, &sparse.values, &rows, &mut strip);
                encoder.encode_strip(simd, &strip[..rows.len()], keys);
            }
            ColumnData::Categories { codes, .. } => {
                for (key, &code) in keys.iter_mut().zip(&codes[rows]) {
                    *key = self.map_category(code).map_or(MISSING_KEY, u32::cast_signed);
                }
            }
            data => {
                let values: Vec<f64> = rows.map(|row| data.get(row)).collect();
                encoder.encode_strip(simd, &values, keys);
            }
        }
    }
}

/// Copies the entries of a sparse column that are in `rows` to `strip`, which starts at `rows.start`.
#[inline(always)]
fn scatter_entries<T: Copy>(
    row_indices: &[u32],
    values: &[T],
    rows: &Range<usize>,
    strip: &mut [T; STRIP_ROWS],
) {
    let first_entry = row_indices.partition_point(|&row| (row as usize) < rows.start);
    let entries = row_indices[first_entry..].iter().zip(&values[first_entry..]);
    for (&row, &value) in entries.take_while(|&(&row, _)| (row as usize) < rows.end) {
        strip[row as usize - rows.start] = value;
    }
}

/// Returns the index in `model_names` of each of `names`.
pub(crate) fn find_indices(names: &[String], model_names: &[String]) -> Vec<Option<u32>> {
    let indices: HashMap<&String, u32> = model_names.iter().zip(0..).collect();
    names.iter().map(|name| indices.get(name).copied()).collect()
}
