//! Hyperparameter search, fold strategies, metrics, calibration and permutation importance.

use std::collections::BTreeSet;

use tree_data::{Dataset, Labels};
use tree_model::Metric;
use tree_score::evaluate;
use tree_train::{Cart, CvStrategy, Grid, SelectionRule, Trial, permutation_importance};

use crate::data::{Random, create_numeric_dataset, create_unpruned_params, make_mixed_dataset};
use crate::validation::{get_validation, make_uniform_column, select_rows};

/// Asserts that each trial of a grid search has the validation score of a separate fit.
fn assert_trials_match_separate_fits(data: &Dataset, base_params: Cart, alpha: &str) {
    let grid = Grid::new(base_params)
        .add_parameter("max-depth", ["2", "5", "none"])
        .add_parameter("min-samples-split", ["2", "0.1"])
        .add_parameter("min-samples-leaf", [1, 6])
        .add_parameter("max-leaf-nodes", ["none", "9"])
        .add_parameter("fill", ["learn", "median"])
        .add_parameter("ccp-alpha", ["0", alpha]);
    let result = grid.search(data).unwrap();
    assert_eq!(result.trials.len(), 96);
    assert!(result.trials.is_sorted_by_key(|trial| -result.metric.sign() * trial.score));
    for trial in &result.trials {
        let model = trial.cart.fit(data).unwrap();
        let expected = get_validation(&model);
        assert!((trial.score - expected.score).abs() < 1e-9, "{:?}", trial.values);
        assert!(
            (trial.standard_error - expected.standard_error).abs() < 1e-9,
            "{:?}",
            trial.values
        );
    }
}

#[test]
fn grid_search_with_tree_reuse_matches_separate_fits() {
    assert_trials_match_separate_fits(&make_mixed_dataset(0, 300, 3), Cart::new(), "0.01");
    let auc_params = Cart::new().metric(Metric::RocAuc).max_features(4);
    assert_trials_match_separate_fits(&make_mixed_dataset(1, 300, 2), auc_params, "0.01");
    let weights = (0..300).map(|row| 0.5 + f64::from(row % 7)).collect();
    let weighted = make_mixed_dataset(2, 300, 0).with_weights(weights).unwrap();
    assert_trials_match_separate_fits(&weighted, Cart::new().split(CvStrategy::Time), "20");
}

fn run_random_search(data: &Dataset, base_params: Cart) -> Vec<Trial> {
    let grid = Grid::new(base_params)
        .add_parameter("max-depth", 1..20)
        .add_parameter("min-samples-leaf", 1..50);
    grid.random(30).search(data).unwrap().trials
}

#[test]
fn random_search_samples_distinct_candidates_and_applies_selection_rule() {
    let data = make_mixed_dataset(3, 400, 2);
    let collect_candidates = |trials: &[Trial]| -> BTreeSet<_> {
        trials.iter().map(|trial| trial.values.clone()).collect()
    };
    let trials = run_random_search(&data, Cart::new());
    let reseeded_trials = run_random_search(&data, Cart::new().seed(1));
    assert_eq!(collect_candidates(&trials).len(), 30);
    assert_ne!(collect_candidates(&trials), collect_candidates(&reseeded_trials));

    let min_score = trials[0].score - trials[0].standard_error;
    let one_se_trials = run_random_search(&data, Cart::new().rule(SelectionRule::OneStandardError));
    let eligible_trials = one_se_trials.iter().filter(|trial| trial.score >= min_score);
    assert_eq!(
        eligible_trials.map(|trial| trial.mean_leaf_count).reduce(f64::min),
        Some(one_se_trials[0].mean_leaf_count)
    );
}

/// Returns the mean score of separate fits on 3 folds. RMSE is averaged as a squared error.
fn compute_mean_fold_score(
    params: &Cart,
    data: &Dataset,
    metric: Metric,
    is_train_row: fn(usize, usize) -> bool,
    is_test_row: fn(usize, usize) -> bool,
) -> f64 {
    let exponent = if metric == Metric::Rmse { 2.0 } else { 1.0 };
    let mut sum = 0.0;
    for fold in 0..3 {
        let train_set =
            select_rows(data, (0..data.row_count()).filter(|&row| is_train_row(row, fold)));
        let test_set =
            select_rows(data, (0..data.row_count()).filter(|&row| is_test_row(row, fold)));
        let model = params.fit(&train_set).unwrap();
        sum += evaluate(&model, &test_set).unwrap().score(metric).powf(exponent);
    }
    (sum / 3.0).powf(1.0 / exponent)
}

