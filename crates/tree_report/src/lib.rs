//! Model inspection: a tree as text, rules, DOT or SVG, SHAP values for one row, and an HTML report.
//!
//! ```
//! use tree_report::View;
//!
//! let model = tree_model::Model::load("../../examples/models/penguins.json")?;
//! let view = View::new(&model, 0)?.depth(1);
//! assert!(view.rules().contains("flipper_length_mm ≤ 206.5"));
//! assert!(view.svg().starts_with("<svg"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod color;
mod condition;
mod dot;
mod error;
mod explain;
#[doc(hidden)]
pub mod format;
mod html;
mod node_label;
mod notes;
mod quadrature;
mod svg;
mod text;
mod text_wrap;
mod tree_shap;
mod view;

pub use error::Error;
pub use explain::{DecisionPathNode, Explanation, explain};
pub use html::Report;
pub use view::View;
