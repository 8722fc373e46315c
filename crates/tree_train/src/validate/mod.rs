//! Cross-validation.
//!
//! `folds` assigns rows to folds. For a single tree, `tree_folds` grows one tree for each fold,
//! `subtree_loss` scores all of its subtrees, and `alpha_selection` selects one. For any other model,
//! `fold_runner` fits and scores a whole model for each fold.

mod alpha_selection;
mod autocorrelation;
mod calibration;
mod cross_validator;
mod curve_rules;
mod fold_predictions;
mod fold_runner;
mod folds;
mod path_scorer;
mod source;
mod strategy_selection;
mod subtree_loss;
mod train_test_split;
mod tree_folds;

pub(crate) use alpha_selection::select_subtree;
pub(crate) use calibration::Calibrator;
pub use cross_validator::{CrossValidator, FoldLoss};
pub(crate) use fold_runner::{FoldResults, FoldRunner};
pub use folds::TrainTestSplit;
pub(crate) use folds::{DEFAULT_MODEL_FOLD_COUNT, Folds};
pub use source::ValidationSource;
pub(crate) use subtree_loss::HeldOutTree;
pub use train_test_split::train_test_split;
pub(crate) use tree_folds::CrossValidation;
