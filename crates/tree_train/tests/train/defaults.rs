//! The choices that training makes, and the scores that it records, with default options.

use std::ops::ControlFlow;

use tree_data::{Column, Dataset, Labels};
use tree_model::{Metric, Model};
use tree_score::evaluate;
use tree_train::{Cart, ClassWeight, CvStrategy, MonotonicDirection, SelectionRule};

use crate::data::{
    Random, create_dataset, create_numeric_dataset, create_unpruned_params, make_mixed_dataset,
};
use crate::validation::{
    get_validation, make_autoregressive_column, make_uniform_column, select_rows,
};

fn fit_and_score(params: &Cart, data: &Dataset) -> Model {
    let model = params.fit(data).unwrap();
    params.with_held_out_score(model, data, |_| ControlFlow::Continue(())).unwrap()
}

fn make_channels(rng: &mut Random, row_count: usize, coefficient: f64) -> [Vec<f32>; 3] {
    std::array::from_fn(|_| make_autoregressive_column(rng, row_count, coefficient))
}

/// Returns the even and the odd rows of `data`.
fn split_by_parity(data: &Dataset) -> [Dataset; 2] {
    [0, 1].map(|first_row| select_rows(data, (first_row..data.row_count()).step_by(2)))
}

/// Returns a log whose label is the sign of the first feature, except in rng runs of 50 rows.
/// A large tree can memorize those runs through the other features, which are rng walks.
fn make_drifting_log(row_count: usize) -> Dataset {
    let mut rng = Random::new(3);
    let [signal, ..] = make_channels(&mut rng, row_count, 0.99);
    let [first, second, third] = make_channels(&mut rng, row_count, 1.0);
    let is_flipped: Vec<bool> = (0..row_count / 50).map(|_| rng.next_index(8) == 0).collect();
    let labels = (0..row_count).map(|row| (signal[row] > 0.0) != is_flipped[row / 50]);
    create_numeric_dataset(&[&signal, &first, &second, &third], Labels::classes(labels))
}

#[test]
fn stationary_autocorrelated_data_keeps_model_of_shuffled_folds() {
    let [x, y, z] = make_channels(&mut Random::new(0), 6000, 0.97);
    let labels = Labels::classes((0..6000).map(|row| x[row] + y[row] > z[row]));
    let data = create_numeric_dataset(&[&x, &y, &z], labels);
    for params in [Cart::new(), Cart::boost().learning_rate(0.5), Cart::forest().trees(10)] {
        let model = fit_and_score(&params, &data);
        assert_eq!(
            model.trees(),
            params.clone().split(CvStrategy::Random).fit(&data).unwrap().trees()
        );
        let validation = get_validation(&model);
        let blocks = validation.alternative.as_ref().unwrap();
        assert_eq!(blocks.split, "blocks");
        assert!(blocks.score > 0.8 && validation.score > 0.8, "{validation:?}");
    }
}

#[test]
fn block_folds_prevent_overfitting_on_drifting_data() {
    let log = make_drifting_log(12_000);
    let train_set = select_rows(&log, 0..6000);
    let test_set = select_rows(&log, 6000..12_000);
    let compute_test_score = |model: &Model| evaluate(model, &test_set).unwrap().default_score();
    let model = Cart::new().fit(&train_set).unwrap();
    let shuffled = Cart::new().split(CvStrategy::Random).fit(&train_set).unwrap();
    assert!(compute_test_score(&model) > compute_test_score(&shuffled) + 0.05);
    assert_eq!(get_validation(&shuffled).alternative, None);

    for (params, shuffled_split) in
        [(Cart::new(), "random"), (Cart::forest().trees(10), "out-of-bag")]
    {
        let model = fit_and_score(&params, &train_set);
        let validation = get_validation(&model);
        assert_eq!(validation.split, "blocks");
        assert_eq!(validation.alternative.as_ref().unwrap().split, shuffled_split);
        assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
    }
}

#[test]
fn independent_rows_have_no_alternative_score() {
    for params in [Cart::new(), Cart::forest().trees(5), Cart::boost().trees(5)] {
        assert_eq!(
            get_validation(&fit_and_score(&params, &make_mixed_dataset(0, 500, 2))).alternative,
            None
        );
    }
}

#[test]
fn large_noiseless_dataset_selects_best_scoring_subtree() {
    let [x, y, z] = make_channels(&mut Random::new(1), 6000, 0.0);
    let data = create_numeric_dataset(
        &[&x, &y, &z],
        Labels::classes((0..6000).map(|row| x[row] + y[row] > z[row])),
    );
    let count_leaves = |params: Cart| params.fit(&data).unwrap().leaf_count();
    assert_eq!(count_leaves(Cart::new()), count_leaves(Cart::new().rule(SelectionRule::Best)));
    assert!(
        count_leaves(Cart::new()) > count_leaves(Cart::new().rule(SelectionRule::OneStandardError))
    );
}

