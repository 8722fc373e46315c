//! The interface between a loss function and the boosting loop.

use fearless_simd::{Level, dispatch};
use tree_model::Link;

use crate::ensembles::boost::grad_stats::GradientPair;
use crate::split_search::criterion::log2;
use crate::storage::Samples;

/// Rows are processed in blocks of this length for any thread count, which fixes the order of sums.
pub(crate) const BLOCK_LEN: usize = 256;
/// The initial probability of a class that has no training rows.
const MIN_PRIOR: f64 = 1e-9;

/// One value for each row of a block.
pub(crate) type Block<T> = [T; BLOCK_LEN];

/// The inputs of an objective for a block of rows and for one raw score.
#[derive(Clone, Copy)]
pub(crate) struct RowBlock<'a> {
    /// The regression target or the class index.
    pub labels: &'a Block<f64>,
    /// The weights, relative to their mean. The padding of the last block has the weight 0.
    pub weights: &'a Block<f32>,
    /// The index of the raw score to differentiate by. Only a multiclass model has more than one.
    pub score_index: usize,
    /// The current values of that raw score.
    pub scores: &'a Block<f64>,
    /// The outputs of the link function, by class. It is empty for [`Link::Identity`].
    pub predictions: &'a [Block<f32>],
    /// The reciprocal of [`Objective::compute_gradient_scale`].
    pub inverse_gradient_scale: f64,
}

/// The weighted gradients and Hessians of a block of rows, for one raw score.
#[derive(Clone)]
pub(crate) struct GradientBlock {
    pub gradients: Block<f32>,
    pub hessians: Block<f32>,
    /// The sums of their absolute values.
    pub abs_sums: GradientPair<f64>,
}

impl Default for GradientBlock {
    fn default() -> Self {
        let abs_sums = GradientPair::default();
        Self { gradients: [0.0; BLOCK_LEN], hessians: [0.0; BLOCK_LEN], abs_sums }
    }
}

/// A loss function for boosting.
///
/// An implementation defines the loss and its derivatives for one row. The provided methods loop
/// over a block, so there is one virtual call per block and the loops are vectorized.
pub(crate) trait Objective: Sync {
    /// Returns the function that converts raw scores to predictions.
    fn link(&self) -> Link;

    /// Returns the constant raw scores that minimize the loss. A round grows one tree for each.
    fn compute_init_scores(&self, samples: &Samples) -> Vec<f64>;

    /// Returns the unweighted loss of `row`, which early stopping and the round callback report.
    fn compute_loss(&self, block: &RowBlock, row: usize) -> f64;

    /// Returns the unweighted first and second derivative for `row`, up to a common constant
    /// factor. The implementation must be `#[inline(always)]`, and should not branch.
    fn compute_gradient(&self, block: &RowBlock, row: usize) -> GradientPair<f32>;

    /// Returns a divisor that brings gradients into the range of `f32`. An objective that overrides
    /// this must multiply its gradients by [`RowBlock::inverse_gradient_scale`].
    fn compute_gradient_scale(&self, _labels: &[f64], _init_scores: &[f64]) -> f64 {
        1.0
    }

    /// Returns the rule that replaces the Newton step as the value of a leaf, if the loss has one.
    fn leaf_refit(&self) -> Option<&dyn LeafRefit> {
        None
    }

    /// Writes the weighted derivatives of every row of `block` to `output`.
    fn compute_block_gradients(&self, level: Level, block: &RowBlock, output: &mut GradientBlock) {
        dispatch!(level, _simd => fill_gradient_block(self, *block, output));
    }

    /// Returns the weighted sum of the losses of `block`.
    fn sum_block_losses(&self, block: &RowBlock) -> f64 {
        let weights = block.weights.iter().enumerate();
        weights.map(|(row, &weight)| f64::from(weight) * self.compute_loss(block, row)).sum()
    }
}

/// Computes leaf values for a loss whose second derivative is not informative.
pub(crate) trait LeafRefit {
    /// Returns the value of a leaf, before the learning rate is applied. `residuals` has a
    /// `(label - score, weight)` pair for each of its training rows.
    fn refit_leaf(&self, residuals: &mut [(f64, i64)]) -> f64;
}

/// Returns the natural logarithm of the weighted frequency of each class.
pub(super) fn compute_log_priors(samples: &Samples, class_count: usize) -> Vec<f64> {
    let total_weight = samples.total_weight() as f64;
    let compute_log_prior = |weight: i64| libm::log((weight as f64 / total_weight).max(MIN_PRIOR));
    samples.sum_weights_by_class(class_count).into_iter().map(compute_log_prior).collect()
}

/// Returns the negative logarithm, in bits, of the predicted probability of the class of `row`.
#[inline]
pub(super) fn compute_log_loss(block: &RowBlock, row: usize) -> f64 {
    let probability = block.predictions[block.labels[row] as usize][row];
    -log2(f64::from(probability).max(f64::EPSILON))
}

#[inline(always)]
fn fill_gradient_block<O: Objective + ?Sized>(
    objective: &O,
    block: RowBlock,
    output: &mut GradientBlock,
) {
    for row in 0..BLOCK_LEN {
        let GradientPair { gradient, hessian } = objective.compute_gradient(&block, row);
        let weight = block.weights[row];
        output.gradients[row] = gradient * weight;
        output.hessians[row] = hessian * weight;
    }
    output.abs_sums =
        GradientPair { gradient: sum_abs(&output.gradients), hessian: sum_abs(&output.hessians) };
}

/// Sums in 16 lanes and then pairwise, so the result is the same for every SIMD width.
#[inline(always)]
fn sum_abs(values: &Block<f32>) -> f64 {
    let mut sums = [0.0; 16];
    for chunk in values.as_chunks::<16>().0 {
        (0..16).for_each(|lane| sums[lane] += chunk[lane].abs());
    }
    for half in [8, 4, 2, 1] {
        (0..half).for_each(|lane| sums[lane] += sums[lane + half]);
    }
    sums[0].into()
}
