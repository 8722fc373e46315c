//! Fits an ensemble together with its validation: early stopping, held-out scores and search candidates.

use std::ops::ControlFlow;

use tree_data::Dataset;
use tree_model::{Model, ValidationResult};

use super::{boost, forest};
use crate::Error;
use crate::config::{Cart, CvStrategy, ModelKind, ResolvedParams};
use crate::progress::{Progress, ProgressCallback, RoundCallback};
use crate::scoring::{
    MetricEvaluator, TrainingScores, compute_baseline, make_metadata, record_imbalance_scores,
};
use crate::validate::{DEFAULT_MODEL_FOLD_COUNT, FoldResults, FoldRunner, Folds, ValidationSource};

/// From this many rows, one fold gives a precise enough score, unless the options set more.
const MIN_ROWS_FOR_ONE_FOLD: usize = 10_000;

fn get_max_fold_count(data: &Dataset) -> usize {
    if data.row_count() < MIN_ROWS_FOR_ONE_FOLD { usize::MAX } else { 1 }
}

/// Fits an ensemble to all of `data`. Boosting stops early by `validation_rows` if there are any, and
/// otherwise takes the mean number of rounds that early stopping selects in the folds.
pub(crate) fn fit(
    params: &ResolvedParams,
    data: &Dataset,
    validation_rows: Option<&Dataset>,
    on_progress: ProgressCallback,
    on_round: Option<&mut RoundCallback>,
) -> Result<Model, Error> {
    let mut runner = None;
    if validation_rows.is_none() && (params.fold_count.is_some() || params.stops_early()) {
        runner = FoldRunner::new(params, data, get_max_fold_count(data))?;
    }
    let row_count = data.row_count() + runner.as_ref().map_or(0, FoldRunner::count_training_rows);
    let progress = &Progress::new(on_progress, row_count * params.tree_count());

    let mut round_count = params.round_count();
    let mut validation = None;
    if let Some(runner) = &runner {
        let results = runner.run(params, data, |split| {
            let stopping_rows = params.stops_early().then_some(&split.test);
            fit_fold(params, &split.train, round_count, stopping_rows, progress)
        })?;
        round_count = (results.mean_tree_count / params.trees_per_round() as f64).round() as usize;
        validation = Some(results.validation);
    }

    let mut known_score = None;
    let model = if params.model_kind == ModelKind::Boost {
        let model = boost::fit(params, data, round_count, validation_rows, progress, on_round)?;
        // The folds' score is for models that the callback did not stop.
        validation.take_if(|_| model.trees().len() != round_count * params.trees_per_round());
        model
    } else {
        let forest = forest::fit(params, data, progress)?;
        validation = validation.or(forest.out_of_bag);
        known_score = forest.score;
        forest.model
    };
    if let Some(rows) = validation_rows {
        validation = Some(score_validation_rows(&model, params, data, rows)?);
    }
    let evaluator = MetricEvaluator::new(params.metric, data, params);
    let score = match known_score {
        Some(score) => score,
        None => evaluator.estimate(&model, data)?.score,
    };
    let scores = TrainingScores { score, baseline: compute_baseline(params, data, &evaluator) };
    Ok(model.with_training(make_metadata(params, data.row_count(), scores, validation)))
}

fn score_validation_rows(
    model: &Model,
    params: &ResolvedParams,
    training_rows: &Dataset,
    validation_rows: &Dataset,
) -> Result<ValidationResult, Error> {
    let evaluation = tree_score::evaluate(model, validation_rows)?;
    let evaluator =
        MetricEvaluator::for_validation_rows(params.metric, model, validation_rows, params)?;
    let estimate = evaluator.estimate_from(&evaluation);
    let mut validation = ValidationResult::new(ValidationSource::File.to_string(), 1, estimate);
    record_imbalance_scores(training_rows, params, &evaluation, &mut validation);
    Ok(validation)
}

