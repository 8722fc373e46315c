//! The decision rule, which maps a classifier's probabilities to a class.

use serde::{Deserialize, Serialize};

/// The rule that maps a classifier's probabilities to a class. On a tie, the first class wins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum DecisionRule {
    /// The most probable class.
    #[default]
    #[serde(rename = "largest")]
    Argmax,
    /// For two classes: `class` if its probability is at least the threshold, and otherwise the
    /// other.
    Threshold {
        /// The index of the class whose probability is compared.
        class: usize,
        /// The threshold. Both it and the probability are rounded to f32 for the comparison.
        at_least: f64,
    },
    /// The class with the minimum expected cost, for the cost matrix `costs[actual][predicted]`.
    #[serde(rename = "least_cost")]
    MinCost(Vec<Vec<f64>>),
}

impl DecisionRule {
    /// Returns the index of the class that `probabilities` select.
    #[inline]
    pub fn class(&self, probabilities: &[f64]) -> usize {
        let find_argmax = |compute_utility: &dyn Fn(usize) -> f64| {
            let utilities = (0..probabilities.len()).map(|class| (class, compute_utility(class)));
            let best = utilities.reduce(|best, next| if next.1 > best.1 { next } else { best });
            best.map_or(0, |(class, _)| class)
        };
        match *self {
            Self::Argmax => find_argmax(&|class| probabilities[class]),
            Self::Threshold { class, at_least }
                if probabilities[class] as f32 >= at_least as f32 =>
            {
                class
            }
            Self::Threshold { class, .. } => 1 - class,
            Self::MinCost(_) => find_argmax(&|class| -self.expected_cost(probabilities, class)),
        }
    }

    /// Returns the cost of one prediction. Without a cost matrix, it is the zero-one loss.
    #[inline]
    pub fn cost(&self, actual: usize, predicted: usize) -> f64 {
        match self {
            Self::MinCost(costs) => costs[actual][predicted],
            _ => f64::from(actual != predicted),
        }
    }

    /// Returns the expected cost of predicting the class `predicted`, given `probabilities`.
    #[inline]
    #[doc(hidden)]
    pub fn expected_cost(&self, probabilities: &[f64], predicted: usize) -> f64 {
        probabilities
            .iter()
            .enumerate()
            .map(|(actual, probability)| probability * self.cost(actual, predicted))
            .sum()
    }

    pub(crate) fn is_argmax(&self) -> bool {
        *self == Self::Argmax
    }
}
