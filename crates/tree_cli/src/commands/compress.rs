//! `treec prune --flash`.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tree_budget::{BudgetOptions, CompressionResult};
use tree_config::Options;
use tree_data::{Dataset, Reader, ReaderOptions};
use tree_model::{Metric, Model, NameIndex, ParetoFrontier};
use tree_report::format::{format_count, format_integer, format_score, metric_title};
use tree_train::Cart;

use crate::args::options::{InputQuantization, OptionArgs};
use crate::console::Console;
use crate::error::{CliError, Result};
use crate::load::{configure_reader, read_labeled};
use crate::progress::run_with_progress;
use crate::summary::budget::{format_compile_command, format_frontier, format_size_bound};
use crate::summary::model_json::SizeJson;
use crate::wording::shell_quote;

pub struct CompressionJob<'a> {
    pub budget: BudgetOptions,
    pub input: &'a OptionArgs<InputQuantization>,
    pub data_path: Option<&'a PathBuf>,
    pub reader_options: ReaderOptions,
    pub output: &'a Path,
}

#[derive(Serialize)]
struct CompressJson<'a> {
    #[serde(flatten)]
    size: SizeJson,
    frontier: Option<&'a ParetoFrontier>,
    metric: Metric,
    score_before: f64,
    score: f64,
    #[serde(rename = "most_flash_bytes_before")]
    flash_bound_before: usize,
    #[serde(rename = "most_flash_bytes")]
    flash_bound: usize,
}

pub fn run(model: &Model, job: &CompressionJob, mut console: Console) -> Result<()> {
    let (Some(budget), Some(data_path)) = (job.budget.to_budget()?, job.data_path) else {
        return Err(CliError::from_usage(
            "--flash needs labeled rows; give their file after the model",
        ));
    };
    let data = read_with_groups(model, data_path, &job.reader_options, &mut console)?;
    let model =
        if job.input.given.is_empty() { model } else { &apply_input(model, &data, job.input)? };
    let result =
        run_with_progress("Compressing", |it| budget.compress_with_progress(model, &data, it))?;
    result.model.save(job.output)?;

    let training = result.model.training().filter(|_| result.model != *model);
    let frontier = training.and_then(|training| training.frontier.as_ref());
    let text = match frontier {
        Some(frontier) => format_result(model, &result, frontier, job),
        None => format!(
            "Saved {}: all {}, since they fit {} already.",
            shell_quote(job.output),
            format_count(model.leaf_count(), "leaf", "leaves"),
            format_count(result.bytes_before, "byte", "bytes")
        ),
    };
    let json = CompressJson {
        size: SizeJson::new(&result.model),
        frontier,
        metric: result.metric,
        score_before: result.score_before,
        score: result.score,
        flash_bound_before: result.bytes_before,
        flash_bound: result.bytes,
    };
    console.finish(&text, &json)
}

/// Reads labeled rows with the groups that `model` was validated by, if the file has their column.
fn read_with_groups(
    model: &Model,
    path: &Path,
    options: &ReaderOptions,
    console: &mut Console,
) -> Result<Dataset> {
    let mut reader = Reader::new(path);
    if let Some(column) = Cart::from_model(model)?.group_column() {
        let names = configure_reader(reader.clone(), model, options)?.column_names()?;
        if NameIndex::from_columns(names.iter().map(String::as_str)).find(column).is_some() {
            reader = reader.group(column);
        } else {
            console.warn(format!(
                "the file has no column {column:?}, so rows are held out without their groups, and the scores may be optimistic"
            ));
        }
    }
    read_labeled(model, reader, options, console)
}

/// Returns `model` with the given input type. `data` supplies any feature ranges that the model lacks.
fn apply_input(
    model: &Model,
    data: &Dataset,
    input: &OptionArgs<InputQuantization>,
) -> Result<Model> {
    let columns = data.features().columns();
    let get_value = |row, feature: usize| columns[feature].values.get(row);
    let model = tree_import::with_statistics(model, data.row_count(), get_value)?;
    let input = input.make_compiler()?.resolve_input(&model)?;
    Ok(model.with_input(Some(input))?.with_quantized_thresholds())
}

fn format_result(
    original: &Model,
    result: &CompressionResult,
    frontier: &ParetoFrontier,
    job: &CompressionJob,
) -> String {
    let metric = result.metric;
    let scores = format!(
        "{}, on held-out rows: {} before, {} after. The first is optimistic if the model was trained on these rows.",
        metric_title(metric),
        format_score(result.score_before, metric),
        format_score(result.score, metric)
    );
    let saved = format!(
        "Saved {}: {}, {}, from {} in {}.",
        shell_quote(job.output),
        format_count(result.model.trees().len(), "tree", "trees"),
        format_count(result.model.leaf_count(), "leaf", "leaves"),
        format_integer(original.leaf_count()),
        format_count(result.bytes_before, "byte", "bytes")
    );
    format!(
        "{}\n\n{scores}\n\n{saved}\n{}\n{}",
        format_frontier(frontier, metric),
        format_size_bound(frontier),
        format_compile_command(job.output, Some((&job.budget, frontier)))
    )
}
