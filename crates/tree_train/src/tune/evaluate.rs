//! Cross-validates the candidates of a search.

use tree_data::Dataset;
use tree_model::ScoreEstimate;

use super::result::Trial;
use super::tree_reuse::{evaluate_subtrees, group_candidates, make_shared_cart};
use crate::config::{ModelKind, ResolvedParams};
use crate::grow::TreeLearner;
use crate::preprocess::FeatureStorage;
use crate::progress::{Progress, ProgressCallback};
use crate::scoring::MetricEvaluator;
use crate::validate::{CrossValidation, Folds};
use crate::{Error, ensembles};

/// Fills in the score and size of each of `trials`. `common` has the metric and its class weights.
pub(super) fn score_trials(
    trials: &mut [Trial],
    data: &Dataset,
    common: &ResolvedParams,
    folds: &Folds,
    callback: ProgressCallback,
) -> Result<(), Error> {
    let params =
        trials.iter().map(|trial| trial.cart.resolve(data)).collect::<Result<Vec<_>, _>>()?;
    let (tree_indices, ensemble_indices): (Vec<usize>, Vec<usize>) =
        (0..trials.len()).partition(|&index| params[index].model_kind == ModelKind::Tree);
    let preprocessing_groups = group_candidates(tree_indices, &params);
    let fit_count = preprocessing_groups.iter().flatten().count() + ensemble_indices.len();
    let progress = &Progress::new(callback, fit_count * folds.count_training_rows());

    for index in ensemble_indices {
        let results = ensembles::cross_validate_candidate(&params[index], data, folds, progress)?;
        record_result(&mut trials[index], results.validation.estimate(), results.mean_leaf_count);
    }
    let evaluator = MetricEvaluator::new(common.metric, data, common);
    for tree_groups in &preprocessing_groups {
        let (preprocessor, storage) = &FeatureStorage::new(data, &params[tree_groups[0][0]])?;
        for indices in tree_groups {
            let candidates: Vec<&ResolvedParams> =
                indices.iter().map(|&index| &params[index]).collect();
            let shared_params = &make_shared_cart(&candidates).resolve(data)?;
            let learner = TreeLearner { data, params: shared_params, preprocessor, progress };
            let by_fold = CrossValidation { learner, storage, folds }
                .map_folds(|held_out| evaluate_subtrees(held_out, &candidates, &evaluator))?;
            for (position, &index) in indices.iter().enumerate() {
                let results = by_fold.iter().map(|fold| &fold[position]);
                let loss =
                    evaluator.pool_folds(results.clone().map(|it| it.loss), folds.are_shuffled());
                let leaf_count: usize = results.map(|it| it.leaf_count).sum();
                let mean_leaf_count = leaf_count as f64 / folds.count as f64;
                record_result(&mut trials[index], evaluator.to_score(loss), mean_leaf_count);
            }
        }
    }
    Ok(())
}

fn record_result(trial: &mut Trial, estimate: ScoreEstimate, mean_leaf_count: f64) {
    trial.score = estimate.score;
    trial.standard_error = estimate.standard_error;
    trial.mean_leaf_count = mean_leaf_count;
}
