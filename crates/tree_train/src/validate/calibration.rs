//! Calibrates the probabilities of two classes by Platt scaling or isotonic regression.

use tree_model::Interval;
use tree_score::LabeledPrediction;

use super::alpha_selection::SubtreeSelection;
use super::tree_folds::CrossValidation;
use crate::Error;
use crate::config::Calibration;
use crate::prune::compute_alphas;
use crate::scoring::MetricEvaluator;

const MAX_NEWTON_ITERATIONS: usize = 200;
const NEWTON_TOLERANCE: f64 = 1e-10;
/// Keeps the Hessian invertible if all rows have one probability.
const HESSIAN_RIDGE: f64 = 1e-9;

/// The total weight of some rows in the first (negative) and the second (positive) class.
#[derive(Clone, Copy, Default)]
struct ClassWeights {
    negative: f64,
    positive: f64,
}

impl ClassWeights {
    fn total(self) -> f64 {
        self.negative + self.positive
    }

    fn positive_rate(self) -> f64 {
        self.positive / self.total()
    }
}

impl std::ops::Add for ClassWeights {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { negative: self.negative + other.negative, positive: self.positive + other.positive }
    }
}

/// Held-out rows for which a tree predicted one probability of the positive class.
#[derive(Clone, Copy)]
struct Observation {
    probability: f64,
    weights: ClassWeights,
}

fn sum_weights(observations: &[Observation]) -> ClassWeights {
    observations.iter().fold(ClassWeights::default(), |sum, it| sum + it.weights)
}

/// A non-decreasing map from a tree's probability to a calibrated one.
pub(crate) enum Calibrator {
    Sigmoid(LogOddsLine),
    /// Linear interpolation between these points.
    Isotonic(Vec<Knot>),
}

/// Calibrated log odds, as a linear function of the tree's probability.
#[derive(Clone, Copy)]
pub(crate) struct LogOddsLine {
    slope: f64,
    intercept: f64,
}

