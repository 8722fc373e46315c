//! Stable, branch-free SIMD partitioning of a node's row indices, labels and weights.

use fearless_simd::{dispatch, prelude::*};
use tree_model::Side;

use crate::buffer_pool::ensure_len;
use crate::simd::SimdLevel;
use crate::storage::entry::MISSING_RANK;
use crate::storage::{NodeSamples, PartitionRule, RankSplit};

/// A column that can look up ranks by row index.
pub(crate) trait RankSource {
    /// Returns the rank of a missing value, which is greater than all other ranks.
    fn missing_rank(&self) -> u32;

    /// Writes the rank of each of the ascending `rows` to `output`.
    fn gather_ranks(&self, rows: &[u32], output: &mut [u32]);
}

/// The keys that go to the right child: `count` consecutive integers from `start`.
#[derive(Clone, Copy)]
struct RightKeys {
    start: u32,
    count: u32,
}

/// The arrays of a node that a split reorders. `labels` and `weights` can be empty.
struct RowArrays<'a> {
    rows: &'a mut [u32],
    labels: &'a mut [f64],
    weights: &'a mut [i64],
}

#[derive(Default)]
pub(crate) struct RowIndexPartitioner {
    level: SimdLevel,
    /// For each row, an integer that determines its side.
    keys: Vec<u32>,
    /// Indexed by rank: 1 for the categories that go left. All elements are 0 between calls.
    left_categories: Vec<u8>,
    row_scratch: Vec<u32>,
    label_scratch: Vec<f64>,
    weight_scratch: Vec<i64>,
}

impl RowIndexPartitioner {
    /// Partitions the ascending `rows` into those of the left and the right child.
    pub fn partition_rows<'a>(
        &mut self,
        column: &impl RankSource,
        rule: PartitionRule,
        rows: &'a mut [u32],
    ) -> [&'a mut [u32]; 2] {
        if rows.is_empty() {
            return Default::default();
        }
        let arrays = RowArrays { rows, labels: &mut [], weights: &mut [] };
        let [left, right] = self.partition_arrays(column, rule, arrays);
        [left.rows, right.rows]
    }

    /// Partitions the ascending `rows` together with their `samples`.
    #[inline]
    pub fn partition_samples<'a>(
        &mut self,
        column: &impl RankSource,
        rule: PartitionRule,
        rows: &'a mut [u32],
        samples: NodeSamples<'a>,
    ) -> ([&'a mut [u32]; 2], [NodeSamples<'a>; 2]) {
        let arrays = RowArrays { rows, labels: samples.labels, weights: samples.weights };
        let [left, right] = self.partition_arrays(column, rule, arrays);
        let labels = [left.labels, right.labels];
        let weights = [left.weights, right.weights];
        let children = NodeSamples::create_children(samples.total_weight, labels, weights);
        ([left.rows, right.rows], children)
    }

    #[inline(never)]
    fn partition_arrays<'a>(
        &mut self,
        column: &impl RankSource,
        rule: PartitionRule,
        arrays: RowArrays<'a>,
    ) -> [RowArrays<'a>; 2] {
        dispatch!(self.level.0, simd => self.partition_with_simd(simd, column, rule, arrays))
    }

    #[inline(always)]
    fn partition_with_simd<'a, S: Simd>(
        &mut self,
        simd: S,
        column: &impl RankSource,
        rule: PartitionRule,
        RowArrays { rows, labels, weights }: RowArrays<'a>,
    ) -> [RowArrays<'a>; 2] {
        let keys = ensure_len(&mut self.keys, rows.len());
        column.gather_ranks(rows, keys);
        let right =
            convert_ranks_to_keys(keys, rule, column.missing_rank(), &mut self.left_categories);
        let [left_rows, right_rows] =
            partition_array::<S, S::u32s>(simd, keys, right, rows, &mut self.row_scratch);
        let [left_labels, right_labels] =
            partition_array::<S, S::f64s>(simd, keys, right, labels, &mut self.label_scratch);
        let [left_weights, right_weights] =
            partition_array::<S, S::i64s>(simd, keys, right, weights, &mut self.weight_scratch);
        [
            RowArrays { rows: left_rows, labels: left_labels, weights: left_weights },
            RowArrays { rows: right_rows, labels: right_labels, weights: right_weights },
        ]
    }
}

