//! The splitter on row-indexed columns, in which a node is a list of row indices.
//!
//! It grows the trees of a forest, whose nodes pay only for the features that they sample, and the
//! top of a single tree on very large data (see `low_memory`).

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tree_model::Split;

use super::cart::{CartContext, resolve_missing_side};
use super::grower::{Grower, ScoredSplit, Splitter};
use super::node_context::NodeContext;
use super::node_evaluator::NodeScratch;
use super::training_tree::TrainingTree;
use crate::Error;
use crate::buffer_pool::{BufferPool, lock};
use crate::split_search::histogram::{
    ClassCountRequest, ClassHistogram, ClassHistogramLayout, HistogramPlan, HistogramTask,
    LabelBackend, NodeHistogram, plan_histograms, subtract_histogram,
};
use crate::split_search::{
    BestSplit, ConstantFeatures, FeatureParallelSearch, FeatureSampler, RowIndexedSource,
    SampledFeatureSearch, SplitCandidate, SplitSelection,
};
use crate::storage::row_indexed::{ColumnSortBuffers, GatherBuffers, RowIndexPartitioner};
use crate::storage::{NodeSamples, RowIndexedColumn};

/// The data of a pending node on the host.
pub(super) struct NodeRows<'a> {
    pub samples: NodeSamples<'a>,
    /// The row index of each of `samples`, in ascending order.
    pub indices: &'a mut [u32],
    /// The out-of-bag rows. They are partitioned too, so they need no prediction pass.
    pub oob_indices: &'a mut [u32],
    pub context: NodeContext,
    pub class_histogram: NodeHistogram<u32>,
}

pub(super) struct PendingNode<'a, B: LabelBackend> {
    rows: NodeRows<'a>,
    constant_features: ConstantFeatures,
    backend_node: B::Node<'static>,
}

#[derive(Default)]
pub(super) struct Scratch {
    node: NodeScratch,
    sampler: FeatureSampler,
    gather: GatherBuffers,
    partitioner: RowIndexPartitioner,
}

/// How a node's features are searched, and what happens to a leaf.
pub(super) enum GrowthMode<'a, 'n> {
    /// One thread searches a sample of the features, and each leaf records its index for its rows.
    Forest { selection: SplitSelection, leaf_indices: &'a [AtomicU32] },
    /// Features are searched in parallel, and small nodes are left to the caller.
    TopOfTree(TopOfTree<'a, 'n>),
}

/// The state of [`GrowthMode::TopOfTree`].
pub(super) struct TopOfTree<'a, 'n> {
    /// A node with at most this many rows stays a leaf, and is added to `deferred_nodes`.
    pub max_deferred_rows: usize,
    /// The deferred nodes, each with its leaf index.
    pub deferred_nodes: &'a Mutex<Vec<(usize, NodeRows<'n>)>>,
    pub sort_buffers: BufferPool<ColumnSortBuffers>,
}

/// `'n` is the lifetime of the arrays that the nodes borrow.
pub(super) struct RowIndexedSplitter<'a, 'n, B> {
    pub cart: &'a CartContext<'a>,
    pub columns: &'a [RowIndexedColumn<'a>],
    pub backend: &'a B,
    pub mode: GrowthMode<'a, 'n>,
    /// If this is set, large nodes have class histograms, which support subtraction.
    pub class_layout: Option<ClassHistogramLayout>,
}

