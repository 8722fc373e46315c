//! Reads one `Tree=` section of a LightGBM file.

use tree_model::Precision::F64;
use tree_model::{Node, NodeStats, SplitCondition, Tree, ValueCoercion};

use super::features::FeatureUsage;
use super::text::Section;
use crate::error::{Error, Result, UnsupportedKind, get_element};
use crate::tree_builder::{AllocationLimit, RawSplit, build_tree, decode_bitset};

// The bits of `decision_type`.
const IS_CATEGORICAL: u8 = 1;
const DEFAULT_LEFT: u8 = 2;
const ZERO_IS_MISSING: u8 = 4;
const NAN_IS_MISSING: u8 = 8;

/// The arrays of a tree's internal nodes, under LightGBM's names.
struct SplitArrays {
    split_count: usize,
    threshold: Vec<f64>,
    split_gain: Vec<f64>,
    split_feature: Vec<u32>,
    cat_boundaries: Vec<u32>,
    cat_threshold: Vec<u32>,
    decision_type: Vec<u8>,
    left_child: Vec<i32>,
    right_child: Vec<i32>,
    internal_count: Vec<i64>,
}

/// Reads a tree, and records in `usages` how its splits use each feature. The node ids are those of
/// the internal nodes, followed by those of the leaves.
pub(super) fn read_tree(
    section: &Section,
    usages: &mut [FeatureUsage],
    limit: &mut AllocationLimit,
) -> Result<Tree> {
    if section.get_text("is_linear") == Some("1") {
        return Err(UnsupportedKind::Estimator.to_error("linear leaves (linear_tree)"));
    } else if section.get_text("default_value").is_some() {
        let description = "the format of an early LightGBM 2.0, whose trees have default_value";
        return Err(UnsupportedKind::Version.to_error(description));
    }
    let splits = SplitArrays::parse(section)?;
    let leaf_values: Vec<f64> = section.parse_array("leaf_value")?;
    let leaf_row_counts: Vec<i64> = section.parse_array("leaf_count")?;
    if leaf_values.len() != splits.split_count + 1 {
        return Err(Error::malformed("the length of leaf_value differs from num_leaves"));
    }
    let read_node = |id: usize, values: &mut [f64]| {
        let Some(leaf_index) = id.checked_sub(splits.split_count) else {
            return splits.read_node(id, usages);
        };
        values[0] = get_element(&leaf_values, leaf_index, "leaf_value")?;
        let row_count = leaf_row_counts.get(leaf_index).map_or(0.0, |&count| count as f64);
        Ok(Node::new(None, Some(NodeStats::clamped(row_count, 0.0))))
    };
    Ok(build_tree(0, splits.split_count, 1, limit, read_node)?.with_internal_node_stats(F64, true))
}

impl SplitArrays {
    fn parse(section: &Section) -> Result<Self> {
        Ok(Self {
            split_count: section.parse_count("num_leaves")?.saturating_sub(1),
            threshold: section.parse_array("threshold")?,
            split_gain: section.parse_array("split_gain")?,
            split_feature: section.parse_array("split_feature")?,
            cat_boundaries: section.parse_array("cat_boundaries")?,
            cat_threshold: section.parse_array("cat_threshold")?,
            decision_type: section.parse_array("decision_type")?,
            left_child: section.parse_array("left_child")?,
            right_child: section.parse_array("right_child")?,
            internal_count: section.parse_array("internal_count")?,
        })
    }

    fn read_node(&self, id: usize, usages: &mut [FeatureUsage]) -> Result<Node> {
        let feature = get_element(&self.split_feature, id, "split_feature")?;
        let decision_type = get_element(&self.decision_type, id, "decision_type")?;
        let threshold = get_element(&self.threshold, id, "threshold")?;
        let usage = usages
            .get_mut(feature as usize)
            .ok_or_else(|| Error::malformed(format!("there is no feature {feature}")))?;
        usage.has_splits = true;
        let mut split = RawSplit {
            feature: feature.into(),
            true_child: self.convert_child(get_element(&self.left_child, id, "left_child")?)?,
            false_child: self.convert_child(get_element(&self.right_child, id, "right_child")?)?,
            is_missing_true: false,
        };
        let condition = if decision_type & IS_CATEGORICAL == 0 {
            split.is_missing_true = usage.record_numeric_split(threshold, decision_type);
            SplitCondition::LessEqual(move_out_of_zero_range(threshold))
        } else {
            let codes = self.read_category_set(threshold)?;
            usage.codes.get_or_insert_default().extend(&codes);
            SplitCondition::InSet(codes)
        };
        let row_count = self.internal_count.get(id).map_or(0.0, |&count| count as f64);
        let stats = NodeStats::clamped(row_count, self.split_gain.get(id).copied().unwrap_or(0.0));
        Ok(Node::new(Some(split.with_condition(condition)), Some(stats)))
    }

    /// Returns the node id of `child`. A negative one is the bitwise complement of a leaf index.
    fn convert_child(&self, child: i32) -> Result<i64> {
        let split_count = self.split_count as i64;
        match i64::from(child) {
            child @ ..0 => Ok(split_count + !child),
            child if child < split_count => Ok(child),
            child => Err(Error::malformed(format!("there is no split {child}"))),
        }
    }

    /// The `threshold` of a categorical split is the index of its bitset.
    fn read_category_set(&self, threshold: f64) -> Result<Box<[u32]>> {
        let start = get_element(&self.cat_boundaries, threshold as i64, "cat_boundaries")?;
        let end = get_element(&self.cat_boundaries, (threshold + 1.0) as i64, "cat_boundaries")?;
        let words = self.cat_threshold.get(start as usize..end as usize);
        words.map(decode_bitset).ok_or_else(|| Error::malformed("cat_threshold is too short"))
    }
}

/// LightGBM replaces a value near 0 by 0 before it compares, so a threshold in that range is
/// equivalent to one at an end of the range.
fn move_out_of_zero_range(threshold: f64) -> f64 {
    match threshold.abs() <= ValueCoercion::NEAR_ZERO {
        true if threshold >= 0.0 => ValueCoercion::NEAR_ZERO,
        true => (-ValueCoercion::NEAR_ZERO).next_down(),
        false => threshold,
    }
}

impl FeatureUsage {
    /// Records what a numeric split shows about its feature. Returns whether NaN goes left.
    fn record_numeric_split(&mut self, threshold: f64, decision_type: u8) -> bool {
        // The tolerance is needed because LightGBM moves each midpoint up by one ulp.
        let doubled = 2.0 * threshold;
        self.has_fractions |= (doubled - doubled.round()).abs() > 1e-6;
        self.has_missing_values |= decision_type & NAN_IS_MISSING != 0;
        let is_zero_left = threshold >= 0.0;
        // Without a missing type, LightGBM treats NaN as 0.
        let is_missing_left = if decision_type & (ZERO_IS_MISSING | NAN_IS_MISSING) == 0 {
            is_zero_left
        } else {
            decision_type & DEFAULT_LEFT != 0
        };
        if is_missing_left != is_zero_left {
            self.separates_zero_from_nan |= decision_type & ZERO_IS_MISSING == 0;
            self.zero_is_missing |= decision_type & ZERO_IS_MISSING != 0;
        }
        is_missing_left
    }
}
