//! Imports a tree model of XGBoost, LightGBM, scikit-learn or ONNX as a treec
//! [`Model`](tree_model::Model) with the same predictions. A model that treec cannot represent
//! exactly is rejected with an error that names the cause.
//!
//! ```
//! let path = "../../tests/imported/xgboost_binary.json";
//! let imported = tree_import::Importer::new().classes(["no", "yes"]).import(path)?;
//! assert!(imported.source.starts_with("XGBoost"));
//! assert_eq!(imported.model.class_name(1), Some("yes"));
//! # Ok::<(), tree_import::Error>(())
//! ```

mod categories;
mod data_statistics;
mod error;
mod format;
mod importer;
mod json;
mod lightgbm;
mod load;
mod missing;
mod model_builder;
mod monotonic;
mod onnx;
mod sklearn;
mod tree_builder;
mod ubjson;
mod warning;
mod xgboost;

pub use data_statistics::{with_sparse_statistics, with_statistics};
pub use error::{Error, RejectedFormat, UnsupportedKind};
pub use importer::{Importer, ReadDistinctValues};
pub use load::{load, load_with_data};
pub use model_builder::Imported;
pub use sklearn::EXPORTER;
pub use warning::{AmbiguousCategories, Warning};
