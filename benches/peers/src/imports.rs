//! Benchmarks of importing other libraries' models, and of prediction with the imported models.

use std::path::PathBuf;

use anyhow::Result;
use tree_import::Importer;
use tree_model::Model;
use tree_train::Cart;

use crate::baselines::Launcher;
use crate::batch::time_batch;
use crate::dataset::BenchmarkDataset;
use crate::ensembles::compute_round_count;
use crate::generated::time_single_row;
use crate::report::{self, Comparison, Measurements, Unit};
use crate::timing::{DEFAULT_TIMEOUT, measure_median_seconds, run_with_timeout};

struct Format {
    /// The value of `format` for `imports.py`, and the label in the table.
    name: &'static str,
    extension: &'static str,
}

const XGBOOST_JSON: Format = Format { name: "XGBoost JSON", extension: "json" };
const XGBOOST_UBJSON: Format = Format { name: "XGBoost UBJSON", extension: "ubj" };
const LIGHTGBM: Format = Format { name: "LightGBM", extension: "txt" };
const ONNX: Format = Format { name: "ONNX", extension: "onnx" };
const SCIKIT_LEARN: Format = Format { name: "scikit-learn", extension: "json" };

/// A model file that another library trained and saved.
struct SavedModel {
    path: PathBuf,
    /// The time that the same library takes to load the model.
    load_seconds: f64,
}

impl SavedModel {
    fn train(
        launcher: &Launcher,
        dataset: &BenchmarkDataset,
        format: &Format,
        tree_count: usize,
    ) -> Result<Self> {
        let path = dataset.directory.path().join("model").with_extension(format.extension);
        let mut command = launcher.make_script_command("imports.py");
        command.args(launcher.format_common_options(dataset)).args([
            format!("file={}", path.display()),
            format!("format={}", format.name),
            format!("tree_count={tree_count}"),
        ]);
        let load_seconds = run_with_timeout(&mut command, DEFAULT_TIMEOUT)?[0];
        Ok(Self { path, load_seconds })
    }

    fn import(&self) -> Result<Model> {
        Ok(Importer::new().import(&self.path)?.model)
    }
}

pub fn run_benchmark(launcher: &Launcher, datasets: &[BenchmarkDataset]) -> Result<()> {
    compare_load_times(launcher, &datasets[0])?;
    compare_prediction_times(launcher, datasets)
}

fn compare_load_times(launcher: &Launcher, dataset: &BenchmarkDataset) -> Result<()> {
    let mut comparisons = Vec::new();
    for format in [XGBOOST_JSON, XGBOOST_UBJSON, LIGHTGBM, ONNX, SCIKIT_LEARN] {
        let saved_model = SavedModel::train(launcher, dataset, &format, 1000)?;
        comparisons.push(Comparison {
            label: format.name.into(),
            treec_seconds: measure_median_seconds(|| saved_model.import())?,
            baseline_seconds: vec![saved_model.load_seconds],
        });
    }
    let title = format!("Loading 1,000 trees of {}", dataset.name);
    report::print_comparisons(&title, Unit::Milliseconds, &["its library"], &comparisons);
    Ok(())
}

fn compare_prediction_times(launcher: &Launcher, datasets: &[BenchmarkDataset]) -> Result<()> {
    let mut measurements = Vec::new();
    for dataset in datasets {
        let rows = dataset.matrix.to_prediction_rows();
        let row_count = rows.nrows() as f64;
        let data = dataset.matrix.to_dataset()?;
        let round_count = compute_round_count(data.target().class_count());
        let import_model = |format| SavedModel::train(launcher, dataset, format, 100)?.import();
        for (trainer, model) in [
            ("treec", Cart::boost().trees(round_count).min_samples_leaf(20).fit(&data)?),
            ("XGBoost", import_model(&XGBOOST_UBJSON)?),
            ("LightGBM", import_model(&LIGHTGBM)?),
        ] {
            let values = vec![
                time_batch(&model, &rows)? / row_count,
                time_batch(&model, &rows.mapv(f64::from))? / row_count,
                time_single_row(&model, &rows)?.best_c_seconds,
            ];
            let label = format!("{}, {trainer}", dataset.name);
            measurements.push(Measurements { label, values });
        }
    }
    report::print_measurements(
        "100 trees of 31 leaves (ns per row)",
        &["a batch of f32", "a batch of f64", "generated C"],
        &measurements,
        |seconds| Unit::NanosecondsPerRow.format_seconds(seconds),
    );
    Ok(())
}
