//! Split finding on a gradient histogram.
//!
//! Splits are scored in `f32`, one per lane, which gives the same bits at any SIMD width. The score
//! is a monotonic function of the gain, in a form that avoids subtracting two large squares.

use std::borrow::Cow;
use std::cmp::Reverse;

use fearless_simd::{f32x16, prelude::*};
use tree_model::Side;

use super::grad_stats::{GradStats, LANE_COUNT, PrefixSumBlock, get_prefix_sum, write_prefix_sums};
use super::layout::{FeatureBins, FeatureGroup};
use super::sum_type::{ScoreParams, SumType};
use crate::config::MonotonicDirection;
use crate::storage::RankSplit;
use crate::storage::entry::MISSING_RANK;

/// A category that has fewer rows in the node is too noisy to be ordered, and goes right.
const MIN_CATEGORY_ROWS: i32 = 10;
/// A category's mean gradient is smoothed toward the node's, with the weight of this many rows.
const CATEGORY_PRIOR_ROWS: f64 = 10.0;

/// The best split of a node among some features.
pub(super) struct SplitInfo<T> {
    pub feature: u32,
    pub split: RankSplit,
    /// `None` if no row of the node has a missing value.
    pub missing_side: Option<Side>,
    pub left: GradStats<T>,
    score: f32,
}

impl<T> SplitInfo<T> {
    /// Replaces `best` if `other` has a higher score, or the same score and a lower feature index.
    #[inline]
    pub fn keep_better(best: &mut Option<Self>, other: Option<Self>) {
        let get_key = |split: &Self| (split.score, Reverse(split.feature));
        if other.as_ref().map(get_key) > best.as_ref().map(get_key) {
            *best = other;
        }
    }
}

/// The prefix sums of one feature, for one choice of the side of its missing values.
#[derive(Clone, Copy)]
struct Scan<'a, T> {
    bins: &'a FeatureBins,
    blocks: &'a [PrefixSumBlock<T>],
    missing_side: Option<Side>,
    /// The sums that the left child has in addition to a prefix.
    offset: GradStats<T>,
}

/// A category that takes part in the ordering.
struct Category<T> {
    /// `None` for missing values.
    code: Option<u32>,
    stats: GradStats<T>,
    sort_key: f64,
}

/// Finds the best split of one node.
pub(super) struct SplitFinder<'a, T> {
    pub params: ScoreParams<T>,
    /// The monotonic constraint of each feature.
    pub directions: &'a [Option<MonotonicDirection>],
    /// Whether the node may use each feature, or `None` if it may use all.
    pub feature_mask: Option<Cow<'a, [bool]>>,
}

