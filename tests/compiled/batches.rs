//! Batch prediction is bit-identical to the interpreter, with every instruction set of this CPU.

use ndarray::{Array2, ArrayView2, ShapeBuilder, s};
use tree_model::{
    Aggregation, Feature, Float, Link, Model, Precision, Schema, Side, SplitCondition, Target, Task,
};
use tree_score::{Error, Predict, Predictor};
use tree_train::{Cart, Prune};

use crate::boundary_rows::find_boundary_rows;
use crate::boundary_rows::find_ensemble_rows;
use crate::{extreme_models, fixtures, model_generator};

/// The interpreter's results for some rows. The matrices are row-major bit patterns.
struct ExpectedOutputs {
    raw_scores: Vec<u64>,
    values: Vec<u64>,
    /// Empty for regression.
    classes: Vec<usize>,
    /// Empty for an ensemble.
    leaves: Vec<u32>,
}

impl ExpectedOutputs {
    fn new(model: &Model, rows: &[Vec<f64>]) -> Self {
        let raw_scores: Vec<Vec<f64>> = rows.iter().map(|row| model.predict_raw(row)).collect();
        let values: Vec<f64> =
            raw_scores.iter().flat_map(|scores| model.scores_to_values(scores)).collect();
        let leaf_rows = if model.aggregation().is_none() { rows } else { &[] };
        Self {
            raw_scores: to_bits(raw_scores.iter().flatten()),
            values: to_bits(&values),
            classes: raw_scores.iter().filter_map(|scores| model.scores_to_class(scores)).collect(),
            leaves: leaf_rows.iter().map(|row| model.predict_leaf(row) as u32).collect(),
        }
    }
}

fn to_bits<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<u64> {
    values.into_iter().map(|value| value.to_bits()).collect()
}

fn to_rows<T: Float>(x: ArrayView2<T>) -> Vec<Vec<f64>> {
    x.rows().into_iter().map(|row| row.iter().map(|&value| value.into()).collect()).collect()
}

/// Checks the methods of [`Predictor`] that write into buffers, with every instruction set.
fn assert_buffers_match<T: Float>(model: &Model, x: ArrayView2<T>, expected: &ExpectedOutputs) {
    let target = &model.schema().target;
    // The buffers have the opposite memory order to `x`.
    let create_buffer = |column_count: usize| {
        Array2::from_elem((x.nrows(), column_count).set_f(x.is_standard_layout()), f64::NAN)
    };
    let mut instruction_set_count = 0;
    for (name, predictor) in Predictor::for_each_instruction_set(model) {
        let mut raw_scores = create_buffer(model.score_count());
        predictor.raw_scores_into(x, raw_scores.view_mut()).unwrap();
        assert!(to_bits(&raw_scores) == expected.raw_scores, "{name}: model {:x}", model.id());

        let mut values = create_buffer(target.output_count());
        predictor.values_into(x, values.view_mut()).unwrap();
        assert!(to_bits(&values) == expected.values, "{name}: model {:x}", model.id());

        let mut classes = vec![usize::MAX; x.nrows()];
        match predictor.classes_into(x, &mut classes) {
            Ok(()) => assert!(classes == expected.classes, "{name}: model {:x}", model.id()),
            Err(_) => assert_eq!(target.task(), Task::Regression),
        }
        instruction_set_count += 1;
    }
    assert!(instruction_set_count > 0);
}

/// Checks [`Predict::predict`] on a strided view, and on 0 rows, 1 row (which is interpreted) and all.
fn assert_predictions_match<T: Float>(model: &Model, x: ArrayView2<T>, expected: &ExpectedOutputs) {
    let output_count = model.schema().target.output_count();
    let strided = model.predict(x.slice(s![..;-2, ..])).unwrap();
    let expected_rows = expected.values.chunks(output_count).rev().step_by(2);
    assert!(strided.rows().map(to_bits).eq(expected_rows));

    for row_count in [0, 1, x.nrows()] {
        let actual = model.predict(x.slice(s![..row_count, ..])).unwrap();
        let classes = actual.classes();
        assert!(classes.iter().eq(expected.classes.iter().take(row_count)));
        assert!(actual.leaves().iter().eq(expected.leaves.iter().take(row_count)));
        assert_eq!(to_bits(&actual.values()), expected.values[..row_count * output_count]);
        let score_count = row_count * model.score_count();
        assert_eq!(to_bits(&actual.raw_scores()), expected.raw_scores[..score_count]);
    }
}

