//! Prediction, metrics and feature importance for treec models.
//!
//! [`Predict`] adds `predict`, `predict_proba`, `score` and `evaluate` to a model. They take one row,
//! an array or a table, and their results are bit-identical to the reference interpreter's.
//!
//! ```
//! use tree_model::{Metric, Model};
//! use tree_score::Predict;
//!
//! let model = Model::load("../../examples/models/penguins.json")?;
//! // The columns are in the model's feature order. A category is its index, and NaN is missing.
//! let x = ndarray::array![
//!     [0.0, 47.5, 15.0, 218.0, f32::NAN, f32::NAN],
//!     [2.0, 39.1, 18.7, 181.0, 3750.0, 1.0],
//! ];
//! let predictions = model.predict(x.view())?;
//! assert_eq!(predictions.class_names()?, ["Gentoo", "Adelie"]);
//! assert_eq!(predictions.score(["Gentoo", "Chinstrap"], Metric::Accuracy)?, 0.5);
//!
//! assert_eq!(model.predict(x.row(0))?.class_name(), Some("Gentoo"));
//! assert_eq!(model.predict_proba(x.row(0))?, [0.0, 0.0, 1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To predict many batches, or to write into existing buffers, create a [`Predictor`] once.

mod batch;
mod error;
mod importance;
mod labeled_prediction;
mod labels;
mod metrics;
mod permutation;
mod predict;
mod prediction;
mod predictions;
mod predictor;
mod table;

pub use error::{ColumnType, Error};
pub use importance::impurity_importance;
pub use labeled_prediction::LabeledPrediction;
pub use labels::Label;
pub use metrics::{ClassScores, Evaluation, RocPoint};
pub use ndarray;
pub use predict::{Predict, Samples, evaluate, predict, predict_array};
pub use prediction::Prediction;
pub use predictions::Predictions;
pub use predictor::Predictor;
pub use table::to_feature_matrix;

// These items are for treec's other crates.
#[doc(hidden)]
pub use {
    labeled_prediction::{PredictionRecord, loss_to_score},
    permutation::SparsePermuter,
    table::bind_table,
};
