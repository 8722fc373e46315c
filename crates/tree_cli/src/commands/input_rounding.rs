//! What `treec verify` reports about converting a file's values to the generated code's input type.

use serde::Serialize;
use tree_data::Table;
use tree_model::{Input, Model, Task};
use tree_report::format::{format_count, format_rounded};

/// The effect of the conversion on the predictions.
#[derive(Serialize)]
pub struct InputRounding {
    data_rows: usize,
    changed_by_input: usize,
    #[serde(skip)]
    max_change: f64,
}

impl InputRounding {
    /// Compares the predictions for `data` with those for `encoded_rows`, its rows in the form of `input`.
    pub fn measure(model: &Model, input: &Input, data: &Table, encoded_rows: &[Vec<f64>]) -> Self {
        let predict = |row: &[f64]| match model.predict_class(row) {
            Some(class) => class as f64,
            None => model.predict_values(row)[0],
        };
        let mut result = Self { data_rows: data.row_count(), changed_by_input: 0, max_change: 0.0 };
        for (row_index, encoded) in encoded_rows.iter().enumerate() {
            let original = data.row(row_index);
            let rounded = input.decode_row(&model.schema().features, encoded);
            if original.iter().zip(&rounded).all(|(a, b)| a == b || (a.is_nan() && b.is_nan())) {
                continue;
            }
            let change = (predict(&original) - predict(&rounded)).abs();
            result.changed_by_input += usize::from(change > 0.0);
            result.max_change = change.max(result.max_change);
        }
        result
    }

    pub fn describe(&self, model: &Model, input: &Input) -> String {
        let mut magnitude = String::new();
        if self.changed_by_input > 0 && model.schema().target.task() == Task::Regression {
            magnitude = format!(", by at most {}", format_rounded(self.max_change));
        }
        format!(
            "{} from the file; converting them to {} changes {}{magnitude}.",
            format_count(self.data_rows, "row", "rows"),
            input.kind,
            format_count(self.changed_by_input, "prediction", "predictions")
        )
    }
}

/// Returns a warning for each numeric feature that has values which an integer `input` cannot represent.
pub fn list_unrepresentable_values(model: &Model, input: &Input, data: &Table) -> Vec<String> {
    let Some(range) = input.kind.integer_range() else { return Vec::new() };
    let range = range.map(|end| end as f64);
    let mut warnings = Vec::new();
    for (index, feature) in model.schema().features.iter().enumerate() {
        if feature.categories().is_some() {
            continue;
        }
        let quantization = &input.quantizations[index];
        let column = &data.columns()[index].values;
        let values = (0..data.row_count()).map(|row| feature.coerce_value(column.get(row)));
        let is_out_of_range = |value: &f64| {
            !value.is_nan() && !range.contains(quantization.quantize(*value, feature.precision()))
        };
        let out_of_range_count = values.clone().filter(is_out_of_range).count();
        if out_of_range_count > 0 {
            let count = format_count(out_of_range_count, "value", "values");
            warnings.push(format!(
                "{:?} has {count} outside the range of {}",
                feature.name, input.kind
            ));
        }
        let missing_count = values.filter(|value| value.is_nan()).count();
        if missing_count > 0 && quantization.missing_sentinel.is_none() {
            let count = format_count(missing_count, "missing value", "missing values");
            warnings.push(format!(
                "{:?} has {count}, and no marker for them; use --missing-marker",
                feature.name
            ));
        }
    }
    warnings
}
