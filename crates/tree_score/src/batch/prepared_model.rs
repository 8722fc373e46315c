//! Chooses how to evaluate a model in batches, and precomputes the data for that.

use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;
use tree_model::{Float, Model, Precision, Task};

use super::byte_columns::ByteColumnLayout;
use super::feature_keys::KeyColumns;
use super::float_traversal::convert_to_float_thresholds;
use super::prepared_tree::{PreparedTree, select_simd_splits};
use super::tile::{STRIP_ROWS, TILE_ROWS};

/// The limit on the tiles in a block. A larger block loads each traversed tree less often.
const MAX_BLOCK_TILES: usize = 16;
/// The limit on a block's keys, sums and exits, so that they fit the cache of one core.
const MAX_BLOCK_BYTES: usize = 1 << 19;
/// Elements added to each column of keys. Columns that are a power of two apart evict each other.
const KEY_COLUMN_PADDING: usize = 16;
/// The minimum number of nodes that one parallel task prepares.
const MIN_NODES_PER_TASK: usize = 1 << 13;

/// The prepared trees, in the precision in which the model sums its leaves.
pub(super) enum PreparedTrees {
    F32(Vec<PreparedTree<f32>>),
    F64(Vec<PreparedTree<f64>>),
}

/// Where the traversal below the SIMD subtrees reads its keys.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TraversalMode {
    /// There is no traversal, because every tree is evaluated entirely by SIMD.
    None,
    /// It reads the block's key columns.
    ColumnMajor,
    /// It reads a transposed copy of the key columns, whose cost many trees amortize.
    RowMajor,
    /// It reads each feature value on demand, because a row visits few of its features.
    Lazy,
}

/// The data that batch prediction derives from a model. It must be used with that same model.
pub(crate) struct PreparedModel {
    /// The SIMD instruction set.
    pub level: Level,
    pub(super) key_columns: KeyColumns,
    pub(super) byte_layout: ByteColumnLayout,
    pub(super) trees: PreparedTrees,
    /// The class of each node of a single classification tree. Empty for any other model.
    pub(super) node_classes: Vec<u16>,
    pub(super) traversal: TraversalMode,
    /// The maximum number of rows in a block.
    pub(super) block_rows: usize,
    /// The distance between two columns of keys, in elements.
    pub(super) key_stride: usize,
}

impl PreparedModel {
    /// Prepares `model` for rows whose values have at most `input_precision`.
    pub fn new(model: &Model, level: Level, input_precision: Precision) -> Self {
        let key_columns = KeyColumns::new(model, input_precision);
        let lane_count = dispatch!(level, simd => get_key_lane_count(simd));
        let is_lazy = prefers_lazy_traversal(model, &key_columns);
        let is_single_tree = model.trees().len() == 1;
        let simd_splits: Vec<Vec<u32>> = if is_lazy {
            vec![Vec::new(); model.trees().len()]
        } else {
            let trees = model.trees().iter();
            trees.map(|tree| select_simd_splits(tree, lane_count, is_single_tree)).collect()
        };
        let splits = model.trees().iter().zip(&simd_splits).flat_map(|(tree, indices)| {
            indices.iter().filter_map(|&index| tree.nodes[index as usize].split.as_ref())
        });
        let byte_layout = ByteColumnLayout::new(splits, &key_columns, lane_count);

        let column_count = key_columns.column_count();
        let traversal = select_traversal_mode(model, &simd_splits, column_count, is_lazy);
        let block_rows = TILE_ROWS * select_block_tiles(model, traversal, column_count);
        let key_rows =
            if traversal == TraversalMode::ColumnMajor { block_rows } else { STRIP_ROWS };
        let mut prepared = Self {
            level,
            key_columns,
            byte_layout,
            trees: PreparedTrees::F32(Vec::new()),
            node_classes: compute_node_classes(model),
            traversal,
            block_rows,
            key_stride: key_rows + KEY_COLUMN_PADDING,
        };
        prepared.trees = match model.schema().target.precision {
            Precision::F32 => PreparedTrees::F32(prepared.prepare_trees(model, &simd_splits)),
            Precision::F64 => PreparedTrees::F64(prepared.prepare_trees(model, &simd_splits)),
        };
        prepared
    }

