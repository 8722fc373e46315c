//! Compares training and metrics with reference outputs of scikit-learn and rpart, which the
//! scripts in `tests/recorded` generate.

use std::collections::BTreeSet;

use serde_json::Value;
use tree_data::{Column, Dataset, Labels, Reader, Task};
use tree_model::{Metric, Model, Risk, SplitCondition};
use tree_score::evaluate;
use tree_train::{Cart, Criterion, Prune, PruneTarget, impurity_importance, prune, pruning_path};

use crate::data::{create_dataset, create_unpruned_params};

const FEATURE_COUNT: usize = 3;
/// The name of the regression target in both reference files.
const REGRESSION_TARGET: &str = "amount";

fn load_reference() -> Value {
    serde_json::from_str(include_str!("../recorded/scikit_learn.json")).unwrap()
}

/// Flattens a number or nested arrays of numbers, in order.
fn flatten_numbers(value: &Value) -> Vec<f64> {
    match value.as_f64() {
        Some(number) => vec![number],
        None => value.as_array().unwrap().iter().flat_map(flatten_numbers).collect(),
    }
}

fn parse_dataset(data: &Value, target: &str, has_missing: bool) -> Dataset {
    let x = flatten_numbers(&data["x"]);
    let y = flatten_numbers(&data[target]);
    let missing_mask = flatten_numbers(&data["missing_mask"]);
    let get_value = |index: usize| {
        if has_missing && missing_mask[index] == 1.0 { f32::NAN } else { x[index] as f32 }
    };
    let make_column = |feature: usize| {
        let values = (feature..x.len()).step_by(FEATURE_COUNT).map(get_value);
        Column::f32(format!("x{feature}"), values.collect())
    };
    let labels = if target == REGRESSION_TARGET {
        Labels::Regression(y)
    } else {
        Labels::classes(y.iter().map(|&class| class as u8))
    };
    create_dataset((0..FEATURE_COUNT).map(make_column).collect(), labels)
}

/// Translates scikit-learn's keyword arguments.
fn parse_params(options: &Value) -> Cart {
    let set_option = |params: Cart, (name, value): (&String, &Value)| match (name.as_str(), value) {
        ("missing", _) => Ok(params),
        ("monotonic_cst", _) => params.set("monotonic", "x0=1,x1=-1"),
        (_, Value::Object(class_weights)) => {
            class_weights.iter().try_fold(params, |params, (class, weight)| {
                params.set(name, &format!("{class}={weight}"))
            })
        }
        _ => params.set(name, value.to_string().trim_matches('"')),
    };
    options.as_object().unwrap().iter().try_fold(create_unpruned_params(), set_option).unwrap()
}

/// Lists each node's weight, impurity and values, followed by a split's feature and threshold.
fn flatten_nodes(model: &Model) -> Vec<f64> {
    let mut numbers = Vec::new();
    for (index, node) in model.tree().nodes.iter().enumerate() {
        let stats = node.stats.unwrap();
        numbers.extend([stats.weight, stats.impurity]);
        numbers.extend(model.node_values(0, index));
        if let Some(split) = &node.split {
            let SplitCondition::LessEqual(threshold) = split.test else {
                panic!("expected a numeric split, got {:?}", split.test)
            };
            numbers.extend([split.feature.into(), threshold.min(1e300)]);
        }
    }
    numbers
}

/// Flattens `[alpha, impurity]` steps in reverse order, keeping the last step of each alpha.
/// scikit-learn repeats an alpha for each tied node.
fn flatten_pruning_path(steps: impl DoubleEndedIterator<Item = Vec<f64>>) -> Vec<f64> {
    let mut steps: Vec<_> = steps.rev().collect();
    steps.dedup_by(|a, b| (a[0] - b[0]).abs() < 1e-9);
    steps.concat()
}

fn are_close(actual: &[f64], expected: &[f64]) -> bool {
    actual.len() == expected.len()
        && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 2e-6 * (0.1 + b.abs()))
}

/// Returns a description of each output of `case` that differs from scikit-learn's.
fn find_mismatches(case: &Value, datasets: &Value) -> Vec<String> {
    let seed = case["seed"].as_u64().unwrap() as usize;
    let target = case["target"].as_str().unwrap();
    let options = &case["options"];
    let is_weighted = case["weighted"] == 1;
    let mut train_set = parse_dataset(&datasets[seed], target, options["missing"] == 1);
    let mut test_set = parse_dataset(&datasets[seed + 1], target, false);
    if is_weighted {
        let weights = flatten_numbers(&datasets[seed]["weight"]);
        train_set = train_set.with_weights(weights.clone()).unwrap();
        test_set = test_set.with_weights(weights).unwrap();
    }
    let mut mismatches = Vec::new();
    let mut compare_output = |name: &str, actual: Vec<f64>, expected: Vec<f64>| {
        if !are_close(&actual, &expected) {
            let context = format!("{name} of {target}, weighted {is_weighted}, {options}");
            mismatches.push(format!("{context}:\n{actual:.5?}\n{expected:.5?}"));
        }
    };

    let model = parse_params(options).fit(&train_set).unwrap();
    compare_output("nodes", flatten_nodes(&model), flatten_numbers(&case["nodes"]));
    let importance = impurity_importance(&model).unwrap();
    compare_output("importance", importance, flatten_numbers(&case["importance"]));

    // scikit-learn computes the pruning path of the unpruned tree.
    let params = parse_params(options).set("ccp-alpha", "none").unwrap().prune(Prune::None);
    let path = pruning_path(&params.fit(&train_set).unwrap(), None).unwrap();
    compare_output(
        "path",
        flatten_pruning_path(path.iter().map(|step| vec![step.alpha, step.impurity])),
        flatten_pruning_path(case["path"].as_array().unwrap().iter().map(flatten_numbers)),
    );

    let evaluation = evaluate(&model, &test_set).unwrap();
    for (name, expected) in case["scores"].as_object().unwrap() {
        let actual = match name.parse::<Metric>() {
            Ok(metric) => vec![evaluation.score(metric)],
            Err(_) if name == "confusion" => evaluation.confusion_matrix().concat(),
            Err(_) => evaluation
                .class_scores()
                .iter()
                .flat_map(|class| [class.precision, class.recall, class.f1, class.support])
                .collect(),
        };
        compare_output(name, actual, flatten_numbers(expected));
    }
    mismatches
}

