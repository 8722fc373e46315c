//! Variance reduction (squared error) with integer weights. It also covers the Gini impurity of two
//! classes, which is twice the variance of labels that are 0 or 1.

use super::{
    IntegerWeights, RELATIVE_TOLERANCE, SplitCriterion, compute_exact_deviation, for_each_row,
};
use crate::buffer_pool::ensure_len;
use crate::simd::run_vectorized;
use crate::storage::{Entry, NodeSamples};

pub(crate) struct VarianceCriterion<'a, W> {
    /// For each row, its weight times the difference of its fixed-point label from about the mean.
    deviations: &'a [i64],
    weights: W,
    total_weight: i64,
    /// The sum of `deviations`. It differs from 0 only by the rounding of the mean.
    total_sum: i64,
    /// The impurity that a squared deviation of 1 represents.
    impurity_unit: f64,
    max_score: f64,
    /// `|total_sum|`, which bounds the error of treating the deviations as exactly centered.
    centering_error: f64,
    /// `total_weight` squared, plus a margin for rounding.
    numerator_factor: f64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct VarianceStats {
    /// See [`IntegerWeights`].
    packed_size: i64,
    sum: i64,
}

impl<'a, W: IntegerWeights> VarianceCriterion<'a, W> {
    pub fn new(
        deviations: &'a [i64],
        weights: W,
        total_weight: i64,
        total_sum: i64,
        impurity_unit: f64,
    ) -> Self {
        let weight = total_weight as f64;
        Self {
            deviations,
            weights,
            total_weight,
            total_sum,
            impurity_unit,
            max_score: f64::INFINITY,
            centering_error: total_sum.abs() as f64,
            numerator_factor: weight * weight * (1.0 + RELATIVE_TOLERANCE),
        }
    }

    /// Creates the Gini criterion of a node that has two classes. One of them is `positive_label`,
    /// whose rows have the total weight `positive_weight`.
    pub fn for_binary_gini(
        samples: &NodeSamples,
        positive_label: f64,
        positive_weight: i64,
        weights: W,
        buffer: &'a mut Vec<i64>,
    ) -> Self {
        let total_weight = samples.total_weight;
        let negative_weight = total_weight - positive_weight;
        let labels = &*samples.labels;
        let deviations = ensure_len(buffer, labels.len());
        run_vectorized(
            labels.len(),
            #[inline(always)]
            || {
                let rows = deviations.iter_mut().zip(labels).zip(weights.iter_from(0));
                for ((deviation, &label), weight) in rows {
                    let is_positive = label == positive_label;
                    *deviation =
                        if is_positive { negative_weight } else { -positive_weight } * weight;
                }
            },
        );
        let impurity_unit = 2.0 / (total_weight as f64 * total_weight as f64);
        let criterion = Self::new(deviations, weights, total_weight, 0, impurity_unit);
        let perfect_split = VarianceStats {
            packed_size: W::pack_size(0, positive_weight),
            sum: negative_weight * positive_weight,
        };
        Self { max_score: criterion.compute_score(&perfect_split), ..criterion }
    }

    /// Returns an upper bound on the numerator of the score of a side whose sum is at most
    /// `abs_sum`.
    #[inline]
    fn bound_numerator(&self, abs_sum: f64) -> f64 {
        let max_deviation = abs_sum + self.centering_error;
        max_deviation * max_deviation * self.numerator_factor
    }

    /// Returns the denominator of the score: the product of the weights of the two sides.
    #[inline]
    fn compute_denominator(&self, weight: i64) -> f64 {
        (weight * (self.total_weight - weight)) as f64
    }
}

impl<W: IntegerWeights> SplitCriterion for VarianceCriterion<'_, W> {
    type Stats = VarianceStats;

    fn empty_stats(&self) -> VarianceStats {
        VarianceStats::default()
    }

    fn total_stats(&self) -> VarianceStats {
        let packed_size = W::pack_size(self.deviations.len(), self.total_weight);
        VarianceStats { packed_size, sum: self.total_sum }
    }

    fn row_count(stats: &VarianceStats) -> usize {
        W::unpack_row_count(stats.packed_size)
    }

    fn weight_fraction(&self, stats: &VarianceStats) -> f64 {
        W::unpack_weight(stats.packed_size) as f64 / self.total_weight as f64
    }

    #[inline(always)]
    fn add_row(&self, stats: &mut VarianceStats, row: usize) {
        stats.packed_size += W::pack_size(1, self.weights.get(row));
        stats.sum += self.deviations[row];
    }

    #[inline(always)]
    fn add_entries(&self, stats: &mut VarianceStats, entries: &[Entry]) {
        let mut accumulator = *stats;
        for_each_row(entries, |row| self.add_row(&mut accumulator, row));
        *stats = accumulator;
    }

    #[inline]
    fn add_scaled(&self, stats: &mut VarianceStats, other: &VarianceStats, multiplier: i64) {
        stats.packed_size += multiplier * other.packed_size;
        stats.sum += multiplier * other.sum;
    }

    #[inline(always)]
    fn accumulate_histogram(
        &self,
        histogram: &mut [VarianceStats],
        first_row: usize,
        bins: impl Iterator<Item = usize>,
    ) {
        let rows = bins.zip(&self.deviations[first_row..]).zip(self.weights.iter_from(first_row));
        for ((bin, &sum), weight) in rows {
            let row_stats = VarianceStats { packed_size: W::pack_size(1, weight), sum };
            self.add_scaled(&mut histogram[bin], &row_stats, 1);
        }
    }

    #[inline]
    fn compute_score(&self, stats: &VarianceStats) -> f64 {
        let weight = W::unpack_weight(stats.packed_size);
        let deviation =
            compute_exact_deviation(stats.sum, weight, self.total_sum, self.total_weight);
        deviation * deviation / self.compute_denominator(weight)
    }

    #[inline]
    fn may_reach(&self, stats: &VarianceStats, min_score: f64) -> bool {
        let denominator = self.compute_denominator(W::unpack_weight(stats.packed_size));
        self.bound_numerator((stats.sum as f64).abs()) >= min_score * denominator
    }

    #[inline(always)]
    fn add_block_with_bound(&self, stats: &mut VarianceStats, block: &[Entry], _: f64) -> f64 {
        let mut block_stats = VarianceStats::default();
        let mut positive_sum = 0;
        for_each_row(block, |row| {
            self.add_row(&mut block_stats, row);
            positive_sum += self.deviations[row].max(0);
        });
        // The running sum stays between these limits for any order of the block's rows.
        let max_sum = stats.sum + positive_sum;
        let min_sum = stats.sum + block_stats.sum - positive_sum;
        let first_weight = W::unpack_weight(stats.packed_size);
        self.add_scaled(stats, &block_stats, 1);
        let last_weight = W::unpack_weight(stats.packed_size) - 1;
        let min_denominator =
            self.compute_denominator(first_weight).min(self.compute_denominator(last_weight));
        self.bound_numerator(max_sum.max(-min_sum) as f64)
            / min_denominator.max(self.compute_denominator(1))
    }

    fn score_upper_bound(&self) -> f64 {
        self.max_score
    }

    fn compute_impurity_decrease(&self, score: f64) -> f64 {
        score / self.total_weight as f64 * self.impurity_unit
    }

    fn ordering_count(&self) -> usize {
        1
    }

    #[inline]
    fn category_sort_key(&self, stats: &VarianceStats, _: usize) -> f64 {
        stats.sum as f64 / W::unpack_weight(stats.packed_size) as f64
    }
}
