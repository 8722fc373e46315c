//! Data with many rows, many features or many classes.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tree_data::{Column, ColumnData, Dataset, Labels, Sparse, Table};
use tree_train::{Cart, CvStrategy, ModelKind};

use crate::fixtures::{
    compute_score, create_budget, create_classification_dataset, create_holdout_cart, fits_flash,
    generate_uniform, get_frontier, take_rows,
};

fn add_noise_columns(data: &Dataset, column_count: usize) -> Dataset {
    let mut random = Pcg32::new(data.row_count() as u64, 1);
    let mut columns = data.features().columns().to_vec();
    for index in 0..column_count {
        let values = generate_uniform(&mut random, data.row_count());
        columns.push(Column::f32(format!("noise{index}"), values));
    }
    data.with_features(Table::new(columns).unwrap()).unwrap()
}

#[test]
fn uninformative_features_do_not_consume_the_budget() {
    let compute_test_score = |column_count| {
        let create_data = |seed, row_count| {
            add_noise_columns(&create_classification_dataset(seed, row_count, 4), column_count)
        };
        let cart = create_holdout_cart().model(ModelKind::Boost);
        let model = create_budget(2048).train(&cart, &create_data(30, 900)).unwrap();
        compute_score(&model, &create_data(31, 2000))
    };
    let narrow_score = compute_test_score(40);
    let wide_score = compute_test_score(140);
    assert!(wide_score > 0.8 && wide_score > narrow_score - 0.03, "{narrow_score}, {wide_score}");
}

#[test]
fn grouped_split_of_large_data_uses_every_fold() {
    let row_count = 24_000;
    let column = Column::f32("x", (0..row_count).map(|row| (row % 4) as f32).collect());
    let labels = Labels::classes((0..row_count).map(|row| row % 4 < 2));
    let data = Dataset::new(Table::new(vec![column]).unwrap(), "y", labels).unwrap();
    let data = data.with_groups((0..row_count).map(|row| row / 1000)).unwrap();
    let cart = Cart::new().model(ModelKind::Tree).split(CvStrategy::Group("subject".into()));
    let model = create_budget(500).train(&cart, &data).unwrap();
    assert_eq!(model.training().unwrap().validation.as_ref().unwrap().fold_count, 5);
}

/// The label is whether more of the first ten features are set than of the next ten. Each further feature
/// is set in one row.
fn create_sparse_dataset(row_count: usize, feature_count: usize) -> Dataset {
    let mut random = Pcg32::new(32, 0);
    let mut margins = vec![0; row_count];
    let mut columns = Vec::new();
    for feature in 0..feature_count {
        let mut row_indices = vec![random.next_u32() % row_count as u32];
        if feature < 20 {
            let draws = generate_uniform(&mut random, row_count);
            row_indices = (0..row_count as u32).filter(|&row| draws[row as usize] < 0.15).collect();
            for &row in &row_indices {
                margins[row as usize] += if feature < 10 { 1 } else { -1 };
            }
        }
        let values = vec![1.0; row_indices.len()];
        let values = ColumnData::Sparse(Sparse::new(row_count, row_indices, values));
        columns.push(Column { name: format!("x{feature}"), values });
    }
    let labels = Labels::classes(margins.iter().map(|&margin| margin > 0));
    Dataset::new(Table::new(columns).unwrap(), "y", labels).unwrap()
}

#[test]
fn sparse_and_dense_columns_give_the_same_model() {
    const ROW_COUNT: usize = 120;
    let sparse = create_sparse_dataset(ROW_COUNT, 60);
    let densify = |column: &Column| {
        Column::f32(&column.name, (0..ROW_COUNT).map(|row| column.values.get(row) as f32).collect())
    };
    let dense_table = Table::new(sparse.features().columns().iter().map(densify).collect());
    let dense = sparse.with_features(dense_table.unwrap()).unwrap();
    let teacher = create_holdout_cart().model(ModelKind::Forest).trees(8).fit(&sparse).unwrap();
    let from_sparse = create_budget(1200).compress(&teacher, &sparse).unwrap().model;
    let from_dense = create_budget(1200).compress(&teacher, &dense).unwrap().model;
    assert!((4..teacher.leaf_count()).contains(&from_sparse.leaf_count()));
    assert_eq!(from_sparse, from_dense);
}

/// Creates 36 classes, which exceeds the limit for dense targets: one for each square of a 6 × 6 grid.
fn create_grid_dataset(seed: u64, row_count: usize) -> Dataset {
    let mut random = Pcg32::new(seed, 0);
    let first = generate_uniform(&mut random, row_count);
    let second = generate_uniform(&mut random, row_count);
    let classes = first.iter().zip(&second).map(|(x, y)| (6.0 * x) as u8 * 6 + (6.0 * y) as u8);
    let labels = Labels::classes(classes);
    let table = Table::new(vec![Column::f32("first", first), Column::f32("second", second)]);
    Dataset::new(table.unwrap(), "y", labels).unwrap()
}

#[test]
fn every_model_kind_learns_many_classes() {
    let training_set = create_grid_dataset(33, 1000);
    let test_set = create_grid_dataset(34, 2000);
    for kind in [ModelKind::Tree, ModelKind::Forest, ModelKind::Boost] {
        let cart = create_holdout_cart().model(kind);
        let model = create_budget(2500).train(&cart, &training_set).unwrap();
        let bytes = get_frontier(&model).bytes;
        assert!(bytes <= 2500 && fits_flash(&model, bytes));
        let score = compute_score(&model, &test_set);
        assert!(score > 0.85, "{kind:?}: {score}");
    }
}

#[test]
fn model_with_many_classes_is_compressed() {
    let training_set = create_grid_dataset(35, 2000);
    let cart = create_holdout_cart().model(ModelKind::Forest).trees(5);
    let teacher = cart.fit(&training_set).unwrap();
    let result = create_budget(1200).compress(&teacher, &take_rows(&training_set, 200)).unwrap();
    assert!(result.bytes_before > 1200 && fits_flash(&result.model, 1200));
    assert!(compute_score(&result.model, &create_grid_dataset(36, 2000)) > 0.8);
}
