//! A reference back end for tests, which simulates workers that each hold a range of the rows.
//!
//! It has its own copy of the ranks and its own row lists, uses no SIMD and no feature bundles, and
//! builds one partial histogram per worker. It must give exactly the models of the CPU back ends.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{
    ClassCountRequest, ClassHistogramLayout, CriterionRequest, HistogramBackend, HistogramRequest,
    HistogramTask, LabelBackend,
};
use crate::Error;
use crate::split_search::criterion::SplitCriterion;
use crate::storage::PartitionRule;
use crate::storage::entry::MISSING_RANK;
use crate::storage::row_indexed::RankSource;

/// The configuration of the simulated workers, and what they have observed.
#[derive(Default)]
pub(crate) struct Cluster {
    pub worker_count: usize,
    /// The index of the call to the reduce phase that fails, if any.
    pub failing_reduction: Option<usize>,
    pub reduction_count: AtomicUsize,
    pub largest_batch: AtomicUsize,
}

impl Cluster {
    pub fn new(worker_count: usize) -> Self {
        Self { worker_count, ..Self::default() }
    }
}

/// The rows of a node that one worker holds.
#[derive(Clone, Default)]
pub(crate) struct WorkerRows {
    pub in_bag: Vec<u32>,
    pub out_of_bag: Vec<u32>,
}

pub(crate) struct PartitionedBackend<'c, L = ()> {
    cluster: &'c Cluster,
    row_count: usize,
    /// Indexed by feature and then by row.
    pub ranks: Vec<Vec<u32>>,
    pub missing_ranks: Vec<u32>,
    /// The layout of gradient histograms, for boosting.
    pub layout: L,
}

impl<'c, L> PartitionedBackend<'c, L> {
    pub fn new(
        cluster: &'c Cluster,
        columns: &[impl RankSource],
        row_count: usize,
        layout: L,
    ) -> Self {
        let rows: Vec<u32> = (0..row_count as u32).collect();
        let mut ranks = vec![vec![0; row_count]; columns.len()];
        for (column, ranks) in columns.iter().zip(&mut ranks) {
            column.gather_ranks(&rows, ranks);
        }
        let missing_ranks = columns.iter().map(RankSource::missing_rank).collect();
        Self { cluster, row_count, ranks, missing_ranks, layout }
    }

    /// Distributes the rows in contiguous ranges of unequal size, of which some can be empty.
    pub fn distribute_rows(&self, is_in_bag: impl Fn(u32) -> bool) -> Vec<WorkerRows> {
        let mut workers = vec![WorkerRows::default(); self.cluster.worker_count];
        for row in 0..self.row_count as u32 {
            let position = (f64::from(row) / self.row_count as f64).powf(0.2);
            let worker = &mut workers[(position * self.cluster.worker_count as f64) as usize];
            if is_in_bag(row) { &mut worker.in_bag } else { &mut worker.out_of_bag }.push(row);
        }
        workers
    }
}

/// Builds one partial histogram per task and worker. `accumulate` receives the position in the node
/// of the worker's first row, the worker's rows, and a copy of the task's bins.
pub(crate) fn build_partials<R: HistogramRequest>(
    batch: &[HistogramTask<Vec<WorkerRows>, R>],
    accumulate: impl Fn(&R, usize, &[u32], &mut [R::Bin]),
) -> Vec<Vec<Vec<R::Bin>>> {
    let build_task = |task: &HistogramTask<Vec<WorkerRows>, R>| {
        let mut first_position = 0;
        let mut partials = vec![task.bins.to_vec(); task.node.len()];
        for (worker, bins) in task.node.iter().zip(&mut partials) {
            accumulate(&task.request, first_position, &worker.in_bag, bins);
            first_position += worker.in_bag.len();
        }
        partials
    };
    batch.iter().map(build_task).collect()
}

impl<L: Sync> HistogramBackend for PartitionedBackend<'_, L> {
    type Node<'a> = Vec<WorkerRows>;
    /// Indexed by task, then by worker, then by bin.
    type Partials<Bin> = Vec<Vec<Vec<Bin>>>;

    fn max_batch_size(&self) -> usize {
        8
    }

    fn partition_node<'a>(
        &self,
        node: Self::Node<'a>,
        rule: PartitionRule,
    ) -> Result<[Self::Node<'a>; 2], Error> {
        let feature = rule.feature as usize;
        let goes_right = |row: u32| {
            let rank = self.ranks[feature][row as usize];
            rule.goes_right(if rank == self.missing_ranks[feature] { MISSING_RANK } else { rank })
        };
        Ok([false, true].map(|is_right| {
            let mut child = node.clone();
            for worker in &mut child {
                worker.in_bag.retain(|&row| goes_right(row) == is_right);
                worker.out_of_bag.retain(|&row| goes_right(row) == is_right);
            }
            child
        }))
    }

    fn reduce_histograms<N, R: HistogramRequest>(
        &self,
        partials: Self::Partials<R::Bin>,
        batch: &mut [HistogramTask<N, R>],
    ) -> Result<(), Error> {
        self.cluster.largest_batch.fetch_max(batch.len(), Relaxed);
        let call_index = self.cluster.reduction_count.fetch_add(1, Relaxed);
        if self.cluster.failing_reduction == Some(call_index) {
            return Err(Error::Cancelled);
        }
        for (task, partials) in batch.iter_mut().zip(partials) {
            task.bins.clone_from_slice(&partials[0]);
            for partial in &partials[1..] {
                for (total, bin) in task.bins.iter_mut().zip(partial) {
                    task.request.add_partial(total, bin);
                }
            }
        }
        Ok(())
    }
}

impl LabelBackend for PartitionedBackend<'_> {
    fn create_root(&self, rows: &[u32]) -> Result<Vec<WorkerRows>, Error> {
        Ok(self.distribute_rows(|row| rows.binary_search(&row).is_ok()))
    }

    fn build_criterion_histograms<C: SplitCriterion>(
        &self,
        batch: &mut [HistogramTask<Vec<WorkerRows>, CriterionRequest<C>>],
    ) -> Result<Self::Partials<C::Stats>, Error> {
        Ok(build_partials(batch, |request, first_position, rows, bins| {
            let ranks = &self.ranks[request.feature as usize];
            let row_bins = rows.iter().map(|&row| ranks[row as usize] as usize);
            request.criterion.accumulate_histogram(bins, first_position, row_bins);
        }))
    }

    fn build_class_histograms(
        &self,
        batch: &mut [HistogramTask<Vec<WorkerRows>, ClassCountRequest>],
    ) -> Result<Self::Partials<u32>, Error> {
        Ok(build_partials(batch, |request, first_position, rows, counts| {
            let outputs = counts.chunks_mut(request.layout.feature_len());
            for (&feature, counts) in request.layout.features.iter().zip(outputs) {
                for (&row, &label) in rows.iter().zip(&request.labels[first_position..]) {
                    let bin = self.ranks[feature as usize][row as usize] as usize;
                    counts[label as usize * ClassHistogramLayout::BIN_COUNT + bin] += 1;
                }
            }
        }))
    }
}
