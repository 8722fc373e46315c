//! The `Predict` interface: each type of input against the interpreter, scoring, and errors.

use std::sync::Arc;

use ndarray::{Array2, ShapeBuilder, array};
use tree_data::{Column, Dataset, Labels, Table};
use tree_model::{
    Aggregation, DiagnosticError, ErrorKind, Feature, Link, Metric, Model, Node, Precision, Schema,
    Side, Split, SplitCondition, Target, Task, Tree,
};
use tree_score::{ColumnType, Error, Predict, Prediction, Predictor};

fn create_split(feature: u32, condition: SplitCondition, missing: Side, left: u32) -> Node {
    Node::split(Split::new(feature, condition, missing, left, left + 1))
}

/// Predicts `high` if `x` is above 0.1 and `color` is `red` or missing, and otherwise `low`.
fn create_classifier() -> Model {
    let features =
        vec![Feature::number("x", Precision::F32), Feature::category("color", ["blue", "red"])];
    let nodes = vec![
        create_split(0, SplitCondition::LessEqual(0.1_f32.into()), Side::Right, 1),
        Node::leaf(),
        create_split(1, SplitCondition::InSet([1].into()), Side::Left, 3),
        Node::leaf(),
        Node::leaf(),
    ];
    let values = vec![0.5, 0.5, 0.0, 1.0, 0.5, 0.5, 0.75, 0.25, 0.25, 0.75];
    let schema = Schema::new(features, Target::classes("y", ["high", "low"]));
    Model::new(schema, Tree::new(nodes, values)).unwrap()
}

/// An ensemble of two stumps that predicts 12 if `x <= 0`, and otherwise 16.
fn create_regressor() -> Model {
    let root = create_split(0, SplitCondition::LessEqual(0.0), Side::Right, 1);
    let stump = Tree::new(vec![root, Node::leaf(), Node::leaf()], vec![0.0, 1.0, 3.0]);
    let features = vec![Feature::number("x", Precision::F32)];
    let schema = Schema::new(features, Target::number("y", Precision::F32));
    let aggregation = Aggregation::new(vec![10.0], Link::Identity);
    Model::from_ensemble(schema, vec![stump; 2], aggregation).unwrap()
}

fn create_color_column() -> Column {
    Column::categories("color", [Some("amber"), Some("blue"), Some("red"), None])
}

/// A table whose columns and categories are in another order than the classifier's.
fn create_table() -> Table {
    let unused = Column::f32("unused", vec![0.0; 4]);
    Table::new(vec![create_color_column(), unused, Column::f32("x", vec![1.0; 4])]).unwrap()
}

#[test]
fn arrays_of_either_order_match_the_interpreter() {
    let model = create_classifier();
    let values = [0.1, 0.100_000_002, 0.2, f64::NAN, 0.0, 1.0, 2.0, -1.0, 0.5];
    let get_value = |(row, column): (usize, usize)| values[row / (1 + 8 * column) % 9];
    for is_column_major in [false, true] {
        let x = Array2::from_shape_fn((10_000, 2).set_f(is_column_major), get_value);
        let probabilities = model.predict_proba(&x).unwrap();
        for (row, actual) in x.rows().into_iter().zip(probabilities.rows()) {
            assert_eq!(actual.to_vec(), model.predict_values(&row.to_vec()));
        }
    }
}

#[test]
fn every_row_type_gives_the_same_prediction() {
    let model = create_classifier();
    let expected = Ok(Prediction::Class { index: 1, name: "low" });
    let x = array![[1.0_f32, 0.0]];
    assert_eq!(model.predict(&[1.0, 0.0]), expected);
    assert_eq!(model.predict(&[1.0_f32, 0.0][..]), expected);
    assert_eq!(model.predict(&x.row(0).to_vec()), expected);
    assert_eq!(model.predict(x.row(0)), expected);
    assert_eq!(model.predict(&x.row(0).to_owned()), expected);
    assert_eq!(Predictor::new(&model).predict(x.row(0)), expected);
    assert_eq!(model.predict(x.view()).unwrap().get(0), expected.ok());
    assert_eq!(model.predict(&x).unwrap().get(1), None);
    assert_eq!(model.predict_proba(&[1.0, 0.0]).unwrap(), [0.25, 0.75]);
}

#[test]
fn wrong_row_length_is_an_error() {
    let model = create_classifier();
    let error = model.predict(&[1.0]).unwrap_err();
    assert_eq!(error, Error::FeatureCount { actual: 1, expected: 2 });
    assert_eq!(error.kind(), ErrorKind::InvalidData);
    assert!(error.to_string().starts_with("each row has length 1, expected 2"));
    assert_eq!(
        model.predict_proba(&Array2::<f32>::zeros((1, 3))),
        Err(Error::FeatureCount { actual: 3, expected: 2 })
    );
}

