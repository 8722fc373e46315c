//! Row-indexed storage against presorted storage. Only large data selects the former, so this is a unit test.

use std::ops::ControlFlow;

use tree_data::{Column, Dataset, Labels, Table};

use crate::config::{Cart, ClassWeight, Criterion, MonotonicDirection};
use crate::grow::TreeLearner;
use crate::preprocess::FeatureStorage;
use crate::progress::Progress;
use crate::random::Random;

const ROW_COUNT: usize = 60_000;

fn assert_same_tree(data: &Dataset, cart: &Cart) {
    let params = &cart.resolve(data).unwrap();
    let rows: Vec<usize> = (0..ROW_COUNT).filter(|row| row % 7 > 0).collect();
    let progress = &Progress::new(&|_| ControlFlow::Continue(()), 1);
    let storages = [
        FeatureStorage::make_row_indexed(data, params),
        FeatureStorage::make_presorted(data, params),
    ];
    let [row_indexed, presorted] = storages.map(|result| {
        let (preprocessor, storage) = &result.unwrap();
        let learner = TreeLearner { data, params, preprocessor, progress };
        let tree = learner.grow(&rows, storage.select(&rows, ROW_COUNT)).unwrap().tree;
        (tree.into_tree(&params.target, 0.0, |_| {}), preprocessor.features.clone())
    });
    assert!(row_indexed == presorted && presorted.0.leaves() > 20, "{cart:?}");
}

#[test]
fn row_indexed_storage_grows_same_tree_as_presorted() {
    let mut random = Random::new(1);
    let [a, b, c, noise]: [Vec<f32>; 4] =
        std::array::from_fn(|_| (0..ROW_COUNT).map(|_| random.next_f64() as f32).collect());
    let sums: Vec<f64> =
        (0..ROW_COUNT).map(|row| (a[row] + b[row] * c[row] + noise[row] / 4.0).into()).collect();
    let with_missing = b.iter().map(|&b| if b < 0.1 { f32::NAN } else { (b - 0.5).max(0.0) });
    let categories = a.iter().map(|a| Some((a * 50.0) as u8 % 7).filter(|&code| code > 0));
    let table = Table::new(vec![
        Column::f32("a", a.clone()),
        Column::f32("with_missing", with_missing.collect()),
        Column::f64("c", c.iter().map(|&c| (f64::from(c) * 900.0).floor() + 1e12).collect()),
        Column::categories("kind", categories),
    ])
    .unwrap();
    let make_dataset = |labels| Dataset::new(table.clone(), "y", labels).unwrap();
    let binary = make_dataset(Labels::classes(sums.iter().map(|&sum| sum > 0.9)));
    let multiclass = make_dataset(Labels::classes(sums.iter().map(|sum| (sum * 2.0) as u8)));
    let regression = make_dataset(Labels::Regression(sums));
    let weighted = binary.clone().with_weights(c.iter().map(|&c| c.into()).collect()).unwrap();

    let monotonic = Cart::new().monotonic("a", MonotonicDirection::Increasing);
    let gain_ratio =
        Cart::new().criterion(Criterion::GainRatio).class_weight(ClassWeight::Balanced);
    for (data, cart) in [
        (&binary, Cart::new().max_depth(7)),
        (&binary, monotonic.clone().max_depth(7)),
        (&weighted, Cart::new().max_depth(7)),
        (&multiclass, Cart::new()),
        (&multiclass, Cart::new().max_features(2)),
        (&multiclass, gain_ratio.max_depth(7)),
        (&multiclass, Cart::new().min_impurity_decrease(1e-4).max_leaf_nodes(40)),
        (&regression, monotonic.min_samples_leaf(5)),
        (&regression, Cart::new().criterion(Criterion::AbsoluteError).max_depth(5)),
    ] {
        assert_same_tree(data, &cart);
        assert_same_tree(data, &cart.max_bins(40));
    }
}
