//! Scores a model after a sparse column is permuted, for permutation importance.
//!
//! Only the rows that gain or lose a stored value are predicted again, so the cost is proportional to
//! the number of stored values.

use tree_data::{ColumnData, Dataset, Sparse};
use tree_model::{Metric, Model};

use crate::batch::{RowSource, TableSource};
use crate::error::Error;
use crate::labeled_prediction::{LabeledPrediction, PredictionRecord, loss_to_score};
use crate::metrics::Evaluation;

/// Scores a model on permutations of the sparse columns of one dataset.
pub struct SparsePermuter<'a> {
    model: &'a Model,
    source: TableSource<'a>,
    metric: Metric,
    /// The predictions before any permutation.
    original_rows: Vec<LabeledPrediction<'a>>,
    total_weight: f64,
    /// The weighted sum of the losses of `original_rows`, if `metric` is a function of it.
    total_loss: Option<f64>,
}

/// The prediction for a row whose value changed.
struct ChangedRow {
    row: usize,
    class: usize,
    values: Vec<f64>,
}

impl<'a> SparsePermuter<'a> {
    /// Creates a permuter. `evaluation` must be the evaluation of `model` on `data`.
    ///
    /// # Errors
    /// If the column of `data` for a feature is missing or has the wrong type.
    pub fn new(
        model: &'a Model,
        data: &'a Dataset,
        evaluation: &'a Evaluation,
        metric: Metric,
    ) -> Result<Self, Error> {
        let original_rows: Vec<LabeledPrediction> = evaluation.labeled_predictions().collect();
        let losses = original_rows.iter().map(|row| compute_weighted_loss(model, metric, row));
        Ok(Self {
            model,
            source: TableSource::new(&model.schema().features, data.features())?,
            metric,
            total_weight: original_rows.iter().map(|row| row.weight).sum(),
            total_loss: losses.sum(),
            original_rows,
        })
    }

    /// Returns the column of `feature`, if it is sparse.
    pub fn get_sparse_column(&self, feature: usize) -> Option<&'a Sparse> {
        match self.source.column(feature) {
            ColumnData::Sparse(sparse) => Some(sparse),
            _ => None,
        }
    }

    /// Returns the score after the stored values of `column`, which must be the column of `feature`,
    /// move to the distinct rows `destinations`.
    pub fn score_permuted(&self, feature: usize, column: &Sparse, destinations: &[u32]) -> f64 {
        let moved = destinations.iter().copied().zip(column.values.iter().copied());
        let cleared = column.row_indices.iter().map(|&row| (row, 0.0));
        let mut changes: Vec<(u32, f32)> = moved.chain(cleared).collect();
        // The sort is stable, so a row that receives a value is not cleared.
        changes.sort_by_key(|&(row, _)| row);
        changes.dedup_by_key(|&mut (row, _)| row);
        let changed_rows = changes
            .into_iter()
            .map(|(row, value)| self.predict_row(row as usize, feature, value.into()));
        let Some(total_loss) = self.total_loss else { return self.rescore_all(changed_rows) };
        let increase: f64 = changed_rows.map(|row| self.compute_loss_increase(&row)).sum();
        loss_to_score(self.metric, (total_loss + increase).max(0.0) / self.total_weight)
    }

    fn compute_loss_increase(&self, changed: &ChangedRow) -> f64 {
        let compute_loss = |row: &LabeledPrediction| {
            compute_weighted_loss(self.model, self.metric, row).unwrap_or(f64::NAN)
        };
        let original = self.original_rows[changed.row];
        let permuted =
            LabeledPrediction { values: &changed.values, class: changed.class, ..original };
        compute_loss(&permuted) - compute_loss(&original)
    }

    /// Predicts `row` with `value` for `feature`. This follows [`Model::predict_raw`], which would
    /// need the dense row.
    fn predict_row(&self, row: usize, feature: usize, value: f64) -> ChangedRow {
        let get_value =
            |index: usize| if index == feature { value } else { self.source.get_value(row, index) };
        let model = self.model;
        let schema = model.schema();
        let mut raw_scores = model.base_scores();
        for (tree_index, tree) in model.trees().iter().enumerate() {
            let leaf = tree.find_leaf_with(&schema.features, get_value);
            let scores = &mut raw_scores[model.score_range(tree_index)];
            for (score, leaf_value) in scores.iter_mut().zip(model.node_values(tree_index, leaf)) {
                *score = schema.target.precision.round(*score + leaf_value);
            }
        }
        let class = model.scores_to_class(&raw_scores).unwrap_or(0);
        ChangedRow { row, class, values: model.scores_to_values(&raw_scores) }
    }

    /// Computes a metric that is not a sum over rows. `changed_rows` must be sorted by row.
    fn rescore_all(&self, changed_rows: impl Iterator<Item = ChangedRow>) -> f64 {
        let mut changed_rows = changed_rows.peekable();
        let mut values = Vec::new();
        let mut records = Vec::with_capacity(self.original_rows.len());
        for (row, original) in self.original_rows.iter().enumerate() {
            let changed = changed_rows.next_if(|changed| changed.row == row);
            let row_values = changed.as_ref().map_or(original.values, |changed| &changed.values);
            values.extend_from_slice(row_values);
            records.push(PredictionRecord {
                values: row as u32,
                class: changed.map_or(original.class, |changed| changed.class) as u32,
                label: original.label,
                weight: original.weight,
            });
        }
        Evaluation::new(&self.model.schema().target, values, records).score(self.metric)
    }
}

fn compute_weighted_loss(model: &Model, metric: Metric, row: &LabeledPrediction) -> Option<f64> {
    Some(row.weight * row.loss(metric, &model.schema().target.decision)?)
}
