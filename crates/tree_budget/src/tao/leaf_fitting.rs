//! Fits a leaf to its rows, and the base scores to all rows, with everything else fixed.

use tree_model::DecisionRule;
use tree_train::weighted_median;

use super::leaf::{Leaf, LeafQuantizer, TaoLoss};
use super::objective::Objective;
use crate::budget::MAX_DENSE_CLASSES;

/// With many classes, a leaf chooses among this many classes: those that its rows underpredict most.
const MAX_CANDIDATE_CLASSES: usize = 4;
const MAX_NEWTON_ITERATIONS: usize = 2;
/// The limit on the change of a score in one Newton step.
const MAX_NEWTON_STEP: f32 = 1.5;
/// A smaller Newton step than this counts as convergence.
const NEWTON_TOLERANCE: f32 = 0.25;
const BASE_SCORE_L2_PENALTY: f32 = 1.0;
/// Converts a normalized weight to the fixed-point weight that [`weighted_median`] needs.
const MEDIAN_WEIGHT_SCALE: f32 = (1 << 24) as f32;

/// The restrictions and the regularization of leaf values.
#[derive(Clone, Copy)]
pub(super) struct LeafParams {
    pub quantizer: LeafQuantizer,
    pub l2_penalty: f32,
}

/// The positive and negative parts of the log loss gradient of one class, summed over some rows.
#[derive(Clone, Copy)]
struct GradientParts {
    underprediction: f32,
    overprediction: f32,
}

