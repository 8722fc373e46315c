//! `treec verify`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use tempfile::TempDir;
use tree_compile::verify::{Boundaries, VerifyCase, find_mismatches};
use tree_compile::{Compiler, Cpu, Error, Language};
use tree_model::{Input, Model};
use tree_report::format::{format_count, format_integer};

use super::input_rounding::{InputRounding, list_unrepresentable_values};
use crate::args::codegen::CodegenArgs;
use crate::args::options::{FeatureReading, OptionArgs, check_data_file};
use crate::console::Console;
use crate::error::{CliError, Result};
use crate::load::{load_model, read_features};

#[derive(Args)]
pub struct Arguments {
    /// A model from `treec train`, or any file that `treec import` reads
    model: PathBuf,
    /// A file with the model's features, whose rows are compared as well
    data: Option<PathBuf>,
    /// The C compiler and its options
    #[arg(long, value_name = "COMMAND", env = "CC", default_value = "cc -O2")]
    #[arg(allow_hyphen_values = true)]
    cc: String,
    /// The Rust compiler and its options
    #[arg(long, value_name = "COMMAND", env = "RUSTC", default_value = "rustc -O")]
    #[arg(allow_hyphen_values = true)]
    rustc: String,
    #[command(flatten)]
    codegen: CodegenArgs,
    #[command(flatten)]
    reading: OptionArgs<FeatureReading>,
}

#[derive(Serialize)]
struct VerifyJson {
    boundary_rows: usize,
    reachable_leaves: usize,
    reached_leaves: usize,
    #[serde(flatten)]
    rounding: Option<InputRounding>,
    rust: Status,
    c: Status,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
enum Status {
    #[serde(rename = "exact")]
    Exact,
    #[serde(rename = "not checked")]
    CompilerMissing,
}

/// The result for one language whose code does not differ from the interpreter.
struct Outcome {
    status: Status,
    description: String,
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    let options = arguments.reading.parse()?;
    check_data_file(&options, arguments.data.as_ref())?;
    if arguments.codegen.cpu.is_some() && arguments.codegen.flash.is_none() {
        return Err(CliError::from_usage(
            "the code is checked on the host, so --cpu applies only to --flash",
        ));
    }
    let model = &load_model(&arguments.model, &mut console)?;
    let compiler = make_compiler(&arguments.codegen, model)?;
    let input = compiler.resolve_input(model)?;
    let boundaries = compiler.boundaries(model)?;
    let mut lines = vec![describe_boundaries(&boundaries, &input)];
    let mut rows = boundaries.rows;
    let boundary_rows = rows.len();
    let mut rounding = None;
    if let Some(path) = &arguments.data {
        let data = read_features(model, path, &options, &mut console)?;
        for warning in list_unrepresentable_values(model, &input, &data) {
            console.warn(warning);
        }
        let features = &model.schema().features;
        rows.extend((0..data.row_count()).map(|row| input.encode_row(features, &data.row(row))));
        let measured = InputRounding::measure(model, &input, &data, &rows[boundary_rows..]);
        lines.push(rounding.insert(measured).describe(model, &input));
    }

    let case = VerifyCase { compiler, model, rows: &rows };
    let directory = create_build_directory()?;
    let (rust, c) = rayon::join(
        || check_language(&case, Language::Rust, &arguments.rustc, directory.path()),
        || check_language(&case, Language::C, &arguments.cc, directory.path()),
    );
    let [rust, c] = [rust?, c?];
    if rust.status == Status::CompilerMissing && c.status == Status::CompilerMissing {
        return Err(CliError::Failure(format!(
            "there is neither `{}` nor `{}`; install one, or name it with --rustc or --cc",
            arguments.rustc, arguments.cc
        )));
    }
    let json = VerifyJson {
        boundary_rows,
        reachable_leaves: boundaries.leaves,
        reached_leaves: boundaries.reached_leaf_count,
        rounding,
        rust: rust.status,
        c: c.status,
    };
    lines.extend([rust.description, c.description]);
    console.finish(&lines.join("\n"), &json)
}

fn make_compiler(codegen: &CodegenArgs, model: &Model) -> Result<Compiler> {
    let mut compiler = codegen.make_compiler()?;
    if codegen.cpu == Some(Cpu::Avr) {
        // Rust has no size model for AVR, so both languages use the layout that C selects.
        let layout = compiler.select_layout(model, Language::C)?;
        compiler = codegen.make_compiler_without_budget()?.layout(layout);
    }
    Ok(compiler.self_test(true))
}

/// Builds and runs `case` with the compiler `command`, in a new directory below `parent_directory`.
fn check_language(
    case: &VerifyCase,
    language: Language,
    command: &str,
    parent_directory: &Path,
) -> Result<Outcome> {
    let name = if language == Language::Rust { "Rust" } else { "C" };
    let directory = parent_directory.join(name);
    std::fs::create_dir(&directory)?;
    let words: Vec<&str> = command.split_whitespace().collect();
    let result =
        find_mismatches(std::slice::from_ref(case), &[case.model], language, &words, &directory);
    match result.as_deref() {
        Err(Error::Io(program, error)) if error.kind() == std::io::ErrorKind::NotFound => {
            Ok(Outcome {
                status: Status::CompilerMissing,
                description: format!(
                    "{name} was not checked: there is no `{}`.",
                    program.display()
                ),
            })
        }
        Err(error) => {
            Err(CliError::Failure(format!("the {name} code could not be checked: {error}")))
        }
        Ok([mismatches]) if !mismatches.is_empty() => Err(CliError::Failure(format!(
            "{name}, built with `{command}`, differs from the interpreter on {}; the first is {:?}",
            format_count(mismatches.len(), "row", "rows"),
            case.rows[mismatches[0]]
        ))),
        Ok(_) => Ok(Outcome {
            status: Status::Exact,
            description: format!(
                "{name}, built with `{command}`, matches the interpreter, bit for bit."
            ),
        }),
    }
}

fn describe_boundaries(boundaries: &Boundaries, input: &Input) -> String {
    let mut rows = format_count(boundaries.rows.len(), "boundary row", "boundary rows");
    if boundaries.rows.len() < boundaries.total_row_count {
        rows = format!("{rows}, sampled from {}", format_integer(boundaries.total_row_count));
    }
    let reached = match boundaries.reached_leaf_count {
        reached_count if reached_count == boundaries.leaves => "all".into(),
        reached_count => format!("{} of the", format_integer(reached_count)),
    };
    let leaves = format_count(boundaries.leaves, "leaf", "leaves");
    format!("{rows}, which reach {reached} {leaves} that {} input can reach.", input.kind)
}

/// Creates a temporary directory that is also removed if the process is interrupted or terminated.
fn create_build_directory() -> Result<TempDir> {
    const INTERRUPTED_STATUS: i32 = 130;
    const MAX_ATTEMPTS: usize = 100;
    let directory = tempfile::tempdir()?;
    let path = directory.path().to_owned();
    let remove_and_exit = move || {
        // Removal fails if a compiler creates a file at the same time.
        for _ in 0..MAX_ATTEMPTS {
            if std::fs::remove_dir_all(&path).is_ok() || !path.exists() {
                break;
            }
        }
        std::process::exit(INTERRUPTED_STATUS);
    };
    ctrlc::set_handler(remove_and_exit).map_err(CliError::from_failure)?;
    Ok(directory)
}
