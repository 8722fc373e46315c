//! Computes the prediction and impurity of a node from its labels, and supplies its split
//! criterion.

use tree_model::{Interval, NodeStats};

use super::classification_node::{ClassImpurity, ClassificationNode};
use super::regression_node::{RegressionImpurity, RegressionNode};
use super::training_tree::OutputValue;
use crate::Error;
use crate::config::Criterion;
use crate::split_search::criterion::{ChildConstraints, Entropy};
use crate::split_search::{BestSplit, SplitSearch};
use crate::storage::{NodeSamples, Samples};

enum LabelModel {
    Classification { class_count: usize, impurity: ClassImpurity },
    Regression(RegressionImpurity),
}

pub(super) struct NodeEvaluator {
    label_model: LabelModel,
    pub uses_gain_ratio: bool,
    /// See [`Samples::weight_unit`].
    weight_unit: f64,
    /// The factor of each class's weight under Breiman's altered priors, or empty without costs.
    /// The factors affect splits, and are divided out of predictions.
    altered_priors: Vec<f64>,
}

/// The results of [`NodeEvaluator::evaluate`] that the search of the same node reuses.
#[derive(Default)]
pub(super) struct NodeScratch {
    classification: ClassificationNode,
    regression: RegressionNode,
}

impl NodeEvaluator {
    /// `class_count` is ignored for a regression `criterion`.
    pub fn new(
        criterion: Criterion,
        class_count: usize,
        samples: &Samples,
        altered_priors: Vec<f64>,
    ) -> Self {
        let classify = |impurity| LabelModel::Classification { class_count, impurity };
        let label_model = match criterion {
            Criterion::Gini => classify(ClassImpurity::Gini),
            Criterion::Entropy | Criterion::GainRatio => {
                let total_weight = samples.total_weight();
                let max_table_weight =
                    if samples.has_small_integer_weights() { total_weight } else { 0 };
                classify(ClassImpurity::Entropy(Entropy::new(total_weight, max_table_weight)))
            }
            Criterion::SquaredError => LabelModel::Regression(RegressionImpurity::SquaredError),
            Criterion::AbsoluteError => LabelModel::Regression(RegressionImpurity::AbsoluteError),
            Criterion::Poisson => LabelModel::Regression(RegressionImpurity::Poisson),
        };
        let uses_gain_ratio = criterion == Criterion::GainRatio;
        Self { label_model, uses_gain_ratio, weight_unit: samples.weight_unit, altered_priors }
    }

    /// Returns `None` for regression.
    pub fn class_count(&self) -> Option<usize> {
        match self.label_model {
            LabelModel::Classification { class_count, .. } => Some(class_count),
            LabelModel::Regression(_) => None,
        }
    }

    /// Returns the statistics of a node, and appends its prediction to `values`. The prediction is
    /// clamped to `value_bounds`.
    pub fn evaluate(
        &self,
        samples: &NodeSamples,
        value_bounds: Interval<f64>,
        scratch: &mut NodeScratch,
        values: &mut Vec<OutputValue>,
    ) -> NodeStats {
        let weighted_impurity = self.compute_stats(samples, scratch);
        let value = self.get_constrained_value(scratch);
        let clamped = value.clamp(value_bounds.min, value_bounds.max);
        let mut weight = samples.total_weight as f64;
        if let LabelModel::Regression(_) = self.label_model {
            values.push(OutputValue { output: 0, value: clamped });
        } else {
            let start = values.len();
            if clamped == value {
                values.extend(scratch.classification.class_probabilities());
            } else {
                values.push(OutputValue { output: 0, value: 1.0 - clamped });
                values.push(OutputValue { output: 1, value: clamped });
            }
            if !self.altered_priors.is_empty() {
                weight *= self.remove_altered_priors(&mut values[start..]);
            }
        }
        NodeStats::new(weight * self.weight_unit, (weighted_impurity / weight).max(0.0))
    }

    /// Returns the value of `samples` to which monotonic constraints apply.
    pub fn compute_constrained_value(
        &self,
        samples: &NodeSamples,
        scratch: &mut NodeScratch,
    ) -> f64 {
        self.compute_stats(samples, scratch);
        self.get_constrained_value(scratch)
    }

    /// Runs `search` on the most recently evaluated node, which must not be pure.
    pub fn search(
        &self,
        samples: &NodeSamples,
        constraints: Option<ChildConstraints>,
        scratch: &mut NodeScratch,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        match &self.label_model {
            LabelModel::Classification { impurity, .. } => {
                scratch.classification.search(samples, impurity, constraints, search)
            }
            LabelModel::Regression(impurity) => {
                let has_integer_weights = self.weight_unit == 1.0;
                scratch.regression.search(
                    samples,
                    *impurity,
                    has_integer_weights,
                    constraints,
                    search,
                )
            }
        }
    }

    /// Returns the impurity of `samples` times their weight.
    #[inline]
    fn compute_stats(&self, samples: &NodeSamples, scratch: &mut NodeScratch) -> f64 {
        match &self.label_model {
            LabelModel::Classification { class_count, impurity } => {
                scratch.classification.compute_stats(samples, *class_count, impurity)
            }
            LabelModel::Regression(impurity) => {
                scratch.regression.compute_stats(samples, *impurity)
            }
        }
    }

    #[inline]
    fn get_constrained_value(&self, scratch: &NodeScratch) -> f64 {
        match self.label_model {
            LabelModel::Classification { .. } => scratch.classification.positive_probability(),
            LabelModel::Regression(_) => scratch.regression.value,
        }
    }

    /// Divides the altered priors out of `probabilities` and renormalizes them. Returns the ratio
    /// of the node's original weight to its altered weight.
    fn remove_altered_priors(&self, probabilities: &mut [OutputValue]) -> f64 {
        for class in probabilities.iter_mut() {
            class.value /= self.altered_priors[class.output as usize];
        }
        let total: f64 = probabilities.iter().map(|class| class.value).sum();
        for class in probabilities {
            class.value /= total;
        }
        total
    }
}
