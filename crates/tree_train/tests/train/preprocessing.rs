//! Preprocessing is folded into the splits: on raw rows, the model predicts the same as a model
//! that was trained on transformed rows.

use tree_data::{Column, ColumnData, Dataset, Labels};
use tree_model::{FeatureType, Metric, Model, SplitCondition};
use tree_score::evaluate;
use tree_train::{Cart, CvStrategy, Imputation, MonotonicDirection};

use crate::data::{
    Random, create_dataset, create_numeric_dataset, create_unpruned_params, get_root_split,
    make_mixed_dataset,
};
use crate::validation::get_validation;

/// Transforms one feature value, given its column and the column's sorted non-missing values.
type Transform = fn(&ColumnData, &[f64], f64) -> f64;

fn transform_column(Column { name, values }: &Column, transform: Transform) -> Column {
    let raw_values = (0..values.row_count()).map(|row| values.get(row));
    let mut sorted: Vec<f64> = raw_values.clone().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    let transformed = raw_values.map(|value| transform(values, &sorted, value));
    match values {
        ColumnData::F32(_) => Column::f32(name, transformed.map(|value| value as f32).collect()),
        ColumnData::F64(_)
        | ColumnData::Sparse(_)
        | ColumnData::SparseF64(_)
        | ColumnData::Binned(_) => Column::f64(name, transformed.collect()),
        ColumnData::Categories { .. } => {
            let codes = transformed.map(|code| (!code.is_nan()).then_some(code as u32));
            Column::categories(name, codes)
        }
        other => panic!("unexpected column type: {other:?}"),
    }
}

/// Asserts that `params` on raw data is equivalent to no preprocessing on transformed data.
fn assert_equivalent_to_transform(params: Cart, transform: Transform) {
    for seed in 0..6 {
        let raw = make_mixed_dataset(seed, 301, 0);
        let raw_columns = raw.features().columns().iter();
        let columns = raw_columns.map(|column| transform_column(column, transform)).collect();
        let transformed = create_dataset(columns, raw.labels().clone());
        let actual = params.clone().max_depth(6).fit(&raw).unwrap();
        let expected = create_unpruned_params().max_depth(6).fit(&transformed).unwrap();
        assert_eq!(
            actual.schema(),
            create_unpruned_params().fit(&raw).unwrap().schema(),
            "the schema must describe the raw values"
        );
        for row in 0..raw.row_count() {
            assert_eq!(
                actual.predict_values(&raw.features().row(row)),
                expected.predict_values(&transformed.features().row(row)),
                "seed {seed}, row {row}"
            );
        }
    }
}

/// Returns the most frequent value, or the smallest of them on a tie.
fn compute_mode(sorted: &[f64]) -> f64 {
    sorted.chunk_by(f64::eq).rev().max_by_key(|run| run.len()).unwrap()[0]
}

#[test]
fn imputation_is_folded_into_missing_value_direction() {
    assert_equivalent_to_transform(
        create_unpruned_params().fill(Imputation::Mode),
        |_, sorted, value| {
            if value.is_nan() { compute_mode(sorted) } else { value }
        },
    );
    let params = create_unpruned_params().fill(Imputation::Median);
    assert_equivalent_to_transform(params, |column, sorted, value| match column {
        _ if !value.is_nan() => value,
        ColumnData::Categories { .. } => compute_mode(sorted),
        _ => sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]),
    });
}

#[test]
fn winsorizing_is_folded_into_thresholds() {
    assert_equivalent_to_transform(
        create_unpruned_params().winsorize(0.2),
        |column, sorted, value| {
            let tail_length = sorted.len() / 5;
            match column {
                ColumnData::Categories { .. } => value,
                _ => value.clamp(sorted[tail_length], sorted[sorted.len() - 1 - tail_length]),
            }
        },
    );
}

#[test]
fn rare_categories_are_pooled() {
    let params = create_unpruned_params().min_category_count(45);
    assert_equivalent_to_transform(params, |column, sorted, value| {
        let is_rare = |code: &f64| sorted.iter().filter(|&other| other == code).count() < 45;
        let is_pooled =
            matches!(column, ColumnData::Categories { .. }) && !value.is_nan() && is_rare(&value);
        if is_pooled { sorted.iter().copied().find(is_rare).unwrap() } else { value }
    });
}

#[test]
fn winsorized_target_is_scored_against_raw_labels() {
    let y: Vec<f64> = (0..20).map(|row| if row == 19 { 1000.0 } else { f64::from(row) }).collect();
    let x: Vec<f32> = y.iter().map(|&y| y as f32).collect();
    let data = create_numeric_dataset(&[&x], Labels::numbers(&y));
    let model = create_unpruned_params().winsorize_target(0.1).fit(&data).unwrap();
    assert_eq!([0.0, 5.0, 1000.0].map(|x| model.predict_values(&[x])[0]), [2.0, 5.0, 17.0]);
    let recorded_score = model.training().unwrap().score.unwrap();
    assert!((recorded_score - evaluate(&model, &data).unwrap().default_score()).abs() < 1e-9);
}