impl<T: SumType> SplitFinder<'_, T> {
    /// Returns the best split among the features of `group`, whose part of the histogram is
    /// `blocks`.
    #[inline(always)]
    pub fn find_best_split<S: Simd>(
        &self,
        simd: S,
        group: &FeatureGroup,
        mut blocks: &[PrefixSumBlock<T>],
    ) -> Option<SplitInfo<T>> {
        let mut best = None;
        let mut best_numeric: Option<Scan<T>> = None;
        let mut best_numeric_key = (0.0, Reverse(0));
        for bins in &group.features {
            let blocks = blocks.split_off(..bins.block_count()).unwrap_or_default();
            if self.feature_mask.as_ref().is_some_and(|mask| !mask[bins.feature as usize]) {
                continue;
            }
            let missing = self.params.totals - get_prefix_sum(blocks, bins.bin_count - 1);
            let has_missing = missing.count > 0.into();
            let missing_side = has_missing.then_some(Side::Right);
            let mut scan = Scan { bins, blocks, missing_side, offset: GradStats::default() };
            if let Some(codes) = &bins.categories {
                let categories = self.sort_categories(codes, blocks, missing);
                SplitInfo::keep_better(&mut best, self.find_best_subset(simd, scan, categories));
                continue;
            }
            // The second pass sends the missing values left.
            for _ in 0..=usize::from(has_missing) {
                let key = (self.compute_max_score(simd, &scan), Reverse(bins.feature));
                if key > best_numeric_key {
                    best_numeric_key = key;
                    best_numeric = Some(scan);
                }
                scan = Scan { missing_side: Some(Side::Left), offset: missing, ..scan };
            }
        }
        if let Some(scan) = best_numeric {
            let (score, _) = best_numeric_key;
            SplitInfo::keep_better(&mut best, Some(self.locate_threshold(simd, &scan, score)));
        }
        best
    }

    #[inline(always)]
    fn score_block<S: Simd>(
        &self,
        simd: S,
        scan: &Scan<T>,
        block: &PrefixSumBlock<T>,
    ) -> f32x16<S> {
        let direction = self.directions[scan.bins.feature as usize];
        T::score_splits(simd, &self.params, block, scan.offset, direction)
    }

    #[inline(always)]
    fn compute_max_score<S: Simd>(&self, simd: S, scan: &Scan<T>) -> f32 {
        let mut max_scores = f32x16::splat(simd, 0.0);
        for block in scan.blocks {
            max_scores = max_scores.max(self.score_block(simd, scan, block));
        }
        max_scores.reduce_max()
    }

    /// Returns the first bin of `scan` that has `score`, which must occur.
    #[inline(always)]
    fn find_bin_with_score<S: Simd>(&self, simd: S, scan: &Scan<T>, score: f32) -> usize {
        for (index, block) in scan.blocks.iter().enumerate() {
            let matches = self.score_block(simd, scan, block).simd_eq(score).to_bitmask();
            if matches != 0 {
                return index * LANE_COUNT + matches.trailing_zeros() as usize;
            }
        }
        0
    }

    /// Returns the split of `scan` that has `score`. If empty bins follow it, the threshold is in
    /// the middle of them, which leaves a margin on both sides.
    #[inline(always)]
    fn locate_threshold<S: Simd>(&self, simd: S, scan: &Scan<T>, score: f32) -> SplitInfo<T> {
        let first_bin = self.find_bin_with_score(simd, scan, score);
        let prefix = get_prefix_sum(scan.blocks, first_bin);
        let mut later_bins = first_bin + 1..scan.bins.bin_count;
        let next_occupied =
            later_bins.find(|&bin| get_prefix_sum(scan.blocks, bin).count != prefix.count);
        let split = match next_occupied {
            Some(next_bin) => {
                let low = first_bin.midpoint(next_bin - 1) as u32;
                RankSplit::Between { low, high: low + 1 }
            }
            None => RankSplit::Between { low: scan.bins.bin_count as u32 - 1, high: MISSING_RANK },
        };
        let Scan { bins, missing_side, offset, .. } = *scan;
        SplitInfo { feature: bins.feature, split, missing_side, left: prefix + offset, score }
    }

    /// Returns the categories that have enough rows, in order of their smoothed mean gradient.
    fn sort_categories(
        &self,
        codes: &[u32],
        blocks: &[PrefixSumBlock<T>],
        missing: GradStats<T>,
    ) -> Vec<Category<T>> {
        let totals = self.params.totals;
        let prior_gradient = CATEGORY_PRIOR_ROWS * totals.gradient.to_f64() / totals.count.to_f64();
        let prior_hessian = CATEGORY_PRIOR_ROWS * totals.hessian.to_f64() / totals.count.to_f64();
        let min_rows = self.params.min_child_rows.min(MIN_CATEGORY_ROWS.into());
        let mut categories = Vec::with_capacity(codes.len() + 1);
        let mut add_category = |code, stats: GradStats<T>| {
            if stats.count >= min_rows {
                let gradient = stats.gradient.to_f64() + prior_gradient;
                let sort_key = gradient / (stats.hessian.to_f64() + prior_hessian);
                categories.push(Category { code, stats, sort_key });
            }
        };
        let mut previous_prefix = GradStats::default();
        for (bin, &code) in codes.iter().enumerate() {
            let prefix = get_prefix_sum(blocks, bin);
            add_category(Some(code), prefix - previous_prefix);
            previous_prefix = prefix;
        }
        add_category(None, missing);
        categories.sort_by(|a, b| a.sort_key.total_cmp(&b.sort_key));
        categories
    }

    /// Returns the best split whose left child is a prefix or a suffix of the sorted `categories`.
    #[inline(always)]
    fn find_best_subset<S: Simd>(
        &self,
        simd: S,
        feature_scan: Scan<T>,
        mut categories: Vec<Category<T>>,
    ) -> Option<SplitInfo<T>> {
        let mut best: Option<SplitInfo<T>> = None;
        let last_index = categories.len().checked_sub(1)?;
        let mut blocks = vec![PrefixSumBlock::default(); categories.len().div_ceil(LANE_COUNT)];
        for _ in 0..2 {
            write_prefix_sums(categories.iter().map(|category| category.stats), &mut blocks);
            let scan = Scan { blocks: &blocks, ..feature_scan };
            let score = self.compute_max_score(simd, &scan);
            if score > best.as_ref().map_or(0.0, |best| best.score) {
                let last_left = self.find_bin_with_score(simd, &scan, score);
                let left = &categories[..=last_left];
                let mut codes: Vec<u32> =
                    left.iter().filter_map(|category| category.code).collect();
                codes.sort_unstable();
                let missing_side = if codes.len() < left.len() { Side::Left } else { Side::Right };
                best = Some(SplitInfo {
                    feature: scan.bins.feature,
                    split: RankSplit::Subset(codes.into()),
                    missing_side: scan.missing_side.map(|_| missing_side),
                    left: get_prefix_sum(&blocks, last_left),
                    score,
                });
            }
            // If the ordering includes every row, its suffixes give the same splits as its
            // prefixes.
            if get_prefix_sum(&blocks, last_index) == self.params.totals {
                break;
            }
            categories.reverse();
        }
        best
    }
}
