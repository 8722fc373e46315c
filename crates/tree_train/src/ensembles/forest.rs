//! Random forests (Breiman 2001) and extremely randomized trees (Geurts et al. 2006).

use std::sync::atomic::AtomicU32;

use rayon::prelude::*;
use tree_data::Dataset;
use tree_model::{Aggregation, DecisionRule, Link, Model, Precision, Task, Tree, ValidationResult};

use super::oob::{OobAccumulator, TreeSelection};
use crate::Error;
use crate::buffer_pool::{BufferPool, ensure_len};
use crate::config::{ModelKind, ResolvedParams, Voting};
use crate::grow::{Bag, ForestGrower, TrainingTree, TreeLearner};
use crate::preprocess::Preprocessor;
use crate::progress::Progress;
use crate::random::Random;
use crate::scoring::{MetricEvaluator, record_imbalance_scores};
use crate::split_search::SplitSelection;
use crate::split_search::histogram::{CpuLabelBackend, LabelBackend};
use crate::storage::{RankColumn, RowIndexedColumn, Samples};
use crate::validate::ValidationSource;

/// A fitted forest, with the scores that growing it produced.
pub(super) struct Forest {
    pub model: Model,
    /// The score on the training rows. It is `None` with target encoding, which gives those rows
    /// different values during training than in the model.
    pub score: Option<f64>,
    /// The out-of-bag score, if any row is out of bag for some tree.
    pub out_of_bag: Option<ValidationResult>,
}

pub(super) fn fit(
    params: &ResolvedParams,
    data: &Dataset,
    progress: &Progress,
) -> Result<Forest, Error> {
    fit_with_backend(params, data, progress, |_| Ok(CpuLabelBackend))
}

/// Like [`fit`], with the histogram back end that `create_backend` returns for the ranked columns.
pub(super) fn fit_with_backend<B: LabelBackend>(
    params: &ResolvedParams,
    data: &Dataset,
    progress: &Progress,
    create_backend: impl FnOnce(&[RowIndexedColumn]) -> Result<B, Error>,
) -> Result<Forest, Error> {
    let (preprocessor, mut columns) = Preprocessor::new::<RankColumn>(data, params)?;
    let learner = TreeLearner { data, params, preprocessor: &preprocessor, progress };
    let rows: Vec<usize> = (0..data.row_count()).collect();
    let samples = learner.make_cart_samples(&rows);
    let encoded = learner.add_target_encoded(&rows, &samples, &mut columns);
    let features = learner.make_feature_metas(&encoded);
    let columns: Vec<_> = columns.into_iter().map(RowIndexedColumn::Ranks).collect();
    let backend = create_backend(&columns)?;
    let is_extra_trees = params.model_kind == ModelKind::ExtraTrees;
    let selection = if is_extra_trees { SplitSelection::Random } else { SplitSelection::Best };
    let grower = ForestGrower::new(&columns, &backend, selection);
    let tree_count = params.round_count();
    let predictions = OobAccumulator::new(&samples.labels, &params.target, tree_count);

    let grow_tree = |index: usize, sampler: &mut RowSampler| {
        progress.check()?;
        sampler.draw_bag(params, &samples, Random::derive_seed(params.seed, 2 * index));
        let seed = Random::derive_seed(params.seed, 2 * index + 1);
        let mut config = learner.make_grow_config(&features, &sampler.bag.samples, seed);
        // As in scikit-learn, a limit that is a fraction refers to all rows and not to the sample.
        config.stopping = params.resolve_stopping_criteria(rows.len());
        let mut tree = grower.grow_tree(config, &mut sampler.bag)?;
        params.check_value_count(tree.nodes.len() * tree_count)?;
        encoded.map_to_raw_features(&mut tree.nodes);
        let tree = convert_tree(tree, params);
        predictions.add_tree(&tree, &sampler.bag.leaf_indices, &sampler.sample_counts);
        Ok(tree)
    };
    let samplers = BufferPool::default();
    let trees = ((0..tree_count).into_par_iter().with_max_len(1))
        .map(|index| samplers.with(|sampler| grow_tree(index, sampler)))
        .collect::<Result<_, Error>>()?;

    let schema = preprocessor.make_schema(&params.target);
    let base_scores = vec![0.0; params.target.output_count()];
    let aggregation = Aggregation::new(base_scores, Link::Identity).with_divisor(tree_count as f64);
    let (model, scores) = rayon::join(
        || Model::from_ensemble(schema, trees, aggregation),
        || compute_scores(&predictions, params, data),
    );
    let score = scores.training.filter(|_| preprocessor.target_encoded_features.is_empty());
    Ok(Forest { model: model?, score, out_of_bag: scores.out_of_bag })
}

