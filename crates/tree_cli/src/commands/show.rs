//! `treec show`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde::Serialize;
use tree_report::View;

use crate::console::Console;
use crate::error::{CliError, Result};
use crate::load::load_model;
use crate::paths::{OutputJson, check_output, write_output};
use crate::wording::shell_quote;

/// A diagram with more leaves is too wide to read.
const MAX_DIAGRAM_LEAVES: usize = 64;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// An indented outline
    #[value(alias = "text")]
    Tree,
    /// An if-then rule for each leaf
    Rules,
    /// A diagram for Graphviz
    Dot,
    /// A diagram
    Svg,
}

#[derive(Args)]
pub struct Arguments {
    /// A model from `treec train`, or any file that `treec import` reads
    model: PathBuf,
    /// [default: by the output's extension, .svg or .dot, and otherwise tree]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The maximum depth to show [default: all; in a diagram, the depth with at most 64 leaves]
    #[arg(long, value_name = "N", visible_alias = "max-depth")]
    depth: Option<usize>,
    /// The index of the tree in an ensemble [default: 0]
    #[arg(long, value_name = "INDEX")]
    tree: Option<usize>,
}

#[derive(Serialize)]
struct TextJson<'a> {
    text: &'a str,
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    let output = arguments.output.as_deref();
    if let Some(output) = output {
        check_output(output, [&arguments.model])?;
    }
    let format = arguments.format.map_or_else(|| infer_format(output), Ok)?;
    let model = load_model(&arguments.model, &mut console)?;
    let view = View::new(&model, arguments.tree.unwrap_or(0))?;
    let tree_count = model.trees().len();
    if tree_count > 1 && arguments.tree.is_none() {
        console.warn(format!("this is the first of {tree_count} trees; --tree selects another"));
    }
    let mut max_depth = arguments.depth;
    if max_depth.is_none()
        && matches!(format, Format::Dot | Format::Svg)
        && let Some(depth) = view.depth_within(MAX_DIAGRAM_LEAVES)
    {
        console.warn(format!(
            "the tree is large, so it is drawn to depth {depth}; --depth sets another"
        ));
        max_depth = Some(depth);
    }
    let view = view.depth(max_depth.unwrap_or(usize::MAX));
    let text = match format {
        Format::Tree => view.text(),
        Format::Rules => view.rules(),
        Format::Dot => view.dot(),
        Format::Svg => view.svg(),
    };
    let Some(output) = output else {
        return console.finish(text.trim_end(), &TextJson { text: &text });
    };
    write_output(output, &text)?;
    console.finish(&format!("Wrote {}.", shell_quote(output)), &OutputJson::new(output))
}

fn infer_format(output: Option<&Path>) -> Result<Format> {
    let extension = output.and_then(Path::extension).unwrap_or_default();
    match extension.to_string_lossy().to_ascii_lowercase().as_str() {
        "svg" => Ok(Format::Svg),
        "dot" | "gv" => Ok(Format::Dot),
        extension @ ("png" | "jpg" | "pdf" | "html") => Err(CliError::Usage(format!(
            "there is no format {extension}; use the extension .svg, or `treec report` for HTML"
        ))),
        _ => Ok(Format::Tree),
    }
}
