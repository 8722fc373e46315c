//! Degenerate and extreme inputs that are known to break tree learners.

use ndarray::{Array2, ShapeBuilder};
use tree_data::{Column, ColumnData, Dataset, Labels};
use tree_model::{FeatureType, Interval, Model, Precision, Side, SplitCondition};
use tree_train::{Cart, CvStrategy};

use crate::data::{
    create_dataset, create_numeric_dataset, create_unpruned_params, get_root_split,
    group_rows_by_node, make_mixed_dataset,
};

const NAN: f32 = f32::NAN;

fn fit_unpruned(data: &Dataset) -> Model {
    create_unpruned_params().fit(data).unwrap()
}

/// Asserts that a tree separates the two values of `column`, also after a JSON round trip.
fn assert_separates(column: Column) {
    let data = create_dataset(vec![column], Labels::classes([0, 1]));
    let model = Model::from_json(&fit_unpruned(&data).to_json()).unwrap();
    let predictions = [0, 1].map(|row| model.predict_class(&data.features().row(row)));
    assert_eq!(predictions, [Some(0), Some(1)], "{data:?}");
}

#[test]
fn adjacent_and_extreme_floats_are_separated() {
    for pair in [
        [0.0, 1e-7],
        [16.000_002, 16.000_004],
        [3e38, 3.4e38],
        [f32::NEG_INFINITY, f32::INFINITY],
        [f32::MAX, f32::INFINITY],
        [f32::NEG_INFINITY, f32::MIN],
        [0.0, 1e-45],
        [-1e-45, 0.0],
        [f32::INFINITY, NAN],
    ] {
        assert_separates(Column::f32("x", pair.into()));
        assert_separates(Column::f64("x", pair.map(f64::from).into()));
    }
    for pair in [
        [1_700_000_001.0, 1_700_000_002.0],
        [1.0, 1.0_f64.next_up()],
        [1.7e308, f64::MAX],
        [0.0, 5e-324],
    ] {
        assert_separates(Column::f64("x", pair.into()));
    }
}

#[test]
fn extreme_values_are_sorted_correctly() {
    let value_sets: [&[f32]; 4] = [
        &[f32::NEG_INFINITY, -1.0, 0.0, 7.0, f32::INFINITY],
        &[f32::INFINITY, NAN],
        &[1e30, NAN],
        &[-16_777_216.0, -16_777_215.0, -3.0, NAN],
    ];
    for values in value_sets {
        let indices = (0..600).map(|row| row * 7 % 11 % values.len());
        let x: Vec<f32> = indices.clone().map(|index| values[index]).collect();
        let model = fit_unpruned(&create_numeric_dataset(&[&x], Labels::classes(indices)));
        assert_eq!(model.tree().leaves(), values.len(), "{values:?}");
        assert_eq!(model.training().unwrap().score, Some(1.0), "{values:?}");
    }
}

#[test]
fn signed_zeros_are_not_separated() {
    for column in [Column::f32("x", vec![-0.0, 0.0]), Column::f64("x", vec![-0.0, 0.0])] {
        let model = fit_unpruned(&create_dataset(vec![column], Labels::classes([0, 1])));
        assert_eq!(model.tree().leaves(), 1);
    }
}

/// Asserts that the unpruned trees of both datasets send the same rows to each node.
fn assert_same_partition(actual: &Dataset, expected: &Dataset) {
    let compute_partition = |data| group_rows_by_node(&fit_unpruned(data), data);
    assert_eq!(compute_partition(actual), compute_partition(expected));
}

#[test]
fn splits_are_invariant_to_feature_scale() {
    let data = make_mixed_dataset(1, 300, 3);
    let mut columns = data.features().columns().to_vec();
    for column in &mut columns {
        if let ColumnData::F32(values) = &mut column.values {
            *values = values.iter().map(|value| value * 2_f32.powi(-40)).collect();
        }
    }
    assert_same_partition(&create_dataset(columns, data.labels().clone()), &data);
}

#[test]
fn splits_are_invariant_to_target_shift_and_scale() {
    let data = make_mixed_dataset(2, 300, 0);
    // Rounding to multiples of 1/64 makes the shift exact.
    let transform_target = |transform: fn(f64) -> f64| {
        let labels = (0..300).map(|row| transform((data.labels().get(row) * 64.0).round() / 64.0));
        create_dataset(data.features().columns().to_vec(), Labels::Regression(labels.collect()))
    };
    let original = transform_target(|y| y);
    let shifted = transform_target(|y| y + 1e9);
    assert_same_partition(&shifted, &original);
    assert_same_partition(&transform_target(|y| y * 2_f64.powi(-900)), &original);
    let model = fit_unpruned(&shifted);
    assert_eq!(model.schema().target.precision, Precision::F64);
    assert_eq!(model.predict_values(&shifted.features().row(5)), [shifted.labels().get(5)]);
}

#[test]
fn missing_values_are_split_from_non_missing_values() {
    let x = [NAN, NAN, NAN, NAN, 1.0, 2.0, 3.0, 4.0];
    let model =
        fit_unpruned(&create_numeric_dataset(&[&x], Labels::classes([0, 0, 0, 0, 1, 1, 1, 1])));
    assert_eq!(get_root_split(&model).test, SplitCondition::LessEqual(f64::INFINITY));
    assert_eq!(get_root_split(&model).missing, Side::Right);
    assert_eq!([f64::NAN, 1e30, -5.0].map(|x| model.predict_class(&[x]).unwrap()), [0, 1, 1]);
}

