//! The block loop of batch prediction.
//!
//! The feature values of a block are encoded first. Then each tree in turn finds the leaf of every row
//! and adds it to the row's raw scores, so that the sums have the interpreter's order.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;
use tree_model::flat_tree::FlatNode;
use tree_model::{Float, Model};

use super::outputs::Outputs;
use super::prepared_model::{PreparedModel, PreparedTrees, TraversalMode, estimate_path_length};
use super::prepared_tree::PreparedTree;
use super::row_source::RowSource;
use super::tile::{ByteColumn, CacheAligned, STRIP_ROWS, TILE_ROWS, Tile};
use super::traversal::{ActiveRows, find_leaves};

/// A batch that visits fewer splits than this in total is not worth the cost of waking a thread.
const MIN_PARALLEL_STEPS: usize = 1 << 16;
/// The number of chunks for each thread, which lets rayon balance the load.
const CHUNKS_PER_THREAD: usize = 4;
/// The number of bytes in the widest vector.
const MAX_VECTOR_BYTES: usize = 64;
/// The number of flat nodes in a cache line.
const NODES_PER_CACHE_LINE: usize = 4;

/// [`RowSource::traverse_lazily`] for one block. It is a trait object, so that the loop over trees is
/// not compiled again for each type of source.
type LazyTraversal<'a> = &'a dyn Fn(&[FlatNode], &mut ActiveRows, &mut [u32]);

/// Writes the `outputs` of every row of `source`. `prepared` must have been made from `model`.
pub(crate) fn predict_batch<U: Float>(
    model: &Model,
    prepared: &PreparedModel,
    source: &impl RowSource,
    outputs: Outputs<U>,
) {
    match &prepared.trees {
        PreparedTrees::F32(trees) => {
            BlockPredictor { model, prepared, trees }.predict_rows(source, outputs);
        }
        PreparedTrees::F64(trees) => {
            BlockPredictor { model, prepared, trees }.predict_rows(source, outputs);
        }
    }
}

/// The scratch space of one thread, for one block.
struct Workspace<T> {
    /// The key columns of the block in `ColumnMajor` mode, and otherwise of one strip.
    keys: Vec<i32>,
    /// The transposed keys of the block, in `RowMajor` mode.
    row_major_keys: Vec<i32>,
    /// The byte columns of one tile.
    byte_columns: Vec<ByteColumn>,
    /// The subtree exits, indexed by tile and then by tree. Without traversal, only the current tree's.
    exits: Vec<ByteColumn>,
    /// An ensemble's raw scores, indexed by tile and then by score.
    raw_scores: Vec<Tile<T>>,
    /// The result of an ensemble's link function for one tile.
    values: Vec<Tile<T>>,
    /// Each row's leaf in the current tree.
    leaves: Vec<u32>,
    active_rows: ActiveRows,
}

/// A model whose leaf values are summed as `T`.
struct BlockPredictor<'a, T> {
    model: &'a Model,
    prepared: &'a PreparedModel,
    trees: &'a [PreparedTree<T>],
}

