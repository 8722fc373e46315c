//! Forests, extra trees and binning, and the properties that all ensembles share. The `brute_force`
//! module checks that their splits are optimal.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use tree_data::{Column, Dataset, Labels};
use tree_model::{Model, Side, Split, SplitCondition};
use tree_score::evaluate;
use tree_train::{
    Cart, Criterion, CvStrategy, Grid, MonotonicDirection, Voting, impurity_importance,
    permutation_importance,
};

use crate::data::{
    Random, create_dataset, create_numeric_dataset, create_unpruned_params, extract_tree,
    group_rows_by_node, make_mixed_dataset,
};

/// Returns the distinct thresholds of `model` in ascending order.
fn collect_thresholds(model: &Model) -> Vec<f64> {
    let get_threshold = |split: &Split| match split.test {
        SplitCondition::LessEqual(threshold) => Some(threshold),
        SplitCondition::InSet(_) => None,
    };
    let mut thresholds: Vec<f64> = model.splits().filter_map(get_threshold).collect();
    thresholds.sort_by(f64::total_cmp);
    thresholds.dedup();
    thresholds
}

fn split_in_halves(data: &Dataset) -> [Dataset; 2] {
    let half = data.row_count() / 2;
    [0..half, half..2 * half].map(|rows| data.select(&rows.collect::<Vec<_>>()).unwrap())
}

fn compute_score(model: &Model, data: &Dataset) -> f64 {
    evaluate(model, data).unwrap().default_score()
}

/// Checks that the weight of each node is the number of rows that the tree routes to it.
fn check_node_weights(tree: &Model, data: &Dataset, min_samples_leaf: usize) {
    for (node, (rows, _)) in tree.tree().nodes.iter().zip(group_rows_by_node(tree, data)) {
        assert_eq!(node.stats.unwrap().weight, rows.len() as f64);
        assert!(rows.len() >= min_samples_leaf);
    }
}

fn make_ensemble_params() -> [Cart; 3] {
    [Cart::forest().trees(20), Cart::extra_trees().trees(20), Cart::boost().trees(30)]
}

#[test]
fn forest_outperforms_a_tree_and_reports_accurate_scores() {
    for class_count in [0, 2, 5] {
        let [train, test] = split_in_halves(&make_mixed_dataset(3, 4000, class_count));
        let tree_score = compute_score(&create_unpruned_params().fit(&train).unwrap(), &test);
        for cart in [Cart::forest(), Cart::extra_trees().bootstrap(true)] {
            let model = cart.trees(40).fit(&train).unwrap();
            let test_score = compute_score(&model, &test);
            assert!(model.metric().sign() * (test_score - tree_score) > 0.0);
            let training = model.training().unwrap();
            assert!((training.score.unwrap() / compute_score(&model, &train) - 1.0).abs() < 1e-5);
            let out_of_bag = training.validation.as_ref().unwrap();
            assert_eq!(out_of_bag.split, "out-of-bag");
            assert!((out_of_bag.score - test_score).abs() < 4.0 * out_of_bag.standard_error);
        }
    }
}

#[test]
fn out_of_bag_score_uses_only_trees_that_omit_the_row() {
    // The targets are distinct, so a fully grown tree predicts one exactly if and only if it is in
    // bag.
    let mut random = Random::new(4);
    let x: Vec<f32> = (0..300).map(|_| random.uniform() as f32).collect();
    let y: Vec<f32> = (0..300).map(|_| random.uniform() as f32).collect();
    let model =
        Cart::forest().trees(5).fit(&create_numeric_dataset(&[&x], Labels::numbers(&y))).unwrap();
    let trees: Vec<Model> = (0..5).map(|index| extract_tree(&model, index)).collect();

    let mut squared_errors = Vec::new();
    for (&x, &y) in x.iter().zip(&y) {
        let errors = trees.iter().map(|tree| tree.predict_values(&[x.into()])[0] - f64::from(y));
        let oob_errors: Vec<f64> = errors.filter(|&error| error != 0.0).collect();
        if !oob_errors.is_empty() {
            squared_errors.push((oob_errors.iter().sum::<f64>() / oob_errors.len() as f64).powi(2));
        }
    }
    let expected = (squared_errors.iter().sum::<f64>() / squared_errors.len() as f64).sqrt();
    assert!((model.training().unwrap().validation.as_ref().unwrap().score - expected).abs() < 1e-6);
    // A row is out of bag for some tree with the probability 1 - 0.632^5.
    assert!((250..290).contains(&squared_errors.len()), "{} rows", squared_errors.len());
}

