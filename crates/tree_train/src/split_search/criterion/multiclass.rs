//! Gini impurity and entropy for any number of classes, with integer weights.
//!
//! Both depend only on a side's weight and on a sum of one term per class, so moving a row from one
//! side to the other takes constant time.

use super::impurity::{ScoreFraction, TermSum};
use super::{
    ClassCounts, Impurity, IntegerWeights, RELATIVE_TOLERANCE, SplitCriterion, for_each_row,
};
use crate::storage::Entry;

pub(crate) struct MulticlassCriterion<'a, I, C, W> {
    impurity: &'a I,
    /// The class of each row, as an index into `class_weights`.
    classes: &'a [u16],
    weights: W,
    /// The total weight of each class that occurs in the node.
    class_weights: &'a [u32],
    total_weight: u32,
    empty_stats: MulticlassStats<C>,
    tolerance: f64,
}

#[derive(Clone)]
pub(crate) struct MulticlassStats<C> {
    class_weights: C,
    /// See [`IntegerWeights`].
    packed_size: i64,
    term_sum: i64,
    complement_term_sum: i64,
}

impl<'a, I: Impurity, C: ClassCounts, W: IntegerWeights> MulticlassCriterion<'a, I, C, W> {
    pub fn new(impurity: &'a I, classes: &'a [u16], weights: W, class_weights: &'a [u32]) -> Self {
        let class_count = class_weights.len();
        let terms = class_weights.iter().map(|&weight| impurity.compute_term(weight));
        let empty_stats = MulticlassStats {
            class_weights: C::zeros(class_count),
            packed_size: 0,
            term_sum: 0,
            complement_term_sum: terms.sum(),
        };
        let total_weight = class_weights.iter().sum();
        let tolerance =
            impurity.rounding_tolerance(class_count) + f64::from(total_weight) * RELATIVE_TOLERANCE;
        Self { impurity, classes, weights, class_weights, total_weight, empty_stats, tolerance }
    }

    #[inline]
    fn get_side(stats: &MulticlassStats<C>) -> TermSum {
        TermSum { weight: W::unpack_weight(stats.packed_size) as u32, sum: stats.term_sum }
    }

    #[inline]
    fn get_complement(&self, stats: &MulticlassStats<C>) -> TermSum {
        let weight = self.total_weight - Self::get_side(stats).weight;
        TermSum { weight, sum: stats.complement_term_sum }
    }

    #[inline]
    fn recompute_term_sums(&self, stats: &mut MulticlassStats<C>) {
        stats.term_sum = 0;
        stats.complement_term_sum = 0;
        for (&weight, &total) in stats.class_weights.as_ref().iter().zip(self.class_weights) {
            stats.term_sum += self.impurity.compute_term(weight);
            stats.complement_term_sum += self.impurity.compute_term(total - weight);
        }
    }

    #[inline]
    fn compute_score_fraction(&self, stats: &MulticlassStats<C>) -> ScoreFraction {
        self.impurity.compute_score(Self::get_side(stats), self.get_complement(stats))
    }
}

