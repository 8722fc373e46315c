//! Checks and writes output files.

use std::path::{Path, PathBuf};

use same_file::Handle;
use serde::Serialize;
use tree_model::OutputKind;

use crate::error::{CliError, Result};

/// As [`check_output_of_kind`], for a model, code, a diagram or a report.
pub fn check_output<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    check_output_of_kind(output, OutputKind::Artifact, inputs)
}

/// Rejects, before any long work, an `output` that cannot be written or would replace data.
pub fn check_output_of_kind<'a>(
    output: &Path,
    kind: OutputKind,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let name = output.display();
    let directory = output.parent().filter(|directory| !directory.as_os_str().is_empty());
    let message = if is_dash(output) {
        return Ok(());
    } else if output.is_file() && inputs.into_iter().any(|input| is_same_file(input, output)) {
        format!("{name} is an input; choose another name for the output")
    } else if output.is_dir() {
        format!("{name} is a directory; name a file for the output")
    } else if let Some(directory) = directory.filter(|directory| !directory.is_dir()) {
        format!("the output directory {} does not exist; create it first", directory.display())
    } else {
        return tree_model::check_replaceable(output, kind)
            .map_err(|it| CliError::from(it).with_path(output));
    };
    Err(CliError::Failure(message))
}

fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

fn is_same_file(input: &Path, output: &Path) -> bool {
    // Opening a named pipe would block until it has a writer.
    let input = if is_dash(input) {
        Some(Handle::stdin())
    } else {
        input.is_file().then(|| Handle::from_path(input))
    };
    matches!((input, Handle::from_path(output)), (Some(Ok(input)), Ok(output)) if input == output)
}

/// The JSON result of a command that writes a file.
#[derive(Serialize)]
pub struct OutputJson {
    output: String,
}

impl OutputJson {
    pub fn new(output: &Path) -> Self {
        Self { output: output.to_string_lossy().into_owned() }
    }
}

/// Writes `contents` to `output`, atomically.
pub fn write_output(output: &Path, contents: &str) -> Result<()> {
    tree_model::write_file(output, contents.as_bytes())
        .map_err(|it| CliError::from(it).with_path(output))
}
