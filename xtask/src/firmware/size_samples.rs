//! The models to which the code-size model is fitted.
//!
//! A model's options follow from its index, through lists whose lengths are coprime, so that all
//! combinations occur. Trained models are cached in `target`. Those that are trained to a budget
//! depend on the coefficients, so without the cache every refit would have new code to measure.

use std::fs;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use tree_budget::Budget;
use tree_compile::{Cpu, InputType, Layout};
use tree_data::Dataset;
use tree_model::Model;
use tree_train::{Cart, CvStrategy};

use super::fixtures;
use crate::root;

pub const MODELS_PER_SET: usize = 32;
/// The last models of each data set are trained to a flash budget.
const BUDGET_MODELS_PER_SET: usize = 4;
/// More rows would slow training without changing the kinds of code.
const MAX_ROWS: usize = 3000;
const MAX_BUDGET_ROWS: usize = 1500;
const INPUT_TYPES: [InputType; 7] = [
    InputType::F32,
    InputType::I16,
    InputType::F32,
    InputType::U8,
    InputType::I32,
    InputType::F32,
    InputType::I8,
];

/// A model in one layout.
pub struct Sample {
    pub dataset_index: usize,
    pub model: Model,
    pub layout: Layout,
    /// Whether `predict` is measured, rather than `predict_row`.
    pub takes_input: bool,
}

fn subsample(data: &Dataset, max_row_count: usize) -> Result<Dataset> {
    let stride = data.row_count().div_ceil(max_row_count);
    Ok(data.select(&(0..data.row_count()).step_by(stride).collect::<Vec<_>>())?)
}

/// Class costs link f64 routines only in an ensemble with more than two classes. Each such data set
/// gets two of those models, so that every fold has samples of the routines.
fn is_cost_sample(index: usize, data: &Dataset) -> bool {
    data.target().class_count() > 2 && matches!(index % MODELS_PER_SET, 2 | 3)
}

fn train_model(index: usize, data: &Dataset) -> Result<Model> {
    let input_type = if index.is_multiple_of(23) { InputType::F64 } else { INPUT_TYPES[index % 7] };
    if index % MODELS_PER_SET >= MODELS_PER_SET - BUDGET_MODELS_PER_SET {
        let options = [Cart::new, Cart::boost, Cart::forest, Cart::boost][index % 4]();
        let options =
            fixtures::set_input_type(options.split(CvStrategy::HoldOut(0.2)), input_type, data);
        let budget = Budget::new(Cpu::CortexM4f).flash([1500, 2500, 4000][index % 3]);
        return Ok(budget.train(&options, &subsample(data, MAX_BUDGET_ROWS)?)?);
    }
    let tree_count = [3, 10, 5, 24, 7, 12, 40, 4, 16][index % 9];
    let leaf_count = if index.is_multiple_of(4) {
        [4, 300, 12, 40, 120][index % 5]
    } else {
        [4, 60, 8, 16, 30][index % 5].min(600 / tree_count)
    };
    let options = fixtures::make_options(index, data, tree_count, leaf_count);
    let mut options = fixtures::set_input_type(options, input_type, data);
    if let Some([first_class, second_class, ..]) = data.target().classes.as_deref()
        && (index.is_multiple_of(17) || is_cost_sample(index, data))
    {
        options = options.cost(first_class, second_class, 3.0);
    }
    let mut model = options.fit(data)?;
    if index % 11 < 4 && model.aggregation().is_some() {
        model = tree_train::quantize(&model, 8)?.model;
    }
    if index % 19 < 4 { fixtures::imitate_import(&model, index) } else { Ok(model) }
}

fn load_or_train_model(path: &Path, index: usize, data: &Dataset) -> Result<Model> {
    let cache_directory = root().join("target/firmware/models");
    let dataset_name = path.file_stem().unwrap_or_default().display();
    let cache_path = cache_directory.join(format!("{dataset_name}_{index}.json"));
    if let Ok(model) = Model::load(&cache_path) {
        return Ok(model);
    }
    let model = train_model(index, data)?;
    fs::create_dir_all(cache_directory)?;
    model.save(cache_path)?;
    Ok(model)
}

/// A compiler may see that such a model has only one result, and remove all its code.
fn predicts_one_class(model: &Model, data: &Dataset) -> bool {
    let mut classes =
        (0..data.row_count()).map(|row| model.predict_class(&data.features().row(row)));
    classes.next().flatten().is_some_and(|first| classes.all(|class| class == Some(first)))
}

/// Returns two samples for each of the last `model_count` models of each CSV file in `directory`,
/// and for its models with class costs.
pub fn make_samples(directory: &Path, model_count: usize) -> Result<Vec<Sample>> {
    let mut paths =
        directory.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "csv"));
    paths.sort();
    let samples_by_dataset = (paths.par_iter().enumerate())
        .map(|(dataset_index, path)| make_dataset_samples(path, dataset_index, model_count))
        .collect::<Result<Vec<_>>>()?;
    Ok(samples_by_dataset.into_iter().flatten().collect())
}

fn make_dataset_samples(
    path: &Path,
    dataset_index: usize,
    model_count: usize,
) -> Result<Vec<Sample>> {
    let data = subsample(&fixtures::read_dataset(path)?, MAX_ROWS)?;
    let end = (dataset_index + 1) * MODELS_PER_SET;
    let is_selected = |&index: &usize| index >= end - model_count || is_cost_sample(index, &data);
    let mut samples = Vec::new();
    for index in (end - MODELS_PER_SET..end).filter(is_selected) {
        let mut model = load_or_train_model(path, index, &data)?;
        if predicts_one_class(&model, &data) {
            continue;
        }
        if index % 13 < 2 {
            model = fixtures::add_markers(&model, index)?;
        }
        if let Some(&feature_count) = [300, 1200, 1200].get(index % 37) {
            model = fixtures::add_unused_features(&model, feature_count)?;
        }
        let table_layout = [Layout::Table, Layout::Packed][index % 29 % 2];
        for (layout, parity) in [(Layout::Branches, 0), (table_layout, 1)] {
            let takes_input = index % 31 % 2 == parity;
            samples.push(Sample { dataset_index, model: model.clone(), layout, takes_input });
        }
    }
    Ok(samples)
}
