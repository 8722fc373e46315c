//! The rules of CART that do not depend on how rows are stored: when a node may be split, which
//! criterion scores it, and what its children inherit.

use tree_model::{Node, Split};

use super::grower::ScoredSplit;
use super::node_context::NodeContext;
use super::node_evaluator::{NodeEvaluator, NodeScratch};
use super::training_tree::TrainingTree;
use crate::Error;
use crate::config::StoppingCriteria;
use crate::progress::Progress;
use crate::split_search::criterion::ChildConstraints;
use crate::split_search::{
    BestSplit, FeatureMeta, FeatureSampler, NodeSearchContext, SplitCandidate, SplitSearch,
};
use crate::storage::{NodeSamples, PartitionRule, Samples, select_majority_side};

/// The configuration of one tree.
pub(crate) struct GrowConfig<'a> {
    pub(super) evaluator: NodeEvaluator,
    pub features: &'a [FeatureMeta<'a>],
    pub stopping: StoppingCriteria,
    /// The number of features that each node samples.
    pub max_features: usize,
    pub seed: u64,
    pub progress: &'a Progress<'a>,
}

impl GrowConfig<'_> {
    pub(super) fn samples_features(&self) -> bool {
        self.max_features < self.features.len()
    }
}

/// A [`GrowConfig`] that is resolved against the weights of the tree's samples.
pub(super) struct CartContext<'a> {
    pub config: GrowConfig<'a>,
    total_weight: f64,
    /// `None` if the faster criteria apply, which support only integer weights and no constraints.
    min_leaf_weight: Option<i64>,
    pub has_monotonic_constraints: bool,
}

impl<'a> CartContext<'a> {
    pub fn new(mut config: GrowConfig<'a>, samples: &Samples) -> Self {
        let total_weight = samples.total_weight() as f64;
        let stopping = &mut config.stopping;
        let min_weight = (stopping.min_weight_fraction_leaf * total_weight).ceil();
        let is_unweighted = samples.weights.is_empty();
        if is_unweighted {
            stopping.min_samples_leaf = stopping.min_samples_leaf.max(min_weight as usize);
        }
        let has_monotonic_constraints =
            config.features.iter().any(|feature| feature.direction.is_some());
        let suits_integer_criteria = !has_monotonic_constraints
            && (is_unweighted || (samples.has_small_integer_weights() && min_weight == 0.0));
        let min_leaf_weight = (!suits_integer_criteria).then_some(min_weight as i64);
        Self { config, total_weight, min_leaf_weight, has_monotonic_constraints }
    }

    /// Evaluates a node, and appends it to `tree` as a leaf.
    #[inline]
    pub fn append_leaf(
        &self,
        samples: &NodeSamples,
        context: NodeContext,
        scratch: &mut NodeScratch,
        tree: &mut TrainingTree,
    ) {
        let evaluator = &self.config.evaluator;
        let stats = evaluator.evaluate(samples, context.value_bounds, scratch, &mut tree.values);
        tree.push(Node::new(None, Some(stats)), samples.row_count());
    }

    /// Whether a node is impure and meets no stopping criterion.
    #[inline]
    pub fn may_split(&self, samples: &NodeSamples, depth: usize) -> bool {
        self.config.stopping.allow_split(samples.row_count(), depth)
            && samples.labels.iter().any(|&label| label != samples.labels[0])
    }

    #[inline]
    pub fn make_search_context(&self, samples: &NodeSamples) -> NodeSearchContext<'a> {
        NodeSearchContext {
            features: self.config.features,
            row_count: samples.row_count(),
            min_samples_leaf: self.config.stopping.min_samples_leaf,
            uses_gain_ratio: self.config.evaluator.uses_gain_ratio,
        }
    }

    /// Runs `search` on the node that was most recently appended with `scratch`.
    #[inline]
    pub fn run_search(
        &self,
        samples: &NodeSamples,
        context: NodeContext,
        scratch: &mut NodeScratch,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        let value_bounds = context.value_bounds;
        let constraints =
            self.min_leaf_weight.map(|min_weight| ChildConstraints { min_weight, value_bounds });
        self.config.evaluator.search(samples, constraints, scratch, search)
    }

    /// Calls `search` with the `columns` of `max_features` sampled features, in ascending order.
    ///
    /// As in scikit-learn, a constant feature counts toward the sample, even if it is not in
    /// `columns`, and a sample that has no valid split is followed by another.
    #[inline]
    pub fn search_feature_samples<T>(
        &self,
        sampler: &mut FeatureSampler,
        seed: u64,
        columns: &mut [T],
        get_feature: impl Fn(&T) -> u32,
        mut search: impl FnMut(&[T]) -> Result<Option<BestSplit>, Error>,
    ) -> Result<Option<BestSplit>, Error> {
        if columns.is_empty() {
            return Ok(None);
        }
        if !self.config.samples_features() {
            return search(columns);
        }
        let mut sample_indices = vec![0; self.config.features.len()];
        for (index, feature) in sampler.draw_features(sample_indices.len(), seed).enumerate() {
            sample_indices[feature as usize] = index / self.config.max_features;
        }
        let get_sample_index = |column: &T| sample_indices[get_feature(column) as usize];
        columns.sort_unstable_by_key(|column| (get_sample_index(column), get_feature(column)));
        let mut samples = columns.chunk_by(|a, b| get_sample_index(a) == get_sample_index(b));
        samples.find_map(|sample| search(sample).transpose()).transpose()
    }

    /// Applies `min_impurity_decrease`. The tolerance accepts a decrease that equals the limit,
    /// whichever way it was rounded.
    #[inline]
    pub fn filter_min_decrease(&self, best: BestSplit) -> Option<ScoredSplit<SplitCandidate>> {
        let gain = best.impurity_decrease;
        (gain / self.total_weight * (1.0 + 1e-12) >= self.config.stopping.min_impurity_decrease)
            .then_some(ScoredSplit { candidate: best.candidate, gain })
    }

    /// Returns the contexts of the `children` of a split on `feature`.
    #[inline]
    pub fn create_child_contexts(
        &self,
        parent: NodeContext,
        feature: u32,
        children: &[NodeSamples; 2],
        scratch: &mut NodeScratch,
    ) -> [NodeContext; 2] {
        let compute_value = |child| self.config.evaluator.compute_constrained_value(child, scratch);
        let direction = self.config.features[feature as usize].direction;
        parent.create_children(direction, || children.each_ref().map(compute_value))
    }

    /// Converts `candidate`, whose missing side is resolved, to a model's split without child
    /// indices.
    #[inline]
    pub fn build_split(&self, candidate: SplitCandidate) -> Split {
        let PartitionRule { feature, missing_side, .. } = candidate.to_partition_rule();
        let bin_mapper = self.config.features[feature as usize].bin_mapper;
        Split::new(feature, candidate.split.into_condition(bin_mapper), missing_side, 0, 0)
    }
}

/// Sends missing values to the heavier of the `children` if `candidate` has not learned their side.
#[inline]
pub(super) fn resolve_missing_side(candidate: &mut SplitCandidate, children: &[NodeSamples; 2]) {
    let weights = children.each_ref().map(|child| child.total_weight);
    candidate.missing_side.get_or_insert(select_majority_side(weights));
}
