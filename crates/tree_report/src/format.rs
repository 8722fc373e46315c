//! Formats numbers, scores, names and tables for display. The CLI uses these functions too.

use tree_model::{Feature, Metric, Precision, ScoreEstimate, TemporalType};
use unicode_width::UnicodeWidthStr;

const SECONDS_PER_DAY: f64 = 86_400.0;

/// Formats `number` with thousands separators, as in `48,842`.
pub fn format_integer(number: usize) -> String {
    let mut digits = number.to_string();
    for index in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(index, ',');
    }
    digits
}

/// Formats `count` with a noun, as in `1 leaf` or `48,842 rows`.
pub fn format_count(count: usize, singular: &str, plural: &str) -> String {
    format!("{} {}", format_integer(count), if count == 1 { singular } else { plural })
}

/// Formats `value` with at least four significant digits.
pub fn format_rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        magnitude @ 1e-4..1e12 => {
            let decimal_count = (3.0 - magnitude.log10().floor()).max(0.0) as usize;
            format!("{value:.decimal_count$}")
        }
        _ => format!("{value:.3e}"),
    }
}

/// Formats `value` for an axis label, with at most four significant digits, as in `12.5k`.
pub(crate) fn format_compact(value: f64) -> String {
    // Adding 0 converts -0 to +0.
    let rounded = format!("{value:.3e}").parse().unwrap_or(value) + 0.0;
    match rounded.abs() {
        0.0 | 1e-3..1e4 => rounded.to_string(),
        1e4..1e6 => format!("{}k", rounded / 1e3),
        1e6..1e9 => format!("{}M", rounded / 1e6),
        _ => format!("{rounded:e}"),
    }
}

/// Formats `fraction` as an integer percentage. Only 0 gives `0%`, and only 1 gives `100%`.
pub fn format_percent(fraction: f64) -> String {
    match (100.0 * fraction).round() {
        0.0 if fraction > 0.0 => "<1%".into(),
        100.0 if fraction < 1.0 => ">99%".into(),
        percent => format!("{}%", percent as i64),
    }
}

/// Formats a row count, or a sum of sample weights.
pub fn format_weight(weight: f64) -> String {
    if weight.fract() == 0.0 { weight.to_string() } else { format_rounded(weight) }
}

/// Formats a raw `value` of `feature` after coercion: a number, a category name or `missing`.
pub fn format_feature_value(feature: &Feature, value: f64) -> String {
    let value = feature.coerce_value(value);
    match feature.categories() {
        _ if value.is_nan() => "missing".into(),
        Some(names) => escape_control_chars(&names[value as usize]),
        None => format_numeric_value(feature, value),
    }
}

/// Returns the shortest text that parses to `value` of the numeric `feature`. That is a date or a time
/// if the feature is temporal.
pub(crate) fn format_numeric_value(feature: &Feature, value: f64) -> String {
    feature
        .temporal_type
        .and_then(|temporal_type| format_temporal(value, temporal_type))
        .unwrap_or_else(|| format_shortest(value, feature.precision()))
}

/// Formats `seconds` as a date or a time of day, if it is an exact number of milliseconds in range.
fn format_temporal(seconds: f64, temporal_type: TemporalType) -> Option<String> {
    let milliseconds = (seconds * 1e3).round();
    if milliseconds / 1e3 != seconds {
        return None;
    }
    let instant = chrono::DateTime::from_timestamp_millis(milliseconds as i64)?;
    let text = match temporal_type {
        TemporalType::Date => instant.naive_utc().to_string().trim_end_matches(" 00:00:00").into(),
        TemporalType::TimeOfDay if (0.0..SECONDS_PER_DAY).contains(&seconds) => {
            instant.time().to_string()
        }
        _ => return None,
    };
    Some(text.strip_suffix(":00").unwrap_or(&text).into())
}

fn format_shortest(value: f64, precision: Precision) -> String {
    let shortest = precision.shortest(value) + 0.0;
    match shortest.abs() {
        0.0 | 1e-5..1e15 => shortest.to_string(),
        _ => format!("{shortest:e}"),
    }
}

/// Whether the values of `metric` are displayed as percentages.
pub(crate) fn is_percentage(metric: Metric) -> bool {
    metric.sign() > 0.0 && !matches!(metric, Metric::RocAuc | Metric::R2)
}

/// Formats a value of `metric`, as in `95.35%` or `0.1234`. NaN gives `undefined`.
pub fn format_score(score: f64, metric: Metric) -> String {
    if score.is_nan() {
        "undefined".into()
    } else if is_percentage(metric) {
        format!("{:.2}%", 100.0 * score)
    } else {
        format_rounded(score)
    }
}

