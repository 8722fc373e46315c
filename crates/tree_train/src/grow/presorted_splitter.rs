//! The splitter for a single tree, which keeps every column sorted in every node.
//!
//! Near the root, threads work on different columns of one node. Below it, they grow separate
//! subtrees.

use rayon::prelude::*;
use tree_model::Split;

use super::cart::{CartContext, resolve_missing_side};
use super::grower::{Grower, ScoredSplit, Splitter};
use super::node_context::NodeContext;
use super::node_evaluator::NodeScratch;
use super::training_tree::TrainingTree;
use crate::Error;
use crate::buffer_pool::BufferPool;
use crate::split_search::{FeatureSampler, PresortedSearch, SplitCandidate, compute_chunk_size};
use crate::storage::presorted::{PresortedPartitioner, RowPartition, SortedColumn};
use crate::storage::{Entry, NodeSamples, PresortedColumns};

const MIN_ENTRIES_FOR_FEATURE_PARALLELISM: usize = 1 << 15;
/// A subtree whose root has this many entries amortizes the cost of a task.
const MIN_ENTRIES_FOR_TASK: usize = 1 << 13;

/// Grows the subtree of a node that has `samples` and the sorted `columns`.
pub(super) fn grow_presorted(
    cart: &CartContext,
    columns: &mut PresortedColumns,
    samples: NodeSamples,
    context: NodeContext,
) -> Result<TrainingTree, Error> {
    let splitter = PresortedSplitter {
        cart,
        root_row_count: samples.row_count(),
        first_column_splits_pairs: !cart.has_monotonic_constraints
            && !cart.config.samples_features(),
        entry_buffers: BufferPool::default(),
    };
    let may_split = cart.may_split(&samples, context.depth);
    let columns = if may_split { columns.as_root(samples.row_count()) } else { Vec::new() };
    let scratch_pool = &BufferPool::default();
    let grower = Grower { splitter: &splitter, scratch_pool, progress: cart.config.progress };
    grower.grow(PendingNode { samples, columns, context }, cart.config.stopping.max_leaves)
}

struct PendingNode<'a> {
    samples: NodeSamples<'a>,
    /// The columns that are not constant. It is empty if the node may not be split.
    columns: Vec<SortedColumn<'a>>,
    context: NodeContext,
}

impl PendingNode<'_> {
    fn has_entries(&self, min_count: usize) -> bool {
        self.samples.row_count() * self.columns.len() >= min_count
            && self.columns.iter().map(|column| column.entries.len()).sum::<usize>() >= min_count
    }
}

#[derive(Default)]
struct Scratch {
    node: NodeScratch,
    sampler: FeatureSampler,
    partitioner: PresortedPartitioner,
    entries: Vec<Entry>,
    /// Empty vectors whose allocations new nodes reuse.
    free_column_lists: Vec<Vec<SortedColumn<'static>>>,
}

struct PresortedSplitter<'a> {
    cart: &'a CartContext<'a>,
    root_row_count: usize,
    /// Whether a node of two rows is always split on the first column in which they differ.
    first_column_splits_pairs: bool,
    entry_buffers: BufferPool<Vec<Entry>>,
}

impl<'a> Splitter for PresortedSplitter<'a> {
    type Node = PendingNode<'a>;
    type Scratch = Scratch;
    type Candidate = SplitCandidate;

    fn find_best_split(
        &self,
        node: &mut PendingNode,
        scratch: &mut Scratch,
        tree: &mut TrainingTree,
    ) -> Result<Option<ScoredSplit<SplitCandidate>>, Error> {
        let cart = self.cart;
        cart.append_leaf(&node.samples, node.context, &mut scratch.node, tree);
        let is_parallel = self.uses_feature_parallelism(node);
        let PendingNode { samples, columns, context } = node;
        let get_feature = |column: &SortedColumn| column.feature;
        let sampler = &mut scratch.sampler;
        let best =
            cart.search_feature_samples(sampler, context.seed, columns, get_feature, |columns| {
                let search = PresortedSearch {
                    node: cart.make_search_context(samples),
                    columns,
                    is_parallel,
                };
                cart.run_search(samples, *context, &mut scratch.node, search)
            })?;
        Ok(best.and_then(|best| cart.filter_min_decrease(best)))
    }

