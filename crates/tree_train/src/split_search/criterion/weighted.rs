//! The general criterion, which supports real weights, monotonic constraints and Poisson deviance.
//!
//! A row adds to one output: its weight to its class, or its weighted label to the only output. The
//! cheap filter is the sum of the squared deviations of the outputs from their expected sums. For
//! squared error and Gini impurity, that is the gain itself. For entropy and deviance it is
//! Pearson's chi-squared, an upper bound on the gain, so logarithms are computed only for splits
//! that pass it.

use std::f64::consts::LN_2;

use super::weighted_stats::{OutputStats, OutputSums, WeightedRow, WeightedStats};
use super::{
    ChildConstraints, Entropy, Impurity, RELATIVE_TOLERANCE, SplitCriterion,
    compute_exact_deviation, for_each_row, rel_entr,
};
use crate::config::MonotonicDirection;
use crate::storage::Entry;

#[derive(Clone, Copy)]
pub(crate) enum WeightedImpurity<'a> {
    /// Squared error or Gini impurity. `impurity_unit` converts a score to a weighted impurity.
    Squared { impurity_unit: f64 },
    /// Entropy. If there is only one output, a second class has the remaining weight.
    Entropy(&'a Entropy),
    /// Poisson deviance. `impurity_unit` is the label that a fixed-point value of 1 represents.
    Poisson { impurity_unit: f64 },
}

impl WeightedImpurity<'_> {
    fn describe_output(self, sum: i64, total_weight: i64, output_count: usize) -> OutputStats {
        let weight = total_weight as f64;
        let mean = sum as f64 / weight;
        let mut min_expected_rate = mean;
        let coefficient = match self {
            Self::Squared { .. } => 1.0,
            Self::Entropy(_) if output_count == 1 => {
                let other_class_weight = (total_weight - sum) as f64;
                min_expected_rate = mean.min(other_class_weight / weight);
                weight / other_class_weight / mean / LN_2
            }
            Self::Entropy(_) => 1.0 / mean / LN_2,
            Self::Poisson { .. } => 1.0 / mean,
        };
        OutputStats {
            mean,
            coefficient: coefficient * weight * (1.0 + RELATIVE_TOLERANCE),
            rounding_tolerance: sum as f64 * 1e-15,
            min_expected_rate,
        }
    }
}

pub(crate) struct WeightedCriterion<'a, S> {
    rows: &'a [WeightedRow],
    outputs: &'a [OutputStats],
    total: WeightedStats<S>,
    impurity: WeightedImpurity<'a>,
    /// The log-likelihood of the unsplit node, for entropy and deviance.
    parent_log_likelihood: f64,
    /// The margin for the rounding error of a logarithmic score.
    tolerance: f64,
    constraints: ChildConstraints,
}

impl<'a, S: OutputSums> WeightedCriterion<'a, S> {
    pub fn new(
        rows: &'a [WeightedRow],
        output_count: usize,
        impurity: WeightedImpurity<'a>,
        constraints: ChildConstraints,
        outputs: &'a mut Vec<OutputStats>,
    ) -> Self {
        let mut total = WeightedStats::<S>::new(output_count);
        for &row in rows {
            total.add_row(row);
        }
        let sums = &total.sums.as_ref()[..output_count];
        outputs.clear();
        outputs.extend(
            sums.iter().map(|&sum| impurity.describe_output(sum, total.weight, output_count)),
        );
        let tolerance = match impurity {
            WeightedImpurity::Squared { .. } => 0.0,
            WeightedImpurity::Entropy(entropy) => entropy.rounding_tolerance(output_count),
            WeightedImpurity::Poisson { .. } => sums[0] as f64 * RELATIVE_TOLERANCE,
        };
        let parent_log_likelihood = 0.0;
        let mut criterion =
            Self { rows, outputs, total, impurity, parent_log_likelihood, tolerance, constraints };
        criterion.parent_log_likelihood = criterion.compute_side_log_likelihood(&criterion.total);
        criterion
    }

    /// Returns the term that a side with `weight` and `sums` contributes to a logarithmic score.
    #[inline(always)]
    fn compute_log_likelihood(&self, weight: i64, mut sums: impl Iterator<Item = i64>) -> f64 {
        match self.impurity {
            WeightedImpurity::Squared { .. } => 0.0,
            WeightedImpurity::Entropy(entropy) if self.outputs.len() == 1 => {
                let sum = sums.next().unwrap_or(0);
                -entropy.compute_weighted_entropy(weight, [sum, weight - sum].into_iter())
            }
            WeightedImpurity::Entropy(entropy) => {
                -entropy.compute_weighted_entropy(weight, sums.take(self.outputs.len()))
            }
            // A side whose labels are all 0 would predict a rate of 0, so the split is invalid.
            WeightedImpurity::Poisson { .. } => match sums.next().unwrap_or(0) {
                0 => f64::NEG_INFINITY,
                sum => rel_entr(sum as f64, weight as f64 * self.outputs[0].mean),
            },
        }
    }

