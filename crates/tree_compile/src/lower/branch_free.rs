//! The branch-free layout: its tables, and the choice between QuickScorer and interleaved
//! traversal.

use tree_model::Model;
use tree_model::flat_tree::{flatten_tree, leftmost_leaves};

use super::feature_keys::{FeatureKey, KEY_BIAS, KeySpace};
use super::input_encoding::InputEncoding;
use super::packed_array::Matrix;
use super::quickscorer::{QuickScorer, QuickScorerTables};
use crate::ir::ScalarType;

/// The number of trees that the traversal interleaves.
pub(crate) const INTERLEAVE_WIDTH: usize = 16;
/// QuickScorer's table of row indices grows with trees times thresholds. If it would have more than
/// this many elements for each node, the traversal is used.
const MAX_ROW_INDICES_PER_NODE: usize = 64;

/// The trees as [`tree_model::flat_tree`] nodes.
pub(crate) struct TraversalTables {
    /// The root node of each tree, in rows of [`INTERLEAVE_WIDTH`].
    pub roots: Matrix,
    /// A row for each node; see the column constants.
    pub nodes: Matrix,
}

/// How the leaf of each tree is found.
pub(crate) enum LeafLookup {
    QuickScorer(QuickScorerTables),
    Traversal(TraversalTables),
}

pub(crate) struct BranchFreeLayout {
    pub keys: Vec<FeatureKey>,
    /// The search trees of the keys that are ranks.
    pub thresholds: Matrix,
    pub leaf_lookup: LeafLookup,
    /// A row of values for each leaf.
    pub leaves: Matrix,
    /// The sum that each tree adds to, if trees add to different sums.
    pub sum_indices: Option<Matrix>,
}

impl BranchFreeLayout {
    pub(super) fn new(model: &Model, encoding: &InputEncoding, sum_type: ScalarType) -> Self {
        let key_space = KeySpace::new(model, encoding);
        let scorer = QuickScorer::new(model, &key_space)
            .filter(|scorer| is_quickscorer_preferred(model, scorer, &key_space));
        let (keys, thresholds) = key_space.build_keys(scorer.is_some());
        let trees = 0..model.trees().len();
        let leaf_values: Vec<f64> = match &scorer {
            Some(scorer) => arrange_leaves_by_mask_bit(model, scorer.mask_type),
            None => {
                trees.clone().flat_map(|tree| model.leaf_values(tree)).flatten().copied().collect()
            }
        };
        let unit = model.integer_step().unwrap_or(1.0);
        let leaf_bits = leaf_values.iter().map(|value| sum_type.encode(value / unit)).collect();
        let leaf_width = model.score_range(0).len();
        let sum_indices = (leaf_width < model.score_count()).then(|| {
            let indices = trees.map(|tree| model.score_range(tree).start as u64);
            Matrix::new(ScalarType::U32, 1, indices.collect())
        });
        let leaf_lookup = match scorer {
            Some(scorer) => LeafLookup::QuickScorer(scorer.build_tables(&key_space)),
            None => LeafLookup::Traversal(TraversalTables::new(model, &key_space)),
        };
        let leaves = Matrix::new(sum_type, leaf_width, leaf_bits);
        Self { keys, thresholds, leaf_lookup, leaves, sum_indices }
    }
}

/// Whether QuickScorer is estimated to be at least as fast as the traversal, and is not too large.
fn is_quickscorer_preferred(model: &Model, scorer: &QuickScorer, keys: &KeySpace) -> bool {
    let traversal_steps: usize = (model.trees().iter())
        .map(|tree| tree_model::depths(&tree.nodes).into_iter().max().unwrap_or(0))
        .sum();
    scorer.estimate_steps() + keys.estimate_search_steps() / 3 <= traversal_steps + 64
        && scorer.count_row_indices(keys) <= MAX_ROW_INDICES_PER_NODE * model.node_count()
}

/// Returns the leaf values with one slot for each bit of each tree's mask.
fn arrange_leaves_by_mask_bit(model: &Model, mask_type: ScalarType) -> Vec<f64> {
    let leaf_width = model.score_range(0).len();
    let tree_size = mask_type.bit_width() as usize * leaf_width;
    let mut arranged = vec![0.0; model.trees().len() * tree_size];
    for (tree_index, tree_slots) in arranged.chunks_mut(tree_size).enumerate() {
        let nodes = &model.trees()[tree_index].nodes;
        let leaf_bits = (leftmost_leaves(nodes).into_iter().zip(nodes))
            .filter_map(|(bit, node)| node.split.is_none().then_some(bit as usize));
        for (bit, values) in leaf_bits.zip(model.leaf_values(tree_index)) {
            tree_slots[bit * leaf_width..][..leaf_width].copy_from_slice(values);
        }
    }
    arranged
}

impl TraversalTables {
    /// The index of the key that the node tests.
    pub const KEY_COLUMN: usize = 0;
    /// What is added to the key, where 1 wraps a missing key around to 0. In a leaf, its index.
    pub const OFFSET_COLUMN: usize = 1;
    /// The greatest key that leads to the next node. In a leaf, it is `u32::MAX`.
    pub const THRESHOLD_COLUMN: usize = 2;
    /// The next node. A key above the threshold leads to the node after that, and a leaf to itself.
    pub const NEXT_COLUMN: usize = 3;
    const COLUMN_COUNT: usize = 4;

    fn new(model: &Model, keys: &KeySpace) -> Self {
        let mut roots = Vec::new();
        let mut elements = Vec::new();
        let mut leaf_count = 0;
        for (tree_index, tree) in model.trees().iter().enumerate() {
            let root = (elements.len() / Self::COLUMN_COUNT) as u32;
            let (flat_nodes, _) = flatten_tree(
                model,
                tree_index,
                |feature| keys.key_index(feature),
                |feature, threshold| keys.find_traversal_key(feature, threshold),
            );
            for node in flat_nodes {
                let offset =
                    node.shift.cast_unsigned() + if node.is_leaf() { leaf_count } else { 0 };
                let threshold = node.limit.cast_unsigned() ^ KEY_BIAS;
                elements.extend([node.column, offset, threshold, root + node.next].map(u64::from));
            }
            roots.push(root.into());
            leaf_count += tree.leaves() as u32;
        }
        // The unused lanes of the last block repeat the last tree.
        roots.resize(roots.len().next_multiple_of(INTERLEAVE_WIDTH), roots[roots.len() - 1]);
        Self {
            roots: Matrix::new(ScalarType::U32, INTERLEAVE_WIDTH, roots),
            nodes: Matrix::new(ScalarType::U32, Self::COLUMN_COUNT, elements),
        }
    }
}
