//! Grows, validates and prunes decision trees: exact CART, forests and gradient boosting.
//!
//! ```
//! use ndarray::Array2;
//! use tree_train::Cart;
//!
//! let x = Array2::from_shape_fn((100, 2), |(row, column)| ((row * 37 + column * 11) % 100) as f32);
//! let y = x.column(0).mapv(|value| if value < 40.0 { "low" } else { "high" });
//!
//! let model = Cart::new().fit_classifier(x.view(), &y)?;
//! assert_eq!(model.tree().leaves(), 2);
//! assert_eq!(model.predict_class(&[12.0, 0.0]), Some(1)); // classes are sorted: "high", "low"
//! # Ok::<(), tree_train::Error>(())
//! ```
//!
//! Work runs on rayon's current thread pool. The model is the same, to the byte, on any number of
//! threads and on any CPU.

mod buffer_pool;
mod config;
mod ensembles;
mod error;
mod fit;
mod grow;
mod importance;
mod preprocess;
mod progress;
mod prune;
mod quantize;
mod random;
mod scoring;
mod simd;
mod split_search;
mod storage;
#[cfg(test)]
mod test_support;
mod tune;
mod validate;

pub use config::{
    BudgetRole, Calibration, Cart, CategoryOrder, ClassWeight, CountOrFraction, Criterion,
    CvStrategy, DecisionThreshold, Imputation, Loss, ModelKind, MonotonicDirection, Prune,
    SelectionRule, Stage, Usage, Voting,
};
pub use error::Error;
pub use fit::FitOptions;
pub use importance::{Importance, permutation_importance};
pub use progress::BoostingRound;
pub use prune::{PathStep, PruneTarget, evaluate_with_training_metric, prune, pruning_path};
pub use quantize::{Quantized, quantize};
#[doc(hidden)]
pub use storage::weighted_median;
pub use tree_config::{OptionError, Options};
pub use tree_data::{Dataset, ndarray};
pub use tree_model::{InputType, Metric, Model, Risk};
#[doc(inline)]
pub use tree_score::impurity_importance;
pub use tune::{Grid, SearchResult, Trial};
#[doc(hidden)]
pub use validate::{CrossValidator, FoldLoss};
pub use validate::{TrainTestSplit, ValidationSource, train_test_split};
