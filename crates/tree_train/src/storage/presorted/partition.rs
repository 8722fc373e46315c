//! Stable, branch-free partitioning of a node's samples and sorted columns.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch, prelude::*};

use super::SortedColumn;
use crate::buffer_pool::ensure_len;
use crate::storage::entry::{Entry, get_rank, get_row, is_constant};
use crate::storage::{NodeSamples, PartitionRule, RankSplit};

/// The bit of a destination that is set if the row goes to the right child.
const RIGHT_BIT: u32 = 1 << 31;
const RANK_MASK: Entry = !(u32::MAX as Entry);

/// The assignment of a node's rows to its children.
#[derive(Default)]
pub(crate) struct RowPartition {
    /// For each row, its index in its child, combined with [`RIGHT_BIT`].
    destinations: Vec<u32>,
    /// The row counts of the left and the right child.
    row_counts: [usize; 2],
}

impl RowPartition {
    /// Sends the ascending `left_rows` left, and the others of `0..row_count` right.
    pub(super) fn from_left_rows(left_rows: &[usize], row_count: usize) -> Self {
        let mut destinations = vec![RIGHT_BIT; row_count];
        for (&row, index) in left_rows.iter().zip(0..) {
            destinations[row] = index;
        }
        Self { destinations, row_counts: [left_rows.len(), row_count - left_rows.len()] }
    }

    /// Partitions `columns` in place, and appends the halves to the left and right `children`. A
    /// half is dropped if it is constant, or if its child already has its `max_column_counts`.
    pub fn partition_columns<'a>(
        &self,
        columns: impl IntoIterator<Item = SortedColumn<'a>>,
        max_column_counts: [usize; 2],
        scratch: &mut Vec<Entry>,
        children: &mut [Vec<SortedColumn<'a>>; 2],
    ) {
        dispatch!(Level::new(), simd => {
            for SortedColumn { entries, feature } in columns {
                let is_required = [0, 1].map(|side| children[side].len() < max_column_counts[side]);
                let [is_left_required, is_right_required] = is_required;
                if !is_left_required && !is_right_required {
                    break;
                }
                let scratch = ensure_len(scratch, entries.len());
                let right_count = self.partition_entries(simd, entries, scratch);
                let (left, right) = entries.split_at_mut(entries.len() - right_count);
                if is_right_required && right_count > 0 {
                    right.copy_from_slice(&scratch[..right_count]);
                }
                for (side, entries) in [left, right].into_iter().enumerate() {
                    if is_required[side] && !is_constant(entries, self.row_counts[side]) {
                        children[side].push(SortedColumn { entries, feature });
                    }
                }
            }
        });
    }

    /// Returns a copy of the `entries` that go left, with their row indices in the left child.
    pub(super) fn copy_left(&self, entries: &[Entry], scratch: &mut Vec<Entry>) -> Vec<Entry> {
        let mut left = entries.to_vec();
        let scratch = ensure_len(scratch, entries.len());
        let right_count =
            dispatch!(Level::new(), simd => self.partition_entries(simd, &mut left, scratch));
        left.truncate(left.len() - right_count);
        left
    }

    /// Gives each entry its row index in its child, compacts the left entries at the start of
    /// `entries`, and writes the right ones to `right_entries`. Returns the count of the right
    /// ones.
    #[inline(always)]
    fn partition_entries<S: Simd>(
        &self,
        simd: S,
        entries: &mut [Entry],
        right_entries: &mut [Entry],
    ) -> usize {
        let lane_count = S::u64s::LEN;
        let destinations = &self.destinations[..];
        let mut index = 0;
        let mut right_count = 0;
        while let Some(chunk) = entries.get(index..index + lane_count) {
            let destination =
                S::u64s::from_fn(simd, |lane| destinations[get_row(chunk[lane])].into());
            let is_right = destination.simd_ge(Entry::from(RIGHT_BIT));
            let ranks = S::u64s::from_slice(simd, chunk) & RANK_MASK;
            let updated = ranks | (destination & Entry::from(!RIGHT_BIT));
            let left_output = &mut entries[index - right_count..][..lane_count];
            updated.compress(!is_right).store_slice(left_output);
            updated.compress(is_right).store_slice(&mut right_entries[right_count..][..lane_count]);
            right_count += is_right.to_bitmask().count_ones() as usize;
            index += lane_count;
        }
        for index in index..entries.len() {
            let destination = destinations[get_row(entries[index])];
            let updated = (entries[index] & RANK_MASK) | Entry::from(destination & !RIGHT_BIT);
            entries[index - right_count] = updated;
            right_entries[right_count] = updated;
            right_count += usize::from(destination >= RIGHT_BIT);
        }
        right_count
    }
}

/// Partitions the samples of a node, and records the [`RowPartition`] for its sorted columns.
#[derive(Default)]
pub(crate) struct PresortedPartitioner {
    /// The result of the last call to [`PresortedPartitioner::partition_samples`].
    pub partition: RowPartition,
    label_scratch: Vec<f64>,
    weight_scratch: Vec<i64>,
}

