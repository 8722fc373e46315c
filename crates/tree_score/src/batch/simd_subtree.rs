//! Predicated evaluation of the top of a tree: every split is applied to a whole vector of rows.
//!
//! The nodes at which rows leave the subtree are its exits, numbered from left to right. A row's state
//! is one byte: the leftmost exit below the node that the row has reached. The splits run in preorder.
//! A split changes the state of the rows that are at its node and go right; going left changes nothing.

use fearless_simd::prelude::*;
use tree_model::{Node, Split};

use super::byte_columns::ByteCondition;
use super::tile::ByteColumn;

/// The limit on a subtree's exits, because an exit index must fit a byte.
pub(super) const MAX_EXITS: usize = 256;
/// The number of vectors per iteration, which is enough to hide the latency of a comparison.
const UNROLL_FACTOR: usize = 8;

struct SimdSplit {
    condition: ByteCondition,
    /// The leftmost exit below the split's node, and so below its left child.
    left_exit: u8,
    /// The leftmost exit below its right child.
    right_exit: u8,
}

/// A subtree that contains the root.
pub(super) struct SimdSubtree {
    /// The splits in preorder.
    splits: Vec<SimdSplit>,
    has_categorical_split: bool,
}

impl SimdSubtree {
    /// Builds the subtree of `nodes` whose internal nodes are the sorted `split_indices`. Also returns
    /// the index of the node at each exit.
    pub fn new(
        nodes: &[Node],
        split_indices: &[u32],
        find_condition: impl Fn(&Split) -> ByteCondition,
    ) -> (Self, Vec<u32>) {
        let mut splits = Vec::<SimdSplit>::new();
        let mut exit_nodes = Vec::new();
        // Each entry is a node and, if it is a right child, the index of its parent in `splits`.
        let mut stack = vec![(0, None::<usize>)];
        while let Some((node, parent_index)) = stack.pop() {
            let next_exit = exit_nodes.len() as u8;
            if let Some(parent_index) = parent_index {
                splits[parent_index].right_exit = next_exit;
            }
            match &nodes[node as usize].split {
                Some(split) if split_indices.binary_search(&node).is_ok() => {
                    stack.extend([(split.right, Some(splits.len())), (split.left, None)]);
                    splits.push(SimdSplit {
                        condition: find_condition(split),
                        left_exit: next_exit,
                        right_exit: next_exit,
                    });
                }
                _ => exit_nodes.push(node),
            }
        }
        let has_categorical_split = splits.iter().any(|split| split.condition.mask != u8::MAX);
        (Self { splits, has_categorical_split }, exit_nodes)
    }

    /// Writes the exit index of at least `row_count` rows of a tile.
    #[inline(always)]
    pub fn find_exits<S: Simd>(
        &self,
        simd: S,
        byte_columns: &[ByteColumn],
        row_count: usize,
        exits: &mut ByteColumn,
    ) {
        if self.has_categorical_split {
            self.apply_splits::<S, true>(simd, byte_columns, row_count, exits);
        } else {
            self.apply_splits::<S, false>(simd, byte_columns, row_count, exits);
        }
    }

    #[inline(always)]
    fn apply_splits<S: Simd, const APPLY_MASK: bool>(
        &self,
        simd: S,
        byte_columns: &[ByteColumn],
        row_count: usize,
        exits: &mut ByteColumn,
    ) {
        let lane_count = S::u8s::LEN;
        let rows_per_iteration = UNROLL_FACTOR * lane_count;
        for first_row in (0..row_count).step_by(rows_per_iteration) {
            let mut states = [S::u8s::splat(simd, 0); UNROLL_FACTOR];
            for &SimdSplit { condition, left_exit, right_exit } in &self.splits {
                let ByteCondition { byte_column, mask, limit } = condition;
                let bytes =
                    &byte_columns[byte_column as usize].0[first_row..][..rows_per_iteration];
                for (index, state) in states.iter_mut().enumerate() {
                    let bytes =
                        S::u8s::from_slice(simd, &bytes[index * lane_count..][..lane_count]);
                    let goes_right = if APPLY_MASK { bytes & mask } else { bytes }.simd_gt(limit);
                    *state = (goes_right & state.simd_eq(left_exit))
                        .select(S::u8s::splat(simd, right_exit), *state);
                }
            }
            for (index, state) in states.iter().enumerate() {
                state.store_slice(&mut exits.0[first_row + index * lane_count..][..lane_count]);
            }
        }
    }
}