/// Reduces `rule` to a range test on keys. A threshold uses the ranks as keys, and a subset
/// overwrites each rank with its membership.
#[inline(always)]
fn convert_ranks_to_keys(
    ranks: &mut [u32],
    rule: PartitionRule,
    missing_rank: u32,
    left_categories: &mut Vec<u8>,
) -> RightKeys {
    let missing_goes_left = rule.missing_side == Side::Left;
    let last_left_rank = match rule.split {
        RankSplit::Between { high: MISSING_RANK, .. } => missing_rank - 1,
        RankSplit::Between { low, .. } => *low,
        RankSplit::Threshold(threshold) => threshold.last_left_rank,
        RankSplit::Subset(codes) => {
            let is_left = ensure_len(left_categories, missing_rank as usize + 1);
            let left_ranks = codes.iter().copied().chain(missing_goes_left.then_some(missing_rank));
            left_ranks.clone().for_each(|rank| is_left[rank as usize] = 1);
            for rank in ranks {
                *rank = is_left[*rank as usize].into();
            }
            left_ranks.for_each(|rank| is_left[rank as usize] = 0);
            return RightKeys { start: 0, count: 1 };
        }
    };
    let count = missing_rank - last_left_rank - u32::from(missing_goes_left);
    RightKeys { start: last_left_rank + 1, count }
}

/// Partitions `elements` by their `keys`. `V` is the SIMD vector of the element type.
#[inline(always)]
fn partition_array<'a, S: Simd, V: SimdBase<S, Element: Default>>(
    simd: S,
    keys: &[u32],
    right_keys: RightKeys,
    elements: &'a mut [V::Element],
    scratch: &mut Vec<V::Element>,
) -> [&'a mut [V::Element]; 2] {
    let key_lane_count = S::u32s::LEN;
    let keys = &keys[..elements.len()];
    let scratch = ensure_len(scratch, elements.len());
    let mut index = 0;
    let mut right_count = 0;
    for key_chunk in keys.chunks_exact(key_lane_count) {
        let offsets = S::u32s::from_slice(simd, key_chunk) - right_keys.start;
        let mut right_bits = offsets.simd_lt(right_keys.count).to_bitmask();
        for _ in 0..key_lane_count / V::LEN {
            let chunk = V::from_slice(simd, &elements[index..][..V::LEN]);
            let is_right = V::Mask::from_bitmask(simd, right_bits);
            chunk.compress(!is_right).store_slice(&mut elements[index - right_count..][..V::LEN]);
            chunk.compress(is_right).store_slice(&mut scratch[right_count..][..V::LEN]);
            right_count += (right_bits & ((1 << V::LEN) - 1)).count_ones() as usize;
            right_bits >>= V::LEN;
            index += V::LEN;
        }
    }
    for (index, key) in keys.iter().enumerate().skip(index) {
        let element = elements[index];
        elements[index - right_count] = element;
        scratch[right_count] = element;
        right_count += usize::from(key.wrapping_sub(right_keys.start) < right_keys.count);
    }
    let (left, right) = elements.split_at_mut(elements.len() - right_count);
    right.copy_from_slice(&scratch[..right_count]);
    [left, right]
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::storage::Samples;
    use crate::test_support::make_proptest_config;

    const TEST_MISSING_RANK: u32 = 8;

    impl RankSource for Vec<u32> {
        fn missing_rank(&self) -> u32 {
            TEST_MISSING_RANK
        }

        fn gather_ranks(&self, rows: &[u32], output: &mut [u32]) {
            output.iter_mut().zip(rows).for_each(|(rank, &row)| *rank = self[row as usize]);
        }
    }

    proptest! {
        #![proptest_config(make_proptest_config())]

        #[test]
        fn simd_partition_equals_scalar_rule(
            ranks in vec(0..=TEST_MISSING_RANK, 1..100),
            low in 0..7_u32,
            missing_side in prop_oneof![Just(Side::Left), Just(Side::Right)],
        ) {
            let mut partitioner = RowIndexPartitioner::default();
            for split in &[
                RankSplit::Between { low, high: low + 1 },
                RankSplit::Between { low: MISSING_RANK - 1, high: MISSING_RANK },
                RankSplit::Subset([low, 7].into()),
                RankSplit::Subset([0].into()),
            ] {
                let rule = PartitionRule { feature: 0, split, missing_side };
                let mut rows: Vec<u32> = (0..ranks.len() as u32).collect();
                let (right, left): (Vec<u32>, Vec<u32>) = rows.iter().partition(|&&row| {
                    let rank = ranks[row as usize];
                    rule.goes_right(if rank == TEST_MISSING_RANK { MISSING_RANK } else { rank })
                });
                let labels = rows.iter().map(|&row| row.into()).collect();
                let weights = rows.iter().map(|&row| f64::from(row + 2)).collect();
                let mut samples = Samples::new(labels, Some(weights));

                let (rows, children) =
                    partitioner.partition_samples(&ranks, rule, &mut rows, samples.as_root());
                for ((rows, child), expected) in rows.into_iter().zip(children).zip([left, right]) {
                    prop_assert_eq!(&*rows, &expected);
                    let get_sample = |&row: &u32| (f64::from(row), i64::from(row + 2));
                    prop_assert!(child.iter().eq(expected.iter().map(get_sample)));
                }
            }
        }
    }
}