    fn apply_split(
        &self,
        node: PendingNode<'a>,
        mut candidate: SplitCandidate,
        is_last_split: bool,
        scratch: &mut Scratch,
    ) -> Result<(Split, [PendingNode<'a>; 2]), Error> {
        let is_parallel = self.uses_feature_parallelism(&node);
        let PendingNode { samples, columns, context } = node;
        let feature = candidate.feature;
        let column = columns.iter().find(|column| column.feature == feature);
        let entries = &*column.expect("the split was found in one of the node's columns").entries;
        let omitted_rank =
            self.cart.config.features[feature as usize].bin_mapper.most_frequent_rank;
        let rule = candidate.to_partition_rule();
        let children = scratch.partitioner.partition_samples(rule, entries, omitted_rank, samples);
        resolve_missing_side(&mut candidate, &children);
        let [left_context, right_context] =
            self.cart.create_child_contexts(context, feature, &children, &mut scratch.node);

        let max_column_counts = children.each_ref().map(|child| {
            if is_last_split { 0 } else { self.count_required_columns(child, context.depth + 1) }
        });
        let [left_columns, right_columns] =
            self.partition_columns(columns, max_column_counts, is_parallel, scratch);
        let [left_samples, right_samples] = children;
        let left =
            PendingNode { samples: left_samples, columns: left_columns, context: left_context };
        let right =
            PendingNode { samples: right_samples, columns: right_columns, context: right_context };
        Ok((self.cart.build_split(candidate), [left, right]))
    }

    #[inline]
    fn finalize_leaf(&self, node: PendingNode, _: usize) -> usize {
        node.samples.row_count()
    }

    #[inline]
    fn should_spawn_task(&self, node: &PendingNode) -> bool {
        node.has_entries(MIN_ENTRIES_FOR_TASK)
    }
}

impl PresortedSplitter<'_> {
    /// Returns how many of its columns that are not constant a node needs for its search.
    #[inline]
    fn count_required_columns(&self, samples: &NodeSamples, depth: usize) -> usize {
        if !self.cart.may_split(samples, depth) {
            0
        } else if samples.row_count() == 2 && self.first_column_splits_pairs {
            1
        } else {
            usize::MAX
        }
    }

    /// Whether `node` is large, and the other threads would be idle while one thread processes it.
    fn uses_feature_parallelism(&self, node: &PendingNode) -> bool {
        if !node.has_entries(MIN_ENTRIES_FOR_FEATURE_PARALLELISM) {
            return false;
        }
        let thread_count = rayon::current_num_threads();
        let is_near_root = node.samples.row_count() * thread_count * 2 > self.root_row_count;
        let is_best_first = self.cart.config.stopping.max_leaves.is_some();
        thread_count > 1 && (is_near_root || is_best_first)
    }

    fn partition_columns<'a>(
        &self,
        mut columns: Vec<SortedColumn<'a>>,
        max_column_counts: [usize; 2],
        is_parallel: bool,
        scratch: &mut Scratch,
    ) -> [Vec<SortedColumn<'a>>; 2] {
        let Scratch { partitioner, entries, free_column_lists, .. } = scratch;
        let partition = &partitioner.partition;
        let mut children = max_column_counts.map(|count| {
            if count > 0 { free_column_lists.pop().map_or_default(recycle_vec) } else { Vec::new() }
        });
        if max_column_counts != [0; 2] {
            if is_parallel {
                self.partition_in_parallel(
                    partition,
                    &mut columns,
                    max_column_counts,
                    &mut children,
                );
            } else {
                partition.partition_columns(
                    columns.drain(..),
                    max_column_counts,
                    entries,
                    &mut children,
                );
            }
        }
        free_column_lists.push(recycle_vec(columns));
        children
    }

    fn partition_in_parallel<'a>(
        &self,
        partition: &RowPartition,
        columns: &mut Vec<SortedColumn<'a>>,
        max_column_counts: [usize; 2],
        [left, right]: &mut [Vec<SortedColumn<'a>>; 2],
    ) {
        let partition_chunk = |chunk: Vec<SortedColumn<'a>>| {
            let mut halves = Default::default();
            self.entry_buffers.with(|buffer| {
                partition.partition_columns(chunk, max_column_counts, buffer, &mut halves);
            });
            halves
        };
        let chunk_size = compute_chunk_size(columns.len());
        let chunks: Vec<_> =
            columns.par_drain(..).chunks(chunk_size).map(partition_chunk).collect();
        for [left_chunk, right_chunk] in chunks {
            left.extend(left_chunk);
            right.extend(right_chunk);
        }
    }
}

/// Empties `columns` and changes its lifetime. Collecting in place keeps the allocation.
fn recycle_vec<'b>(mut columns: Vec<SortedColumn<'_>>) -> Vec<SortedColumn<'b>> {
    columns.clear();
    columns.into_iter().map(|_| unreachable!("the vector is empty")).collect()
}
