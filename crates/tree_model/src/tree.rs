//! A binary decision tree, stored as an array of nodes.

use serde::{Deserialize, Serialize};

use crate::Precision;

/// One of a split's two children.
///
/// This enum is exhaustive on purpose: every predictor must handle each variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The child for values that satisfy the condition.
    Left,
    /// The child for all other values.
    Right,
}

/// The condition under which a non-missing value goes to the left child.
///
/// This enum is exhaustive on purpose: every predictor must handle each variant, so a new one
/// should be a compile error in each of them.
#[derive(Clone, Debug, PartialEq)]
pub enum SplitCondition {
    /// The number is at most this threshold.
    LessEqual(f64),
    /// The category is one of these indices, which are in ascending order.
    InSet(Box<[u32]>),
}

/// An internal node's test of one feature, and its children.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Split {
    /// The feature's index in a row.
    pub feature: u32,
    /// The condition for the left child.
    pub test: SplitCondition,
    /// The default direction, which a missing value takes.
    pub missing: Side,
    /// The index of the left child.
    pub left: u32,
    /// The index of the right child.
    pub right: u32,
}

impl Split {
    /// Creates a split on the feature with index `feature`, whose children are the nodes `left` and
    /// `right`.
    #[inline]
    pub fn new(
        feature: u32,
        condition: SplitCondition,
        missing: Side,
        left: u32,
        right: u32,
    ) -> Self {
        Self { feature, test: condition, missing, left, right }
    }

    /// Returns the indices of the left and the right child.
    #[inline]
    pub fn children(&self) -> [usize; 2] {
        [self.left as usize, self.right as usize]
    }

    /// Returns the index of the child on `side`.
    #[inline]
    pub fn child(&self, side: Side) -> usize {
        match side {
            Side::Left => self.left as usize,
            Side::Right => self.right as usize,
        }
    }
}

/// Statistics of the training rows that reached a node.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodeStats {
    /// The total weight of the rows.
    pub weight: f64,
    /// Their impurity under the training criterion.
    pub impurity: f64,
}

impl NodeStats {
    /// Creates the statistics of a node.
    #[inline]
    pub fn new(weight: f64, impurity: f64) -> Self {
        Self { weight, impurity }
    }

    /// Creates the nearest valid statistics. Invalid ones, such as those from negative sample
    /// weights in an imported model, do not affect prediction and are no reason to reject it.
    #[doc(hidden)]
    pub fn clamped(weight: f64, impurity: f64) -> Self {
        let clamp = |value: f64| if value > 0.0 { value.min(1e100) } else { 0.0 };
        Self { weight: clamp(weight), impurity: clamp(impurity) }
    }
}

/// A split or a leaf.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// The split, or `None` for a leaf.
    pub split: Option<Split>,
    /// The training statistics, if they are known.
    pub stats: Option<NodeStats>,
}

impl Node {
    /// Creates a node, which is a leaf if `split` is `None`.
    #[inline]
    pub fn new(split: Option<Split>, stats: Option<NodeStats>) -> Self {
        Self { split, stats }
    }

    /// Creates a leaf without statistics.
    pub fn leaf() -> Self {
        Self { split: None, stats: None }
    }

    /// Creates an internal node without statistics.
    pub fn split(split: Split) -> Self {
        Self { split: Some(split), stats: None }
    }
}

/// The nodes of a tree, and their values.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tree {
    /// The nodes in topological order: the root is first, and each node follows its parent.
    pub nodes: Vec<Node>,
    /// The values of each node in turn. In a single tree they are class probabilities or a
    /// regression value, and in an ensemble they are added to the raw scores.
    pub values: Vec<f64>,
}

impl Tree {
    /// Creates a tree, which [`Model::new`](crate::Model::new) validates.
    pub fn new(nodes: Vec<Node>, values: Vec<f64>) -> Self {
        Self { nodes, values }
    }

    /// Returns the number of leaves.
    pub fn leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// Fills in the internal nodes of a tree in which only the leaves have values.
    ///
    /// An internal node's value becomes the weighted mean of its leaves. Its impurity becomes the
    /// total gain of its subtree, divided by its weight. With `has_gains`, the gain of each split
    /// is taken from its `impurity`. Otherwise, it is the decrease in the variance of the values.
    #[must_use]
    #[doc(hidden)]
    pub fn with_internal_node_stats(self, precision: Precision, has_gains: bool) -> Self {
        self.aggregate_leaves(precision, |_, node| Some(node.stats.filter(|_| has_gains)?.impurity))
    }

    /// Like [`Tree::with_internal_node_stats`], with the gain of each split in `gains`, by node index.
    #[must_use]
    #[doc(hidden)]
    pub fn with_split_gains(self, precision: Precision, gains: &[f64]) -> Self {
        self.aggregate_leaves(precision, |index, _| gains.get(index).copied())
    }

    /// `get_gain` returns `None` for a split whose gain is the decrease in variance.
    fn aggregate_leaves(
        mut self,
        precision: Precision,
        get_gain: impl Fn(usize, &Node) -> Option<f64>,
    ) -> Self {
        let mut subtree_gains = vec![0.0; self.nodes.len()];
        for index in (0..self.nodes.len()).rev() {
            if let Some([left, right]) = self.nodes[index].split.as_ref().map(Split::children) {
                let variance_gain = self.average_children(index, [left, right], precision);
                let gain = get_gain(index, &self.nodes[index]).unwrap_or(variance_gain);
                subtree_gains[index] = subtree_gains[left] + subtree_gains[right] + gain;
            }
            if let Some(stats) = &mut self.nodes[index].stats {
                *stats = NodeStats::clamped(stats.weight, subtree_gains[index] / stats.weight);
            }
        }
        self
    }

    /// Sets the values of `parent` to the weighted mean of its `children`. Returns the weighted
    /// between-children sum of squares.
    fn average_children(
        &mut self,
        parent: usize,
        children: [usize; 2],
        precision: Precision,
    ) -> f64 {
        let value_count = self.values.len() / self.nodes.len();
        // The tiny addend makes children without statistics count equally.
        let [left_weight, right_weight] = children
            .map(|child| self.nodes[child].stats.map_or(0.0, |stats| stats.weight) + 1e-100);
        let right_fraction = right_weight / (left_weight + right_weight);
        let mut squared_distance = 0.0;
        for output in 0..value_count {
            let [left, right] = children.map(|child| self.values[child * value_count + output]);
            self.values[parent * value_count + output] =
                precision.round(left * (1.0 - right_fraction) + right * right_fraction);
            squared_distance += (right - left) * (right - left);
        }
        squared_distance * left_weight * right_fraction
    }
}

/// Returns each split with the index of its node.
pub fn splits(nodes: &[Node]) -> impl DoubleEndedIterator<Item = (usize, &Split)> {
    nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.split.as_ref()?)))
}

/// Returns the depth of each node of a valid tree. The root has depth 0.
pub fn depths(nodes: &[Node]) -> Vec<usize> {
    let mut depths = vec![0; nodes.len()];
    for (index, split) in splits(nodes) {
        for child in split.children() {
            depths[child] = depths[index] + 1;
        }
    }
    depths
}
