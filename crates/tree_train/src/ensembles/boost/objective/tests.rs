//! Checks the derivatives and the initial scores of each objective against its own loss.

use std::f64::consts::LN_2;

use strum::VariantArray;

use super::create_objective;
use crate::config::Loss;
use crate::ensembles::boost::raw_scores::RawScores;
use crate::storage::Samples;

const STEP: f64 = 1.0 / 32.0;

struct Case {
    loss: Loss,
    class_count: usize,
    labels: [f64; 5],
    /// The ratio of the objective's gradient to the derivative of its loss.
    gradient_factor: f64,
    /// The same ratio for the Hessian, or `None` if the objective replaces the second derivative.
    hessian_factor: Option<f64>,
}

const CASES: [Case; 4] = [
    Case {
        loss: Loss::Squared,
        class_count: 0,
        labels: [-3.0, 0.5, 2.0, 7.0, 40.0],
        gradient_factor: 0.5,
        hessian_factor: Some(0.5),
    },
    Case {
        loss: Loss::Absolute,
        class_count: 0,
        labels: [-3.0, 0.5, 2.0, 7.0, 40.0],
        gradient_factor: 1.0,
        hessian_factor: None,
    },
    Case {
        loss: Loss::Logistic,
        class_count: 2,
        labels: [0.0, 1.0, 1.0, 0.0, 1.0],
        gradient_factor: LN_2,
        hessian_factor: Some(LN_2),
    },
    Case {
        loss: Loss::Softmax,
        class_count: 3,
        labels: [0.0, 1.0, 2.0, 2.0, 2.0],
        gradient_factor: LN_2,
        hessian_factor: Some(LN_2 * 1.5),
    },
];

impl Case {
    fn compute_init_scores(&self) -> Vec<f64> {
        let samples = Samples::new(self.labels.to_vec(), None);
        create_objective(self.loss, self.class_count).compute_init_scores(&samples)
    }

    /// Returns the mean loss of `labels` after adding `offset` to `scores[index]`.
    fn compute_loss(&self, labels: &[f64], scores: &[f64], index: usize, offset: f64) -> f64 {
        let objective = create_objective(self.loss, self.class_count);
        let mut scores = scores.to_vec();
        scores[index] += offset;
        let rows = labels.iter().map(|&label| (label, 1.0));
        RawScores::new(&*objective, rows, &scores).compute_mean_loss()
    }

    fn check_derivatives(&self, label: f64, scores: &[f64]) {
        let objective = create_objective(self.loss, self.class_count);
        let raw_scores = RawScores::new(&*objective, [(label, 1.0)].into_iter(), scores);
        let mut blocks = Vec::new();
        raw_scores.compute_gradients(&mut blocks);
        for (index, block) in blocks.iter().enumerate() {
            let [below, center, above] =
                [-STEP, 0.0, STEP].map(|offset| self.compute_loss(&[label], scores, index, offset));
            let gradient = f64::from(block.gradients[0]) * raw_scores.gradient_scale();
            let expected = self.gradient_factor * (above - below) / (2.0 * STEP);
            assert!(
                (gradient - expected).abs() < 1e-3,
                "{:?}: {gradient} != {expected}",
                self.loss
            );
            if let Some(factor) = self.hessian_factor {
                let hessian = f64::from(block.hessians[0]);
                let expected = factor * (above - 2.0 * center + below) / (STEP * STEP);
                assert!(
                    (hessian - expected).abs() < 2e-3,
                    "{:?}: {hessian} != {expected}",
                    self.loss
                );
            }
        }
    }
}

#[test]
fn derivatives_match_finite_differences() {
    for case in CASES {
        let score_count = case.compute_init_scores().len();
        for scores in [[0.25, -1.0, 0.5], [-2.0, 1.5, 0.0], [3.0, 0.0, 1.0]] {
            for label in case.labels {
                case.check_derivatives(label, &scores[..score_count]);
            }
        }
    }
}

#[test]
fn init_scores_minimize_the_loss() {
    for case in CASES {
        let scores = case.compute_init_scores();
        for index in 0..scores.len() {
            let [below, center, above] = [-STEP, 0.0, STEP]
                .map(|offset| case.compute_loss(&case.labels, &scores, index, offset));
            assert!(center < below && center < above, "{:?}, score {index}", case.loss);
        }
    }
}

#[test]
fn cases_cover_every_loss() {
    assert_eq!(CASES.map(|case| case.loss), Loss::VARIANTS);
}
