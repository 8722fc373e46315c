//! Compares training and scoring on sparse columns with the same values in dense columns.

use tree_data::{Column, ColumnData, Dataset, Labels, Sparse};
use tree_score::{SparsePermuter, evaluate};
use tree_train::{
    Cart, CvStrategy, Imputation, InputType, Metric, MonotonicDirection, permutation_importance,
};

use crate::data::{Random, create_dataset, create_unpruned_params};

const ROW_COUNT: usize = 1000;

/// The same values in both layouts.
struct DatasetPair {
    dense: Dataset,
    sparse: Dataset,
}

impl DatasetPair {
    fn new(columns: &[Vec<f32>], labels: Labels) -> Self {
        let mut dense = Vec::new();
        let mut sparse = Vec::new();
        for (index, values) in columns.iter().enumerate() {
            let name = format!("x{index}");
            let (rows, stored) =
                (0..).zip(values.iter().copied()).filter(|&(_, value)| value != 0.0).unzip();
            dense.push(Column::f32(name.clone(), values.clone()));
            sparse.push(Column {
                name,
                values: ColumnData::Sparse(Sparse::new(ROW_COUNT, rows, stored)),
            });
        }
        Self {
            dense: create_dataset(dense, labels.clone()),
            sparse: create_dataset(sparse, labels),
        }
    }

    fn make_regression(column_count: usize) -> Self {
        let columns = draw_columns(column_count, 5, 4);
        Self::new(
            &columns,
            Labels::Regression(count_large_values(&columns).map(f64::from).collect()),
        )
    }

    fn make_classification(column_count: usize) -> Self {
        let columns = draw_columns(column_count, 5, 4);
        Self::new(&columns, Labels::classes(count_large_values(&columns).map(|count| count > 0)))
    }
}

/// In the column with `index`, one value in `first_period + index * period_step` is not 0.
fn draw_columns(column_count: usize, first_period: usize, period_step: usize) -> Vec<Vec<f32>> {
    let mut random = Random::new(6);
    let mut draw_value = |index: usize| match random.next_index(first_period + period_step * index)
    {
        0 if random.next_index(10) == 0 => f32::NAN,
        0 => random.next_index(30) as f32 - 9.5,
        _ => 0.0,
    };
    (0..column_count).map(|index| (0..ROW_COUNT).map(|_| draw_value(index)).collect()).collect()
}

fn count_large_values(columns: &[Vec<f32>]) -> impl Iterator<Item = u32> {
    (0..ROW_COUNT).map(|row| columns.iter().map(|values| u32::from(values[row].abs() > 4.0)).sum())
}

#[test]
fn moderately_sparse_columns_give_the_models_of_dense_ones() {
    let mut columns = draw_columns(12, 2, 1);
    let labels = Labels::classes(count_large_values(&columns).map(|count| count.min(2)));
    let all_zeros = vec![0.0; ROW_COUNT];
    let no_zeros = (0..ROW_COUNT).map(|row| (row % 9 + 1) as f32).collect();
    columns.extend([all_zeros, no_zeros]);
    let DatasetPair { dense, sparse } = DatasetPair::new(&columns, labels);
    for cart in
        [Cart::new(), Cart::new().max_bins(8), Cart::forest().trees(5), Cart::boost().trees(5)]
    {
        assert_eq!(cart.fit(&sparse).unwrap().to_json(), cart.fit(&dense).unwrap().to_json());
    }
}