#[test]
fn max_samples_sets_the_sample_size_of_each_tree() {
    for (cart, row_count, expected) in [
        (Cart::forest(), 200, 200.0),
        (Cart::forest().max_samples(0.25), 200, 50.0),
        (Cart::extra_trees().max_samples(7), 200, 7.0),
        (Cart::forest().max_samples(0.1), 3, 1.0),
        (Cart::extra_trees().max_samples(0.1), 3, 1.0),
        (Cart::boost().max_samples(0.1), 3, 1.0),
    ] {
        let model = cart.trees(3).fit(&make_mixed_dataset(1, row_count, 2)).unwrap();
        let root_weights = model.trees().iter().map(|tree| tree.nodes[0].stats.unwrap().weight);
        assert_eq!(root_weights.collect::<Vec<_>>(), [expected; 3]);
    }
}

#[test]
fn stumps_that_sample_one_feature_use_different_features() {
    let data = make_mixed_dataset(2, 300, 2);
    for cart in make_ensemble_params() {
        let model = cart.max_depth(1).max_features(1).fit(&data).unwrap();
        let features: BTreeSet<u32> = model.splits().map(|split| split.feature).collect();
        assert!(features.len() >= 5, "{features:?}");
    }
}

#[test]
fn votes_are_quantized_and_sum_to_one() {
    let data = make_mixed_dataset(6, 500, 3);
    for (voting, expected_step) in [(Voting::Soft, 2_f64.powi(-20)), (Voting::Hard, 1.0)] {
        let model = Cart::forest().trees(10).max_depth(3).vote(voting).fit(&data).unwrap();
        assert_eq!(model.quantization_step(), Some(expected_step));
        for probabilities in (0..10).flat_map(|tree| model.leaf_values(tree)) {
            assert_eq!(probabilities.iter().sum::<f64>(), 1.0);
        }
    }
}

#[test]
fn extra_trees_draw_thresholds_uniformly() {
    let x: Vec<f32> = (0..40).map(|row| [0.0, 100.0][row % 2]).collect();
    let data = create_numeric_dataset(&[&x], Labels::classes(x.iter().map(|&x| x > 0.0)));
    let thresholds = collect_thresholds(&Cart::extra_trees().trees(200).fit(&data).unwrap());
    assert_eq!(thresholds.len(), 200);
    assert!(
        thresholds[0] < 5.0 && (40.0..60.0).contains(&thresholds[100]) && thresholds[199] > 95.0
    );
}

#[test]
fn extra_trees_route_rows_as_in_training() {
    for (class_count, max_bins) in [(0, 1000), (3, 1000), (2, 6)] {
        let data = make_mixed_dataset(8, 400, class_count);
        let model =
            Cart::extra_trees().trees(4).max_bins(max_bins).min_samples_leaf(2).fit(&data).unwrap();
        for index in 0..4 {
            check_node_weights(&extract_tree(&model, index), &data, 2);
        }
    }
}

#[test]
fn binned_trees_route_rows_as_in_training() {
    for max_bins in [2, 3, 5, 17, 100] {
        let data = make_mixed_dataset(max_bins as u64, 500, 3);
        for cart in [create_unpruned_params(), Cart::forest().trees(1).bootstrap(false)] {
            check_node_weights(
                &extract_tree(&cart.max_bins(max_bins).fit(&data).unwrap(), 0),
                &data,
                1,
            );
        }
    }
}

#[test]
fn one_bin_per_row_gives_the_exact_tree() {
    for (class_count, criterion) in [(0, Criterion::SquaredError), (4, Criterion::Entropy)] {
        let data = make_mixed_dataset(7, 600, class_count);
        let cart = create_unpruned_params().criterion(criterion);
        let expected = cart.fit(&data).unwrap();
        assert_eq!(cart.max_bins(600).fit(&data).unwrap().tree(), expected.tree());
    }
}

#[test]
fn bins_have_equal_row_counts() {
    // Half of the rows are 0 and fill one bin. The others are divided among four.
    let x: Vec<f32> = (0..800).map(|row| (row as f32 - 399.0).max(0.0).powi(2)).collect();
    let data = create_numeric_dataset(&[&x], Labels::numbers(&x));
    let count_left_rows =
        |&threshold: &f64| x.iter().filter(|&&x| f64::from(x) <= threshold).count();
    for cart in [create_unpruned_params(), Cart::forest().trees(5), Cart::boost().trees(5)] {
        let thresholds = collect_thresholds(&cart.max_bins(5).fit(&data).unwrap());
        assert_eq!(
            thresholds.iter().map(count_left_rows).collect::<Vec<_>>(),
            [400, 500, 600, 700]
        );
    }
}

