//! The mapping from a column's ranks back to feature values and thresholds.

use std::hint::select_unpredictable;

use tree_model::{Interval, Precision};

use super::float_rank::decode_f32;
use crate::storage::entry::MISSING_RANK;

/// A rank that no value has. Omitting it from a column omits no row, which lets the kernels that
/// compare with the omitted rank run without a branch.
pub(super) const UNUSED_RANK: u32 = MISSING_RANK - 1;

/// Maps the ranks of one column to feature values.
pub(crate) struct BinMapper {
    pub(super) encoding: RankEncoding,
    /// The rank of the rows that have no entry in the sorted column, or [`UNUSED_RANK`].
    pub most_frequent_rank: u32,
}

pub(super) enum RankEncoding {
    /// A rank is the order-preserving encoding of an `f32`.
    F32Bits,
    /// A rank is the index of a bin. `bin_maxima` is empty if each bin has one distinct value.
    BinIndex { precision: Precision, bin_minima: Vec<f64>, bin_maxima: Vec<f64> },
    /// A rank is a category code.
    Category { category_count: u32 },
}

/// A threshold that lies between two consecutive ranks.
#[derive(Clone, Copy)]
pub(crate) struct Threshold {
    /// The greatest rank whose values are all at most `value`.
    pub last_left_rank: u32,
    pub value: f64,
}

impl BinMapper {
    pub fn is_categorical(&self) -> bool {
        matches!(self.encoding, RankEncoding::Category { .. })
    }

    /// Whether a rank can represent several distinct values.
    #[inline]
    pub fn is_binned(&self) -> bool {
        let RankEncoding::BinIndex { bin_maxima, .. } = &self.encoding else { return false };
        !bin_maxima.is_empty()
    }

    /// Returns the exclusive upper bound of the ranks of values that are present.
    pub fn rank_count(&self) -> u32 {
        match &self.encoding {
            RankEncoding::F32Bits => MISSING_RANK,
            RankEncoding::BinIndex { bin_minima, .. } => bin_minima.len() as u32,
            RankEncoding::Category { category_count } => *category_count,
        }
    }

    pub(super) fn precision(&self) -> Precision {
        match self.encoding {
            RankEncoding::BinIndex { precision, .. } => precision,
            RankEncoding::F32Bits | RankEncoding::Category { .. } => Precision::F32,
        }
    }

    /// Returns the smallest and the largest value that have `rank`.
    #[inline]
    pub(super) fn get_value_range(&self, rank: u32) -> Interval<f64> {
        let RankEncoding::BinIndex { bin_minima, bin_maxima, .. } = &self.encoding else {
            let value = decode_f32(rank).into();
            return Interval::new(value, value);
        };
        let min = bin_minima[rank as usize];
        Interval::new(min, bin_maxima.get(rank as usize).copied().unwrap_or(min))
    }

    /// Returns the threshold that sends rank `low` left and rank `high` right. It is the midpoint
    /// of their values, or the lower value if the feature's precision has no number between them.
    #[inline]
    pub fn compute_midpoint(&self, low: u32, high: u32) -> f64 {
        if high == MISSING_RANK {
            return f64::INFINITY;
        }
        let left_max = self.get_value_range(low).max;
        let right_min = self.get_value_range(high).min;
        let midpoint = self.precision().round(left_max.midpoint(right_min));
        // Adding 0.0 converts -0.0 to 0.0.
        if left_max <= midpoint && midpoint < right_min { midpoint + 0.0 } else { left_max }
    }

    /// Finds by binary search where `value` falls among the ranks `low..=high`. A `value` inside a
    /// bin is moved to a boundary of that bin.
    #[inline]
    pub fn align_threshold(&self, mut low: u32, mut high: u32, value: f64) -> Threshold {
        while high - low > 1 {
            let middle = low.midpoint(high);
            let goes_left = self.get_value_range(middle).max <= value;
            (low, high) = select_unpredictable(goes_left, (middle, high), (low, middle));
        }
        let is_between_bins =
            self.get_value_range(low).max <= value && value < self.get_value_range(high).min;
        let value = if is_between_bins { value + 0.0 } else { self.compute_midpoint(low, high) };
        Threshold { last_left_rank: low, value }
    }

    /// Returns the threshold at `fraction` of the distance between the values at the ends of
    /// `ranks`.
    #[inline]
    pub fn interpolate_threshold(&self, ranks: Interval<u32>, fraction: f64) -> Threshold {
        // An infinite end would make every result infinite, so the adjacent rank replaces it.
        let mut start = self.get_value_range(ranks.min).max;
        if !start.is_finite() {
            start = self.get_value_range(ranks.min + 1).max;
        }
        let mut end = self.get_value_range(ranks.max).min;
        if !end.is_finite() {
            end = self.get_value_range(ranks.max - 1).min;
        }
        let value = self.precision().round(start * (1.0 - fraction) + end * fraction);
        self.align_threshold(ranks.min, ranks.max, value)
    }
}
