//! Weights, constraints and the other options that control the growth of a single tree.

use std::collections::BTreeSet;

use tree_data::{Column, Dataset, Labels};
use tree_model::Model;
use tree_score::evaluate;
use tree_train::{
    Cart, ClassWeight, CountOrFraction, Criterion, MonotonicDirection, Prune, PruneTarget,
    evaluate_with_training_metric, prune,
};

use crate::data::{
    Random, create_dataset, create_numeric_dataset, create_unpruned_params, get_root_split,
    make_mixed_dataset,
};

/// Pairs of a criterion and a class count, which is 0 for regression.
const CASES: [(Criterion, usize); 8] = [
    (Criterion::Gini, 2),
    (Criterion::Gini, 5),
    (Criterion::Entropy, 2),
    (Criterion::Entropy, 20),
    (Criterion::GainRatio, 3),
    (Criterion::SquaredError, 0),
    (Criterion::AbsoluteError, 0),
    (Criterion::Poisson, 0),
];

#[test]
fn integer_weights_are_equivalent_to_repeated_rows() {
    for (seed, (criterion, class_count)) in (0..).zip(CASES) {
        let data = make_mixed_dataset(seed, 400, class_count);
        let mut random = Random::new(seed);
        let counts: Vec<usize> = (0..400).map(|_| random.next_index(4)).collect();
        let rows: Vec<usize> = (0..400).flat_map(|row| vec![row; counts[row]]).collect();
        let cart = create_unpruned_params().criterion(criterion);
        let expected = cart.fit(&data.select(&rows).unwrap()).unwrap();
        let weights = counts.iter().map(|&count| count as f64).collect();
        let actual = cart.fit(&data.with_weights(weights).unwrap()).unwrap();

        assert_eq!(actual.schema(), expected.schema(), "{criterion:?}");
        assert!(actual.splits().eq(expected.splits()), "{criterion:?}");
        for (actual, expected) in actual.tree().values.iter().zip(&expected.tree().values) {
            assert!((actual - expected).abs() <= 1e-6 * expected.abs(), "{criterion:?}");
        }
    }
}

#[test]
fn splits_are_invariant_to_the_scale_of_the_weights() {
    for (seed, (criterion, class_count)) in (0..).zip(CASES) {
        let data = make_mixed_dataset(seed, 300, class_count);
        let mut random = Random::new(seed);
        let weights: Vec<f64> = (0..300).map(|_| (random.uniform() * 12.0).exp()).collect();
        let [expected, scaled @ ..] = [0, -80, 90].map(|exponent| {
            let weights = weights.iter().map(|weight| weight * 2_f64.powi(exponent)).collect();
            create_unpruned_params()
                .criterion(criterion)
                .fit(&data.clone().with_weights(weights).unwrap())
                .unwrap()
        });
        assert!(scaled.iter().all(|model| model.splits().eq(expected.splits())), "{criterion:?}");
    }
}

/// The positive class has the probability 0.3 where `x > 0.7`, and 0.01 elsewhere.
fn make_imbalanced_dataset() -> Dataset {
    let mut random = Random::new(0);
    let x: Vec<f32> = (0..4000).map(|_| random.uniform() as f32).collect();
    let labels = x.iter().map(|&x| random.uniform() < if x > 0.7 { 0.3 } else { 0.01 });
    create_numeric_dataset(&[&x], Labels::classes(labels))
}

#[test]
fn class_weights_costs_and_thresholds_recover_a_rare_class_after_pruning() {
    let data = make_imbalanced_dataset();
    let fit_and_reload =
        |cart: &Cart| Model::from_json(&cart.fit(&data).unwrap().to_json()).unwrap();
    let compute_recall = |model: &Model| evaluate(model, &data).unwrap().class_scores()[1].recall;
    assert!(compute_recall(&fit_and_reload(&Cart::new())) < 0.1);
    for cart in [
        Cart::new().class_weight(ClassWeight::Balanced),
        Cart::new().class_weight(ClassWeight::Class("true".into(), 8.0)),
        Cart::new().cost("true", "false", 8.0),
        Cart::new().threshold("true", 0.1),
        Cart::new().threshold("false", 0.9),
    ] {
        let model = fit_and_reload(&cart);
        assert_eq!([0.3, 0.9].map(|x| model.predict_class(&[x])), [Some(0), Some(1)], "{cart:?}");
        assert!(model.tree().leaves() < 20, "{cart:?}");
        assert!(compute_recall(&model) > 0.85, "{cart:?}");
    }
}

