//! The interface through which batch prediction reads feature values.

use std::ops::Range;

use fearless_simd::Level;
use tree_model::flat_tree::FlatNode;

use super::feature_keys::KeyColumns;
use super::float_traversal::find_leaves_by_float;
use super::traversal::{ActiveRows, estimate_min_depth, find_leaves};

/// The rows to predict.
pub(crate) trait RowSource: Sync {
    fn row_count(&self) -> usize;

    /// Returns a feature value in the form that the interpreter takes.
    fn get_value(&self, row: usize, feature: usize) -> f64;

    /// Writes the leaf index of `leaves.len()` rows, starting at `first_row`. A feature value is only
    /// read when a node tests it.
    fn traverse_lazily(
        &self,
        first_row: usize,
        key_columns: &KeyColumns,
        nodes: &[FlatNode],
        active_rows: &mut ActiveRows,
        leaves: &mut [u32],
    );

    /// Writes the keys of at most one strip of `rows`, in columns that are `key_stride` apart.
    fn fill_keys(
        &self,
        level: Level,
        key_columns: &KeyColumns,
        rows: Range<usize>,
        keys: &mut [i32],
        key_stride: usize,
    );
}

/// Implements [`RowSource::traverse_lazily`] for any memory layout, with [`RowSource::get_value`].
pub(super) fn traverse_by_value(
    source: &impl RowSource,
    first_row: usize,
    key_columns: &KeyColumns,
    nodes: &[FlatNode],
    active_rows: &mut ActiveRows,
    leaves: &mut [u32],
) {
    let get_value =
        |node: &FlatNode, row: usize| source.get_value(first_row + row, node.column as usize);
    if key_columns.are_all_raw_f32() {
        let get_f32 = |node: &FlatNode, row| get_value(node, row) as f32;
        return find_leaves_by_float(nodes, 1, get_f32, active_rows, leaves);
    }
    let next_index = |node: &FlatNode, row| {
        node.next_index(key_columns.encode_value(node.column as usize, get_value(node, row)))
    };
    find_leaves(nodes, 1, next_index, estimate_min_depth(nodes), active_rows, leaves);
}
