//! Converts one tree of a scikit-learn estimator.

use tree_model::Precision::F64;
use tree_model::{Node, NodeStats, Split, Tree};

use super::categories::FeatureLayout;
use super::schema::{Family, File, TreeRecord};
use crate::error::{Error, Result, get_element};
use crate::tree_builder::{AllocationLimit, RawSplit, build_tree};

/// scikit-learn's `TREE_LEAF`, the child id of a leaf.
const TREE_LEAF: i64 = -1;

pub(super) struct TreeReader<'a> {
    pub record: &'a TreeRecord,
    pub file: &'a File,
    pub family: Family,
    pub layout: &'a FeatureLayout,
}

impl TreeReader<'_> {
    pub fn read_tree(&self, value_count: usize, limit: &mut AllocationLimit) -> Result<Tree> {
        let node_count = self.record.children_left.len();
        if self.record.value.len() != node_count.saturating_mul(value_count) {
            return Err(Error::malformed(format!("expected {value_count} values for each node")));
        }
        let tree = build_tree(0, node_count, value_count, limit, |id, values| {
            self.read_values(id, values)?;
            self.read_node(id)
        })?;
        Ok(if self.family.is_boosting() { tree.with_internal_node_stats(F64, true) } else { tree })
    }

    fn read_values(&self, id: usize, values: &mut [f64]) -> Result<()> {
        let learning_rate = self.file.learning_rate.unwrap_or(1.0);
        let start = id.saturating_mul(values.len());
        for (value, index) in values.iter_mut().zip(start..) {
            *value = get_element(&self.record.value, index, "value")?.0 * learning_rate;
        }
        // Before scikit-learn 1.4, a classifier's values are class counts instead of probabilities.
        let total: f64 = values.iter().sum();
        let has_probabilities = self.file.classes_.is_some() && !self.family.is_boosting();
        if has_probabilities && (total - 1.0).abs() > 1e-9 && total > 0.0 {
            for value in values {
                *value /= total;
            }
        }
        Ok(())
    }

    fn get_weight(&self, id: i64) -> Result<f64> {
        Ok(get_element(&self.record.weight, id, "weight")?.0)
    }

    fn get_impurity(&self, id: i64) -> Result<f64> {
        Ok(get_element(&self.record.impurity, id, "impurity")?.0)
    }

    fn get_weighted_impurity(&self, id: i64) -> Result<f64> {
        Ok(self.get_weight(id)? * self.get_impurity(id)?)
    }

    fn read_node(&self, id: usize) -> Result<Node> {
        let left = get_element(&self.record.children_left, id, "children_left")?;
        let right = get_element(&self.record.children_right, id, "children_right")?;
        let mut stats =
            NodeStats::clamped(self.get_weight(id as i64)?, self.get_impurity(id as i64)?);
        if left == TREE_LEAF || self.record.is_leaf.get(id) == Some(&1) {
            return Ok(Node::new(None, Some(stats)));
        }
        if self.family == Family::GradientBoosting {
            // A boosted tree records the gain of each split, as `HistGradientBoosting` already
            // does.
            let gain = self.get_weighted_impurity(id as i64)?
                - self.get_weighted_impurity(left)?
                - self.get_weighted_impurity(right)?;
            stats = NodeStats::clamped(stats.weight, gain);
        }
        Ok(Node::new(Some(self.read_split(id, left, right)?), Some(stats)))
    }

    fn read_split(&self, id: usize, left: i64, right: i64) -> Result<Split> {
        let record = self.record;
        let is_left_heavier = self.get_weight(left)? > self.get_weight(right)?;
        let is_missing_left = record.missing_go_to_left.get(id).map(|&flag| flag != 0);
        let column = self.layout.get_column(get_element(&record.feature, id, "feature")?)?;
        let split = RawSplit {
            feature: column.feature_index as i64,
            true_child: left,
            false_child: right,
            is_missing_true: is_missing_left.unwrap_or(is_left_heavier),
        };
        if let Some(&kind @ 1..) = record.is_categorical.get(id) {
            let bitset_index = get_element(&record.bitset_idx, id, "bitset_idx")?;
            let bitset = get_element(&record.bitsets, bitset_index, "bitsets")?;
            return column.make_split(split, kind, &bitset);
        }
        let threshold = get_element(&record.threshold, id, "threshold")?.0;
        Ok(split.with_less_equal(threshold, self.family.input_precision()))
    }
}
