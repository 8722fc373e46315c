//! The state that a node inherits from its path to the root.

use tree_model::Interval;

use crate::config::MonotonicDirection;
use crate::random::Random;
use crate::split_search::criterion::UNBOUNDED;

#[derive(Clone, Copy)]
pub(crate) struct NodeContext {
    pub depth: usize,
    /// The range that the monotonic constraints of the ancestors allow for the node's value.
    pub value_bounds: Interval<f64>,
    /// The seed of the node's random draws. It depends on the path, and not on the order of growth.
    pub seed: u64,
}

impl NodeContext {
    pub fn for_root(seed: u64) -> Self {
        Self { depth: 0, value_bounds: UNBOUNDED, seed }
    }

    /// Returns the contexts of the left and the right child. If the split's feature has a monotonic
    /// `direction`, the midpoint of the children's values separates their bounds.
    #[inline]
    pub fn create_children(
        self,
        direction: Option<MonotonicDirection>,
        compute_values: impl FnOnce() -> [f64; 2],
    ) -> [Self; 2] {
        let bounds = direction.map_or([self.value_bounds; 2], |direction| {
            let Interval { min, max } = self.value_bounds;
            let [left_value, right_value] = compute_values();
            let midpoint = left_value.midpoint(right_value).clamp(min, max);
            let lower = Interval::new(min, midpoint);
            let upper = Interval::new(midpoint, max);
            match direction {
                MonotonicDirection::Increasing => [lower, upper],
                MonotonicDirection::Decreasing => [upper, lower],
            }
        });
        [0, 1].map(|side| Self {
            depth: self.depth + 1,
            value_bounds: bounds[side],
            seed: Random::derive_seed(self.seed, side),
        })
    }
}
