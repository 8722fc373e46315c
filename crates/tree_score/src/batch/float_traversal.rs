//! Traversal that compares `f32` feature values directly, without computing keys.
//!
//! Every split is rewritten as `±value >= limit`. That is false for NaN, so the child that takes
//! missing values is stored first. In these nodes, `shift` is a mask that flips the sign of the value,
//! and `limit` holds the bits of an `f32`.

use tree_model::flat_tree::FlatNode;

use super::traversal::{ActiveRows, estimate_min_depth, find_leaves};

const SIGN_BIT: i32 = i32::MIN;

/// Rewrites `nodes` whose limits are the keys of `f32` thresholds. The limit of a leaf needs no change,
/// because its bits are already a NaN.
pub(super) fn convert_to_float_thresholds(nodes: &mut [FlatNode]) {
    // Converting a node can swap its children, so they are converted before it.
    for index in (0..nodes.len()).rev() {
        let node = nodes[index];
        if node.is_leaf() {
            continue;
        }
        let missing_goes_left = node.shift == 1;
        if missing_goes_left {
            nodes[index] = FlatNode { shift: 0, limit: decode_f32_bits(node.limit), ..node };
            continue;
        }
        nodes[index] = FlatNode { shift: SIGN_BIT, limit: decode_f32_bits(-node.limit), ..node };
        nodes.swap(node.next as usize, node.next as usize + 1);
        for child in [node.next, node.next + 1] {
            if nodes[child as usize].is_leaf() {
                nodes[child as usize].next = child;
            }
        }
    }
}

/// Returns the bits of the `f32` whose key is `key`.
fn decode_f32_bits(key: i32) -> i32 {
    key.abs() | (key & SIGN_BIT)
}

/// Runs [`find_leaves`] on converted `nodes`. `get_value` takes a node and a row index times
/// `row_stride`, and returns that row's value of the node's feature.
#[inline(always)]
pub(super) fn find_leaves_by_float(
    nodes: &[FlatNode],
    row_stride: usize,
    get_value: impl Fn(&FlatNode, usize) -> f32,
    active_rows: &mut ActiveRows,
    leaves: &mut [u32],
) {
    let next_index = move |node: &FlatNode, offset| select_child(node, get_value(node, offset));
    find_leaves(nodes, row_stride, next_index, estimate_min_depth(nodes), active_rows, leaves);
}

#[inline(always)]
fn select_child(node: &FlatNode, value: f32) -> u32 {
    let signed_value = f32::from_bits(value.to_bits() ^ node.shift.cast_unsigned());
    node.next + u32::from(signed_value >= f32::from_bits(node.limit.cast_unsigned()))
}
