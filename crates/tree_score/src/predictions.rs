//! The predictions for a batch of rows.

use ndarray::{Array2, ArrayViewMut2};
use tree_data::Dataset;
use tree_model::{Metric, Model, Task};

use crate::batch::{Outputs, RowSource};
use crate::error::{Error, check_task};
use crate::labeled_prediction::PredictionRecord;
use crate::labels::{DatasetLabels, Label, encode_labels};
use crate::metrics::Evaluation;
use crate::prediction::Prediction;

/// A model's predictions for the rows of an array or a table.
///
/// ```
/// use tree_score::Predict;
///
/// let model = tree_model::Model::load("../../examples/models/penguins.json")?;
/// let x = ndarray::array![[0.0, 47.5, 15.0, 218.0, f64::NAN, f64::NAN]];
/// let predictions = model.predict(&x)?;
/// assert_eq!(predictions.classes(), [2]);
/// assert_eq!(predictions.class_names()?, ["Gentoo"]);
/// assert_eq!(predictions.values(), ndarray::array![[0.0, 0.0, 1.0]]);
/// assert!(predictions.regression_values().is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Predictions<'a> {
    model: &'a Model,
    row_count: usize,
    /// The node index of each row's leaf. Empty for an ensemble.
    leaves: Vec<u32>,
    /// A row-major matrix. Empty for a single tree, whose rows use the values of their leaves.
    raw_scores: Vec<f64>,
    /// A row-major matrix. Empty for a single tree, like `raw_scores`.
    values: Vec<f64>,
    /// Empty for regression.
    classes: Vec<usize>,
}

impl<'a> Predictions<'a> {
    /// Allocates the predictions for the rows of `source`, and calls `write_outputs` to fill them.
    pub(crate) fn new(
        model: &'a Model,
        source: &impl RowSource,
        write_outputs: impl FnOnce(Outputs<f64>),
    ) -> Self {
        let row_count = source.row_count();
        let target = &model.schema().target;
        let mut leaves = Vec::new();
        let mut raw_scores = Vec::new();
        let mut values = Vec::new();
        let mut classes = Vec::new();
        let mut outputs = Outputs::default();
        if model.aggregation().is_some() {
            outputs.raw_scores = allocate_matrix(&mut raw_scores, row_count, model.score_count());
            outputs.values = allocate_matrix(&mut values, row_count, target.output_count());
        } else {
            leaves = vec![0; row_count];
            outputs.leaves = Some(&mut leaves);
        }
        if target.task() == Task::Classification {
            classes = vec![0; row_count];
            outputs.classes = Some(&mut classes);
        }
        write_outputs(outputs);
        Self { model, row_count, leaves, raw_scores, values, classes }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.row_count
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.row_count == 0
    }

