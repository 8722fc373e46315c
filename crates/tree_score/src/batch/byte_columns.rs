//! Keys reduced to bytes, so that one vector holds as many rows as possible.
//!
//! A byte column has one byte for each row of a tile. The byte is either the rank of the row's key
//! among at most 255 thresholds, or one membership bit for each of at most 8 category sets. Every
//! split then has the form `byte & mask > limit`.

use std::collections::BTreeMap;

use fearless_simd::prelude::*;
use tree_model::flat_tree::MISSING_KEY;
use tree_model::{Side, Split, SplitCondition};

use super::feature_keys::KeyColumns;
use super::rank_search::{KeyVectors, RankSearch};
use super::tile::{ByteColumn, LOOKUP_TABLE_SIZE, look_up_bytes};

const THRESHOLDS_PER_BYTE: usize = u8::MAX as usize;
const SETS_PER_BYTE: usize = u8::BITS as usize;

/// A split on a byte column. A row goes right if `byte & mask > limit`.
#[derive(Clone, Copy, Default)]
pub(super) struct ByteCondition {
    pub byte_column: u32,
    pub mask: u8,
    pub limit: u8,
}

/// How a column of keys becomes byte columns.
enum ByteEncoding {
    /// Two columns of ranks. Missing values rank above every threshold in the first, and below every
    /// threshold in the second.
    Ranks(RankSearch),
    /// One column of bits that are set where the category goes right. `right_bits` is indexed by
    /// category, and has the bits for a missing value at index `category_count`.
    Sets { right_bits: Vec<u8>, category_count: usize },
}

struct ByteEncoder {
    key_column: usize,
    encoding: ByteEncoding,
}

/// The thresholds on one numeric feature.
#[derive(Default)]
struct FeatureThresholds {
    first_byte_column: usize,
    /// The keys of the thresholds, sorted and distinct.
    keys: Vec<i32>,
}

/// The identity of a categorical split.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CategorySplit {
    key_column: u32,
    missing: Side,
    left_categories: Box<[u32]>,
}

/// The byte columns that a set of splits needs, and the encoders that fill them.
#[derive(Default)]
pub(super) struct ByteColumnLayout {
    /// The encoders, in the order of their byte columns.
    encoders: Vec<ByteEncoder>,
    pub column_count: usize,
    /// The thresholds of each key column.
    thresholds: BTreeMap<u32, FeatureThresholds>,
    set_conditions: BTreeMap<CategorySplit, ByteCondition>,
}

impl ByteColumnLayout {
    /// Allocates byte columns for `splits`, and for vectors that hold `lane_count` keys.
    pub fn new<'a>(
        splits: impl Iterator<Item = &'a Split>,
        key_columns: &KeyColumns,
        lane_count: usize,
    ) -> Self {
        let mut layout = Self::default();
        for split in splits {
            let feature = split.feature as usize;
            let key_column = key_columns.column_index(feature);
            match &split.test {
                SplitCondition::LessEqual(threshold) => {
                    let key = key_columns.encode_threshold(feature, *threshold);
                    layout.thresholds.entry(key_column).or_default().keys.push(key);
                }
                SplitCondition::InSet(categories) => {
                    let split = CategorySplit::new(key_column, split.missing, categories);
                    layout.set_conditions.insert(split, ByteCondition::default());
                }
            }
        }
        layout.allocate_rank_columns(lane_count);
        layout.allocate_set_columns(key_columns);
        layout
    }

    fn allocate_rank_columns(&mut self, lane_count: usize) {
        for (&key_column, thresholds) in &mut self.thresholds {
            thresholds.keys.sort_unstable();
            thresholds.keys.dedup();
            thresholds.first_byte_column = self.column_count;
            for keys in thresholds.keys.chunks(THRESHOLDS_PER_BYTE) {
                let encoding = ByteEncoding::Ranks(RankSearch::new(keys, lane_count));
                self.encoders.push(ByteEncoder { key_column: key_column as usize, encoding });
                self.column_count += 2;
            }
        }
    }

    fn allocate_set_columns(&mut self, key_columns: &KeyColumns) {
        let mut entries: Vec<_> = self.set_conditions.iter_mut().collect();
        let groups = entries
            .chunk_by_mut(|(left, _), (right, _)| left.key_column == right.key_column)
            .flat_map(|feature_entries| feature_entries.chunks_mut(SETS_PER_BYTE));
        for group in groups {
            let key_column = group[0].0.key_column as usize;
            let Some(category_count) = key_columns.encoders[key_column].category_count() else {
                continue;
            };
            let byte_column = self.column_count as u32;
            let mut right_bits = vec![u8::MAX; LOOKUP_TABLE_SIZE.max(category_count + 1)];
            for (bit, (split, condition)) in group.iter_mut().enumerate() {
                let mask = 1 << bit;
                **condition = ByteCondition { byte_column, mask, limit: 0 };
                let missing_index = (split.missing == Side::Left).then_some(category_count as u32);
                for &category in split.left_categories.iter().chain(&missing_index) {
                    right_bits[category as usize] &= !mask;
                }
            }
            let encoding = ByteEncoding::Sets { right_bits, category_count };
            self.encoders.push(ByteEncoder { key_column, encoding });
            self.column_count += 1;
        }
    }

    /// Returns the condition for `split`, which must be one of the splits given to [`Self::new`].
    pub fn find_condition(&self, split: &Split, key_columns: &KeyColumns) -> ByteCondition {
        let feature = split.feature as usize;
        let key_column = key_columns.column_index(feature);
        match &split.test {
            SplitCondition::LessEqual(threshold) => {
                let thresholds = &self.thresholds[&key_column];
                let threshold_key = key_columns.encode_threshold(feature, *threshold);
                let rank = thresholds.keys.partition_point(|&key| key < threshold_key);
                let byte_column = thresholds.first_byte_column
                    + rank / THRESHOLDS_PER_BYTE * 2
                    + usize::from(split.missing == Side::Left);
                let limit = (rank % THRESHOLDS_PER_BYTE) as u8;
                ByteCondition { byte_column: byte_column as u32, mask: u8::MAX, limit }
            }
            SplitCondition::InSet(categories) => {
                self.set_conditions[&CategorySplit::new(key_column, split.missing, categories)]
            }
        }
    }

    /// Fills at least `row_count` rows of a tile's `byte_columns`, starting at `first_row`. The
    /// columns of `keys` are `key_stride` elements apart.
    #[inline(always)]
    pub fn fill_columns<S: Simd>(
        &self,
        simd: S,
        keys: &[i32],
        key_stride: usize,
        first_row: usize,
        row_count: usize,
        mut byte_columns: &mut [ByteColumn],
    ) {
        let padded_row_count = row_count.next_multiple_of(S::u8s::LEN);
        for ByteEncoder { key_column, encoding } in &self.encoders {
            let keys = &keys[key_column * key_stride..][..padded_row_count];
            match encoding {
                ByteEncoding::Ranks(search) => {
                    let Some([missing_high, missing_low]) = byte_columns.split_off_mut(..2) else {
                        break;
                    };
                    fill_ranks(simd, search, keys, first_row, missing_high, missing_low);
                }
                ByteEncoding::Sets { right_bits, category_count } => {
                    let Some([column]) = byte_columns.split_off_mut(..1) else { break };
                    let bytes = &mut column.0[first_row..];
                    fill_set_bits(simd, right_bits, *category_count, keys, bytes);
                }
            }
        }
    }
}

