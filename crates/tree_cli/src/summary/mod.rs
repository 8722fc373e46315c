//! Formats data sets, models and scores for the terminal and for `--json`.

pub mod budget;
pub mod comparison;
pub mod contributions;
pub mod dataset;
pub mod interface_diff;
pub mod model_json;
pub mod pruning_path;
pub mod training;

/// Converts the fields of a table row.
pub fn make_row<const N: usize>(fields: [&str; N]) -> Vec<String> {
    fields.map(str::to_owned).into()
}

/// Joins at most `max_count` of `items` with commas, and marks that there are more with an ellipsis.
pub fn format_first_items(
    items: impl ExactSizeIterator<Item = String>,
    max_count: usize,
) -> String {
    let ellipsis = (items.len() > max_count).then(|| "…".to_owned());
    items.take(max_count).chain(ellipsis).collect::<Vec<_>>().join(", ")
}
