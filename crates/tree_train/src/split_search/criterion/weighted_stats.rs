//! The per-row, per-output and per-side statistics of the weighted criterion.

/// The contribution of one row.
#[derive(Clone, Copy)]
pub(crate) struct WeightedRow {
    /// The amount that the row adds to its output: its weight, or its weighted label.
    pub weighted_value: i64,
    pub weight: i64,
    /// The output that the row adds to. If there is only one output, the index instead groups the
    /// rows for block bounds: it is 1 if the row's value is above the mean, and 0 otherwise.
    pub group: usize,
}

impl WeightedRow {
    /// Sets the `group` of each of `rows` for a criterion with one output.
    pub fn group_by_mean(rows: &mut [Self]) {
        let total_value: i64 = rows.iter().map(|row| row.weighted_value).sum();
        let total_weight: i64 = rows.iter().map(|row| row.weight).sum();
        for row in rows {
            let observed = i128::from(row.weighted_value) * i128::from(total_weight);
            let expected = i128::from(total_value) * i128::from(row.weight);
            row.group = usize::from(observed > expected);
        }
    }
}

/// A sum for each output, stored inline when there are few outputs so that it needs no allocation.
pub(crate) trait OutputSums: Clone + AsRef<[i64]> + AsMut<[i64]> + Send + Sync {
    fn zeros(output_count: usize) -> Self;

    #[inline]
    fn has_single_output(&self) -> bool {
        self.as_ref().len() == 1
    }
}

impl<const N: usize> OutputSums for [i64; N] {
    fn zeros(_: usize) -> Self {
        [0; N]
    }
}

impl OutputSums for Vec<i64> {
    fn zeros(output_count: usize) -> Self {
        vec![0; output_count]
    }
}

/// The statistics of one side of a split.
#[derive(Clone)]
pub(crate) struct WeightedStats<S> {
    pub(super) row_count: usize,
    pub(super) weight: i64,
    pub(super) sums: S,
}

impl<S: OutputSums> WeightedStats<S> {
    #[inline]
    pub(super) fn new(output_count: usize) -> Self {
        Self { row_count: 0, weight: 0, sums: S::zeros(output_count) }
    }

    #[inline]
    pub(super) fn add_row(&mut self, row: WeightedRow) {
        // The constant index also lets a single sum stay in a register.
        let output = if self.sums.has_single_output() { 0 } else { row.group };
        self.row_count += 1;
        self.weight += row.weight;
        self.sums.as_mut()[output] += row.weighted_value;
    }
}

/// The constants of one output in one node.
#[derive(Clone, Copy)]
pub(crate) struct OutputStats {
    /// The sum of the output per unit of weight.
    pub(super) mean: f64,
    /// The coefficient of the output's squared deviation in the chi-squared statistic.
    pub(super) coefficient: f64,
    /// The margin for the rounding error of the deviation.
    pub(super) rounding_tolerance: f64,
    /// The smallest expected sum per unit of weight. For two classes, that of the minority class.
    pub(super) min_expected_rate: f64,
}

impl OutputStats {
    /// Returns the difference between `sum` and its expected value for `weight`.
    #[inline]
    pub(super) fn compute_deviation(&self, sum: i64, weight: i64) -> f64 {
        sum as f64 - weight as f64 * self.mean
    }

    /// Returns a factor by which chi-squared can be multiplied and still bound a logarithmic gain.
    /// It rises from 0.5 for a small `deviation` to 1 for one that could empty the smaller side.
    #[inline]
    pub(super) fn compute_tightening_factor(&self, deviation: f64, smaller_weight: i64) -> f64 {
        let expected = self.min_expected_rate * smaller_weight as f64;
        if deviation < expected { expected / (2.0 * expected - deviation) } else { 1.0 }
    }
}