impl CategorySplit {
    fn new(key_column: u32, missing: Side, left_categories: &[u32]) -> Self {
        Self { key_column, missing, left_categories: left_categories.into() }
    }
}

/// Fills the two columns of [`ByteEncoding::Ranks`], starting at `first_row`.
#[inline(always)]
fn fill_ranks<S: Simd>(
    simd: S,
    search: &RankSearch,
    keys: &[i32],
    first_row: usize,
    missing_high: &mut ByteColumn,
    missing_low: &mut ByteColumn,
) {
    let lane_count = S::u8s::LEN;
    for (index, keys) in keys.chunks_exact(lane_count).enumerate() {
        let keys = load_keys(simd, keys);
        let ranks = search.compute_ranks(simd, keys);
        let zero = S::i32s::splat(simd, 0);
        let missing_low_ranks = [0, 1, 2, 3].map(
            #[inline(always)]
            |vector| keys[vector].simd_eq(MISSING_KEY).select(zero, ranks[vector]),
        );
        let row = first_row + index * lane_count;
        narrow_to_bytes::<S>(ranks).store_slice(&mut missing_high.0[row..][..lane_count]);
        narrow_to_bytes::<S>(missing_low_ranks)
            .store_slice(&mut missing_low.0[row..][..lane_count]);
    }
}

/// Fills the column of [`ByteEncoding::Sets`].
#[inline(always)]
fn fill_set_bits<S: Simd>(
    simd: S,
    right_bits: &[u8],
    category_count: usize,
    keys: &[i32],
    bytes: &mut [u8],
) {
    let lane_count = S::u8s::LEN;
    // A shuffle can only index a table that fits two vectors.
    if category_count >= 2 * lane_count {
        for (byte, &key) in bytes.iter_mut().zip(keys) {
            *byte = right_bits[(key as usize).min(category_count)];
        }
        return;
    }
    for (keys, bytes) in keys.chunks_exact(lane_count).zip(bytes.chunks_exact_mut(lane_count)) {
        let mut indices = load_keys(simd, keys);
        for vector in &mut indices {
            *vector = vector.min(category_count as i32);
        }
        look_up_bytes(simd, right_bits, category_count + 1, narrow_to_bytes::<S>(indices))
            .store_slice(bytes);
    }
}

#[inline(always)]
fn load_keys<S: Simd>(simd: S, keys: &[i32]) -> KeyVectors<S> {
    let mut vectors = [S::i32s::splat(simd, 0); 4];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = S::i32s::from_slice(simd, &keys[index * S::i32s::LEN..][..S::i32s::LEN]);
    }
    vectors
}

#[inline(always)]
fn narrow_to_bytes<S: Simd>([first, second, third, fourth]: KeyVectors<S>) -> S::u8s {
    first.narrow(second).narrow(third.narrow(fourth)).to_bytes()
}
