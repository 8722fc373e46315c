//! Decides whether f32 can represent a column, from a sample that does not depend on batch sizes.

use tree_model::Precision;

use super::subsample::Subsample;
use crate::column::find_required_precision;

/// The maximum number of values that are sampled from one column, and from all columns.
const MAX_SAMPLE: usize = 1024;
const MAX_TOTAL_SAMPLE: usize = 1 << 16;
const MIN_SAMPLE: usize = 64;
/// Some values of any large column of 17-digit numbers round together, so rarer collisions are
/// accepted.
const MAX_COLLISION_FRACTION: f64 = 0.01;
/// Smaller relative differences, as between 0.3 and 0.1 + 0.2, are rounding noise.
const NOISE: f64 = 1e-14;

pub struct PrecisionCheck {
    is_out_of_range: bool,
    sample: Subsample<f64>,
    row_count: usize,
}

impl PrecisionCheck {
    pub fn new(column_count: usize) -> Self {
        let capacity = (MAX_TOTAL_SAMPLE / column_count.max(1)).clamp(MIN_SAMPLE, MAX_SAMPLE);
        Self { is_out_of_range: false, sample: Subsample::new(capacity), row_count: 0 }
    }

    /// Declares that the column will have at least `row_count` values.
    pub fn expect_rows(&mut self, row_count: usize) {
        self.sample.expect_rows(row_count);
    }

    pub fn append(&mut self, values: &[f64]) {
        self.is_out_of_range =
            self.is_out_of_range || find_required_precision(values) == Precision::F64;
        self.sample.append(values, self.row_count);
        self.row_count += values.len();
    }

    /// Whether a value is outside the range in which f32 holds every integer and has full
    /// precision.
    pub fn is_out_of_range(&self) -> bool {
        self.is_out_of_range
    }

    pub fn choose_precision(&self) -> Precision {
        if self.is_out_of_range || self.merges_values() { Precision::F64 } else { Precision::F32 }
    }

    /// Whether the sample lies on a decimal grid that f32 resolves, which saves sorting it.
    fn has_few_digits(&self) -> bool {
        const MAX_GRID_STEPS: f64 = (1 << 23) as f64;
        let values = &self.sample.values;
        let max_magnitude = values.iter().fold(0.0, |max: f64, value| max.max(value.abs()));
        let scale = 10_f64.powi((MAX_GRID_STEPS / max_magnitude).log10().floor() as i32);
        let is_on_grid = |value: &f64| {
            let steps = (value * scale).abs();
            value.is_nan() || (steps - f64::from((steps + 0.5) as u32)).abs() <= NOISE * steps
        };
        values.iter().all(is_on_grid)
    }

    /// Whether f32 makes more than a few of the distinct values equal.
    fn merges_values(&self) -> bool {
        let is_exact = |&value: &f64| value.is_nan() || Precision::F32.round(value) == value;
        if self.sample.values.iter().all(is_exact) || self.has_few_digits() {
            return false;
        }
        let mut sorted: Vec<f64> =
            self.sample.values.iter().copied().filter(|value| !value.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let has_distinct_values =
            |group: &&[f64]| group[group.len() - 1] - group[0] > NOISE * group[0].abs();
        let groups = sorted.chunk_by(|&left, &right| left as f32 == right as f32);
        // The same reading may have been saved once from an f32 and once in decimal.
        let is_one_reading = |group: &[f64]| {
            let rounded = Precision::F32.round(group[0]);
            group.iter().all(|&value| value == rounded || value == Precision::F32.shortest(rounded))
                && group.contains(&rounded)
        };
        let merged = groups.filter(has_distinct_values).filter(|group| !is_one_reading(group));
        merged.map(<[f64]>::len).sum::<usize>() as f64
            > MAX_COLLISION_FRACTION * sorted.len() as f64
    }
}
