//! Post-training quantization of leaf values to fixed point.

use std::borrow::Cow;

use tree_model::{
    Aggregation, Interval, InvalidParameter, Link, Model, Precision, Task, TrainingMetadata, Tree,
    next_power_of_two,
};

use crate::Error;
use crate::ensembles::round_probabilities;

/// Larger scores leave too little of f32's range for their sums.
const MAX_F32_SCORE: f64 = 1e30;

/// A model whose leaf values are quantized.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Quantized {
    /// Its leaf values are multiples of `step`, so that its sums are exact in any order and as integers.
    pub model: Model,
    /// The quantization step, a power of two.
    pub step: f64,
    /// An upper bound on the change in any raw score, divided by the model's divisor.
    pub max_change: f64,
}

/// Rounds the leaf values to integers of `bits` bits, times the finest step at which they fit.
///
/// Probabilities still add up to 1. Other leaf values have each tree's minimum moved into the base
/// scores, if that allows a finer step. A regression forest's leaves are divided by its number of
/// trees, so that their sum is its prediction in fixed point.
///
/// ```
/// # use tree_train::{Cart, Prune, quantize};
/// let x = ndarray::array![[1.0_f32], [2.0], [3.0]];
/// let model = Cart::new().prune(Prune::None).fit_regressor(x.view(), &[0.0, 1.3, 6.9])?;
/// assert_eq!(quantize(&model, 3)?.model.predict_values(&[2.0]), [1.0]);
/// # Ok::<(), tree_train::Error>(())
/// ```
///
/// # Errors
/// Unless `bits` is in [2, 24].
pub fn quantize(model: &Model, bits: u32) -> Result<Quantized, Error> {
    if !(2..=24).contains(&bits) {
        return Err(InvalidParameter::new("bits", bits, "an integer in [2, 24]").into());
    }
    let model = &*fold_regression_divisor(model)?;
    let quantizer = LeafQuantizer::new(model, bits);
    let mut base_scores = model.base_scores();
    let mut max_changes = vec![0.0; model.score_count()];
    let mut trees = Vec::new();
    for tree_index in 0..model.trees().len() {
        let (tree, max_change) = quantizer.quantize_tree(model, tree_index);
        for score_index in model.score_range(tree_index) {
            base_scores[score_index] += quantizer.get_offset(tree_index);
            max_changes[score_index] += max_change;
        }
        trees.push(tree);
    }
    for (base_score, max_change) in base_scores.iter_mut().zip(&mut max_changes) {
        let rounded = quantizer.round(*base_score);
        *max_change += (rounded - *base_score).abs();
        *base_score = rounded;
    }

    let mut schema = model.schema().clone();
    // Firmware then needs no f64 arithmetic.
    if quantizer.are_sums_exact_in_f32(model) {
        schema.target.precision = Precision::F32;
        for value in trees.iter_mut().flat_map(|tree| &mut tree.values) {
            *value = Precision::F32.round(*value);
        }
    }
    let aggregation = match model.aggregation() {
        Some(aggregation) => Some(aggregation.clone().with_base_scores(base_scores)),
        None => quantizer.offsets.is_some().then(|| Aggregation::new(base_scores, Link::Identity)),
    };
    let divisor = model.aggregation().map_or(1.0, |aggregation| aggregation.divisor);
    let training = model.training().map(TrainingMetadata::without_scores);
    Ok(Quantized {
        model: model.with_structure(schema, trees, aggregation)?.with_training(training),
        step: quantizer.step,
        max_change: max_changes.into_iter().fold(0.0, f64::max) / divisor,
    })
}

struct LeafQuantizer {
    step: f64,
    /// What is subtracted from each tree's values and added to the base scores, if anything is.
    offsets: Option<Vec<f64>>,
    are_probabilities: bool,
    /// An upper bound on the magnitude of a raw score, including the error of summing it.
    score_bound: f64,
}

