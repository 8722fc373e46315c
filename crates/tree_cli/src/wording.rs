//! Words the libraries' parameters and hints as flags and commands.

use std::ffi::OsStr;

use tree_model::{Setting, Wording};
use tree_report::format::escape_control_chars;

/// Formats a path or a value as it would be typed in a POSIX shell.
pub fn shell_quote(word: impl AsRef<OsStr>) -> String {
    let text = escape_control_chars(&word.as_ref().to_string_lossy());
    let is_safe = text.chars().all(|it| it.is_alphanumeric() || "/._-+:,@=".contains(it));
    if is_safe { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

pub struct CliWording;

impl Wording for CliWording {
    fn format_name(&self, name: &str) -> String {
        format!("--{}", name.replace('_', "-"))
    }

    fn format_settings(&self, settings: &[Setting]) -> String {
        let format_setting = |setting: &Setting| match &setting.value {
            Some(value) => format!("{} {}", self.format_name(&setting.name), shell_quote(value)),
            None => self.format_name(&setting.name),
        };
        let flags: Vec<String> = settings.iter().map(format_setting).collect();
        format!("use {}", flags.join(" "))
    }

    fn format_import(&self, with_data: bool) -> String {
        if with_data { "run `treec import` with --data" } else { "run `treec import`" }.into()
    }

    fn format_write_exporter(&self) -> String {
        "run `treec exporter`".into()
    }
}