#[test]
fn imbalanced_class_metrics_match_separate_fits() {
    let mut rng = Random::new(2);
    let x = make_uniform_column(&mut rng, 900);
    let labels = Labels::classes(x.iter().map(|&x| rng.uniform() < f64::from(x * x * x * x)));
    let data =
        create_numeric_dataset(&[&x], labels).with_groups((0..900).map(|row| row % 2)).unwrap();
    let halves = split_by_parity(&data);
    for params in
        [create_unpruned_params().max_depth(3), Cart::forest().trees(5), Cart::boost().trees(20)]
    {
        let model = params.clone().split(CvStrategy::Group("parity".into())).fit(&data).unwrap();
        let mut expected_auc = 0.0;
        let mut confusion = [[0.0; 2]; 2];
        for half in [0, 1] {
            let fold_model = params.fit(&halves[1 - half]).unwrap();
            let evaluation = evaluate(&fold_model, &halves[half]).unwrap();
            expected_auc += evaluation.score(Metric::RocAuc) / 2.0;
            for prediction in evaluation.labeled_predictions() {
                confusion[prediction.label as usize][prediction.class] += 1.0;
            }
        }
        let recalls =
            [0, 1].map(|class| confusion[class][class] / confusion[class].iter().sum::<f64>());
        let validation = get_validation(&model);
        assert!((validation.roc_auc.unwrap() - expected_auc).abs() < 1e-9);
        let mean_recall = f64::midpoint(recalls[0], recalls[1]);
        assert!((validation.balanced_accuracy.unwrap() - mean_recall).abs() < 1e-9);
    }
    for params in [Cart::new(), Cart::forest().trees(20)] {
        assert!(get_validation(&params.fit(&data).unwrap()).roc_auc.unwrap() > 0.7);
        assert_eq!(
            get_validation(&params.fit(&make_mixed_dataset(0, 500, 2)).unwrap()).roc_auc,
            None
        );
    }
}

#[test]
fn model_beats_baseline_only_with_informative_feature() {
    let [x, noise, _] = make_channels(&mut Random::new(4), 1000, 0.0);
    for (source, expected) in [(&x, true), (&noise, false)] {
        let classes = Labels::classes(source.iter().map(|&value| value > 0.2));
        for labels in [classes, Labels::numbers(source)] {
            for params in [Cart::new(), Cart::forest().trees(10)] {
                let model = params.fit(&create_numeric_dataset(&[&x], labels.clone())).unwrap();
                assert_eq!(model.training().unwrap().is_better_than_baseline(), Some(expected));
            }
        }
    }
}

#[test]
fn degenerate_tree_deepens_only_while_validation_loss_decreases() {
    let x: Vec<f32> = (0..3000_u16).map(f32::from).collect();
    let params = Cart::new().split(CvStrategy::Random).folds(3);
    let cyclic_model = params
        .fit(&create_numeric_dataset(&[&x], Labels::classes((0..3000).map(|row| row % 1000))))
        .unwrap();
    assert_eq!(cyclic_model.leaf_count(), 1);
    assert!(get_validation(&cyclic_model).curve[0].depth.unwrap() <= 128);

    let striped_model = params
        .fit(&create_numeric_dataset(&[&x], Labels::classes((0..3000).map(|row| row / 10 % 2))))
        .unwrap();
    assert!(striped_model.max_depth() > 128);
    assert!(striped_model.training().unwrap().score.unwrap() > 0.95);
}

#[test]
fn multiclass_brier_score_matches_separate_fits() {
    let data = make_mixed_dataset(1, 400, 40).with_groups((0..400).map(|row| row % 2)).unwrap();
    let halves = split_by_parity(&data);
    let params = create_unpruned_params().max_depth(3).metric(Metric::Brier);
    let score_half = |half: usize| {
        evaluate(&params.fit(&halves[1 - half]).unwrap(), &halves[half])
            .unwrap()
            .score(Metric::Brier)
    };
    let expected = f64::midpoint(score_half(0), score_half(1));
    let model = params.clone().split(CvStrategy::Group("parity".into())).fit(&data).unwrap();
    assert!((get_validation(&model).score - expected).abs() < 1e-6);
}

#[test]
fn default_boosting_round_count_is_valid_for_many_classes() {
    let x: Vec<f32> = (0..1001_u16).map(f32::from).collect();
    let data = create_numeric_dataset(&[&x], Labels::classes(0..1001));
    Cart::boost().validate_for(&data).unwrap();
    let error = Cart::boost().trees(1000).validate_for(&data).unwrap_err().to_string();
    assert!(error.contains("at most 999") && error.contains("1001 classes"), "{error}");
}

#[test]
fn max_depth_disables_default_leaf_limit_of_boosting() {
    let data = make_mixed_dataset(0, 5000, 0);
    let count_leaves = |params: Cart| params.trees(1).fit(&data).unwrap().leaf_count();
    assert_eq!(count_leaves(Cart::boost()), 31);
    assert!(count_leaves(Cart::boost().max_depth(8)) > 31);
}

#[test]
fn options_match_normalized_column_and_class_names() {
    let values: Vec<f32> = (0..40_u8).map(f32::from).collect();
    let columns = ["Body Mass (g)", "a_b", "a-b"].map(|name| Column::f32(name, values.clone()));
    let data = create_dataset(columns.into(), Labels::classes((0..40).map(|row| row / 20)));
    let fit_monotonic = |column: &str| {
        create_unpruned_params().monotonic(column, MonotonicDirection::Increasing).fit(&data)
    };
    assert_eq!(
        fit_monotonic("body_mass_g").unwrap().trees(),
        fit_monotonic("Body Mass (g)").unwrap().trees()
    );
    fit_monotonic("a-b").unwrap();
    assert!(fit_monotonic("A B").unwrap_err().to_string().contains("ambiguous"));
    assert!(fit_monotonic("mass").unwrap_err().to_string().contains("there is no feature"));
    create_unpruned_params()
        .class_weight(ClassWeight::Class("1.0".into(), 2.0))
        .fit(&data)
        .unwrap();
}
