//! A split in terms of ranks, and its conversion to a condition on feature values.

use tree_model::{Side, SplitCondition};

use super::entry::MISSING_RANK;
use super::ranking::{BinMapper, Threshold};

/// The ranks of one feature that go to the left child.
pub(crate) enum RankSplit {
    /// Ranks up to `low` go left, and `high` is the next rank that occurs in the node. If `high` is
    /// [`MISSING_RANK`], all values that are present go left.
    Between { low: u32, high: u32 },
    /// The ranks of the values up to a given threshold go left.
    Threshold(Threshold),
    /// These category codes, in ascending order, go left.
    Subset(Box<[u32]>),
}

impl RankSplit {
    /// Converts the split to the condition that a model stores.
    #[inline]
    pub fn into_condition(self, bin_mapper: &BinMapper) -> SplitCondition {
        match self {
            Self::Between { low, high } => {
                SplitCondition::LessEqual(bin_mapper.compute_midpoint(low, high))
            }
            Self::Threshold(threshold) => SplitCondition::LessEqual(threshold.value),
            Self::Subset(codes) => SplitCondition::InSet(codes),
        }
    }

    /// Assigns a side to the ranks between `low` and `high`, which no training row of the node has.
    /// The result partitions out-of-bag rows exactly as its condition does.
    #[inline]
    pub fn align_to_rank_boundary(self, bin_mapper: &BinMapper) -> Self {
        match self {
            Self::Between { low, high } if high != MISSING_RANK => {
                let midpoint = bin_mapper.compute_midpoint(low, high);
                Self::Threshold(bin_mapper.align_threshold(low, high, midpoint))
            }
            other => other,
        }
    }
}

/// Everything that is needed to assign the rows of a node to its children.
#[derive(Clone, Copy)]
pub(crate) struct PartitionRule<'a> {
    pub feature: u32,
    pub split: &'a RankSplit,
    pub missing_side: Side,
}

impl PartitionRule<'_> {
    /// Whether a row with `rank` goes to the right child.
    #[inline]
    pub fn goes_right(&self, rank: u32) -> bool {
        match self.split {
            _ if rank == MISSING_RANK => self.missing_side == Side::Right,
            RankSplit::Between { low, .. } => rank > *low,
            RankSplit::Threshold(threshold) => rank > threshold.last_left_rank,
            RankSplit::Subset(codes) => codes.binary_search(&rank).is_err(),
        }
    }
}

/// Returns the side for missing values if no training row of the node is missing: the larger child,
/// or the right one on a tie. CART compares weights, and boosting compares row counts.
#[inline]
pub(crate) fn select_majority_side<T: PartialOrd>([left_size, right_size]: [T; 2]) -> Side {
    if left_size > right_size { Side::Left } else { Side::Right }
}