#[test]
fn time_and_group_fold_scores_match_separate_fits_for_every_metric() {
    for &metric in Metric::ALL.iter().filter(|&&metric| metric != Metric::WeightedAccuracy) {
        let class_count = if metric.is_classification() { 3 } else { 0 };
        let groups = (0..600).map(|row| row % 3);
        let data = make_mixed_dataset(5, 600, class_count).with_groups(groups).unwrap();
        let params = if metric.is_classification() {
            let class_weight = if metric == Metric::Cost { "none" } else { "balanced" };
            create_unpruned_params()
                .max_depth(3)
                .smoothing(0.5)
                .set("class-weight", class_weight)
                .unwrap()
        } else {
            create_unpruned_params().max_depth(3).winsorize_target(0.1)
        };
        let time_score = compute_mean_fold_score(
            &params,
            &data,
            metric,
            |row, fold| row / 150 <= fold,
            |row, fold| row / 150 == fold + 1,
        );
        let group_score = compute_mean_fold_score(
            &params,
            &data,
            metric,
            |row, fold| row % 3 != fold,
            |row, fold| row % 3 == fold,
        );
        for (strategy, expected) in
            [(CvStrategy::Time, time_score), (CvStrategy::Group("g".into()), group_score)]
        {
            let model = params.clone().metric(metric).folds(3).split(strategy).fit(&data).unwrap();
            // Balanced accuracy pools recall over the folds, so it only approximates their mean.
            let tolerance = if metric == Metric::BalancedAccuracy { 0.02 } else { 1e-9 };
            assert!((get_validation(&model).score - expected).abs() < tolerance, "{metric:?}");
            let training_score = evaluate(&model, &data).unwrap().score(metric);
            assert!((model.training().unwrap().score.unwrap() - training_score).abs() < 1e-6);
        }
    }
}

#[test]
fn hold_out_split_is_stratified() {
    let data =
        create_numeric_dataset(&[&[0.0; 1000]], Labels::classes((0..1000).map(|row| row < 100)));
    let model = create_unpruned_params().split(CvStrategy::HoldOut(0.2)).fit(&data).unwrap();
    let validation = get_validation(&model);
    assert_eq!(validation.fold_count, 1);
    assert_eq!(validation.score, 0.9);
    assert!((validation.standard_error - (0.9 * 0.1 / 200_f64).sqrt()).abs() < 1e-12);
}

#[test]
fn pruning_uses_requested_metric_and_selection_rule() {
    let data = make_mixed_dataset(8, 1500, 2);
    for metric in [Metric::Accuracy, Metric::F1, Metric::RocAuc, Metric::LogLoss, Metric::Brier] {
        let fit_model = |rule| Cart::new().metric(metric).rule(rule).fit(&data).unwrap();
        let best_model = fit_model(SelectionRule::Best);
        let one_se_model = fit_model(SelectionRule::OneStandardError);
        let validation = get_validation(&best_model);
        let signed_scores = validation.curve.iter().map(|point| metric.sign() * point.score);
        let max_signed_score = signed_scores.fold(f64::MIN, f64::max);
        assert!((metric.sign() * validation.score - max_signed_score).abs() < 1e-12, "{metric:?}");
        assert!((2..=best_model.tree().leaves()).contains(&one_se_model.tree().leaves()));
        assert!(best_model.tree().leaves() < 60);
    }
}

#[test]
fn calibration_reduces_log_loss_of_overfitted_tree() {
    let data = make_mixed_dataset(0, 2000, 2);
    let train_set = select_rows(&data, 0..1000);
    let test_set = select_rows(&data, 1000..2000);
    let compute_log_loss = |method| {
        let model =
            create_unpruned_params().set("calibrate", method).unwrap().fit(&train_set).unwrap();
        evaluate(&model, &test_set).unwrap().score(Metric::LogLoss)
    };
    assert!(compute_log_loss("none") > 2.0);
    assert!(compute_log_loss("sigmoid") < 0.6);
    assert!(compute_log_loss("isotonic") < 0.6);
}

#[test]
fn permutation_importance_matches_expected_accuracy_decrease() {
    let mut rng = Random::new(0);
    let x = make_uniform_column(&mut rng, 4000);
    let noise = make_uniform_column(&mut rng, 4000);
    let data = create_numeric_dataset(&[&noise, &x], Labels::classes(x.iter().map(|&x| x < 0.25)));
    let model = create_unpruned_params().fit(&data).unwrap();
    let importance = permutation_importance(&model, &data, Metric::Accuracy, 10, 0).unwrap();
    assert_eq!(importance[0].mean, 0.0);
    assert_eq!(importance[0].standard_deviation, 0.0);
    // With `x` permuted, a row is misclassified with probability 2 × 1/4 × 3/4.
    assert!((importance[1].mean - 0.375).abs() < 0.02);
    assert!(importance[1].standard_deviation > 0.0);
}
