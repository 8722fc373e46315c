//! Converts the trees of an XGBoost model.

use tree_model::Precision::F32;
use tree_model::{Node, NodeStats, Split, SplitCondition, Tree};

use super::schema::{Booster, Forest, TreeRecord};
use crate::error::{Error, Result, get_element};
use crate::tree_builder::{AllocationLimit, RawSplit, build_tree};

/// XGBoost's `kInvalidNodeId`, the left child of a leaf.
const INVALID_NODE_ID: i64 = -1;

/// Converts `records`, which are the first trees of `forest`.
pub(super) fn read_trees(
    booster: &Booster,
    forest: &Forest,
    records: &[TreeRecord],
    limit: &mut AllocationLimit,
) -> Result<Vec<Tree>> {
    let leaf_size = records.first().map_or(1, TreeRecord::get_leaf_size);
    let dart_weights = booster.weight_drop.as_ref().or(forest.weight_drop.as_ref());
    let dart_weights = dart_weights.filter(|weights| !weights.is_empty() || booster.name == "dart");
    let mut trees = Vec::with_capacity(records.len());
    for (index, record) in records.iter().enumerate() {
        if record.id != index || record.get_leaf_size() != leaf_size {
            let reason = format!("it has the id {}, or leaves of another size", record.id);
            return Err(Error::malformed(reason).in_tree(index));
        }
        let weight = match dart_weights {
            Some(weights) => get_element(weights, index, "weight_drop")?.to_f32(),
            None => 1.0,
        };
        let read_node = |id, values: &mut [f64]| record.read_node(id, weight, values);
        let tree = build_tree(0, record.left_children.len(), leaf_size, limit, read_node);
        trees.push(tree.map_err(|error| error.in_tree(index))?.with_internal_node_stats(F32, true));
    }
    Ok(trees)
}

impl TreeRecord {
    /// Returns the number of values in each leaf.
    pub(super) fn get_leaf_size(&self) -> usize {
        (self.tree_param.size_leaf_vector.0 as usize).max(1)
    }

    /// For a leaf, also writes its `values`, multiplied by the tree's `weight`.
    fn read_node(&self, id: usize, weight: f32, values: &mut [f64]) -> Result<Node> {
        let left = get_element(&self.left_children, id, "left_children")?.into();
        let right = get_element(&self.right_children, id, "right_children")?.into();
        let gain = self.loss_changes.get(id).map_or(0.0, |gain| gain.to_f32().into());
        let stats =
            self.sum_hessian.get(id).map(|cover| NodeStats::clamped(cover.to_f32().into(), gain));
        if left != INVALID_NODE_ID {
            return Ok(Node::new(Some(self.read_split(id, left, right)?), stats));
        }
        // A scalar leaf is stored in place of the threshold. Where a file has `leaf_weights`, the
        // right child of a vector leaf is its index there.
        let (array, leaf_index) = match &self.leaf_weights {
            _ if values.len() == 1 => (&self.split_conditions, id as i64),
            Some(leaf_weights) => (leaf_weights, right),
            None => (&self.base_weights, id as i64),
        };
        let start = leaf_index.saturating_mul(values.len() as i64);
        for (value, index) in values.iter_mut().zip(start..) {
            *value =
                (get_element(array, index, "the array of leaf values")?.to_f32() * weight).into();
        }
        Ok(Node::new(None, stats))
    }

    fn read_split(&self, id: usize, left: i64, right: i64) -> Result<Split> {
        let split = RawSplit {
            feature: get_element(&self.split_indices, id, "split_indices")?.into(),
            true_child: left,
            false_child: right,
            is_missing_true: get_element(&self.default_left, id, "default_left")?.0,
        };
        if !self.split_type.get(id).is_some_and(|is_categorical| is_categorical.0) {
            let threshold = get_element(&self.split_conditions, id, "split_conditions")?.to_f32();
            return Ok(split.with_less_than(threshold.into(), F32));
        }
        let Ok(index) = self.categories_nodes.binary_search(&id) else {
            return Err(Error::malformed(format!("node {id} has no categories")));
        };
        let start = get_element(&self.categories_segments, index, "categories_segments")?;
        let length = get_element(&self.categories_sizes, index, "categories_sizes")?;
        let codes = self.categories.get(start..start.saturating_add(length));
        let codes = codes.ok_or_else(|| Error::malformed("categories is too short"))?;
        // The categories in the set go right.
        Ok(split.negate().with_condition(SplitCondition::InSet(codes.into())))
    }
}