#[test]
fn smoothing_adds_weight_to_each_class() {
    let data = create_numeric_dataset(&[&[0.0, 0.0, 0.0, 1.0]], Labels::classes([0, 0, 1, 2]));
    let model = create_unpruned_params().smoothing(1.0).fit(&data).unwrap();
    let expected = [3.0, 2.0, 1.0].map(|count: f32| f64::from(count / 6.0));
    assert_eq!(model.predict_values(&[0.0]), expected);
}

#[test]
fn max_features_samples_features_in_each_node() {
    let data = make_mixed_dataset(0, 300, 2);
    let stump = create_unpruned_params().max_depth(1).max_features(1);
    let get_root_feature =
        |seed| get_root_split(&stump.clone().seed(seed).fit(&data).unwrap()).feature;
    assert!((0..20).map(get_root_feature).collect::<BTreeSet<_>>().len() >= 5);

    let fit_model =
        |size: CountOrFraction| create_unpruned_params().max_features(size).fit(&data).unwrap();
    let expected = fit_model(CountOrFraction::Count(3));
    for size in [CountOrFraction::Sqrt, CountOrFraction::Log2, CountOrFraction::Fraction(0.39)] {
        assert_eq!(fit_model(size).tree(), expected.tree());
    }
    let unsampled = create_unpruned_params().fit(&data).unwrap();
    assert_eq!(fit_model(CountOrFraction::Fraction(1.0)).tree(), unsampled.tree());
    // A sample without a valid split is followed by another, so the tree still fits every row.
    assert_eq!(fit_model(CountOrFraction::Count(1)).training().unwrap().score, Some(1.0));
}

#[test]
fn best_first_growth_stops_at_max_leaf_nodes() {
    let data = make_mixed_dataset(4, 500, 3);
    for leaf_count in [1, 2, 3, 30] {
        let model = create_unpruned_params().max_leaf_nodes(leaf_count).fit(&data).unwrap();
        assert_eq!(model.tree().leaves(), leaf_count);
    }
}

#[test]
fn best_first_growth_without_a_binding_limit_equals_depth_first_growth() {
    let data = make_mixed_dataset(4, 500, 3);
    let cart = create_unpruned_params().max_features(4);
    let expected = cart.fit(&data).unwrap();
    assert_eq!(cart.max_leaf_nodes(10_000).fit(&data).unwrap().tree(), expected.tree());
}

#[test]
fn predictions_are_monotonic_in_constrained_features() {
    let cases = (0..).zip(CASES).filter(|&(_, (_, class_count))| class_count <= 2);
    for (seed, (criterion, class_count)) in cases {
        let data = make_mixed_dataset(seed * 10, 600, class_count);
        // The first constraint agrees with the data, and the second contradicts it.
        let cart = create_unpruned_params()
            .criterion(criterion)
            .monotonic("continuous", MonotonicDirection::Increasing)
            .monotonic("common between", MonotonicDirection::Decreasing);
        let model = cart.fit(&data).unwrap();
        assert!(model.tree().leaves() > 20);
        for (feature, sign, step_size) in [(0, 1.0, 0.04), (5, -1.0, 0.005)] {
            for mut row in (0..200).map(|row| data.features().row(row)) {
                let predictions = (-100..100).map(|step| {
                    row[feature] = f64::from(step) * step_size;
                    sign * model.predict_values(&row).last().unwrap()
                });
                assert!(predictions.is_sorted(), "{criterion:?}");
            }
        }
    }
}

