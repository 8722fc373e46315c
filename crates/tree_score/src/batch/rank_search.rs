//! A vectorized two-level search for the rank of a key among sorted thresholds.

use fearless_simd::prelude::*;
use tree_model::flat_tree::MISSING_KEY;

/// As many `i32` vectors as narrow to one vector of bytes.
pub(super) type KeyVectors<S> = [<S as Simd>::i32s; 4];

/// A linear search among `pivots` selects a bucket, and a linear search within it gives the rank.
pub(super) struct RankSearch {
    /// The last threshold of every bucket except the last bucket.
    pivots: Vec<i32>,
    /// The other thresholds, transposed: vector `i` holds threshold `i` of every bucket, and each
    /// lane selects its own bucket's with a shuffle. Empty if every threshold is a pivot.
    bucket_thresholds: Vec<i32>,
    bucket_size: i32,
}

impl RankSearch {
    /// Prepares sorted, distinct `thresholds` for vectors that hold `lane_count` keys.
    pub fn new(thresholds: &[i32], lane_count: usize) -> Self {
        if thresholds.len() <= lane_count + 8 {
            let pivots = thresholds.to_vec();
            return Self { pivots, bucket_thresholds: Vec::new(), bucket_size: 1 };
        }
        // A pivot costs two instructions and a bucket offset costs three. This minimizes their sum.
        let bucket_count = (thresholds.len() * 3 / 2).isqrt().min(lane_count);
        let bucket_size = (thresholds.len() + 1).div_ceil(bucket_count);
        let get_threshold = |bucket: usize, offset: usize| {
            thresholds.get(bucket * bucket_size + offset).copied().unwrap_or(MISSING_KEY)
        };
        let last_offset = bucket_size - 1;
        let pivots = (0..bucket_count - 1).map(|bucket| get_threshold(bucket, last_offset));
        let bucket_thresholds = (0..last_offset)
            .flat_map(|offset| (0..lane_count).map(move |bucket| get_threshold(bucket, offset)));
        Self {
            pivots: pivots.collect(),
            bucket_thresholds: bucket_thresholds.collect(),
            bucket_size: bucket_size as i32,
        }
    }

    /// Returns the number of thresholds that are below each key.
    #[inline(always)]
    pub fn compute_ranks<S: Simd>(&self, simd: S, keys: KeyVectors<S>) -> KeyVectors<S> {
        let mut ranks = [S::i32s::splat(simd, 0); 4];
        for &pivot in &self.pivots {
            for (rank, keys) in ranks.iter_mut().zip(keys) {
                *rank = keys.simd_gt(pivot).select(*rank + 1, *rank);
            }
        }
        if self.bucket_thresholds.is_empty() {
            return ranks;
        }
        // Each rank is now a bucket index `b`, whose threshold is in bytes `4 * b..4 * b + 4`.
        let mut shuffles = [S::u8s::splat(simd, 0); 4];
        for (shuffle, rank) in shuffles.iter_mut().zip(&mut ranks) {
            *shuffle = (*rank * 0x0404_0404 + i32::from_ne_bytes([0, 1, 2, 3])).to_bytes();
            *rank *= self.bucket_size;
        }
        for thresholds in self.bucket_thresholds.chunks_exact(S::i32s::LEN) {
            let thresholds = S::i32s::from_slice(simd, thresholds);
            for ((rank, keys), shuffle) in ranks.iter_mut().zip(keys).zip(shuffles) {
                *rank = keys.simd_gt(thresholds.swizzle_dyn(shuffle)).select(*rank + 1, *rank);
            }
        }
        ranks
    }
}
