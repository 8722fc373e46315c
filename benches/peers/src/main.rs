//! Benchmarks treec against baseline libraries on the same data in the same run.
//!
//! `cargo xtask bench` and `cargo xtask interfaces` start this program.

mod accuracy;
mod baselines;
mod batch;
mod dataset;
mod ensembles;
mod generated;
mod imports;
mod interfaces;
mod matrix;
mod report;
mod rust_baselines;
mod single_tree;
mod timing;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use baselines::Launcher;
use dataset::BenchmarkDataset;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Arguments {
    /// A directory of .csv and .csv.gz files, each with the target in its last column
    data_directory: PathBuf,
    /// The data sets to use, without file extensions. `synthetic` is generated: 500,000 × 28
    #[arg(long, value_delimiter = ',')]
    sets: Vec<String>,
    /// The jobs to run
    #[arg(long, value_delimiter = ',', value_parser = list_jobs(), default_values = list_jobs())]
    jobs: Vec<String>,
    /// The thread count of treec and of each multithreaded baseline
    #[arg(long, default_value_t = 2)]
    threads: usize,
    #[arg(long, hide = true, default_value = "python3")]
    python: PathBuf,
}

fn list_jobs() -> Vec<&'static str> {
    [&single_tree::JOBS[..], &ensembles::JOBS, &["accuracy", "build", "import"]].concat()
}

fn main() -> Result<()> {
    let raw_arguments: Vec<String> = std::env::args().skip(1).collect();
    match raw_arguments.first().map(String::as_str) {
        Some("interfaces") => {
            interfaces::run_benchmark(&interfaces::Arguments::parse_from(raw_arguments))
        }
        Some(first) if first.starts_with("baseline=") => {
            let options = raw_arguments.iter().filter_map(|pair| pair.split_once('=')).collect();
            println!("{}", rust_baselines::time_fit(&options)?);
            Ok(())
        }
        _ => run_jobs(&Arguments::parse()),
    }
}

fn run_jobs(arguments: &Arguments) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(arguments.threads).build_global()?;
    let launcher = Launcher { python: arguments.python.clone(), thread_count: arguments.threads };
    let datasets = load_datasets(arguments, &launcher)?;
    ensure!(!datasets.is_empty(), "no matching CSV file in {}", arguments.data_directory.display());
    for job in &arguments.jobs {
        match job.as_str() {
            "accuracy" => accuracy::run_benchmark(&datasets)?,
            "import" => imports::run_benchmark(&launcher, &datasets)?,
            "build" => generated::run_build_benchmark(&launcher, &datasets[0])?,
            job if ensembles::JOBS.contains(&job) => {
                ensembles::run_benchmark(&launcher, job, &datasets)?;
            }
            job => single_tree::run_benchmark(&launcher, job, &datasets)?,
        }
    }
    Ok(())
}

/// Loads the data sets that `--sets` selects, sorted by name, with `synthetic` last.
fn load_datasets(arguments: &Arguments, launcher: &Launcher) -> Result<Vec<BenchmarkDataset>> {
    let Arguments { data_directory, sets, .. } = arguments;
    let is_requested = |name: &str| sets.iter().any(|requested| requested == name);
    let mut datasets = Vec::new();
    for entry in data_directory.read_dir().with_context(|| data_directory.display().to_string())? {
        let file_name = entry?.file_name().to_string_lossy().into_owned();
        if let Some(name) = file_name.trim_end_matches(".gz").strip_suffix(".csv")
            && (sets.is_empty() || is_requested(name))
        {
            let csv_path = data_directory.join(&file_name);
            datasets.push(BenchmarkDataset::load(name, csv_path, tempfile::tempdir()?)?);
        }
    }
    datasets.sort_by(|a, b| a.name.cmp(&b.name));
    if is_requested("synthetic") {
        let directory = tempfile::tempdir()?;
        let csv_path = directory.path().join("synthetic.csv");
        let mut command = launcher.make_script_command("single_tree.py");
        let status = command.arg(format!("synthetic={}", csv_path.display())).status()?;
        ensure!(status.success(), "failed to generate the synthetic data set");
        datasets.push(BenchmarkDataset::load("synthetic", csv_path, directory)?);
    }
    Ok(datasets)
}
