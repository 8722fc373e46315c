//! A closed interval.

use serde::{Deserialize, Serialize};

/// The values from `min` to `max`, inclusive. In a file it is the array `[min, max]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[T; 2]", into = "[T; 2]")]
pub struct Interval<T: Copy> {
    /// The smallest value.
    pub min: T,
    /// The largest value.
    pub max: T,
}

impl<T: Copy> Interval<T> {
    /// Creates the interval from `min` to `max`.
    pub const fn new(min: T, max: T) -> Self {
        Self { min, max }
    }

    /// Applies a non-decreasing `function` to both ends.
    #[inline]
    pub fn map<U: Copy>(self, function: impl Fn(T) -> U) -> Interval<U> {
        Interval { min: function(self.min), max: function(self.max) }
    }

    /// Whether `min <= value <= max`.
    #[inline]
    pub fn contains(&self, value: T) -> bool
    where
        T: PartialOrd,
    {
        self.min <= value && value <= self.max
    }
}

impl<T: Copy> From<[T; 2]> for Interval<T> {
    fn from([min, max]: [T; 2]) -> Self {
        Self { min, max }
    }
}

impl<T: Copy> From<Interval<T>> for [T; 2] {
    fn from(interval: Interval<T>) -> Self {
        [interval.min, interval.max]
    }
}
