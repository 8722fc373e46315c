//! Datasets and assertions that the tests share.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tree_budget::{Budget, Cpu};
use tree_compile::{Compiler, Language};
use tree_data::{Column, Dataset, Labels, Table};
use tree_model::{Model, ParetoFrontier};
use tree_train::{Cart, CvStrategy};

pub const CPU: Cpu = Cpu::CortexM0;

pub fn create_budget(flash_bytes: usize) -> Budget {
    Budget::new(CPU).flash(flash_bytes)
}

/// Returns options with one validation split, which makes a search several times faster than folds.
pub fn create_holdout_cart() -> Cart {
    Cart::new().split(CvStrategy::HoldOut(0.25))
}

/// Returns `count` numbers from the uniform distribution on [0, 1).
pub fn generate_uniform(random: &mut Pcg32, count: usize) -> Vec<f32> {
    (0..count).map(|_| (random.next_u32() >> 8) as f32 / 16_777_216.0).collect()
}

/// Creates two numeric features, a numeric feature with missing values, and a categorical feature.
/// `create_labels` takes a noiseless function of all four, whose values are in [0, 2.8).
pub fn create_dataset(
    seed: u64,
    row_count: usize,
    create_labels: impl Fn(Vec<f64>) -> Labels,
) -> Dataset {
    let mut random = Pcg32::new(seed, 0);
    let [linear, quadratic, partial, categorical] =
        std::array::from_fn(|_| generate_uniform(&mut random, row_count));
    let partial: Vec<f32> =
        partial.iter().map(|&value| if value < 0.1 { f32::NAN } else { value }).collect();
    let categories: Vec<u8> = categorical.iter().map(|value| (value * 4.0) as u8).collect();
    let compute_target = |row: usize| {
        let missing_term = if partial[row].is_nan() { 0.5 } else { 0.0 };
        let category_term = if categories[row] == 0 { 0.3 } else { 0.0 };
        f64::from(linear[row] + quadratic[row] * quadratic[row] + missing_term + category_term)
    };
    let labels = create_labels((0..row_count).map(compute_target).collect());
    let columns = vec![
        Column::f32("linear", linear),
        Column::f32("quadratic", quadratic),
        Column::f32("partial", partial),
        Column::categories("categorical", categories.into_iter().map(Some)),
    ];
    Dataset::new(Table::new(columns).unwrap(), "y", labels).unwrap()
}

/// Like [`create_dataset`], with the target divided into `class_count` intervals.
pub fn create_classification_dataset(seed: u64, row_count: usize, class_count: u8) -> Dataset {
    let to_class = |target: &f64| (target.min(1.79) / 1.8 * f64::from(class_count)) as u8;
    create_dataset(seed, row_count, |targets| Labels::classes(targets.iter().map(to_class)))
}

pub fn take_rows(data: &Dataset, row_count: usize) -> Dataset {
    data.select(&(0..row_count).collect::<Vec<_>>()).unwrap()
}

pub fn get_frontier(model: &Model) -> &ParetoFrontier {
    model.training().unwrap().frontier.as_ref().unwrap()
}

/// Returns the accuracy of a classifier, or the RMSE of a regressor.
pub fn compute_score(model: &Model, data: &Dataset) -> f64 {
    tree_score::evaluate(model, data).unwrap().default_score()
}

/// Whether the compiler finds a layout of at most `flash_bytes` in both languages.
pub fn fits_flash(model: &Model, flash_bytes: usize) -> bool {
    let compiler = Compiler::new().flash(flash_bytes, CPU);
    let languages = [Language::C, Language::Rust];
    languages.into_iter().all(|language| compiler.select_layout(model, language).is_ok())
}
