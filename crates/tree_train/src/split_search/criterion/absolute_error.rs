//! Mean absolute error, with incrementally maintained weighted medians.
//!
//! The node's rows are sorted by label, and a side of a split is a bit set over that order. Each
//! side tracks the index of its median and its sums below the median, so moving one row updates the
//! error in amortized constant time.

use std::ops::Sub;

use super::{ChildConstraints, SplitCriterion};
use crate::config::MonotonicDirection;
use crate::storage::entry::{Entry, get_row};

/// The fixed-point label and weight of a row, in an array that is sorted by label.
#[derive(Clone, Copy)]
pub(crate) struct SortedLabel {
    pub label: i64,
    pub weight: i64,
}

#[derive(Clone, Copy, Default)]
struct LabelSums {
    weight: i64,
    weighted_label: i64,
}

impl LabelSums {
    #[inline]
    fn add_scaled(self, row: SortedLabel, multiplier: i64) -> Self {
        Self {
            weight: self.weight + multiplier * row.weight,
            weighted_label: self.weighted_label + multiplier * row.weight * row.label,
        }
    }
}

impl Sub for LabelSums {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        let weighted_label = self.weighted_label - other.weighted_label;
        Self { weight: self.weight - other.weight, weighted_label }
    }
}

#[derive(Clone, Copy, Default)]
struct MedianCursor {
    /// The first sorted index at which the cumulative weight of the side reaches half its total.
    index: usize,
    /// The sums over the side's rows before `index`.
    below: LabelSums,
    total: LabelSums,
}

impl MedianCursor {
    /// Inserts the row at the sorted `index` if `sign` is 1, or removes it if `sign` is -1.
    #[inline]
    fn update(&mut self, labels: &[SortedLabel], index: usize, sign: i64) {
        self.total = self.total.add_scaled(labels[index], sign);
        self.below = self.below.add_scaled(labels[index], sign * i64::from(index < self.index));
    }

    /// Moves the cursor to the median after updates.
    #[inline(always)]
    fn rebalance(&mut self, labels: &[SortedLabel], members: BitSet) {
        if self.total.weight == 0 {
            return;
        }
        while 2 * self.below.weight >= self.total.weight {
            self.index = members.find_previous(self.index);
            self.below = self.below.add_scaled(labels[self.index], -1);
        }
        loop {
            self.index = members.find_next(self.index);
            let inclusive = self.below.add_scaled(labels[self.index], 1);
            if 2 * inclusive.weight >= self.total.weight {
                break;
            }
            self.index += 1;
            self.below = inclusive;
        }
    }

    /// Returns the weighted sum of absolute deviations from the median.
    #[inline]
    fn compute_error(&self, labels: &[SortedLabel]) -> i64 {
        let excess = self.total - self.below - self.below;
        excess.weighted_label - labels[self.index].label * excess.weight
    }

    /// Returns the value of [`weighted_median`](crate::storage::weighted_median) for the side.
    fn read_median(&self, labels: &[SortedLabel], members: BitSet) -> f64 {
        let lower = labels[self.index];
        let is_tied = 2 * (self.below.weight + lower.weight) == self.total.weight;
        let upper = if is_tied { labels[members.find_next(self.index + 1)] } else { lower };
        (lower.label as f64).midpoint(upper.label as f64)
    }
}

/// A view of a bit set or of its complement. The member that a method searches for must exist.
#[derive(Clone, Copy)]
struct BitSet<'a> {
    words: &'a [u64],
    inversion_mask: u64,
}

impl<'a> BitSet<'a> {
    #[inline]
    fn new(words: &'a [u64]) -> Self {
        Self { words, inversion_mask: 0 }
    }

    #[inline]
    fn complement(self) -> Self {
        Self { inversion_mask: !self.inversion_mask, ..self }
    }

    /// Returns the smallest member that is at least `index`.
    #[inline]
    fn find_next(self, index: usize) -> usize {
        let mut word = index / 64;
        let mut bits = (self.words[word] ^ self.inversion_mask) & u64::MAX << (index % 64);
        while bits == 0 {
            word += 1;
            bits = self.words[word] ^ self.inversion_mask;
        }
        word * 64 + bits.trailing_zeros() as usize
    }

    /// Returns the largest member that is less than `index`.
    #[inline]
    fn find_previous(self, index: usize) -> usize {
        let mut word = index / 64;
        let mut bits = (self.words[word] ^ self.inversion_mask) & ((1 << (index % 64)) - 1);
        while bits == 0 {
            word -= 1;
            bits = self.words[word] ^ self.inversion_mask;
        }
        word * 64 + bits.ilog2() as usize
    }
}

#[derive(Clone)]
pub(crate) struct AbsoluteErrorStats {
    row_count: usize,
    /// One bit per sorted index, which is set if the row is on this side.
    members: Vec<u64>,
    side: MedianCursor,
    complement: MedianCursor,
}

impl AbsoluteErrorStats {
    /// Moves a row to this side if `sign` is 1, or from it if `sign` is -1, without rebalancing.
    #[inline]
    fn move_row(&mut self, labels: &[SortedLabel], index: usize, sign: i64) {
        self.members[index / 64] ^= 1 << (index % 64);
        self.row_count = self.row_count.wrapping_add_signed(sign as isize);
        self.side.update(labels, index, sign);
        self.complement.update(labels, index, -sign);
    }

