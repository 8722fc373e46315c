//! Finds a last row that is not a sample: a spreadsheet's totals, or a logger's truncated line.

use std::ops::Range;

use crate::read::dictionary::TextColumn;
use crate::read::field_error::FieldError;
use crate::read::multi_file::Files;
use crate::read::training_columns::{Content, TrainingColumn};
use crate::read::training_target::TrainingTarget;
use crate::read::{Check, Reader};
use crate::{ColumnData, FieldErrorKind, MISSING};

const TOTAL_LABELS: [&str; 4] = ["total", "totals", "grand total", "sum"];
/// A total may have been rounded for display.
const TOTAL_TOLERANCE: f64 = 1e-3;

/// Checks the last row of each file. Returns how many were truncated and have lost their label,
/// which leaves them out.
pub fn check_last_rows(
    files: &Files,
    columns: &mut [TrainingColumn],
    target: &mut TrainingTarget,
    reader: &Reader,
) -> Result<usize, FieldError> {
    let features = columns.iter_mut().map(|column| (column.candidate.name, &mut column.content));
    let mut contents: Vec<(&str, &mut Content)> =
        [(target.name, &mut target.content)].into_iter().chain(features).collect();
    let mut start = 0;
    let mut truncated_count = 0;
    for (file, extent) in files.all.iter().zip(files.extents()) {
        let rows = std::mem::replace(&mut start, extent.end_row)..extent.end_row;
        let Some(last_row) = rows.clone().next_back() else { continue };
        if reader.is_enabled(Check::Totals) {
            check_totals(&contents, rows)?;
        }
        let last_name = file
            .column_names()
            .next_back()
            .filter(|_| extent.is_unterminated && reader.is_enabled(Check::Truncation));
        let Some((name, Content::Text(text))) =
            contents.iter_mut().find(|(name, _)| Some(*name) == last_name)
        else {
            continue;
        };
        match find_truncated_value(text, name, last_row) {
            None => continue,
            Some(error) if !reader.skips_bad_rows => return Err(error),
            Some(_) => text.clear_row(last_row),
        }
        match &mut *contents[0].1 {
            Content::Text(labels) => labels.clear_row(last_row),
            Content::Numbers(ColumnData::F64(labels)) => labels[last_row] = f64::NAN,
            Content::Numbers(_) => unreachable!("a numeric target is read as f64"),
        }
        truncated_count += 1;
    }
    Ok(truncated_count)
}

/// Rejects the last of `rows` if a column labels it as totals, and the numbers confirm that.
fn check_totals(contents: &[(&str, &mut Content)], rows: Range<usize>) -> Result<(), FieldError> {
    let last_row = rows.end - 1;
    let is_label = |text: &&String| {
        TOTAL_LABELS.iter().any(|label| text.trim_end_matches(':').eq_ignore_ascii_case(label))
    };
    for (name, content) in contents {
        let Content::Text(column) = content else { continue };
        let code = column.codes[last_row];
        let Some(text) = column.values.get(code as usize).filter(is_label) else { continue };
        let has_total = |(_, content): &(&str, &mut Content)| match content {
            // Bins do not show the values, so the label alone decides.
            Content::Numbers(ColumnData::Binned(_)) => true,
            Content::Numbers(values) => ends_with_total(rows.clone().map(|row| values.get(row))),
            Content::Text(_) => false,
        };
        if !column.codes[rows.start..last_row].contains(&code) && contents.iter().any(has_total) {
            return Err(FieldError::new(last_row, name, text, FieldErrorKind::TotalsRow));
        }
    }
    Ok(())
}

/// Whether the last of `values` is the sum of at least two others.
fn ends_with_total(mut values: impl DoubleEndedIterator<Item = f64>) -> bool {
    let Some(last) = values.next_back() else { return false };
    let terms = values.filter(|value| !value.is_nan() && *value != 0.0);
    let (count, sum) = terms.fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
    count >= 2 && last != 0.0 && (sum - last).abs() <= TOTAL_TOLERANCE * last.abs()
}

/// Returns the error for `row`, which ends a file without a line end, if its value in `column` is
/// the start of one that other rows have.
fn find_truncated_value(column: &TextColumn, name: &str, row: usize) -> Option<FieldError> {
    let counts = column.count_rows();
    let code =
        Some(column.codes[row]).filter(|&code| code != MISSING && counts[code as usize] == 1)?;
    let text = &column.values[code as usize];
    let (complete, _) = column
        .values
        .iter()
        .zip(counts)
        .find(|(value, count)| *count > 1 && value.starts_with(text))?;
    let kind = FieldErrorKind::Truncated { complete_value: complete.clone() };
    Some(FieldError::new(row, name, text, kind))
}
