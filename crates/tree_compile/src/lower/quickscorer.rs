//! QuickScorer (Lucchese et al. 2015): small trees as bit masks.
//!
//! A tree has a bit for each leaf, from left to right. A split that sends a row right clears the
//! leaves of its left subtree, and the lowest remaining bit is the row's leaf. What all the splits
//! on one feature clear depends only on the rank of the feature's value. That is precomputed as one
//! mask row, which holds the masks of a block of trees.

use std::collections::BTreeMap;

use tree_model::flat_tree::leftmost_leaves;
use tree_model::{Model, Side, Split, SplitCondition, Tree};

use super::feature_keys::{KEY_BIAS, KeySpace};
use super::intern::Interner;
use super::packed_array::Matrix;
use crate::ir::ScalarType;

/// The candidate sizes of a mask row, best first. Long rows take fewer lookups and more memory.
const MASK_ROW_BYTES: [usize; 4] = [512, 256, 128, 64];
/// Long rows are no faster once their table exceeds a core's private cache.
const MAX_BYTES_WITH_LONG_ROWS: usize = 1 << 20;
const VECTOR_BITS: usize = 128;

pub(crate) struct QuickScorerTables {
    /// For each block of trees, the end of its lookups.
    pub block_ends: Matrix,
    /// For each block and each feature that it tests: the key's index, and the offset that is added
    /// to the key to index `mask_row_indices`.
    pub lookups: Matrix,
    pub mask_row_indices: Matrix,
    /// Each row has one mask for each tree of a block.
    pub mask_rows: Matrix,
}

struct MaskedSplit<'a> {
    split: &'a Split,
    /// The index of its tree in the block.
    lane: usize,
    left_leaves: u64,
}

/// The splits of a block of trees, by feature.
type TreeBlock<'a> = BTreeMap<usize, Vec<MaskedSplit<'a>>>;

pub(super) struct QuickScorer<'a> {
    pub mask_type: ScalarType,
    /// The number of trees in a block.
    lane_count: usize,
    blocks: Vec<TreeBlock<'a>>,
}

impl<'a> QuickScorer<'a> {
    /// Returns `None` if a tree has more than 64 leaves.
    pub fn new(model: &'a Model, keys: &KeySpace) -> Option<Self> {
        let max_leaf_count = model.trees().iter().map(Tree::leaves).max()?;
        let mask_type = [ScalarType::U32, ScalarType::U64]
            .into_iter()
            .find(|mask_type| max_leaf_count <= mask_type.bit_width() as usize)?;
        MASK_ROW_BYTES
            .into_iter()
            .map(|max_row_bytes| Self::with_row_size(model.trees(), mask_type, max_row_bytes))
            .find(|scorer| scorer.fits_cache(keys))
    }

    /// Forms blocks of equal size, whose mask rows consist of complete SIMD vectors.
    fn with_row_size(trees: &'a [Tree], mask_type: ScalarType, max_row_bytes: usize) -> Self {
        let block_count = trees.len().div_ceil(max_row_bytes / mask_type.byte_size());
        let lanes_per_vector = VECTOR_BITS / mask_type.bit_width() as usize;
        let lane_count = trees.len().div_ceil(block_count).next_multiple_of(lanes_per_vector);
        let blocks = trees.chunks(lane_count).map(group_splits_by_feature).collect();
        Self { mask_type, lane_count, blocks }
    }

    fn fits_cache(&self, keys: &KeySpace) -> bool {
        let max_row_count: usize = (self.blocks.iter().flatten())
            .map(|(&feature, splits)| keys.count_ranks(feature).min(splits.len()) + 1)
            .sum();
        self.row_bytes() <= 64 || max_row_count * self.row_bytes() <= MAX_BYTES_WITH_LONG_ROWS
    }

    fn row_bytes(&self) -> usize {
        self.lane_count * self.mask_type.byte_size()
    }

    /// Estimates the time of one row's lookups, in steps of the interleaved traversal.
    pub fn estimate_steps(&self) -> usize {
        let lookup_count: usize = self.blocks.iter().map(BTreeMap::len).sum();
        lookup_count * (128 + self.row_bytes()) / 128
    }

    /// Returns the length of [`QuickScorerTables::mask_row_indices`].
    pub fn count_row_indices(&self, keys: &KeySpace) -> usize {
        let features = self.blocks.iter().flat_map(BTreeMap::keys);
        features.map(|&feature| keys.count_ranks(feature) + 1).sum()
    }

    pub fn build_tables(&self, keys: &KeySpace) -> QuickScorerTables {
        let mut block_ends = Vec::new();
        let mut lookups = Vec::new();
        let mut row_indices = Vec::new();
        let mut rows = Interner::default();
        for block in &self.blocks {
            for (&feature, splits) in block {
                let offset = (row_indices.len() as u32).wrapping_sub(KEY_BIAS);
                lookups.extend([keys.key_index(feature), offset].map(u64::from));
                let rows_by_rank = self.compute_mask_rows(feature, splits, keys);
                row_indices.extend(rows_by_rank.into_iter().map(|row| rows.intern(row) as u64));
            }
            block_ends.push(lookups.len() as u64 / 2);
        }
        let rows = rows.into_items();
        let index_type = if rows.len() <= 1 << 16 { ScalarType::U16 } else { ScalarType::U32 };
        QuickScorerTables {
            block_ends: Matrix::new(ScalarType::U32, 1, block_ends),
            lookups: Matrix::new(ScalarType::U32, 2, lookups),
            mask_row_indices: Matrix::new(index_type, 1, row_indices),
            mask_rows: Matrix::new(self.mask_type, self.lane_count, rows.concat()),
        }
    }

    /// Returns a mask row for each rank or category of `feature`, and then one for a missing value.
    fn compute_mask_rows(
        &self,
        feature: usize,
        splits: &[MaskedSplit],
        keys: &KeySpace,
    ) -> Vec<Vec<u64>> {
        let missing_rank = keys.count_ranks(feature);
        let mut rows = vec![vec![self.mask_type.all_ones(); self.lane_count]; missing_rank + 1];
        for &MaskedSplit { split, lane, left_leaves } in splits {
            let threshold_rank = match split.test {
                SplitCondition::LessEqual(threshold) => keys.find_rank(feature, threshold),
                SplitCondition::InSet(_) => 0,
            };
            for (rank, row) in rows.iter_mut().enumerate() {
                let goes_right = match &split.test {
                    _ if rank == missing_rank => split.missing == Side::Right,
                    SplitCondition::LessEqual(_) => rank > threshold_rank,
                    SplitCondition::InSet(codes) => codes.binary_search(&(rank as u32)).is_err(),
                };
                if goes_right {
                    row[lane] &= !left_leaves;
                }
            }
        }
        rows
    }
}

fn group_splits_by_feature(trees: &[Tree]) -> TreeBlock<'_> {
    let mut block = TreeBlock::new();
    for (lane, tree) in trees.iter().enumerate() {
        let first_leaves = leftmost_leaves(&tree.nodes);
        for split in tree.nodes.iter().filter_map(|node| node.split.as_ref()) {
            let [left_bit, right_bit] =
                [split.left, split.right].map(|child| 1 << first_leaves[child as usize]);
            let masked_split = MaskedSplit { split, lane, left_leaves: right_bit - left_bit };
            block.entry(split.feature as usize).or_default().push(masked_split);
        }
    }
    block
}