    #[inline(always)]
    fn compute_side_log_likelihood(&self, stats: &WeightedStats<S>) -> f64 {
        self.compute_log_likelihood(stats.weight, stats.sums.as_ref().iter().copied())
    }

    #[inline(always)]
    fn compute_complement_log_likelihood(&self, stats: &WeightedStats<S>) -> f64 {
        let sums = self.total.sums.as_ref().iter().zip(stats.sums.as_ref());
        let weight = self.total.weight - stats.weight;
        self.compute_log_likelihood(weight, sums.map(|(total, side)| total - side))
    }

    /// Returns the product of the weights of the two sides.
    #[inline]
    fn compute_denominator(&self, weight: i64) -> f64 {
        weight as f64 * (self.total.weight - weight) as f64
    }

    #[inline]
    fn get_smaller_weight(&self, weight: i64) -> i64 {
        weight.min(self.total.weight - weight)
    }

    /// Returns the numerator of the chi-squared bound, multiplied by the tightening factors if
    /// `is_tightened`.
    #[inline(always)]
    fn bound_numerator(&self, stats: &WeightedStats<S>, is_tightened: bool) -> f64 {
        let compute_term = |(&sum, output): (&i64, &OutputStats)| {
            let deviation =
                output.compute_deviation(sum, stats.weight).abs() + output.rounding_tolerance;
            let term = output.coefficient * deviation * deviation;
            if !is_tightened {
                return term;
            }
            term * output
                .compute_tightening_factor(deviation, self.get_smaller_weight(stats.weight))
        };
        stats.sums.as_ref().iter().zip(self.outputs).map(compute_term).sum()
    }

    /// Returns an upper bound on [`Self::bound_numerator`] for `start` plus any subset of `block`.
    /// With one output, `above_mean` has the rows of `block` whose value is above the mean.
    #[inline(always)]
    fn bound_block_numerator(
        &self,
        start: &WeightedStats<S>,
        block: &WeightedStats<S>,
        above_mean: &WeightedStats<[i64; 1]>,
    ) -> f64 {
        let end_weight = start.weight + block.weight;
        let smaller_weight =
            self.get_smaller_weight(start.weight).min(self.get_smaller_weight(end_weight));
        let compute_term = |((&start_sum, &block_sum), output): ((&i64, &i64), &OutputStats)| {
            // Only rows above the output's mean increase its deviation. For a class, those are its
            // rows.
            let max_increase = if block.sums.has_single_output() {
                output.compute_deviation(above_mean.sums[0], above_mean.weight)
            } else {
                output.compute_deviation(block_sum, block_sum)
            };
            let initial = output.compute_deviation(start_sum, start.weight);
            let min = initial + output.compute_deviation(block_sum, block.weight) - max_increase;
            let deviation = (initial + max_increase).max(-min) + 4.0 * output.rounding_tolerance;
            let term = output.coefficient * deviation * deviation;
            match self.impurity {
                WeightedImpurity::Squared { .. } => term,
                _ => term * output.compute_tightening_factor(deviation, smaller_weight),
            }
        };
        let sums = start.sums.as_ref().iter().zip(block.sums.as_ref());
        sums.zip(self.outputs).map(compute_term).sum()
    }
}

