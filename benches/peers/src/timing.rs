//! Times a closure in this process, or collects the measurements of a child process.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait_timeout::ChildExt;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_mins(15);

/// Calls `workload` until the calls total one second, and returns their median time in seconds.
pub fn measure_median_seconds<T>(mut workload: impl FnMut() -> Result<T>) -> Result<f64> {
    let mut samples = Vec::new();
    while samples.iter().sum::<f64>() < 1.0 {
        let start = Instant::now();
        // The binding defers the drop of the result until the time has been recorded.
        let _result = std::hint::black_box(workload()?);
        samples.push(start.elapsed().as_secs_f64());
    }
    Ok(compute_median(samples))
}

pub fn compute_median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Runs `command` and returns the numbers that it prints. If it exceeds `timeout`, kills it and
/// returns a single infinity.
pub fn run_with_timeout(command: &mut Command, timeout: Duration) -> Result<Vec<f64>> {
    let mut child = command
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot run {command:?}"))?;
    let Some(status) = child.wait_timeout(timeout)? else {
        child.kill()?;
        child.wait()?;
        return Ok(vec![f64::INFINITY]);
    };
    ensure!(status.success(), "{command:?} failed with {status}");
    let mut stdout = String::new();
    child.stdout.context("standard output is not piped")?.read_to_string(&mut stdout)?;
    Ok(stdout.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
}