impl LeafQuantizer {
    fn new(model: &Model, bits: u32) -> Self {
        let target = &model.schema().target;
        let are_probabilities = target.task() == Task::Classification
            && model.aggregation().is_none_or(|aggregation| aggregation.link == Link::Identity);
        let ranges: Vec<Interval<f64>> =
            (0..model.trees().len()).map(|tree_index| find_leaf_range(model, tree_index)).collect();
        // Rounding can increase the magnitude of each tree's values by one step.
        let margin = 1.0 + 2.0 * (ranges.len() + 1) as f64 / target.precision.max_exact_integer();
        let score_bound = model.max_abs_score() * margin;
        let finest_step = target.precision.finest_step(score_bound);
        let find_step = |magnitude: f64, bits: u32| {
            next_power_of_two((magnitude / f64::from((1_u32 << bits) - 1)).max(finest_step))
        };
        let min = ranges.iter().map(|range| range.min).fold(0.0, f64::min);
        let max = ranges.iter().map(|range| range.max).fold(0.0, f64::max);
        let sign_bits = u32::from(min < 0.0);
        let plain_step = find_step(max.max(-min), bits - sign_bits);
        let max_width = ranges.iter().map(|range| range.max - range.min).fold(0.0, f64::max);
        let offset_step = find_step(max_width, bits);
        let uses_offsets = !are_probabilities && offset_step < plain_step;
        Self {
            step: if uses_offsets { offset_step } else { plain_step },
            offsets: uses_offsets.then(|| ranges.iter().map(|range| range.min).collect()),
            are_probabilities,
            score_bound,
        }
    }

    fn get_offset(&self, tree_index: usize) -> f64 {
        self.offsets.as_ref().map_or(0.0, |offsets| offsets[tree_index])
    }

    fn round(&self, value: f64) -> f64 {
        // Adding 0 turns -0 into 0.
        (value / self.step).round() * self.step + 0.0
    }

    /// Returns the quantized tree, and the maximum change in one of its leaf values.
    fn quantize_tree(&self, model: &Model, tree_index: usize) -> (Tree, f64) {
        let original = &model.trees()[tree_index];
        let offset = self.get_offset(tree_index);
        let values_per_node = model.score_range(tree_index).len();
        let mut tree = original.clone();
        let mut max_change = 0.0;
        for (node_index, values) in tree.values.chunks_mut(values_per_node).enumerate() {
            if self.are_probabilities && values.iter().all(|&value| value >= 0.0) {
                round_probabilities(values, self.step);
            } else {
                for value in values.iter_mut() {
                    *value = self.round(*value - offset);
                }
            }
            let is_leaf = original.nodes[node_index].split.is_none();
            for (value, original_value) in
                values.iter_mut().zip(model.node_values(tree_index, node_index))
            {
                if is_leaf {
                    max_change = (*value + offset - original_value).abs().max(max_change);
                }
                *value = model.schema().target.precision.round(*value);
            }
        }
        (tree, max_change)
    }

    fn are_sums_exact_in_f32(&self, model: &Model) -> bool {
        let rounded_bound = self.score_bound + self.step * (model.trees().len() + 1) as f64;
        Precision::F32.finest_step(rounded_bound) <= self.step
            && model.max_abs_score() < MAX_F32_SCORE
    }
}

fn find_leaf_range(model: &Model, tree_index: usize) -> Interval<f64> {
    let values = model.leaf_values(tree_index).flatten().copied();
    Interval::new(values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max))
}

/// Divides the leaves and base scores of a regression by its divisor, which then becomes 1.
fn fold_regression_divisor(model: &Model) -> Result<Cow<'_, Model>, Error> {
    let target = &model.schema().target;
    let is_regression = target.task() == Task::Regression;
    let Some(aggregation) = model.aggregation().filter(|it| is_regression && it.divisor != 1.0)
    else {
        return Ok(Cow::Borrowed(model));
    };
    let divide = |values: &[f64]| {
        values.iter().map(|value| target.precision.round(value / aggregation.divisor)).collect()
    };
    let trees =
        model.trees().iter().map(|tree| Tree::new(tree.nodes.clone(), divide(&tree.values)));
    let summed =
        aggregation.clone().with_base_scores(divide(&aggregation.base_scores)).with_divisor(1.0);
    let folded = model.with_structure(model.schema().clone(), trees.collect(), Some(summed))?;
    Ok(Cow::Owned(folded.with_training(model.training().cloned())))
}
