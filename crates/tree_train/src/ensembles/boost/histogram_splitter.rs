//! The splitter for a boosted tree, in which a node is a back end's handle and a gradient
//! histogram.

use std::borrow::Cow;
use std::sync::Mutex;

use tree_model::{Interval, Node, Split};

use super::backend::GradientBackend;
use super::batch_search::{BatchSearch, NodeSearch, SiblingSearch};
use super::grad_stats::{GradStats, PrefixSumBlock};
use super::newton_step::NewtonStep;
use super::split_finder::{SplitFinder, SplitInfo};
use super::sum_type::{ScoreParams, SumType};
use crate::Error;
use crate::buffer_pool::{BufferPool, lock};
use crate::config::{MonotonicDirection, StoppingCriteria};
use crate::grow::{NodeContext, ScoredSplit, Splitter, TrainingTree};
use crate::split_search::histogram::{HistogramPlan, NodeHistogram, plan_histograms};
use crate::split_search::{FeatureMeta, FeatureSampler};
use crate::storage::{PartitionRule, select_majority_side};

/// A gain below this fraction of the parent's leaf gain is a rounding error.
const MIN_RELATIVE_GAIN: f64 = 1e-12;

/// The settings that all trees of a fit share.
pub(super) struct SplitterConfig<'a> {
    pub features: &'a [FeatureMeta<'a>],
    /// The `direction` of each of `features`, stored contiguously for the split finder.
    pub directions: Vec<Option<MonotonicDirection>>,
    pub stopping: StoppingCriteria,
    /// The number of features that each node samples.
    pub max_features: usize,
    /// The minimum gain of a split, in the units of the weighted loss.
    pub min_gain: f64,
}

pub(super) struct PendingNode<N, T> {
    handle: N,
    totals: GradStats<T>,
    context: NodeContext,
    histogram: NodeHistogram<PrefixSumBlock<T>>,
    best: Option<SplitInfo<T>>,
}

impl<N, T> PendingNode<N, T> {
    pub fn new(handle: N, totals: GradStats<T>, context: NodeContext) -> Self {
        Self { handle, totals, context, histogram: NodeHistogram::Absent, best: None }
    }
}

/// A leaf of a grown tree.
pub(super) struct Leaf<N, T> {
    pub index: usize,
    pub handle: N,
    pub totals: GradStats<T>,
    pub value_bounds: Interval<f64>,
}

/// `'n` is the lifetime of the storage that the back end's nodes borrow.
pub(super) struct HistogramSplitter<'a, 'n, B: GradientBackend<T>, T: SumType> {
    pub config: &'a SplitterConfig<'a>,
    pub search: BatchSearch<'a, B, T>,
    pub newton_step: NewtonStep,
    pub min_child_hessian: T,
    pub histogram_pool: &'a BufferPool<Vec<PrefixSumBlock<T>>>,
    /// Receives the leaves of the tree.
    pub leaves: &'a Mutex<Vec<Leaf<B::Node<'n>, T>>>,
}

impl<'n, B: GradientBackend<T>, T: SumType> HistogramSplitter<'_, 'n, B, T> {
    fn may_split(&self, node: &PendingNode<B::Node<'n>, T>) -> bool {
        self.config.stopping.allow_split(node.totals.count.to_usize(), node.context.depth)
            && node.totals.hessian - self.min_child_hessian >= self.min_child_hessian
    }

    /// Samples `max_features` of the tree's features. Returns `None` if a node may use all
    /// features.
    fn sample_features(&self, seed: u64) -> Option<Cow<'_, [bool]>> {
        let feature_count = self.config.features.len();
        let tree_mask = self.search.feature_mask;
        if self.config.max_features >= feature_count {
            return tree_mask.map(Cow::Borrowed);
        }
        let is_allowed = |feature: usize| tree_mask.is_none_or(|mask| mask[feature]);
        let mut sampler = FeatureSampler::default();
        let draws = sampler.draw_features(feature_count, seed);
        Some(Cow::Owned(draws.into_mask(self.config.max_features, is_allowed)))
    }

    /// Gives `node` a histogram of its own, unless it has its parent's, and borrows it for a
    /// search.
    fn start_search<'s>(
        &'s self,
        node: &'s mut PendingNode<B::Node<'n>, T>,
    ) -> (&'s B::Node<'n>, NodeSearch<'s, T>) {
        let finder = self.may_split(node).then(|| SplitFinder {
            params: ScoreParams {
                totals: node.totals,
                l2_regularization: self.newton_step.l2_regularization,
                min_child_hessian: self.min_child_hessian,
                min_child_rows: T::from_f64(self.config.stopping.min_samples_leaf as f64),
            },
            directions: &self.config.directions,
            feature_mask: self.sample_features(node.context.seed),
        });
        let blocks = node.histogram.take().unwrap_or_else(|| {
            let block_count = self.search.groups.iter().map(|group| group.block_count).sum();
            let mut blocks = self.histogram_pool.take();
            blocks.resize(block_count, PrefixSumBlock::default());
            blocks
        });
        let histogram = node.histogram.insert_own(blocks);
        (&node.handle, NodeSearch { histogram, finder, best: &mut node.best })
    }

    fn release_histogram(&self, histogram: &mut NodeHistogram<PrefixSumBlock<T>>) {
        if let Some(blocks) = histogram.take() {
            self.histogram_pool.put(blocks);
        }
    }
}

