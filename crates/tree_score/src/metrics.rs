//! Classification and regression metrics, with scikit-learn's definitions.

use std::borrow::Cow;

use rayon::prelude::*;
use tree_model::{DecisionRule, Metric, Target, Task};

use crate::labeled_prediction::{LabeledPrediction, PredictionRecord, loss_to_score, square};

/// The metrics of one class against the rest. A ratio whose denominator is 0 is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassScores {
    /// The fraction of the predictions of this class that are correct.
    pub precision: f64,
    /// The fraction of the rows of this class that are predicted correctly.
    pub recall: f64,
    /// The harmonic mean of `precision` and `recall`.
    pub f1: f64,
    /// The total weight of the rows of this class.
    pub support: f64,
    /// The total weight of the rows for which this class is predicted.
    pub predicted: f64,
}

/// The weighted counts from which [`ClassScores`] are computed.
#[derive(Clone, Copy, Default)]
struct ClassCounts {
    true_positives: f64,
    support: f64,
    predicted: f64,
}

impl ClassCounts {
    fn to_scores(self) -> ClassScores {
        let Self { true_positives, support, predicted } = self;
        let divide_by =
            |total: f64| if true_positives > 0.0 { true_positives / total } else { 0.0 };
        ClassScores {
            precision: divide_by(predicted),
            recall: divide_by(support),
            f1: 2.0 * divide_by(support + predicted),
            support,
            predicted,
        }
    }
}

/// The weighted counts of the rows whose probability of one class is at or above a threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RocPoint {
    /// The total weight of those rows that belong to another class.
    pub false_positives: f64,
    /// The total weight of those rows that belong to the class.
    pub true_positives: f64,
}

/// A model's predictions for labeled rows, from which any metric can be computed.
#[derive(Clone, Debug)]
pub struct Evaluation<'a> {
    /// The target of the model.
    pub target: &'a Target,
    /// A row-major matrix with `target.output_count()` columns, which `records` index.
    values: Cow<'a, [f64]>,
    records: Vec<PredictionRecord>,
}

impl<'a> Evaluation<'a> {
    /// Creates an evaluation. `values` is a row-major matrix with [`Target::output_count`] columns,
    /// and each of `records` must refer to one of its rows.
    #[doc(hidden)]
    pub fn new(
        target: &'a Target,
        values: impl Into<Cow<'a, [f64]>>,
        records: Vec<PredictionRecord>,
    ) -> Self {
        Self { target, values: values.into(), records }
    }

