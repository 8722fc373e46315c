//! The limits that keep a chart from disclosing a single row of the data.

use tree_model::Interval;

/// The minimum number of rows that a bar or a point of a chart aggregates.
pub(super) const MIN_GROUP_ROWS: usize = 5;

/// Returns the range of the non-empty `values`, without the `1 / trim_divisor` most extreme values at
/// each end. At least `MIN_GROUP_ROWS - 1` are trimmed, because extreme values identify rows.
pub(super) fn find_trimmed_range(values: &mut [f64], trim_divisor: usize) -> Interval<f64> {
    let last_index = values.len() - 1;
    let trimmed_count = (values.len() / trim_divisor).max(MIN_GROUP_ROWS - 1).min(last_index / 2);
    Interval::new(
        *values.select_nth_unstable_by(trimmed_count, f64::total_cmp).1,
        *values.select_nth_unstable_by(last_index - trimmed_count, f64::total_cmp).1,
    )
}
