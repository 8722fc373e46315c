//! Candidate splits, and the rules that select the best one.

use tree_model::Side;

use super::criterion::SplitCriterion;
use crate::storage::{PartitionRule, RankSplit};

/// A split of one node, with its score.
pub(crate) struct SplitCandidate {
    pub feature: u32,
    pub split: RankSplit,
    /// `None` if no row of the node has a missing value.
    pub missing_side: Option<Side>,
    pub(super) score: f64,
    /// The position of the feature among those that were searched.
    pub(super) search_order: u32,
    /// The fraction of the node's weight on one side. Only the gain ratio needs it.
    pub(super) weight_fraction: Option<f64>,
}

impl SplitCandidate {
    /// Returns the rule for the node's training rows.
    #[inline]
    pub fn to_partition_rule(&self) -> PartitionRule<'_> {
        let missing_side = self.missing_side.unwrap_or(Side::Right);
        PartitionRule { feature: self.feature, split: &self.split, missing_side }
    }

    /// Ties go to the feature that was searched first, then to the lowest threshold, and then to
    /// the split that sends missing values right.
    pub(super) fn is_better_than(&self, other: &Self) -> bool {
        let get_tie_breaker = |candidate: &Self| {
            let low = if let RankSplit::Between { low, .. } = candidate.split { low } else { 0 };
            (candidate.search_order, low, candidate.missing_side == Some(Side::Left))
        };
        self.score > other.score
            || (self.score == other.score && get_tie_breaker(self) < get_tie_breaker(other))
    }
}

/// The result of a split search.
pub(crate) struct BestSplit {
    pub candidate: SplitCandidate,
    /// The decrease in impurity times weight.
    pub impurity_decrease: f64,
}

impl BestSplit {
    #[inline]
    pub(super) fn new(candidate: SplitCandidate, criterion: &impl SplitCriterion) -> Self {
        // Adding 0.0 converts -0.0 to 0.0.
        let impurity_decrease = criterion.compute_impurity_decrease(candidate.score).max(0.0) + 0.0;
        Self { candidate, impurity_decrease }
    }

    /// Returns the information gain divided by the entropy of the split itself.
    fn compute_gain_ratio(&self) -> Option<f64> {
        let fraction = self.candidate.weight_fraction?;
        let compute_term = |fraction: f64| -fraction * libm::log2(fraction);
        Some(self.impurity_decrease / (compute_term(fraction) + compute_term(1.0 - fraction)))
    }
}

/// Returns the best of `candidates`. For the gain ratio, they must be the best split of each
/// feature.
pub(super) fn select_best_split(
    candidates: Vec<SplitCandidate>,
    uses_gain_ratio: bool,
    criterion: &impl SplitCriterion,
) -> Option<BestSplit> {
    let to_best_split = |candidate| BestSplit::new(candidate, criterion);
    if uses_gain_ratio {
        return select_by_gain_ratio(candidates.into_iter().map(to_best_split).collect());
    }
    let select =
        |best, other: SplitCandidate| if other.is_better_than(&best) { other } else { best };
    candidates.into_iter().reduce(select).map(to_best_split)
}

/// Applies the rule of C4.5 (Quinlan 1993). The ratio alone favors very unbalanced splits, so only
/// splits whose gain is at least the mean are eligible.
fn select_by_gain_ratio(splits: Vec<BestSplit>) -> Option<BestSplit> {
    let total_gain: f64 = splits.iter().map(|split| split.impurity_decrease).sum();
    let mean_gain = total_gain / splits.len() as f64;
    let mut best = None;
    for split in splits {
        if split.impurity_decrease * (1.0 + 1e-9) >= mean_gain
            && let Some(ratio) = split.compute_gain_ratio()
            && best.as_ref().is_none_or(|&(best_ratio, _)| ratio > best_ratio * (1.0 + 1e-12))
        {
            best = Some((ratio, split));
        }
    }
    best.map(|(_, split)| split)
}
