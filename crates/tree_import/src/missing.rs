//! Markers for missing values, such as XGBoost's `missing=-999`.

use tree_model::{InvalidParameter, MissingMarker, Schema};

use crate::error::Result;

/// Stores `marker` in the text format and, if it is a number, in the numeric features that it
/// covers.
pub(crate) fn add_marker(schema: &mut Schema, marker: &MissingMarker) -> Result<()> {
    if let Some(column) = &marker.column
        && !schema.features.iter().any(|feature| feature.name == *column)
    {
        let value = format!("{column}={}", marker.text);
        return Err(InvalidParameter::new("missing", value, "a feature of the model").into());
    }
    if schema.text_format.missing_markers.contains(marker) {
        return Ok(());
    }
    schema.text_format.missing_markers.push(marker.clone());
    let Ok(number) = marker.text.trim().parse::<f64>() else { return Ok(()) };
    for feature in &mut schema.features {
        let value = feature.precision().round(number);
        if marker.column.as_ref().is_none_or(|column| *column == feature.name)
            && feature.categories().is_none()
            && value.is_finite()
            && !feature.missing_values.contains(&value)
        {
            feature.missing_values.push(value);
            feature.has_missing = true;
        }
    }
    Ok(())
}

/// Returns the category code that `marker` equals, if any.
pub(crate) fn parse_code(marker: &str) -> Option<u32> {
    let number = marker.trim().parse::<f64>().ok()?;
    Some(number as u32).filter(|&code| f64::from(code) == number)
}
