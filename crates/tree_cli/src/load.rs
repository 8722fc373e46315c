//! Loads models, and reads data for them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tree_config::Options;
use tree_data::{ColumnData, Dataset, Reader, ReaderOptions, Table};
use tree_model::{Feature, Model, Precision, Schema, Target};

use crate::console::Console;
use crate::error::Result;

/// Loads a treec model, or imports another library's.
pub fn load_model(path: &Path, console: &mut Console) -> Result<Model> {
    let imported = tree_import::load(path)?;
    console.report_warnings(&imported.warnings);
    Ok(imported.model)
}

/// As [`load_model`], where the rows in `data_path` resolve an imported model's category codes.
pub fn load_model_for_data(
    model_path: &Path,
    data_path: &Path,
    options: &ReaderOptions,
    console: &mut Console,
) -> Result<Model> {
    let read_values = |names: &[&str]| read_distinct_values(data_path, options, names);
    let imported = tree_import::load_with_data(model_path, &read_values)?;
    console.report_warnings(&imported.warnings);
    Ok(imported.model)
}

/// Returns the distinct texts of each named column. The command's own read reports any error.
pub fn read_distinct_values(
    path: &Path,
    options: &ReaderOptions,
    column_names: &[&str],
) -> Option<Vec<Vec<String>>> {
    // A pipe cannot be read twice, and without a header the columns depend on the finished model.
    if !path.is_file() || options.no_header {
        return None;
    }
    let mut options = options.clone();
    options.missing.clear();
    let reader = Reader::new(path).with_options(&options).ok()?;
    let features = column_names.iter().map(|name| Feature::category(*name, [""; 0])).collect();
    let schema = Schema::new(features, Target::number("target", Precision::F64));
    let copied_columns: Vec<String> = column_names.iter().map(|&name| name.into()).collect();
    let mut distinct_values = vec![BTreeSet::new(); column_names.len()];
    let result = reader.read_batches_with_columns(&schema, &copied_columns, |_, columns| {
        for (values, column) in distinct_values.iter_mut().zip(columns) {
            if let ColumnData::Categories { names, .. } = column.values {
                values.extend(names);
            }
        }
        Ok::<_, tree_data::Error>(())
    });
    result.ok().map(|_| distinct_values.into_iter().map(Vec::from_iter).collect())
}

/// Returns a reader of all `paths`, of which there is at least one.
pub fn open_files(paths: &[PathBuf]) -> Reader {
    paths[1..].iter().fold(Reader::new(&paths[0]), Reader::add_file)
}

/// Applies `options`, and the class renamings of `model`, whose schema has the rest of its text format.
pub fn configure_reader(reader: Reader, model: &Model, options: &ReaderOptions) -> Result<Reader> {
    let mut recorded = ReaderOptions::default();
    recorded.rename_class = ReaderOptions::from_model(model)?.rename_class;
    Ok(reader.with_options(&recorded.overlay(options))?)
}

/// Reads the features of `model` from `path`.
pub fn read_features(
    model: &Model,
    path: &Path,
    options: &ReaderOptions,
    console: &mut Console,
) -> Result<Table> {
    let reader = configure_reader(Reader::new(path), model, options)?;
    Ok(console.take_data(reader.read_features(model.schema())?))
}

/// Reads the features and the labels of `model` with `reader`.
pub fn read_labeled(
    model: &Model,
    reader: Reader,
    options: &ReaderOptions,
    console: &mut Console,
) -> Result<Dataset> {
    let reader = configure_reader(reader, model, options)?;
    Ok(console.take_data(reader.read_dataset_with_schema(model.schema())?))
}
