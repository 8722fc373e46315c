//! The training rows of TAO: bin indices, normalized targets and normalized weights.

use tree_data::Dataset;
use tree_model::{Model, Task, next_power_of_two};

use super::split_candidates::{BinnedColumn, CandidateSet};
use crate::budget::MAX_DENSE_CLASSES;
use crate::error::Error;
use crate::split_rules::SplitRules;

/// A larger dataset is subsampled to this many rows.
const MAX_ROWS: usize = 60_000;
/// The target for the number of rows times trees, to which the time of one pass is proportional.
const ROW_VISITS_PER_PASS: usize = 2_500_000;

/// The targets of all rows.
pub(crate) struct Targets<T> {
    /// The true or most probable class of each row. Empty for regression.
    pub classes: Vec<u32>,
    /// A row-major matrix of class probabilities, or the regression targets. With many classes it may be
    /// empty, and then `classes` are the targets.
    pub values: Vec<T>,
}

/// The affine map from a normalized regression target to the original: `normalized * scale + mean`.
#[derive(Clone, Copy)]
pub(super) struct TargetScaling {
    pub mean: f64,
    /// A power of two, so that it maps a fixed-point grid to a fixed-point grid.
    pub scale: f64,
}

impl TargetScaling {
    const IDENTITY: Self = Self { mean: 0.0, scale: 1.0 };

    fn fit(targets: &[f64]) -> Self {
        let mean = compute_mean(targets.iter().copied());
        let variance = compute_mean(targets.iter().map(|target| (target - mean) * (target - mean)));
        // A typical fit leaves residuals of a quarter of the standard deviation, which this maps to 1.
        let residual_size = (variance.sqrt() / 4.0).max(1e-12 * mean.abs()).max(1e-100);
        Self { mean, scale: next_power_of_two(residual_size) }
    }
}

pub(crate) struct BinnedData {
    pub(super) candidate_set: CandidateSet,
    /// A row-major rows × columns matrix of bin indices.
    bins: Vec<u16>,
    /// The most frequent bin of each column. A histogram derives it by subtraction.
    pub(super) default_bins: Vec<u16>,
    /// The histogram index of each bin that is not its column's default, in CSR form with `row_offsets`.
    sparse_bins: Vec<u32>,
    row_offsets: Vec<u32>,
    pub(super) targets: Targets<f32>,
    /// The number of classes, or 1 for regression.
    pub(super) output_count: usize,
    pub(super) target_scaling: TargetScaling,
    /// The sample weights, divided by `mean_weight`.
    pub(super) weights: Vec<f32>,
    pub(super) mean_weight: f64,
}

impl BinnedData {
    /// Bins a subsample of `data`, to which `model` was fitted with the given row `weights`.
    pub fn from_labels(
        model: &Model,
        data: &Dataset,
        weights: &[f64],
        rules: &SplitRules,
    ) -> Result<Self, Error> {
        let row_indices = subsample_rows(data.row_count());
        let labels = row_indices.iter().map(|&row| data.labels().get(row));
        let targets = match model.schema().target.class_count() {
            0 => Targets { classes: Vec::new(), values: labels.collect() },
            class_count => encode_one_hot(labels.map(|label| label as u32).collect(), class_count),
        };
        let get_data_value = tree_score::bind_table(model, data.features())?;
        let get_value = |row: usize, feature| get_data_value(row_indices[row], feature);
        let weights: Vec<f64> = row_indices.iter().map(|&row| weights[row]).collect();
        Ok(Self::new(model, get_value, targets, &weights, rules))
    }

