//! The `treec` command: argument parsing, file handling and messages around the libraries.

mod args;
mod commands;
mod console;
mod error;
mod help_examples;
mod load;
mod paths;
mod progress;
mod summary;
mod wording;

use std::io::Write;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use commands::{
    compile, eval, explain, exporter, import, predict, prune, quantize, report, show, train, tune,
    verify,
};
use console::Console;
use error::{CliError, Result};

/// Fits decision trees, and compiles them to branch-only Rust or C.
#[derive(Parser)]
#[command(name = "treec", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object instead of text
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// The number of threads [default: one per core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    /// Fit and validate a tree, a forest or a boosted model
    Train(train::Arguments),
    /// Search for the hyperparameters with the best cross-validated score
    Tune(tune::Arguments),
    /// Convert an XGBoost, LightGBM, scikit-learn or ONNX model
    Import(import::Arguments),
    /// Write the Python module that exports a scikit-learn model for `treec import`
    Exporter(exporter::Arguments),
    /// Print a tree's pruning path, prune it, or compress any model to a flash budget
    Prune(prune::Arguments),
    /// Quantize a model's leaf values to fewer bits
    Quantize(quantize::Arguments),
    /// Predict each row of a file
    Predict(predict::Arguments),
    /// Evaluate a model on labeled rows
    Eval(eval::Arguments),
    /// Print a tree or its rules, or draw it as a diagram
    Show(show::Arguments),
    /// Explain one row's prediction by its decision path and SHAP values
    Explain(explain::Arguments),
    /// Write an HTML report about a model
    Report(report::Arguments),
    /// Compile a model to Rust or C
    Compile(compile::Arguments),
    /// Build a model's Rust and C code, and compare both with the interpreter
    Verify(verify::Arguments),
    /// Print a shell completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let matches = help_examples::add_examples(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let output =
        matches.subcommand().and_then(|(_, arguments)| arguments.try_get_one("output").ok()?);
    let console = Console::new(cli.json, output);
    match run(cli, console) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(),
    }
}

fn run(cli: Cli, console: Console) -> Result<()> {
    let thread_count = cli.threads.map_or(0, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).use_current_thread();
    pool.build_global().map_err(CliError::from_failure)?;
    match cli.command {
        Command::Train(arguments) => train::run(&arguments, console),
        Command::Tune(arguments) => tune::run(&arguments, console),
        Command::Import(arguments) => import::run(&arguments, console),
        Command::Exporter(arguments) => exporter::run(&arguments, console),
        Command::Prune(arguments) => prune::run(&arguments, console),
        Command::Quantize(arguments) => quantize::run(&arguments, console),
        Command::Predict(arguments) => predict::run(&arguments, console),
        Command::Eval(arguments) => eval::run(&arguments, console),
        Command::Show(arguments) => show::run(&arguments, console),
        Command::Explain(arguments) => explain::run(&arguments, console),
        Command::Report(arguments) => report::run(&arguments, console),
        Command::Compile(arguments) => compile::run(&arguments, console),
        Command::Verify(arguments) => verify::run(&arguments, console),
        Command::Completions { shell } => {
            // The script is buffered because `clap_complete` panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "treec", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}