    /// The predicted class or value of `row`, or `None` if `row` is out of bounds.
    pub fn get(&self, row: usize) -> Option<Prediction<'a>> {
        (row < self.row_count).then(|| self.get_prediction(row))
    }

    /// The predicted class or value of each row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Prediction<'a>> {
        (0..self.row_count).map(|row| self.get_prediction(row))
    }

    /// The predicted class of each row, as an index into the model's classes. Empty for a regression.
    pub fn classes(&self) -> &[usize] {
        &self.classes
    }

    /// The name of the predicted class of each row.
    ///
    /// # Errors
    /// [`Error::UnsupportedMethod`] if the model is not a classifier.
    pub fn class_names(&self) -> Result<Vec<&'a str>, Error> {
        check_task(self.model, Task::Classification, "class_names")?;
        Ok(self.iter().filter_map(Prediction::class_name).collect())
    }

    /// The predicted value of each row.
    ///
    /// # Errors
    /// [`Error::UnsupportedMethod`] if the model is not a regressor.
    pub fn regression_values(&self) -> Result<Vec<f64>, Error> {
        check_task(self.model, Task::Regression, "regression_values")?;
        Ok(self.rows().map(|values| values[0]).collect())
    }

    /// The node index of each row's leaf, for a single tree. Empty for an ensemble.
    pub fn leaves(&self) -> &[u32] {
        &self.leaves
    }

    /// The rows of [`Predictions::values`], without a copy.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        let output_count = self.model.schema().target.output_count();
        (0..self.row_count).map(move |row| self.get_row(&self.values, output_count, row))
    }

    /// A rows × classes array of probabilities, or a rows × 1 array of regression values.
    pub fn values(&self) -> Array2<f64> {
        self.to_array(&self.values, self.model.schema().target.output_count())
    }

    /// A rows × [`Model::score_count`] array of the scores before the link function. For a single
    /// tree, they equal [`Predictions::values`].
    pub fn raw_scores(&self) -> Array2<f64> {
        self.to_array(&self.raw_scores, self.model.score_count())
    }

    /// Computes `metric` against the true class or value of each row. The result is NaN if the metric
    /// is undefined for these rows, as ROC AUC is if they all have the same class.
    ///
    /// # Errors
    /// [`Error::UnsupportedMetric`] if `metric` belongs to the other task, and the errors of
    /// [`Predictions::evaluate_labels`].
    pub fn score(
        &self,
        labels: impl IntoIterator<Item: Label>,
        metric: Metric,
    ) -> Result<f64, Error> {
        compute_score(&self.evaluate_labels(labels)?, metric)
    }

    /// Pairs the predictions with the true class or value of each row, for any number of metrics.
    ///
    /// # Errors
    /// If the number of `labels` is not the number of rows, or a label is not one of a classifier's
    /// classes, or not a finite number for a regressor.
    pub fn evaluate_labels(
        &self,
        labels: impl IntoIterator<Item: Label>,
    ) -> Result<Evaluation<'a>, Error> {
        let labels = encode_labels(&self.model.schema().target, labels)?;
        self.check_label_count(labels.len())?;
        Ok(self.create_evaluation(|row| labels[row], |_| 1.0))
    }

    /// Pairs the predictions with the labels and weights of `data`, which must have the same rows.
    ///
    /// # Errors
    /// If the row counts differ, the labels are for the other task, or a label is not one of the
    /// model's classes.
    pub fn evaluate(&self, data: &Dataset) -> Result<Evaluation<'a>, Error> {
        self.check_label_count(data.row_count())?;
        let labels = DatasetLabels::new(&self.model.schema().target, data.labels())?;
        Ok(self.create_evaluation(|row| labels.get_label(row), |row| data.weight(row)))
    }

    fn check_label_count(&self, label_count: usize) -> Result<(), Error> {
        if label_count == self.row_count {
            return Ok(());
        }
        Err(Error::LabelCount { actual: label_count, expected: self.row_count })
    }

    fn create_evaluation(
        &self,
        get_label: impl Fn(usize) -> f64,
        get_weight: impl Fn(usize) -> f64,
    ) -> Evaluation<'a> {
        let create_record = |row: usize| PredictionRecord {
            values: self.leaves.get(row).copied().unwrap_or(row as u32),
            class: self.classes.get(row).map_or(0, |&class| class as u32),
            label: get_label(row),
            weight: get_weight(row),
        };
        let records = (0..self.row_count).map(create_record).collect();
        let target = &self.model.schema().target;
        match self.model.aggregation() {
            Some(_) => Evaluation::new(target, self.values.clone(), records),
            None => Evaluation::new(target, &self.model.tree().values, records),
        }
    }

    fn get_prediction(&self, row: usize) -> Prediction<'a> {
        let values = self.get_row(&self.values, self.model.schema().target.output_count(), row);
        Prediction::new(self.model, self.classes.get(row).copied(), values)
    }

    /// Returns a row of an ensemble's `matrix`, or the values of the row's leaf in a single tree.
    #[inline]
    fn get_row<'s>(&'s self, matrix: &'s [f64], column_count: usize, row: usize) -> &'s [f64] {
        match self.leaves.get(row) {
            Some(&leaf) => self.model.node_values(0, leaf as usize),
            None => &matrix[row * column_count..][..column_count],
        }
    }

    fn to_array(&self, matrix: &[f64], column_count: usize) -> Array2<f64> {
        let mut elements = Vec::with_capacity(self.row_count * column_count);
        for row in 0..self.row_count {
            elements.extend(self.get_row(matrix, column_count, row).iter().copied());
        }
        Array2::from_shape_vec((self.row_count, column_count), elements).unwrap_or_default()
    }
}

/// Like [`Evaluation::score`], but a metric of the other task is an error.
pub(crate) fn compute_score(evaluation: &Evaluation, metric: Metric) -> Result<f64, Error> {
    let task = evaluation.target.task();
    if metric.is_classification() != (task == Task::Classification) {
        return Err(Error::UnsupportedMetric { metric, task });
    }
    Ok(evaluation.score(metric))
}

/// Replaces `storage` with a zeroed row-major matrix, and returns a view of it.
fn allocate_matrix(
    storage: &mut Vec<f64>,
    row_count: usize,
    column_count: usize,
) -> Option<ArrayViewMut2<'_, f64>> {
    *storage = vec![0.0; row_count * column_count];
    ArrayViewMut2::from_shape((row_count, column_count), storage).ok()
}