struct ForestScores {
    training: Option<f64>,
    out_of_bag: Option<ValidationResult>,
}

fn compute_scores(
    predictions: &OobAccumulator,
    params: &ResolvedParams,
    data: &Dataset,
) -> ForestScores {
    let evaluator = MetricEvaluator::new(params.metric, data, params);
    let training = (predictions.evaluate(TreeSelection::All, data))
        .map(|evaluation| evaluator.estimate_from(&evaluation).score);
    let out_of_bag = predictions.evaluate(TreeSelection::OutOfBag, data).map(|evaluation| {
        let source = ValidationSource::OutOfBag.to_string();
        let mut result = ValidationResult::new(source, 1, evaluator.estimate_from(&evaluation));
        record_imbalance_scores(data, params, &evaluation, &mut result);
        result
    });
    ForestScores { training, out_of_bag }
}

/// Draws the rows of a tree, with buffers that successive trees reuse.
#[derive(Default)]
struct RowSampler {
    /// For each row, the number of times that it was drawn.
    sample_counts: Vec<u32>,
    bag: Bag,
}

impl RowSampler {
    fn draw_bag(&mut self, params: &ResolvedParams, samples: &Samples, seed: u64) {
        let row_count = samples.row_count();
        let sample_size = (params.cart.max_samples)
            .map_or(row_count, |size| size.resolve(row_count, f64::floor).clamp(1, row_count));
        let mut random = Random::new(seed);
        let counts = ensure_len(&mut self.sample_counts, row_count);
        if params.bootstraps() {
            counts.fill(0);
            (0..sample_size).for_each(|_| counts[random.next_index(row_count)] += 1);
        } else {
            let mask = random.sample_mask(sample_size, row_count);
            counts.iter_mut().zip(mask).for_each(|(count, is_drawn)| *count = is_drawn.into());
        }

        let Bag { samples: bag_samples, indices, oob_indices, leaf_indices } = &mut self.bag;
        partition_by_count(counts, indices, oob_indices);
        leaf_indices.resize_with(row_count, AtomicU32::default);
        let rows = indices.iter().map(|&row| row as usize);
        bag_samples.weight_unit = samples.weight_unit;
        bag_samples.labels.clear();
        bag_samples.labels.extend(rows.clone().map(|row| samples.labels[row]));
        bag_samples.weights.clear();
        if params.bootstraps() || !samples.weights.is_empty() {
            bag_samples
                .weights
                .extend(rows.map(|row| samples.weight(row) * i64::from(counts[row])));
        }
    }
}

/// Lists, without branching, the rows whose count is positive in `in_bag` and the others in `oob`.
fn partition_by_count(counts: &[u32], in_bag: &mut Vec<u32>, oob: &mut Vec<u32>) {
    in_bag.resize(counts.len(), 0);
    oob.resize(counts.len(), 0);
    let mut in_bag_count = 0;
    for (row, &count) in counts.iter().enumerate() {
        in_bag[in_bag_count] = row as u32;
        oob[row - in_bag_count] = row as u32;
        in_bag_count += usize::from(count > 0);
    }
    in_bag.truncate(in_bag_count);
    oob.truncate(counts.len() - in_bag_count);
}

/// Converts `tree` to a member of the forest, whose nodes hold votes if it is a classifier.
fn convert_tree(mut tree: TrainingTree, params: &ResolvedParams) -> Tree {
    // With this step, the `f32` sum of the probabilities of all trees is exact.
    let step = Precision::F32.finest_step(params.round_count() as f64);
    let is_classifier = params.target.task() == Task::Classification;
    tree.nodes.shrink_to_fit();
    tree.into_tree(&params.target, params.smoothing(), |prediction| {
        if is_classifier && params.cart.vote == Some(Voting::Hard) {
            convert_to_hard_vote(prediction);
        } else if is_classifier {
            round_probabilities(prediction, step);
        }
    })
}

/// Gives the entire vote to the most probable class. A threshold or costs then apply to the
/// fractions of the forest's votes.
fn convert_to_hard_vote(probabilities: &mut [f64]) {
    let class = DecisionRule::Argmax.class(probabilities);
    probabilities.fill(0.0);
    probabilities[class] = 1.0;
}

/// Rounds `probabilities` to multiples of `step`. It rounds their cumulative sum, so the total
/// stays 1.
pub(crate) fn round_probabilities(probabilities: &mut [f64], step: f64) {
    let mut cumulative = 0.0;
    let mut previous_rounded = 0.0;
    for probability in probabilities {
        cumulative += *probability;
        let rounded = ((cumulative / step + 0.5) as i64) as f64 * step;
        *probability = rounded - previous_rounded;
        previous_rounded = rounded;
    }
}