#[test]
fn trees_pruning_paths_importances_and_metrics_match_scikit_learn() {
    let reference = load_reference();
    let cases = reference["cases"].as_array().unwrap();
    assert!(cases.len() > 140);
    let mismatches: Vec<_> =
        cases.iter().flat_map(|case| find_mismatches(case, &reference["data"])).collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn calibration_matches_scikit_learn() {
    let reference = load_reference();
    let data = parse_dataset(&reference["data"][0], "two", false);
    for method in ["sigmoid", "isotonic"] {
        let params = create_unpruned_params().max_depth(1).folds(data.row_count());
        let model = params.set("calibrate", method).unwrap().fit(&data).unwrap();
        for (row, expected) in flatten_numbers(&reference["calibrated"][method]).iter().enumerate()
        {
            let actual = model.predict_values(&data.features().row(row))[1];
            assert!(
                (actual - expected).abs() < 1e-4,
                "{method}: got {actual}, expected {expected}"
            );
        }
    }
}

fn read_rpart_csv(features: &str, target: &str, task: Option<Task>) -> Dataset {
    let reader = Reader::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recorded/rpart.csv"));
    reader.columns([features]).dataset(target, task).unwrap().data
}

/// Reads one column of rpart's output as the labels of a dataset.
fn read_rpart_output(column: &str) -> Dataset {
    let task = (column.ends_with("_a") || column == "anova").then_some(Task::Regression);
    read_rpart_csv("x", column, task)
}

/// Asserts that `params` gives the predictions and the leaf partition of rpart's case `name`.
fn assert_matches_rpart(name: &str, target: &str, params: &Cart) {
    let is_regression = target == REGRESSION_TARGET;
    let features = if target == "three" { "few,more,x" } else { "few,more,many,x" };
    let data = read_rpart_csv(features, target, None);
    // With `cp = 0`, rpart still prunes the splits that do not reduce the error count.
    let risk = (!is_regression).then_some(Risk::Errors);
    let model = prune(&params.fit(&data).unwrap(), PruneTarget::Alpha(0.0), risk).unwrap();

    let expected_leaves = read_rpart_output(&format!("{name}_leaf"));
    let expected_predictions = read_rpart_output(name);
    let expected_values = if is_regression {
        expected_predictions.clone()
    } else {
        read_rpart_output(&format!("{name}_a"))
    };
    let mut leaf_pairs = BTreeSet::new();
    let mut rpart_leaves = BTreeSet::new();
    for index in 0..data.row_count() {
        let row = data.features().row(index);
        let rpart_leaf = expected_leaves.labels().get(index) as usize;
        rpart_leaves.insert(rpart_leaf);
        leaf_pairs.insert((model.predict_leaf(&row), rpart_leaf));
        let error = model.predict_values(&row)[0] - expected_values.labels().get(index);
        assert!(error.abs() < 1e-6, "{name}, row {index}");
        if let Some(class) = model.predict_class(&row)
            && let Some(class_names) = expected_predictions.target().classes
        {
            assert_eq!(
                model.schema().target.classes.as_ref().unwrap()[class],
                class_names[expected_predictions.labels().get(index) as usize]
            );
        }
    }
    assert!(rpart_leaves.len() >= 4);
    assert_eq!(rpart_leaves.len(), model.tree().leaves(), "{name}");
    assert_eq!(leaf_pairs.len(), model.tree().leaves(), "{name}: leaves must map one to one");
}

#[test]
fn categorical_splits_and_misclassification_costs_match_rpart() {
    let params = create_unpruned_params().max_depth(3).min_samples_split(40);
    let cost_matrix = vec![vec![0.0, 1.1, 4.3], vec![1.0, 0.0, 0.6], vec![7.9, 2.3, 0.0]];
    assert_matches_rpart("gini", "two", &params);
    assert_matches_rpart("entropy", "two", &params.clone().criterion(Criterion::Entropy));
    assert_matches_rpart("anova", REGRESSION_TARGET, &params);
    assert_matches_rpart("gini3", "three", &params);
    assert_matches_rpart("cost", "two", &params.clone().cost("b", "a", 3.7));
    assert_matches_rpart("cost3", "three", &params.cost_matrix(cost_matrix));
}