#[test]
fn gain_ratio_prefers_the_less_balanced_of_two_good_splits() {
    // The gains are 0.39 bits for a split into 20 and 20 rows, 0.35 for 11 and 29 rows, and 0.
    let make_indicator =
        |is_set: fn(usize) -> bool| (0..40).map(|row| f32::from(is_set(row))).collect::<Vec<_>>();
    let balanced = make_indicator(|row| (3..23).contains(&row));
    let unbalanced = make_indicator(|row| row < 11);
    let noise = make_indicator(|row| row % 2 == 0);
    let data = create_numeric_dataset(
        &[&balanced, &unbalanced, &noise],
        Labels::classes((0..40).map(|row| row < 20)),
    );
    let get_root_feature = |criterion| {
        get_root_split(&create_unpruned_params().criterion(criterion).fit(&data).unwrap()).feature
    };
    assert_eq!(get_root_feature(Criterion::Entropy), 0);
    assert_eq!(get_root_feature(Criterion::GainRatio), 1);
}

#[test]
fn poisson_leaves_are_positive() {
    let columns = vec![
        Column::f32("x", vec![0.0, 1.0, 2.0, 3.0, 4.0, 5.0]),
        Column::categories("c", ["a", "a", "b", "b", "c", "c"].map(Some)),
    ];
    let data = create_dataset(columns, Labels::numbers([0.0, 0.0, 0.0, 3.0, 0.0, 9.0]));
    let model = create_unpruned_params().criterion(Criterion::Poisson).fit(&data).unwrap();
    assert_eq!(model.tree().leaves(), 2);
    assert!(model.tree().values.iter().all(|&value| value > 0.0));
}

#[test]
fn class_weights_equal_row_weights_in_pruning_and_calibration() {
    let data = make_mixed_dataset(12, 700, 2);
    let weights = (0..700).map(|row| 1.0 + 29.0 * data.labels().get(row)).collect();
    let weighted = data.clone().with_weights(weights).unwrap();
    let get_pruned_id =
        |model, data| prune(model, PruneTarget::ReducedError(data), None).unwrap().id();
    let carts = [
        Cart::new(),
        Cart::new().set("calibrate", "sigmoid").unwrap(),
        Cart::new().prune(Prune::Validation),
        create_unpruned_params(),
    ];
    let models = carts.map(|cart| {
        let by_row = cart.fit(&weighted).unwrap();
        (cart.class_weight(ClassWeight::Class("1".into(), 30.0)).fit(&data).unwrap(), by_row)
    });
    for (by_class, by_row) in &models {
        assert_eq!(by_class.tree(), by_row.tree());
        assert_eq!(get_pruned_id(by_class, &data), get_pruned_id(by_row, &weighted));
        assert_eq!(
            evaluate_with_training_metric(by_class, &data).unwrap(),
            evaluate_with_training_metric(by_row, &weighted).unwrap()
        );
    }
}

#[test]
fn cost_sensitive_tree_is_not_much_worse_than_a_constant() {
    let data = make_mixed_dataset(13, 700, 2);
    for cart in [
        Cart::new().cost("1", "0", 200.0),
        Cart::new().class_weight(ClassWeight::Class("1".into(), 200.0)),
    ] {
        let model = cart.fit(&data).unwrap();
        let training = model.training().unwrap();
        let validation_score = training.validation.as_ref().unwrap().score;
        assert!(training.metric.sign() * (training.baseline.unwrap() - validation_score) < 0.02);
    }
}

#[test]
fn baseline_does_not_depend_on_the_decision_threshold() {
    let data = make_mixed_dataset(13, 700, 2);
    let [first, second] = ["0", "1"].map(|class| {
        let model = create_unpruned_params().threshold(class, 0.01).fit(&data).unwrap();
        model.training().unwrap().baseline.unwrap()
    });
    assert!((first - second).abs() < 1e-12);
}