fn assert_exact_as<T: Float>(model: &Model, rows: &[Vec<f64>], is_column_major: bool) {
    let shape = (rows.len(), model.schema().features.len()).set_f(is_column_major);
    let x = Array2::from_shape_fn(shape, |(row, feature)| T::from_f64(rows[row][feature]));
    let expected = ExpectedOutputs::new(model, &to_rows(x.view()));
    assert_buffers_match(model, x.view(), &expected);
    assert_predictions_match(model, x.view(), &expected);
}

/// Checks `rows` as `f32` in one memory order, and as `f64` in the other. The model's ID selects which.
pub fn assert_exact(model: &Model, rows: &[Vec<f64>]) {
    let is_f32_column_major = model.id() % 2 == 1;
    assert_exact_as::<f32>(model, rows, is_f32_column_major);
    assert_exact_as::<f64>(model, rows, !is_f32_column_major);
}

#[test]
fn single_trees_match_at_every_threshold() {
    for model in
        (0..48).map(model_generator::generate_tree).chain(extreme_models::list_extreme_models())
    {
        assert_exact(&model, &find_boundary_rows(&model).rows);
    }
}

#[test]
fn ensembles_match_at_their_thresholds() {
    for model in (100..140).map(model_generator::generate_ensemble) {
        assert_exact(&model, &find_ensemble_rows(&model));
    }
}

/// Creates a regression ensemble with `count` trees, distinct thresholds and categories.
fn create_model_with_cardinality(count: u32) -> Model {
    let features = vec![
        Feature::number("x", Precision::F32),
        Feature::category("c", (0..count).map(|category| category.to_string())),
    ];
    let target = Target::number("y", Precision::F32);
    let create_tree = |index: u32| {
        let missing = [Side::Left, Side::Right][index as usize % 2];
        let categories = (0..count).filter(|category| (category * 7 + index) % 5 < 2).collect();
        let splits = vec![
            (0, SplitCondition::LessEqual(index.into()), missing),
            (1, SplitCondition::InSet(categories), missing),
        ];
        fixtures::make_chain(features.clone(), target.clone(), splits).tree().clone()
    };
    let trees = (0..count).map(create_tree).collect();
    let aggregation = Aggregation::new(vec![0.0], Link::Identity);
    Model::from_ensemble(Schema::new(features, target), trees, aggregation).unwrap()
}

/// One byte ranks 255 thresholds, and a byte shuffle indexes 16 to 128 categories.
#[test]
fn threshold_and_category_counts_match_at_vector_boundaries() {
    for count in [1, 15, 16, 25, 31, 32, 63, 64, 127, 128, 254, 255, 256, 511, 700] {
        let values = (-1..=count as i32).map(f64::from).chain([f64::NAN]);
        let rows: Vec<_> = values.flat_map(|value| [vec![value, 0.0], vec![1e9, value]]).collect();
        assert_exact(&create_model_with_cardinality(count), &rows);
    }
}

/// The shapes select each traversal mode: column-major keys, row-major keys and lazy.
#[test]
fn deep_trees_match_in_every_traversal_mode() {
    const ROW_COUNT: usize = 2700;
    let generate_value = |(row, feature): (usize, usize)| {
        let hash = (row * 31 + feature * 17) * (row + feature + 3) % 1009;
        if hash < 20 { f32::NAN } else { hash as f32 }
    };
    for (feature_count, tree_count) in [(3, 1), (3, 5), (40, 1), (40, 2), (150, 3), (300, 2)] {
        let x = Array2::from_shape_fn((ROW_COUNT, feature_count), generate_value);
        let y = (0..ROW_COUNT).map(|row| row * row % 13 % 3);
        let cart = match tree_count {
            1 => Cart::new().prune(Prune::None),
            _ => Cart::forest().trees(tree_count),
        };
        let model = cart.fit_classifier(x.view(), y).unwrap();
        assert!(model.tree().leaves() > 256);
        assert_exact(&model, &to_rows(x.view()));
    }
}

#[test]
fn wrong_shapes_are_rejected() {
    let model = model_generator::generate_tree(2);
    let predictor = Predictor::new(&model);
    let x = Array2::<f32>::zeros((3, model.schema().features.len()));

    let error = predictor.classes_into(x.view(), &mut [0; 2]).unwrap_err();
    assert_eq!(error.to_string(), "the output buffer has shape 2 × 1, expected 3 × 1");
    let result = predictor.values_into(x.view(), Array2::<f32>::zeros((3, 1)).view_mut());
    assert!(matches!(result, Err(Error::BufferShape { actual: (3, 1), .. })));
    let result = predictor.classes_into(x.slice(s![.., 1..]), &mut [0; 3]);
    assert!(matches!(result, Err(Error::FeatureCount { .. })));
}
