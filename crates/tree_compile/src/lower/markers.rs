//! Missing-value markers: the input values that a feature's `missing_values` make missing.
//!
//! Generated code replaces such a value as it loads it, with NaN or with the sentinel that an
//! integer input reserves for missing values. Splits then need no further test, and the row is not
//! copied.

use tree_model::Interval;

use super::intern::Interner;
use crate::ir::ScalarType;

/// An inclusive range of keys; see [`InputEncoding`](super::InputEncoding).
pub(crate) type KeyRange = Interval<i64>;

/// An inclusive range of quantized values, or of the unsigned bits of floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BitRange {
    pub first: u64,
    pub last: u64,
}

/// The values that one function of generated code replaces. Features with equal markers share one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct MarkerSet {
    pub ranges: Vec<BitRange>,
    /// The bits of the value that represents a missing value.
    pub replacement: u64,
}

impl MarkerSet {
    /// Returns `None` if `key_ranges` has no key other than that of `missing_value`.
    pub fn new(
        key_ranges: &[KeyRange],
        missing_value: f64,
        value_type: ScalarType,
    ) -> Option<Self> {
        let replacement = value_type.encode(missing_value);
        let mut ranges = Vec::new();
        for &Interval { min, max } in key_ranges {
            if !value_type.is_float() {
                ranges.push(BitRange { first: min as u64, last: max as u64 });
                continue;
            }
            // The key 0 is in both halves, since it represents +0 and -0.
            if max >= 0 {
                ranges.push(BitRange { first: min.max(0) as u64, last: max as u64 });
            }
            if min <= 0 {
                let sign_bit = 1 << (value_type.bit_width() - 1);
                let first = sign_bit | max.min(0).unsigned_abs();
                ranges.push(BitRange { first, last: sign_bit | min.unsigned_abs() });
            }
        }
        ranges.retain(|&range| range != BitRange { first: replacement, last: replacement });
        (!ranges.is_empty()).then_some(Self { ranges, replacement })
    }
}

/// The distinct marker sets of a program.
#[derive(Default)]
pub(crate) struct MarkerSets {
    pub sets: Vec<MarkerSet>,
    /// For each feature, an index into `sets`.
    pub set_indices: Vec<Option<usize>>,
}

impl FromIterator<Option<MarkerSet>> for MarkerSets {
    fn from_iter<I: IntoIterator<Item = Option<MarkerSet>>>(sets_by_feature: I) -> Self {
        let mut interner = Interner::default();
        let set_indices =
            sets_by_feature.into_iter().map(|set| set.map(|set| interner.intern(set))).collect();
        Self { sets: interner.into_items(), set_indices }
    }
}

/// Returns the union of `ranges`, as ascending ranges that neither overlap nor touch.
pub(super) fn merge_ranges(ranges: impl IntoIterator<Item = KeyRange>) -> Vec<KeyRange> {
    let mut ranges = Vec::from_iter(ranges);
    ranges.sort_unstable_by_key(|range| range.min);
    ranges.dedup_by(|next, previous| {
        let is_connected = next.min <= previous.max + 1;
        if is_connected {
            previous.max = previous.max.max(next.max);
        }
        is_connected
    });
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_and_adjacent_ranges_are_merged() {
        let ranges = [[8, 9], [1, 4], [2, 3], [5, 6]].map(KeyRange::from);
        assert_eq!(merge_ranges(ranges), [[1, 6], [8, 9]].map(KeyRange::from));
    }

    #[test]
    fn float_marker_at_zero_covers_both_signs() {
        let set = MarkerSet::new(&[[0, 0].into()], f64::NAN, ScalarType::F32).unwrap();
        assert_eq!(set.ranges, [0, 1 << 31].map(|bits| BitRange { first: bits, last: bits }));
    }
}
