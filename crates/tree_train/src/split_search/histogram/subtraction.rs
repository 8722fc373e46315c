//! Histogram subtraction: only the smaller child of a split is built from its rows, and the
//! histogram of the larger child is the parent's minus the smaller child's.

use std::ops::SubAssign;

/// The histogram that a pending node holds.
#[derive(Default)]
pub(crate) enum NodeHistogram<Bin> {
    #[default]
    Absent,
    /// The parent's histogram, which the larger child holds until its sibling's is subtracted.
    Parent(Vec<Bin>),
    Own(Vec<Bin>),
}

impl<Bin> NodeHistogram<Bin> {
    /// Stores `bins` as the node's own histogram, and returns a reference to them.
    #[inline]
    pub fn insert_own(&mut self, bins: Vec<Bin>) -> &mut [Bin] {
        *self = Self::Own(bins);
        let Self::Own(bins) = self else { unreachable!("the variant has just been assigned") };
        bins
    }

    /// Removes and returns the bins, whichever node they describe.
    #[inline]
    pub fn take(&mut self) -> Option<Vec<Bin>> {
        match std::mem::take(self) {
            Self::Absent => None,
            Self::Parent(bins) | Self::Own(bins) => Some(bins),
        }
    }
}

/// A node whose histogram is built from its rows.
pub(crate) struct HistogramPlan<'a, N> {
    pub node: &'a mut N,
    /// The sibling that holds the parent's histogram. A root has none.
    pub sibling: Option<&'a mut N>,
}

/// Selects the histograms to build for `nodes`, which are either a root or pairs of siblings. A
/// root is selected if `needs_histogram`, and another node if its sibling holds the parent's
/// histogram.
#[inline]
pub(crate) fn plan_histograms<N, Bin>(
    nodes: &mut [N],
    get_histogram: impl Fn(&N) -> &NodeHistogram<Bin>,
    needs_histogram: impl Fn(&N) -> bool,
) -> Vec<HistogramPlan<'_, N>> {
    let holds_parent = |node: &N| matches!(get_histogram(node), NodeHistogram::Parent(_));
    let mut plans = Vec::new();
    let (pairs, roots) = nodes.as_chunks_mut();
    for [left, right] in pairs {
        if holds_parent(left) {
            plans.push(HistogramPlan { node: right, sibling: Some(left) });
        } else if holds_parent(right) {
            plans.push(HistogramPlan { node: left, sibling: Some(right) });
        }
    }
    for root in roots {
        // The root of a later stage of a tree can have a histogram already.
        if matches!(get_histogram(root), NodeHistogram::Absent) && needs_histogram(root) {
            plans.push(HistogramPlan { node: root, sibling: None });
        }
    }
    plans
}

/// Converts the histogram of a `parent` into that of the sibling of its `child`.
#[inline(always)]
pub(crate) fn subtract_histogram<Bin: Copy + SubAssign>(parent: &mut [Bin], child: &[Bin]) {
    for (parent_bin, &child_bin) in parent.iter_mut().zip(child) {
        *parent_bin -= child_bin;
    }
}
