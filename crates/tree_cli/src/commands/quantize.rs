//! `treec quantize`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use tree_data::{Dataset, Reader};
use tree_model::{Link, Metric, Model, Task};
use tree_report::format::{format_count, format_rounded, format_score, metric_title};
use tree_score::Predict;
use tree_train::{Quantized, evaluate_with_training_metric, quantize};

use crate::args::options::{LabelReading, OptionArgs, check_data_file};
use crate::console::Console;
use crate::error::Result;
use crate::load::{load_model, read_labeled};
use crate::paths::check_output;
use crate::wording::shell_quote;

#[derive(Args)]
pub struct Arguments {
    /// A model from `treec train`, or any file that `treec import` reads
    model: PathBuf,
    /// A file of labeled rows, on which the change in score is measured
    data: Option<PathBuf>,
    /// The number of bits in a leaf value, from 2 to 24
    #[arg(long, value_name = "N")]
    bits: u32,
    /// Where to save the quantized model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    reading: OptionArgs<LabelReading>,
}

#[derive(Serialize)]
struct QuantizeJson {
    bits: u32,
    step: f64,
    #[serde(rename = "most_change")]
    max_change: f64,
    #[serde(flatten)]
    impact: Option<Impact>,
}

/// The effect of quantization on some rows.
#[derive(Serialize)]
struct Impact {
    metric: Metric,
    score_before: f64,
    score: f64,
    /// `None` for regression.
    #[serde(skip_serializing_if = "Option::is_none")]
    changed_rows: Option<usize>,
}

impl Impact {
    fn measure(original: &Model, quantized: &Model, data: &Dataset) -> Result<Self> {
        let mut changed_rows = None;
        if original.schema().target.task() == Task::Classification {
            let before = original.predict(data.features())?;
            let after = quantized.predict(data.features())?;
            changed_rows =
                Some(before.iter().zip(after.iter()).filter(|(old, new)| old != new).count());
        }
        Ok(Self {
            metric: original.metric(),
            score_before: evaluate_with_training_metric(original, data)?,
            score: evaluate_with_training_metric(quantized, data)?,
            changed_rows,
        })
    }

    fn describe(&self, row_count: usize) -> String {
        let changes = self.changed_rows.map_or_default(|count| {
            format!("\n{} class.", format_count(count, "row changes", "rows change"))
        });
        format!(
            "{} on {}: {} before, {} after.{changes}",
            metric_title(self.metric),
            format_count(row_count, "row", "rows"),
            format_score(self.score_before, self.metric),
            format_score(self.score, self.metric)
        )
    }
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    let &Arguments { bits, ref output, .. } = arguments;
    let options = arguments.reading.parse()?;
    check_data_file(&options, arguments.data.as_ref())?;
    check_output(output, [&arguments.model].into_iter().chain(&arguments.data))?;
    let original = load_model(&arguments.model, &mut console)?;
    let Quantized { model, step, max_change, .. } = quantize(&original, bits)?;

    let mut impact = None;
    let mut impact_text =
        "To measure the change in score, give a file of labeled rows after the model.".to_owned();
    if let Some(path) = &arguments.data {
        let data = read_labeled(&original, Reader::new(path), &options, &mut console)?;
        impact_text =
            impact.insert(Impact::measure(&original, &model, &data)?).describe(data.row_count());
    }
    model.save(output)?;

    let quantity = match model.aggregation().map_or(Link::Identity, |it| it.link) {
        Link::Identity if model.schema().target.task() == Task::Regression => "prediction",
        Link::Identity => "probability",
        _ => "raw score",
    };
    let text = format!(
        "Saved {}: leaves of {bits} bits, in steps of 2^{}.\nNo {quantity} changes by more than {}.\n{impact_text}",
        shell_quote(output),
        step.log2(),
        format_rounded(max_change)
    );
    console.finish(&text, &QuantizeJson { bits, step, max_change, impact })
}