    #[inline(never)]
    fn rebalance(&mut self, labels: &[SortedLabel]) {
        let members = BitSet::new(&self.members);
        self.side.rebalance(labels, members);
        self.complement.rebalance(labels, members.complement());
    }
}

pub(crate) struct AbsoluteErrorCriterion<'a> {
    labels: &'a [SortedLabel],
    /// For each row, its index in `labels`.
    sorted_indices: &'a [u32],
    empty_stats: AbsoluteErrorStats,
    parent_error: i64,
    /// The weighted impurity that a fixed-point error of 1 represents.
    impurity_unit: f64,
    constraints: ChildConstraints,
}

impl<'a> AbsoluteErrorCriterion<'a> {
    pub fn new(
        labels: &'a [SortedLabel],
        sorted_indices: &'a [u32],
        impurity_unit: f64,
        constraints: ChildConstraints,
    ) -> Self {
        let total = labels.iter().fold(LabelSums::default(), |sums, &row| sums.add_scaled(row, 1));
        let mut empty_stats = AbsoluteErrorStats {
            row_count: 0,
            members: vec![0; labels.len().div_ceil(64)],
            side: MedianCursor::default(),
            complement: MedianCursor { total, ..MedianCursor::default() },
        };
        empty_stats.rebalance(labels);
        let parent_error = empty_stats.complement.compute_error(labels);
        Self { labels, sorted_indices, empty_stats, parent_error, impurity_unit, constraints }
    }
}

impl SplitCriterion for AbsoluteErrorCriterion<'_> {
    type Stats = AbsoluteErrorStats;

    /// The statistics grow with the node, so fewer subsets are enumerated and blocks are longer.
    const HAS_LARGE_STATS: bool = true;

    fn empty_stats(&self) -> Self::Stats {
        self.empty_stats.clone()
    }

    fn total_stats(&self) -> Self::Stats {
        let mut stats = self.empty_stats();
        (0..self.labels.len()).for_each(|index| stats.move_row(self.labels, index, 1));
        stats.rebalance(self.labels);
        stats
    }

    fn row_count(stats: &Self::Stats) -> usize {
        stats.row_count
    }

    fn weight_fraction(&self, stats: &Self::Stats) -> f64 {
        stats.side.total.weight as f64 / self.empty_stats.complement.total.weight as f64
    }

    #[inline(always)]
    fn add_row(&self, stats: &mut Self::Stats, row: usize) {
        stats.move_row(self.labels, self.sorted_indices[row] as usize, 1);
        stats.rebalance(self.labels);
    }

    #[inline]
    fn add_entries(&self, stats: &mut Self::Stats, entries: &[Entry]) {
        for &entry in entries {
            stats.move_row(self.labels, self.sorted_indices[get_row(entry)] as usize, 1);
        }
        stats.rebalance(self.labels);
    }

    fn add_scaled(&self, stats: &mut Self::Stats, other: &Self::Stats, sign: i64) {
        for (word, mut bits) in other.members.iter().copied().enumerate() {
            while bits != 0 {
                stats.move_row(self.labels, word * 64 + bits.trailing_zeros() as usize, sign);
                bits &= bits - 1;
            }
        }
        stats.rebalance(self.labels);
    }

    fn satisfies_constraints(
        &self,
        stats: &Self::Stats,
        direction: Option<MonotonicDirection>,
    ) -> bool {
        let weights = [stats.side.total.weight, stats.complement.total.weight];
        self.constraints.are_satisfied(weights, direction, || {
            let members = BitSet::new(&stats.members);
            [
                stats.side.read_median(self.labels, members),
                stats.complement.read_median(self.labels, members.complement()),
            ]
        })
    }

    #[inline]
    fn compute_score(&self, stats: &Self::Stats) -> f64 {
        let side_error = stats.side.compute_error(self.labels);
        (self.parent_error - side_error - stats.complement.compute_error(self.labels)) as f64
    }

    #[inline]
    fn may_reach(&self, stats: &Self::Stats, min_score: f64) -> bool {
        self.compute_score(stats) >= min_score
    }

    /// The block's rows increase the error of whichever side they are on, so the score without them
    /// is an upper bound.
    fn add_block_with_bound(&self, stats: &mut Self::Stats, block: &[Entry], _: f64) -> f64 {
        let before_block = stats.side.compute_error(self.labels);
        self.add_entries(stats, block);
        (self.parent_error - before_block - stats.complement.compute_error(self.labels)) as f64
    }

    fn score_upper_bound(&self) -> f64 {
        self.parent_error as f64
    }

    fn compute_impurity_decrease(&self, score: f64) -> f64 {
        score * self.impurity_unit
    }

    fn ordering_count(&self) -> usize {
        1
    }

    fn is_ordering_exact(&self) -> bool {
        false
    }

    fn category_sort_key(&self, stats: &Self::Stats, _: usize) -> f64 {
        stats.side.read_median(self.labels, BitSet::new(&stats.members))
    }
}
