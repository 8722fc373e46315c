//! The limits on a tree's growth.

use tree_model::{Task, limits};

use super::{CountOrFraction, ModelKind, ResolvedParams};
use crate::Error;

const DEFAULT_BOOSTING_LEAF_COUNT: usize = 31;
/// It is lowered for small data, which could otherwise not be split at all.
const DEFAULT_BOOSTING_LEAF_ROWS: usize = 20;

/// The conditions under which a node is not split, with every fraction resolved to a count.
#[derive(Clone, Copy)]
pub(crate) struct StoppingCriteria {
    pub max_depth: usize,
    pub max_leaves: Option<usize>,
    pub min_samples_split: usize,
    pub min_samples_leaf: usize,
    pub min_weight_fraction_leaf: f64,
    pub min_impurity_decrease: f64,
}

impl StoppingCriteria {
    /// Whether a node with `row_count` rows at `depth` may be split.
    #[inline]
    pub fn allow_split(&self, row_count: usize, depth: usize) -> bool {
        depth < self.max_depth
            && row_count >= self.min_samples_split
            && row_count / 2 >= self.min_samples_leaf
    }
}

impl ResolvedParams {
    /// The number of features, out of `feature_count`, that each node samples.
    pub fn max_features(&self, feature_count: usize) -> usize {
        let is_forest = matches!(self.model_kind, ModelKind::Forest | ModelKind::ExtraTrees);
        let is_classification = self.target.task() == Task::Classification;
        let default = (is_forest && is_classification).then_some(CountOrFraction::Sqrt);
        let size = self.cart.max_features.or(default);
        size.map_or(usize::MAX, |size| size.resolve(feature_count, f64::floor).max(1))
    }

    /// Returns the limits of a tree that is grown on `row_count` rows.
    pub fn resolve_stopping_criteria(&self, row_count: usize) -> StoppingCriteria {
        let resolve_rows = |size: CountOrFraction| size.resolve(row_count, f64::ceil);
        let mut max_leaves = self.cart.max_leaf_nodes;
        let mut default_leaf_rows = 1;
        if self.model_kind == ModelKind::Boost {
            let default_leaves =
                self.cart.max_depth.is_none().then_some(DEFAULT_BOOSTING_LEAF_COUNT);
            max_leaves = max_leaves.or(default_leaves);
            default_leaf_rows =
                (row_count / DEFAULT_BOOSTING_LEAF_ROWS).min(DEFAULT_BOOSTING_LEAF_ROWS);
        }
        StoppingCriteria {
            max_depth: self.cart.max_depth.or(self.depth_limit).unwrap_or(usize::MAX),
            max_leaves,
            min_samples_split: self.cart.min_samples_split.map_or(2, resolve_rows).max(2),
            min_samples_leaf: self
                .cart
                .min_samples_leaf
                .map_or(default_leaf_rows, resolve_rows)
                .max(1),
            min_weight_fraction_leaf: self.cart.min_weight_fraction_leaf.unwrap_or(0.0),
            min_impurity_decrease: self.cart.min_impurity_decrease.unwrap_or(0.0),
        }
    }

    /// Checks the size of a model with `node_count` nodes, before its node values are allocated.
    pub fn check_value_count(&self, node_count: usize) -> Result<(), Error> {
        let values_per_node = self.target.output_count();
        if node_count * values_per_node > limits::MAX_VALUES {
            return Err(Error::ModelTooLarge { node_count, values_per_node });
        }
        Ok(())
    }
}
