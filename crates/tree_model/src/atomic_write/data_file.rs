//! Distinguishes a user's data file from an earlier output, by its extension and its first lines.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::OutputKind;

const INSPECTED_BYTES: u64 = 1 << 20;
const INSPECTED_LINES: usize = 100;
const TABLE_EXTENSIONS: [&str; 9] =
    ["csv", "tsv", "psv", "tab", "data", "dat", "arff", "svm", "libsvm"];
/// The prefixes of the code, diagrams and reports that treec writes.
const ARTIFACT_PREFIXES: [&str; 7] = ["//", "/*", "#![", "<!", "<svg", "<?xml", "digraph"];
const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

/// Whether the file at `path` is a table, a binary file or another library's model.
pub(super) fn contains_data(path: &Path, kind: OutputKind) -> io::Result<bool> {
    let mut bytes = Vec::new();
    File::open(path)?.take(INSPECTED_BYTES).read_to_end(&mut bytes)?;
    // treec writes only text, so this is Parquet, a workbook, gzip, UTF-16 or the like.
    if bytes.contains(&0) {
        return Ok(true);
    }
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let lines: Vec<&str> = text
        .split(['\n', '\r'])
        .filter(|line| !line.trim().is_empty())
        .take(INSPECTED_LINES)
        .collect();
    if text.starts_with('{') {
        let is_xgboost = text.split('"').nth(1) == Some("learner");
        let is_json_lines = lines.len() > 1 && lines[0].trim_end().ends_with('}');
        return Ok(is_xgboost || is_json_lines);
    }
    let is_artifact = ARTIFACT_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
    let has_predictions = || lines[0].split(',').any(|name| name == "prediction");
    if lines.len() < 2 || is_artifact || (kind == OutputKind::Predictions && has_predictions()) {
        return Ok(false);
    }
    let extension = path.extension().map_or_default(std::ffi::OsStr::to_ascii_lowercase);
    let is_lightgbm = lines[0] == "tree" && lines[1].starts_with("version=");
    Ok(is_lightgbm || TABLE_EXTENSIONS.iter().any(|known| extension == *known) || is_table(&lines))
}

/// Whether most of the later `lines` are delimited or whitespace-separated rows.
fn is_table(lines: &[&str]) -> bool {
    let rows = &lines[lines.len() / 2..];
    let is_majority = |is_row: &dyn Fn(&str) -> bool| {
        2 * rows.iter().filter(|row| is_row(row)).count() > rows.len()
    };
    let is_number =
        |field: &str| field.trim_matches([' ', '"']).replace(',', ".").parse::<f64>().is_ok();
    let is_delimited = |delimiter: char| {
        let field_count = rows[0].split(delimiter).count();
        // A sentence or a line of code has commas too, but spaces after them and no bare numbers.
        let has_fields =
            |row: &str| row.split(delimiter).any(is_number) || !row.contains([' ', '(']);
        field_count > 1
            && is_majority(&|row| row.split(delimiter).count() == field_count && has_fields(row))
    };
    let is_whitespace_separated = |row: &str| {
        let tokens: Vec<&str> =
            row.split([' ', '\t', ':']).filter(|token| !token.is_empty()).collect();
        3 * tokens.iter().filter(|token| is_number(token)).count() >= 2 * tokens.len()
    };
    DELIMITERS.into_iter().any(is_delimited) || is_majority(&is_whitespace_separated)
}
