//! Times library calls and `treec` commands, and records the results.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::timing::measure_median_seconds;

pub const THREAD_COUNT: usize = 2;

/// A benchmark case, which has one table row per interface.
#[derive(Clone)]
pub struct Case {
    /// The identifier under which `interfaces.py` reports the baselines.
    pub id: String,
    pub title: String,
}

impl Case {
    pub fn new(id: impl Into<String>, title: impl Into<String>) -> Self {
        Self { id: id.into(), title: title.into() }
    }
}

/// The time of one case through one interface, at one data size.
pub struct Timing {
    pub case: Case,
    pub interface: &'static str,
    pub seconds: f64,
}

pub struct Recorder<'a> {
    pub treec_path: &'a Path,
    /// The working directory of commands, which contains the CSV files.
    pub directory: &'a Path,
    pub timings: Vec<Timing>,
}

impl Recorder<'_> {
    pub fn record_timing(&mut self, case: &Case, interface: &'static str, seconds: f64) {
        eprintln!("{}\t{interface}\ttreec\t{seconds}", case.id);
        self.timings.push(Timing { case: case.clone(), interface, seconds });
    }

    /// Runs `treec` with whitespace-separated `arguments`.
    pub fn run_treec(&self, arguments: &str) -> Result<()> {
        let output = Command::new(self.treec_path)
            .args(arguments.split_whitespace())
            .arg(format!("--threads={THREAD_COUNT}"))
            .current_dir(self.directory)
            .stdout(Stdio::null())
            .output()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`treec {arguments}` failed: {stderr}");
        Ok(())
    }

    pub fn time_command(&mut self, case: &Case, arguments: &str) -> Result<()> {
        let output_path = arguments.split_once(" -o ").map(|(_, name)| self.directory.join(name));
        let seconds = measure_median_seconds(|| {
            // treec skips the write if the output file is up to date.
            if let Some(path) = &output_path
                && path.exists()
            {
                std::fs::remove_file(path)?;
            }
            self.run_treec(arguments)
        })?;
        self.record_timing(case, "command", seconds);
        Ok(())
    }

    /// Times `library_call`, and then the equivalent command with `arguments`.
    pub fn time_library_and_command<T>(
        &mut self,
        case: &Case,
        arguments: &str,
        library_call: impl FnMut() -> Result<T>,
    ) -> Result<()> {
        self.record_timing(case, "library", measure_median_seconds(library_call)?);
        self.time_command(case, arguments)
    }
}
