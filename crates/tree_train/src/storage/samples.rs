//! The labels and fixed-point weights of a tree's training rows.

use super::median::weighted_median;

/// Weights that are not small integers are scaled so that their sum has about this many bits.
const TOTAL_WEIGHT_BITS: i32 = 44;
/// The largest sum of integer weights that is stored without scaling.
const MAX_INTEGER_TOTAL_WEIGHT: usize = 1 << 30;

/// The training rows of one tree.
#[derive(Default)]
pub(crate) struct Samples {
    /// The regression target or the class index of each row.
    pub labels: Vec<f64>,
    /// Fixed-point weights, each at least 1. The vector is empty if all weights are 1.
    pub weights: Vec<i64>,
    /// The real weight that a fixed-point weight of 1 represents.
    pub weight_unit: f64,
}

impl Samples {
    pub fn new(labels: Vec<f64>, weights: Option<Vec<f64>>) -> Self {
        let weights = weights
            .filter(|weights| weights.iter().any(|&weight| weight != 1.0))
            .unwrap_or_default();
        let weight_unit = select_weight_unit(&weights);
        let quantize = |weight: &f64| ((weight / weight_unit + 0.5) as i64).max(1);
        Self { labels, weights: weights.iter().map(quantize).collect(), weight_unit }
    }

    pub fn row_count(&self) -> usize {
        self.labels.len()
    }

    pub fn weight(&self, row: usize) -> i64 {
        get_weight(&self.weights, row)
    }

    pub fn total_weight(&self) -> i64 {
        sum_weights(&self.labels, &self.weights)
    }

    /// Yields the label and the weight of each row.
    pub fn iter(&self) -> impl Iterator<Item = (f64, i64)> {
        self.labels.iter().enumerate().map(|(row, &label)| (label, self.weight(row)))
    }

    /// Returns the weighted mean of the labels.
    pub fn mean(&self) -> f64 {
        // Summing differences from one label avoids losing precision to a large common offset.
        let origin = self.labels[0];
        let sum: f64 = self.iter().map(|(label, weight)| (label - origin) * weight as f64).sum();
        origin + sum / self.total_weight() as f64
    }

    /// Returns the weighted median of the labels.
    pub fn median(&self) -> f64 {
        weighted_median(&mut self.iter().collect::<Vec<_>>())
    }

    /// Whether the weights are integers whose sum is small enough to index a lookup table.
    pub fn has_small_integer_weights(&self) -> bool {
        let max_total = (8 * self.row_count() + 1024).min(MAX_INTEGER_TOTAL_WEIGHT);
        self.weight_unit == 1.0 && self.total_weight() as usize <= max_total
    }

    pub fn sum_weights_by_class(&self, class_count: usize) -> Vec<i64> {
        let mut totals = vec![0; class_count];
        for (label, weight) in self.iter() {
            totals[label as usize] += weight;
        }
        totals
    }

    /// Borrows all rows as the samples of a root node.
    pub fn as_root(&mut self) -> NodeSamples<'_> {
        let total_weight = self.total_weight();
        NodeSamples { labels: &mut self.labels, weights: &mut self.weights, total_weight }
    }
}

/// The training rows of one node: a range of [`Samples`] that each split partitions in place.
pub(crate) struct NodeSamples<'a> {
    pub labels: &'a mut [f64],
    /// Empty if all weights are 1.
    pub weights: &'a mut [i64],
    pub total_weight: i64,
}

impl<'a> NodeSamples<'a> {
    /// Creates the left and right children of a node from its partitioned labels and weights.
    #[inline]
    pub fn create_children(
        parent_weight: i64,
        [left_labels, right_labels]: [&'a mut [f64]; 2],
        [left_weights, right_weights]: [&'a mut [i64]; 2],
    ) -> [Self; 2] {
        let left_total = if left_labels.len() < right_labels.len() {
            sum_weights(left_labels, left_weights)
        } else {
            parent_weight - sum_weights(right_labels, right_weights)
        };
        let right_total = parent_weight - left_total;
        [
            Self { labels: left_labels, weights: left_weights, total_weight: left_total },
            Self { labels: right_labels, weights: right_weights, total_weight: right_total },
        ]
    }

    #[inline]
    pub fn row_count(&self) -> usize {
        self.labels.len()
    }

    #[inline]
    pub fn weight(&self, row: usize) -> i64 {
        get_weight(self.weights, row)
    }

    /// Whether a row's weight depends only on its class.
    pub fn are_weighted_by_class(&self, class_count: usize) -> bool {
        let mut class_weights = vec![None; class_count];
        let mut rows = self.labels.iter().zip(&*self.weights);
        rows.all(|(&label, weight)| *class_weights[label as usize].get_or_insert(weight) == weight)
    }

    /// Yields the label and the weight of each row.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (f64, i64)> {
        self.labels.iter().enumerate().map(|(row, &label)| (label, get_weight(self.weights, row)))
    }
}

/// Integer weights are not scaled, so that they are exactly equivalent to repeated rows.
fn select_weight_unit(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    let is_integer = |weight: &f64| weight.fract() == 0.0;
    if total <= MAX_INTEGER_TOTAL_WEIGHT as f64 && weights.iter().all(is_integer) {
        return 1.0;
    }
    let exponent = libm::ilogb(total).saturating_sub(TOTAL_WEIGHT_BITS);
    libm::scalbn(1.0, exponent).max(f64::from_bits(1))
}

#[inline]
fn get_weight(weights: &[i64], row: usize) -> i64 {
    weights.get(row).copied().unwrap_or(1)
}

#[inline]
fn sum_weights(labels: &[f64], weights: &[i64]) -> i64 {
    if weights.is_empty() { labels.len() as i64 } else { weights.iter().sum() }
}