    /// Bins one row for each of `weights`. `get_value` takes a row index and a feature index, and returns
    /// the raw value.
    pub fn new(
        model: &Model,
        get_value: impl Fn(usize, usize) -> f64,
        targets: Targets<f64>,
        weights: &[f64],
        rules: &SplitRules,
    ) -> Self {
        let row_count = weights.len();
        let schema = model.schema();
        let candidate_set = CandidateSet::new(model, row_count, &get_value, rules);
        let columns = &candidate_set.columns;
        let mut bins = Vec::with_capacity(row_count * columns.len());
        let mut bin_counts = vec![0_u32; candidate_set.histogram_size];
        for row in 0..row_count {
            for column in columns {
                let feature = &schema.features[column.feature];
                let bin = column.find_bin(feature, get_value(row, column.feature));
                bin_counts[column.histogram_offset + usize::from(bin)] += 1;
                bins.push(bin);
            }
        }
        let find_default_bin = |column: &BinnedColumn| {
            let counts = &bin_counts[column.histogram_offset..];
            (0..column.bin_count).max_by_key(|&bin| counts[bin]).unwrap_or(0) as u16
        };
        let default_bins: Vec<u16> = columns.iter().map(find_default_bin).collect();

        let mut sparse_bins = Vec::new();
        let mut row_offsets = vec![0];
        for row in 0..row_count {
            let row_bins = &bins[row * columns.len()..];
            for ((&bin, &default_bin), column) in row_bins.iter().zip(&default_bins).zip(columns) {
                if bin != default_bin {
                    sparse_bins.push(column.histogram_offset as u32 + u32::from(bin));
                }
            }
            row_offsets.push(sparse_bins.len() as u32);
        }

        let is_regression = schema.target.task() == Task::Regression;
        let scaling = if is_regression {
            TargetScaling::fit(&targets.values)
        } else {
            TargetScaling::IDENTITY
        };
        let normalize = |target: &f64| ((target - scaling.mean) / scaling.scale) as f32;
        let values = targets.values.iter().map(normalize).collect();
        let mean_weight = compute_mean(weights.iter().copied());
        Self {
            candidate_set,
            bins,
            default_bins,
            sparse_bins,
            row_offsets,
            targets: Targets { classes: targets.classes, values },
            output_count: schema.target.output_count(),
            target_scaling: scaling,
            weights: weights.iter().map(|weight| (weight / mean_weight) as f32).collect(),
            mean_weight,
        }
    }

    pub(super) fn row_count(&self) -> usize {
        self.weights.len()
    }

    /// Returns the bin of `row` in each column.
    #[inline]
    pub(super) fn get_bins(&self, row: u32) -> &[u16] {
        let column_count = self.candidate_set.columns.len();
        &self.bins[row as usize * column_count..][..column_count]
    }

    /// Returns the histogram indices of the bins of `row` that are not default bins.
    #[inline]
    pub(super) fn get_sparse_bins(&self, row: u32) -> &[u32] {
        let start = self.row_offsets[row as usize] as usize;
        let end = self.row_offsets[row as usize + 1] as usize;
        &self.sparse_bins[start..end]
    }

    /// Whether the targets are only class indices, without a value for each output.
    pub(super) fn has_only_classes(&self) -> bool {
        self.targets.values.is_empty()
    }

    /// Returns the targets of `row` for all outputs. [`Self::has_only_classes`] must be false.
    #[inline]
    pub(super) fn get_targets(&self, row: u32) -> &[f32] {
        &self.targets.values[row as usize * self.output_count..][..self.output_count]
    }

    #[inline]
    pub(super) fn get_target(&self, row: u32, output: u32) -> f32 {
        match self.targets.values.get(row as usize * self.output_count + output as usize) {
            Some(&target) => target,
            None => f32::from(self.targets.classes[row as usize] == output),
        }
    }
}

/// Returns `classes` with their one-hot vectors, unless there are too many classes to store those.
fn encode_one_hot(classes: Vec<u32>, class_count: usize) -> Targets<f64> {
    let mut values = Vec::new();
    if class_count <= MAX_DENSE_CLASSES {
        for &label in &classes {
            values.extend((0..class_count as u32).map(|class| f64::from(class == label)));
        }
    }
    Targets { classes, values }
}

fn compute_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}

/// Returns the number of trees that TAO can optimize in a reasonable time on `row_count` rows.
pub(crate) fn select_max_tao_trees(row_count: usize) -> usize {
    (ROW_VISITS_PER_PASS / row_count.min(MAX_ROWS)).clamp(24, 400)
}

/// Returns at most [`MAX_ROWS`] ascending row indices, one from each of that many equal strata. The offset
/// within a stratum is a hash, because a fixed stride could alias with a period in the data.
pub(crate) fn subsample_rows(row_count: usize) -> Vec<usize> {
    let stratum_count = row_count.min(MAX_ROWS) as u64;
    let get_start = |stratum: u64| stratum * row_count as u64 / stratum_count;
    let select_row = |stratum: u64| {
        let start = get_start(stratum);
        let hash = stratum.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        (start + hash % (get_start(stratum + 1) - start)) as usize
    };
    (0..stratum_count).map(select_row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subsample_does_not_alias_with_a_period() {
        assert_eq!(subsample_rows(3), [0, 1, 2]);
        let rows = subsample_rows(2 * MAX_ROWS);
        assert!(rows.iter().enumerate().all(|(stratum, row)| row / 2 == stratum));
        let odd_fraction = rows.iter().filter(|&row| row % 2 == 1).count() as f64 / MAX_ROWS as f64;
        assert!((odd_fraction - 0.5).abs() < 0.01);
    }
}
