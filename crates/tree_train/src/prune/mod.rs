//! Cost-complexity pruning (Breiman et al. 1984) and reduced-error pruning (Quinlan 1987).

mod path;
mod post_training;
mod reduced_error;
mod selection;

pub use path::PathStep;
pub(crate) use path::{PruningPath, compute_alphas, compute_risks, compute_subtree_alphas};
pub use post_training::{PruneTarget, evaluate_with_training_metric, prune, pruning_path};
pub(crate) use selection::{find_acceptable_points, select_point};
