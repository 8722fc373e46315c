//! The split rule of extremely randomized trees (Geurts et al. 2006): each feature proposes one
//! threshold, drawn uniformly between its smallest and its largest value in the node.

use tree_model::{Interval, Side};

use super::criterion::{SplitCriterion, reverse_direction};
use super::finder::SplitFinder;
use crate::random::Random;
use crate::storage::entry::{Entry, MISSING_RANK, count_present, get_rank};
use crate::storage::row_indexed::{GatherBuffers, RankSummary};
use crate::storage::{BinMapper, RankColumn, RankSplit};

/// Whether a feature has more than one value in a node. Missing counts as a value.
#[derive(PartialEq, Eq)]
pub(super) enum FeatureVariation {
    Constant,
    Varying,
}

struct RandomSplit {
    split: RankSplit,
    last_left_rank: u32,
    missing_side: Option<Side>,
}

impl<C: SplitCriterion> SplitFinder<'_, C> {
    /// Evaluates one random threshold of the current feature.
    pub(super) fn evaluate_random_threshold(
        &mut self,
        column: &RankColumn,
        bin_mapper: &BinMapper,
        rows: &[u32],
        buffers: &mut GatherBuffers,
        random: &mut Random,
    ) -> FeatureVariation {
        let evaluated = if column.as_sparse().is_some() {
            let entries = buffers.sort_rows(column, bin_mapper.most_frequent_rank, rows);
            entries.and_then(|entries| self.evaluate_sparse(entries, bin_mapper, random))
        } else {
            self.evaluate_dense(column, bin_mapper, rows, buffers, random)
        };
        evaluated.map_or(FeatureVariation::Constant, |()| FeatureVariation::Varying)
    }

    /// Returns `None` if the feature is constant.
    #[inline]
    fn evaluate_dense(
        &mut self,
        column: &RankColumn,
        bin_mapper: &BinMapper,
        rows: &[u32],
        buffers: &mut GatherBuffers,
        random: &mut Random,
    ) -> Option<()> {
        let summary = buffers.summarize_rows(column, rows)?;
        let split = draw_split(bin_mapper, summary, random)?;
        // The side that has no missing values is a single range of ranks.
        let side = if split.missing_side == Some(Side::Left) { Side::Right } else { Side::Left };
        let ranks = match side {
            Side::Left => Interval::new(summary.range.min, split.last_left_rank),
            Side::Right => Interval::new(split.last_left_rank + 1, summary.range.max),
        };
        let mut stats = self.criterion.empty_stats();
        self.criterion.add_entries(&mut stats, buffers.filter_gathered(ranks, rows.len()));
        self.record_random_split(split, &stats, side);
        Some(())
    }

    /// Uses the sorted `entries` of the rows that are not 0. Returns `None` if the feature is
    /// constant.
    fn evaluate_sparse(
        &mut self,
        entries: &[Entry],
        bin_mapper: &BinMapper,
        random: &mut Random,
    ) -> Option<()> {
        let (present, missing) = entries.split_at(count_present(entries));
        let zero_rank = bin_mapper.most_frequent_rank;
        let has_zeros = entries.len() < self.node.row_count;
        let ends = present.first().into_iter().chain(present.last());
        let ranks = ends.map(|&entry| get_rank(entry)).chain(has_zeros.then_some(zero_rank));
        let range = Interval::new(ranks.clone().min()?, ranks.max()?);
        let summary = RankSummary { range, has_missing: !missing.is_empty() };
        let split = draw_split(bin_mapper, summary, random)?;

        // The side that has no zeros has an entry for each of its rows.
        let left_count = present.partition_point(|&entry| get_rank(entry) <= split.last_left_rank);
        let side = if zero_rank <= split.last_left_rank { Side::Right } else { Side::Left };
        let side_entries = match side {
            Side::Left => &present[..left_count],
            Side::Right => &present[left_count..],
        };
        let mut stats = self.criterion.empty_stats();
        self.criterion.add_entries(&mut stats, side_entries);
        if split.missing_side == Some(side) {
            self.criterion.add_entries(&mut stats, missing);
        }
        self.record_random_split(split, &stats, side);
        Some(())
    }

    /// `stats` are those of the child on `side`.
    #[inline]
    fn record_random_split(&mut self, split: RandomSplit, stats: &C::Stats, side: Side) {
        let direction = match side {
            Side::Left => self.direction,
            Side::Right => reverse_direction(self.direction),
        };
        if let Some(score) = self.score_if_valid(stats, direction)
            && score > self.best_score
        {
            self.update_best(score, stats, split.split, split.missing_side);
        }
    }
}

/// Returns `None` if the feature is constant.
#[inline]
fn draw_split(
    bin_mapper: &BinMapper,
    summary: RankSummary,
    random: &mut Random,
) -> Option<RandomSplit> {
    let RankSummary { range, has_missing } = summary;
    if range.min < range.max {
        let threshold = bin_mapper.interpolate_threshold(range, random.next_f64());
        return Some(RandomSplit {
            split: RankSplit::Threshold(threshold),
            last_left_rank: threshold.last_left_rank,
            missing_side: has_missing.then(|| [Side::Left, Side::Right][random.next_index(2)]),
        });
    }
    has_missing.then_some(RandomSplit {
        split: RankSplit::Between { low: range.min, high: MISSING_RANK },
        last_left_rank: range.min,
        missing_side: Some(Side::Right),
    })
}