/// Fits one fold's model, without a training record.
fn fit_fold(
    params: &ResolvedParams,
    data: &Dataset,
    round_count: usize,
    stopping_rows: Option<&Dataset>,
    progress: &Progress,
) -> Result<Model, Error> {
    if params.model_kind == ModelKind::Boost {
        boost::fit(params, data, round_count, stopping_rows, progress, None)
    } else {
        Ok(forest::fit(params, data, progress)?.model)
    }
}

/// Implements [`Cart::with_held_out_score`].
pub(crate) fn add_held_out_score(
    model: Model,
    params: &ResolvedParams,
    data: &Dataset,
    on_progress: ProgressCallback,
) -> Result<Model, Error> {
    let Some(mut training) = model.training().cloned() else { return Ok(model) };
    let known = training.validation.take();
    let known_source = known.as_ref().and_then(|known| ValidationSource::parse(&known.split));
    if params.model_kind == ModelKind::Tree
        || known_source == Some(ValidationSource::File)
        || known.as_ref().is_some_and(|known| known.alternative.is_some())
    {
        return Ok(model);
    }
    let is_known_by_blocks = known_source == Some(ValidationSource::Folds(CvStrategy::Blocks));
    let fold_count = params.cart.folds.unwrap_or(DEFAULT_MODEL_FOLD_COUNT);
    let folds = match &known_source {
        // A score from folds shows which strategy the fit selected.
        Some(ValidationSource::Folds(_)) => {
            match Folds::new(data, fold_count, params.cart.split.clone(), params.seed)? {
                Some(folds) if is_known_by_blocks => {
                    folds.make_alternative(data, fold_count, params.seed)?
                }
                folds => folds,
            }
        }
        _ => Folds::select(data, fold_count, params)?,
    };
    let Some(folds) = folds else { return Ok(model) };
    let alternative_folds = folds.make_alternative(data, fold_count, params.seed)?;

    let round_count = model.trees().len() / params.trees_per_round();
    let score_on = |folds: Folds| {
        let matches_known = match known_source {
            Some(ValidationSource::OutOfBag) => folds.are_shuffled(),
            _ => is_known_by_blocks == (folds.strategy == CvStrategy::Blocks),
        };
        if let Some(known) = known.as_ref().filter(|_| matches_known) {
            return Ok(known.clone());
        }
        let runner = FoldRunner::from_folds(folds, params, get_max_fold_count(data));
        let progress =
            &Progress::new(on_progress, runner.count_training_rows() * model.trees().len());
        runner
            .run(params, data, |split| fit_fold(params, &split.train, round_count, None, progress))
            .map(|results| results.validation)
    };
    let mut validation = score_on(folds)?;
    let alternative = alternative_folds.map(score_on).transpose()?;
    validation.alternative = alternative.and_then(|it| it.to_split_score());
    training.validation = validation.score.is_finite().then_some(validation);
    Ok(model.with_training(training))
}

/// Scores one candidate of a search on `folds`.
///
/// Rows that score a candidate must not also stop it early, so each fold's fit holds out rows of its own.
pub(crate) fn cross_validate_candidate(
    params: &ResolvedParams,
    data: &Dataset,
    folds: &Folds,
    progress: &Progress,
) -> Result<FoldResults, Error> {
    let mut cart = Cart { folds: None, ..params.cart.clone() };
    if params.stops_early() {
        // The search has selected the strategy, so the inner fits need not repeat that.
        cart.split.get_or_insert_with(|| folds.strategy.clone());
    }
    let inner_params = ResolvedParams { cart, fold_count: None, ..params.clone() };
    let check_cancelled =
        |_| progress.check().map_or(ControlFlow::Break(()), ControlFlow::Continue);
    FoldRunner { folds: folds.clone(), first_index: 0 }.run(params, data, |split| {
        let model = fit(&inner_params, &split.train, None, &check_cancelled, None)?;
        progress.advance(split.train.row_count());
        Ok(model)
    })
}
