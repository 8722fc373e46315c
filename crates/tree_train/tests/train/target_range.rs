//! Boosting on targets and weights whose range is too wide for 30-bit gradients.

use tree_data::{Dataset, Labels};
use tree_model::Model;
use tree_train::{Cart, CvStrategy};

use crate::data::{Random, create_numeric_dataset, make_mixed_dataset};

const INLIER_COUNT: usize = 2000;

/// Returns rows with `y = 10 x`, followed by `outlier_count` flagged rows whose targets alternate
/// between `outlier_targets`, so that no feature predicts them.
fn make_dataset(outlier_count: usize, outlier_targets: [f64; 2]) -> Dataset {
    let mut random = Random::new(0);
    let mut x: Vec<f32> = (0..INLIER_COUNT).map(|_| random.uniform() as f32).collect();
    let mut targets: Vec<f64> = x.iter().map(|&x| 10.0 * f64::from(x)).collect();
    let mut outlier_flags = vec![0.0; INLIER_COUNT];
    targets.extend(outlier_targets.iter().cycle().take(outlier_count));
    x.resize(targets.len(), -1.0);
    outlier_flags.resize(targets.len(), 1.0);
    create_numeric_dataset(&[&x, &outlier_flags], Labels::Regression(targets))
}

/// With 255 bins, the minimum of this error is about 0.01.
fn compute_inlier_mae(model: &Model, data: &Dataset) -> f64 {
    let compute_error =
        |row| (model.predict_values(&data.features().row(row))[0] - data.labels().get(row)).abs();
    (0..INLIER_COUNT).map(compute_error).sum::<f64>() / INLIER_COUNT as f64
}

#[test]
fn outliers_do_not_reduce_the_accuracy_on_inliers() {
    for (outlier_count, outlier_targets) in [
        (40, [1e6, -1e6]),
        (40, [1e9, -1e9]),
        (40, [3e9, -1e9]),
        (40, [1e20, -1e20]),
        (4000, [1e9, -1e9]),
    ] {
        let data = make_dataset(outlier_count, outlier_targets);
        let error = compute_inlier_mae(&Cart::boost().trees(300).fit(&data).unwrap(), &data);
        assert!(error < 0.015, "{outlier_count} outliers of {outlier_targets:?}: {error}");
    }
}

#[test]
fn outliers_do_not_trigger_early_stopping() {
    let data = make_dataset(200, [1e9, -1e9]);
    let model = Cart::boost().split(CvStrategy::Random).fit(&data).unwrap();
    assert!(compute_inlier_mae(&model, &data) < 0.02);
}

#[test]
fn large_weights_do_not_reduce_the_accuracy_on_other_rows() {
    let data = make_dataset(40, [0.0, 10.0]);
    let weights = (0..data.row_count()).map(|row| if row < INLIER_COUNT { 1.0 } else { 1e9 });
    let data = data.clone().with_weights(weights.collect()).unwrap();
    let error = compute_inlier_mae(&Cart::boost().trees(100).fit(&data).unwrap(), &data);
    assert!(error < 0.012, "{error}");
}

/// A tiny weight on every sixteenth row needs `i128` sums. The weight 0 removes those rows, and
/// does not.
#[test]
fn wide_sums_match_the_accuracy_of_narrow_sums_on_any_thread_count() {
    let data = make_mixed_dataset(2, 10_000, 2);
    let fit_model = |small_weight: f64, thread_count: usize| {
        let weights =
            (0..data.row_count()).map(|row| if row % 16 == 0 { small_weight } else { 1.0 });
        let weighted = data.clone().with_weights(weights.collect()).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| Cart::boost().trees(10).fit(&weighted).unwrap())
    };
    let wide = fit_model(1e-9, 1);
    assert_eq!(wide, fit_model(1e-9, 7));
    let get_score = |model: &Model| model.training().unwrap().score.unwrap();
    assert!((get_score(&wide) - get_score(&fit_model(0.0, 1))).abs() < 0.005);
}