#[test]
fn xor_is_learned_despite_zero_gain_at_root() {
    for labels in [Labels::classes([0, 1, 1, 0]), Labels::numbers([0.1, 0.7, 0.7, 0.1])] {
        let model = fit_unpruned(&create_numeric_dataset(
            &[&[0.0, 0.0, 1.0, 1.0], &[0.0, 1.0, 0.0, 1.0]],
            labels,
        ));
        assert_eq!(model.max_depth(), 2);
        assert_eq!(model.tree().leaves(), 4);
    }
}

#[test]
fn ties_select_first_feature_lowest_threshold_and_first_class() {
    let ascending = [1.0, 2.0, 3.0, 4.0];
    let descending = [4.0, 3.0, 2.0, 1.0];
    for labels in [
        Labels::classes([0, 1, 1, 0]),
        Labels::numbers([0.1, 0.7, 0.7, 0.1]),
        Labels::classes([0, 1, 1, 2]),
    ] {
        let model =
            fit_unpruned(&create_numeric_dataset(&[&descending, &ascending, &descending], labels));
        assert_eq!(get_root_split(&model).feature, 0);
        assert_eq!(get_root_split(&model).test, SplitCondition::LessEqual(1.5));
    }
    let model = fit_unpruned(&create_numeric_dataset(&[&[1.0, 1.0]], Labels::classes(["b", "a"])));
    assert_eq!(model.predict_class(&[1.0]), Some(0));
    assert_eq!(model.predict_values(&[1.0]), [0.5, 0.5]);
}

#[test]
fn fit_handles_tiny_and_imbalanced_datasets() {
    assert_eq!(
        fit_unpruned(&create_numeric_dataset(&[&[1.0, 2.0]], Labels::classes([0, 1])))
            .tree()
            .leaves(),
        2
    );
    for row_count in 1..14 {
        let x: Vec<f32> = (0..row_count).map(|row| row as f32).collect();
        for labels in [
            Labels::classes((0..row_count).map(|row| row == 0)),
            Labels::classes(vec![7; row_count]),
            Labels::numbers(&x),
        ] {
            let data = create_numeric_dataset(&[&x, &vec![NAN; row_count]], labels);
            for strategy in [CvStrategy::Random, CvStrategy::Blocks] {
                let model = Cart::new().split(strategy).fit(&data).unwrap();
                let validation = model.training().unwrap().validation.as_ref();
                let fold_count = validation.map(|validation| validation.fold_count);
                assert_eq!(fold_count, (row_count > 1).then_some(row_count.min(10)));
                assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
            }
        }
    }
}

#[test]
fn degenerate_tree_does_not_overflow_small_stack() {
    let x: Vec<f32> = (0..6000_u16).map(f32::from).collect();
    let data = create_numeric_dataset(&[&x], Labels::classes((0..x.len()).map(|row| row % 2)));
    let thread_pool = rayon::ThreadPoolBuilder::new().stack_size(1 << 17).build().unwrap();
    thread_pool.install(|| {
        let json = create_unpruned_params().folds(2).fit(&data).unwrap().to_json();
        let model = Model::from_json(&json).unwrap();
        assert_eq!(model.max_depth(), 5999);
        assert_eq!(tree_train::pruning_path(&model, None).unwrap().last().unwrap().leaf_count, 1);
        assert_eq!(tree_score::evaluate(&model, &data).unwrap().default_score(), 1.0);
    });
}

#[test]
fn row_and_column_major_arrays_give_same_model_and_feature_ranges() {
    let compute_value =
        |(row, column): (usize, usize)| (row * (column + 3) % 101) as f32 / [1.0, 4.0][column % 2];
    let y: Vec<f32> =
        (0..700).map(|row| compute_value((row, 1)) + compute_value((row, 18))).collect();
    let fit_array = |x: Array2<f32>| Cart::new().fit_regressor(x.view(), &y).unwrap();
    let model = fit_array(Array2::from_shape_fn((700, 20), compute_value));
    assert_eq!(model, fit_array(Array2::from_shape_fn((700, 20).f(), compute_value)));

    let make_feature_type = |max, is_integer| FeatureType::Number {
        precision: Precision::F32,
        range: Some(Interval::new(0.0, max)),
        is_integer,
    };
    assert_eq!(model.schema().features[0].kind, make_feature_type(100.0, true));
    assert_eq!(model.schema().features[1].kind, make_feature_type(25.0, false));
}

#[test]
fn extreme_class_weights_and_costs_give_correct_split() {
    let column = Column::f32("x", vec![1.0, 2.0, 3.0, 4.0]);
    let data = create_dataset(vec![column], Labels::classes(["p", "p", "q", "q"]));
    for params in [
        create_unpruned_params().set("class-weight", "p=1e-320,q=1e-320").unwrap(),
        create_unpruned_params().cost("p", "q", 1e-300).cost("q", "p", 1e60),
    ] {
        let model = params.fit(&data).unwrap();
        assert_eq!(get_root_split(&model).test, SplitCondition::LessEqual(2.5), "{params:?}");
    }
}
