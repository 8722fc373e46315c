//! The value and impurity of a regression node, and the conversion of its labels to fixed point.
//!
//! Labels are rescaled in each node, so that they use all the bits that the node's sums allow.

use tree_model::Interval;

use crate::Error;
use crate::buffer_pool::ensure_len;
use crate::split_search::criterion::{
    AbsoluteErrorCriterion, ChildConstraints, OutputStats, SortedLabel, UnitWeights,
    VarianceCriterion, WeightedCriterion, WeightedImpurity, WeightedRow, rel_entr,
};
use crate::split_search::{BestSplit, SplitSearch};
use crate::storage::{NodeSamples, weighted_median};

/// Absolute error multiplies integer weights by integer labels, so its total weight is reduced to
/// this many bits.
const ABSOLUTE_ERROR_WEIGHT_BITS: u32 = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RegressionImpurity {
    SquaredError,
    AbsoluteError,
    Poisson,
}

/// The mapping of labels to `(label - origin) * scale`.
#[derive(Clone, Copy)]
struct FixedPoint {
    origin: f64,
    scale: f64,
}

impl FixedPoint {
    /// Uses the largest power of two for which labels up to `max`, of `total_weight`, sum to under
    /// 2^62.
    fn new(origin: f64, max: f64, total_weight: i64) -> Self {
        let exponent = 60 - total_weight.ilog2() as i32 - libm::ilogb(max - origin);
        Self { origin, scale: libm::scalbn(1.0, exponent.min(f64::MAX_EXP - 1)) }
    }

    #[inline]
    fn rescale(self, label: f64) -> f64 {
        (label - self.origin) * self.scale
    }

    #[inline]
    fn quantize(self, label: f64) -> i64 {
        self.rescale(label) as i64
    }

    fn squared_unit(self) -> f64 {
        1.0 / self.scale / self.scale
    }
}

/// The statistics of the most recently evaluated node, and the buffers for its criterion.
#[derive(Default)]
pub(super) struct RegressionNode {
    /// The weighted mean of the labels or, for absolute error, their weighted median.
    pub value: f64,
    label_range: Interval<f64>,
    deviations: Vec<i64>,
    weighted_rows: Vec<WeightedRow>,
    outputs: Vec<OutputStats>,
    weighted_labels: Vec<(f64, i64)>,
    labeled_rows: Vec<(f64, u32)>,
    sorted_labels: Vec<SortedLabel>,
    sorted_indices: Vec<u32>,
}

impl RegressionNode {
    /// Computes the value of `samples`, and returns their impurity times their weight.
    pub fn compute_stats(&mut self, samples: &NodeSamples, impurity: RegressionImpurity) -> f64 {
        // Summing differences from one label avoids losing precision to a large common offset.
        let origin = samples.labels[0];
        let mut min = origin;
        let mut max = origin;
        let sum = compute_weighted_sum(samples, |label| {
            min = if label < min { label } else { min };
            max = if label > max { label } else { max };
            label - origin
        });
        let mean_offset = sum / samples.total_weight as f64;
        let mean = (origin + mean_offset).clamp(min, max);
        self.label_range = Interval::new(min, max);
        self.value = mean;
        if min == max {
            return 0.0;
        }
        match impurity {
            RegressionImpurity::SquaredError => compute_weighted_sum(samples, |label| {
                let residual = label - origin - mean_offset;
                residual * residual
            }),
            RegressionImpurity::AbsoluteError => {
                self.weighted_labels.clear();
                self.weighted_labels.extend(samples.iter());
                let median = weighted_median(&mut self.weighted_labels);
                self.value = median;
                compute_weighted_sum(samples, |label| (label - median).abs())
            }
            RegressionImpurity::Poisson => {
                compute_weighted_sum(samples, |label| rel_entr(label, mean))
            }
        }
    }

