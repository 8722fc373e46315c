//! Runs the three histogram phases for a batch of nodes: build, reduce, and find splits.
//!
//! Each feature group passes through all phases before the next one starts on the same thread, so
//! its histogram is still in cache when it is subtracted and scanned.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::backend::{GradientBackend, GradientRequest};
use super::grad_stats::{GradStats, GradientPair, PrefixSumBlock};
use super::layout::FeatureGroup;
use super::split_finder::{SplitFinder, SplitInfo};
use super::sum_type::SumType;
use crate::Error;
use crate::split_search::histogram::{HistogramTask, subtract_histogram};

/// The cost, in bin updates, below which a batch runs on one thread.
const MIN_COST_FOR_PARALLELISM: usize = 1 << 13;
/// Writing, subtracting and scanning one block costs about this many bin updates.
const COST_PER_BLOCK: usize = 40;

/// The inputs and outputs of the search of one node.
pub(super) struct NodeSearch<'a, T> {
    pub histogram: &'a mut [PrefixSumBlock<T>],
    /// `None` if the node may not be split.
    pub finder: Option<SplitFinder<'a, T>>,
    pub best: &'a mut Option<SplitInfo<T>>,
}

/// A node whose histogram is built from its rows, with the sibling whose histogram follows from it.
pub(super) struct SiblingSearch<'a, N, T> {
    pub handle: &'a N,
    pub totals: GradStats<T>,
    pub built: NodeSearch<'a, T>,
    /// Its histogram is initially the parent's. A root has no sibling.
    pub sibling: Option<NodeSearch<'a, T>>,
}

/// The data of one [`HistogramTask`] that only the last phase needs.
struct TaskOutput<'a, T> {
    sibling_histogram: &'a mut [PrefixSumBlock<T>],
    /// The best split within the task's feature group, for the built node and for its sibling.
    best_splits: [Option<SplitInfo<T>>; 2],
}

/// The state that all batches of one tree share.
pub(super) struct BatchSearch<'a, B, T> {
    pub backend: &'a B,
    pub groups: &'a [FeatureGroup],
    /// Whether the tree may use each feature, or `None` if it may use all.
    pub feature_mask: Option<&'a [bool]>,
    pub gradients: &'a [GradientPair<T>],
    pub level: Level,
}

impl<B: GradientBackend<T>, T: SumType> BatchSearch<'_, B, T> {
    /// Completes the histograms of `nodes`, which must not be empty, and finds their best splits.
    pub fn run(&self, mut nodes: Vec<SiblingSearch<B::Node<'_>, T>>) -> Result<(), Error> {
        // Both vectors are indexed by feature group and then by node.
        let mut tasks = Vec::with_capacity(self.groups.len() * nodes.len());
        let mut outputs = Vec::with_capacity(tasks.capacity());
        let mut cost = 0;
        for (group_index, group) in self.groups.iter().enumerate() {
            let is_used = self
                .feature_mask
                .is_none_or(|mask| group.features.iter().any(|bins| mask[bins.feature as usize]));
            for SiblingSearch { handle, totals, built, sibling } in &mut nodes {
                let histogram = built.take_blocks(group);
                let sibling_histogram =
                    sibling.as_mut().map_or_default(|node| node.take_blocks(group));
                if is_used {
                    let request =
                        GradientRequest { group_index, gradients: self.gradients, totals: *totals };
                    tasks.push(HistogramTask::new(*handle, request, histogram));
                    outputs.push(TaskOutput { sibling_histogram, best_splits: [None, None] });
                    cost += totals.count.to_usize() * group.updates_per_row
                        + COST_PER_BLOCK * group.block_count;
                }
            }
        }

        let node_count = nodes.len();
        let run_group = |(batch, outputs)| self.run_group(&nodes, batch, outputs);
        if cost >= MIN_COST_FOR_PARALLELISM {
            let groups = tasks.par_chunks_mut(node_count).zip(outputs.par_chunks_mut(node_count));
            groups.try_for_each(run_group)?;
        } else {
            tasks
                .chunks_mut(node_count)
                .zip(outputs.chunks_mut(node_count))
                .try_for_each(run_group)?;
        }

        for group_outputs in outputs.chunks_mut(node_count) {
            for (node, output) in nodes.iter_mut().zip(group_outputs) {
                let [built_split, sibling_split] = std::mem::take(&mut output.best_splits);
                SplitInfo::keep_better(node.built.best, built_split);
                if let Some(sibling) = &mut node.sibling {
                    SplitInfo::keep_better(sibling.best, sibling_split);
                }
            }
        }
        Ok(())
    }

    /// Runs the three phases for one feature group. `batch` has a task for each of `nodes`.
    fn run_group<'n>(
        &self,
        nodes: &[SiblingSearch<B::Node<'n>, T>],
        batch: &mut [HistogramTask<B::Node<'n>, GradientRequest<T>>],
        outputs: &mut [TaskOutput<T>],
    ) -> Result<(), Error> {
        let partials = self.backend.build_gradient_histograms(batch)?;
        self.backend.reduce_histograms(partials, batch)?;
        for ((node, task), output) in nodes.iter().zip(batch).zip(outputs) {
            let group = &self.groups[task.request.group_index];
            let sibling_finder = node.sibling.as_ref().and_then(|sibling| sibling.finder.as_ref());
            let finders = [node.built.finder.as_ref(), sibling_finder];
            find_splits(self.level, group, finders, task.bins, output);
        }
        Ok(())
    }
}

impl<'a, T> NodeSearch<'a, T> {
    /// Removes the blocks of `group` from the front of `self.histogram`.
    fn take_blocks(&mut self, group: &FeatureGroup) -> &'a mut [PrefixSumBlock<T>] {
        self.histogram.split_off_mut(..group.block_count).unwrap_or_default()
    }
}

/// Subtracts `histogram` to obtain the sibling's, and scans both with their `finders`.
fn find_splits<T: SumType>(
    level: Level,
    group: &FeatureGroup,
    finders: [Option<&SplitFinder<T>>; 2],
    histogram: &[PrefixSumBlock<T>],
    TaskOutput { sibling_histogram, best_splits }: &mut TaskOutput<T>,
) {
    dispatch!(level, simd => {
        subtract_histogram(sibling_histogram, histogram);
        let histograms = [histogram, sibling_histogram];
        for ((best, finder), histogram) in best_splits.iter_mut().zip(finders).zip(histograms) {
            if let Some(finder) = finder {
                *best = finder.find_best_split(simd, group, histogram);
            }
        }
    });
}
