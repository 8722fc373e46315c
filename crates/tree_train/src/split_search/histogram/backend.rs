//! The operations that every histogram back end provides.

use crate::Error;
use crate::storage::PartitionRule;

/// Describes a histogram: its features, and the statistic that it sums over a node's rows.
pub(crate) trait HistogramRequest {
    /// An element of the histogram.
    type Bin: Clone;

    /// Adds `partial`, which sums some of the node's rows, to `total`.
    #[cfg_attr(not(test), expect(dead_code, reason = "the CPU back ends have no partial sums"))]
    fn add_partial(&self, total: &mut Self::Bin, partial: &Self::Bin);
}

/// One histogram of one node, as an element of a batch.
pub(crate) struct HistogramTask<'a, N, R: HistogramRequest> {
    /// The back end's handle of the node.
    pub node: &'a N,
    pub request: R,
    /// The output, which is complete after the reduce phase.
    pub bins: &'a mut [R::Bin],
}

impl<'a, N, R: HistogramRequest> HistogramTask<'a, N, R> {
    #[inline]
    pub fn new(node: &'a N, request: R, bins: &'a mut [R::Bin]) -> Self {
        Self { node, request, bins }
    }
}

/// Holds the rows of the nodes of a tree, and combines the histograms that are built from them.
///
/// Every method can fail, as a device or a worker can. An error ends the fit.
pub(crate) trait HistogramBackend: Sync {
    /// An opaque handle to the rows of a node. It can borrow per-tree storage for `'a`.
    type Node<'a>: Send + Sync;

    /// The intermediate result that the build phase passes to the reduce phase.
    type Partials<Bin>;

    /// Returns how many nodes the grower should split before it requests their children's
    /// histograms in one batch. A tree with `max_leaf_nodes` is always split one node at a time.
    fn max_batch_size(&self) -> usize;

    /// Splits `node` into its left and right child.
    fn partition_node<'a>(
        &self,
        node: Self::Node<'a>,
        rule: PartitionRule,
    ) -> Result<[Self::Node<'a>; 2], Error>;

    /// Sums the `partials` that were built for `batch` into the `bins` of each task.
    fn reduce_histograms<N, R: HistogramRequest>(
        &self,
        partials: Self::Partials<R::Bin>,
        batch: &mut [HistogramTask<N, R>],
    ) -> Result<(), Error>;
}
