//! Training to a budget.

use std::ops::ControlFlow;

use rand_pcg::Pcg32;
use tree_budget::{Budget, Cpu, Error, Infeasibility};
use tree_compile::{Compiler, Layout};
use tree_data::{Column, Dataset, Labels, Table};
use tree_model::{Diagnostic, DiagnosticError, ErrorKind, Hint, InputType, Metric, Model};
use tree_score::Predict;
use tree_train::{Cart, ClassWeight, ModelKind, Prune};

use crate::fixtures::{
    CPU, compute_score, create_budget, create_classification_dataset, create_dataset,
    create_holdout_cart, fits_flash, generate_uniform, get_frontier,
};

/// Returns the best-first tree with the most leaves that fits `flash_bytes`.
fn fit_largest_tree(data: &Dataset, flash_bytes: usize) -> Model {
    let fit = |leaf_count| Cart::new().prune(Prune::None).max_leaf_nodes(leaf_count).fit(data);
    let leaf_counts: Vec<usize> = (2..500).collect();
    let fitting_count = leaf_counts
        .partition_point(|&leaf_count| fits_flash(&fit(leaf_count).unwrap(), flash_bytes));
    fit(leaf_counts[fitting_count - 1]).unwrap()
}

fn assert_search_beats_largest_tree(create_data: fn(u64, usize) -> Dataset, flash_bytes: usize) {
    let training_set = create_data(1, 1500);
    let test_set = create_data(2, 3000);
    let model = create_budget(flash_bytes).train(&create_holdout_cart(), &training_set).unwrap();
    let sign = model.metric().sign();
    let score = compute_score(&model, &test_set);
    let tree_score = compute_score(&fit_largest_tree(&training_set, flash_bytes), &test_set);
    assert!(sign * (score - tree_score) > 0.0, "search: {score}, tree: {tree_score}");

    let frontier = get_frontier(&model);
    assert!(frontier.bytes <= flash_bytes && fits_flash(&model, frontier.bytes));
    assert!(frontier.points.len() > 3);
    assert_eq!(frontier.selected_index, frontier.points.len() - 1);
    for [smaller, larger] in frontier.points.array_windows() {
        assert!(smaller.bytes < larger.bytes && sign * (larger.score - smaller.score) > 0.0);
    }
    let validation_score = frontier.points[frontier.selected_index].score;
    assert!((validation_score - score).abs() < 0.04, "{validation_score} against {score}");
    assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
}

#[test]
fn binary_classifier_beats_the_largest_tree() {
    assert_search_beats_largest_tree(
        |seed, rows| create_classification_dataset(seed, rows, 2),
        1200,
    );
}

#[test]
fn multiclass_classifier_beats_the_largest_tree() {
    assert_search_beats_largest_tree(
        |seed, rows| create_classification_dataset(seed, rows, 4),
        1500,
    );
}

#[test]
fn regressor_beats_the_largest_tree() {
    assert_search_beats_largest_tree(
        |seed, rows| create_dataset(seed, rows, Labels::Regression),
        2800,
    );
}

#[test]
fn model_is_identical_for_any_thread_count() {
    let data = create_classification_dataset(3, 300, 3);
    let train_with_threads = |thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| create_budget(1200).train(&Cart::new().folds(2), &data).unwrap().to_json())
    };
    assert_eq!(train_with_threads(1), train_with_threads(3));
}

#[test]
fn tied_scores_select_the_smaller_model() {
    let column = Column::f32("x", (0..400_u16).map(|row| f32::from(row % 10)).collect());
    let labels = Labels::classes((0..400).map(|row| row % 10 < 4));
    let data = Dataset::new(Table::new(vec![column]).unwrap(), "y", labels).unwrap();
    assert_eq!(create_budget(4096).train(&create_holdout_cart(), &data).unwrap().leaf_count(), 2);
}

#[test]
fn max_comparisons_bounds_the_worst_case() {
    let data = create_classification_dataset(4, 500, 3);
    for max_comparisons in [1, 5, 20] {
        let budget = create_budget(2000).max_comparisons(max_comparisons);
        let model = budget.train(&create_holdout_cart(), &data).unwrap();
        let cost = Compiler::new().cost(&model, Layout::Branches).unwrap().unwrap();
        assert!(cost.worst_case_comparisons <= max_comparisons);
    }
}

#[test]
fn target_score_selects_the_smallest_model_that_reaches_it() {
    let data = create_classification_dataset(4, 600, 3);
    let model = Budget::new(CPU).target_score(0.8).train(&create_holdout_cart(), &data).unwrap();
    let frontier = get_frontier(&model);
    let first_sufficient = frontier.points.iter().position(|point| point.score >= 0.8);
    assert_eq!(first_sufficient, Some(frontier.selected_index));
    assert!(frontier.selected_index + 1 < frontier.points.len());
}