impl<'n, B: LabelBackend> RowIndexedSplitter<'_, 'n, B> {
    pub fn grow(
        &self,
        rows: NodeRows<'n>,
        scratch_pool: &BufferPool<Scratch>,
    ) -> Result<TrainingTree, Error> {
        let config = &self.cart.config;
        let backend_node = self.backend.create_root(rows.indices)?;
        let root =
            PendingNode { rows, constant_features: ConstantFeatures::default(), backend_node };
        let grower = Grower { splitter: self, scratch_pool, progress: config.progress };
        grower.grow(root, config.stopping.max_leaves)
    }

    #[inline]
    fn may_split(&self, rows: &NodeRows) -> bool {
        self.cart.may_split(&rows.samples, rows.context.depth)
    }

    fn needs_class_histogram(&self, rows: &NodeRows) -> bool {
        let is_large = |layout: &ClassHistogramLayout| rows.indices.len() >= layout.min_node_rows();
        self.class_layout.as_ref().is_some_and(is_large) && self.may_split(rows)
    }

    #[inline]
    fn search_sequentially(
        &self,
        node: &mut PendingNode<B>,
        selection: SplitSelection,
        scratch: &mut Scratch,
    ) -> Result<Option<BestSplit>, Error> {
        let PendingNode { rows, constant_features, backend_node } = node;
        let search = SampledFeatureSearch {
            node: &self.cart.make_search_context(&rows.samples),
            source: &self.make_source(rows.indices, backend_node),
            draws: scratch.sampler.draw_features(self.columns.len(), rows.context.seed),
            max_features: self.cart.config.max_features,
            selection,
            constant_features,
            buffers: &mut scratch.gather,
        };
        self.cart.run_search(&rows.samples, rows.context, &mut scratch.node, search)
    }

    fn search_in_parallel(
        &self,
        node: &PendingNode<B>,
        buffers: &BufferPool<ColumnSortBuffers>,
        scratch: &mut Scratch,
    ) -> Result<Option<BestSplit>, Error> {
        self.cart.config.progress.check()?;
        let NodeRows { samples, indices, context, class_histogram, .. } = &node.rows;
        let class_histogram = match (&self.class_layout, class_histogram) {
            (Some(layout), NodeHistogram::Own(counts)) => {
                Some(ClassHistogram::new(layout, counts, samples.labels))
            }
            _ => None,
        };
        let source = &self.make_source(indices, &node.backend_node);
        let mut features: Vec<u32> = (0..self.columns.len() as u32).collect();
        let sampler = &mut scratch.sampler;
        self.cart.search_feature_samples(
            sampler,
            context.seed,
            &mut features,
            u32::clone,
            |features| {
                let node = self.cart.make_search_context(samples);
                let class_histogram = class_histogram.as_ref();
                let search =
                    FeatureParallelSearch { node, source, features, class_histogram, buffers };
                self.cart.run_search(samples, *context, &mut scratch.node, search)
            },
        )
    }

    #[inline]
    fn make_source<'s>(
        &'s self,
        rows: &'s [u32],
        backend_node: &'s B::Node<'static>,
    ) -> RowIndexedSource<'s, B> {
        RowIndexedSource { columns: self.columns, rows, backend: self.backend, backend_node }
    }

    /// Runs the build and reduce phases for the class histograms of `nodes`, then the subtraction.
    fn update_class_histograms(
        &self,
        layout: &ClassHistogramLayout,
        nodes: &mut [PendingNode<'n, B>],
    ) -> Result<(), Error> {
        let needs_histogram = |node: &PendingNode<B>| self.needs_class_histogram(&node.rows);
        let plans = plan_histograms(nodes, |node| &node.rows.class_histogram, needs_histogram);
        if plans.is_empty() {
            return Ok(());
        }
        let mut histograms = vec![vec![0; layout.histogram_len()]; plans.len()];
        let mut batch = Vec::new();
        for (plan, counts) in plans.iter().zip(&mut histograms) {
            let NodeRows { samples, indices: rows, .. } = &plan.node.rows;
            let request =
                ClassCountRequest { layout, labels: samples.labels, columns: self.columns, rows };
            batch.push(HistogramTask::new(&plan.node.backend_node, request, counts));
        }
        let partials = self.backend.build_class_histograms(&mut batch)?;
        self.backend.reduce_histograms(partials, &mut batch)?;

        for (HistogramPlan { node, sibling }, counts) in plans.into_iter().zip(histograms) {
            if let Some(sibling) = sibling
                && let Some(mut parent_counts) = sibling.rows.class_histogram.take()
            {
                subtract_histogram(&mut parent_counts, &counts);
                sibling.rows.class_histogram = NodeHistogram::Own(parent_counts);
            }
            if needs_histogram(node) {
                node.rows.class_histogram = NodeHistogram::Own(counts);
            }
        }
        Ok(())
    }
}

