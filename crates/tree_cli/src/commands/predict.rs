//! `treec predict`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde::Serialize;
use tree_data::{Reader, Table, Warning};
use tree_model::{Model, OutputKind, Task};
use tree_report::format::format_count;
use tree_score::{Predict, Predictor};

use super::prediction_csv::{CopiedColumn, OutputColumns, PredictionCsv};
use crate::args::options::{FeatureReading, OptionArgs};
use crate::console::Console;
use crate::error::{CliError, Result};
use crate::load::{configure_reader, load_model_for_data};
use crate::paths::check_output_of_kind;
use crate::wording::shell_quote;

/// The number of predicted values that are in memory at once.
const MAX_BUFFERED_VALUES: usize = 1 << 20;

#[derive(Args)]
pub struct Arguments {
    /// A model from `treec train`, or any file that `treec import` reads
    model: PathBuf,
    /// A file with the model's features, in any order; - is standard input
    data: PathBuf,
    /// Where to write the CSV [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add each class's probability
    #[arg(long)]
    proba: bool,
    /// Add the raw scores: an ensemble's sums of leaves, or one tree's probabilities or value
    #[arg(long)]
    raw: bool,
    /// Copy these input columns, such as an ID, before the prediction
    #[arg(long, value_name = "A,B")]
    keep: Vec<String>,
    #[command(flatten)]
    reading: OptionArgs<FeatureReading>,
}

#[derive(Default, Serialize)]
struct PredictJson {
    rows: usize,
    predict_seconds: f64,
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    if let Some(output) = &arguments.output {
        check_output_of_kind(output, OutputKind::Predictions, [&arguments.model, &arguments.data])?;
    } else if console.is_json {
        return Err(CliError::from_usage("with --json, the predictions need a file: add -o FILE"));
    }
    let options = arguments.reading.parse()?;
    let model = load_model_for_data(&arguments.model, &arguments.data, &options, &mut console)?;
    if arguments.proba && model.schema().target.task() == Task::Regression {
        return Err(CliError::from_usage("a regression has no probabilities; remove --proba"));
    }
    let reader = configure_reader(Reader::new(&arguments.data), &model, &options)?;
    let mut json = PredictJson::default();
    let mut write =
        |sink: &mut dyn Write| write_predictions(&model, &reader, arguments, sink, &mut json);
    let Some(output) = &arguments.output else {
        console.report_warnings(&write(&mut std::io::stdout())?);
        return Ok(());
    };
    let warnings = tree_model::write_with(output, OutputKind::Predictions, write);
    console.report_warnings(&warnings.map_err(|error| error.with_path(output))?);
    let predictions = format_count(json.rows, "prediction", "predictions");
    console.finish(&format!("Wrote {predictions} to {}.", shell_quote(output)), &json)
}

/// Streams the rows of `reader` through `model` to `sink`, and adds their count and time to `totals`.
fn write_predictions(
    model: &Model,
    reader: &Reader,
    arguments: &Arguments,
    sink: &mut dyn Write,
    totals: &mut PredictJson,
) -> Result<Vec<Warning>> {
    let predictor = Predictor::new(model);
    let columns =
        OutputColumns { has_probabilities: arguments.proba, has_raw_scores: arguments.raw };
    let mut csv = PredictionCsv::new(model, columns);
    let chunk_size = MAX_BUFFERED_VALUES / model.schema().target.output_count();
    let mut is_first_batch = true;
    reader.read_batches_with_columns(model.schema(), &arguments.keep, |batch: Table, copied| {
        if std::mem::take(&mut is_first_batch) {
            sink.write_all(csv.format_header(&copied)?.as_bytes())?;
        }
        let copied: Vec<CopiedColumn> = copied.into_iter().map(CopiedColumn::new).collect();
        for first_row in (0..batch.row_count()).step_by(chunk_size) {
            let chunk = if batch.row_count() > chunk_size {
                &batch.select(&(first_row..batch.row_count()).take(chunk_size).collect::<Vec<_>>())
            } else {
                &batch
            };
            let start = Instant::now();
            let predictions = predictor.predict(chunk)?;
            totals.predict_seconds += start.elapsed().as_secs_f64();
            sink.write_all(csv.format_rows(&predictions, &copied, first_row).as_bytes())?;
        }
        totals.rows += batch.row_count();
        Ok(())
    })
}