impl<T: Float> BlockPredictor<'_, T> {
    fn predict_rows<U: Float>(&self, source: &impl RowSource, mut outputs: Outputs<U>) {
        let row_count = source.row_count();
        let chunk_rows = self.select_chunk_rows(row_count);
        let block_rows = self.prepared.block_rows;
        let create_workspace = || self.create_workspace(chunk_rows.min(block_rows) / TILE_ROWS);
        let predict_chunk =
            |workspace: &mut Workspace<T>, (first_row, mut outputs): (usize, Outputs<U>)| {
                let end_row = row_count.min(first_row + chunk_rows);
                for start in (first_row..end_row).step_by(block_rows) {
                    let rows = start..end_row.min(start + block_rows);
                    let block_outputs = outputs.split_off(rows.len());
                    self.predict_block(source, rows, block_outputs, workspace);
                }
            };
        if row_count <= chunk_rows {
            return predict_chunk(&mut create_workspace(), (0, outputs));
        }
        let chunks: Vec<_> = (0..row_count)
            .step_by(chunk_rows)
            .map(|first_row| (first_row, outputs.split_off(chunk_rows.min(row_count - first_row))))
            .collect();
        chunks.into_par_iter().for_each_init(create_workspace, predict_chunk);
    }

    /// Returns the number of rows in one parallel task, which is a multiple of [`TILE_ROWS`].
    fn select_chunk_rows(&self, row_count: usize) -> usize {
        let is_large = row_count * estimate_path_length(self.model) >= MIN_PARALLEL_STEPS;
        let thread_count = if is_large { rayon::current_num_threads() } else { 1 };
        let chunk_count = if thread_count > 1 { CHUNKS_PER_THREAD * thread_count } else { 1 };
        row_count.div_ceil(chunk_count).next_multiple_of(TILE_ROWS).max(TILE_ROWS)
    }

    fn create_workspace(&self, tile_count: usize) -> Workspace<T> {
        let PreparedModel { traversal, key_stride, .. } = *self.prepared;
        let row_count = tile_count * TILE_ROWS;
        let column_count = self.prepared.key_columns.column_count();
        let key_rows = if traversal == TraversalMode::Lazy { 0 } else { key_stride };
        let transposed_rows = if traversal == TraversalMode::RowMajor { row_count } else { 0 };
        let exit_count =
            if traversal == TraversalMode::None { 1 } else { tile_count * self.trees.len() };
        let is_ensemble = self.model.aggregation().is_some();
        let allocate_tiles =
            |count: usize| vec![[T::default(); TILE_ROWS]; if is_ensemble { count } else { 0 }];
        let zero_column = CacheAligned([0; TILE_ROWS]);
        Workspace {
            keys: vec![0; column_count * key_rows],
            row_major_keys: vec![0; column_count * transposed_rows],
            byte_columns: vec![zero_column; self.prepared.byte_layout.column_count],
            exits: vec![zero_column; exit_count],
            raw_scores: allocate_tiles(tile_count * self.model.score_count()),
            values: allocate_tiles(self.model.schema().target.output_count()),
            leaves: vec![0; row_count],
            active_rows: ActiveRows::default(),
        }
    }

    fn predict_block<U: Float>(
        &self,
        source: &impl RowSource,
        rows: Range<usize>,
        mut outputs: Outputs<U>,
        workspace: &mut Workspace<T>,
    ) {
        let Self { model, prepared, trees } = *self;
        let row_count = rows.len();
        if !workspace.keys.is_empty() {
            self.encode_block(source, rows.clone(), workspace);
        }
        self.apply_trees(row_count, workspace, &|nodes, active_rows, leaves| {
            source.traverse_lazily(rows.start, &prepared.key_columns, nodes, active_rows, leaves);
        });
        if model.aggregation().is_none() {
            let leaves = &mut workspace.leaves[..row_count];
            let leaf_nodes = &trees[0].leaf_nodes;
            for leaf in leaves.iter_mut() {
                *leaf = leaf_nodes[*leaf as usize];
            }
            return outputs.write_leaves(model, leaves, |node| {
                prepared.node_classes.get(node).map_or(0, |&class| class.into())
            });
        }
        let tiles = workspace.raw_scores.chunks(model.score_count());
        for (first_row, raw_scores) in (0..row_count).step_by(TILE_ROWS).zip(tiles) {
            let tile_outputs = outputs.split_off(TILE_ROWS.min(row_count - first_row));
            dispatch!(prepared.level, _simd => {
                tile_outputs.write_tile(model, raw_scores, &mut workspace.values);
            });
        }
    }

    /// Computes the keys and byte columns of `rows`. If a traversal follows, this also evaluates the
    /// SIMD subtrees of each tile, while its byte columns are in the cache.
    fn encode_block(
        &self,
        source: &impl RowSource,
        rows: Range<usize>,
        workspace: &mut Workspace<T>,
    ) {
        let PreparedModel { level, traversal, key_stride, ref key_columns, .. } = *self.prepared;
        let Workspace { keys, row_major_keys, byte_columns, exits, .. } = workspace;
        for start in (0..rows.len()).step_by(STRIP_ROWS) {
            let end = rows.len().min(start + STRIP_ROWS);
            let key_offset = if traversal == TraversalMode::ColumnMajor { start } else { 0 };
            let keys = &mut keys[key_offset..];
            let source_rows = rows.start + start..rows.start + end;
            source.fill_keys(level, key_columns, source_rows, keys, key_stride);
            distribute_keys(self.prepared, keys, start..end, byte_columns, row_major_keys);

            let completes_tile = end == rows.len() || end.is_multiple_of(TILE_ROWS);
            if completes_tile && traversal != TraversalMode::None {
                let tile = start / TILE_ROWS;
                let tile_exits = &mut exits[tile * self.trees.len()..];
                self.find_tile_exits(byte_columns, end - tile * TILE_ROWS, tile_exits);
            }
        }
    }

    /// Evaluates the SIMD subtree of every tree for `row_count` rows of one tile.
    fn find_tile_exits(
        &self,
        byte_columns: &[ByteColumn],
        row_count: usize,
        exits: &mut [ByteColumn],
    ) {
        dispatch!(self.prepared.level, simd => {
            for (tree, exits) in self.trees.iter().zip(exits) {
                tree.subtree.find_exits(simd, byte_columns, row_count, exits);
            }
        });
    }

    /// Computes `workspace.raw_scores` for an ensemble, or `workspace.leaves` for a single tree.
    fn apply_trees(&self, row_count: usize, workspace: &mut Workspace<T>, traverse: LazyTraversal) {
        if let Some(aggregation) = self.model.aggregation() {
            let base_scores = aggregation.base_scores.iter().cycle();
            for (raw_scores, &base_score) in workspace.raw_scores.iter_mut().zip(base_scores) {
                raw_scores.fill(T::from_f64(base_score));
            }
        }
        dispatch!(self.prepared.level, simd => {
            for (tree_index, tree) in self.trees.iter().enumerate() {
                self.apply_subtree(simd, tree_index, tree, row_count, workspace);
                if !tree.flat_nodes.is_empty() {
                    self.apply_flat_nodes(tree_index, tree, row_count, workspace, traverse);
                }
            }
        });
    }

    /// Converts the exits of the SIMD subtree of `tree` to the starting nodes of its traversal. If the
    /// subtree is the entire tree, converts them to raw scores or, for a single tree, to leaves.
    #[inline(always)]
    fn apply_subtree<S: Simd>(
        &self,
        simd: S,
        tree_index: usize,
        tree: &PreparedTree<T>,
        row_count: usize,
        workspace: &mut Workspace<T>,
    ) {
        let Workspace { byte_columns, exits, raw_scores, leaves, .. } = workspace;
        let score_count = self.model.score_count();
        let score_range = self.model.score_range(tree_index);
        let has_traversal = self.prepared.traversal != TraversalMode::None;
        if !has_traversal {
            tree.subtree.find_exits(simd, byte_columns, row_count, &mut exits[0]);
        }
        for (tile, leaves) in leaves[..row_count].chunks_mut(TILE_ROWS).enumerate() {
            let exits_index = if has_traversal { tile * self.trees.len() + tree_index } else { 0 };
            let exits = &exits[exits_index].0;
            if !tree.flat_nodes.is_empty() {
                let flat_indices = &tree.exit_flat_indices[..];
                for (leaf, &exit) in leaves.iter_mut().zip(exits) {
                    *leaf = flat_indices[usize::from(exit)];
                }
            } else if let Some(raw_scores) = raw_scores.chunks_mut(score_count).nth(tile) {
                let exits = &exits[..leaves.len().next_multiple_of(MAX_VECTOR_BYTES)];
                tree.leaf_values.add_vectorized(simd, exits, &mut raw_scores[score_range.clone()]);
            } else {
                leaves.iter_mut().zip(exits).for_each(|(leaf, &exit)| *leaf = exit.into());
            }
        }
    }

    /// Traverses `tree` from the nodes in `workspace.leaves`, and adds an ensemble's leaf values.
    #[inline(always)]
    fn apply_flat_nodes(
        &self,
        tree_index: usize,
        tree: &PreparedTree<T>,
        row_count: usize,
        workspace: &mut Workspace<T>,
        traverse_lazily: LazyTraversal,
    ) {
        let Workspace { keys, row_major_keys, raw_scores, leaves, active_rows, .. } = workspace;
        let nodes = &tree.flat_nodes[..];
        let leaves = &mut leaves[..row_count];
        // In an ensemble, the tree has left the cache since the previous block. Reading it
        // sequentially is much faster than one cache miss at a time, unless the block is small.
        if !raw_scores.is_empty() && 16 * row_count >= nodes.len() {
            prefetch_nodes(nodes);
        }
        match self.prepared.traversal {
            TraversalMode::Lazy => traverse_lazily(nodes, active_rows, leaves),
            TraversalMode::RowMajor => {
                let row_stride = self.prepared.key_columns.column_count();
                let keys = &row_major_keys[..];
                let next_index = move |node: &FlatNode, row_offset: usize| {
                    node.next_index(keys[row_offset + node.column as usize])
                };
                find_leaves(nodes, row_stride, next_index, 0, active_rows, leaves);
            }
            TraversalMode::ColumnMajor | TraversalMode::None => {
                let keys = &keys[..];
                // A separate closure type gives `find_leaves` an instance with a constant stride.
                let next_index = move |node: &FlatNode, row: usize| {
                    node.next_index(keys[row + node.column as usize])
                };
                find_leaves(nodes, 1, next_index, 0, active_rows, leaves);
            }
        }
        let score_range = self.model.score_range(tree_index);
        let tiles = raw_scores.chunks_mut(self.model.score_count()).zip(leaves.chunks(TILE_ROWS));
        for (raw_scores, leaves) in tiles {
            let leaves = leaves.iter().map(|&leaf| leaf as usize);
            tree.leaf_values.add_scalar(leaves, &mut raw_scores[score_range.clone()]);
        }
    }
}

