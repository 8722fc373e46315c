//! One tree, divided into a SIMD subtree of frequently visited splits and the nodes below it.

use std::collections::BinaryHeap;

use tree_model::flat_tree::{self, FlatNode};
use tree_model::{Float, Model, Tree};

use super::byte_columns::ByteColumnLayout;
use super::feature_keys::KeyColumns;
use super::leaf_sums::LeafValues;
use super::simd_subtree::{MAX_EXITS, SimdSubtree};

/// A tree whose leaf values are summed as `T`.
pub(super) struct PreparedTree<T> {
    pub subtree: SimdSubtree,
    /// The flattened tree. Empty if `subtree` is the entire tree, whose exits are then its leaves.
    pub flat_nodes: Vec<FlatNode>,
    /// The index in `flat_nodes` of each exit of `subtree`.
    pub exit_flat_indices: Vec<u32>,
    /// The model's node index of each leaf. Empty in an ensemble.
    pub leaf_nodes: Vec<u32>,
    /// Empty for a single tree.
    pub leaf_values: LeafValues<T>,
}

impl<T: Float> PreparedTree<T> {
    /// Prepares the tree at `tree_index`. `simd_splits` comes from [`select_simd_splits`], and
    /// `get_key_offset` returns the offset of a feature's key from the first key of its row.
    pub fn new(
        model: &Model,
        tree_index: usize,
        simd_splits: &[u32],
        key_columns: &KeyColumns,
        byte_layout: &ByteColumnLayout,
        get_key_offset: impl Fn(usize) -> u32,
    ) -> Self {
        let nodes = &model.trees()[tree_index].nodes;
        let is_ensemble = model.aggregation().is_some();
        let (subtree, exit_nodes) = SimdSubtree::new(nodes, simd_splits, |split| {
            byte_layout.find_condition(split, key_columns)
        });
        let mut prepared = Self {
            subtree,
            flat_nodes: Vec::new(),
            exit_flat_indices: Vec::new(),
            leaf_nodes: Vec::new(),
            leaf_values: LeafValues::default(),
        };

        let is_fully_vectorized = simd_splits.len() == nodes.len() / 2;
        if is_fully_vectorized {
            if is_ensemble {
                let values = exit_nodes
                    .iter()
                    .flat_map(|&node| model.node_values(tree_index, node as usize))
                    .map(|&value| T::from_f64(value));
                prepared.leaf_values =
                    LeafValues::with_lookup_tables(values.collect(), exit_nodes.len());
            } else {
                prepared.leaf_nodes = exit_nodes;
            }
            return prepared;
        }

        let (flat_nodes, flat_indices) =
            flat_tree::flatten_tree(model, tree_index, get_key_offset, |feature, threshold| {
                key_columns.encode_threshold(feature, threshold)
            });
        prepared.flat_nodes = flat_nodes;
        prepared.exit_flat_indices =
            exit_nodes.iter().map(|&node| flat_indices[node as usize] as u32).collect();
        if is_ensemble {
            let values =
                dedup_one_hot_leaves(model.leaf_values(tree_index), &mut prepared.flat_nodes);
            prepared.leaf_values = LeafValues::new(values);
        } else {
            let is_leaf = |&node: &u32| nodes[node as usize].split.is_none();
            prepared.leaf_nodes = (0..nodes.len() as u32).filter(is_leaf).collect();
        }
        prepared
    }
}

/// Returns the sorted node indices of the splits to evaluate by SIMD: all splits of a small tree, and
/// otherwise the ones that most training rows reached. A vector holds `lane_count` keys.
pub(super) fn select_simd_splits(tree: &Tree, lane_count: usize, is_single_tree: bool) -> Vec<u32> {
    if tree.leaves() <= MAX_EXITS.min(24 * lane_count) {
        return tree_model::splits(&tree.nodes).map(|(index, _)| index as u32).collect();
    }
    // One traversal step for one row costs as much as one SIMD split for this many rows. A single tree
    // also bears the whole cost of the byte columns.
    let break_even_rows = lane_count * if is_single_tree { 4 } else { 8 };
    let min_fraction = 1.0 / break_even_rows as f64;
    let get_weight = |node: u32| {
        tree.nodes[node as usize].stats.map_or(0.0, |stats| stats.weight) + f64::MIN_POSITIVE
    };
    let mut selected = Vec::new();
    // The priority is the fraction of rows that reach the node. Non-negative floats sort as their bits.
    let mut queue = BinaryHeap::from([(1.0_f64.to_bits(), 0)]);
    while let Some((priority, node)) = queue.pop() {
        let fraction = f64::from_bits(priority);
        if fraction < min_fraction || selected.len() + 1 >= MAX_EXITS {
            break;
        }
        let Some(split) = &tree.nodes[node as usize].split else { continue };
        selected.push(node);
        let total_weight = get_weight(split.left) + get_weight(split.right);
        for child in [split.left, split.right] {
            let child_fraction = fraction * (get_weight(child) / total_weight);
            queue.push((child_fraction.to_bits(), child));
        }
    }
    selected.sort_unstable();
    selected
}

/// Returns the values of `leaves` with each one-hot vector stored once, and renumbers the leaves in
/// `flat_nodes` to match. Most leaves of a deep classification forest are one-hot.
fn dedup_one_hot_leaves<'a, T: Float>(
    leaves: impl Iterator<Item = &'a [f64]>,
    flat_nodes: &mut [FlatNode],
) -> Vec<T> {
    let mut values = Vec::new();
    let mut new_indices = Vec::new();
    let mut index_by_class = Vec::new();
    for leaf in leaves {
        index_by_class.resize(leaf.len(), None);
        let next_index = (values.len() / leaf.len()) as i32;
        let index = match find_one_hot_class(leaf) {
            Some(class) => *index_by_class[class].get_or_insert(next_index),
            None => next_index,
        };
        new_indices.push(index);
        if index == next_index {
            values.extend(leaf.iter().map(|&value| T::from_f64(value)));
        }
    }
    for node in flat_nodes.iter_mut().filter(|node| node.is_leaf()) {
        node.shift = new_indices[node.shift as usize];
    }
    values
}

/// Returns the index of the 1 in `values`, if every other value is +0.
fn find_one_hot_class(values: &[f64]) -> Option<usize> {
    let mut nonzero = values.iter().enumerate().filter(|(_, value)| value.to_bits() != 0);
    let (class, &value) = nonzero.next()?;
    (value == 1.0 && nonzero.next().is_none()).then_some(class)
}
