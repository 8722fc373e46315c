//! The code size term of the TAO objective, in units of the size of one split.
//!
//! Generated code stores each distinct condition once, and in a wide schema it copies each used feature
//! once. The `n`th split that uses one of those pays `1 / n` of its cost, which favors reuse.

use super::editable_tree::{EditableTree, ROOT, SplitNode};
use super::split_candidates::CandidateSet;

/// The size of one distinct condition.
pub(super) const CONDITION_COST: f32 = 1.2;
/// The size of the code that copies one used feature into the row.
const FEATURE_COST: f32 = 3.0;

/// The state of the size penalty during one pass over all trees.
pub(super) struct SizePenalty {
    /// The loss that is equivalent to the size of one split.
    pub alpha: f32,
    /// The number of splits that the pass may still prune.
    pub prune_limit: usize,
    /// For each split that the pass has kept, the `alpha` above which it would have been pruned.
    pub critical_alphas: Vec<f32>,
    /// The number of splits that use each candidate.
    candidate_uses: Vec<u32>,
    /// The number of splits that use each column.
    column_uses: Vec<u32>,
    /// [`FEATURE_COST`], or 0 if the generated code copies unused features too.
    column_cost: f32,
}

impl SizePenalty {
    pub fn new(
        alpha: f32,
        prune_limit: usize,
        candidate_set: &CandidateSet,
        trees: &[EditableTree],
    ) -> Self {
        let mut penalty = Self {
            alpha,
            prune_limit,
            critical_alphas: Vec::new(),
            candidate_uses: vec![0; candidate_set.candidates.len()],
            column_uses: vec![0; candidate_set.columns.len()],
            column_cost: if candidate_set.is_wide { FEATURE_COST } else { 0.0 },
        };
        for split in trees.iter().flat_map(|tree| tree.iter_splits(ROOT)) {
            penalty.add_split(split);
        }
        penalty
    }

    pub fn add_split(&mut self, split: SplitNode) {
        self.candidate_uses[split.candidate as usize] += 1;
        self.column_uses[split.column as usize] += 1;
    }

    pub fn remove_split(&mut self, split: SplitNode) {
        self.candidate_uses[split.candidate as usize] -= 1;
        self.column_uses[split.column as usize] -= 1;
    }

    /// Returns what one more split would pay for its `candidate` and its `column`.
    #[inline]
    pub fn compute_shared_cost(&self, candidate: usize, column: usize) -> f32 {
        CONDITION_COST / (self.candidate_uses[candidate] + 1) as f32
            + self.column_cost / (self.column_uses[column] + 1) as f32
    }
}
