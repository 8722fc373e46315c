//! Split search over row-indexed columns, with one parallel task per feature.
//!
//! Each feature's histogram or sorted column exists only while that feature is searched, so the
//! memory does not grow with the number of features.

use rayon::prelude::*;

use super::SplitSearch;
use super::candidate::{BestSplit, SplitCandidate, select_best_split};
use super::criterion::SplitCriterion;
use super::finder::{NodeSearchContext, SplitFinder};
use super::histogram::{ClassHistogram, CriterionRequest, HistogramTask, LabelBackend};
use crate::Error;
use crate::buffer_pool::BufferPool;
use crate::storage::entry::is_constant;
use crate::storage::row_indexed::{ColumnSortBuffers, compute_min_columns_per_task};
use crate::storage::{RankColumn, RowIndexedColumn};

/// A feature with more ranks is sorted instead.
const MAX_HISTOGRAM_BINS: usize = 1 << 16;

/// The source of a node's feature values: columns on the host, and a histogram back end.
pub(crate) struct RowIndexedSource<'a, B: LabelBackend> {
    pub columns: &'a [RowIndexedColumn<'a>],
    /// The row indices of the node, in ascending order.
    pub rows: &'a [u32],
    pub backend: &'a B,
    pub backend_node: &'a B::Node<'static>,
}

impl<B: LabelBackend> RowIndexedSource<'_, B> {
    /// Builds and reduces the histogram of `feature`, whose ranks are `column`, into `finder`.
    #[inline(never)]
    pub(super) fn load_histogram<C: SplitCriterion>(
        &self,
        finder: &mut SplitFinder<C>,
        feature: u32,
        column: &RankColumn,
    ) -> Result<(), Error> {
        finder.reset_histogram(column.missing_rank);
        let request =
            CriterionRequest { criterion: finder.criterion, feature, column, rows: self.rows };
        let batch = &mut [HistogramTask::new(self.backend_node, request, &mut finder.histogram)];
        let partials = self.backend.build_criterion_histograms(batch)?;
        self.backend.reduce_histograms(partials, batch)
    }
}

pub(crate) struct FeatureParallelSearch<'a, B: LabelBackend> {
    pub node: NodeSearchContext<'a>,
    pub source: &'a RowIndexedSource<'a, B>,
    /// The features to search, in ascending order.
    pub features: &'a [u32],
    /// The class counts of the node, which replace the criterion histograms of their features.
    pub class_histogram: Option<&'a ClassHistogram<'a>>,
    pub buffers: &'a BufferPool<ColumnSortBuffers>,
}

impl<B: LabelBackend> FeatureParallelSearch<'_, B> {
    fn search_feature<C: SplitCriterion>(
        &self,
        feature: u32,
        criterion: &C,
    ) -> Result<Option<SplitCandidate>, Error> {
        let rows = self.source.rows;
        let column = &self.source.columns[feature as usize];
        let mut finder = SplitFinder::new(&self.node, criterion);
        let bin_mapper = finder.select_feature(feature, feature);
        if let Some(ranks) = column.as_ranks()
            && let Some(class_histogram) = self.class_histogram
            && class_histogram.contains(feature)
        {
            finder.reset_histogram(ranks.missing_rank);
            class_histogram.add_to_criterion_histogram(feature, criterion, &mut finder.histogram);
            finder.search_histogram(bin_mapper.is_categorical());
        } else if let Some(ranks) = column.as_ranks()
            && !C::HAS_LARGE_STATS
            && ranks.missing_rank as usize <= rows.len().min(MAX_HISTOGRAM_BINS)
        {
            self.source.load_histogram(&mut finder, feature, ranks)?;
            finder.search_histogram(bin_mapper.is_categorical());
        } else {
            let entries = self.buffers.with(|buffers| column.sort_rows(bin_mapper, rows, buffers));
            if !is_constant(&entries, rows.len()) {
                finder.search_entries(&entries, bin_mapper);
            }
        }
        Ok(finder.best)
    }
}

impl<B: LabelBackend> SplitSearch for FeatureParallelSearch<'_, B> {
    fn run<C: SplitCriterion>(self, criterion: &C) -> Result<Option<BestSplit>, Error> {
        let min_task_len = compute_min_columns_per_task(self.source.columns);
        let results: Vec<_> = (self.features.par_iter().with_min_len(min_task_len))
            .map(|&feature| self.search_feature(feature, criterion))
            .collect();
        let candidates =
            results.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        Ok(select_best_split(candidates, self.node.uses_gain_ratio, criterion))
    }
}
