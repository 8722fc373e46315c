//! Chart axes: their ranges, tick positions and tick labels.

use tree_model::Interval;

use crate::format::format_compact;

/// The target limit on the intervals between ticks.
const MAX_TICK_INTERVALS: f64 = 5.0;
/// Keeps a value that is a tick, up to rounding error, from adding another interval.
const TICK_TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Linear,
    /// A linear scale whose labels are percentages.
    Percent,
    Logarithmic,
}

pub(super) struct Axis {
    /// The title as HTML.
    pub title: String,
    pub ticks: Vec<f64>,
    /// The ends of the axis. For a logarithmic scale, these are base-10 exponents.
    range: Interval<f64>,
    scale: Scale,
}

impl Axis {
    /// Creates a linear axis that covers `values`. The tick spacing is 1, 2 or 5 times a power of 10.
    pub fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let Interval { min, max } = find_finite_range(values);
        let span = if max > min { max - min } else { min.abs().max(1.0) / 10.0 };
        let power_of_ten = 10_f64.powf((span / 4.0).log10().floor());
        let spacing = [1.0, 2.0, 5.0]
            .map(|multiplier| multiplier * power_of_ten)
            .into_iter()
            .find(|spacing| span / spacing <= MAX_TICK_INTERVALS)
            .unwrap_or(10.0 * power_of_ten);
        let first_multiple = (min / spacing + TICK_TOLERANCE).floor();
        let last_multiple = (max / spacing - TICK_TOLERANCE).ceil();
        let interval_count = (last_multiple - first_multiple).clamp(1.0, 8.0) as usize;
        let ticks: Vec<f64> =
            (0..=interval_count).map(|index| (first_multiple + index as f64) * spacing).collect();
        let range = Interval::new(ticks[0], ticks[interval_count]);
        Self { title: title.into(), ticks, range, scale: Scale::Linear }
    }

    /// Creates a linear axis that covers `fractions`, and labels them as percentages.
    pub fn percent(title: &str, fractions: impl IntoIterator<Item = f64>) -> Self {
        Self { scale: Scale::Percent, ..Self::linear(title, fractions) }
    }

    /// Creates an axis from 0% to 100%.
    pub fn unit_interval(title: &str) -> Self {
        Self::percent(title, [0.0, 1.0])
    }

    /// Creates a logarithmic axis that covers the positive `values`. Others are drawn at its start.
    pub fn logarithmic(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let Interval { min, max } = find_finite_range(values.into_iter().map(f64::log10));
        let range = Interval::new(min.floor(), max.ceil().max(min.floor() + 1.0));
        let stride = ((range.max - range.min) / MAX_TICK_INTERVALS).ceil() as usize;
        let exponents = (range.min as i32..=range.max as i32).step_by(stride);
        let ticks = exponents.map(|exponent| 10_f64.powi(exponent)).collect();
        Self { title: title.into(), ticks, range, scale: Scale::Logarithmic }
    }

    /// Maps `value` to a coordinate from `start` to `end`, clamped and rounded to one decimal.
    pub fn project(&self, value: f64, start: f64, end: f64) -> f64 {
        let position = if self.scale == Scale::Logarithmic { value.log10() } else { value };
        let fraction = (position - self.range.min) / (self.range.max - self.range.min);
        // Unlike `clamp`, this also maps NaN to 0.
        let fraction = if fraction > 0.0 { fraction.min(1.0) } else { 0.0 };
        ((start + (end - start) * fraction) * 10.0).round() / 10.0
    }

    pub fn format_tick(&self, tick: f64) -> String {
        match self.scale {
            Scale::Percent => format_compact(100.0 * tick) + "%",
            Scale::Linear | Scale::Logarithmic => format_compact(tick),
        }
    }
}

/// Returns the range of the finite `values`, or [0, 1] if there are none.
fn find_finite_range(values: impl IntoIterator<Item = f64>) -> Interval<f64> {
    let mut values = values.into_iter().filter(|value| value.is_finite());
    let Some(first) = values.next() else { return Interval::new(0.0, 1.0) };
    values.fold(Interval::new(first, first), |range, value| {
        Interval::new(range.min.min(value), range.max.max(value))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(Axis::linear("", [3.0, 87.0]).ticks, [0.0, 20.0, 40.0, 60.0, 80.0, 100.0]);
        assert_eq!(Axis::logarithmic("", [0.0, 3.0, 87.0]).ticks, [1.0, 10.0, 100.0]);
    }

    #[test]
    fn projection_clamps_values_outside_the_axis() {
        let axis = Axis::logarithmic("", [1.0, 100.0]);
        let coordinates = [-1.0, 0.0, 10.0, 1e9].map(|value| axis.project(value, 0.0, 8.0));
        assert_eq!(coordinates, [0.0, 0.0, 4.0, 8.0]);
    }
}
