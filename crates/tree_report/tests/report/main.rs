//! The text formats, the diagrams, SHAP values and the HTML report.

mod colors;
mod external_renderers;
mod fixtures;
mod markers;
mod privacy;
mod robustness;
mod rules;
mod shap_values;
mod snapshots;
