//! Adds the leaf values of one tree to the raw scores of a tile.

use fearless_simd::prelude::*;
use tree_model::{Float, Precision};

use super::tile::{CacheAligned, LOOKUP_TABLE_SIZE, TILE_ROWS, Tile, look_up_bytes};

/// One lookup table, indexed by leaf, for each byte of a 32-bit word.
type WordTables = [[u8; LOOKUP_TABLE_SIZE]; 4];

/// The leaf values of one tree of an ensemble.
#[derive(Default)]
pub(super) struct LeafValues<T> {
    /// A row-major leaves × scores matrix.
    values: Vec<T>,
    /// The same values as byte tables, for each score and each word of a `T`, so that byte shuffles
    /// can replace a gather. Empty unless the tree is small and evaluated entirely by SIMD.
    tables: Vec<CacheAligned<WordTables>>,
    /// The number of entries in each of `tables`.
    table_entry_count: usize,
}

impl<T: Float> LeafValues<T> {
    /// Stores `values` for scalar lookups.
    pub fn new(values: Vec<T>) -> Self {
        Self { values, tables: Vec::new(), table_entry_count: 0 }
    }

    /// Stores the `values` of `leaf_count` leaves, with lookup tables if the leaves fit them.
    pub fn with_lookup_tables(values: Vec<T>, leaf_count: usize) -> Self {
        if leaf_count > LOOKUP_TABLE_SIZE {
            return Self::new(values);
        }
        let score_count = values.len() / leaf_count;
        let word_count = size_of::<T>() / 4;
        let mut tables = vec![CacheAligned([[0; LOOKUP_TABLE_SIZE]; 4]); score_count * word_count];
        for (index, &value) in values.iter().enumerate() {
            let bytes: &[u8] = match T::PRECISION {
                Precision::F32 => &f32::from_f64(value.into()).to_ne_bytes(),
                Precision::F64 => &value.into().to_ne_bytes(),
            };
            let leaf = index / score_count;
            let score_tables = &mut tables[index % score_count * word_count..];
            for (table, &byte) in score_tables.iter_mut().flat_map(|word| &mut word.0).zip(bytes) {
                table[leaf] = byte;
            }
        }
        Self { values, tables, table_entry_count: leaf_count }
    }

    /// Adds the values of each row's leaf to `sums`, which has one tile for each score of the tree.
    #[inline(always)]
    pub fn add_scalar(&self, leaves: impl Iterator<Item = usize>, sums: &mut [Tile<T>]) {
        let values = &self.values[..];
        let score_count = sums.len();
        if let [sums] = sums {
            sums.iter_mut().zip(leaves).for_each(|(sum, leaf)| *sum = *sum + values[leaf]);
            return;
        }
        for (row, leaf) in (0..TILE_ROWS).zip(leaves) {
            for (sums, &value) in sums.iter_mut().zip(&values[leaf * score_count..][..score_count])
            {
                sums[row] = sums[row] + value;
            }
        }
    }

    /// Like [`Self::add_scalar`], but uses byte shuffles if the lookup tables fit two vectors. The
    /// length of `leaves` must be a multiple of the vector length.
    #[inline(always)]
    pub fn add_vectorized<S: Simd>(&self, simd: S, leaves: &[u8], sums: &mut [Tile<T>]) {
        let lane_count = S::u8s::LEN;
        let entry_count = self.table_entry_count;
        if self.tables.is_empty() || entry_count > 2 * lane_count {
            return self.add_scalar(leaves.iter().map(|&leaf| leaf.into()), sums);
        }
        for (sums, tables) in sums.iter_mut().zip(self.tables.chunks(size_of::<T>() / 4)) {
            let vectors = leaves.chunks_exact(lane_count).zip(sums.chunks_exact_mut(lane_count));
            for (leaves, sums) in vectors {
                let leaves = S::u8s::from_slice(simd, leaves);
                let first_words = look_up_words(simd, &tables[0].0, entry_count, leaves);
                let quarters = sums.chunks_exact_mut(lane_count / 4);
                if T::PRECISION == Precision::F32 {
                    for (words, sums) in first_words.into_iter().zip(quarters) {
                        add_f32_vector(simd, words, sums);
                    }
                    continue;
                }
                let second_words = look_up_words(simd, &tables[1].0, entry_count, leaves);
                let word_pairs = first_words.into_iter().zip(second_words);
                for ((first, second), sums) in word_pairs.zip(quarters) {
                    let (low, high) = first.interleave(second);
                    let halves = sums.chunks_exact_mut(lane_count / 8);
                    for (words, sums) in [low, high].into_iter().zip(halves) {
                        add_f64_vector(simd, words, sums);
                    }
                }
            }
        }
    }
}

/// Returns the 32-bit word of each of `leaves`, in row order.
#[inline(always)]
fn look_up_words<S: Simd>(
    simd: S,
    tables: &WordTables,
    entry_count: usize,
    leaves: S::u8s,
) -> [S::u32s; 4] {
    let bytes_0 = look_up_bytes(simd, &tables[0], entry_count, leaves);
    let bytes_1 = look_up_bytes(simd, &tables[1], entry_count, leaves);
    let low_halves = bytes_0.interleave(bytes_1);
    let bytes_2 = look_up_bytes(simd, &tables[2], entry_count, leaves);
    let bytes_3 = look_up_bytes(simd, &tables[3], entry_count, leaves);
    let high_halves = bytes_2.interleave(bytes_3);
    let first = low_halves.0.bitcast::<S::u16s>().interleave(high_halves.0.bitcast::<S::u16s>());
    let second = low_halves.1.bitcast::<S::u16s>().interleave(high_halves.1.bitcast::<S::u16s>());
    [first.0.bitcast(), first.1.bitcast(), second.0.bitcast(), second.1.bitcast()]
}

/// Adds the `f32` values whose bit patterns are `words` to `sums`.
#[inline(always)]
fn add_f32_vector<S: Simd, T: Float>(simd: S, words: S::u32s, sums: &mut [T]) {
    let previous_sums = S::f32s::from_fn(
        simd,
        #[inline(always)]
        |lane| f32::from_f64(sums[lane].into()),
    );
    store_values(sums, (previous_sums + words.bitcast::<S::f32s>()).as_slice());
}

/// Adds the `f64` values whose bit patterns are pairs of `words` to `sums`.
#[inline(always)]
fn add_f64_vector<S: Simd, T: Float>(simd: S, words: S::u32s, sums: &mut [T]) {
    let previous_sums = S::f64s::from_fn(
        simd,
        #[inline(always)]
        |lane| sums[lane].into(),
    );
    store_values(sums, (previous_sums + words.bitcast::<S::f64s>()).as_slice());
}

#[inline(always)]
fn store_values<T: Float, U: Float>(destination: &mut [T], values: &[U]) {
    for (element, &value) in destination.iter_mut().zip(values) {
        *element = T::from_f64(value.into());
    }
}