impl Objective<'_> {
    /// Returns the best quantized leaf for `rows`, which currently reach the leaf `current`.
    pub fn fit_leaf(&self, rows: &[u32], current: Leaf, params: &LeafParams) -> Leaf {
        if self.loss == TaoLoss::Misclassification {
            return Leaf::new(self.find_cheapest_class(rows, current.score_index), 1.0);
        }
        let LeafParams { quantizer, l2_penalty } = *params;
        let fit_value = |leaf| quantizer.quantize(self.fit_leaf_value(rows, leaf, l2_penalty));
        let refitted = fit_value(current);
        // Only a multiclass leaf has a choice of scores.
        if self.data.output_count <= 2 {
            return refitted;
        }
        let alternative = self.find_most_promising_leaf(rows, params);
        if alternative.score_index == current.score_index {
            return refitted;
        }
        let alternative = fit_value(alternative);
        let square_difference =
            alternative.value * alternative.value - refitted.value * refitted.value;
        let penalized_difference = self.sum_loss_differences(rows, alternative, refitted)
            + l2_penalty * square_difference / 2.0;
        if penalized_difference < 0.0 { alternative } else { refitted }
    }

    /// Moves each of `base_scores` to the best multiple of `step`, and updates the state of `all_rows`.
    pub fn refit_base_scores(&mut self, base_scores: &mut [f32], all_rows: &[u32], step: f32) {
        if self.loss == TaoLoss::Misclassification {
            return;
        }
        if base_scores.len() > MAX_DENSE_CLASSES {
            return self.refit_base_scores_jointly(base_scores, all_rows, step);
        }
        // The first class of a binary classifier keeps the score 0.
        let fixed_count = usize::from(base_scores.len() == 2);
        for (base_score, score_index) in base_scores.iter_mut().zip(0..).skip(fixed_count) {
            let zero = Leaf::new(score_index, 0.0);
            let optimum =
                *base_score + self.fit_leaf_value(all_rows, zero, BASE_SCORE_L2_PENALTY).value;
            let change = zero.with_value((optimum / step).round() * step - *base_score);
            for &row in all_rows {
                self.add_leaf(row, change);
            }
            *base_score += change.value;
        }
    }

    /// Takes one diagonal Newton step for all classes at once, which reads the state in memory order.
    fn refit_base_scores_jointly(&mut self, base_scores: &mut [f32], all_rows: &[u32], step: f32) {
        let mut gradients = vec![0.0_f32; base_scores.len()];
        let mut hessians = vec![BASE_SCORE_L2_PENALTY; base_scores.len()];
        for &row in all_rows {
            let weight = self.get_weight(row);
            let sums = gradients.iter_mut().zip(&mut hessians);
            for ((gradient, hessian), probability) in sums.zip(self.iter_probabilities(row)) {
                *gradient += weight * probability;
                *hessian += weight * probability * (1.0 - probability);
            }
            if self.data.has_only_classes() {
                gradients[self.data.targets.classes[row as usize] as usize] -= weight;
            } else {
                for (gradient, target) in gradients.iter_mut().zip(self.data.get_targets(row)) {
                    *gradient -= weight * target;
                }
            }
        }
        let mut factors = Vec::with_capacity(base_scores.len());
        for ((base_score, gradient), hessian) in base_scores.iter_mut().zip(gradients).zip(hessians)
        {
            let optimum = *base_score - compute_newton_step(gradient, hessian);
            let rounded = (optimum / step).round() * step;
            factors.push(libm::exp((rounded - *base_score).into()));
            *base_score = rounded;
        }
        self.scale_all_odds(&factors);
    }

    /// Returns `leaf` with the unquantized value that is best for `rows`.
    fn fit_leaf_value(&self, rows: &[u32], leaf: Leaf, l2_penalty: f32) -> Leaf {
        match self.loss {
            TaoLoss::Squared => {
                leaf.with_value(self.compute_mean_residual(rows, l2_penalty) as f32)
            }
            TaoLoss::Absolute => leaf.with_value(self.compute_median_residual(rows) as f32),
            TaoLoss::Log => self.run_newton_iterations(rows, leaf, l2_penalty),
            TaoLoss::Misclassification => leaf,
        }
    }

    fn sum_weights(&self, rows: &[u32]) -> f64 {
        rows.iter().map(|&row| f64::from(self.get_weight(row))).sum()
    }

    fn compute_mean_residual(&self, rows: &[u32], l2_penalty: f32) -> f64 {
        let terms =
            rows.iter().map(|&row| self.get_residual(row) * f64::from(self.get_weight(row)));
        terms.sum::<f64>() / (self.sum_weights(rows) + f64::from(l2_penalty))
    }

    /// Returns the weighted median of the residuals, or 0 if there are no rows.
    fn compute_median_residual(&self, rows: &[u32]) -> f64 {
        let quantize_weight = |row| ((self.get_weight(row) * MEDIAN_WEIGHT_SCALE) as i64).max(1);
        let mut pairs: Vec<(f64, i64)> =
            rows.iter().map(|&row| (self.get_residual(row), quantize_weight(row))).collect();
        if pairs.is_empty() { 0.0 } else { weighted_median(&mut pairs) }
    }

    /// Minimizes the penalized log loss over the value of `leaf`, starting from its current value.
    fn run_newton_iterations(&self, rows: &[u32], mut leaf: Leaf, l2_penalty: f32) -> Leaf {
        for _ in 0..MAX_NEWTON_ITERATIONS {
            let mut gradient = l2_penalty * leaf.value;
            let mut hessian = l2_penalty;
            for &row in rows {
                let weight = self.get_weight(row);
                let without_leaf = self.get_probability(row, leaf.score_index);
                let scaled = without_leaf * leaf.odds_factor();
                let probability = scaled / ((1.0 - without_leaf) + scaled);
                gradient += weight * (probability - self.data.get_target(row, leaf.score_index));
                hessian += weight * probability * (1.0 - probability);
            }
            let newton_step = compute_newton_step(gradient, hessian);
            leaf = leaf.with_value(leaf.value - newton_step);
            if newton_step.abs() < NEWTON_TOLERANCE {
                break;
            }
        }
        leaf
    }

    /// Returns the class with the lowest total cost for `rows`. A tie keeps `current_class`.
    fn find_cheapest_class(&self, rows: &[u32], current_class: u32) -> u32 {
        let sum_costs = |class: u32| -> f32 {
            rows.iter().map(|&row| self.get_weight(row) * self.get_cost(row, class) as f32).sum()
        };
        let class_count = self.data.output_count;
        let classes = if class_count > MAX_DENSE_CLASSES && *self.decision == DecisionRule::Argmax {
            self.select_candidate_classes(rows, |_, _| 0.0)
        } else {
            (0..class_count as u32).collect()
        };
        let mut best_class = current_class;
        let mut best_cost = sum_costs(current_class);
        for class in classes {
            let cost = sum_costs(class);
            if cost < best_cost {
                best_class = class;
                best_cost = cost;
            }
        }
        best_class
    }

    /// Returns the labels of `rows` whose weight is most underpredicted. `get_probability` takes a row and
    /// its label, and returns the predicted probability of that label.
    fn select_candidate_classes(
        &self,
        rows: &[u32],
        get_probability: impl Fn(u32, u32) -> f32,
    ) -> Vec<u32> {
        let mut deficits = vec![0.0_f32; self.data.output_count];
        let mut classes = Vec::new();
        for &row in rows {
            let label = self.data.targets.classes[row as usize];
            let deficit = &mut deficits[label as usize];
            if *deficit == 0.0 {
                classes.push(label);
            }
            let error = 1.0 - get_probability(row, label);
            *deficit += (self.get_weight(row) * error).max(f32::MIN_POSITIVE);
        }
        classes
            .sort_by(|&left, &right| deficits[right as usize].total_cmp(&deficits[left as usize]));
        classes.truncate(MAX_CANDIDATE_CLASSES);
        classes
    }

    /// Returns a leaf for the class with the greatest guaranteed decrease of the log loss, by the bound of
    /// Collins, Schapire and Singer (2002). Its value is a starting point for Newton's method.
    fn find_most_promising_leaf(&self, rows: &[u32], params: &LeafParams) -> Leaf {
        let add_row = |parts: &mut GradientParts, row: u32, class: u32, target: f32| {
            let weight = self.get_weight(row);
            let probability = self.get_probability(row, class);
            parts.underprediction += weight * target * (1.0 - probability);
            parts.overprediction += weight * (1.0 - target) * probability;
        };
        let shortlist = (self.data.output_count > MAX_DENSE_CLASSES).then(|| {
            self.select_candidate_classes(rows, |row, label| self.get_probability(row, label))
        });
        let prior =
            GradientParts { underprediction: params.l2_penalty, overprediction: params.l2_penalty };
        let mut sums = vec![prior; shortlist.as_ref().map_or(self.data.output_count, Vec::len)];
        for &row in rows {
            if let Some(classes) = &shortlist {
                for (parts, &class) in sums.iter_mut().zip(classes) {
                    add_row(parts, row, class, self.data.get_target(row, class));
                }
            } else {
                let targets = self.data.get_targets(row);
                for ((parts, &target), class) in sums.iter_mut().zip(targets).zip(0..) {
                    add_row(parts, row, class, target);
                }
            }
        }

        let allows_negative_values = params.quantizer.min_level < 0.0;
        let compute_gain = |index: usize| {
            let gain = sums[index].underprediction.sqrt() - sums[index].overprediction.sqrt();
            if allows_negative_values { gain.abs() } else { gain }
        };
        let best_index = (0..sums.len())
            .max_by(|&left, &right| compute_gain(left).total_cmp(&compute_gain(right)));
        let Some(index) = best_index else { return Leaf::new(0, 0.0) };
        let class = shortlist.map_or(index as u32, |classes| classes[index]);
        let value = libm::logf(sums[index].underprediction / sums[index].overprediction);
        params.quantizer.quantize(Leaf::new(class, value))
    }
}

fn compute_newton_step(gradient: f32, hessian: f32) -> f32 {
    (gradient / hessian).clamp(-MAX_NEWTON_STEP, MAX_NEWTON_STEP)
}