impl LogOddsLine {
    fn calibrate(self, probability: f64) -> f64 {
        1.0 / (1.0 + libm::exp(-(self.slope * probability + self.intercept)))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Knot {
    probability: f64,
    calibrated: f64,
}

impl Calibrator {
    /// Grows the folds' trees again, and fits `method` to their held-out predictions at the selected size.
    pub fn cross_validate(
        method: Calibration,
        cross_validation: CrossValidation,
        selection: &SubtreeSelection,
    ) -> Result<Self, Error> {
        let params = cross_validation.learner.params;
        let evaluator = MetricEvaluator::for_probabilities(cross_validation.learner.data, params);
        let to_observation = |row: LabeledPrediction| Observation {
            probability: row.values[1],
            weights: ClassWeights {
                negative: (1.0 - row.label) * row.weight,
                positive: row.label * row.weight,
            },
        };
        let by_fold = cross_validation.map_folds(|held_out| {
            let alphas = compute_alphas(held_out.tree(), selection.validation.risk, &params.target);
            let is_split = |node: usize| alphas[node] > selection.fold_alpha;
            let evaluation = held_out.evaluate_subtree(is_split, &evaluator);
            evaluation.labeled_predictions().map(to_observation).collect::<Vec<_>>()
        })?;
        Ok(Self::fit(method, by_fold.concat()))
    }

    fn fit(method: Calibration, mut observations: Vec<Observation>) -> Self {
        observations.sort_by(|a, b| a.probability.total_cmp(&b.probability));
        let distinct: Vec<Observation> = observations
            .chunk_by(|a, b| a.probability == b.probability)
            .map(|tied| Observation { weights: sum_weights(tied), ..tied[0] })
            .collect();
        match method {
            Calibration::Sigmoid => Self::Sigmoid(fit_platt_scaling(&distinct)),
            Calibration::Isotonic => Self::Isotonic(pool_adjacent_violators(&distinct)),
        }
    }

    pub fn calibrate(&self, probability: f64) -> f64 {
        match self {
            Self::Sigmoid(line) => line.calibrate(probability),
            Self::Isotonic(knots) => interpolate(knots, probability),
        }
    }
}

fn interpolate(knots: &[Knot], probability: f64) -> f64 {
    let index = knots.partition_point(|knot| knot.probability < probability);
    let low = knots[index.saturating_sub(1)];
    let high = knots[index.min(knots.len() - 1)];
    if low.probability == high.probability {
        return low.calibrated;
    }
    let rise = (high.calibrated - low.calibrated) * (probability - low.probability)
        / (high.probability - low.probability);
    (low.calibrated + rise).clamp(low.calibrated, high.calibrated)
}

/// Isotonic regression of `observations`, which ascend by probability.
fn pool_adjacent_violators(observations: &[Observation]) -> Vec<Knot> {
    struct Pool {
        probabilities: Interval<f64>,
        weights: ClassWeights,
    }
    let mut pools: Vec<Pool> = Vec::new();
    for &Observation { probability, weights } in observations {
        let mut pool = Pool { probabilities: Interval::new(probability, probability), weights };
        while let Some(previous) = pools
            .pop_if(|previous| previous.weights.positive_rate() >= pool.weights.positive_rate())
        {
            pool.probabilities.min = previous.probabilities.min;
            pool.weights = pool.weights + previous.weights;
        }
        pools.push(pool);
    }
    let to_knots = |pool: Pool| {
        let calibrated = pool.weights.positive_rate();
        <[f64; 2]>::from(pool.probabilities).map(|probability| Knot { probability, calibrated })
    };
    pools.into_iter().flat_map(to_knots).collect()
}

/// The gradient and Hessian of the log loss with respect to a [`LogOddsLine`].
struct Derivatives {
    slope: f64,
    intercept: f64,
    slope_slope: f64,
    slope_intercept: f64,
    intercept_intercept: f64,
}

/// Logistic regression by Newton's method, on Platt's (1999) targets, which are smoothed away from 0 and 1.
fn fit_platt_scaling(observations: &[Observation]) -> LogOddsLine {
    let totals = sum_weights(observations);
    let negative_target = 1.0 / (totals.negative + 2.0);
    let positive_target = (totals.positive + 1.0) / (totals.positive + 2.0);
    let sum_targets = |it: &Observation| {
        it.weights.negative * negative_target + it.weights.positive * positive_target
    };
    let mean_target = observations.iter().map(sum_targets).sum::<f64>() / totals.total();
    let constant =
        LogOddsLine { slope: 0.0, intercept: libm::log(mean_target / (1.0 - mean_target)) };
    let mut line = constant;
    for _ in 0..MAX_NEWTON_ITERATIONS {
        let mut sums = Derivatives {
            slope: 0.0,
            intercept: 0.0,
            slope_slope: HESSIAN_RIDGE,
            slope_intercept: 0.0,
            intercept_intercept: HESSIAN_RIDGE,
        };
        for observation in observations {
            let input = observation.probability;
            let weight = observation.weights.total();
            let output = line.calibrate(input);
            let gradient = weight * output - sum_targets(observation);
            let hessian = weight * output * (1.0 - output);
            sums.slope += gradient * input;
            sums.intercept += gradient;
            sums.slope_slope += hessian * input * input;
            sums.slope_intercept += hessian * input;
            sums.intercept_intercept += hessian;
        }
        let determinant = sums.slope_slope * sums.intercept_intercept
            - sums.slope_intercept * sums.slope_intercept;
        let slope_step = (sums.intercept_intercept * sums.slope
            - sums.slope_intercept * sums.intercept)
            / determinant;
        let intercept_step =
            (sums.slope_slope * sums.intercept - sums.slope_intercept * sums.slope) / determinant;
        // The step is limited to 1, since a full one can overshoot where the curve is flat.
        let step_length = slope_step.abs().max(intercept_step.abs());
        line.slope -= slope_step / step_length.max(1.0);
        line.intercept -= intercept_step / step_length.max(1.0);
        if step_length < NEWTON_TOLERANCE {
            break;
        }
    }
    // A negative slope would reverse the tree's ranking, and with it any monotonic constraint.
    if line.slope > 0.0 && observations.len() > 1 { line } else { constant }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_observation(probability: f64, negative: f64, positive: f64) -> Observation {
        Observation { probability, weights: ClassWeights { negative, positive } }
    }

    #[test]
    fn isotonic_regression_pools_decreasing_rates() {
        let observations = vec![
            make_observation(0.25, 1.0, 3.0),
            make_observation(0.5, 3.0, 1.0),
            make_observation(1.0, 0.0, 2.0),
        ];
        let calibrator = Calibrator::fit(Calibration::Isotonic, observations);
        let calibrated = [0.0, 0.25, 0.5, 0.75, 1.0].map(|it| calibrator.calibrate(it));
        assert_eq!(calibrated, [0.5, 0.5, 0.5, 0.75, 1.0]);
    }

    #[test]
    fn platt_scaling_recovers_logistic_curve() {
        let expected = LogOddsLine { slope: 4.0, intercept: -3.0 };
        let observe = |probability: f64| {
            let rate = expected.calibrate(probability);
            make_observation(probability, 1e7 * (1.0 - rate), 1e7 * rate)
        };
        let line = fit_platt_scaling(&[0.0, 0.3, 0.6, 1.0].map(observe));
        assert!((line.slope - expected.slope).abs() < 1e-4);
        assert!((line.intercept - expected.intercept).abs() < 1e-4);
    }
}
