//! Split search over the presorted columns of a node.

use rayon::prelude::*;

use super::SplitSearch;
use super::candidate::{BestSplit, SplitCandidate, select_best_split};
use super::criterion::SplitCriterion;
use super::finder::{NodeSearchContext, SplitFinder};
use crate::Error;
use crate::storage::presorted::SortedColumn;

/// Several chunks per thread balance the load when columns differ in length.
const CHUNKS_PER_THREAD: usize = 4;

pub(crate) struct PresortedSearch<'a> {
    pub node: NodeSearchContext<'a>,
    pub columns: &'a [SortedColumn<'a>],
    /// Whether to search the columns on several threads.
    pub is_parallel: bool,
}

impl SplitSearch for PresortedSearch<'_> {
    fn run<C: SplitCriterion>(self, criterion: &C) -> Result<Option<BestSplit>, Error> {
        let search_chunk =
            |columns| search_columns(SplitFinder::new(&self.node, criterion), columns);
        let chunk_size = if self.node.uses_gain_ratio {
            1
        } else if self.is_parallel {
            compute_chunk_size(self.columns.len())
        } else {
            return Ok(search_chunk(self.columns).map(|best| BestSplit::new(best, criterion)));
        };
        let candidates = if self.is_parallel {
            self.columns.par_chunks(chunk_size).filter_map(search_chunk).collect()
        } else {
            self.columns.chunks(chunk_size).filter_map(search_chunk).collect()
        };
        Ok(select_best_split(candidates, self.node.uses_gain_ratio, criterion))
    }
}

/// Returns the number of columns per parallel task, for a node that has `column_count`.
pub(crate) fn compute_chunk_size(column_count: usize) -> usize {
    column_count.div_ceil(CHUNKS_PER_THREAD * rayon::current_num_threads())
}

fn search_columns<C: SplitCriterion>(
    mut finder: SplitFinder<C>,
    columns: &[SortedColumn],
) -> Option<SplitCandidate> {
    let stopping_score = finder.compute_stopping_score();
    for column in columns {
        let bin_mapper = finder.select_feature(column.feature, column.feature);
        finder.search_entries(column.entries, bin_mapper);
        if finder.best_score >= stopping_score {
            break;
        }
    }
    finder.best
}