#[test]
fn ordinal_feature_splits_respect_category_order() {
    let sizes = ["<1", "small", "medium", "1<=x<9"];
    let column = Column::categories("size", sizes.map(Some));
    let data = create_dataset(vec![column], Labels::numbers([5.0, 0.0, 7.0, 8.0]));
    let unordered = create_unpruned_params().max_depth(1).fit(&data).unwrap();
    assert_eq!(unordered.predict_values(&[3.0]), [0.0], "an unordered split isolates `small`");

    let ordered = create_unpruned_params().max_depth(1).ordered("size", &sizes).fit(&data).unwrap();
    assert_eq!(
        ordered.schema().features[0].kind,
        FeatureType::Category(["1<=x<9", "<1", "medium", "small"].map(String::from).into())
    );
    assert_eq!(get_root_split(&ordered).test, SplitCondition::InSet([1, 3].into()));

    let increasing = create_unpruned_params()
        .ordered("size", &sizes)
        .monotonic("size", MonotonicDirection::Increasing)
        .fit(&data)
        .unwrap();
    assert!([1.0, 3.0, 2.0, 0.0].map(|code| increasing.predict_values(&[code])[0]).is_sorted());

    let error = create_unpruned_params().ordered("size", &sizes[1..]).fit(&data).unwrap_err();
    assert!(error.to_string().contains("including \"<1\""), "{error}");
}

/// Returns a feature of 600 categories, whose effect on the target is scaled by `effect_size`, and
/// an informative numeric feature. A `class_count` of 0 gives a regression target.
fn make_high_cardinality_dataset(seed: u64, class_count: usize, effect_size: f64) -> Dataset {
    let mut rng = Random::new(seed);
    let (x, categories): (Vec<f64>, Vec<usize>) =
        (0..6000).map(|_| (rng.uniform(), rng.next_index(600))).unzip();
    let targets = x.iter().zip(&categories).map(|(x, category)| {
        let effect = effect_size * (category * 7 % 10) as f64 / 10.0;
        (x + effect + rng.uniform()) / (2.0 + effect_size)
    });
    let labels = if class_count == 0 {
        Labels::Regression(targets.collect())
    } else {
        Labels::classes(targets.map(|y| (y * class_count as f64) as u8))
    };
    let columns = vec![
        Column::categories("category", categories.iter().map(Some)),
        Column::f32("x", x.iter().map(|&x| x as f32).collect()),
    ];
    create_dataset(columns, labels)
}

/// Returns the test accuracy or R² of a default tree, after checking its validation score.
fn compute_test_score(class_count: usize, effect_size: f64, uses_category: bool) -> f64 {
    let all_features = make_high_cardinality_dataset(0, class_count, effect_size);
    let columns = all_features.features().columns()[usize::from(!uses_category)..].to_vec();
    let train_set = create_dataset(columns, all_features.labels().clone());
    let test_set = make_high_cardinality_dataset(1, class_count, effect_size);
    let model = Model::from_json(&Cart::new().fit(&train_set).unwrap().to_json()).unwrap();
    let evaluation = evaluate(&model, &test_set).unwrap();
    let ratio = get_validation(&model).score / evaluation.default_score();
    assert!((ratio - 1.0).abs() < 0.05, "the validation score is {ratio} times the test score");
    if class_count == 0 { evaluation.score(Metric::R2) } else { evaluation.default_score() }
}

#[test]
fn high_cardinality_feature_helps_if_informative_and_is_harmless_otherwise() {
    for class_count in [0, 2, 3] {
        let compute_score = |effect_size, uses_category| {
            compute_test_score(class_count, effect_size, uses_category)
        };
        assert!(compute_score(0.0, true) > compute_score(0.0, false) - 0.01);
        assert!(compute_score(1.5, true) > compute_score(1.5, false) + 0.1);
    }
}

#[test]
fn target_encoding_does_not_leak_held_out_labels() {
    // Each category is one group, so under group folds every test category is unseen in training.
    let categories: Vec<usize> = (0..2000).map(|row| row / 20).collect();
    let labels = Labels::classes(categories.iter().map(|category| category * 37 % 101 % 2));
    let column = Column::categories("c", categories.iter().map(Some));
    let data = create_dataset(vec![column], labels).with_groups(&categories).unwrap();
    let cross_validate = |strategy| {
        let params = create_unpruned_params().target_encode("c", true).split(strategy);
        get_validation(&params.fit(&data).unwrap()).score
    };
    assert_eq!(cross_validate(CvStrategy::Random), 1.0);
    assert!(cross_validate(CvStrategy::Group("c".into())) < 0.6);
}
