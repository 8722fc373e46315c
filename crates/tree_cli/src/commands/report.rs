//! `treec report`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use tree_data::Reader;
use tree_report::Report;
use tree_report::format::format_count;

use crate::args::options::{LabelReading, OptionArgs, check_data_file};
use crate::console::Console;
use crate::error::Result;
use crate::load::{load_model, read_labeled};
use crate::paths::{OutputJson, check_output, write_output};
use crate::wording::shell_quote;

#[derive(Args)]
pub struct Arguments {
    /// A model from `treec train`, or any file that `treec import` reads
    model: PathBuf,
    /// A file of labeled rows, preferably ones that the model was not trained on
    data: Option<PathBuf>,
    /// The HTML file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The number of data rows to embed in the report, whose paths a reader can then follow
    #[arg(long, value_name = "N", requires = "data", default_value_t = 0)]
    rows: usize,
    #[command(flatten)]
    reading: OptionArgs<LabelReading>,
}

#[derive(Serialize)]
struct ReportJson {
    #[serde(flatten)]
    output: OutputJson,
    bytes: usize,
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    let output = &arguments.output;
    let options = arguments.reading.parse()?;
    check_data_file(&options, arguments.data.as_ref())?;
    check_output(output, [&arguments.model].into_iter().chain(&arguments.data))?;
    let model = load_model(&arguments.model, &mut console)?;
    let mut data = None;
    if let Some(path) = &arguments.data {
        data = Some(read_labeled(&model, Reader::new(path), &options, &mut console)?);
    }
    let html = data.iter().fold(Report::new(&model).rows(arguments.rows), Report::data).html()?;
    write_output(output, &html)?;
    let remark = match &data {
        None => " To add an evaluation, give a file of labeled rows after the model.".into(),
        Some(_) if arguments.rows == 0 => String::new(),
        Some(data) => {
            let row_count = data.row_count().min(arguments.rows);
            format!(" It holds up to {} of your data.", format_count(row_count, "row", "rows"))
        }
    };
    let json = ReportJson { output: OutputJson::new(output), bytes: html.len() };
    console.finish(&format!("Wrote {}.{remark}", shell_quote(output)), &json)
}
