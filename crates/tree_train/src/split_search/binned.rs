//! Split finding on the histogram of one feature, for the CART criteria.

use tree_model::Side;

use super::criterion::SplitCriterion;
use super::finder::{CategoryStats, SplitFinder};
use crate::storage::entry::MISSING_RANK;

impl<C: SplitCriterion> SplitFinder<'_, C> {
    /// Sets `self.histogram` to empty bins for the ranks `0..=missing_rank`.
    #[inline]
    pub(super) fn reset_histogram(&mut self, missing_rank: u32) {
        self.histogram.clear();
        self.histogram.resize(missing_rank as usize + 1, self.criterion.empty_stats());
    }

    /// Whether all rows of the node are in one bin of `self.histogram`.
    #[inline]
    pub(super) fn is_histogram_constant(&self) -> bool {
        let mut row_counts = self.histogram.iter().map(C::row_count);
        row_counts.find(|&row_count| row_count > 0) == Some(self.node.row_count)
    }

    /// Evaluates every split of `self.histogram`, whose contents are unspecified afterward.
    pub(super) fn search_histogram(&mut self, is_categorical: bool) {
        let criterion = self.criterion;
        let mut bins = std::mem::take(&mut self.histogram);
        let missing_bin = bins.pop().filter(|bin| C::row_count(bin) > 0);
        if is_categorical {
            let coded_bins = bins.drain(..).zip(0..).chain(missing_bin.zip(Some(MISSING_RANK)));
            let occupied = coded_bins.filter(|(bin, _)| C::row_count(bin) > 0);
            self.categories.extend(occupied.map(|(bin, code)| CategoryStats::new(code, bin)));
            self.search_subsets();
        } else if let Some(missing_bin) = missing_bin {
            let mut missing_stats = criterion.empty_stats();
            criterion.add_scaled(&mut missing_stats, &missing_bin, 1);
            self.scan_bins(&bins, criterion.empty_stats(), Some(Side::Right));
            self.scan_bins(&bins, missing_stats.clone(), Some(Side::Left));
            self.evaluate_missing_split(&missing_stats);
        } else {
            self.scan_bins(&bins, criterion.empty_stats(), None);
        }
        self.histogram = bins;
    }

    /// Evaluates the threshold between each two consecutive occupied `bins`.
    fn scan_bins(&mut self, bins: &[C::Stats], mut left: C::Stats, missing_side: Option<Side>) {
        let mut previous_rank = None;
        for (bin, rank) in bins.iter().zip(0..).filter(|(bin, _)| C::row_count(bin) > 0) {
            if let Some(previous_rank) = previous_rank
                && self.criterion.may_reach(&left, self.best_score)
            {
                self.evaluate_threshold::<false>(&left, previous_rank, rank, missing_side);
            }
            self.criterion.add_scaled(&mut left, bin, 1);
            previous_rank = Some(rank);
        }
    }
}