impl PresortedPartitioner {
    /// Applies `rule`. `entries` is the sorted column of its feature, without `omitted_rank`.
    #[inline]
    pub fn partition_samples<'a>(
        &mut self,
        rule: PartitionRule,
        entries: &[Entry],
        omitted_rank: u32,
        samples: NodeSamples<'a>,
    ) -> [NodeSamples<'a>; 2] {
        self.assign_sides(rule, entries, omitted_rank, samples.row_count());
        let labels = self.partition_labels(samples.labels);
        let weights = self.partition_weights(samples.weights);
        NodeSamples::create_children(samples.total_weight, labels, weights)
    }

    /// Sets each row's destination to 1 if it goes right, and to 0 otherwise.
    fn assign_sides(
        &mut self,
        rule: PartitionRule,
        entries: &[Entry],
        omitted_rank: u32,
        row_count: usize,
    ) {
        // A subset test is a binary search, so it is evaluated once per run of equal ranks.
        let is_subset = matches!(rule.split, RankSplit::Subset(_));
        let mut rank = omitted_rank;
        let mut goes_right = rule.goes_right(rank);
        let sides = &mut self.partition.destinations;
        sides.clear();
        sides.resize(row_count, goes_right.into());
        for &entry in entries {
            if !is_subset || get_rank(entry) != rank {
                rank = get_rank(entry);
                goes_right = rule.goes_right(rank);
            }
            sides[get_row(entry)] = goes_right.into();
        }
    }

    /// Partitions `labels`, and in the same pass replaces each side with a complete destination.
    fn partition_labels<'a>(&mut self, labels: &'a mut [f64]) -> [&'a mut [f64]; 2] {
        let scratch = ensure_len(&mut self.label_scratch, labels.len());
        let mut right_count = 0;
        for (row, destination) in self.partition.destinations[..labels.len()].iter_mut().enumerate()
        {
            let label = labels[row];
            let left_count = row - right_count;
            let is_right = *destination == 1;
            labels[left_count] = label;
            scratch[right_count] = label;
            *destination =
                select_unpredictable(is_right, right_count as u32 | RIGHT_BIT, left_count as u32);
            right_count += usize::from(is_right);
        }
        let left_count = labels.len() - right_count;
        self.partition.row_counts = [left_count, right_count];
        let (left, right) = labels.split_at_mut(left_count);
        right.copy_from_slice(&scratch[..right_count]);
        [left, right]
    }

    #[inline]
    fn partition_weights<'a>(&mut self, weights: &'a mut [i64]) -> [&'a mut [i64]; 2] {
        if weights.is_empty() {
            return Default::default();
        }
        let [left_count, _] = self.partition.row_counts;
        let scratch = ensure_len(&mut self.weight_scratch, weights.len());
        scratch.copy_from_slice(weights);
        for (&weight, &destination) in scratch.iter().zip(&self.partition.destinations) {
            let child_offset = usize::from(destination >= RIGHT_BIT) * left_count;
            weights[child_offset + (destination & !RIGHT_BIT) as usize] = weight;
        }
        weights.split_at_mut(left_count).into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use tree_model::Side;

    use super::*;
    use crate::storage::Samples;
    use crate::storage::entry::pack_entry;
    use crate::test_support::make_proptest_config;

    const OMITTED_RANK: u32 = 3;

    fn sort_ranks(ranks: impl Iterator<Item = u32>) -> Vec<Entry> {
        let stored = ranks.zip(0..).filter(|&(rank, _)| rank != OMITTED_RANK);
        let mut entries: Vec<_> = stored.map(|(rank, row)| pack_entry(rank, row)).collect();
        entries.sort_unstable();
        entries
    }

    proptest! {
        #![proptest_config(make_proptest_config())]

        #[test]
        fn partition_equals_filtering_and_sorting_again(
            ranks in vec(0..8_u32, 1..100),
            low in 0..7_u32,
        ) {
            let labels = (0..ranks.len()).map(|row| row as f64).collect();
            let weights = (0..ranks.len()).map(|row| row as f64 + 2.0).collect();
            let mut samples = Samples::new(labels, Some(weights));
            let mut entries = sort_ranks(ranks.iter().copied());
            let split = &RankSplit::Between { low, high: low + 1 };
            let rule = PartitionRule { feature: 0, split, missing_side: Side::Right };

            let mut partitioner = PresortedPartitioner::default();
            let children =
                partitioner.partition_samples(rule, &entries, OMITTED_RANK, samples.as_root());
            let column = SortedColumn { entries: &mut entries, feature: 0 };
            let mut columns = Default::default();
            partitioner.partition.partition_columns([column], [1; 2], &mut vec![], &mut columns);

            for ((child, columns), is_right) in children.iter().zip(columns).zip([false, true]) {
                let rows = (0..ranks.len()).filter(|&row| (ranks[row] > low) == is_right);
                prop_assert!(child.iter().eq(rows.clone().map(|row| (row as f64, row as i64 + 2))));
                let entries = sort_ranks(rows.map(|row| ranks[row]));
                let expected = (!is_constant(&entries, child.row_count())).then_some(entries);
                prop_assert_eq!(columns.first().map(|column| column.entries.to_vec()), expected);
            }
        }
    }
}
