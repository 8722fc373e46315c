//! Development tasks: `cargo xtask --help`.

mod bench;
mod codegen;
mod demo;
mod doc_blocks;
mod firmware;
mod imports;
mod install;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Train on the penguins data set, compile the model to Rust and C, and run both programs
    Demo,
    /// Regenerate the generated files that are checked in
    Codegen {
        /// Write nothing, and fail if a file is out of date
        #[arg(long)]
        check: bool,
    },
    /// Install treec from its packages and from its last commit, and build the README's examples
    Install,
    /// Benchmark treec against other libraries; requires Python 3, and R with rpart
    Bench {
        /// A directory of CSV files, each with the target in its last column
        data_directory: PathBuf,
        /// Options of the benchmark; see --help after the directory
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        options: Vec<String>,
    },
    /// Benchmark each feature through each interface; has the same requirements as `bench`
    Interfaces {
        /// A directory for 1 GB of generated files, followed by options; see --help
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        options: Vec<String>,
    },
    /// Benchmark commands on large, wide and sparse files; requires Python 3 and GNU time
    Large {
        /// A directory for 5 GB of generated files, followed by options; see --help
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        options: Vec<String>,
    },
    /// Check imports of random XGBoost, LightGBM, scikit-learn and ONNX models; requires Python 3
    Imports {
        /// The number of random models
        #[arg(long, default_value_t = 400)]
        models: usize,
        /// Regenerate the test fixtures instead
        #[arg(long)]
        record: bool,
    },
    /// Print the boundary rows of a model; the recording script of `imports` calls this
    #[command(hide = true)]
    Boundaries { model: PathBuf },
    /// Run the firmware examples, and each layout and input, on emulated CPUs; see docs/firmware.md
    Firmware,
    /// Compare flash and instructions with emlearn's; needs the same tools, and Python 3
    FirmwareBench {
        /// The directory of the benchmark's CSV files
        data_directory: PathBuf,
    },
    /// Compare the accuracy that fits each size of flash with emlearn's; needs the same tools
    BudgetBench {
        /// The directory of the benchmark's CSV files
        data_directory: PathBuf,
    },
    /// Refit the code-size model to linked sizes, after a change to generated code
    FlashWeights {
        /// A directory of CSV files, each with its target last
        data_directory: PathBuf,
        /// The number of models for each file; each takes about 2 CPU seconds to link
        #[arg(long, default_value_t = firmware::size_samples::MODELS_PER_SET)]
        models: usize,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo => demo::run_demo(),
        Task::Codegen { check } => codegen::sync_generated_files(check),
        Task::Bench { data_directory, options } => bench::run_comparison(&data_directory, &options),
        Task::Install => install::check_installation(),
        Task::Interfaces { options } => bench::run_interfaces(&options),
        Task::Large { options } => bench::run_large(&options),
        Task::Imports { models, record } => imports::check_imports((!record).then_some(models)),
        Task::Boundaries { model } => imports::print_boundary_rows(&model),
        Task::Firmware => firmware::check(),
        Task::FirmwareBench { data_directory } => firmware::bench::run(&data_directory),
        Task::BudgetBench { data_directory } => firmware::budget_bench::run(&data_directory),
        Task::FlashWeights { data_directory, models } => {
            firmware::fit_size_model::run(&data_directory, models)
        }
    }
}

/// Returns the root directory of the workspace.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Returns a command for the Cargo that built this program.
fn cargo() -> Command {
    Command::new(env!("CARGO"))
}

/// Runs `command`, and returns an error unless it exits successfully.
fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status =
        command.status().with_context(|| format!("cannot run {program}; is it installed?"))?;
    ensure!(status.success(), "{program} failed with {status}");
    Ok(())
}

/// Runs `command_line` with `sh` in `directory`, and returns its standard output.
fn shell(directory: &Path, command_line: &str) -> Result<String> {
    let output = Command::new("sh").args(["-c", command_line]).current_dir(directory).output()?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{command_line}` failed:\n{stdout:.2000}{stderr:.4000}");
    Ok(stdout.into())
}

/// Installs `requirements` in the virtual environment `target/NAME`, and returns its interpreter.
fn python(requirements: &Path, name: &str) -> Result<PathBuf> {
    let environment = root().join("target").join(name);
    let python = environment.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" });
    if !environment.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    }
    run(Command::new(&python)
        .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"])
        .arg(requirements))?;
    Ok(python)
}
