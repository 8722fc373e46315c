//! Prints results to standard output, as text or JSON, and warnings to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use tree_data::ReadResult;
use tree_model::Diagnostic;

use crate::error::{CliError, Result};
use crate::wording::CliWording;

pub struct Console {
    pub is_json: bool,
    /// Whether the output file is standard output, so that messages must go to standard error.
    is_stdout_reserved: bool,
    warnings: Vec<String>,
}

/// The object that `--json` prints.
#[derive(Serialize)]
struct JsonOutput<'a, T> {
    #[serde(flatten)]
    result: &'a T,
    notes: &'a [String],
}

impl Console {
    pub fn new(is_json: bool, output: Option<&PathBuf>) -> Self {
        let is_stdout_reserved =
            output.is_some_and(|output| tree_model::is_standard_output(output));
        Self { is_json, is_stdout_reserved, warnings: Vec::new() }
    }

    fn write_line(&self, line: &str) -> io::Result<()> {
        if self.is_stdout_reserved {
            writeln!(io::stderr(), "{line}")
        } else {
            writeln!(io::stdout(), "{line}")
        }
    }

    /// Prints part of the text result, unless the output is JSON. A closed pipe does not stop the command.
    pub fn print(&self, text: &str) -> io::Result<()> {
        if self.is_json {
            return Ok(());
        }
        match self.write_line(text) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result,
        }
    }

    /// Prints a warning of the command itself.
    pub fn warn(&mut self, warning: impl Display) {
        // A warning that cannot be printed is no reason to fail.
        writeln!(io::stderr(), "note: {warning}").ok();
        self.warnings.push(warning.to_string());
    }

    /// Prints the warnings of a library.
    pub fn report_warnings(&mut self, warnings: &[impl Diagnostic]) {
        for warning in warnings {
            self.warn(warning.describe(&CliWording));
        }
    }

    /// Prints the warnings of a read, and returns its data.
    pub fn take_data<T>(&mut self, result: ReadResult<T>) -> T {
        self.report_warnings(&result.warnings);
        result.data
    }

    /// Prints the result: `text`, or with `--json` the fields of `json` and the warnings.
    pub fn finish(self, text: &str, json: &impl Serialize) -> Result<()> {
        if !self.is_json {
            return Ok(self.print(text)?);
        }
        let output = JsonOutput { result: json, notes: &self.warnings };
        let line = serde_json::to_string(&output).map_err(CliError::from_failure)?;
        Ok(self.write_line(&line)?)
    }
}