#[test]
fn empty_batch_gives_empty_predictions() {
    for model in [create_classifier(), create_regressor()] {
        let x = Array2::<f64>::zeros((0, model.schema().features.len()));
        let predictor = Predictor::new(&model);
        for predictions in [model.predict(&x).unwrap(), predictor.predict(&x).unwrap()] {
            assert!(predictions.is_empty());
            assert_eq!(predictions.values().dim(), (0, model.schema().target.output_count()));
        }
    }
}

#[test]
fn regressor_has_values_and_no_classes() {
    let model = create_regressor();
    let x = array![[-1.0], [1.0]];
    let predictions = model.predict(&x).unwrap();
    assert_eq!(predictions.regression_values().unwrap(), [12.0, 16.0]);
    assert!(predictions.iter().eq([12.0, 16.0].map(Prediction::Value)));
    assert_eq!(model.predict(x.row(1)).unwrap().value(), Some(16.0));

    let create_error = |method| Error::UnsupportedMethod { method, task: Task::Regression };
    assert_eq!(predictions.classes().len(), 0);
    assert_eq!(predictions.class_names(), Err(create_error("class_names")));
    assert_eq!(model.predict_proba(&x), Err(create_error("predict_proba")));
}

#[test]
fn table_columns_and_categories_are_matched_by_name() {
    let model = create_classifier();
    let predictions = tree_score::predict(&model, &create_table()).unwrap();
    assert_eq!(predictions.classes(), [0, 1, 0, 0]);
    assert_eq!(predictions.class_names().unwrap(), ["high", "low", "high", "high"]);

    let get_error = |columns| model.predict(&Table::new(columns).unwrap()).unwrap_err();
    assert_eq!(get_error(vec![create_color_column()]), Error::MissingColumn { name: "x".into() });
    assert_eq!(
        get_error(vec![Column::f32("x", vec![0.0]), Column::f32("color", vec![0.0])]),
        Error::ColumnType { name: "color".into(), expected: ColumnType::Categorical }
    );
}

#[test]
fn dataset_classes_are_matched_by_name() {
    let model = create_classifier();
    let compute_score =
        |labels, metric| model.score(&Dataset::new(create_table(), "y", labels).unwrap(), metric);
    assert_eq!(compute_score(Labels::classes(["low"; 4]), Metric::Accuracy), Ok(0.25));
    assert_eq!(
        compute_score(Labels::classes(["low."; 4]), Metric::Accuracy),
        Err(Error::UnknownClass { name: "low.".into() })
    );
    assert_eq!(
        compute_score(Labels::numbers([0.0; 4]), Metric::Accuracy),
        Err(Error::LabelType { task: Task::Classification })
    );
    assert_eq!(
        compute_score(Labels::classes(["low"; 4]), Metric::Rmse),
        Err(Error::UnsupportedMetric { metric: Metric::Rmse, task: Task::Classification })
    );
}

#[test]
fn predictions_are_scored_against_class_labels() {
    let model = create_classifier();
    let predictions = model.predict(&create_table()).unwrap();
    let y = array!["high", "low", "low", "high"];
    assert_eq!(predictions.score(&y, Metric::Accuracy), Ok(0.75));
    assert_eq!(predictions.score(y.view(), Metric::Recall), Ok(0.5));
    let evaluation = predictions.evaluate_labels(&y).unwrap();
    assert_eq!(evaluation.confusion_matrix(), [[2.0, 0.0], [1.0, 1.0]]);
    assert_eq!(
        predictions.score(["high"], Metric::F1),
        Err(Error::LabelCount { actual: 1, expected: 4 })
    );
    assert_eq!(
        predictions.score([7; 4], Metric::F1),
        Err(Error::UnknownClass { name: "7".into() })
    );
}

#[test]
fn predictions_are_scored_against_numbers() {
    let model = create_regressor();
    let predictions = model.predict(&array![[-1.0], [1.0]]).unwrap();
    assert_eq!(predictions.score(&array![11.0_f32, 19.0], Metric::Mae), Ok(2.0));
    assert_eq!(predictions.score([12, 16], Metric::R2), Ok(1.0));
    assert_eq!(
        predictions.score(["12", "16"], Metric::Mae),
        Err(Error::LabelType { task: Task::Regression })
    );
    assert_eq!(
        predictions.score([0.0, f64::INFINITY], Metric::Mae),
        Err(Error::NonFiniteLabel { row: 1, value: f64::INFINITY })
    );
}

#[test]
fn owned_predictor_is_shared_between_threads() {
    let model = Arc::new(create_regressor());
    let predictor = Arc::new(Predictor::from(Arc::clone(&model)));
    assert!(std::ptr::eq(predictor.model(), Arc::as_ptr(&model)));
    drop(model);
    let thread = std::thread::spawn(move || {
        predictor.predict(&array![[-1.0], [1.0]]).unwrap().regression_values().unwrap()
    });
    assert_eq!(thread.join().unwrap(), [12.0, 16.0]);
}
