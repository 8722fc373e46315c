//! Builds one tree of a boosting round: quantizes its gradients, grows it, computes its leaf
//! values, and adds them to the raw scores.

use std::sync::Mutex;

use fearless_simd::Level;
use tree_model::{Node, NodeStats, Tree};

use super::backend::{BoostingBackend, GradientBackend};
use super::batch_search::BatchSearch;
use super::grad_stats::{GradStats, GradientPair, PrefixSumBlock};
use super::histogram_splitter::{HistogramSplitter, Leaf, PendingNode, SplitterConfig};
use super::newton_step::NewtonStep;
use super::objective::Objective;
use super::quantization::{QuantizedGradients, ScoreGradients};
use super::score_rounding::ScoreRounding;
use super::sum_type::SumType;
use crate::Error;
use crate::buffer_pool::{BufferPool, lock};
use crate::config::ResolvedParams;
use crate::grow::{Grower, NodeContext};
use crate::progress::Progress;
use crate::split_search::FeatureSampler;
use crate::storage::Samples;

/// The minimum Hessian of a leaf, if rows have the weight 1.
const MIN_CHILD_HESSIAN: f64 = 1e-3;
/// A larger ratio of the L2 penalty to the total Hessian would overflow `f32`.
const MAX_RELATIVE_L2: f64 = 1e11;
/// A residual below this fraction of the spread of the targets has converged, and may round to 0.
const NEGLIGIBLE_RESIDUAL: f64 = 1e-4;

/// The buffers that the trees of a fit reuse.
#[derive(Default)]
pub(super) struct TreeBuffers {
    narrow: SumBuffers<i32>,
    wide: SumBuffers<i128>,
    rows: BufferPool<Vec<u32>>,
}

#[derive(Default)]
struct SumBuffers<T> {
    gradients: BufferPool<Vec<GradientPair<T>>>,
    histograms: BufferPool<Vec<PrefixSumBlock<T>>>,
}

/// The inputs that are specific to one tree.
pub(super) struct TreeInput<'a> {
    pub gradients: ScoreGradients<'a>,
    /// Whether each row is in this round's sample, or `None` if all rows are.
    pub bag_mask: Option<&'a [bool]>,
    /// The raw scores to which the tree is added.
    pub scores: &'a mut [f64],
    pub seed: u64,
}

/// The state that all trees of a fit share.
pub(super) struct TreeBuilder<'a, B> {
    pub params: &'a ResolvedParams,
    pub samples: &'a Samples,
    pub objective: &'a dyn Objective,
    pub backend: B,
    pub splitter_config: SplitterConfig<'a>,
    pub rounding: ScoreRounding,
    /// The factor by which the objective divides its gradients.
    pub gradient_scale: f64,
    /// The mean real weight of a row, by which the gradients and Hessians are also divided.
    pub mean_weight: f64,
    /// Whether every tree needs `i128` sums.
    pub needs_wide_sums: bool,
    pub buffers: TreeBuffers,
    pub progress: &'a Progress<'a>,
}