impl<'n, B: GradientBackend<T>, T: SumType> Splitter for HistogramSplitter<'_, 'n, B, T> {
    type Node = PendingNode<B::Node<'n>, T>;
    type Scratch = ();
    type Candidate = SplitInfo<T>;

    fn max_batch_size(&self) -> usize {
        self.search.backend.max_batch_size()
    }

    fn prepare_batch(&self, nodes: &mut [Self::Node]) -> Result<(), Error> {
        let plans = plan_histograms(nodes, |node| &node.histogram, |root| self.may_split(root));
        if plans.is_empty() {
            return Ok(());
        }
        let searches = plans.into_iter().map(|HistogramPlan { node, sibling }| {
            let totals = node.totals;
            let (handle, built) = self.start_search(node);
            let sibling = sibling.map(|sibling| self.start_search(sibling).1);
            SiblingSearch { handle, totals, built, sibling }
        });
        self.search.run(searches.collect())
    }

    fn find_best_split(
        &self,
        node: &mut Self::Node,
        (): &mut (),
        tree: &mut TrainingTree,
    ) -> Result<Option<ScoredSplit<SplitInfo<T>>>, Error> {
        tree.push(Node::leaf(), node.totals.count.to_usize());
        if let Some(candidate) = node.best.take() {
            let gain =
                self.newton_step.compute_split_gain(candidate.left, node.totals - candidate.left);
            let rounding_error =
                MIN_RELATIVE_GAIN * self.newton_step.compute_leaf_gain(node.totals);
            if gain > self.config.min_gain.max(rounding_error) {
                return Ok(Some(ScoredSplit { candidate, gain }));
            }
        }
        self.release_histogram(&mut node.histogram);
        Ok(None)
    }

    fn apply_split(
        &self,
        mut node: Self::Node,
        SplitInfo { feature, split, missing_side, left, .. }: SplitInfo<T>,
        is_last_split: bool,
        (): &mut (),
    ) -> Result<(Split, [Self::Node; 2]), Error> {
        let right = node.totals - left;
        let missing_side = missing_side.unwrap_or(select_majority_side([left.count, right.count]));
        let rule = PartitionRule { feature, split: &split, missing_side };
        let [left_handle, right_handle] = self.search.backend.partition_node(node.handle, rule)?;
        let meta = &self.config.features[feature as usize];
        let compute_values = || [left, right].map(|stats| self.newton_step.compute_value(stats));
        let [left_context, right_context] =
            node.context.create_children(meta.direction, compute_values);
        let mut children = [
            PendingNode::new(left_handle, left, left_context),
            PendingNode::new(right_handle, right, right_context),
        ];
        if !is_last_split && children.iter().any(|child| self.may_split(child)) {
            let larger = &mut children[usize::from(left.count <= right.count)];
            larger.histogram = node.histogram.take().map_or_default(NodeHistogram::Parent);
        }
        self.release_histogram(&mut node.histogram);
        let condition = split.into_condition(meta.bin_mapper);
        Ok((Split::new(feature, condition, missing_side, 0, 0), children))
    }

    /// Progress is reported per tree, because a node does not know its number of out-of-bag rows.
    fn finalize_leaf(&self, mut node: Self::Node, index: usize) -> usize {
        self.release_histogram(&mut node.histogram);
        let PendingNode { handle, totals, context, .. } = node;
        lock(self.leaves).push(Leaf { index, handle, totals, value_bounds: context.value_bounds });
        0
    }
}
