//! Grows one tree for each fold.

use rayon::prelude::*;

use super::folds::Folds;
use super::subtree_loss::HeldOutTree;
use crate::Error;
use crate::grow::TreeLearner;
use crate::preprocess::FeatureStorage;

/// The folds of one data set, whose features are sorted once for all of them.
#[derive(Clone, Copy)]
pub(crate) struct CrossValidation<'a> {
    pub learner: TreeLearner<'a>,
    pub storage: &'a FeatureStorage<'a>,
    pub folds: &'a Folds,
}

impl CrossValidation<'_> {
    /// Grows each fold's tree, and returns what `evaluate` computes from it and its held-out rows.
    pub fn map_folds<T: Send>(
        &self,
        evaluate: impl Fn(&HeldOutTree) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let run_fold = |fold_index: usize| {
            let rows = self.folds.split_rows(fold_index);
            let storage = self.storage.select(&rows.train, self.learner.data.row_count());
            let fitted = self.learner.grow(&rows.train, storage)?;
            Ok(evaluate(&HeldOutTree::new(&fitted, self.learner, rows.test)))
        };
        if self.storage.allows_parallel_folds() {
            (0..self.folds.count).into_par_iter().with_max_len(1).map(run_fold).collect()
        } else {
            (0..self.folds.count).map(run_fold).collect()
        }
    }
}
