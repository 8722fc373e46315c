//! The build phase for CART, whose histograms sum statistics of the labels.
//!
//! CART rescales the labels in each node, and sorts the features for which a histogram does not
//! pay. The host therefore keeps the row indices and labels of every node, and requests include
//! them. A back end that has its own copy of the data needs only the node handle and the feature
//! index.

use super::backend::{HistogramBackend, HistogramRequest, HistogramTask};
use super::class_histogram::ClassHistogramLayout;
use crate::Error;
use crate::split_search::criterion::SplitCriterion;
use crate::storage::{RankColumn, RowIndexedColumn};

/// Requests the statistics of a criterion for each rank of one feature, with missing values last.
pub(crate) struct CriterionRequest<'a, C> {
    pub criterion: &'a C,
    #[cfg_attr(not(test), expect(dead_code, reason = "the CPU back end reads `column`"))]
    pub feature: u32,
    pub column: &'a RankColumn,
    pub rows: &'a [u32],
}

impl<C: SplitCriterion> HistogramRequest for CriterionRequest<'_, C> {
    type Bin = C::Stats;

    fn add_partial(&self, total: &mut C::Stats, partial: &C::Stats) {
        self.criterion.add_scaled(total, partial, 1);
    }
}

/// Requests the row count of each class in each bin of several features.
pub(crate) struct ClassCountRequest<'a> {
    pub layout: &'a ClassHistogramLayout,
    /// The class of each row of the node.
    pub labels: &'a [f64],
    pub columns: &'a [RowIndexedColumn<'a>],
    pub rows: &'a [u32],
}

impl HistogramRequest for ClassCountRequest<'_> {
    type Bin = u32;

    fn add_partial(&self, total: &mut u32, partial: &u32) {
        *total += partial;
    }
}

/// A back end for binned trees and forests. The bins of each task are empty when it is submitted.
pub(crate) trait LabelBackend: HistogramBackend {
    /// Creates the root of a tree on the ascending `rows`.
    fn create_root(&self, rows: &[u32]) -> Result<Self::Node<'static>, Error>;

    fn build_criterion_histograms<C: SplitCriterion>(
        &self,
        batch: &mut [HistogramTask<Self::Node<'static>, CriterionRequest<C>>],
    ) -> Result<Self::Partials<C::Stats>, Error>;

    fn build_class_histograms(
        &self,
        batch: &mut [HistogramTask<Self::Node<'static>, ClassCountRequest>],
    ) -> Result<Self::Partials<u32>, Error>;
}
