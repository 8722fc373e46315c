//! Builds the commands that run baselines. Each baseline takes `key=value` arguments.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::dataset::BenchmarkDataset;

/// The directory of this package, which also holds the Python, R and C sources.
pub const PACKAGE_DIRECTORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Launcher {
    /// A Python interpreter that has the packages of `requirements.txt`.
    pub python: PathBuf,
    pub thread_count: usize,
}

impl Launcher {
    pub fn make_script_command(&self, script_name: &str) -> Command {
        let mut command = Command::new(&self.python);
        command.arg("-B").arg(Path::new(PACKAGE_DIRECTORY).join(script_name));
        command
    }

    /// Returns the command that times `baseline` on a single-tree job.
    pub fn make_single_tree_command(&self, baseline: &str) -> Result<Command> {
        let mut command = match baseline {
            "smartcore" | "linfa" => Command::new(std::env::current_exe()?),
            "rpart" => make_rpart_command(),
            _ => self.make_script_command("single_tree.py"),
        };
        command.arg(format!("baseline={baseline}"));
        Ok(command)
    }

    /// Returns the arguments that every baseline needs to load and fit `dataset`.
    pub fn format_common_options(&self, dataset: &BenchmarkDataset) -> [String; 3] {
        let task = if dataset.matrix.is_classification { "classify" } else { "regress" };
        [
            format!("directory={}", dataset.directory.path().display()),
            format!("task={task}"),
            format!("threads={}", self.thread_count),
        ]
    }
}

pub fn make_rpart_command() -> Command {
    let mut command = Command::new("Rscript");
    command.arg(Path::new(PACKAGE_DIRECTORY).join("rpart.R"));
    command
}