/// Copies the `keys` of one strip to `rows` of the block, in the byte columns of the strip's tile and,
/// if the traversal reads them, in `row_major_keys`.
fn distribute_keys(
    prepared: &PreparedModel,
    keys: &[i32],
    rows: Range<usize>,
    byte_columns: &mut [ByteColumn],
    row_major_keys: &mut [i32],
) {
    let PreparedModel { level, traversal, key_stride, ref byte_layout, .. } = *prepared;
    let tile_row = rows.start % TILE_ROWS;
    dispatch!(level, simd => {
        byte_layout.fill_columns(simd, keys, key_stride, tile_row, rows.len(), byte_columns);
    });
    if traversal != TraversalMode::RowMajor {
        return;
    }
    let key_rows = row_major_keys.chunks_exact_mut(prepared.key_columns.column_count());
    for (row, row_keys) in key_rows.skip(rows.start).take(rows.len()).enumerate() {
        let columns = keys.chunks(key_stride);
        row_keys.iter_mut().zip(columns).for_each(|(key, column)| *key = column[row]);
    }
}

/// Loads `nodes` into the cache, by reading one field in each cache line.
#[inline(always)]
fn prefetch_nodes(nodes: &[FlatNode]) {
    let sampled_nodes = nodes.iter().step_by(NODES_PER_CACHE_LINE);
    std::hint::black_box(sampled_nodes.fold(0, |bits, node| bits | node.next));
}
