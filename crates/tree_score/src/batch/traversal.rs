//! Branch-free traversal of a flattened tree, interleaved across rows.
//!
//! The rows advance in turns, so that a row's next load does not stall on its previous one. A leaf is
//! its own successor, so a row that has finished can take extra steps.

use tree_model::flat_tree::FlatNode;

/// The number of steps after which rows that have reached a leaf are removed.
const STEPS_PER_PASS: usize = 4;
/// The number of rows whose steps are interleaved.
const INTERLEAVED_ROWS: usize = 8;

/// Scratch space for the rows that have not reached a leaf.
#[derive(Default)]
pub(crate) struct ActiveRows {
    rows: Vec<u32>,
    /// The current node of each of `rows`.
    node_indices: Vec<u32>,
}

/// Finds the leaf of each row.
///
/// On entry, `leaves` holds the node at which each row starts, and on return its leaf index.
/// `next_index` takes a node and a row index times `row_stride`, and returns the index of the next
/// node. Every row takes `unchecked_steps` steps before the first check for a leaf.
#[inline(never)]
pub(super) fn find_leaves(
    nodes: &[FlatNode],
    row_stride: usize,
    next_index: impl Fn(&FlatNode, usize) -> u32,
    unchecked_steps: usize,
    active_rows: &mut ActiveRows,
    leaves: &mut [u32],
) {
    let ActiveRows { rows, node_indices } = active_rows;
    // The padding completes the last group of interleaved rows.
    rows.clear();
    rows.extend((0..leaves.len() as u32).chain([0; INTERLEAVED_ROWS]));
    node_indices.clear();
    node_indices.extend(leaves.iter().copied().chain([0; INTERLEAVED_ROWS]));
    let mut active_count = leaves.len();
    let mut step_count = unchecked_steps;
    while active_count > 0 {
        let rows = &mut rows[..active_count + INTERLEAVED_ROWS - 1];
        let node_indices = &mut node_indices[..active_count + INTERLEAVED_ROWS - 1];
        let row_groups = rows.as_chunks::<INTERLEAVED_ROWS>().0;
        let node_groups = node_indices.as_chunks_mut::<INTERLEAVED_ROWS>().0;
        for (rows, node_indices) in row_groups.iter().zip(node_groups) {
            for _ in 0..step_count {
                for (&row, index) in rows.iter().zip(node_indices.iter_mut()) {
                    *index = next_index(&nodes[*index as usize], row as usize * row_stride);
                }
            }
        }
        let mut retained_count = 0;
        for index in 0..active_count {
            let row = rows[index];
            let node_index = node_indices[index];
            let node = &nodes[node_index as usize];
            // If the node is not a leaf, a later pass overwrites this.
            leaves[row as usize] = node.shift as u32;
            rows[retained_count] = row;
            node_indices[retained_count] = node_index;
            retained_count += usize::from(!node.is_leaf());
        }
        active_count = retained_count;
        step_count = STEPS_PER_PASS;
    }
}

/// Returns a depth that few rows' paths from the root are shorter than.
pub(super) fn estimate_min_depth(nodes: &[FlatNode]) -> usize {
    nodes.len().ilog2() as usize * 3 / 4
}
