//! Derives an ensemble's class directly from its raw scores.
//!
//! Rounding in the link function can make two probabilities equal where the raw scores differ, so
//! the raw scores define the class. Generated code then needs no link function to classify.

use crate::{Aggregation, DecisionRule, Float, Link, Precision, Target};

/// Beyond this raw score, every probability is 0 or 1.
const SATURATED_SCORE: f64 = (1_u64 << 50) as f64;

/// The rule that maps an ensemble's raw scores to its class.
#[derive(Clone, Debug, PartialEq)]
pub enum ClassRule {
    /// The class with the maximum score, and the first such class on a tie.
    Argmax,
    /// For two classes, a threshold on one score.
    Threshold {
        /// The index of the score.
        score: usize,
        /// The threshold, in the target's precision.
        at_least: f64,
        /// The class for a score below the threshold, and the class for any other score.
        predict_classes: [usize; 2],
    },
    /// The class with the minimum expected cost under the target's [`DecisionRule`].
    MinCost,
}

impl Aggregation {
    /// Returns the rule for a classifier's `target`. With two classes, a probability threshold or a
    /// cost matrix is converted to the minimum raw score at which the predicted class changes.
    ///
    /// # Panics
    /// If this aggregation is not valid for `target`.
    #[doc(hidden)]
    pub fn class_rule(&self, target: &Target) -> ClassRule {
        let has_single_score = matches!(self.link, Link::Logistic | Link::Step);
        let score_index = match target.decision {
            DecisionRule::Argmax if has_single_score => {
                let at_least = find_min_score(target.precision, |score| score > 0.0);
                return ClassRule::Threshold { score: 0, at_least, predict_classes: [0, 1] };
            }
            DecisionRule::Argmax => return ClassRule::Argmax,
            _ if has_single_score => 0,
            DecisionRule::Threshold { class, .. } => class,
            DecisionRule::MinCost(_) if target.class_count() == 2 => 1,
            DecisionRule::MinCost(_) => return ClassRule::MinCost,
        };
        let predict_class = |score: f64| {
            let mut scores = [self.divisor - score; 2];
            scores[score_index] = score;
            let scores = &scores[..self.base_scores.len()];
            target.decision.class(&self.apply_link_to_row(scores, target))
        };
        let classes = [-SATURATED_SCORE, SATURATED_SCORE].map(predict_class);
        let at_least = find_min_score(target.precision, |score| predict_class(score) == classes[1]);
        ClassRule::Threshold { score: score_index, at_least, predict_classes: classes }
    }
}

impl ClassRule {
    /// Returns the classes of `N` rows. `scores[i][row]` is a raw score, and `values[i][row]` is a
    /// probability, which only [`ClassRule::MinCost`] reads.
    #[inline(always)]
    pub fn predict_classes<T: Float, const N: usize>(
        &self,
        decision: &DecisionRule,
        scores: &[[T; N]],
        values: &[[T; N]],
    ) -> [u32; N] {
        let mut classes = [0; N];
        match *self {
            Self::Argmax => {
                let mut max_scores = scores[0];
                for (scores, class) in scores.iter().zip(0..) {
                    for row in 0..N {
                        let is_greater = scores[row] > max_scores[row];
                        max_scores[row] = if is_greater { scores[row] } else { max_scores[row] };
                        classes[row] = if is_greater { class } else { classes[row] };
                    }
                }
            }
            Self::Threshold { score, at_least, predict_classes: [below, above] } => {
                for (class, &score) in classes.iter_mut().zip(&scores[score]) {
                    *class = if score >= T::from_f64(at_least) { above } else { below } as u32;
                }
            }
            Self::MinCost => {
                let mut probabilities = Vec::new();
                for (row, class) in classes.iter_mut().enumerate() {
                    probabilities.clear();
                    probabilities.extend(values.iter().map(|values| values[row].into()));
                    *class = decision.class(&probabilities) as u32;
                }
            }
        }
        classes
    }
}

/// Returns the minimum number of this `precision` that satisfies the monotonic `predicate`, by
/// bisection over the bit patterns.
fn find_min_score(precision: Precision, predicate: impl Fn(f64) -> bool) -> f64 {
    let to_score = |signed_bits: i64| {
        let score = f64::from_bits(signed_bits.unsigned_abs()).copysign(signed_bits as f64);
        precision.round(score) + 0.0
    };
    let mut high = SATURATED_SCORE.to_bits() as i64;
    let mut low = -high;
    while low + 1 < high {
        let middle = low.midpoint(high);
        if predicate(to_score(middle)) {
            high = middle;
        } else {
            low = middle;
        }
    }
    to_score(high)
}
