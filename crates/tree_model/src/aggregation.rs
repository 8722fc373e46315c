//! Combines the leaf values of an ensemble: a sum, a division and an inverse link function.
//!
//! The link functions process `N` rows at a time, in a form that the compiler vectorizes. The
//! interpreter passes one row, and batch prediction passes many.

use serde::{Deserialize, Serialize};

use crate::{Float, Precision, Target};

/// The function that maps raw scores, after division, to probabilities or a regression value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Link {
    /// The scores are the outputs.
    Identity,
    /// The single score is the log-odds of the second of two classes.
    Logistic,
    /// The probability of each class is proportional to `exp(score)`.
    Softmax,
    /// Each score is the log-odds of its own output: a one-vs-rest probability, or a regression
    /// value in [0, 1].
    Sigmoid,
    /// The regression value is `exp(score)`.
    Exp,
    /// The second of two classes has probability 1 if the single score is positive, and otherwise
    /// 0.
    Step,
    /// The regression value is `exp(score) - 1`.
    ExpM1,
}

/// The way that an ensemble combines its trees. A raw score is its base score plus the leaf values,
/// added in tree order in the target's precision.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Aggregation {
    /// The initial value of each raw score.
    pub base_scores: Vec<f64>,
    /// For each tree, the index of the one score that it adds to. It is empty if every tree adds to
    /// every score.
    pub tree_class_ids: Vec<u32>,
    /// The divisor of the raw scores, which is usually 1 or the number of trees in a forest.
    pub divisor: f64,
    /// The function that is applied after the division.
    pub link: Link,
}

impl Aggregation {
    /// Creates a sum that starts at `base_scores`, in which every tree adds to every score.
    pub fn new(base_scores: Vec<f64>, link: Link) -> Self {
        Self { base_scores, tree_class_ids: Vec::new(), divisor: 1.0, link }
    }

    /// Sets [`Aggregation::base_scores`].
    #[must_use]
    pub fn with_base_scores(self, base_scores: Vec<f64>) -> Self {
        Self { base_scores, ..self }
    }

    /// Sets [`Aggregation::divisor`].
    #[must_use]
    pub fn with_divisor(self, divisor: f64) -> Self {
        Self { divisor, ..self }
    }

    /// Sets [`Aggregation::tree_class_ids`].
    #[must_use]
    pub fn with_tree_class_ids(self, tree_class_ids: Vec<u32>) -> Self {
        Self { tree_class_ids, ..self }
    }

    /// Writes the outputs of `N` rows to `values[output][row]`, from the raw `scores[index][row]`.
    #[inline(always)]
    #[doc(hidden)]
    pub fn apply_link<T: Float, const N: usize>(&self, scores: &[[T; N]], values: &mut [[T; N]]) {
        let zero = T::from_f64(0.0);
        let one = T::from_f64(1.0);
        let divisor = T::from_f64(self.divisor);
        for (values, scores) in values.iter_mut().zip(scores) {
            *values = *scores;
            if self.divisor != 1.0 {
                (0..N).for_each(|row| values[row] = values[row] / divisor);
            }
        }
        match (self.link, values) {
            (Link::Logistic, [first, second]) => {
                for row in 0..N {
                    let is_positive = first[row] > zero;
                    let odds = exp_neg_abs(first[row]);
                    let larger = one / (one + odds);
                    let smaller = odds / (one + odds);
                    first[row] = if is_positive { smaller } else { larger };
                    second[row] = if is_positive { larger } else { smaller };
                }
            }
            (Link::Softmax, values) => apply_softmax(values),
            (Link::Sigmoid, values) => {
                for value in values.as_flattened_mut() {
                    let odds = exp_neg_abs(*value);
                    *value = if *value > zero { one } else { odds } / (one + odds);
                }
            }
            (Link::Exp | Link::ExpM1, [values]) => {
                let offset = if self.link == Link::ExpM1 { one } else { zero };
                for value in values {
                    let power = exp_neg_abs(*value);
                    *value = if *value > zero { one / power } else { power } - offset;
                }
            }
            (Link::Step, [first, second]) => {
                for row in 0..N {
                    let is_positive = first[row] > zero;
                    first[row] = if is_positive { zero } else { one };
                    second[row] = if is_positive { one } else { zero };
                }
            }
            // Validation rejects any other number of outputs for these links.
            (Link::Identity | Link::Logistic | Link::Exp | Link::ExpM1 | Link::Step, _) => {}
        }
    }

    /// Returns the outputs of one row, computed in the precision of `target`.
    pub(crate) fn apply_link_to_row(&self, scores: &[f64], target: &Target) -> Vec<f64> {
        match target.precision {
            Precision::F32 => self.apply_link_as::<f32>(scores, target.output_count()),
            Precision::F64 => self.apply_link_as::<f64>(scores, target.output_count()),
        }
    }

    fn apply_link_as<T: Float>(&self, scores: &[f64], output_count: usize) -> Vec<f64> {
        let scores: Vec<[T; 1]> = scores.iter().map(|&score| [T::from_f64(score)]).collect();
        let mut values = vec![[T::default()]; output_count];
        self.apply_link(&scores, &mut values);
        values.into_iter().map(|[value]| value.into()).collect()
    }
}

/// Replaces `values[class][row]` by its softmax. The maximum is subtracted to prevent overflow.
#[inline(always)]
fn apply_softmax<T: Float, const N: usize>(values: &mut [[T; N]]) {
    let mut max = values[0];
    let mut sum = [T::from_f64(0.0); N];
    for values in values.iter() {
        for row in 0..N {
            max[row] = if values[row] > max[row] { values[row] } else { max[row] };
        }
    }
    for values in values.iter_mut() {
        for row in 0..N {
            values[row] = (max[row] - values[row]).exp_neg();
            sum[row] = sum[row] + values[row];
        }
    }
    for values in values {
        (0..N).for_each(|row| values[row] = values[row] / sum[row]);
    }
}

/// Returns `exp(-|score|)`.
#[inline(always)]
fn exp_neg_abs<T: Float>(score: T) -> T {
    if score > T::from_f64(0.0) { score } else { T::from_f64(0.0) - score }.exp_neg()
}
