//! The interface of a histogram back end for boosting.

use super::grad_stats::{GradStats, GradientPair, PrefixSumBlock};
use super::layout::{FeatureBins, FeatureGroup};
use super::quantization::QuantizedGradients;
use super::sum_type::SumType;
use crate::Error;
use crate::split_search::histogram::{HistogramBackend, HistogramRequest, HistogramTask};
use crate::storage::RankColumn;

/// The data from which a back end is created, once per fit.
pub(crate) struct BackendInput {
    pub columns: Vec<RankColumn>,
    /// The features that need histograms.
    pub features: Vec<FeatureBins>,
    pub row_count: usize,
    /// The number of trees that are grown concurrently.
    pub trees_per_round: usize,
}

/// Requests the prefix sums of the gradients for one [`FeatureGroup`].
pub(crate) struct GradientRequest<'a, T> {
    /// An index into [`BoostingBackend::feature_groups`].
    pub group_index: usize,
    /// The gradients that were passed to [`GradientBackend::create_root`].
    pub gradients: &'a [GradientPair<T>],
    /// The sums over the node's rows, from which a back end can derive one bin of each feature.
    pub totals: GradStats<T>,
}

impl<T: SumType> HistogramRequest for GradientRequest<'_, T> {
    type Bin = PrefixSumBlock<T>;

    fn add_partial(&self, total: &mut Self::Bin, partial: &Self::Bin) {
        *total += *partial;
    }
}

/// The operations of a back end that depend on the type `T` of the sums.
pub(crate) trait GradientBackend<T: SumType>: HistogramBackend {
    /// Starts a tree, and returns its root and the sums over its in-bag rows. Rows for which
    /// `bag_mask` is false are partitioned but not summed. The nodes can keep rows in `row_buffer`.
    fn create_root<'a>(
        &self,
        gradients: QuantizedGradients<T>,
        bag_mask: Option<&[bool]>,
        row_buffer: &'a mut Vec<u32>,
    ) -> Result<(Self::Node<'a>, GradStats<T>), Error>;

    /// Runs the build phase. All tasks of `batch` have the same group, and their bins have stale
    /// values.
    fn build_gradient_histograms(
        &self,
        batch: &mut [HistogramTask<Self::Node<'_>, GradientRequest<T>>],
    ) -> Result<Self::Partials<PrefixSumBlock<T>>, Error>;
}

/// A complete back end for boosting.
pub(crate) trait BoostingBackend: GradientBackend<i32> + GradientBackend<i128> {
    /// Returns a partition of [`BackendInput::features`], which defines the layout of a histogram.
    fn feature_groups(&self) -> &[FeatureGroup];

    /// Calls `visit` with the index of each in-bag row of `node`.
    fn visit_rows(&self, node: &Self::Node<'_>, visit: impl FnMut(usize)) -> Result<(), Error>;

    /// Adds the value of each of `leaves` to the `scores` of all its rows, in bag or not.
    fn update_scores(
        &self,
        leaves: &[(Self::Node<'_>, f64)],
        scores: &mut [f64],
    ) -> Result<(), Error>;
}
