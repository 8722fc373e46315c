//! A flattened tree for branch-free traversal, which batch prediction and generated code share.
//!
//! Each feature value is first converted to a key: an integer with the same order, or a category's
//! index. Every flat node then compares one key with one limit. A category set becomes a binary
//! search over its runs of consecutive indices.

use crate::{Model, Node, Side, SplitCondition, splits};

/// The key of a missing value, which is greater than every other key.
pub const MISSING_KEY: i32 = i32::MAX;

/// A node of a flattened tree. The root has index 0, and siblings are adjacent.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(16))]
pub struct FlatNode {
    /// The position of the key that this node tests.
    pub column: u32,
    /// An addend for the key: 1 wraps [`MISSING_KEY`] to the minimum, so that missing values go
    /// left. In a leaf, it is the leaf's index.
    pub shift: i32,
    /// A shifted key that exceeds this goes to `next + 1`. In a leaf, it is [`MISSING_KEY`].
    pub limit: i32,
    /// The index of the node for all other keys. In a leaf, it is the leaf's own node index.
    pub next: u32,
}

impl FlatNode {
    /// Returns the index of the next node for `key`.
    #[inline(always)]
    pub fn next_index(&self, key: i32) -> u32 {
        self.next + u32::from(key.wrapping_add(self.shift) > self.limit)
    }

    /// Whether the traversal has ended.
    #[inline(always)]
    pub fn is_leaf(&self) -> bool {
        self.limit == MISSING_KEY
    }
}

/// A maximal range of keys that go to the same side.
#[derive(Clone, Copy)]
struct KeyRun {
    last_key: i32,
    side: Side,
}

/// Flattens the tree at `tree_index`, and numbers its leaves in node order. Returns the flat nodes,
/// and the flat index of each original node.
///
/// `get_column` maps a feature index to [`FlatNode::column`], and `get_key` maps a feature index
/// and a threshold to a key.
pub fn flatten_tree(
    model: &Model,
    tree_index: usize,
    get_column: impl Fn(usize) -> u32,
    get_key: impl Fn(usize, f64) -> i32,
) -> (Vec<FlatNode>, Vec<usize>) {
    let nodes = &model.trees()[tree_index].nodes;
    let mut flat_nodes = Vec::with_capacity(nodes.len());
    flat_nodes.push(FlatNode::default());
    // For any node but the root, 0 means that its flat index is not assigned yet.
    let mut flat_indices = vec![0; nodes.len()];
    // A category search can reach one child at several flat indices. The later ones are copies.
    let mut copies = Vec::new();
    let mut leaf_count = 0;
    for (node_index, node) in nodes.iter().enumerate() {
        let flat_index = flat_indices[node_index];
        let Some(split) = &node.split else {
            let next = flat_index as u32;
            flat_nodes[flat_index] =
                FlatNode { column: 0, shift: leaf_count, limit: MISSING_KEY, next };
            leaf_count += 1;
            continue;
        };
        let feature = split.feature as usize;
        let mut add_comparison = |flat_index: usize, limit: i32, shift: i32| {
            let next = flat_nodes.len();
            let column = get_column(feature);
            flat_nodes[flat_index] =
                FlatNode { column, shift, limit: limit + shift, next: next as u32 };
            flat_nodes.extend([FlatNode::default(); 2]);
            [next, next + 1]
        };
        let codes = match &split.test {
            SplitCondition::LessEqual(threshold) => {
                let shift = i32::from(split.missing == Side::Left);
                [flat_indices[split.left as usize], flat_indices[split.right as usize]] =
                    add_comparison(flat_index, get_key(feature, *threshold), shift);
                continue;
            }
            SplitCondition::InSet(codes) => codes,
        };
        let runs = find_key_runs(codes, split.missing);
        let mut stack = vec![(flat_index, &runs[..])];
        while let Some((flat_index, runs)) = stack.pop() {
            let (lower, upper) = runs.split_at(runs.len() / 2);
            if let Some(run) = lower.last() {
                let children = add_comparison(flat_index, run.last_key, 0);
                stack.extend(children.into_iter().zip([lower, upper]));
                continue;
            }
            match &mut flat_indices[split.child(upper[0].side)] {
                unassigned @ 0 => *unassigned = flat_index,
                original => copies.push((flat_index, *original)),
            }
        }
    }
    for (copy, original) in copies {
        flat_nodes[copy] = flat_nodes[original];
    }
    (flat_nodes, flat_indices)
}

/// Divides all keys into ascending runs. Each side gets at least one run, which may be empty.
fn find_key_runs(left_codes: &[u32], missing: Side) -> Vec<KeyRun> {
    let mut runs = Vec::new();
    let mut push_run = |last_key: i32, side: Side| runs.push(KeyRun { last_key, side });
    for codes in left_codes.chunk_by(|previous, next| previous + 1 == *next) {
        if codes[0] > 0 {
            push_run(codes[0] as i32 - 1, Side::Right);
        }
        push_run(codes[codes.len() - 1] as i32, Side::Left);
    }
    if left_codes.is_empty() {
        push_run(-1, Side::Left);
    }
    push_run(MISSING_KEY - 1, Side::Right);
    if missing == Side::Left {
        push_run(MISSING_KEY, Side::Left);
    }
    runs
}

/// Returns the number of leaves in the subtree of each node.
pub fn count_subtree_leaves(nodes: &[Node]) -> Vec<u32> {
    let mut leaf_counts = vec![1; nodes.len()];
    for (index, split) in splits(nodes).rev() {
        leaf_counts[index] = leaf_counts[split.left as usize] + leaf_counts[split.right as usize];
    }
    leaf_counts
}

/// Returns the leftmost leaf in the subtree of each node, with leaves numbered from left to right.
pub fn leftmost_leaves(nodes: &[Node]) -> Vec<u32> {
    let leaf_counts = count_subtree_leaves(nodes);
    let mut leftmost = vec![0; nodes.len()];
    for (index, split) in splits(nodes) {
        leftmost[split.left as usize] = leftmost[index];
        leftmost[split.right as usize] = leftmost[index] + leaf_counts[split.left as usize];
    }
    leftmost
}
