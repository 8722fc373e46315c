//! `treec compile`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;
use tree_compile::{Compiler, Cost, Cpu, Error, Language};
use tree_model::Model;
use tree_report::format::{format_count, format_integer};

use crate::args::codegen::CodegenArgs;
use crate::console::Console;
use crate::error::{CliError, Result};
use crate::paths::{OutputJson, check_output, write_output};
use crate::wording::shell_quote;

#[derive(Clone, Copy, ValueEnum)]
enum LanguageName {
    Rust,
    C,
}

#[derive(Args)]
pub struct Arguments {
    /// A model from `treec train`, or any file that `treec import` reads
    model: PathBuf,
    /// The file to write: FILE.rs for Rust, FILE.h for C, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The language of code that is written to standard output
    #[arg(long, conflicts_with = "check")]
    language: Option<LanguageName>,
    /// The prefix of the C identifiers [default: the output's file stem]
    #[arg(long)]
    name: Option<String>,
    /// A derive for the Rust types, such as defmt::Format; may be repeated
    #[arg(long, value_name = "PATH")]
    #[expect(clippy::doc_markdown, reason = "this is the text of --help")]
    derive: Vec<String>,
    /// Add a function that checks the predictions of a few embedded rows on the device
    #[arg(long)]
    self_test: bool,
    /// Write nothing, and fail if the file is not up to date
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    codegen: CodegenArgs,
}

#[derive(Serialize)]
struct CompileJson {
    #[serde(flatten)]
    output: OutputJson,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    layout: Option<&'static str>,
    #[serde(flatten)]
    cost: Option<CostJson>,
}

#[derive(Serialize)]
struct CostJson {
    worst_case_comparisons: usize,
    #[serde(rename = "most_flash_bytes")]
    flash_bound: Option<usize>,
    #[serde(flatten)]
    flash: Option<FlashJson>,
}

#[derive(Serialize)]
struct FlashJson {
    cpu: &'static str,
    flash_bytes: Option<usize>,
    flash_bytes_c: Option<usize>,
    flash_bytes_rust: Option<usize>,
    table_bytes: usize,
}

impl CostJson {
    fn new(cost: &Cost, cpu: Option<Cpu>, language: Language) -> Self {
        Self {
            worst_case_comparisons: cost.worst_case_comparisons,
            flash_bound: cpu.and_then(|cpu| cost.flash_bound(cpu, language)),
            flash: cpu.map(|cpu| FlashJson {
                cpu: cpu.name(),
                flash_bytes: cost.flash(cpu, language),
                flash_bytes_c: cost.flash(cpu, Language::C),
                flash_bytes_rust: cost.flash(cpu, Language::Rust),
                table_bytes: cost.table_bytes,
            }),
        }
    }

    fn describe(&self) -> String {
        let comparisons = format_count(self.worst_case_comparisons, "comparison", "comparisons");
        let Some(flash) = &self.flash else {
            return format!("A prediction takes at most {comparisons}; --cpu estimates its flash.");
        };
        let sizes: Vec<String> = [(flash.flash_bytes_c, "C"), (flash.flash_bytes_rust, "Rust")]
            .into_iter()
            .filter_map(|(bytes, name)| {
                Some(format!("{} in {name}", format_count(bytes?, "byte", "bytes")))
            })
            .collect();
        let sizes = sizes.join(", or ");
        format!(
            "A prediction takes at most {comparisons}. Its flash on {} is about {sizes}.",
            flash.cpu
        )
    }
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    let output = &arguments.output;
    let language = resolve_language(arguments)?;
    let mut compiler = arguments.codegen.make_compiler()?.self_test(arguments.self_test);
    compiler = arguments.name.iter().fold(compiler, Compiler::name);
    compiler = arguments.derive.iter().fold(compiler, Compiler::derive);
    let is_standard_output = tree_model::is_standard_output(output);
    let name = compiler.name_for(if is_standard_output { &arguments.model } else { output });
    let file = shell_quote(output);
    let mut json = CompileJson {
        output: OutputJson::new(output),
        name: name.clone(),
        layout: None,
        cost: None,
    };
    if arguments.check {
        compiler.check(&arguments.model, output).map_err(add_regeneration_command)?;
        return console.finish(&format!("{file} is up to date."), &json);
    }

