//! Fits and scores one whole model for each fold.

use tree_config::OptionValue;
use tree_data::Dataset;
use tree_model::{Model, ValidationResult};

use super::folds::{DEFAULT_MODEL_FOLD_COUNT, Folds, TrainTestSplit};
use crate::Error;
use crate::config::{CvStrategy, ResolvedParams};
use crate::scoring::{ImbalanceEvaluator, LossSums, MetricEvaluator};

/// Some of a data set's folds. On large data, fewer than all give a precise enough score.
pub(crate) struct FoldRunner {
    pub folds: Folds,
    /// The index of the first fold that is used.
    pub first_index: usize,
}

/// The score and the mean size of the folds' models.
pub(crate) struct FoldResults {
    pub validation: ValidationResult,
    pub mean_tree_count: f64,
    pub mean_leaf_count: f64,
}

impl FoldRunner {
    /// Selects the folds, and then is as [`FoldRunner::from_folds`]; `None` if there is only one row.
    pub fn new(
        params: &ResolvedParams,
        data: &Dataset,
        max_fold_count: usize,
    ) -> Result<Option<Self>, Error> {
        let fold_count = params.cart.folds.unwrap_or(DEFAULT_MODEL_FOLD_COUNT);
        let folds = Folds::select(data, fold_count, params)?;
        Ok(folds.map(|folds| Self::from_folds(folds, params, max_fold_count)))
    }

    /// Unless `params` set the number of folds, only the last `max_fold_count` are used.
    pub fn from_folds(folds: Folds, params: &ResolvedParams, max_fold_count: usize) -> Self {
        let first_index = folds.count.saturating_sub(params.cart.folds.unwrap_or(max_fold_count));
        Self { folds, first_index }
    }

    /// Returns the approximate number of training rows over the folds that are used.
    pub fn count_training_rows(&self) -> usize {
        self.folds.count_training_rows() / self.folds.count * (self.folds.count - self.first_index)
    }

    /// Copies the rows of each fold out of `data`, one fold at a time.
    pub fn iter_splits(
        &self,
        data: &Dataset,
    ) -> impl Iterator<Item = Result<TrainTestSplit, Error>> {
        (self.first_index..self.folds.count).map(move |index| self.folds.split_dataset(index, data))
    }

    /// Scores the model that `fit` returns for each fold.
    pub fn run(
        &self,
        params: &ResolvedParams,
        data: &Dataset,
        fit: impl Fn(&TrainTestSplit) -> Result<Model, Error>,
    ) -> Result<FoldResults, Error> {
        let evaluator = MetricEvaluator::new(params.metric, data, params);
        let imbalance = ImbalanceEvaluator::new(data, params);
        let mut losses = Vec::new();
        let mut imbalance_losses = Vec::new();
        let mut tree_count = 0;
        let mut leaf_count = 0;
        for split in self.iter_splits(data) {
            let split = split?;
            let model = fit(&split)?;
            let evaluation = tree_score::evaluate(&model, &split.test)?;
            losses.push(evaluator.sum_losses(&evaluation));
            imbalance_losses.extend(imbalance.iter().map(|it| it.compute_losses(&evaluation)));
            tree_count += model.trees().len();
            leaf_count += model.leaf_count();
        }
        let mut validation = self.summarize(&evaluator, &losses);
        if let Some(imbalance) = imbalance {
            imbalance.record(&imbalance_losses, &mut validation);
        }
        Ok(FoldResults {
            validation,
            mean_tree_count: tree_count as f64 / losses.len() as f64,
            mean_leaf_count: leaf_count as f64 / losses.len() as f64,
        })
    }

    /// Pools the `losses` of the folds that are used.
    pub fn summarize(&self, evaluator: &MetricEvaluator, losses: &[LossSums]) -> ValidationResult {
        let loss = evaluator.pool_folds(losses.iter().copied(), self.folds.are_shuffled());
        let strategy = match &self.folds.strategy {
            CvStrategy::Random if self.first_index > 0 => {
                &CvStrategy::HoldOut(losses.len() as f64 / self.folds.count as f64)
            }
            strategy => strategy,
        };
        ValidationResult::new(strategy.to_text(), losses.len(), evaluator.to_score(loss))
    }
}
