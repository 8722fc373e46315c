//! Rounding of the initial scores and the leaf values of a boosted model.

use tree_model::{Precision, Task};

use crate::config::ResolvedParams;

/// The largest change that one tree can make to a classifier's raw score, before the learning rate.
/// The Newton step is unbounded where a probability is close to 0. The fixed-point range in
/// [`ScoreRounding::new`] relies on this limit.
const MAX_CLASSIFIER_NEWTON_STEP: f64 = 10.0;
/// The margin for the rounding errors of all leaves.
const SCORE_RANGE_MARGIN: f64 = 1.1;

#[derive(Clone, Copy)]
pub(super) enum ScoreRounding {
    /// A regression's values are rounded to its floating-point precision.
    Float(Precision),
    /// A classifier's values are multiples of `step`, so that every sum of them is exact.
    FixedPoint { step: f64 },
}

impl ScoreRounding {
    /// Selects the finest step that represents every score that `round_count` rounds can reach.
    pub fn new(params: &ResolvedParams, init_scores: &[f64], round_count: usize) -> Self {
        let precision = params.target.precision;
        if params.target.task() == Task::Regression {
            return Self::Float(precision);
        }
        let max_init_score = init_scores.iter().fold(0.0, |max, score| score.abs().max(max));
        let max_change = round_count as f64 * params.learning_rate() * MAX_CLASSIFIER_NEWTON_STEP;
        Self::FixedPoint {
            step: precision.finest_step(SCORE_RANGE_MARGIN * (max_init_score + max_change)),
        }
    }

    pub fn round(self, score: f64) -> f64 {
        let rounded = match self {
            Self::Float(precision) => precision.round(score),
            Self::FixedPoint { step } => (score / step).round() * step,
        };
        // Adding 0.0 converts -0.0 to 0.0.
        rounded + 0.0
    }

    /// Limits `value` for a classifier, applies `learning_rate`, and rounds the result.
    pub fn round_leaf_value(self, value: f64, learning_rate: f64) -> f64 {
        let limited = match self {
            Self::Float(_) => value,
            Self::FixedPoint { .. } => {
                value.clamp(-MAX_CLASSIFIER_NEWTON_STEP, MAX_CLASSIFIER_NEWTON_STEP)
            }
        };
        self.round(learning_rate * limited)
    }
}
