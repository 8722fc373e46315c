//! Helpers that the unit tests share.

use proptest::test_runner::{Config, RngSeed};
use tree_data::{Column, ColumnData, Dataset, Labels, Sparse, Table};

use crate::random::Random;

/// Returns a deterministic proptest configuration that writes no persistence file.
pub(crate) fn make_proptest_config() -> Config {
    Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Returns a regression, a binary and a three-class dataset on the same features, which include
/// missing values, a sparse column, and categorical columns with few and with many categories.
pub(crate) fn make_datasets(row_count: usize) -> [Dataset; 3] {
    let mut random = Random::new(1);
    let [a, b, c, d, noise]: [Vec<f32>; 5] =
        std::array::from_fn(|_| (0..row_count).map(|_| random.next_f64() as f32).collect());
    let stored = (0..).zip(&d).filter(|&(_, &d)| d > 0.96);
    let (row_indices, values) = stored.map(|(row, &d)| (row, (d * 200.0).round() - 195.5)).unzip();
    let columns = vec![
        Column::f32("uniform", a.clone()),
        Column::f32(
            "missing",
            b.iter().map(|&b| if b < 0.1 { f32::NAN } else { (b * 9.0).floor() }).collect(),
        ),
        Column::f32("flag", c.iter().map(|&c| f32::from(c > 0.6)).collect()),
        Column::categories(
            "kind",
            c.iter().map(|c| Some((c * 50.0) as u8 % 7).filter(|&kind| kind > 0)),
        ),
        Column::categories("id", d.iter().map(|d| Some((d * d * 300.0) as u16))),
        Column {
            name: "sparse".into(),
            values: ColumnData::Sparse(Sparse::new(row_count, row_indices, values)),
        },
    ];
    let compute_target = |row: usize| a[row] + b[row] * c[row] + d[row].powi(20) + noise[row] / 4.0;
    let targets: Vec<f64> = (0..row_count).map(|row| compute_target(row).into()).collect();
    let binary = Labels::classes(targets.iter().map(|&target| target > 0.9));
    let multiclass = Labels::classes(targets.iter().map(|target| ((target * 1.5) as u8).min(2)));
    let table = Table::new(columns).unwrap();
    [Labels::Regression(targets), binary, multiclass]
        .map(|labels| Dataset::new(table.clone(), "y", labels).unwrap())
}