    check_output(output, [&arguments.model])?;
    let (model, warnings) = compiler.load(&arguments.model)?;
    if let Some(cpu) = arguments.codegen.cpu {
        compiler.check_cpu(&model, cpu, language)?;
    }
    write_output(output, &compiler.clone().name(&name).generate(&model, language)?)?;
    console.report_warnings(&warnings);
    let mut lines = vec![if language == Language::Rust {
        format!(
            "Wrote {file}. Add it as a module, then call {name}::predict(&input) or {name}::predict_row(&row)."
        )
    } else {
        format!(
            "Wrote {file}. Include it, then call {name}_predict(&input) or {name}_predict_row(row)."
        )
    }];
    lines.extend(estimate_cost(
        &compiler,
        &model,
        language,
        arguments.codegen.cpu,
        &mut json,
        &mut console,
    )?);
    console.finish(&lines.join("\n"), &json)
}

/// Adds the layout and its cost to `json`, and returns them as lines of text.
fn estimate_cost(
    compiler: &Compiler,
    model: &Model,
    language: Language,
    given_cpu: Option<Cpu>,
    json: &mut CompileJson,
    console: &mut Console,
) -> Result<Vec<String>> {
    let layout = compiler.select_layout(model, language)?;
    let budget = compiler.resolve_budget(model);
    let cpu = given_cpu.or(budget.map(|(_, cpu)| cpu));
    json.layout = Some(layout.name());
    let Some(cost) = compiler.cost(model, layout)? else {
        if cpu.is_some() {
            console.warn("the layout branch-free is for host CPUs, and has no flash estimate");
        }
        return Ok(Vec::new());
    };
    let cost = json.cost.insert(CostJson::new(&cost, cpu, language));
    let mut lines = vec![cost.describe()];
    if let Some((budget_bytes, budget_cpu)) = budget
        && let Some(bound) =
            cost.flash_bound.filter(|&it| cpu == Some(budget_cpu) && it <= budget_bytes)
    {
        let budget = format_count(budget_bytes, "byte", "bytes");
        lines.push(format!(
            "In the layout {layout}, it takes at most {} of the {budget}.",
            format_integer(bound)
        ));
    }
    Ok(lines)
}

/// Adds the command that fixes a stale file, which is this one without `--check`.
fn add_regeneration_command(error: Error) -> CliError {
    if !matches!(error, Error::Stale { .. }) {
        return error.into();
    }
    let words = std::env::args_os().skip(1).filter(|word| word != "--check");
    let command = words.map(shell_quote).collect::<Vec<_>>().join(" ");
    CliError::Failure(format!("{error}; run `treec {command}`"))
}

/// Returns the output language, and checks that the other arguments apply to it.
fn resolve_language(arguments: &Arguments) -> Result<Language> {
    let language = match (tree_model::is_standard_output(&arguments.output), arguments.language) {
        (true, Some(LanguageName::Rust)) => Language::Rust,
        (true, Some(LanguageName::C)) => Language::C,
        (true, None) => {
            return Err(CliError::from_usage(
                "standard output needs --language rust or --language c",
            ));
        }
        (false, Some(_)) => {
            return Err(CliError::from_usage(
                "--language applies only to -o -; a file's extension gives its language",
            ));
        }
        (false, None) => Language::from_path(&arguments.output)?,
    };
    if language == Language::Rust && arguments.name.is_some() {
        return Err(CliError::from_usage(
            "--name applies only to C; a Rust module has its file's name",
        ));
    }
    if language == Language::C && !arguments.derive.is_empty() {
        return Err(CliError::from_usage("--derive applies only to Rust; remove it"));
    }
    Ok(language)
}