#[test]
fn infeasible_budget_reports_the_violated_limit() {
    let data = create_classification_dataset(5, 100, 3);
    let cart = create_holdout_cart().model(ModelKind::Tree);
    let error = create_budget(8).train(&cart, &data).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsatisfied);
    assert!(matches!(
        error,
        Error::Infeasible(Infeasibility::Flash { max_bytes: 8, smallest_bytes: 9.., .. })
    ));
    let error = create_budget(1000).target_score(1.5).train(&cart, &data).unwrap_err();
    assert!(matches!(error, Error::Infeasible(Infeasibility::TargetScore { max_bytes: 1000, .. })));
    let boosting = cart.model(ModelKind::Boost);
    let error = create_budget(1000).max_comparisons(2).train(&boosting, &data).unwrap_err();
    assert!(matches!(error, Error::Infeasible(Infeasibility::Comparisons)));
}

#[test]
fn searched_option_is_rejected() {
    let data = create_classification_dataset(5, 100, 3);
    let error = create_budget(1000).train(&Cart::boost().trees(5), &data).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidParameter);
    assert!(error.to_string().contains("`trees`"), "{error}");
}

#[test]
fn f64_features_on_avr_fail_before_the_search() {
    let column = Column::f64("x", (0..100).map(|row| f64::from(row) / 7.0).collect());
    let labels = Labels::classes((0..100).map(|row| row < 40));
    let data = Dataset::new(Table::new(vec![column]).unwrap(), "y", labels).unwrap();
    let budget = Budget::new(Cpu::Avr).flash(1000);
    let cart = create_holdout_cart().model(ModelKind::Tree);
    let error = budget.train_with_progress(&cart, &data, |_| ControlFlow::Break(())).unwrap_err();
    assert!(matches!(error, Error::UnsupportedF64Input { cpu: Cpu::Avr }));
    assert_eq!(error.hints()[0], Hint::set_value("input", "f32"));

    let model = budget.train(&cart.input(InputType::F32), &data).unwrap();
    Compiler::new().check_cpu(&model, Cpu::Avr, tree_compile::Language::C).unwrap();
}

#[test]
fn class_weights_and_costs_raise_the_recall_of_a_rare_class() {
    let noise = generate_uniform(&mut Pcg32::new(0, 0), 1000);
    let data = create_dataset(6, noise.len(), |targets| {
        let rows = targets.iter().zip(&noise);
        Labels::classes(rows.map(|(target, &noise)| target + 2.0 * f64::from(noise) > 3.0))
    });
    let compute_recall = |cart: Cart| {
        create_budget(800).train(&cart, &data).unwrap().score(&data, Metric::Recall).unwrap()
    };
    let unweighted_recall = compute_recall(create_holdout_cart());
    for cart in [
        create_holdout_cart().class_weight(ClassWeight::Balanced),
        create_holdout_cart().cost("true", "false", 8.0),
    ] {
        let recall = compute_recall(cart);
        assert!(recall > unweighted_recall + 0.2, "{recall} against {unweighted_recall}");
    }
}

#[test]
fn regression_error_is_independent_of_target_offset_and_scale() {
    for (offset, scale) in [(0.0, 1.0), (1e9, 1.0), (0.0, 1e-12), (-5e20, 1e20)] {
        let data = create_dataset(7, 250, |targets| {
            Labels::Regression(targets.iter().map(|target| target * scale + offset).collect())
        });
        let budget = Budget::new(Cpu::CortexM4f).flash(4000);
        let model = budget.train(&create_holdout_cart(), &data).unwrap();
        let relative_error = compute_score(&model, &data) / scale;
        assert!(relative_error < 0.08, "offset {offset}, scale {scale}: {relative_error}");
    }
}

#[test]
fn tiny_or_constant_data_gives_a_model() {
    for row_count in [2, 3, 7] {
        for data in [
            create_classification_dataset(11, row_count, 3),
            create_classification_dataset(11, row_count, 1),
            create_dataset(11, row_count, |targets| Labels::Regression(vec![2.5; targets.len()])),
        ] {
            assert!(fits_flash(&create_budget(2000).train(&Cart::new(), &data).unwrap(), 2000));
        }
    }
}

#[test]
fn progress_callback_cancels_the_search() {
    let data = create_classification_dataset(12, 100, 3);
    let cancel = |_| ControlFlow::Break(());
    let result = create_budget(2000).train_with_progress(&create_holdout_cart(), &data, cancel);
    assert!(matches!(result, Err(Error::Train(tree_train::Error::Cancelled))));
}
