//! Cross-validation for a search that builds its own models, as a flash budget does.

use std::borrow::Cow;

use tree_data::Dataset;
use tree_model::{Metric, Model, TrainingMetadata, ValidationResult};

use super::fold_runner::FoldRunner;
use super::folds::TrainTestSplit;
use crate::Error;
use crate::config::{Cart, ResolvedParams};
use crate::preprocess::{drop_zero_weight_rows, make_samples};
use crate::scoring::{
    ImbalanceEvaluator, ImbalanceLosses, LossSums, MetricEvaluator, TrainingScores, make_metadata,
};

/// The number of shuffled folds is limited so that they hold about this many rows in all.
const TOTAL_FOLD_ROWS: usize = 45_000;

/// Scores any model with the folds, metric and class weights of a [`Cart`].
///
/// ```
/// # use tree_data::{Dataset, Labels, Table};
/// # let x = ndarray::Array2::from_shape_fn((100, 1), |(row, _)| (row * 37 % 100) as f32);
/// # let data = Dataset::new(Table::from_array(x.view())?, "y", Labels::classes(x.iter().map(|&x| x < 40.0)))?;
/// let cart = tree_train::Cart::new();
/// let validator = tree_train::CrossValidator::new(&cart, &data)?;
/// let mut losses = Vec::new();
/// for split in validator.make_splits()? {
///     losses.push(validator.evaluate_fold(&cart.fit(&split.train)?, &split.test)?);
/// }
/// assert!(validator.summarize(&losses).score > 0.95);
/// # Ok::<(), tree_train::Error>(())
/// ```
pub struct CrossValidator<'a> {
    data: Cow<'a, Dataset>,
    params: ResolvedParams,
    runner: FoldRunner,
    evaluator: MetricEvaluator,
    imbalance: Option<ImbalanceEvaluator>,
}

/// The loss of a model on one fold.
#[derive(Clone, Copy)]
pub struct FoldLoss {
    loss: LossSums,
    imbalance: Option<ImbalanceLosses>,
}

impl<'a> CrossValidator<'a> {
    /// Assigns the rows of `data` to folds.
    ///
    /// # Errors
    /// If `cart` is invalid for `data`, or there is only one row.
    pub fn new(cart: &Cart, data: &'a Dataset) -> Result<Self, Error> {
        let params = cart.resolve(data)?;
        let data = drop_zero_weight_rows(data, &params)?;
        let max_fold_count = (TOTAL_FOLD_ROWS / data.row_count()).max(1);
        let mut runner =
            FoldRunner::new(&params, &data, max_fold_count)?.ok_or(Error::from_single_row())?;
        // Groups and blocks differ from each other, so one fold is noisy however many rows it has.
        if !runner.folds.are_shuffled() {
            runner.first_index = 0;
        }
        let evaluator = MetricEvaluator::new(params.metric, &data, &params);
        // A search scores hundreds of models, and multiclass ROC AUC sorts the rows once for each class.
        let imbalance =
            ImbalanceEvaluator::new(&data, &params).filter(|_| params.target.class_count() == 2);
        Ok(Self { data, params, runner, evaluator, imbalance })
    }

    /// The rows whose weight is not 0.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// The metric of the scores.
    pub fn metric(&self) -> Metric {
        self.params.metric
    }

    /// Copies the rows of each fold.
    ///
    /// # Errors
    /// If a fold has no weight.
    pub fn make_splits(&self) -> Result<Vec<TrainTestSplit>, Error> {
        self.runner.iter_splits(&self.data).collect()
    }

    /// Returns the training weight of each row of `data`, including its class weight.
    pub fn compute_weights(&self, data: &Dataset) -> Vec<f64> {
        let rows: Vec<usize> = (0..data.row_count()).collect();
        let samples = make_samples(data, &self.params, &rows, &[]);
        rows.into_iter().map(|row| samples.weight(row) as f64 * samples.weight_unit).collect()
    }

    /// Scores `model` on one fold's `held_out` rows.
    ///
    /// # Errors
    /// If the rows do not match the model.
    pub fn evaluate_fold(&self, model: &Model, held_out: &Dataset) -> Result<FoldLoss, Error> {
        let evaluation = tree_score::evaluate(model, held_out)?;
        Ok(FoldLoss {
            loss: self.evaluator.sum_losses(&evaluation),
            imbalance: self.imbalance.as_ref().map(|it| it.compute_losses(&evaluation)),
        })
    }

    /// Pools the losses of all folds.
    pub fn summarize(&self, folds: &[FoldLoss]) -> ValidationResult {
        let losses: Vec<_> = folds.iter().map(|fold| fold.loss).collect();
        let mut validation = self.runner.summarize(&self.evaluator, &losses);
        if let Some(imbalance) = &self.imbalance {
            let losses: Vec<_> = folds.iter().filter_map(|fold| fold.imbalance).collect();
            imbalance.record(&losses, &mut validation);
        }
        validation
    }

    /// Returns the training record of a `model` that was fitted to all the rows.
    ///
    /// # Errors
    /// If the rows do not match the model.
    pub fn make_metadata(
        &self,
        model: &Model,
        validation: ValidationResult,
    ) -> Result<TrainingMetadata, Error> {
        let scores = TrainingScores::evaluate(model, &self.data, &self.params)?;
        Ok(make_metadata(&self.params, self.data.row_count(), scores, Some(validation)))
    }
}
