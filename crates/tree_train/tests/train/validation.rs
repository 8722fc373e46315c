//! Cross-validation: its scores, its selection of a subtree and its selection of a fold strategy.

use std::ops::ControlFlow;
use std::sync::Mutex;

use tree_data::{Dataset, Labels};
use tree_model::{Model, Risk, ValidationResult};
use tree_score::evaluate;
use tree_train::{Cart, CvStrategy, Error};

use crate::data::{Random, create_numeric_dataset, create_unpruned_params, make_mixed_dataset};

pub fn get_validation(model: &Model) -> &ValidationResult {
    model.training().unwrap().validation.as_ref().unwrap()
}

pub fn select_rows(data: &Dataset, row_indices: impl IntoIterator<Item = usize>) -> Dataset {
    data.select(&Vec::from_iter(row_indices)).unwrap()
}

pub fn make_uniform_column(rng: &mut Random, row_count: usize) -> Vec<f32> {
    (0..row_count).map(|_| rng.uniform() as f32).collect()
}

/// Returns an AR(1) series. A `coefficient` of 0 gives white noise, and 1 gives a random walk.
pub fn make_autoregressive_column(
    rng: &mut Random,
    row_count: usize,
    coefficient: f64,
) -> Vec<f32> {
    let mut state = 0.0;
    let next_value = || {
        state = state * coefficient + rng.uniform() - 0.5;
        state as f32
    };
    std::iter::repeat_with(next_value).take(row_count).collect()
}

#[test]
fn leave_one_out_score_matches_separate_fits() {
    for (class_count, alpha) in [(3, 0.0), (2, 0.021), (0, 30.0)] {
        let data = make_mixed_dataset(7, 60, class_count);
        let params = Cart::new().ccp_alpha(alpha);
        let score_row = |test_row: usize| {
            let train_set = select_rows(&data, (0..60).filter(|&row| row != test_row));
            let model = params.fit(&train_set).unwrap();
            evaluate(&model, &select_rows(&data, [test_row])).unwrap().default_score()
        };
        // The accuracy of one row is 0 or 1, so squaring does not change it.
        let mean_square = (0..60).map(|row| score_row(row).powi(2)).sum::<f64>() / 60.0;
        let expected = if class_count == 0 { mean_square.sqrt() } else { mean_square };
        let model = params.clone().folds(60).fit(&data).unwrap();
        let error = get_validation(&model).score - expected;
        assert!(error.abs() < 1e-5 * expected, "{class_count} classes");
        assert_eq!(model.tree(), params.fit(&data).unwrap().tree());
    }
}

#[test]
fn default_selects_smallest_tree_within_one_standard_error() {
    for seed in 0..6 {
        let model = Cart::new().fit(&make_mixed_dataset(seed, 500, 3)).unwrap();
        let ValidationResult { curve, score, risk, .. } = get_validation(&model);
        let best = curve.iter().max_by(|a, b| a.score.total_cmp(&b.score)).unwrap();
        let expected =
            curve.iter().rfind(|point| point.score >= best.score - best.standard_error).unwrap();
        assert_eq!(model.tree().leaves(), expected.leaf_count);
        assert_eq!(*score, expected.score);
        assert_eq!(*risk, Risk::Errors);
        let binomial_standard_error = (best.score * (1.0 - best.score) / 500.0).sqrt();
        assert!((best.standard_error - binomial_standard_error).abs() < 1e-12);
    }
}

#[test]
fn recorded_training_and_baseline_scores_match_evaluation() {
    for class_count in [0, 4] {
        let data = make_mixed_dataset(3, 400, class_count);
        let model = Cart::new().fit(&data).unwrap();
        let constant_model = create_unpruned_params().max_depth(0).fit(&data).unwrap();
        let metadata = model.training().unwrap();
        for (model, recorded_score) in
            [(&model, metadata.score.unwrap()), (&constant_model, metadata.baseline.unwrap())]
        {
            let score = evaluate(model, &data).unwrap().default_score();
            assert!((score - recorded_score).abs() < 1e-6 * recorded_score);
        }
    }
}

