//! Growth of a single tree on very large data, in stages.
//!
//! A stage grows the top of a tree on row-indexed columns, and defers the nodes that have become
//! small. Each deferred node then gets presorted columns, or a compact copy of its bins for another
//! stage. Memory thus holds the sorted columns of only a few nodes at a time, and lookups stay in
//! cache. The tree is the same as with presorted columns throughout.

use std::sync::Mutex;

use rayon::prelude::*;

use super::cart::CartContext;
use super::node_context::NodeContext;
use super::presorted_splitter::grow_presorted;
use super::row_indexed_splitter::{GrowthMode, NodeRows, RowIndexedSplitter, TopOfTree};
use super::training_tree::TrainingTree;
use crate::Error;
use crate::buffer_pool::{BufferPool, lock};
use crate::split_search::histogram::{
    ClassHistogramLayout, CpuLabelBackend, LabelBackend, NodeHistogram,
};
use crate::storage::row_indexed::{ColumnSortBuffers, compute_min_columns_per_task};
use crate::storage::{NodeSamples, PresortedColumns, RankColumn, RowIndexedColumn};

/// A stage defers a node once its row count is this many times smaller than that of the stage's
/// root.
const FLOAT_STAGE_REDUCTION: usize = 3;
const BINNED_STAGE_REDUCTION: usize = 16;
/// A column counts as binned if it has fewer ranks than this.
const BIN_COUNT_LIMIT: u32 = 1 << 12;
/// For a smaller node, presorted columns are faster than histograms.
const MIN_ROWS_FOR_BINNED_STAGE: usize = 512;

/// Grows a tree on `samples`, which are the ascending `rows` of `columns`. `backend` builds the
/// histograms of the first stage. Later stages have small nodes, and run on the CPU.
pub(super) fn grow_low_memory(
    cart: &CartContext,
    columns: &[RowIndexedColumn],
    backend: &impl LabelBackend,
    rows: &[usize],
    samples: NodeSamples,
) -> Result<TrainingTree, Error> {
    let mut indices: Vec<u32> = rows.iter().map(|&row| row as u32).collect();
    let root = NodeRows {
        samples,
        indices: &mut indices,
        oob_indices: &mut [],
        context: NodeContext::for_root(cart.config.seed),
        class_histogram: NodeHistogram::Absent,
    };
    grow_stage(cart, columns, backend, root)
}

/// Each level of the recursion divides the row count by 16, so its depth is small.
fn grow_stage(
    cart: &CartContext,
    columns: &[RowIndexedColumn],
    backend: &impl LabelBackend,
    root: NodeRows,
) -> Result<TrainingTree, Error> {
    let has_few_ranks = |column: &RankColumn| column.missing_rank < BIN_COUNT_LIMIT;
    let is_binned = columns.iter().all(|column| column.as_ranks().is_some_and(has_few_ranks));
    let reduction = if is_binned { BINNED_STAGE_REDUCTION } else { FLOAT_STAGE_REDUCTION };
    // Best-first growth compares the splits of all leaves, so it can defer none.
    let is_best_first = cart.config.stopping.max_leaves.is_some();
    let max_deferred_rows = if is_best_first { 0 } else { root.indices.len() / reduction };

    let deferred_nodes = &Mutex::default();
    let top = TopOfTree { max_deferred_rows, deferred_nodes, sort_buffers: BufferPool::default() };
    let class_layout = select_class_layout(cart, columns, &root.samples);
    let mode = GrowthMode::TopOfTree(top);
    let tree = RowIndexedSplitter { cart, columns, backend, mode, class_layout }
        .grow(root, &BufferPool::default())?;

    let sort_buffers = &BufferPool::default();
    let grow_subtree = |(leaf_index, node): (usize, NodeRows)| {
        let subtree = if is_binned && node.indices.len() >= MIN_ROWS_FOR_BINNED_STAGE {
            grow_on_compact_copy(cart, columns, node)
        } else {
            grow_on_sorted_copy(cart, columns, node, sort_buffers)
        };
        Ok::<_, Error>((leaf_index, subtree?))
    };
    // A large presorted subtree occupies all threads, so such subtrees are grown one at a time.
    let is_large = |(_, node): &(usize, NodeRows)| {
        !is_binned && node.indices.len() * rayon::current_num_threads() * 2 > max_deferred_rows
    };
    let (large, small): (Vec<_>, Vec<_>) = lock(deferred_nodes).drain(..).partition(is_large);
    let mut subtrees: Vec<_> = large.into_iter().map(grow_subtree).collect();
    subtrees.par_extend(small.into_par_iter().with_max_len(1).map(grow_subtree));
    Ok(tree.replace_leaves(subtrees.into_iter().collect::<Result<_, _>>()?))
}

/// Returns the layout of the class histograms, if class counts determine the criterion and every
/// node searches every feature.
fn select_class_layout(
    cart: &CartContext,
    columns: &[RowIndexedColumn],
    samples: &NodeSamples,
) -> Option<ClassHistogramLayout> {
    let class_count = cart.config.evaluator.class_count()?;
    let has_byte_ranks = |&feature: &u32| {
        columns[feature as usize].as_ranks().and_then(RankColumn::as_bytes).is_some()
    };
    let features: Vec<u32> = (0..columns.len() as u32).filter(has_byte_ranks).collect();
    let is_applicable = !features.is_empty()
        && class_count <= ClassHistogramLayout::MAX_CLASSES
        && !cart.config.samples_features()
        && samples.are_weighted_by_class(class_count);
    is_applicable.then_some(ClassHistogramLayout { features, class_count })
}

fn grow_on_compact_copy(
    cart: &CartContext,
    columns: &[RowIndexedColumn],
    node: NodeRows,
) -> Result<TrainingTree, Error> {
    let copy_column = |column: &RankColumn| RowIndexedColumn::Ranks(column.select(node.indices));
    let copies: Vec<_> =
        columns.par_iter().filter_map(RowIndexedColumn::as_ranks).map(copy_column).collect();
    for (index, position) in node.indices.iter_mut().zip(0..) {
        *index = position;
    }
    grow_stage(cart, &copies, &CpuLabelBackend, node)
}

fn grow_on_sorted_copy(
    cart: &CartContext,
    columns: &[RowIndexedColumn],
    node: NodeRows,
    sort_buffers: &BufferPool<ColumnSortBuffers>,
) -> Result<TrainingTree, Error> {
    let min_task_len = compute_min_columns_per_task(columns);
    let tasks = columns.par_iter().zip(cart.config.features).with_min_len(min_task_len);
    let sorted = tasks.map(|(column, feature)| {
        sort_buffers.with(|buffers| column.sort_rows(feature.bin_mapper, node.indices, buffers))
    });
    grow_presorted(cart, &mut PresortedColumns(sorted.collect()), node.samples, node.context)
}