impl<S: OutputSums> SplitCriterion for WeightedCriterion<'_, S> {
    type Stats = WeightedStats<S>;

    #[inline]
    fn empty_stats(&self) -> Self::Stats {
        WeightedStats::new(self.outputs.len())
    }

    fn total_stats(&self) -> Self::Stats {
        self.total.clone()
    }

    fn row_count(stats: &Self::Stats) -> usize {
        stats.row_count
    }

    fn weight_fraction(&self, stats: &Self::Stats) -> f64 {
        stats.weight as f64 / self.total.weight as f64
    }

    #[inline]
    fn add_row(&self, stats: &mut Self::Stats, row: usize) {
        stats.add_row(self.rows[row]);
    }

    #[inline(always)]
    fn add_entries(&self, stats: &mut Self::Stats, entries: &[Entry]) {
        // A local accumulator can stay in registers.
        let mut accumulator = self.empty_stats();
        for_each_row(entries, |row| self.add_row(&mut accumulator, row));
        self.add_scaled(stats, &accumulator, 1);
    }

    #[inline]
    fn add_scaled(&self, stats: &mut Self::Stats, other: &Self::Stats, multiplier: i64) {
        let added_rows = other.row_count as isize * multiplier as isize;
        stats.row_count = stats.row_count.wrapping_add_signed(added_rows);
        stats.weight += multiplier * other.weight;
        for (sum, addend) in stats.sums.as_mut().iter_mut().zip(other.sums.as_ref()) {
            *sum += multiplier * addend;
        }
    }

    #[inline]
    fn satisfies_constraints(
        &self,
        stats: &Self::Stats,
        direction: Option<MonotonicDirection>,
    ) -> bool {
        let complement_weight = self.total.weight - stats.weight;
        self.constraints.are_satisfied([stats.weight, complement_weight], direction, || {
            let sum = stats.sums.as_ref()[0];
            let complement_sum = self.total.sums.as_ref()[0] - sum;
            [sum as f64 / stats.weight as f64, complement_sum as f64 / complement_weight as f64]
        })
    }

    #[inline]
    fn compute_score(&self, stats: &Self::Stats) -> f64 {
        let WeightedImpurity::Squared { .. } = self.impurity else {
            return self.compute_side_log_likelihood(stats)
                + self.compute_complement_log_likelihood(stats)
                - self.parent_log_likelihood;
        };
        let total_sums = &self.total.sums.as_ref()[..self.outputs.len()];
        let square_deviation = |(&sum, &total_sum): (&i64, &i64)| {
            let deviation =
                compute_exact_deviation(sum, stats.weight, total_sum, self.total.weight);
            deviation * deviation
        };
        let numerator: f64 = stats.sums.as_ref().iter().zip(total_sums).map(square_deviation).sum();
        numerator / self.compute_denominator(stats.weight) / self.total.weight as f64
    }

    #[inline]
    fn may_reach(&self, stats: &Self::Stats, min_score: f64) -> bool {
        let min_numerator = (min_score - self.tolerance) * self.compute_denominator(stats.weight);
        if let WeightedImpurity::Squared { .. } = self.impurity {
            return self.bound_numerator(stats, false) >= min_numerator;
        }
        // Tightening costs a division per output, so with several outputs the loose bound goes
        // first.
        (stats.sums.has_single_output() || self.bound_numerator(stats, false) >= min_numerator)
            && self.bound_numerator(stats, true) >= min_numerator
    }

    #[inline]
    fn add_block_with_bound(
        &self,
        stats: &mut Self::Stats,
        block: &[Entry],
        min_score: f64,
    ) -> f64 {
        let mut block_stats = self.empty_stats();
        let mut above_mean = WeightedStats::<[i64; 1]>::new(1);
        for_each_row(block, |row| {
            let row = self.rows[row];
            block_stats.add_row(row);
            if block_stats.sums.has_single_output() {
                above_mean.sums[0] += row.weighted_value * row.group as i64;
                above_mean.weight += row.weight * row.group as i64;
            }
        });
        let numerator = self.bound_block_numerator(stats, &block_stats, &above_mean);
        let start = stats.clone();
        self.add_scaled(stats, &block_stats, 1);
        let min_denominator =
            self.compute_denominator(start.weight).min(self.compute_denominator(stats.weight));
        let bound = numerator / min_denominator.max(1.0) + self.tolerance;
        if bound < min_score || !matches!(self.impurity, WeightedImpurity::Entropy(_)) {
            return bound;
        }
        // Rows only increase a side's weighted entropy, so the score without the block is also an
        // upper bound. It is the tighter one for large deviations.
        let without_block = self.compute_side_log_likelihood(&start)
            + self.compute_complement_log_likelihood(stats);
        bound.min(without_block - self.parent_log_likelihood + self.tolerance)
    }

    fn score_upper_bound(&self) -> f64 {
        match self.impurity {
            WeightedImpurity::Entropy(_) => -self.parent_log_likelihood,
            WeightedImpurity::Squared { .. } | WeightedImpurity::Poisson { .. } => f64::INFINITY,
        }
    }

    fn compute_impurity_decrease(&self, score: f64) -> f64 {
        match self.impurity {
            WeightedImpurity::Squared { impurity_unit }
            | WeightedImpurity::Poisson { impurity_unit } => score * impurity_unit,
            WeightedImpurity::Entropy(_) => score,
        }
    }

    fn ordering_count(&self) -> usize {
        self.outputs.len()
    }

    fn is_ordering_exact(&self) -> bool {
        self.outputs.len() == 1
            && self.constraints.min_weight <= 1
            && !matches!(self.impurity, WeightedImpurity::Poisson { .. })
    }

    #[inline]
    fn category_sort_key(&self, stats: &Self::Stats, ordering: usize) -> f64 {
        stats.sums.as_ref()[ordering] as f64 / stats.weight as f64
    }
}
