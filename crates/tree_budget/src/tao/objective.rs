//! The per-row state of the loss, from which the effect of one more leaf on a row is computed.

use tree_model::DecisionRule;

use super::binned_data::BinnedData;
use super::fast_log::approximate_ln;
use super::leaf::{Leaf, TaoLoss};
use crate::budget::MAX_DENSE_CLASSES;

/// Keeps a row's odds finite and positive.
const MAX_ODDS: f64 = 1e150;
/// A sum of odds that shrinks below this fraction is recomputed, because updating it would lose precision.
const MIN_INCREMENTAL_RATIO: f64 = 1.0 / 256.0;

/// The loss of every row under the base scores and the leaves that are currently added.
pub(super) struct Objective<'a> {
    pub data: &'a BinnedData,
    pub loss: TaoLoss,
    pub decision: &'a DecisionRule,
    /// A row-major rows × outputs matrix, whose meaning depends on `loss`:
    ///
    /// - Log loss: the odds, `exp(score)`.
    /// - Misclassification: the expected cost of predicting the class. Empty if there are only hard labels.
    /// - Regression: the residual.
    state: Vec<f64>,
    /// For the log loss, the reciprocal of the sum of each row's odds.
    normalizers: Vec<f64>,
}

impl<'a> Objective<'a> {
    pub fn new(
        data: &'a BinnedData,
        loss: TaoLoss,
        base_scores: &[f32],
        decision: &'a DecisionRule,
    ) -> Self {
        let targets = &data.targets.values;
        let mut normalizers = Vec::new();
        let state = match loss {
            TaoLoss::Log => {
                let odds: Vec<f64> =
                    base_scores.iter().map(|&score| libm::exp(score.into())).collect();
                normalizers = vec![1.0 / odds.iter().sum::<f64>(); data.row_count()];
                odds.repeat(data.row_count())
            }
            TaoLoss::Misclassification if *decision == DecisionRule::Argmax => {
                targets.iter().map(|&probability| 1.0 - f64::from(probability)).collect()
            }
            TaoLoss::Misclassification => {
                let rows = targets.chunks(data.output_count);
                rows.flat_map(|row| compute_expected_costs(decision, row)).collect()
            }
            TaoLoss::Squared | TaoLoss::Absolute => {
                targets.iter().map(|target| f64::from(target - base_scores[0])).collect()
            }
        };
        Self { data, loss, decision, state, normalizers }
    }

    /// Adds `leaf` to the scores of `row`.
    #[inline]
    pub fn add_leaf(&mut self, row: u32, leaf: Leaf) {
        self.update_row(row, leaf, leaf.value, |odds, factor| odds * factor);
    }

    /// Reverses [`Self::add_leaf`].
    #[inline]
    pub fn remove_leaf(&mut self, row: u32, leaf: Leaf) {
        self.update_row(row, leaf, -leaf.value, |odds, factor| odds / factor);
    }

    #[inline]
    fn update_row(&mut self, row: u32, leaf: Leaf, delta: f32, scale: impl Fn(f64, f64) -> f64) {
        let row = row as usize;
        match self.loss {
            TaoLoss::Log => {
                let class_count = self.data.output_count;
                let odds = &mut self.state[row * class_count..][..class_count];
                let old_odds = odds[leaf.score_index as usize];
                let new_odds =
                    scale(old_odds, leaf.odds_factor().into()).clamp(1.0 / MAX_ODDS, MAX_ODDS);
                odds[leaf.score_index as usize] = new_odds;
                let normalizer = &mut self.normalizers[row];
                let ratio = 1.0 + (new_odds - old_odds) * *normalizer;
                *normalizer = if class_count > MAX_DENSE_CLASSES && ratio > MIN_INCREMENTAL_RATIO {
                    *normalizer / ratio
                } else {
                    1.0 / odds.iter().sum::<f64>()
                };
            }
            TaoLoss::Misclassification => {}
            TaoLoss::Squared | TaoLoss::Absolute => self.state[row] -= f64::from(delta),
        }
    }

