//! Fits one tree: preprocess, grow, cross-validate, prune, calibrate, and record the scores.

use rayon::prelude::*;
use tree_data::Dataset;
use tree_model::{DecisionRule, Metric, Model, Risk, ValidationResult, depths};
use tree_score::loss_to_score;

use crate::Error;
use crate::config::{Cart, Criterion, CvStrategy, Prune, Pruning, ResolvedParams};
use crate::grow::TrainingTree;
use crate::grow::{FittedTree, TreeLearner};
use crate::preprocess::{FeatureStorage, drop_zero_weight_rows};
use crate::progress::{Progress, ProgressCallback};
use crate::prune::{PruneTarget, compute_alphas, compute_risks, prune};
use crate::scoring::{MetricEvaluator, TrainingScores, make_metadata, record_imbalance_scores};
use crate::validate::{Calibrator, CrossValidation, Folds, ValidationSource, select_subtree};

/// The number of folds, of which the last is held out, for reduced-error pruning.
const DEFAULT_HOLD_OUT_FOLD_COUNT: usize = 4;
/// How much the depth limit rises each time that deeper levels would lower the held-out loss.
const DEPTH_LIMIT_FACTOR: usize = 8;

/// A tree that is pruned, with what cross-validation has found.
struct PrunedTree {
    fitted: FittedTree,
    validation: Option<ValidationResult>,
    calibrator: Option<Calibrator>,
}

pub(super) fn fit(cart: &Cart, data: &Dataset, callback: ProgressCallback) -> Result<Model, Error> {
    let params = &cart.resolve(data)?;
    let data = &*drop_zero_weight_rows(data, params)?;
    if params.pruning == Pruning::Validation {
        return fit_with_hold_out(params, data, callback);
    }
    let make_folds = |count| Folds::new(data, count, cart.split.clone(), params.seed);
    let (folds, storage) = rayon::join(
        || params.fold_count.map_or(Ok(None), make_folds),
        || FeatureStorage::new(data, params),
    );
    let folds = folds?;
    let (preprocessor, storage) = storage?;
    let block_folds = folds.as_ref().map_or(Ok(None), |it| it.make_block_folds(data, params))?;
    let fold_row_count: usize =
        folds.iter().chain(&block_folds).map(Folds::count_training_rows).sum();
    let progress = &Progress::new(callback, data.row_count() + fold_row_count);
    let learner = TreeLearner { data, params, preprocessor: &preprocessor, progress };
    let pruned = match &folds {
        Some(folds) => {
            let cross_validation = CrossValidation { learner, storage: &storage, folds };
            grow_cross_validated(cross_validation, block_folds.as_ref())?
        }
        None => grow_unvalidated(learner, storage)?,
    };
    build_model(pruned, learner)
}

fn grow_unvalidated(learner: TreeLearner, storage: FeatureStorage) -> Result<PrunedTree, Error> {
    let rows: Vec<usize> = (0..learner.data.row_count()).collect();
    let mut fitted = learner.grow(&rows, storage)?;
    if let Pruning::Alpha(alpha @ f64::MIN_POSITIVE..) = learner.params.pruning {
        let alphas = compute_alphas(&fitted.tree, Risk::Impurity, &learner.params.target);
        fitted.tree = fitted.tree.prune_where(|node| alphas[node] > alpha);
    }
    Ok(PrunedTree { fitted, validation: None, calibrator: None })
}

/// Grows a tree on all rows, and prunes it by cross-validation.
///
/// A chain of splits that each separate a few rows takes quadratic time, and is usually pruned away.
/// So growth has a depth limit, which rises only while the deepest levels lower the held-out loss.
fn grow_cross_validated(
    cross_validation: CrossValidation,
    block_folds: Option<&Folds>,
) -> Result<PrunedTree, Error> {
    let rows: Vec<usize> = (0..cross_validation.learner.data.row_count()).collect();
    let mut params = cross_validation.learner.params.clone();
    loop {
        let learner = TreeLearner { params: &params, ..cross_validation.learner };
        let cross_validation = CrossValidation { learner, ..cross_validation };
        let mut fitted = learner.grow(&rows, cross_validation.storage.clone())?;
        let selection = select_subtree(&fitted.tree, cross_validation, block_folds)?;
        if let Some(limit) = params.depth_limit
            && selection.gains_from_depth
            && depths(&fitted.tree.nodes).contains(&limit)
        {
            learner.progress.restart();
            params.depth_limit = Some(limit * DEPTH_LIMIT_FACTOR);
            continue;
        }
        if let Some(alphas) = &selection.node_alphas {
            fitted.tree = fitted.tree.prune_where(|node| alphas[node] > selection.validation.alpha);
        }
        let selected_folds = CrossValidation { folds: selection.folds, ..cross_validation };
        let calibrate = |method| Calibrator::cross_validate(method, selected_folds, &selection);
        let calibrator = params.cart.calibrate.map(calibrate).transpose()?;
        return Ok(PrunedTree { fitted, validation: Some(selection.validation), calibrator });
    }
}

