//! Tree alternating optimization (TAO; Carreira-Perpiñán and Tavallali, 2018) with a code size penalty.
//!
//! TAO optimizes one node of a tree at a time, with all other nodes and trees fixed. It never adds a node.
//! The objective is the weighted loss plus `alpha` times an estimate of the code size, as in
//! cost-complexity pruning. So raising `alpha` prunes splits, while the other splits and the leaves adapt.
//!
//! | module | contents |
//! | --- | --- |
//! | `thresholds`, `split_candidates` | the finite set of splits that a node can choose from |
//! | `binned_data` | the training rows, as bin indices |
//! | `leaf`, `objective`, `leaf_fitting` | the loss of each row, and the optimal quantized leaf |
//! | `editable_tree`, `editable_model` | the model that is being optimized, and one pass over it |
//! | `initialization`, `export` | the conversions from and to a `Model` |
//! | `size_penalty`, `tree_optimizer` | the optimization of one tree |
//! | `path` | the schedule of `alpha` that reaches a size limit |

mod binned_data;
mod editable_model;
mod editable_tree;
mod export;
mod fast_log;
mod initialization;
mod leaf;
mod leaf_fitting;
mod objective;
mod path;
mod size_penalty;
mod split_candidates;
#[cfg(test)]
mod tests;
mod thresholds;
mod tree_optimizer;

pub(crate) use binned_data::{BinnedData, Targets, select_max_tao_trees, subsample_rows};
pub(crate) use editable_model::EditableModel;
pub(crate) use initialization::get_link;
pub(crate) use leaf::TaoLoss;
pub(crate) use path::TaoPath;
pub(crate) use split_candidates::{MAX_COLUMNS, select_features};
