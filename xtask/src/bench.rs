//! Installs the Python baselines and runs the benchmarks in `benches/peers`.
//!
//! That package is a separate workspace, so that the tests never build a baseline library.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::{cargo, python, root, run};

pub fn run_comparison(data_directory: &Path, options: &[String]) -> Result<()> {
    let mut command = make_benchmark_command();
    command.arg(data_directory).arg("--python").arg(install_baselines()?);
    run(command.args(options))
}

pub fn run_interfaces(options: &[String]) -> Result<()> {
    let mut command = make_benchmark_command();
    command.args(["interfaces", "--python"]).arg(install_baselines()?);
    command.arg("--treec").arg(build_release_cli()?);
    run(command.args(options))
}

pub fn run_large(options: &[String]) -> Result<()> {
    let treec_path = build_release_cli()?;
    let mut command = Command::new(install_baselines()?);
    command.arg("-B").arg(root().join("benches/peers/large.py")).arg(treec_path);
    run(command.args(options))
}

/// Installs the Python baselines, and returns the interpreter that has them.
fn install_baselines() -> Result<PathBuf> {
    python(&root().join("benches/peers/requirements.txt"), "peers-python")
}

/// Builds `treec` in release mode, and returns its path.
fn build_release_cli() -> Result<PathBuf> {
    run(cargo().args(["build", "--release", "--quiet", "--package", "tree_cli"]))?;
    Ok(root().join("target/release/treec"))
}

fn make_benchmark_command() -> Command {
    let mut command = cargo();
    command.args(["run", "--release", "--quiet", "--manifest-path"]);
    command.arg(root().join("benches/peers/Cargo.toml")).arg("--");
    command
}