/// Formats a score with its standard error, as in `95.35% ± 1.14%`. An error of 0 is omitted.
pub fn format_estimate(estimate: ScoreEstimate, metric: Metric) -> String {
    let score = format_score(estimate.score, metric);
    if estimate.standard_error > 0.0 {
        format!("{score} ± {}", format_score(estimate.standard_error, metric))
    } else {
        score
    }
}

/// The display name of `metric`.
pub fn metric_title(metric: Metric) -> &'static str {
    match metric {
        Metric::Accuracy => "Accuracy",
        Metric::BalancedAccuracy => "Balanced accuracy",
        Metric::WeightedAccuracy => "Class-weighted accuracy",
        Metric::Cost => "Mean cost",
        Metric::Precision => "Precision",
        Metric::Recall => "Recall",
        Metric::F1 => "F1",
        Metric::RocAuc => "ROC AUC",
        Metric::LogLoss => "Log loss",
        Metric::Brier => "Brier score",
        Metric::Rmse => "RMSE",
        Metric::Mae => "MAE",
        Metric::R2 => "R²",
        metric => metric.name(),
    }
}

/// Describes a validation scheme, from the `split` and `fold_count` that a model file records.
pub fn format_folds(split: &str, fold_count: usize) -> String {
    let (scheme, argument) = split.split_once(':').unwrap_or((split, ""));
    let column = escape_control_chars(argument);
    match (scheme, fold_count) {
        ("file", _) => "the validation file".into(),
        ("out-of-bag", _) => "each row scored by the trees that were not trained on it".into(),
        ("holdout", _) => format!("a random fraction {argument:.6} of the rows"),
        ("group", 1) => format!("a subset of the groups of {column}"),
        (_, 1) => "the last block of rows".into(),
        ("group", _) => format!("{fold_count} folds grouped by {column}"),
        ("time", _) => format!("{fold_count} time-series folds, each trained on the earlier rows"),
        ("blocks", _) => format!("{fold_count} blocks of consecutive rows"),
        _ => format!("{fold_count} shuffled folds"),
    }
}

/// Quotes and escapes `text` if it has a character that a terminal would interpret or XML rejects.
pub fn escape_control_chars(text: &str) -> String {
    let needs_escape =
        |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    if text.contains(needs_escape) { format!("{text:?}") } else { text.to_owned() }
}

/// Formats `rows` as indented, left-aligned columns. Rows may differ in length.
pub fn format_table(rows: &[Vec<String>]) -> String {
    let column_count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut column_widths = vec![0; column_count];
    for row in rows {
        for (width, text) in column_widths.iter_mut().zip(row) {
            *width = text.width().max(*width);
        }
    }
    let format_row = |row: &Vec<String>| {
        let mut line = String::new();
        for (text, width) in row.iter().zip(&column_widths) {
            line.extend(["  ", text, &" ".repeat(width - text.width())]);
        }
        line.trim_end().to_owned()
    };
    rows.iter().map(format_row).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_for_display() {
        assert_eq!([999, 1000, 1_234_567].map(format_integer), ["999", "1,000", "1,234,567"]);
        assert_eq!([-0.0, 0.5, 12_345.6].map(format_rounded), ["0", "0.5000", "12346"]);
        assert_eq!([-0.0, 12_500.0, 2e6, 1e-4].map(format_compact), ["0", "12.5k", "2M", "1e-4"]);
        assert_eq!([0.0, 0.001, 0.999, 1.0].map(format_percent), ["0%", "<1%", ">99%", "100%"]);
    }

    #[test]
    fn estimate_omits_a_zero_standard_error() {
        let format = |error| format_estimate(ScoreEstimate::new(0.5, error), Metric::Accuracy);
        assert_eq!([0.01, 0.0].map(format), ["50.00% ± 1.00%", "50.00%"]);
    }

    #[test]
    fn temporal_values_omit_trailing_zero_fields() {
        let format = |temporal_type, seconds| {
            let mut feature = Feature::number("time", Precision::F64);
            feature.temporal_type = Some(temporal_type);
            format_feature_value(&feature, seconds)
        };
        assert_eq!(format(TemporalType::Date, SECONDS_PER_DAY), "1970-01-02");
        assert_eq!(format(TemporalType::TimeOfDay, 3660.0), "01:01");
        assert_eq!(format(TemporalType::TimeOfDay, -1.0), "-1");
    }

    #[test]
    fn table_columns_are_aligned_by_display_width() {
        let rows = [["西瓜", "1"], ["a", "2"]].map(|row| row.map(String::from).to_vec());
        assert_eq!(format_table(&rows), "  西瓜  1\n  a     2");
    }
}
