//! Times each feature through each interface at several data sizes: `cargo xtask interfaces`.

mod cases;
mod recorder;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Result, bail, ensure};
use clap::Parser;

use crate::baselines::Launcher;
use crate::dataset::BenchmarkDataset;
use crate::report;
use cases::Suite;
use recorder::{Recorder, THREAD_COUNT, Timing};

#[derive(Parser)]
#[command(bin_name = "cargo xtask interfaces")]
pub struct Arguments {
    /// The directory for 1 GB of generated files
    work_directory: PathBuf,
    /// The row counts of the generated data
    #[arg(long, value_delimiter = ',', default_values_t = [150, 50_000, 1_000_000])]
    rows: Vec<usize>,
    /// The jobs to run
    #[arg(long, value_delimiter = ',', value_parser = cases::JOBS, default_values = cases::JOBS)]
    jobs: Vec<String>,
    /// Skip the baselines
    #[arg(long)]
    no_peers: bool,
    #[arg(long, hide = true)]
    python: PathBuf,
    #[arg(long, hide = true)]
    treec: PathBuf,
}

struct BaselineTiming {
    name: String,
    seconds: f64,
}

/// The fastest baseline, keyed by case ID and interface.
type FastestBaselines = HashMap<(String, String), BaselineTiming>;

/// The results at one data size, which form one table column.
struct SizeResults {
    timings: Vec<Timing>,
    fastest_baselines: FastestBaselines,
}

pub fn run_benchmark(arguments: &Arguments) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(THREAD_COUNT).build_global()?;
    let results = arguments
        .rows
        .iter()
        .map(|&row_count| run_at_size(arguments, row_count))
        .collect::<Result<Vec<_>>>()?;
    print_table(&arguments.rows, &results);
    Ok(())
}

fn run_at_size(arguments: &Arguments, row_count: usize) -> Result<SizeResults> {
    let launcher = Launcher { python: arguments.python.clone(), thread_count: THREAD_COUNT };
    let directory = arguments.work_directory.join(row_count.to_string());
    if !directory.join("numbers.csv").exists() {
        generate_data(&launcher, &directory, row_count)?;
    }
    let load_dataset = |name| {
        let csv_path = directory.join(name).with_extension("csv");
        BenchmarkDataset::load(name, csv_path, tempfile::tempdir()?)
    };
    let classification = &load_dataset("classes")?;
    let regression = &load_dataset("numbers")?;
    let fastest_baselines = if arguments.no_peers {
        FastestBaselines::new()
    } else {
        run_baselines(&launcher, &arguments.jobs, classification, regression)?
    };
    let recorder =
        Recorder { treec_path: &arguments.treec, directory: &directory, timings: Vec::new() };
    let data = classification.matrix.to_dataset()?;
    let mut suite = Suite { recorder, classification, regression, data };
    for job in &arguments.jobs {
        suite.run_job(job)?;
    }
    Ok(SizeResults { timings: suite.recorder.timings, fastest_baselines })
}

/// Writes `classes.csv` and `numbers.csv`, which differ only in their targets.
fn generate_data(launcher: &Launcher, directory: &Path, row_count: usize) -> Result<()> {
    std::fs::create_dir_all(directory)?;
    let status = launcher
        .make_script_command("interfaces.py")
        .arg(format!("row_count={row_count}"))
        .arg(format!("directory={}", directory.display()))
        .status()?;
    ensure!(status.success(), "failed to generate data in {}", directory.display());
    Ok(())
}

fn run_baselines(
    launcher: &Launcher,
    jobs: &[String],
    classification: &BenchmarkDataset,
    regression: &BenchmarkDataset,
) -> Result<FastestBaselines> {
    let output = launcher
        .make_script_command("interfaces.py")
        .args(launcher.format_common_options(classification))
        .arg(format!("file={}", classification.csv_path.display()))
        .arg(format!("regression_directory={}", regression.directory.path().display()))
        .arg(format!("jobs={}", jobs.join(",")))
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "interfaces.py failed with {}", output.status);
    let mut fastest = FastestBaselines::new();
    for line in String::from_utf8(output.stdout)?.lines() {
        eprintln!("{line}");
        let [case_id, interface, name, seconds] = line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("interfaces.py printed {line:?}, expected 4 tab-separated fields");
        };
        let key = (case_id.to_owned(), interface.to_owned());
        let seconds = seconds.parse()?;
        if fastest.get(&key).is_none_or(|best| seconds < best.seconds) {
            fastest.insert(key, BaselineTiming { name: name.to_owned(), seconds });
        }
    }
    Ok(fastest)
}

fn print_table(row_counts: &[usize], results: &[SizeResults]) {
    let mut column_names = ["job", "interface", "fastest peers"].map(String::from).to_vec();
    column_names.extend(row_counts.iter().map(|row_count| format!("{row_count} rows")));
    report::print_header(&column_names);
    for (index, Timing { case, interface, .. }) in results[0].timings.iter().enumerate() {
        let key = (case.id.clone(), (*interface).to_owned());
        let mut baseline_names = Vec::new();
        let mut time_fields = Vec::new();
        for SizeResults { timings, fastest_baselines } in results {
            let treec_seconds = timings[index].seconds;
            let mut field = format_duration(treec_seconds);
            if let Some(BaselineTiming { name, seconds }) = fastest_baselines.get(&key) {
                field += &format!(", {:.1}×", seconds / treec_seconds);
                if !baseline_names.contains(&name.as_str()) {
                    baseline_names.push(name.as_str());
                }
            }
            time_fields.push(field);
        }
        let mut fields = vec![case.title.clone(), (*interface).into(), baseline_names.join(", ")];
        fields.extend(time_fields);
        report::print_row(&fields);
    }
}

/// Formats `seconds` in the largest unit that does not exceed it, with one decimal below 10.
fn format_duration(seconds: f64) -> String {
    let (unit_seconds, symbol) = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")]
        .into_iter()
        .find(|&(unit_seconds, _)| seconds >= unit_seconds)
        .unwrap_or((1e-9, "ns"));
    let decimal_count = usize::from(seconds < 10.0 * unit_seconds);
    format!("{:.decimal_count$} {symbol}", seconds / unit_seconds)
}