#[test]
fn ensembles_satisfy_monotonic_constraints() {
    let directions =
        [(MonotonicDirection::Increasing, 1.0), (MonotonicDirection::Decreasing, -1.0)];
    for class_count in [0, 2] {
        let data = make_mixed_dataset(10, 800, class_count);
        for (direction, sign) in directions {
            for cart in make_ensemble_params() {
                let model = cart.monotonic("continuous", direction).fit(&data).unwrap();
                for mut row in (0..40).map(|row| data.features().row(row)) {
                    let scores = (-20..20).map(|step| {
                        row[0] = f64::from(step) / 5.0;
                        sign * model.predict_raw(&row).last().unwrap()
                    });
                    assert!(scores.is_sorted());
                }
            }
        }
    }
}

#[test]
fn ensembles_split_on_missingness_and_report_its_importance() {
    let mut random = Random::new(1);
    let noise: Vec<f32> = (0..200).map(|_| random.uniform() as f32).collect();
    let signal: Vec<f32> = (0..200).map(|row| if row % 2 == 0 { f32::NAN } else { 1.0 }).collect();
    let data = create_numeric_dataset(
        &[&noise, &signal],
        Labels::classes(signal.iter().map(|x| x.is_nan())),
    );
    for cart in make_ensemble_params() {
        let model = cart.max_features(2).fit(&data).unwrap();
        for split in model.splits() {
            assert_eq!(split.feature, 1);
            assert_eq!(split.test, SplitCondition::LessEqual(f64::INFINITY));
            assert_eq!(split.missing, Side::Right);
        }
        assert_eq!(impurity_importance(&model), Some(vec![0.0, 1.0]));
        let importances = permutation_importance(&model, &data, model.metric(), 3, 0).unwrap();
        assert!(importances[0].mean == 0.0 && importances[1].mean > 0.4);
    }
}

#[test]
fn high_cardinality_noise_feature_barely_reduces_accuracy() {
    let clean = make_mixed_dataset(12, 6000, 2);
    let mut random = Random::new(2);
    let mut columns = clean.features().columns().to_vec();
    columns.push(Column::categories("id", (0..6000).map(|_| Some(random.next_index(900)))));
    let noisy = create_dataset(columns, clean.labels().clone());
    let splits = [clean, noisy].map(|data| split_in_halves(&data));
    for cart in make_ensemble_params() {
        let [clean_accuracy, noisy_accuracy] =
            splits.each_ref().map(|[train, test]| compute_score(&cart.fit(train).unwrap(), test));
        assert!(noisy_accuracy > clean_accuracy - 0.01, "{cart:?}");
    }
}

#[test]
fn degenerate_datasets_give_valid_ensembles() {
    for data in [
        create_numeric_dataset(&[&[1.0]], Labels::classes(["a"])),
        create_numeric_dataset(&[&[1.0, 2.0]], Labels::classes(["a", "b"])),
        create_numeric_dataset(&[&[f32::NAN; 3]], Labels::classes(["a", "b", "c"])),
        create_numeric_dataset(
            &[&[f32::NEG_INFINITY, 0.0, f32::INFINITY]],
            Labels::numbers([3e38_f32, -3e38, 3e38]),
        ),
        create_numeric_dataset(&[&[1.0, 2.0, 3.0]], Labels::numbers([1e60, 0.0, -1e60])),
        create_numeric_dataset(&[&[1.0, 2.0, 3.0]], Labels::numbers([1e-300, 0.0, 0.0])),
        create_numeric_dataset(&[&[1.0, 2.0, 3.0]], Labels::numbers([7.0; 3])),
    ] {
        for cart in make_ensemble_params().into_iter().chain([Cart::boost()]) {
            let model = cart.fit(&data).unwrap();
            let model =
                cart.with_held_out_score(model, &data, |_| ControlFlow::Continue(())).unwrap();
            assert!(model.predict_values(&[2.0]).iter().all(|value| value.is_finite()));
            assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
        }
    }
}

#[test]
fn grid_search_scores_an_ensemble_like_a_separate_fit() {
    let data = make_mixed_dataset(3, 300, 3);
    let grid = Grid::new(Cart::new().trees(8).folds(3).split(CvStrategy::Random))
        .add_parameter("model", ["forest", "boost"])
        .add_parameter("max-depth", [1, 4]);
    let result = grid.search(&data).unwrap();
    assert_eq!(result.trials.len(), 4);
    for trial in result.trials {
        let model = trial.cart.fit(&data).unwrap();
        assert_eq!(trial.score, model.training().unwrap().validation.as_ref().unwrap().score);
    }
}
