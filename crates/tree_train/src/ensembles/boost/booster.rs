//! The boosting loop.

use rayon::prelude::*;
use tree_data::Dataset;
use tree_model::{Aggregation, Model, Tree};

use super::backend::{BackendInput, BoostingBackend};
use super::early_stopping::EarlyStopping;
use super::histogram_splitter::SplitterConfig;
use super::layout::FeatureBins;
use super::objective::{GradientBlock, create_objective};
use super::quantization::{ScoreGradients, exceeds_i32_resolution};
use super::raw_scores::RawScores;
use super::score_rounding::ScoreRounding;
use super::tree_builder::{TreeBuffers, TreeBuilder, TreeInput};
use crate::Error;
use crate::config::ResolvedParams;
use crate::grow::{EncodedColumns, TreeLearner};
use crate::preprocess::{Preprocessor, make_samples};
use crate::progress::{BoostingRound, Progress, RoundCallback};
use crate::random::Random;
use crate::storage::RankColumn;

/// The inputs of one boosting fit.
#[derive(Clone, Copy)]
pub(super) struct Booster<'a> {
    pub params: &'a ResolvedParams,
    pub data: &'a Dataset,
    /// The maximum number of rounds.
    pub round_count: usize,
    /// The rows for early stopping.
    pub validation: Option<&'a Dataset>,
    pub progress: &'a Progress<'a>,
}

impl Booster<'_> {
    /// Fits a model with the histogram back end that `create_backend` returns.
    pub fn fit<B: BoostingBackend>(
        self,
        create_backend: impl FnOnce(BackendInput) -> Result<B, Error>,
        on_round: Option<&mut RoundCallback>,
    ) -> Result<Model, Error> {
        let Self { params, data, progress, .. } = self;
        let row_count = data.row_count();
        let (preprocessor, mut columns) = Preprocessor::new::<RankColumn>(data, params)?;
        let learner = TreeLearner { data, params, preprocessor: &preprocessor, progress };
        let rows: Vec<usize> = (0..row_count).collect();
        let samples = &make_samples(data, params, &rows, &[]);
        let encoded = learner.add_target_encoded(&rows, samples, &mut columns);
        let features = &learner.make_feature_metas(&encoded);
        let schema = preprocessor.make_schema(&params.target);

        let objective = &*create_objective(params.loss(), params.target.class_count());
        let init_scores = objective.compute_init_scores(samples);
        let rounding = ScoreRounding::new(params, &init_scores, self.round_count);
        let init_scores: Vec<f64> =
            init_scores.iter().map(|&score| rounding.round(score)).collect();
        let weighted_labels = samples.iter().map(|(label, weight)| (label, weight as f64));
        let scores = RawScores::new(objective, weighted_labels, &init_scores);
        let early_stopping = (self.validation)
            .map(|data| EarlyStopping::new(data, &schema, objective, &init_scores, params))
            .transpose()?;

        let trees_per_round = init_scores.len();
        let stopping = params.resolve_stopping_criteria(row_count);
        let bins = FeatureBins::collect(&columns, features, row_count, stopping.min_samples_leaf);
        let total_weight = samples.total_weight() as f64 * samples.weight_unit;
        let builder = TreeBuilder {
            params,
            samples,
            objective,
            backend: create_backend(BackendInput {
                columns,
                features: bins,
                row_count,
                trees_per_round,
            })?,
            splitter_config: SplitterConfig {
                features,
                directions: features.iter().map(|feature| feature.direction).collect(),
                stopping,
                max_features: params.max_features(features.len()),
                min_gain: stopping.min_impurity_decrease * total_weight,
            },
            rounding,
            gradient_scale: scores.gradient_scale(),
            mean_weight: total_weight / row_count as f64,
            needs_wide_sums: exceeds_i32_resolution(samples),
            buffers: TreeBuffers::default(),
            progress,
        };
        let trees = self.run_rounds(&builder, &encoded, scores, early_stopping, on_round)?;

        let mut aggregation = Aggregation::new(init_scores, objective.link());
        if trees_per_round > 1 {
            aggregation.tree_class_ids =
                (0..trees_per_round as u32).cycle().take(trees.len()).collect();
        }
        Ok(Model::from_ensemble(schema, trees, aggregation)?)
    }

    fn run_rounds<B: BoostingBackend>(
        self,
        builder: &TreeBuilder<B>,
        encoded: &EncodedColumns,
        mut scores: RawScores,
        mut early_stopping: Option<EarlyStopping>,
        mut on_round: Option<&mut RoundCallback>,
    ) -> Result<Vec<Tree>, Error> {
        let mut trees = Vec::new();
        let mut gradients = Vec::new();
        for index in 0..self.round_count {
            let seed = Random::derive_seed(self.params.seed, index);
            let mut new_trees = self.build_round(builder, &mut scores, &mut gradients, seed)?;
            self.progress.check()?;
            for tree in &mut new_trees {
                encoded.map_to_raw_features(&mut tree.nodes);
            }
            if let Some(early_stopping) = &mut early_stopping {
                early_stopping.add_round(&new_trees)?;
            }
            trees.extend(new_trees);

            let is_interrupted = on_round.as_mut().is_some_and(|on_round| {
                let training_loss = scores.compute_mean_loss();
                let validation_loss = early_stopping.as_ref().map(EarlyStopping::compute_mean_loss);
                on_round(&BoostingRound { index, training_loss, validation_loss }).is_break()
            });
            if is_interrupted || early_stopping.as_ref().is_some_and(EarlyStopping::should_stop) {
                break;
            }
        }
        if let Some(early_stopping) = early_stopping {
            trees.truncate(early_stopping.best_round_count * scores.values.len());
        }
        Ok(trees)
    }

    /// Builds one tree per raw score, in parallel, and adds the trees to `scores`.
    fn build_round<B: BoostingBackend>(
        self,
        builder: &TreeBuilder<B>,
        scores: &mut RawScores,
        gradient_buffer: &mut Vec<GradientBlock>,
        seed: u64,
    ) -> Result<Vec<Tree>, Error> {
        let row_count = self.data.row_count();
        let score_count = scores.values.len();
        scores.compute_gradients(gradient_buffer);
        let bag_mask: Option<Vec<bool>> = self.params.cart.max_samples.map(|size| {
            let sample_size = size.resolve(row_count, f64::floor).max(1);
            Random::new(seed).sample_mask(sample_size, row_count).collect()
        });
        let build_tree = |(score_index, scores): (usize, &mut Vec<f64>)| {
            builder.build_tree(TreeInput {
                gradients: ScoreGradients {
                    blocks: gradient_buffer,
                    score_index,
                    score_count,
                    row_count,
                },
                bag_mask: bag_mask.as_deref(),
                scores,
                seed: Random::derive_seed(seed, score_index),
            })
        };
        scores.values.par_iter_mut().enumerate().with_max_len(1).map(build_tree).collect()
    }
}
