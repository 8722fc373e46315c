//! The comments that generated code has in both languages.
//!
//! A `quote` parameter makes a user's text safe in a comment of the target language.

use tree_model::{
    Feature, FeatureType, Interval, Link, Model, Precision, TemporalType, ValueCoercion,
};

use crate::ir::Doc;
use crate::literals::format_float;
use crate::lower::InputEncoding;

const MAX_LISTED_CATEGORIES: usize = 24;

/// Follows the summary of a predictor that takes a row.
pub(crate) const ROW_DOC_SUFFIX: &str =
    ", for a row. A category is its index, and any other value is missing.";
pub(crate) const SELF_TEST_DOC: &str =
    "Whether this build gives the interpreter's predictions for a few built-in rows.";

fn format_number(value: f64, precision: Precision) -> String {
    format_float(value, precision).trim_end_matches(".0").to_owned()
}

/// Describes a feature's training range, unit and missing values.
pub(crate) fn describe_feature(
    encoding: &InputEncoding,
    feature_index: usize,
    quote: fn(&str) -> String,
) -> String {
    let feature = &encoding.features[feature_index];
    let quantization = encoding.input.quantizations[feature_index];
    let mut parts = vec![quote(&feature.name)];
    if let FeatureType::Number { precision, range: Some(range), is_integer } = feature.kind {
        let [min, max] = [range.min, range.max].map(|bound| format_number(bound, precision));
        let values = if is_integer { "integers" } else { "values" };
        parts.push(format!(": the training data has {values} from {min} to {max}"));
    }
    if let Some(temporal_type) = feature.temporal_type {
        let epoch = if temporal_type == TemporalType::Date { "1970" } else { "midnight" };
        parts.push(format!(", in seconds since {epoch}"));
    }
    if quantization.scale.is_some() || quantization.offset != 0.0 {
        parts.push(format!(". Give it in steps of {}", quantization.scale.unwrap_or(1.0)));
        parts
            .extend((quantization.offset != 0.0).then(|| format!(" from {}", quantization.offset)));
    }
    if feature.coercion == ValueCoercion::ZeroIsMissing {
        parts.push(". Zero counts as missing".into());
    }
    let sentinel = quantization.missing_sentinel.map(|sentinel| sentinel.to_string());
    let missing_values = sentinel.into_iter().chain(list_markers(encoding, feature_index));
    parts.extend(missing_values.map(|value| format!(". {value} is missing")));
    parts.concat() + "."
}

/// Lists the input values that a feature's `missing_values` make missing, other than its sentinel.
fn list_markers(encoding: &InputEncoding, feature_index: usize) -> Vec<String> {
    let feature = &encoding.features[feature_index];
    let format_marker = |&value: &f64| {
        let Interval { min, max } = encoding.find_keys_of_value(feature_index, value)?;
        if encoding.is_float() {
            Some(format_number(value, feature.precision()))
        } else if min < max {
            Some(format!("Each of {min} to {max}"))
        } else {
            (encoding.missing_sentinel(feature_index) != Some(min)).then(|| min.to_string())
        }
    };
    feature.missing_values.iter().filter_map(format_marker).collect()
}

/// Formats the comment of an IR item, if it has one.
pub(crate) fn format_doc(
    doc: &Doc,
    features: &[Feature],
    quote: fn(&str) -> String,
) -> Option<String> {
    let (feature, codes) = match doc {
        Doc::None => return None,
        &Doc::Text(text) => return Some(text.into()),
        Doc::Categories { feature, codes } => (&features[*feature], codes),
    };
    let names = feature.categories().unwrap_or_default();
    let listed_names: Vec<String> = codes
        .iter()
        .take(MAX_LISTED_CATEGORIES)
        .map(|&code| quote(&names[code as usize]))
        .collect();
    let remainder = match codes.len() - listed_names.len() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    Some(format!(
        "Whether {} is one of {}{remainder}.",
        quote(&feature.name),
        listed_names.join(", ")
    ))
}

pub(crate) fn describe_raw_scores(model: &Model) -> &'static str {
    match model.aggregation().map(|aggregation| aggregation.link) {
        None => "The raw scores, which for one tree are its values",
        Some(Link::Exp) => "The raw score: the logarithm of the value",
        Some(Link::ExpM1) => "The raw score: the logarithm of 1 plus the value",
        Some(Link::Logistic) => "The raw score: the log odds of the second class",
        Some(_) => "The raw scores: the base score plus each tree's leaf",
    }
}

/// Whether a character is a control character, is invisible, or changes the direction of text.
fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\0'..='\u{1f}'
            | '\u{7f}'..='\u{a0}'
            | '\u{ad}'
            | '\u{61c}'
            | '\u{2000}'..='\u{200f}'
            | '\u{2028}'..='\u{202f}'
            | '\u{205f}'..='\u{206f}'
            | '\u{feff}'
    )
}

/// Quotes a user's text. `{:?}` is not used, because its escapes depend on the Unicode tables of
/// the Rust version that built treec.
pub(crate) fn quote_text(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        if is_invisible(character) || matches!(character, '"' | '\\') {
            quoted.extend(character.escape_default());
        } else {
            quoted.push(character);
        }
    }
    quoted + "\""
}
