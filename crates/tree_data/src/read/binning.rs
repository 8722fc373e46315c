//! Bins a large file's numbers as they are read, so that the numbers are never all in memory.
//!
//! The first pass subsamples a column to find the bin edges, and the second assigns the bin
//! indices.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::subsample::Subsample;
use crate::bins::{Run, split_into_bins};
use crate::{Bins, ColumnData};

impl Subsample<f32> {
    pub fn make_bins(&self, max_bins: usize) -> BinnedColumn {
        let mut sorted: Vec<f32> =
            self.values.iter().filter(|value| !value.is_nan()).map(|value| value + 0.0).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let runs: Vec<Run> = sorted
            .chunk_by(f32::eq)
            .map(|equal_values| Run {
                rank: equal_values[0].to_bits(),
                row_count: equal_values.len() as u32,
            })
            .collect();
        let mut upper_edges: Vec<f32> = split_into_bins(&runs, max_bins)
            .map(|bin| f32::from_bits(bin[bin.len() - 1].rank))
            .collect();
        upper_edges.pop();
        let edges = Box::new(std::array::from_fn(|bin| {
            upper_edges.get(bin).copied().unwrap_or(f32::INFINITY)
        }));
        BinnedColumn {
            edges,
            ranges: vec![[f32::INFINITY, f32::NEG_INFINITY]; upper_edges.len() + 1],
            codes: Vec::new(),
            is_integer: true,
        }
    }
}

pub struct BinnedColumn {
    /// A value's bin index is the number of these edges that are below it.
    edges: Box<[f32; 256]>,
    ranges: Vec<[f32; 2]>,
    codes: Vec<u8>,
    is_integer: bool,
}

/// Uses one vector comparison, where a binary search would need four dependent ones.
#[inline(always)]
fn count_below(edges: &[f32; 16], value: f32) -> usize {
    edges.iter().map(|&edge| u32::from(edge < value)).sum::<u32>() as usize
}

impl BinnedColumn {
    pub fn append(&mut self, values: &[f32]) {
        self.is_integer =
            self.is_integer && values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
        // The search has two levels: it finds a group of 16 edges, and then an edge in that group.
        let edge_groups = self.edges.as_chunks::<16>().0;
        let missing_code = self.ranges.len() as u8;
        let start = self.codes.len();
        let group_maxima: [f32; 16] = std::array::from_fn(|group| edge_groups[group][15]);
        self.codes.resize(start + values.len(), 0);
        let new_codes = &mut self.codes[start..];
        dispatch!(Level::new(), _simd => for (code, &value) in new_codes.iter_mut().zip(values) {
            let group = count_below(&group_maxima, value);
            let bin = 16 * group + count_below(&edge_groups[group], value);
            let [min, max] = &mut self.ranges[bin];
            if value < *min || value > *max {
                (*min, *max) = (min.min(value), max.max(value));
            }
            *code = if value.is_nan() { missing_code } else { bin as u8 };
        });
    }

    pub fn finish(self) -> ColumnData {
        // Only a column with no value at all has an empty bin.
        let ranges = self
            .ranges
            .into_iter()
            .map(|[min, max]| if min <= max { [min + 0.0, max + 0.0] } else { [0.0; 2] })
            .collect();
        ColumnData::Binned(Bins {
            ranges,
            is_integer: self.is_integer,
            codes: Arc::new(self.codes),
        })
    }
}
