//! Formats predictions as CSV.

use rayon::prelude::*;
use tree_data::{Column, ColumnData};
use tree_model::{Model, Precision};
use tree_score::ndarray::Array2;
use tree_score::{Prediction, Predictions};

use crate::error::{CliError, Result};

const MIN_ROWS_PER_TASK: usize = 4096;

/// The columns that follow the prediction.
#[derive(Clone, Copy)]
pub struct OutputColumns {
    pub has_probabilities: bool,
    pub has_raw_scores: bool,
}

/// An input column that is copied to the output.
pub struct CopiedColumn {
    /// Each distinct value as a CSV field.
    fields: Vec<String>,
    codes: Vec<u32>,
}

impl CopiedColumn {
    pub fn new(column: Column) -> Self {
        let ColumnData::Categories { names, codes } = column.values else {
            unreachable!("the reader returns copied columns as text")
        };
        Self { fields: names.iter().map(|name| escape_field(name)).collect(), codes }
    }

    fn append_field(&self, csv: &mut String, row: usize) {
        *csv += self.fields.get(self.codes[row] as usize).map_or("", String::as_str);
        csv.push(',');
    }
}

pub struct PredictionCsv<'a> {
    model: &'a Model,
    columns: OutputColumns,
    class_fields: Vec<String>,
    /// For a single tree, the line of each leaf that a row has reached, by node index.
    leaf_lines: Vec<Option<String>>,
}

/// The predictions of one chunk of rows, in the form that formatting reads.
struct LineFormatter<'a> {
    predictions: &'a Predictions<'a>,
    values: Vec<&'a [f64]>,
    raw_scores: Option<Array2<f64>>,
    class_fields: &'a [String],
    has_probabilities: bool,
    precision: Precision,
}

impl LineFormatter<'_> {
    fn append_number(&self, csv: &mut String, value: f64) {
        *csv += zmij::Buffer::new().format(self.precision.shortest(value));
    }

    fn append_line(&self, csv: &mut String, row: usize) {
        match self.predictions.get(row).and_then(Prediction::class_index) {
            Some(class) => *csv += &self.class_fields[class],
            None => self.append_number(csv, self.values[row][0]),
        }
        let probabilities = if self.has_probabilities { self.values[row] } else { &[] };
        let raw_scores = self.raw_scores.iter().flat_map(|scores| scores.row(row));
        for &value in probabilities.iter().chain(raw_scores) {
            csv.push(',');
            self.append_number(csv, value);
        }
        csv.push('\n');
    }
}

impl<'a> PredictionCsv<'a> {
    pub fn new(model: &'a Model, columns: OutputColumns) -> Self {
        let classes = model.schema().target.classes.iter().flatten();
        let cached_line_count = if model.aggregation().is_none() { model.node_count() } else { 0 };
        Self {
            model,
            columns,
            class_fields: classes.map(|class| escape_field(class)).collect(),
            leaf_lines: vec![None; cached_line_count],
        }
    }

    pub fn format_header(&self, copied: &[Column]) -> Result<String> {
        let OutputColumns { has_probabilities, has_raw_scores } = self.columns;
        let classes = self.model.schema().target.classes.as_deref().unwrap_or_default();
        let mut names = vec!["prediction".to_owned()];
        if has_probabilities {
            names.extend_from_slice(classes);
        }
        if has_raw_scores && self.model.score_count() == classes.len() {
            let prefix = if has_probabilities { "raw_" } else { "" };
            names.extend(classes.iter().map(|class| format!("{prefix}{class}")));
        } else if has_raw_scores {
            names.push("raw".into());
        }
        if let Some(Column { name, .. }) = copied.iter().find(|column| names.contains(&column.name))
        {
            return Err(CliError::Usage(format!(
                "--keep names {name:?}, which is also a column of the output; rename it in the input"
            )));
        }
        let names = copied.iter().map(|column| &column.name).chain(&names);
        Ok(names.map(|name| escape_field(name)).collect::<Vec<_>>().join(",") + "\n")
    }

    /// Formats one line for each of `predictions`, which start at `first_row` of the `copied` columns.
    pub fn format_rows(
        &mut self,
        predictions: &Predictions,
        copied: &[CopiedColumn],
        first_row: usize,
    ) -> String {
        let formatter = LineFormatter {
            predictions,
            values: predictions.rows().collect(),
            raw_scores: self.columns.has_raw_scores.then(|| predictions.raw_scores()),
            class_fields: &self.class_fields,
            has_probabilities: self.columns.has_probabilities,
            precision: self.model.schema().target.precision,
        };
        let append_copied = |csv: &mut String, row: usize| {
            for column in copied {
                column.append_field(csv, first_row + row);
            }
        };
        if self.model.aggregation().is_some() {
            let append_row = |mut csv: String, row: usize| {
                append_copied(&mut csv, row);
                formatter.append_line(&mut csv, row);
                csv
            };
            let rows = (0..predictions.len()).into_par_iter().with_min_len(MIN_ROWS_PER_TASK);
            return rows.fold(String::new, append_row).collect();
        }
        let mut csv = String::new();
        for (row, &leaf) in predictions.leaves().iter().enumerate() {
            append_copied(&mut csv, row);
            csv += self.leaf_lines[leaf as usize].get_or_insert_with(|| {
                let mut line = String::new();
                formatter.append_line(&mut line, row);
                line
            });
        }
        csv
    }
}

/// Quotes `text` as a CSV field. Text that a spreadsheet would run as a formula gets a leading apostrophe.
fn escape_field(text: &str) -> String {
    let has_sign = text.len() > 1 && text.starts_with(['+', '-', '@']);
    let is_formula =
        text.starts_with('=') || (has_sign && text.replace(',', ".").parse::<f64>().is_err());
    let text = if is_formula { format!("'{text}") } else { text.to_owned() };
    if text.is_empty() || text.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
