//! Monotonic constraints, which are recorded as training options so that lossy changes keep them.

use tree_model::Feature;

/// Returns the training options for `directions`. A constrained categorical feature is ordinal.
pub(crate) fn format_options(features: &[Feature], directions: &[i8]) -> Vec<String> {
    let mut options = Vec::new();
    for (feature, direction) in features.iter().zip(directions) {
        let direction = match direction {
            1.. => "increasing",
            0 => continue,
            ..0 => "decreasing",
        };
        if let Some(categories) = feature.categories() {
            options.push(format!("ordered={}={}", feature.name, categories.join("<")));
        }
        options.push(format!("monotonic={}={direction}", feature.name));
    }
    options
}