impl<B: BoostingBackend> TreeBuilder<'_, B> {
    pub fn build_tree(&self, input: TreeInput) -> Result<Tree, Error> {
        // A classifier has no target range. Its gradients are bounded, and are close to 0 only for
        // rows that it has learned.
        let underflows = self.params.target_range.is_some_and(|range| {
            let min_gradient = NEGLIGIBLE_RESIDUAL * range.spread / self.gradient_scale;
            range.spread > 0.0 && input.gradients.underflows_i32(min_gradient)
        });
        let TreeBuffers { narrow, wide, rows } = &self.buffers;
        let gradients = input.gradients;
        rows.with(|rows| {
            if self.needs_wide_sums || underflows {
                wide.gradients.with(|buffer| {
                    self.build_quantized(input, gradients.quantize_to_i128(buffer), wide, rows)
                })
            } else {
                narrow.gradients.with(|buffer| {
                    self.build_quantized(input, gradients.quantize_to_i32(buffer), narrow, rows)
                })
            }
        })
    }

    fn build_quantized<T: SumType>(
        &self,
        input: TreeInput,
        gradients: QuantizedGradients<T>,
        buffers: &SumBuffers<T>,
        row_buffer: &mut Vec<u32>,
    ) -> Result<Tree, Error>
    where
        B: GradientBackend<T>,
    {
        let newton_step = self.make_newton_step::<T>(gradients.units);
        let min_child_hessian =
            MIN_CHILD_HESSIAN * self.mean_weight.min(1.0) / newton_step.units.hessian;
        let feature_mask = self.sample_tree_features(input.seed);
        let (handle, totals) = self.backend.create_root(gradients, input.bag_mask, row_buffer)?;
        let leaves = &Mutex::default();
        let splitter = &HistogramSplitter {
            config: &self.splitter_config,
            search: BatchSearch {
                backend: &self.backend,
                groups: self.backend.feature_groups(),
                feature_mask: feature_mask.as_deref(),
                gradients: gradients.pairs,
                level: Level::new(),
            },
            newton_step,
            min_child_hessian: T::from_f64(min_child_hessian).max(1.into()),
            histogram_pool: &buffers.histograms,
            leaves,
        };
        let root = PendingNode::new(handle, totals, NodeContext::for_root(input.seed));
        let grower =
            Grower { splitter, scratch_pool: &BufferPool::default(), progress: self.progress };
        let nodes = grower.grow(root, self.splitter_config.stopping.max_leaves)?.nodes;
        let leaves = std::mem::take(&mut *lock(leaves));
        let tree = self.finish_tree(nodes, leaves, newton_step, input.scores)?;
        self.progress.advance(self.samples.row_count());
        Ok(tree)
    }

    fn make_newton_step<T: SumType>(&self, quantization_units: GradientPair<f64>) -> NewtonStep {
        let units = GradientPair {
            gradient: quantization_units.gradient * self.mean_weight * self.gradient_scale,
            hessian: quantization_units.hessian * self.mean_weight,
        };
        let l2_regularization = self.params.cart.l2.unwrap_or(0.0) / units.hessian;
        NewtonStep {
            units,
            l2_regularization: l2_regularization.min(MAX_RELATIVE_L2 * T::QUANTIZED_TOTAL),
        }
    }

    /// Returns the mask of the features that a tree may use, or `None` if it may use all.
    fn sample_tree_features(&self, tree_seed: u64) -> Option<Vec<bool>> {
        let feature_count = self.splitter_config.features.len();
        let sample_size =
            self.params.cart.features_per_tree?.resolve(feature_count, f64::floor).max(1);
        // The root node samples with `tree_seed` itself.
        let mut sampler = FeatureSampler::default();
        Some(sampler.draw_features(feature_count, !tree_seed).into_mask(sample_size, |_| true))
    }

    /// Computes the values and statistics of `nodes`, and adds the leaf values to `scores`.
    fn finish_tree<T: SumType>(
        &self,
        nodes: Vec<Node>,
        leaves: Vec<Leaf<B::Node<'_>, T>>,
        newton_step: NewtonStep,
        scores: &mut [f64],
    ) -> Result<Tree, Error> {
        let node_count = nodes.len();
        let mut tree = Tree::new(nodes, vec![0.0; node_count]);
        let mut totals = vec![GradStats::default(); node_count];
        let mut weights = vec![0.0; node_count];
        let mut score_updates = Vec::with_capacity(leaves.len());
        for leaf in leaves {
            let value = self.compute_leaf_value(&leaf, newton_step, scores)?;
            tree.values[leaf.index] = value;
            totals[leaf.index] = leaf.totals;
            weights[leaf.index] = self.sum_leaf_weights(&leaf)?;
            score_updates.push((leaf.handle, value));
        }
        self.backend.update_scores(&score_updates, &mut scores[..self.samples.row_count()])?;

        let mut gains = vec![0.0; node_count];
        for (index, node) in tree.nodes.iter_mut().enumerate().rev() {
            if let Some(split) = &node.split {
                let [left, right] = split.children();
                totals[index] = totals[left] + totals[right];
                weights[index] = weights[left] + weights[right];
                gains[index] = newton_step.compute_split_gain(totals[left], totals[right]);
            }
            node.stats = Some(NodeStats::new(weights[index], 0.0));
        }
        Ok(tree.with_split_gains(self.params.target.precision, &gains))
    }

    fn compute_leaf_value<T: SumType>(
        &self,
        leaf: &Leaf<B::Node<'_>, T>,
        newton_step: NewtonStep,
        scores: &[f64],
    ) -> Result<f64, Error> {
        let value = if let Some(leaf_refit) = self.objective.leaf_refit() {
            let mut residuals = Vec::with_capacity(leaf.totals.count.to_usize());
            self.backend.visit_rows(&leaf.handle, |row| {
                residuals.push((self.samples.labels[row] - scores[row], self.samples.weight(row)));
            })?;
            leaf_refit.refit_leaf(&mut residuals)
        } else {
            newton_step
                .compute_value(leaf.totals)
                .clamp(leaf.value_bounds.min, leaf.value_bounds.max)
        };
        Ok(self.rounding.round_leaf_value(value, self.params.learning_rate()))
    }

    fn sum_leaf_weights<T: SumType>(&self, leaf: &Leaf<B::Node<'_>, T>) -> Result<f64, Error> {
        let mut weight = 0;
        if self.samples.weights.is_empty() {
            weight = leaf.totals.count.to_usize() as i64;
        } else {
            self.backend.visit_rows(&leaf.handle, |row| weight += self.samples.weight(row))?;
        }
        Ok(weight as f64 * self.samples.weight_unit)
    }
}
