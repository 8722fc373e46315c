//! The default markers for missing values.

/// Missing in any column, unless the field is quoted or typed text.
const DEFAULT_MARKERS: [&str; 8] = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "?"];
/// Also missing in a numeric column, in any letter case.
const NUMERIC_MARKERS: [&str; 7] = ["na", "n/a", "<na>", "null", "none", "-", "."];

pub fn is_default_marker(text: &str) -> bool {
    DEFAULT_MARKERS.contains(&text)
}

pub fn is_missing_number(text: &str) -> bool {
    text.is_empty()
        || is_default_marker(text)
        || NUMERIC_MARKERS.iter().any(|marker| text.eq_ignore_ascii_case(marker))
}