    /// Runs `search` on the node. Without `constraints`, the weights must be small integers.
    pub fn search(
        &mut self,
        samples: &NodeSamples,
        impurity: RegressionImpurity,
        has_integer_weights: bool,
        constraints: Option<ChildConstraints>,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        let Interval { min, max } = self.label_range;
        let required = constraints.unwrap_or(ChildConstraints::NONE);
        let (fixed_point, impurity) = match impurity {
            RegressionImpurity::AbsoluteError => {
                return self.search_absolute_error(samples, required, search);
            }
            RegressionImpurity::SquaredError => {
                let fixed_point = FixedPoint::new(min, max, samples.total_weight);
                if constraints.is_none() {
                    return self.search_variance(samples, fixed_point, search);
                }
                (
                    fixed_point,
                    WeightedImpurity::Squared { impurity_unit: fixed_point.squared_unit() },
                )
            }
            RegressionImpurity::Poisson => {
                let fixed_point = FixedPoint::new(0.0, max, samples.total_weight);
                (fixed_point, WeightedImpurity::Poisson { impurity_unit: 1.0 / fixed_point.scale })
            }
        };
        self.fill_weighted_rows(samples, fixed_point, has_integer_weights);
        let constraints = required.rescale(fixed_point.origin, fixed_point.scale, 0);
        let rows = &self.weighted_rows;
        let outputs = &mut self.outputs;
        search.run(&WeightedCriterion::<[i64; 1]>::new(rows, 1, impurity, constraints, outputs))
    }

    fn fill_weighted_rows(
        &mut self,
        samples: &NodeSamples,
        fixed_point: FixedPoint,
        has_integer_weights: bool,
    ) {
        self.weighted_rows.clear();
        self.weighted_rows.extend(samples.iter().map(|(label, weight)| {
            // Scaled real weights leave few bits for the label, so the product is rounded instead.
            let weighted_value = if has_integer_weights {
                fixed_point.quantize(label) * weight
            } else {
                (fixed_point.rescale(label) * weight as f64) as i64
            };
            WeightedRow { weighted_value, weight, group: 0 }
        }));
        WeightedRow::group_by_mean(&mut self.weighted_rows);
    }

    #[inline]
    fn search_variance(
        &mut self,
        samples: &NodeSamples,
        fixed_point: FixedPoint,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        let mean = fixed_point.quantize(self.value);
        let compute_deviation = |(label, weight)| (fixed_point.quantize(label) - mean) * weight;
        self.deviations.clear();
        self.deviations.extend(samples.iter().map(compute_deviation));
        let deviations = &self.deviations;
        let sum = deviations.iter().sum();
        let weight = samples.total_weight;
        let unit = fixed_point.squared_unit();
        match &*samples.weights {
            [] => search.run(&VarianceCriterion::new(deviations, UnitWeights, weight, sum, unit)),
            weights => search.run(&VarianceCriterion::new(deviations, weights, weight, sum, unit)),
        }
    }

    fn search_absolute_error(
        &mut self,
        samples: &NodeSamples,
        constraints: ChildConstraints,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        let weight_shift = samples.total_weight.ilog2().saturating_sub(ABSOLUTE_ERROR_WEIGHT_BITS);
        let get_weight = |row: usize| (samples.weight(row) >> weight_shift).max(1);
        let total_weight: i64 = (0..samples.row_count()).map(get_weight).sum();
        // The error formula doubles a partial sum, which needs one more bit.
        let Interval { min, max } = self.label_range;
        let mut fixed_point = FixedPoint::new(min, max, total_weight);
        fixed_point.scale /= 2.0;

        self.labeled_rows.clear();
        self.labeled_rows.extend(samples.labels.iter().copied().zip(0..));
        self.labeled_rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let sorted_indices = ensure_len(&mut self.sorted_indices, samples.row_count());
        self.sorted_labels.clear();
        for (&(label, row), index) in self.labeled_rows.iter().zip(0..) {
            sorted_indices[row as usize] = index;
            let weight = get_weight(row as usize);
            self.sorted_labels.push(SortedLabel { label: fixed_point.quantize(label), weight });
        }
        let unit = (1_u64 << weight_shift) as f64 / fixed_point.scale;
        let constraints = constraints.rescale(min, fixed_point.scale, weight_shift);
        let labels = &self.sorted_labels;
        search.run(&AbsoluteErrorCriterion::new(labels, sorted_indices, unit, constraints))
    }
}

/// Even and odd rows have separate accumulators, which halves the length of the dependency chain.
#[inline]
fn compute_weighted_sum(samples: &NodeSamples, mut compute_term: impl FnMut(f64) -> f64) -> f64 {
    let mut sums = [0.0; 2];
    for (label, weight) in samples.iter() {
        sums = [sums[1], sums[0] + compute_term(label) * weight as f64];
    }
    sums[0] + sums[1]
}