    /// The prediction and the label of each row.
    pub fn labeled_predictions(&self) -> impl ExactSizeIterator<Item = LabeledPrediction<'_>> {
        let output_count = self.target.output_count();
        self.records.iter().map(move |record| LabeledPrediction {
            values: &self.values[record.values as usize * output_count..][..output_count],
            class: record.class as usize,
            label: record.label,
            weight: record.weight,
        })
    }

    /// The accuracy of a classifier, or the RMSE of a regressor.
    pub fn default_score(&self) -> f64 {
        self.score(self.target.default_metric())
    }

    /// The [default score](Self::default_score) of a constant prediction: the most frequent class of
    /// these rows, or their mean.
    pub fn baseline(&self) -> f64 {
        if self.is_classification() {
            let supports = self.class_scores().into_iter().map(|scores| scores.support);
            return supports.fold(0.0, f64::max) / self.sum_weights();
        }
        let label_mean = self.compute_weighted_mean(|row| row.label);
        self.compute_weighted_mean(|row| square(row.label - label_mean)).sqrt()
    }

    /// The value of `metric`. It is NaN if the metric belongs to the other task, or is undefined for
    /// these rows, as ROC AUC is if they all have the same class.
    pub fn score(&self, metric: Metric) -> f64 {
        if metric.is_classification() != self.is_classification() {
            return f64::NAN;
        }
        match metric {
            Metric::BalancedAccuracy => {
                let present = self.class_scores().into_iter().filter(|scores| scores.support > 0.0);
                compute_mean(present.map(|scores| scores.recall))
            }
            Metric::Precision => self.average_class_scores(|scores| scores.precision),
            Metric::Recall => self.average_class_scores(|scores| scores.recall),
            Metric::F1 => self.average_class_scores(|scores| scores.f1),
            Metric::RocAuc => self.average_over_classes(|class| self.compute_roc_auc(class)),
            Metric::R2 => match self.baseline() {
                0.0 => f64::NAN,
                baseline_rmse => 1.0 - square(self.score(Metric::Rmse) / baseline_rmse),
            },
            _ => {
                let mean_loss = self.compute_weighted_mean(|row| {
                    row.loss(metric, &self.target.decision).unwrap_or(f64::NAN)
                });
                loss_to_score(metric, mean_loss)
            }
        }
    }

    /// The precision, recall and F1 score of each class. Empty for regression.
    pub fn class_scores(&self) -> Vec<ClassScores> {
        if !self.is_classification() {
            return Vec::new();
        }
        let mut counts = vec![ClassCounts::default(); self.target.class_count()];
        for row in self.labeled_predictions() {
            let true_class = row.label as usize;
            counts[true_class].true_positives += row.weight * f64::from(true_class == row.class);
            counts[true_class].support += row.weight;
            counts[row.class].predicted += row.weight;
        }
        counts.into_iter().map(ClassCounts::to_scores).collect()
    }

    /// The total row weights, indexed as `[true_class][predicted_class]`. Empty for regression.
    pub fn confusion_matrix(&self) -> Vec<Vec<f64>> {
        if !self.is_classification() {
            return Vec::new();
        }
        let class_count = self.target.class_count();
        let mut matrix = vec![vec![0.0; class_count]; class_count];
        for row in self.labeled_predictions() {
            matrix[row.label as usize][row.class] += row.weight;
        }
        matrix
    }

    /// The unnormalized ROC curve of `class` against the rest: one point for each distinct predicted
    /// probability, from the highest to the lowest. Empty if the model has no such class.
    pub fn roc_curve(&self, class: usize) -> Vec<RocPoint> {
        if class >= self.target.class_count() {
            return Vec::new();
        }
        // The rows of a single tree share the values of their leaves, so accumulating before sorting
        // leaves far fewer elements to sort. Adding 0 converts -0 to +0 for `total_cmp`.
        let value_rows = self.values.chunks(self.target.output_count());
        let mut groups: Vec<(f64, RocPoint)> =
            value_rows.map(|values| (values[class] + 0.0, RocPoint::default())).collect();
        for record in &self.records {
            let (_, counts) = &mut groups[record.values as usize];
            if record.label as usize == class {
                counts.true_positives += record.weight;
            } else {
                counts.false_positives += record.weight;
            }
        }
        groups.retain(|(_, counts)| *counts != RocPoint::default());
        groups.par_sort_by(|(left, _), (right, _)| right.total_cmp(left));

        let mut point = RocPoint::default();
        let mut curve = Vec::new();
        for ties in groups.chunk_by(|(left, _), (right, _)| left == right) {
            let counts = ties.iter().map(|(_, counts)| counts);
            point.false_positives += counts.clone().map(|tie| tie.false_positives).sum::<f64>();
            point.true_positives += counts.map(|tie| tie.true_positives).sum::<f64>();
            curve.push(point);
        }
        curve
    }

    /// Integrates the ROC curve by the trapezoidal rule. The result is the probability that a row of
    /// `class` ranks above a row of another class, with ties counted as one half.
    fn compute_roc_auc(&self, class: usize) -> Option<f64> {
        let mut area = 0.0;
        let mut previous = RocPoint::default();
        for point in self.roc_curve(class) {
            let height = f64::midpoint(previous.true_positives, point.true_positives);
            area += (point.false_positives - previous.false_positives) * height;
            previous = point;
        }
        let pair_weight = previous.false_positives * previous.true_positives;
        (pair_weight > 0.0).then(|| area / pair_weight)
    }

    /// Averages one field of [`ClassScores`] over the classes that occur as a label or a prediction.
    fn average_class_scores(&self, get_score: fn(&ClassScores) -> f64) -> f64 {
        let class_scores = self.class_scores();
        self.average_over_classes(|class| {
            let scores = &class_scores[class];
            (scores.support + scores.predicted > 0.0).then(|| get_score(scores))
        })
    }

    /// Returns the macro average of a per-class score or, for two classes, the score of the positive
    /// class. That is the class that has a decision threshold, and otherwise the second class.
    fn average_over_classes(&self, score_class: impl Fn(usize) -> Option<f64>) -> f64 {
        let classes = match (self.target.class_count(), &self.target.decision) {
            (2, &DecisionRule::Threshold { class, .. }) => class..class + 1,
            (2, _) => 1..2,
            (class_count, _) => 0..class_count,
        };
        compute_mean(classes.filter_map(score_class))
    }

    fn is_classification(&self) -> bool {
        self.target.task() == Task::Classification
    }

    fn sum_weights(&self) -> f64 {
        self.records.iter().map(|record| record.weight).sum()
    }

    fn compute_weighted_mean(&self, get_term: impl Fn(&LabeledPrediction) -> f64) -> f64 {
        let terms = self.labeled_predictions().map(|row| row.weight * get_term(&row));
        terms.sum::<f64>() / self.sum_weights()
    }
}

/// Returns the mean of `values`, or NaN if there are none.
fn compute_mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Computes ROC AUC by its definition, over all pairs of a positive and a negative row.
    fn compute_pairwise_auc(rows: &[LabeledPrediction]) -> f64 {
        let mut concordant_weight = 0.0;
        let mut total_weight = 0.0;
        for positive in rows.iter().filter(|row| row.label == 1.0) {
            for negative in rows.iter().filter(|row| row.label == 0.0) {
                let weight = positive.weight * negative.weight;
                let is_above = positive.values[1] > negative.values[1];
                let is_tied = positive.values[1] == negative.values[1];
                concordant_weight += weight * (f64::from(is_above) + 0.5 * f64::from(is_tied));
                total_weight += weight;
            }
        }
        concordant_weight / total_weight
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn roc_auc_matches_pairwise_definition(
            rows in prop::collection::vec((0..4_u32, any::<bool>(), 0..4_u32), 1..30),
        ) {
            let target = Target::classes("y", ["no", "yes"]);
            // Two of the four leaves have the same probabilities.
            let values = vec![0.75, 0.25, 0.5, 0.5, 0.75, 0.25, 0.0, 1.0];
            let records = rows.iter().map(|&(leaf, label, weight)| PredictionRecord {
                values: leaf,
                class: 0,
                label: label.into(),
                weight: weight.into(),
            });
            let evaluation = Evaluation::new(&target, values, records.collect());
            let actual = evaluation.score(Metric::RocAuc);
            let rows: Vec<_> = evaluation.labeled_predictions().collect();
            let expected = compute_pairwise_auc(&rows);
            prop_assert!(actual == expected || (actual.is_nan() && expected.is_nan()));
        }
    }
}
