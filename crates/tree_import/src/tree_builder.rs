//! Builds a [`Tree`] in preorder from nodes that a file stores in any order, under its own ids.

use tree_model::{Node, Precision, Side, Split, SplitCondition, Tree};

use crate::error::{Error, Result, UnsupportedKind};

/// The remaining number of nodes, values and categories that may be allocated. Without this limit,
/// a small file could request any amount of memory.
pub(crate) struct AllocationLimit(usize);

impl AllocationLimit {
    pub fn for_file(byte_count: usize) -> Self {
        Self((1 << 23) + 8 * byte_count)
    }

    pub fn reserve(&mut self, count: usize) -> Result<()> {
        self.0 = self.0.checked_sub(count).ok_or_else(|| {
            UnsupportedKind::Size.to_error("a model that would be far larger than its file")
        })?;
        Ok(())
    }
}

/// A node that is waiting to be read.
struct PendingNode {
    id: u32,
    depth: usize,
    /// The index of its parent, if it is a right child. A left child directly follows its parent.
    right_child_of: Option<usize>,
}

/// Builds the tree below `root_id`, from a file that has `node_count` nodes.
///
/// `read_node` takes a node id, writes the node's `value_count` values, and returns the node. The
/// children of its split are ids too, which this function replaces by indices.
pub(crate) fn build_tree(
    root_id: u32,
    node_count: usize,
    value_count: usize,
    limit: &mut AllocationLimit,
    mut read_node: impl FnMut(usize, &mut [f64]) -> Result<Node>,
) -> Result<Tree> {
    let mut tree = Tree::new(Vec::with_capacity(node_count.min(64)), Vec::new());
    let mut stack = vec![PendingNode { id: root_id, depth: 0, right_child_of: None }];
    while let Some(PendingNode { id, depth, right_child_of }) = stack.pop() {
        if depth > node_count {
            return Err(Error::malformed("its nodes form a cycle"));
        }
        let index = tree.nodes.len();
        if let Some(split) = right_child_of.and_then(|parent| tree.nodes[parent].split.as_mut()) {
            split.right = index as u32;
        }
        limit.reserve(value_count.saturating_add(4))?;
        tree.values.resize((index + 1) * value_count, 0.0);
        let mut node = read_node(id as usize, &mut tree.values[index * value_count..])?;
        if let Some(split) = &mut node.split {
            if let SplitCondition::InSet(codes) = &split.test {
                limit.reserve(codes.len())?;
            }
            let depth = depth + 1;
            stack.push(PendingNode { id: split.right, depth, right_child_of: Some(index) });
            stack.push(PendingNode { id: split.left, depth, right_child_of: None });
            split.left = index as u32 + 1;
        }
        tree.nodes.push(node);
    }
    Ok(tree)
}

/// A split as a file stores it, apart from its condition. A negative index or id is rejected later.
#[derive(Clone, Copy)]
pub(crate) struct RawSplit {
    pub feature: i64,
    /// The id of the child for a value that satisfies the condition.
    pub true_child: i64,
    pub false_child: i64,
    /// Whether a missing value goes to `true_child`.
    pub is_missing_true: bool,
}

impl RawSplit {
    /// Returns the same split for the opposite condition.
    pub fn negate(self) -> Self {
        Self {
            feature: self.feature,
            true_child: self.false_child,
            false_child: self.true_child,
            is_missing_true: !self.is_missing_true,
        }
    }

    pub fn with_condition(self, condition: SplitCondition) -> Split {
        let to_index = |id: i64| u32::try_from(id).unwrap_or(u32::MAX);
        let missing = if self.is_missing_true { Side::Left } else { Side::Right };
        let left = to_index(self.true_child);
        let right = to_index(self.false_child);
        Split::new(to_index(self.feature), condition, missing, left, right)
    }

    /// Returns the split on `value <= threshold`, for values of this `precision`.
    pub fn with_less_equal(self, threshold: f64, precision: Precision) -> Split {
        let nearest = precision.round(threshold);
        let rounded_down =
            if nearest > threshold { (nearest as f32).next_down().into() } else { nearest };
        self.with_condition(SplitCondition::LessEqual(rounded_down))
    }

    /// Returns the split on `value < threshold`, for values of this `precision`.
    pub fn with_less_than(self, threshold: f64, precision: Precision) -> Split {
        if threshold == f64::NEG_INFINITY {
            // No value satisfies the condition, so every value satisfies its opposite.
            return self.negate().with_condition(SplitCondition::LessEqual(f64::INFINITY));
        }
        self.with_less_equal(threshold.next_down(), precision)
    }
}

/// Returns the indices of the set bits in `words`. A set with a large code is mostly zero words.
pub(crate) fn decode_bitset(words: &[u32]) -> Box<[u32]> {
    let word_offsets = (0..=u32::MAX).step_by(32);
    let mut members = Vec::new();
    for (mut word, word_offset) in words.iter().copied().zip(word_offsets) {
        while word != 0 {
            members.push(word_offset + word.trailing_zeros());
            word &= word - 1;
        }
    }
    members.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPLIT: RawSplit =
        RawSplit { feature: 0, true_child: 1, false_child: 2, is_missing_true: true };

    #[test]
    fn converted_conditions_match_original_comparisons() {
        let tenth = 0.1_f32;
        let values = [f32::NEG_INFINITY, -0.0, tenth.next_down(), tenth, f32::INFINITY];
        for threshold in [f64::NEG_INFINITY, 0.0, 0.1, tenth.into(), 1e300, f64::INFINITY] {
            let less_than = SPLIT.with_less_than(threshold, Precision::F32);
            let less_equal = SPLIT.with_less_equal(threshold, Precision::F32);
            let is_true = |split: &Split, value| split.child(split.side(value)) == 1;
            for value in values.map(f64::from) {
                assert_eq!(is_true(&less_than, value), value < threshold, "{value} {threshold}");
                assert_eq!(is_true(&less_equal, value), value <= threshold, "{value} {threshold}");
            }
            assert!(is_true(&less_than, f64::NAN) && is_true(&less_equal, f64::NAN));
        }
    }

    #[test]
    fn cyclic_nodes_are_rejected() {
        let read_node =
            |_, _: &mut [f64]| Ok(Node::split(SPLIT.with_less_equal(0.0, Precision::F32)));
        let result = build_tree(0, 3, 1, &mut AllocationLimit::for_file(0), read_node);
        assert!(matches!(result, Err(Error::Malformed { .. })));
    }
}
