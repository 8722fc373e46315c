//! A tree whose splits are indices into a [`CandidateSet`], and whose nodes can be replaced in place.

use std::ops::{Index, IndexMut};

use super::binned_data::BinnedData;
use super::leaf::Leaf;
use super::split_candidates::CandidateSet;
use crate::monotonic::{OutputRange, order_by_output};

pub(super) const ROOT: u32 = 0;

#[derive(Clone, Copy)]
pub(super) struct SplitNode {
    pub candidate: u32,
    /// A copy of the candidate's column, which saves an indirection during traversal.
    pub column: u32,
    /// A copy of the candidate's routing offset, for the same reason.
    routing_offset: u32,
    /// The indices of the left and the right child.
    pub children: [u32; 2],
}

impl SplitNode {
    pub fn new(candidate_set: &CandidateSet, candidate_index: usize, children: [u32; 2]) -> Self {
        let candidate = &candidate_set.candidates[candidate_index];
        Self {
            candidate: candidate_index as u32,
            column: candidate.column,
            routing_offset: candidate.routing_offset,
            children,
        }
    }

    /// Whether a row with these `bins` goes to the right child.
    #[inline]
    pub fn goes_right(&self, candidate_set: &CandidateSet, bins: &[u16]) -> bool {
        let bin = usize::from(bins[self.column as usize]);
        candidate_set.goes_right[self.routing_offset as usize + bin]
    }
}

#[derive(Clone, Copy)]
pub(super) enum EditableNode {
    Split(SplitNode),
    Leaf(Leaf),
}

impl EditableNode {
    pub fn as_split(self) -> Option<SplitNode> {
        match self {
            Self::Split(split) => Some(split),
            Self::Leaf(_) => None,
        }
    }

    pub fn as_leaf(self) -> Option<Leaf> {
        match self {
            Self::Split(_) => None,
            Self::Leaf(leaf) => Some(leaf),
        }
    }
}

/// An arena of nodes with the root at index [`ROOT`]. Pruning leaves unreachable nodes in the arena.
pub(super) struct EditableTree {
    pub nodes: Vec<EditableNode>,
}

impl Index<u32> for EditableTree {
    type Output = EditableNode;

    #[inline]
    fn index(&self, index: u32) -> &EditableNode {
        &self.nodes[index as usize]
    }
}

impl IndexMut<u32> for EditableTree {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut EditableNode {
        &mut self.nodes[index as usize]
    }
}

impl EditableTree {
    /// Returns the index and the contents of the leaf that `row` reaches from the node `start`.
    #[inline]
    pub fn traverse(&self, start: u32, data: &BinnedData, row: u32) -> (u32, Leaf) {
        let bins = data.get_bins(row);
        let mut index = start;
        loop {
            match &self[index] {
                EditableNode::Split(split) => {
                    index =
                        split.children[usize::from(split.goes_right(&data.candidate_set, bins))];
                }
                EditableNode::Leaf(leaf) => return (index, *leaf),
            }
        }
    }

    /// Returns the leaf that `row` reaches from the node `start`.
    #[inline]
    pub fn find_leaf(&self, start: u32, data: &BinnedData, row: u32) -> Leaf {
        self.traverse(start, data, row).1
    }

    /// Returns the node indices of the subtree at `root`, in preorder.
    pub fn iter_subtree(&self, root: u32) -> impl Iterator<Item = u32> {
        let mut stack = vec![root];
        std::iter::from_fn(move || {
            let index = stack.pop()?;
            if let EditableNode::Split(SplitNode { children: [left, right], .. }) = self[index] {
                stack.extend([right, left]);
            }
            Some(index)
        })
    }

    /// Returns the splits of the subtree at `root`, in preorder.
    pub fn iter_splits(&self, root: u32) -> impl Iterator<Item = SplitNode> {
        self.iter_subtree(root).filter_map(|index| self[index].as_split())
    }

    pub fn iter_leaves(&self) -> impl Iterator<Item = Leaf> {
        self.iter_subtree(ROOT).filter_map(|index| self[index].as_leaf())
    }

    /// Replaces every leaf in the arena with the result of `update`, which also takes the leaf's index.
    pub fn update_leaves(&mut self, update: impl Fn(usize, Leaf) -> Leaf) {
        for (index, node) in self.nodes.iter_mut().enumerate() {
            if let EditableNode::Leaf(leaf) = node {
                *leaf = update(index, *leaf);
            }
        }
    }

    /// Returns the range of `get_output` over the leaves below `root`. It takes a leaf and its index.
    pub fn find_output_range(
        &self,
        root: u32,
        get_output: impl Fn(usize, Leaf) -> f64,
    ) -> OutputRange {
        self.iter_subtree(root)
            .filter_map(|index| Some(get_output(index as usize, self[index].as_leaf()?)))
            .map(OutputRange::from_value)
            .reduce(OutputRange::union)
            .unwrap_or(OutputRange::UNBOUNDED)
    }

    /// Clamps `outputs`, which has one element for each node, until the leaves satisfy the monotonic
    /// constraints. Two subtrees that overlap are both clamped at the midpoint of the overlap.
    pub fn enforce_constraints(&self, candidate_set: &CandidateSet, outputs: &mut [f64]) {
        for split in self.iter_splits(ROOT) {
            let candidate = &candidate_set.candidates[split.candidate as usize];
            let Some(direction) = candidate.direction else { continue };
            let [low_child, high_child] = order_by_output(split.children, direction);
            let low_max = self.find_output_range(low_child, |index, _| outputs[index]).max;
            let high_min = self.find_output_range(high_child, |index, _| outputs[index]).min;
            if low_max > high_min {
                let midpoint = low_max.midpoint(high_min);
                for index in self.iter_subtree(low_child) {
                    outputs[index as usize] = outputs[index as usize].min(midpoint);
                }
                for index in self.iter_subtree(high_child) {
                    outputs[index as usize] = outputs[index as usize].max(midpoint);
                }
            }
        }
    }
}
