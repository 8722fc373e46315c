//! Compressing an existing model to a budget.

use tree_data::{Column, Table};
use tree_model::{DateFormat, DateOrder, Decimal, Model};
use tree_train::ModelKind;

use crate::fixtures::{
    compute_score, create_budget, create_classification_dataset, create_holdout_cart, fits_flash,
    take_rows,
};

#[test]
fn distillation_beats_direct_training_on_a_small_dataset() {
    let cart = create_holdout_cart().model(ModelKind::Boost).trees(30);
    let teacher = cart.fit(&create_classification_dataset(8, 3000, 3)).unwrap();
    let small_set = create_classification_dataset(10, 100, 3);
    let student = create_budget(1500).compress(&teacher, &small_set).unwrap().model;
    assert!(fits_flash(&student, 1500));
    assert_eq!(student.schema(), teacher.schema());

    let direct = create_budget(1500).train(&create_holdout_cart(), &small_set).unwrap();
    let test_set = create_classification_dataset(9, 3000, 3);
    assert!(compute_score(&student, &test_set) > compute_score(&direct, &test_set) + 0.02);
}

#[test]
fn model_within_the_budget_is_unchanged() {
    let data = create_classification_dataset(13, 100, 2);
    let model = create_holdout_cart().max_depth(2).fit(&data).unwrap();
    let result = create_budget(4096).compress(&model, &data).unwrap();
    assert_eq!(result.model, model);
    assert_eq!(result.bytes, result.bytes_before);
    assert_eq!(result.score, result.score_before);
}

#[test]
fn compression_keeps_the_schema_and_treats_markers_as_missing() {
    const MARKER: f32 = 200.0;
    const MARKER_FEATURE: usize = 2;
    let training_set = create_classification_dataset(23, 1500, 2);
    let fitted =
        create_holdout_cart().model(ModelKind::Boost).trees(12).fit(&training_set).unwrap();
    let mut schema = fitted.schema().clone();
    schema.features[MARKER_FEATURE].missing_values = vec![MARKER.into()];
    schema.features[0].date_format =
        DateFormat { order: Some(DateOrder::DayFirst), first_year: Some(1950) };
    schema.text_format.decimal = Some(Decimal::Comma);
    let aggregation = fitted.aggregation().unwrap().clone();
    let teacher = Model::from_ensemble(schema, fitted.trees().to_vec(), aggregation).unwrap();
    let teacher = teacher.with_training(fitted.training().cloned());

    let with_nan = take_rows(&training_set, 100);
    let mut columns = with_nan.features().columns().to_vec();
    let values = (0..with_nan.row_count()).map(|row| columns[MARKER_FEATURE].values.get(row));
    let values = values.map(|value| if value.is_nan() { MARKER } else { value as f32 });
    columns[MARKER_FEATURE] = Column::f32("partial", values.collect());
    let with_markers = with_nan.with_features(Table::new(columns).unwrap()).unwrap();

    let expected = create_budget(1600).compress(&teacher, &with_nan).unwrap().model;
    let actual = create_budget(1600).compress(&teacher, &with_markers).unwrap().model;
    assert!(actual.leaf_count() < teacher.leaf_count() && actual.used_features()[MARKER_FEATURE]);
    assert_eq!(actual.schema(), teacher.schema());
    assert_eq!(actual.trees(), expected.trees());
}
