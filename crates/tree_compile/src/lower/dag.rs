//! A hash-consed decision DAG of the trees, for one output.
//!
//! Equal subtrees become one node, within a tree and across trees, and a split whose children are
//! equal is removed.

use tree_model::{Side, Tree};

use super::condition::{CategorySet, Condition, LoweredSplit, lower_split};
use super::intern::Interner;
use super::range_analysis::{RangeAnalysis, Visit};
use crate::hash::FastHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum DagNode {
    /// The bits of a value of the output's type.
    Leaf(u64),
    /// `children` are the nodes for a true and for a false condition.
    Branch { condition: Condition, children: [usize; 2] },
}

impl DagNode {
    pub fn leaf_value(self) -> Option<u64> {
        if let Self::Leaf(bits) = self { Some(bits) } else { None }
    }
}

/// A reachable node of a tree, before hash-consing.
enum TreeNode {
    Leaf(u64),
    Split { split: LoweredSplit, is_unlikely: bool },
}

#[derive(Default)]
pub(crate) struct DecisionDag {
    /// In topological order, with children before their parents.
    pub nodes: Vec<DagNode>,
    /// For each node, whether its condition was false for most of the training weight.
    pub is_unlikely: Vec<bool>,
    /// The root node of each tree.
    pub roots: Vec<usize>,
    node_indices: FastHashMap<DagNode, usize>,
}

impl DecisionDag {
    /// `encode_leaf` returns the bits of a leaf's value, given its node index in `tree`.
    pub(super) fn add_tree(
        &mut self,
        tree: &Tree,
        analysis: &mut RangeAnalysis,
        category_sets: &mut Interner<CategorySet>,
        encode_leaf: impl FnMut(usize) -> u64,
    ) {
        // In reverse preorder, the top of the stack is a split's left child, with the right one
        // below.
        let mut stack: Vec<usize> = Vec::new();
        for tree_node in list_reachable_nodes(tree, analysis, encode_leaf).into_iter().rev() {
            let node = match tree_node {
                TreeNode::Leaf(bits) => self.intern_node(DagNode::Leaf(bits), false),
                TreeNode::Split { split, is_unlikely } => {
                    let mut children = [(); 2].map(|()| stack.pop().expect("a split has children"));
                    if children[0] == children[1] {
                        stack.push(children[0]);
                        continue;
                    }
                    if split.true_side == Side::Right {
                        children.reverse();
                    }
                    let condition = match split.condition {
                        Condition::Threshold(test) => Condition::Threshold(test),
                        Condition::InSet(set) => Condition::InSet(category_sets.intern(set)),
                    };
                    self.intern_node(DagNode::Branch { condition, children }, is_unlikely)
                }
            };
            stack.push(node);
        }
        self.roots.append(&mut stack);
    }

    fn intern_node(&mut self, node: DagNode, is_unlikely: bool) -> usize {
        *self.node_indices.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.is_unlikely.push(is_unlikely);
            self.nodes.len() - 1
        })
    }

    /// Returns the number of branches on each tree's longest path, summed over the trees.
    pub fn count_worst_case_comparisons(&self) -> usize {
        let mut heights = vec![0; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            if let DagNode::Branch { children: [first, second], .. } = *node {
                heights[index] = 1 + heights[first].max(heights[second]);
            }
        }
        self.roots.iter().map(|&root| heights[root]).sum()
    }
}

/// Returns the reachable leaves and undecided splits of `tree`, in preorder.
fn list_reachable_nodes(
    tree: &Tree,
    analysis: &mut RangeAnalysis,
    mut encode_leaf: impl FnMut(usize) -> u64,
) -> Vec<TreeNode> {
    let encoding = analysis.encoding;
    let get_weight = |node: u32| tree.nodes[node as usize].stats.map_or(0.0, |stats| stats.weight);
    let mut nodes = Vec::with_capacity(tree.nodes.len());
    analysis.traverse(tree, |visit, _| match visit {
        Visit::Leaf(node) => nodes.push(TreeNode::Leaf(encode_leaf(node))),
        Visit::Split(split, child_domains) => {
            let lowered = lower_split(split, child_domains, encoding);
            let is_unlikely = match lowered.true_side {
                Side::Left => get_weight(split.left) < get_weight(split.right),
                Side::Right => get_weight(split.right) < get_weight(split.left),
            };
            nodes.push(TreeNode::Split { split: lowered, is_unlikely });
        }
    });
    nodes
}

#[cfg(test)]
impl DecisionDag {
    /// Builds a tree for tests. `select_left_size` is given a subtree's number of splits,
    /// and returns how many of them are under its first child. Conditions and leaves are distinct.
    pub(super) fn from_shape(split_count: usize, select_left_size: fn(usize) -> usize) -> Self {
        let mut dag = Self::default();
        let root = dag.push_subtree(split_count, select_left_size);
        dag.roots.push(root);
        dag
    }

    fn push_subtree(&mut self, split_count: usize, select_left_size: fn(usize) -> usize) -> usize {
        let node = if split_count == 0 {
            DagNode::Leaf(3 * self.nodes.len() as u64)
        } else {
            let left_size = select_left_size(split_count);
            let children = [left_size, split_count - 1 - left_size]
                .map(|size| self.push_subtree(size, select_left_size));
            DagNode::Branch { condition: Condition::InSet(self.nodes.len()), children }
        };
        self.intern_node(node, false)
    }
}
