//! The `treec` binary, as a user runs it.

mod budgets;
mod docs;
mod end_to_end;
mod ensembles;
mod errors;
mod eval;
mod files;
mod firmware;
mod format_compatibility;
mod generated_code;
mod import;
mod imported_files;
mod outputs;
mod prune;
mod reading;
mod report_privacy;
mod retrain;
mod show_explain_report;
mod training_summary;
mod tune;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

fn resolve_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A temporary working directory that initially holds `penguins.csv`.
struct CliFixture(TempDir);

struct RunOutput {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl CliFixture {
    fn new() -> Self {
        let fixture = Self(tempfile::tempdir().unwrap());
        std::fs::copy(
            resolve_repository_path("examples/data/penguins.csv"),
            fixture.path("penguins.csv"),
        )
        .unwrap();
        fixture
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Writes the header of `penguins.csv`, and each line whose index and text `is_selected` accepts.
    fn write_penguins(&self, name: &str, is_selected: impl Fn(usize, &str) -> bool) {
        let text = self.read("penguins.csv");
        let lines = text
            .lines()
            .enumerate()
            .filter(|&(index, line)| index == 0 || is_selected(index, line));
        self.write(name, &lines.flat_map(|(_, line)| [line, "\n"]).collect::<String>());
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn make_command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_treec"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    fn run(&self, line: &str) -> RunOutput {
        let output = self.make_command(line).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        RunOutput { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    fn run_ok(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!(run.status, Some(0), "treec {line}: {}", run.stderr);
        run.stdout
    }

    #[track_caller]
    fn run_json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run_ok(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    fn assert_fails(&self, line: &str, status: i32, message: &str) {
        let run = self.run(line);
        assert!(
            run.status == Some(status) && run.stderr.contains(message),
            "treec {line}: {:?} {}",
            run.status,
            run.stderr
        );
    }
}