#[test]
fn pruning_keeps_splits_that_rank_rare_class() {
    let mut rng = Random::new(0);
    let x = make_uniform_column(&mut rng, 10_000);
    let noise = make_uniform_column(&mut rng, 10_000);
    let labels =
        Labels::classes(x.iter().map(|&x| rng.uniform() < if x > 0.9 { 0.08 } else { 0.002 }));
    let model = Cart::new().fit(&create_numeric_dataset(&[&noise, &x], labels)).unwrap();
    assert!(model.predict_values(&[0.5, 0.95])[1] > 10.0 * model.predict_values(&[0.5, 0.5])[1]);
    assert!(model.tree().leaves() < 10);
}

#[test]
fn random_labels_are_pruned_to_single_leaf() {
    let mut rng = Random::new(1);
    let x = make_uniform_column(&mut rng, 2000);
    let labels = Labels::classes(x.iter().map(|_| rng.next_index(3) == 0));
    let model = Cart::new().fit(&create_numeric_dataset(&[&x], labels)).unwrap();
    assert_eq!(model.tree().leaves(), 1);
}

/// Returns 5 features, of which `random_walk_count` are random walks and the rest are white noise.
/// The label is independent of them, and constant over runs of 100 rows.
fn make_sensor_log(seed: u64, random_walk_count: usize) -> Dataset {
    let mut rng = Random::new(seed);
    let columns: [Vec<f32>; 5] = std::array::from_fn(|index| {
        let coefficient = if index < random_walk_count { 1.0 } else { 0.0 };
        make_autoregressive_column(&mut rng, 6000, coefficient)
    });
    let run_labels: Vec<usize> = (0..60).map(|_| rng.next_index(2)).collect();
    let labels = Labels::classes((0..6000).map(|row| run_labels[row / 100]));
    create_numeric_dataset(&columns.each_ref().map(Vec::as_slice), labels)
}

#[test]
fn default_folds_avoid_leakage_between_autocorrelated_rows() {
    for seed in 0..3 {
        let data = make_sensor_log(seed, 5);
        let shuffled_model = Cart::new().split(CvStrategy::Random).fit(&data).unwrap();
        assert!(get_validation(&shuffled_model).score > 0.9);
        let default_score = get_validation(&Cart::new().fit(&data).unwrap()).score;
        assert!(default_score < 0.7, "{default_score}");
        let single_walk_model = Cart::new().fit(&make_sensor_log(seed, 1)).unwrap();
        assert_eq!(get_validation(&single_walk_model).split, "blocks");
    }
}

#[test]
fn sorted_independent_rows_use_shuffled_folds() {
    for class_count in [0, 2, 6] {
        let data = make_mixed_dataset(10, 3000, class_count);
        let sort_keys: [&dyn Fn(usize) -> f64; 3] =
            [&|row| row as f64, &|row| data.labels().get(row), &|row| data.features().row(row)[0]];
        for get_key in sort_keys {
            let mut row_indices: Vec<usize> = (0..data.row_count()).collect();
            row_indices.sort_by(|&a, &b| get_key(a).total_cmp(&get_key(b)));
            let model = Cart::new().max_depth(2).fit(&select_rows(&data, row_indices)).unwrap();
            assert_eq!(get_validation(&model).split, "random", "{class_count} classes");
        }
    }
}

#[test]
fn block_folds_never_hold_out_entire_class_of_sorted_data() {
    let x: Vec<f32> = (0..1000_u16).map(|row| f32::from(row / 50)).collect();
    let data = create_numeric_dataset(&[&x], Labels::classes((0..1000).map(|row| row / 50)));
    let model = Cart::new().split(CvStrategy::Blocks).fit(&data).unwrap();
    assert_eq!(get_validation(&model).score, 1.0);
}

#[test]
fn progress_callback_reaches_one_and_can_cancel() {
    let data = make_mixed_dataset(0, 5000, 2);
    let fractions = Mutex::new(Vec::new());
    let record_progress = |fraction| {
        fractions.lock().unwrap().push(fraction);
        ControlFlow::Continue(())
    };
    Cart::new().fit_with_progress(&data, record_progress).unwrap();
    let fractions = fractions.into_inner().unwrap();
    assert!(fractions.len() > 20);
    assert_eq!(fractions.into_iter().reduce(f64::max), Some(1.0));

    let result = Cart::new().fit_with_progress(&data, |_| ControlFlow::Break(()));
    assert!(matches!(result, Err(Error::Cancelled)));
}
