//! The training options that every smaller model must preserve: monotonic constraints and `max_bins`.

use std::collections::BTreeSet;

use rand_pcg::Pcg32;
use tree_data::{Column, Dataset, Labels, Table};
use tree_model::{Model, SplitCondition, Task};
use tree_train::{
    Cart, ModelKind, MonotonicDirection, Options, Prune, PruneTarget, prune, quantize,
};

use crate::fixtures::{
    create_budget, create_dataset, create_holdout_cart, fits_flash, generate_uniform, get_frontier,
    take_rows,
};

const TASKS: [Task; 2] = [Task::Regression, Task::Classification];
const GRID_SIZE: u32 = 40;

/// The target rises with `up` and falls with `down` overall, but oscillates so that an unconstrained model
/// is not monotonic.
fn create_oscillating_dataset(task: Task) -> Dataset {
    const ROW_COUNT: usize = 600;
    let mut random = Pcg32::new(20, 0);
    let [up, down, free, noise] = std::array::from_fn(|_| generate_uniform(&mut random, ROW_COUNT));
    let compute_trend = |value: f32| value + 0.25 * (15.0 * value).sin();
    let targets = (0..ROW_COUNT).map(|row| {
        let trend = compute_trend(up[row]) - compute_trend(down[row]);
        let interaction = (up[row] + 0.5) * (free[row] - 0.5).abs();
        f64::from(trend + interaction + 0.2 * noise[row])
    });
    let labels = match task {
        Task::Classification => Labels::classes(targets.map(|target| target > 0.35)),
        _ => Labels::Regression(targets.collect()),
    };
    let columns = vec![Column::f32("up", up), Column::f32("down", down), Column::f32("free", free)];
    Dataset::new(Table::new(columns).unwrap(), "y", labels).unwrap()
}

fn add_constraints(cart: Cart) -> Cart {
    cart.monotonic("up", MonotonicDirection::Increasing)
        .monotonic("down", MonotonicDirection::Decreasing)
}

/// Returns the changes of the output between adjacent grid points along `feature`, on random lines.
fn compute_differences(model: &Model, feature: usize) -> Vec<f64> {
    let mut random = Pcg32::new(21, 0);
    let mut differences = Vec::new();
    for _ in 0..100 {
        let mut row: Vec<f64> =
            generate_uniform(&mut random, 3).into_iter().map(f64::from).collect();
        let predict = |index: u32| {
            row[feature] = f64::from(index) / f64::from(GRID_SIZE);
            model.predict_values(&row).pop().unwrap()
        };
        let outputs: Vec<f64> = (0..=GRID_SIZE).map(predict).collect();
        differences.extend(outputs.array_windows().map(|[before, after]| after - before));
    }
    differences
}

/// Also checks that both features affect the output, because a constant model is trivially monotonic.
#[track_caller]
fn assert_monotonic(model: &Model) {
    for (feature, sign) in [(0, 1.0), (1, -1.0)] {
        let differences = compute_differences(model, feature);
        let is_monotonic = differences.iter().all(|difference| sign * difference >= 0.0);
        assert!(is_monotonic, "feature {feature} violates its constraint");
        let is_used = differences.iter().any(|&difference| difference != 0.0);
        assert!(is_used, "feature {feature} is unused");
    }
}

#[test]
fn training_preserves_monotonic_constraints_that_the_data_violates() {
    for task in TASKS {
        let data = create_oscillating_dataset(task);
        let budget = create_budget(1500);
        let unconstrained = budget.train(&create_holdout_cart().model(ModelKind::Tree), &data);
        let differences = compute_differences(&unconstrained.unwrap(), 0);
        assert!(differences.iter().any(|&difference| difference < 0.0));
        for kind in [ModelKind::Tree, ModelKind::Forest, ModelKind::Boost] {
            let cart = add_constraints(create_holdout_cart()).model(kind);
            let model = budget.train(&cart, &data).unwrap();
            assert!(fits_flash(&model, 1500));
            assert_monotonic(&model);
        }
    }
}

#[test]
fn compression_preserves_recorded_and_inferred_monotonic_constraints() {
    for task in TASKS {
        let data = create_oscillating_dataset(task);
        // With fewer rows, a model that ignores a feature can be within a standard error of the best.
        let small_set = take_rows(&data, 250);
        for (kind, tree_count) in [(ModelKind::Boost, 12), (ModelKind::Forest, 6)] {
            let cart = add_constraints(create_holdout_cart()).model(kind).trees(tree_count);
            let recorded = cart.fit(&data).unwrap();
            for model in [recorded.clone(), recorded.with_training(None)] {
                let result = create_budget(1200).compress(&model, &small_set).unwrap();
                assert!(result.bytes_before > 1200 && fits_flash(&result.model, 1200));
                assert_monotonic(&result.model);
                assert_monotonic(&quantize(&result.model, 3).unwrap().model);
                assert_eq!(Cart::from_model(&result.model).unwrap().monotonic, cart.monotonic);
            }
        }
    }
}

#[test]
fn pruning_and_quantization_preserve_monotonic_constraints() {
    for task in TASKS {
        let data = create_oscillating_dataset(task);
        let tree = add_constraints(Cart::new().prune(Prune::None)).fit(&data).unwrap();
        for leaf_count in [6, 12, 25, 50] {
            assert_monotonic(&prune(&tree, PruneTarget::Leaves(leaf_count), None).unwrap());
        }
        let validation_set = take_rows(&data, 100);
        assert_monotonic(&prune(&tree, PruneTarget::ReducedError(&validation_set), None).unwrap());
        let boosted = add_constraints(Cart::boost().trees(10)).fit(&data).unwrap();
        let forest = add_constraints(Cart::forest().trees(5)).fit(&data).unwrap();
        for model in [tree, boosted, forest] {
            for bits in [3, 8, 24] {
                assert_monotonic(&quantize(&model, bits).unwrap().model);
            }
        }
    }
}

fn count_thresholds(model: &Model, feature: u32) -> usize {
    let splits = model.splits().filter(|split| split.feature == feature);
    let thresholds = splits.map(|split| match split.test {
        SplitCondition::LessEqual(threshold) => threshold.to_bits(),
        SplitCondition::InSet(_) => panic!("feature {feature} has a categorical split"),
    });
    thresholds.collect::<BTreeSet<u64>>().len()
}

#[test]
fn max_bins_limits_the_thresholds_of_each_feature() {
    let data = create_dataset(22, 800, Labels::Regression);
    let train =
        |max_bins| create_budget(2000).train(&create_holdout_cart().max_bins(max_bins), &data);
    for max_bins in [2, 5] {
        let model = train(max_bins).unwrap();
        assert_eq!([0, 1].map(|feature| count_thresholds(&model, feature)), [max_bins - 1; 2]);
    }
    // Boosting accepts at most 255 bins, but a larger value must not exclude it from the search.
    let model = train(1000).unwrap();
    assert!(get_frontier(&model).points.iter().any(|point| point.kind == "boost"));
}
