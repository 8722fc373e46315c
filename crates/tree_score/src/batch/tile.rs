//! The units in which rows are processed, and the buffers and byte lookups for them.
//!
//! A batch is divided into blocks, a block into tiles, and a tile into strips.

use fearless_simd::prelude::*;

/// The number of rows whose keys are computed together.
pub(super) const STRIP_ROWS: usize = 128;
/// The number of rows for which a SIMD subtree is evaluated together.
pub(super) const TILE_ROWS: usize = 512;
/// The padded size of a byte lookup table, so that two of the widest vectors can be loaded from it.
pub(super) const LOOKUP_TABLE_SIZE: usize = 128;

/// One value for each row of a tile.
pub(super) type Tile<T> = [T; TILE_ROWS];

/// One byte for each row of a tile.
pub(super) type ByteColumn = CacheAligned<Tile<u8>>;

/// A value that starts on a cache line, so that no vector load spans two lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct CacheAligned<T>(pub T);

/// Returns `table[index]` for each lane of `indices`, by a byte shuffle.
///
/// `table` is padded to [`LOOKUP_TABLE_SIZE`], and its first `entry_count` bytes must fit two vectors.
#[inline(always)]
pub(super) fn look_up_bytes<S: Simd>(
    simd: S,
    table: &[u8],
    entry_count: usize,
    indices: S::u8s,
) -> S::u8s {
    let lane_count = S::u8s::LEN;
    let low_entries = S::u8s::from_slice(simd, &table[..lane_count]);
    if entry_count <= lane_count {
        return low_entries.swizzle_dyn(indices);
    }
    let high_entries = S::u8s::from_slice(simd, &table[lane_count..2 * lane_count]);
    low_entries.concat_swizzle_dyn(high_entries, indices)
}