impl<'n, B: LabelBackend> Splitter for RowIndexedSplitter<'_, 'n, B> {
    type Node = PendingNode<'n, B>;
    type Scratch = Scratch;
    type Candidate = SplitCandidate;

    fn max_batch_size(&self) -> usize {
        self.backend.max_batch_size()
    }

    #[inline]
    fn prepare_batch(&self, nodes: &mut [Self::Node]) -> Result<(), Error> {
        match &self.class_layout {
            Some(layout) => self.update_class_histograms(layout, nodes),
            None => Ok(()),
        }
    }

    fn find_best_split(
        &self,
        node: &mut Self::Node,
        scratch: &mut Scratch,
        tree: &mut TrainingTree,
    ) -> Result<Option<ScoredSplit<SplitCandidate>>, Error> {
        self.cart.append_leaf(&node.rows.samples, node.rows.context, &mut scratch.node, tree);
        if !self.may_split(&node.rows) {
            return Ok(None);
        }
        let best = match &self.mode {
            GrowthMode::Forest { selection, .. } => {
                self.search_sequentially(node, *selection, scratch)?
            }
            GrowthMode::TopOfTree(top) if node.rows.indices.len() <= top.max_deferred_rows => None,
            GrowthMode::TopOfTree(top) => {
                self.search_in_parallel(node, &top.sort_buffers, scratch)?
            }
        };
        Ok(best.and_then(|best| self.cart.filter_min_decrease(best)))
    }

    fn apply_split(
        &self,
        PendingNode { mut rows, constant_features, backend_node }: Self::Node,
        mut candidate: SplitCandidate,
        is_last_split: bool,
        scratch: &mut Scratch,
    ) -> Result<(Split, [Self::Node; 2]), Error> {
        let feature = candidate.feature;
        let column = &self.columns[feature as usize];
        let bin_mapper = self.cart.config.features[feature as usize].bin_mapper;
        // A forest's threshold never lies inside a bin, and it also routes the out-of-bag rows.
        if matches!(self.mode, GrowthMode::Forest { .. })
            && (bin_mapper.is_binned() || !rows.oob_indices.is_empty())
        {
            candidate.split = candidate.split.align_to_rank_boundary(bin_mapper);
        }
        let Scratch { partitioner, node: node_scratch, .. } = scratch;
        let rule = candidate.to_partition_rule();
        let (indices, samples) =
            partitioner.partition_samples(column, rule, rows.indices, rows.samples);
        resolve_missing_side(&mut candidate, &samples);
        let rule = candidate.to_partition_rule();
        let [left_oob, right_oob] = partitioner.partition_rows(column, rule, rows.oob_indices);
        let [left_handle, right_handle] = self.backend.partition_node(backend_node, rule)?;
        let [left_context, right_context] =
            self.cart.create_child_contexts(rows.context, feature, &samples, node_scratch);

        let create_child = |samples, indices, oob_indices, context, backend_node| {
            let class_histogram = NodeHistogram::Absent;
            let rows = NodeRows { samples, indices, oob_indices, context, class_histogram };
            PendingNode { rows, constant_features, backend_node }
        };
        let [left_samples, right_samples] = samples;
        let [left_indices, right_indices] = indices;
        let larger_side = usize::from(left_indices.len() <= right_indices.len());
        let mut children = [
            create_child(left_samples, left_indices, left_oob, left_context, left_handle),
            create_child(right_samples, right_indices, right_oob, right_context, right_handle),
        ];
        if let Some(counts) = rows.class_histogram.take()
            && !is_last_split
            && self.needs_class_histogram(&children[larger_side].rows)
        {
            children[larger_side].rows.class_histogram = NodeHistogram::Parent(counts);
        }
        Ok((self.cart.build_split(candidate), children))
    }

    #[inline]
    fn finalize_leaf(&self, PendingNode { rows, .. }: Self::Node, index: usize) -> usize {
        match &self.mode {
            GrowthMode::Forest { leaf_indices, .. } => {
                let all_rows = rows.indices.iter().chain(&*rows.oob_indices);
                all_rows.for_each(|&row| leaf_indices[row as usize].store(index as u32, Relaxed));
            }
            GrowthMode::TopOfTree(top) => {
                if rows.indices.len() <= top.max_deferred_rows && self.may_split(&rows) {
                    lock(top.deferred_nodes).push((index, rows));
                    return 0;
                }
            }
        }
        rows.indices.len() + rows.oob_indices.len()
    }
}
