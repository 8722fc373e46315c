//! `treec exporter`.

use std::path::PathBuf;

use clap::Args;

use crate::console::Console;
use crate::error::Result;
use crate::paths::{OutputJson, check_output, write_output};
use crate::wording::shell_quote;

#[derive(Args)]
pub struct Arguments {
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "treec_export.py")]
    output: PathBuf,
}

pub fn run(Arguments { output }: &Arguments, console: Console) -> Result<()> {
    check_output(output, [])?;
    write_output(output, tree_import::EXPORTER)?;
    let module = output.file_stem().unwrap_or_default().to_string_lossy();
    let text = format!(
        "Wrote {}. In Python:\n    import {module}\n    {module}.export(model, \"sklearn.json\")\nNext: treec import sklearn.json -o model.json",
        shell_quote(output)
    );
    console.finish(&text, &OutputJson::new(output))
}