#[test]
fn very_sparse_columns_give_the_models_of_dense_ones() {
    for DatasetPair { dense, sparse } in
        [DatasetPair::make_classification(30), DatasetPair::make_regression(30)]
    {
        for cart in [
            Cart::forest().trees(4),
            Cart::forest().trees(4).max_bins(4),
            Cart::extra_trees().trees(4),
            Cart::extra_trees().trees(4).monotonic("x5", MonotonicDirection::Increasing),
            Cart::boost().trees(8),
            Cart::boost().trees(8).min_samples_leaf(2).max_samples(0.7).features_per_tree(0.5),
            Cart::boost().trees(8).min_samples_leaf(2).fill(Imputation::Median).winsorize(0.005),
            create_unpruned_params().fill(Imputation::Mode).winsorize(0.02),
        ] {
            assert!(cart.fit(&sparse).unwrap() == cart.fit(&dense).unwrap(), "{cart:?}");
        }
    }
}

#[test]
fn early_stopping_on_wide_data_ignores_unused_columns() {
    let narrow = DatasetPair::make_regression(30).sparse;
    let make_empty_column = |index: usize| Column {
        name: format!("empty{index}"),
        values: ColumnData::Sparse(Sparse::new(ROW_COUNT, Vec::new(), Vec::new())),
    };
    let columns =
        narrow.features().columns().iter().cloned().chain((0..2000).map(make_empty_column));
    let wide = create_dataset(columns.collect(), narrow.labels().clone());
    let cart = Cart::boost().learning_rate(0.5).split(CvStrategy::HoldOut(0.25));
    assert_eq!(cart.fit(&wide).unwrap().trees(), cart.fit(&narrow).unwrap().trees());
}

#[test]
fn input_offset_that_moves_zero_gives_the_predictions_of_dense_columns() {
    let DatasetPair { dense, sparse } = DatasetPair::make_regression(10);
    for offset in [0.9, -0.9] {
        for cart in [create_unpruned_params(), Cart::extra_trees().trees(1)] {
            let cart = cart.input(InputType::I8).scale("*", 2.0).offset("*", offset);
            let expected = cart.fit(&dense).unwrap();
            let actual = cart.fit(&sparse).unwrap();
            for row in (0..ROW_COUNT).map(|row| dense.features().row(row)) {
                let difference = actual.predict_values(&row)[0] - expected.predict_values(&row)[0];
                assert!(difference.abs() < 1e-5);
            }
        }
    }
}

#[test]
fn sparse_permuter_gives_the_score_of_the_permuted_dataset() {
    let data = DatasetPair::make_classification(8).sparse;
    let mut columns = data.features().columns().to_vec();
    let ColumnData::Sparse(column) = columns[0].values.clone() else { panic!("column 0 is dense") };
    let reverse_row = |row: &u32| ROW_COUNT as u32 - 1 - row;
    let destinations: Vec<u32> = column.row_indices.iter().map(reverse_row).collect();
    columns[0].values = columns[0].values.reordered(&(0..ROW_COUNT).rev().collect::<Vec<_>>());
    let permuted = create_dataset(columns, data.labels().clone());
    for cart in [create_unpruned_params(), Cart::forest().trees(3), Cart::boost().trees(5)] {
        let model = cart.fit(&data).unwrap();
        let evaluation = evaluate(&model, &data).unwrap();
        let permuted_evaluation = evaluate(&model, &permuted).unwrap();
        for metric in [Metric::Accuracy, Metric::LogLoss, Metric::RocAuc] {
            let permuter = SparsePermuter::new(&model, &data, &evaluation, metric).unwrap();
            let actual = permuter.score_permuted(0, &column, &destinations);
            assert!((actual - permuted_evaluation.score(metric)).abs() < 1e-9);
        }
    }
}

#[test]
fn sparse_columns_have_the_permutation_importance_of_dense_ones() {
    let DatasetPair { dense, sparse } = DatasetPair::make_regression(8);
    let model = create_unpruned_params().fit(&dense).unwrap();
    let [expected, actual] = [dense, sparse]
        .map(|data| permutation_importance(&model, &data, Metric::Mae, 40, 0).unwrap());
    for (expected, actual) in expected.iter().zip(actual) {
        assert!((expected.mean - actual.mean).abs() <= expected.standard_deviation, "{actual:?}");
    }
}