    fn prepare_trees<T: Float>(
        &self,
        model: &Model,
        simd_splits: &[Vec<u32>],
    ) -> Vec<PreparedTree<T>> {
        let compares_floats =
            self.traversal == TraversalMode::Lazy && self.key_columns.are_all_raw_f32();
        let prepare_tree = |(tree_index, simd_splits): (usize, &Vec<u32>)| {
            let mut tree = PreparedTree::new(
                model,
                tree_index,
                simd_splits,
                &self.key_columns,
                &self.byte_layout,
                |feature| self.get_key_offset(feature),
            );
            if compares_floats {
                convert_to_float_thresholds(&mut tree.flat_nodes);
            }
            tree
        };
        let trees_per_task = MIN_NODES_PER_TASK.div_ceil(model.tree().nodes.len());
        simd_splits.par_iter().enumerate().with_min_len(trees_per_task).map(prepare_tree).collect()
    }

    /// Returns what a flat node stores to locate the value or key of `feature`.
    fn get_key_offset(&self, feature: usize) -> u32 {
        match self.traversal {
            TraversalMode::Lazy => feature as u32,
            TraversalMode::RowMajor => self.key_columns.column_index(feature),
            TraversalMode::ColumnMajor | TraversalMode::None => {
                self.key_columns.column_index(feature) * self.key_stride as u32
            }
        }
    }
}

/// Estimates the number of splits that one row visits in all trees.
pub(crate) fn estimate_path_length(model: &Model) -> usize {
    model.trees().iter().map(|tree| tree.nodes.len().ilog2() as usize + 1).sum()
}

fn get_key_lane_count<S: Simd>(_: S) -> usize {
    S::i32s::LEN
}

/// Whether a row visits too few splits to repay the computation of all its keys.
fn prefers_lazy_traversal(model: &Model, key_columns: &KeyColumns) -> bool {
    // This many keys cost as much as one lazy step does in excess of a step on precomputed keys.
    let keys_per_step = match (key_columns.are_all_raw_f32(), model.trees().len()) {
        (true, 1) => 1,
        (true, _) => 3,
        (false, _) => 5,
    };
    key_columns.column_count() >= keys_per_step * estimate_path_length(model)
}

fn select_traversal_mode(
    model: &Model,
    simd_splits: &[Vec<u32>],
    column_count: usize,
    is_lazy: bool,
) -> TraversalMode {
    let trees = model.trees().iter().zip(simd_splits);
    let traversed_count = trees.filter(|(tree, splits)| tree.leaves() > splits.len() + 1).count();
    if traversed_count == 0 {
        TraversalMode::None
    } else if is_lazy {
        TraversalMode::Lazy
    } else if traversed_count > 1 && column_count <= (4 * traversed_count).min(128) {
        TraversalMode::RowMajor
    } else {
        TraversalMode::ColumnMajor
    }
}

fn select_block_tiles(model: &Model, traversal: TraversalMode, column_count: usize) -> usize {
    let tree_count = model.trees().len();
    if traversal == TraversalMode::None || tree_count == 1 {
        return 1;
    }
    let bytes_per_row = 4 * (column_count + model.score_count()) + tree_count / 4;
    (MAX_BLOCK_BYTES / TILE_ROWS / bytes_per_row).clamp(1, MAX_BLOCK_TILES)
}

fn compute_node_classes(model: &Model) -> Vec<u16> {
    let target = &model.schema().target;
    if model.aggregation().is_some() || target.task() != Task::Classification {
        return Vec::new();
    }
    let node_values = model.tree().values.chunks(model.score_count());
    node_values.map(|values| target.decision.class(values) as u16).collect()
}
