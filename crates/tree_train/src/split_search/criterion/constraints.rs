//! Minimum-weight and monotonic constraints on the children of a split.

use tree_model::Interval;

use crate::config::MonotonicDirection;

/// The value bounds of a node that no monotonic constraint affects.
pub(crate) const UNBOUNDED: Interval<f64> = Interval::new(f64::NEG_INFINITY, f64::INFINITY);

/// Returns the constraint that applies when the two children are exchanged.
#[inline]
pub(crate) fn reverse_direction(
    direction: Option<MonotonicDirection>,
) -> Option<MonotonicDirection> {
    direction.map(|direction| match direction {
        MonotonicDirection::Increasing => MonotonicDirection::Decreasing,
        MonotonicDirection::Decreasing => MonotonicDirection::Increasing,
    })
}

/// The constraints on the children of a split, other than their row counts.
#[derive(Clone, Copy)]
pub(crate) struct ChildConstraints {
    pub min_weight: i64,
    /// The allowed range of the children's values, for a split on a monotonic feature.
    pub value_bounds: Interval<f64>,
}

impl ChildConstraints {
    pub const NONE: Self = Self { min_weight: 0, value_bounds: UNBOUNDED };

    /// Converts the constraints for labels that are mapped to `(label - origin) * scale`, and for
    /// weights that are shifted right by `weight_shift` bits.
    pub fn rescale(self, origin: f64, scale: f64, weight_shift: u32) -> Self {
        Self {
            min_weight: self.min_weight >> weight_shift,
            value_bounds: self.value_bounds.map(|bound| (bound - origin) * scale),
        }
    }

    /// Checks the left and the right child. `compute_values` is called only if `direction` is set.
    #[inline]
    pub(super) fn are_satisfied(
        &self,
        [left_weight, right_weight]: [i64; 2],
        direction: Option<MonotonicDirection>,
        compute_values: impl FnOnce() -> [f64; 2],
    ) -> bool {
        left_weight.min(right_weight) >= self.min_weight
            && direction.is_none_or(|direction| {
                let [left, right] = compute_values();
                let values = match direction {
                    MonotonicDirection::Increasing => Interval::new(left, right),
                    MonotonicDirection::Decreasing => Interval::new(right, left),
                };
                self.value_bounds.min <= values.min
                    && values.min <= values.max
                    && values.max <= self.value_bounds.max
            })
    }
}