/// Folds preprocessing, smoothing and calibration into the tree, and attaches its scores.
fn build_model(pruned: PrunedTree, learner: TreeLearner) -> Result<Model, Error> {
    const MIN_NODES_PER_TASK: usize = 1 << 12;
    let TreeLearner { data, params, preprocessor, .. } = learner;
    let PrunedTree { fitted: FittedTree { mut tree, columns }, validation, calibrator } = pruned;
    let known_scores = score_by_statistics(&tree, learner).filter(|_| calibrator.is_none());
    let nodes = tree.nodes.par_iter_mut().with_min_len(MIN_NODES_PER_TASK);
    nodes
        .filter_map(|node| node.split.as_mut())
        .for_each(|split| columns[split.feature as usize].map_to_raw_feature(split));
    params.check_value_count(tree.nodes.len())?;
    let tree = tree.into_tree(&params.target, params.smoothing(), |probabilities| {
        if let (Some(calibrator), [negative, positive]) = (&calibrator, probabilities) {
            *positive = calibrator.calibrate(*positive);
            *negative = 1.0 - *positive;
        }
    });
    let model = Model::new(preprocessor.make_schema(&params.target), tree)?;
    let scores = known_scores.map_or_else(|| TrainingScores::evaluate(&model, data, params), Ok)?;
    Ok(model.with_training(make_metadata(params, data.row_count(), scores, validation)))
}

/// Computes the training scores from node statistics, which saves predicting every row. Returns `None`
/// unless those statistics describe the final predictions under the fit's metric.
fn score_by_statistics(tree: &TrainingTree, learner: TreeLearner) -> Option<TrainingScores> {
    let ResolvedParams { metric, criterion, cart, target, .. } = learner.params;
    let predicts_node_statistics = cart.monotonic.is_empty()
        && cart.winsorize_target.is_none()
        && cart.class_weight.is_empty()
        && target.decision == DecisionRule::Argmax
        && learner.preprocessor.target_encoded_features.is_empty();
    let risk = match (metric, criterion) {
        _ if !predicts_node_statistics => return None,
        (Metric::Accuracy, _) => Risk::Errors,
        (Metric::Rmse, Criterion::SquaredError) | (Metric::Mae, Criterion::AbsoluteError) => {
            Risk::Impurity
        }
        _ => return None,
    };
    let risks = compute_risks(tree, risk, target);
    let total_weight = tree.nodes[0].stats?.weight;
    let leaves = tree.nodes.iter().zip(&risks).filter(|(node, _)| node.split.is_none());
    let leaf_risk: f64 = leaves.map(|(_, risk)| risk).sum();
    Some(TrainingScores {
        score: loss_to_score(*metric, leaf_risk / total_weight),
        baseline: loss_to_score(*metric, risks[0] / total_weight),
    })
}

/// Holds out the last fold of `data` for reduced-error pruning.
fn fit_with_hold_out(
    params: &ResolvedParams,
    data: &Dataset,
    callback: ProgressCallback,
) -> Result<Model, Error> {
    let fold_count = params.cart.folds.unwrap_or(DEFAULT_HOLD_OUT_FOLD_COUNT);
    let folds = Folds::select(data, fold_count, params)?.ok_or(Error::from_single_row())?;
    let split = folds.split_dataset(folds.count - 1, data)?;
    let strategy = match folds.strategy {
        CvStrategy::Random => CvStrategy::HoldOut(1.0 / folds.count as f64),
        strategy => strategy,
    };
    let source = ValidationSource::Folds(strategy);
    fit_with_validation(&params.cart, &split.train, &split.test, &source, callback)
}

/// Grows a tree on `train`, and does reduced-error pruning on `held_out`.
pub(super) fn fit_with_validation(
    cart: &Cart,
    train: &Dataset,
    held_out: &Dataset,
    source: &ValidationSource,
    callback: ProgressCallback,
) -> Result<Model, Error> {
    let cart = cart.clone().prune(Prune::Validation);
    let params = &cart.resolve(train)?;
    let unpruned_cart = Cart { prune: Some(Prune::None), folds: None, split: None, ..cart };
    let unpruned = fit(&unpruned_cart, train, callback)?;
    let model = prune(&unpruned, PruneTarget::ReducedError(held_out), None)?;

    let estimate = |data| MetricEvaluator::from_model(&model, data)?.estimate(&model, data);
    let scores = TrainingScores {
        score: estimate(train)?.score,
        baseline: unpruned.training().and_then(|training| training.baseline).unwrap_or(f64::NAN),
    };
    let mut validation = ValidationResult::new(source.to_string(), 1, estimate(held_out)?);
    let evaluation = tree_score::evaluate(&model, held_out)?;
    record_imbalance_scores(train, params, &evaluation, &mut validation);
    Ok(model.with_training(make_metadata(params, train.row_count(), scores, Some(validation))))
}
