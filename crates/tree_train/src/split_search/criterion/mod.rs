//! Split criteria: how much a split reduces the impurity of one node.
//!
//! All statistics are integers. A split's score therefore depends only on which rows it separates,
//! and not on their order, on the side that was accumulated, or on the thread.

mod absolute_error;
mod class_counts;
mod constraints;
mod impurity;
mod integer_weights;
mod logarithm;
mod multiclass;
mod variance;
mod weighted;
mod weighted_stats;

use crate::config::MonotonicDirection;
use crate::storage::entry::{Entry, get_row};
pub(crate) use absolute_error::{AbsoluteErrorCriterion, SortedLabel};
pub(crate) use class_counts::ClassCounts;
pub(crate) use constraints::{ChildConstraints, UNBOUNDED, reverse_direction};
pub(crate) use impurity::{Entropy, Gini, Impurity};
pub(crate) use integer_weights::{IntegerWeights, UnitWeights};
pub(crate) use logarithm::{log2, rel_entr};
pub(crate) use multiclass::MulticlassCriterion;
pub(crate) use variance::VarianceCriterion;
pub(crate) use weighted::{WeightedCriterion, WeightedImpurity};
pub(crate) use weighted_stats::{OutputStats, OutputSums, WeightedRow};

/// The relative margin for rounding errors in upper bounds, which never decide between two splits.
const RELATIVE_TOLERANCE: f64 = 1e-12;

/// Scores the binary splits of one node. A higher score is better.
///
/// Rows are identified by their position in the node.
pub(crate) trait SplitCriterion: Sync {
    /// The sufficient statistics of the rows on one side of a split. The complement has the other
    /// rows of the node.
    type Stats: Clone + Send;

    /// Whether `Stats` is expensive to copy and to add. Such a criterion uses no histograms.
    const HAS_LARGE_STATS: bool = false;

    /// Returns the smallest block of entries that amortizes the cost of copying and extending
    /// `Stats`.
    fn min_block_len(&self) -> usize {
        0
    }

    fn empty_stats(&self) -> Self::Stats;

    /// Returns the statistics of all rows of the node.
    fn total_stats(&self) -> Self::Stats;

    fn row_count(stats: &Self::Stats) -> usize;

    /// Returns the fraction of the node's weight that `stats` has.
    fn weight_fraction(&self, stats: &Self::Stats) -> f64;

    fn add_row(&self, stats: &mut Self::Stats, row: usize);

    fn add_entries(&self, stats: &mut Self::Stats, entries: &[Entry]);

    /// Adds `other` to `stats`, `multiplier` times; -1 subtracts it. A criterion with large
    /// statistics accepts only 1 and -1.
    fn add_scaled(&self, stats: &mut Self::Stats, other: &Self::Stats, multiplier: i64);

    /// Adds consecutive rows, starting at `first_row`, to the elements of `histogram` that `bins`
    /// yields. Those elements are then valid only as the `other` of [`SplitCriterion::add_scaled`],
    /// and for their row count and category sort key.
    #[inline(always)]
    fn accumulate_histogram(
        &self,
        histogram: &mut [Self::Stats],
        first_row: usize,
        bins: impl Iterator<Item = usize>,
    ) {
        bins.zip(first_row..).for_each(|(bin, row)| self.add_row(&mut histogram[bin], row));
    }

    /// Whether a split satisfies the [`ChildConstraints`]. `_direction` treats `_stats` as the left
    /// child.
    fn satisfies_constraints(
        &self,
        _stats: &Self::Stats,
        _direction: Option<MonotonicDirection>,
    ) -> bool {
        true
    }

    /// Returns the score of a split that has rows on both sides.
    fn compute_score(&self, stats: &Self::Stats) -> f64;

    /// A cheap filter that is true for every split whose score is at least `min_score`.
    fn may_reach(&self, stats: &Self::Stats, min_score: f64) -> bool;

    /// Adds `block` to `stats`, and returns an upper bound on the score of every split at the start
    /// of `block` or inside it. A bound that is below `min_score` need not be tight.
    fn add_block_with_bound(&self, stats: &mut Self::Stats, block: &[Entry], min_score: f64)
    -> f64;

    /// Returns a score that no split exceeds. The search ends when a split reaches it.
    fn score_upper_bound(&self) -> f64;

    /// Converts `score` to the decrease in impurity times weight.
    fn compute_impurity_decrease(&self, score: f64) -> f64;

    /// Returns the number of category orderings that are worth searching.
    fn ordering_count(&self) -> usize;

    /// Whether the best subset of categories is always a prefix of the only ordering.
    fn is_ordering_exact(&self) -> bool {
        self.ordering_count() == 1
    }

    /// Returns the sort key of a category with `stats`, in the ordering with index `ordering`.
    fn category_sort_key(&self, stats: &Self::Stats, ordering: usize) -> f64;
}

/// The loop is unrolled manually, because the compiler does not unroll one with a bounds check.
#[inline(always)]
fn for_each_row(entries: &[Entry], mut visit: impl FnMut(usize)) {
    let (chunks, remainder) = entries.as_chunks::<8>();
    for chunk in chunks {
        for &entry in chunk {
            visit(get_row(entry));
        }
    }
    for &entry in remainder {
        visit(get_row(entry));
    }
}

/// Returns `|sum * total_weight - total_sum * weight|`. It is rounded only once, so equivalent
/// splits get equal scores.
#[inline]
fn compute_exact_deviation(sum: i64, weight: i64, total_sum: i64, total_weight: i64) -> f64 {
    let observed = i128::from(sum) * i128::from(total_weight);
    let expected = i128::from(total_sum) * i128::from(weight);
    let deviation = (observed - expected).unsigned_abs();
    // The halves are converted separately, because `u128 as f64` is a library call.
    let high = (deviation >> 48) as i64;
    let low = (deviation & ((1 << 48) - 1)) as i64;
    high as f64 * (1_u64 << 48) as f64 + low as f64
}