    /// Multiplies the odds of every row by one factor for each class, for the log loss.
    pub fn scale_all_odds(&mut self, factors: &[f64]) {
        for (odds, normalizer) in self.state.chunks_mut(factors.len()).zip(&mut self.normalizers) {
            let mut total = 0.0;
            for (odds, factor) in odds.iter_mut().zip(factors) {
                *odds *= factor;
                total += *odds;
            }
            *normalizer = 1.0 / total;
        }
    }

    #[inline]
    pub fn get_weight(&self, row: u32) -> f32 {
        self.data.weights[row as usize]
    }

    /// Returns the residual of `row`, for a regression loss.
    #[inline]
    pub fn get_residual(&self, row: u32) -> f64 {
        self.state[row as usize]
    }

    /// Returns the probability of `class` for `row`, for the log loss.
    #[inline]
    pub fn get_probability(&self, row: u32, class: u32) -> f32 {
        (self.get_state(row, class) * self.normalizers[row as usize]) as f32
    }

    /// Returns the probability of every class for `row`, for the log loss.
    #[inline]
    pub fn iter_probabilities(&self, row: u32) -> impl Iterator<Item = f32> {
        let class_count = self.data.output_count;
        let normalizer = self.normalizers[row as usize];
        let odds = &self.state[row as usize * class_count..][..class_count];
        odds.iter().map(move |odds| (odds * normalizer) as f32)
    }

    /// Returns the expected cost of predicting `class` for `row`, for the misclassification loss.
    #[inline]
    pub fn get_cost(&self, row: u32, class: u32) -> f64 {
        if self.state.is_empty() {
            let label = self.data.targets.classes[row as usize];
            compute_cost(self.decision, label as usize, class as usize)
        } else {
            self.get_state(row, class)
        }
    }

    #[inline]
    fn get_state(&self, row: u32, output: u32) -> f64 {
        self.state[row as usize * self.data.output_count + output as usize]
    }

    /// Returns the weighted loss of `row` with the leaf `first` added, minus that with `second` added.
    #[inline]
    pub fn compute_loss_difference(&self, row: u32, first: Leaf, second: Leaf) -> f32 {
        let get_error = |leaf: Leaf| self.get_residual(row) as f32 - leaf.value;
        let get_cost = |leaf: Leaf| self.get_cost(row, leaf.score_index);
        let get_target = |leaf: Leaf| self.data.get_target(row, leaf.score_index);
        // The factor by which a leaf multiplies the denominator of the softmax.
        let get_denominator_ratio = |leaf: Leaf| {
            let probability = self.get_probability(row, leaf.score_index);
            (1.0 - probability) + probability * leaf.odds_factor()
        };
        let difference = match self.loss {
            TaoLoss::Squared => {
                (get_error(first) * get_error(first) - get_error(second) * get_error(second)) / 2.0
            }
            TaoLoss::Absolute => get_error(first).abs() - get_error(second).abs(),
            TaoLoss::Misclassification => (get_cost(first) - get_cost(second)) as f32,
            TaoLoss::Log => {
                approximate_ln(get_denominator_ratio(first) / get_denominator_ratio(second))
                    - first.value * get_target(first)
                    + second.value * get_target(second)
            }
        };
        self.get_weight(row) * difference
    }

    /// Sums [`Self::compute_loss_difference`] over `rows`.
    pub fn sum_loss_differences(&self, rows: &[u32], first: Leaf, second: Leaf) -> f32 {
        rows.iter().map(|&row| self.compute_loss_difference(row, first, second)).sum()
    }
}

/// Returns the expected cost of predicting each class, for a row whose label has these `probabilities`.
fn compute_expected_costs(
    decision: &DecisionRule,
    probabilities: &[f32],
) -> impl Iterator<Item = f64> {
    (0..probabilities.len()).map(move |class| {
        let labels = probabilities.iter().enumerate();
        labels
            .map(|(label, &weight)| f64::from(weight) * compute_cost(decision, label, class))
            .sum()
    })
}

/// Returns the cost of predicting `class` for a row with `label`. A decision threshold is converted to
/// the costs for which it is the optimal threshold.
fn compute_cost(decision: &DecisionRule, label: usize, class: usize) -> f64 {
    match *decision {
        DecisionRule::Threshold { class: positive_class, at_least } if label != class => {
            2.0 * if class == positive_class { at_least } else { 1.0 - at_least }
        }
        _ => decision.cost(label, class),
    }
}