impl<I: Impurity, C: ClassCounts, W: IntegerWeights> SplitCriterion
    for MulticlassCriterion<'_, I, C, W>
{
    type Stats = MulticlassStats<C>;

    /// A block costs time for every class, whereas a row costs constant time.
    #[inline]
    fn min_block_len(&self) -> usize {
        self.class_weights.len() / 2
    }

    #[inline]
    fn empty_stats(&self) -> Self::Stats {
        self.empty_stats.clone()
    }

    fn total_stats(&self) -> Self::Stats {
        let class_count = self.class_weights.len();
        let mut class_weights = C::zeros(class_count);
        class_weights.as_mut()[..class_count].copy_from_slice(self.class_weights);
        MulticlassStats {
            class_weights,
            packed_size: W::pack_size(self.classes.len(), self.total_weight.into()),
            term_sum: self.empty_stats.complement_term_sum,
            complement_term_sum: 0,
        }
    }

    fn row_count(stats: &Self::Stats) -> usize {
        W::unpack_row_count(stats.packed_size)
    }

    fn weight_fraction(&self, stats: &Self::Stats) -> f64 {
        f64::from(Self::get_side(stats).weight) / f64::from(self.total_weight)
    }

    #[inline]
    fn add_row(&self, stats: &mut Self::Stats, row: usize) {
        let class = usize::from(self.classes[row]);
        let weight = self.weights.get(row);
        let side_weight = stats.class_weights.as_ref()[class];
        let complement_weight = self.class_weights[class] - side_weight;
        let compute_term = |class_weight| self.impurity.compute_term(class_weight);
        stats.class_weights.as_mut()[class] += weight as u32;
        stats.packed_size += W::pack_size(1, weight);
        stats.term_sum += compute_term(side_weight + weight as u32) - compute_term(side_weight);
        stats.complement_term_sum +=
            compute_term(complement_weight - weight as u32) - compute_term(complement_weight);
    }

    #[inline]
    fn add_entries(&self, stats: &mut Self::Stats, entries: &[Entry]) {
        if W::IS_UNIT {
            stats.class_weights.count_entries(self.classes, entries);
            stats.packed_size += entries.len() as i64;
        } else {
            let mut added_weight = 0;
            for_each_row(entries, |row| {
                let weight = self.weights.get(row);
                stats.class_weights.as_mut()[usize::from(self.classes[row])] += weight as u32;
                added_weight += weight;
            });
            stats.packed_size += W::pack_size(entries.len(), added_weight);
        }
        self.recompute_term_sums(stats);
    }

    #[inline]
    fn add_scaled(&self, stats: &mut Self::Stats, other: &Self::Stats, multiplier: i64) {
        let addends = other.class_weights.as_ref();
        for (weight, &addend) in stats.class_weights.as_mut().iter_mut().zip(addends) {
            *weight = weight.wrapping_add(addend.wrapping_mul(multiplier as u32));
        }
        stats.packed_size += multiplier * other.packed_size;
        self.recompute_term_sums(stats);
    }

    /// Leaves the term sums stale, because [`SplitCriterion::add_scaled`] recomputes them.
    #[inline(always)]
    fn accumulate_histogram(
        &self,
        histogram: &mut [Self::Stats],
        first_row: usize,
        bins: impl Iterator<Item = usize>,
    ) {
        let rows = bins.zip(&self.classes[first_row..]).zip(self.weights.iter_from(first_row));
        for ((bin, &class), weight) in rows {
            histogram[bin].class_weights.as_mut()[usize::from(class)] += weight as u32;
            histogram[bin].packed_size += W::pack_size(1, weight);
        }
    }

    #[inline]
    fn compute_score(&self, stats: &Self::Stats) -> f64 {
        let score = self.compute_score_fraction(stats);
        score.numerator / score.denominator
    }

    #[inline]
    fn may_reach(&self, stats: &Self::Stats, min_score: f64) -> bool {
        let score = self.compute_score_fraction(stats);
        score.numerator >= (min_score - self.tolerance) * score.denominator
    }

    /// The block's rows increase the weighted impurity of whichever side they are on, so the score
    /// without them is an upper bound.
    #[inline]
    fn add_block_with_bound(&self, stats: &mut Self::Stats, block: &[Entry], _: f64) -> f64 {
        let before_block = self.impurity.compute_weighted_impurity(Self::get_side(stats));
        self.add_entries(stats, block);
        let after_block = self.impurity.compute_weighted_impurity(self.get_complement(stats));
        self.tolerance - before_block - after_block - self.impurity.score_offset(self.total_weight)
    }

    fn score_upper_bound(&self) -> f64 {
        -self.impurity.score_offset(self.total_weight)
    }

    fn compute_impurity_decrease(&self, score: f64) -> f64 {
        let parent =
            self.impurity.compute_weighted_impurity(self.get_complement(&self.empty_stats));
        parent + score + self.impurity.score_offset(self.total_weight)
    }

    fn ordering_count(&self) -> usize {
        if self.class_weights.len() == 2 { 1 } else { self.class_weights.len() }
    }

    /// The key is the probability of one class. Of two classes it is the second, as in the other
    /// criteria.
    #[inline]
    fn category_sort_key(&self, stats: &Self::Stats, ordering: usize) -> f64 {
        let class = ordering + usize::from(self.class_weights.len() == 2);
        f64::from(stats.class_weights.as_ref()[class]) / f64::from(Self::get_side(stats).weight)
    }
}
