//! The bins of each feature in a gradient histogram, and the grouping of features.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::grad_stats::LANE_COUNT;
use crate::split_search::FeatureMeta;
use crate::storage::RankColumn;
use crate::storage::row_indexed::with_ranks;

/// A bin index is a byte, and one value is reserved for missing.
const MAX_BIN_COUNT: usize = 255;

/// The histogram bins of one feature. Missing values have no bin: their sum is the node's total
/// minus the sum of the bins.
#[derive(Clone)]
pub(crate) struct FeatureBins {
    pub feature: u32,
    pub bin_count: usize,
    /// For a categorical feature, the category of each bin. If there are too many categories, these
    /// are the most frequent ones, and one more bin has all others.
    pub categories: Option<Vec<u32>>,
}

impl FeatureBins {
    /// Returns the bins of every feature on which a split is possible.
    pub fn collect(
        columns: &[RankColumn],
        features: &[FeatureMeta],
        row_count: usize,
        min_samples_leaf: usize,
    ) -> Vec<Self> {
        // One child of any split on a sparse column consists only of stored rows.
        let may_split = |column: &RankColumn| {
            !column.is_constant
                && column.as_sparse().is_none_or(|sparse| sparse.rows.len() >= min_samples_leaf)
        };
        (columns.par_iter().zip(features).enumerate())
            .filter(|(_, (column, _))| may_split(column))
            .map(|(feature, (column, meta))| Self {
                feature: feature as u32,
                bin_count: (column.missing_rank as usize).min(MAX_BIN_COUNT),
                categories: meta
                    .bin_mapper
                    .is_categorical()
                    .then(|| select_categories(column, row_count)),
            })
            .collect()
    }

    /// Returns the number of `PrefixSumBlock`s that the feature has in a histogram.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.bin_count.div_ceil(LANE_COUNT)
    }

    /// Returns the bin of each rank in `0..=missing_rank`. Missing values get `bin_count`.
    pub fn map_ranks_to_bins(&self, missing_rank: u32) -> Vec<u8> {
        let Some(categories) = &self.categories else {
            return (0..=self.bin_count as u8).collect();
        };
        let mut bins = vec![categories.len() as u8; missing_rank as usize + 1];
        for (bin, &category) in categories.iter().enumerate() {
            bins[category as usize] = bin as u8;
        }
        bins[missing_rank as usize] = self.bin_count as u8;
        bins
    }
}

/// Returns the categories that get a bin of their own.
fn select_categories(column: &RankColumn, row_count: usize) -> Vec<u32> {
    let mut categories: Vec<u32> = (0..column.missing_rank).collect();
    if categories.len() > MAX_BIN_COUNT {
        let mut counts = vec![0_u32; categories.len() + 1];
        with_ranks!(column, ranks => {
            (0..row_count).for_each(|row| counts[ranks[row] as usize] += 1);
        });
        categories.sort_by_key(|&category| Reverse(counts[category as usize]));
        categories.truncate(MAX_BIN_COUNT - 1);
    }
    categories
}

/// Features whose histograms pass through the three phases together, independently of other groups.
///
/// The CPU back end has groups that fit the L1 cache, so separate phases cause no additional cache
/// misses. A back end that has a high latency per call should put all features in one group.
pub(crate) struct FeatureGroup {
    /// The group's histogram is the concatenation of the blocks of these features.
    pub features: Vec<FeatureBins>,
    pub block_count: usize,
    /// The number of bins that building the histogram updates per row, as an estimate of its cost.
    pub updates_per_row: usize,
}

impl FeatureGroup {
    pub fn new(features: Vec<FeatureBins>, updates_per_row: usize) -> Self {
        let block_count = features.iter().map(FeatureBins::block_count).sum();
        Self { features, block_count, updates_per_row }
    }
}
