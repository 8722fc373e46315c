//! Gini impurity and entropy, expressed through a sum of one integer term per class.

use super::logarithm::log2;

/// The integer statistics of one side of a split.
#[derive(Clone, Copy)]
pub(crate) struct TermSum {
    pub weight: u32,
    /// The sum of [`Impurity::compute_term`] over the classes.
    pub sum: i64,
}

/// A score as a fraction, so that comparing it needs no division. The denominator is positive.
pub(crate) struct ScoreFraction {
    pub numerator: f64,
    pub denominator: f64,
}

/// A classification impurity that is a function of the total weight and a sum of per-class terms.
pub(crate) trait Impurity: Sync {
    fn compute_term(&self, class_weight: u32) -> i64;

    /// Returns the impurity of `side` times its weight. Adding rows never decreases it.
    fn compute_weighted_impurity(&self, side: TermSum) -> f64;

    /// Returns minus the weighted impurity of both sides, minus [`Impurity::score_offset`].
    fn compute_score(&self, side: TermSum, complement: TermSum) -> ScoreFraction;

    /// Returns the constant that [`Impurity::compute_score`] omits for a node of `total_weight`.
    fn score_offset(&self, total_weight: u32) -> f64;

    /// Returns the margin that an upper bound needs for the rounding of the terms.
    fn rounding_tolerance(&self, class_count: usize) -> f64;
}

pub(crate) struct Gini;

impl Impurity for Gini {
    #[inline]
    fn compute_term(&self, class_weight: u32) -> i64 {
        i64::from(class_weight) * i64::from(class_weight)
    }

    #[inline]
    fn compute_weighted_impurity(&self, side: TermSum) -> f64 {
        (self.compute_term(side.weight) - side.sum) as f64 / f64::from(side.weight.max(1))
    }

    #[inline]
    fn compute_score(&self, side: TermSum, complement: TermSum) -> ScoreFraction {
        let side_weight = f64::from(side.weight);
        let complement_weight = f64::from(complement.weight);
        ScoreFraction {
            numerator: side.sum as f64 * complement_weight + complement.sum as f64 * side_weight,
            denominator: side_weight * complement_weight,
        }
    }

    fn score_offset(&self, total_weight: u32) -> f64 {
        -f64::from(total_weight)
    }

    fn rounding_tolerance(&self, _: usize) -> f64 {
        0.0
    }
}

/// Entropy in bits. Its term is `n log2 n` in fixed point.
pub(crate) struct Entropy {
    /// The terms of small weights.
    table: Vec<i64>,
    /// The number of bits that a term of 1 represents.
    unit: f64,
    inverse_unit: f64,
}

impl Entropy {
    /// Creates the entropy for a tree of `total_weight`, with a table of the terms up to
    /// `max_table_weight`. The [`Impurity`] methods need every weight to be in the table.
    pub fn new(total_weight: i64, max_table_weight: i64) -> Self {
        // With this unit, every sum of terms is exact as an `f64`.
        let unit = libm::scalbn(1.0, libm::ilogb(compute_n_log2_n(total_weight + 2)) - 51);
        let mut entropy = Self { table: Vec::new(), unit, inverse_unit: 1.0 / unit };
        entropy.table = (0..=max_table_weight).map(|weight| entropy.get_term(weight)).collect();
        entropy
    }

    /// Returns the entropy of `class_weights` times `weight`, which is their sum.
    #[inline(always)]
    pub fn compute_weighted_entropy(
        &self,
        weight: i64,
        class_weights: impl Iterator<Item = i64>,
    ) -> f64 {
        let term_sum: i64 = class_weights.map(|class_weight| self.get_term(class_weight)).sum();
        (self.get_term(weight) - term_sum) as f64 * self.unit
    }

    #[inline(always)]
    fn get_term(&self, weight: i64) -> i64 {
        let compute_term = || (compute_n_log2_n(weight) * self.inverse_unit + 0.5) as i64;
        self.table.get(weight as usize).copied().unwrap_or_else(compute_term)
    }
}

#[inline]
fn compute_n_log2_n(n: i64) -> f64 {
    n as f64 * log2(n as f64)
}

impl Impurity for Entropy {
    #[inline]
    fn compute_term(&self, class_weight: u32) -> i64 {
        self.table[class_weight as usize]
    }

    #[inline]
    fn compute_weighted_impurity(&self, side: TermSum) -> f64 {
        (self.compute_term(side.weight) - side.sum) as f64 * self.unit
    }

    #[inline]
    fn compute_score(&self, side: TermSum, complement: TermSum) -> ScoreFraction {
        let weight_terms = self.compute_term(side.weight) + self.compute_term(complement.weight);
        let numerator = (side.sum + complement.sum - weight_terms) as f64 * self.unit;
        ScoreFraction { numerator, denominator: 1.0 }
    }

    fn score_offset(&self, _: u32) -> f64 {
        0.0
    }

    fn rounding_tolerance(&self, class_count: usize) -> f64 {
        (8 * class_count + 24) as f64 * self.unit
    }
}
