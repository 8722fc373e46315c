//! The CPU back end for boosting.
//!
//! The rows are divided into a few contiguous shards, which threads partition and accumulate
//! independently. Threads also work on different feature groups, and on the trees of different
//! classes.

mod bundles;
mod histogram_builder;
mod kernels;
mod packed_group;
mod sparse_rows;

use std::ops::Add;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::backend::{BackendInput, BoostingBackend, GradientBackend, GradientRequest};
use super::grad_stats::{GradStats, GradientPair};
use super::layout::FeatureGroup;
use super::quantization::QuantizedGradients;
use crate::Error;
use crate::buffer_pool::BufferPool;
use crate::split_search::histogram::{HistogramBackend, HistogramRequest, HistogramTask};
use crate::storage::row_indexed::RowIndexPartitioner;
use crate::storage::{PartitionRule, RankColumn};
use histogram_builder::HistogramBuilder;
use kernels::HistogramKernels;
use packed_group::{PackedGroup, pack_groups};

/// Fewer rows than this do not amortize the cost of another thread.
const MIN_ROWS_PER_THREAD: usize = 1 << 12;

/// The rows of a node within one contiguous range of the dataset, each list in ascending order.
pub(super) struct Shard<'a> {
    in_bag: &'a mut [u32],
    out_of_bag: &'a mut [u32],
}

pub(super) struct CpuBackend {
    columns: Vec<RankColumn>,
    groups: Vec<FeatureGroup>,
    /// The bin indices of each of `groups`.
    packed_groups: Vec<PackedGroup>,
    shard_len: usize,
    level: Level,
    partitioners: BufferPool<RowIndexPartitioner>,
    narrow_builders: BufferPool<HistogramBuilder<i32>>,
    wide_builders: BufferPool<HistogramBuilder<i128>>,
}

/// Selects the pool of builders for the sum type `T`.
pub(super) trait HasBuilderPool<T> {
    fn builder_pool(&self) -> &BufferPool<HistogramBuilder<T>>;
}

impl HasBuilderPool<i32> for CpuBackend {
    fn builder_pool(&self) -> &BufferPool<HistogramBuilder<i32>> {
        &self.narrow_builders
    }
}

impl HasBuilderPool<i128> for CpuBackend {
    fn builder_pool(&self) -> &BufferPool<HistogramBuilder<i128>> {
        &self.wide_builders
    }
}

impl CpuBackend {
    pub fn new(
        BackendInput { columns, features, row_count, trees_per_round }: BackendInput,
    ) -> Self {
        let (groups, packed_groups) =
            pack_groups(&columns, features, row_count).into_iter().unzip();
        let threads_per_tree = rayon::current_num_threads().div_ceil(trees_per_round);
        Self {
            columns,
            groups,
            packed_groups,
            shard_len: row_count.div_ceil(threads_per_tree).max(MIN_ROWS_PER_THREAD),
            level: Level::new(),
            partitioners: BufferPool::default(),
            narrow_builders: BufferPool::default(),
            wide_builders: BufferPool::default(),
        }
    }

    /// Accumulates the in-bag rows of `shards` into a builder from the pool. If there are more
    /// threads than feature groups, the shards are divided among threads.
    fn accumulate<T: HistogramKernels>(
        &self,
        group: &PackedGroup,
        gradients: &[GradientPair<T>],
        shards: &[Shard],
    ) -> HistogramBuilder<T>
    where
        Self: HasBuilderPool<T>,
    {
        if shards.len() > 1
            && count_in_bag_rows(shards) >= 2 * MIN_ROWS_PER_THREAD
            && self.groups.len() < rayon::current_num_threads()
        {
            let (first_half, second_half) = shards.split_at(shards.len() / 2);
            let (mut builder, mut other) = rayon::join(
                || self.accumulate(group, gradients, first_half),
                || self.accumulate(group, gradients, second_half),
            );
            builder.merge(&mut other, group);
            self.builder_pool().put(other);
            return builder;
        }
        let mut builder = self.builder_pool().take();
        dispatch!(self.level, simd => for shard in shards {
            builder.accumulate(simd, group, gradients, shard.in_bag);
        });
        builder
    }
}

impl HistogramBackend for CpuBackend {
    type Node<'a> = Vec<Shard<'a>>;
    type Partials<Bin> = ();

    /// Depth-first growth keeps the fewest histograms in memory.
    fn max_batch_size(&self) -> usize {
        1
    }

    fn partition_node<'a>(
        &self,
        shards: Self::Node<'a>,
        rule: PartitionRule,
    ) -> Result<[Self::Node<'a>; 2], Error> {
        let column = &self.columns[rule.feature as usize];
        let partition_shard = |shard: Shard<'a>| {
            self.partitioners.with(|partitioner| {
                let [left, right] = partitioner.partition_rows(column, rule, shard.in_bag);
                let [left_oob, right_oob] =
                    partitioner.partition_rows(column, rule, shard.out_of_bag);
                (
                    Shard { in_bag: left, out_of_bag: left_oob },
                    Shard { in_bag: right, out_of_bag: right_oob },
                )
            })
        };
        let (left, right) = if shards.len() > 1 && count_in_bag_rows(&shards) >= MIN_ROWS_PER_THREAD
        {
            let halves: Vec<_> = shards.into_par_iter().map(partition_shard).collect();
            halves.into_iter().unzip()
        } else {
            shards.into_iter().map(partition_shard).unzip()
        };
        Ok([left, right])
    }

    /// The build phase has written complete histograms.
    #[inline]
    fn reduce_histograms<N, R: HistogramRequest>(
        &self,
        (): (),
        _: &mut [HistogramTask<N, R>],
    ) -> Result<(), Error> {
        Ok(())
    }
}

impl<T: HistogramKernels> GradientBackend<T> for CpuBackend
where
    Self: HasBuilderPool<T>,
{
    fn create_root<'a>(
        &self,
        gradients: QuantizedGradients<T>,
        bag_mask: Option<&[bool]>,
        row_buffer: &'a mut Vec<u32>,
    ) -> Result<(Self::Node<'a>, GradStats<T>), Error> {
        row_buffer.resize(gradients.pairs.len(), 0);
        let shards: Vec<_> = (row_buffer.par_chunks_mut(self.shard_len).enumerate())
            .map(|(index, rows)| create_shard(index * self.shard_len, bag_mask, rows))
            .collect();
        if bag_mask.is_none() {
            return Ok((shards, gradients.totals));
        }
        let in_bag_rows = shards.iter().flat_map(|shard| &*shard.in_bag);
        let row_stats = in_bag_rows.map(|&row| gradients.pairs[row as usize].into());
        let totals = row_stats.fold(GradStats::default(), GradStats::add);
        Ok((shards, totals))
    }

    fn build_gradient_histograms(
        &self,
        batch: &mut [HistogramTask<Self::Node<'_>, GradientRequest<T>>],
    ) -> Result<(), Error> {
        for HistogramTask { node, request, bins } in batch {
            let group = &self.packed_groups[request.group_index];
            let mut builder = self.accumulate(group, request.gradients, node);
            dispatch!(self.level, simd => builder.drain_into(simd, group, request.totals, bins));
            self.builder_pool().put(builder);
        }
        Ok(())
    }
}

impl BoostingBackend for CpuBackend {
    fn feature_groups(&self) -> &[FeatureGroup] {
        &self.groups
    }

    #[inline]
    fn visit_rows(&self, shards: &Self::Node<'_>, visit: impl FnMut(usize)) -> Result<(), Error> {
        shards.iter().flat_map(|shard| &*shard.in_bag).map(|&row| row as usize).for_each(visit);
        Ok(())
    }

    fn update_scores(
        &self,
        leaves: &[(Self::Node<'_>, f64)],
        scores: &mut [f64],
    ) -> Result<(), Error> {
        scores.par_chunks_mut(self.shard_len).enumerate().for_each(|(shard_index, scores)| {
            let first_row = shard_index * self.shard_len;
            for &(ref shards, value) in leaves {
                let Shard { in_bag, out_of_bag } = &shards[shard_index];
                let rows = in_bag.iter().chain(&**out_of_bag);
                rows.for_each(|&row| scores[row as usize - first_row] += value);
            }
        });
        Ok(())
    }
}

fn count_in_bag_rows(shards: &[Shard]) -> usize {
    shards.iter().map(|shard| shard.in_bag.len()).sum()
}

/// Fills `rows` with consecutive row indices from `first_row`, with the in-bag rows first.
fn create_shard<'a>(first_row: usize, bag_mask: Option<&[bool]>, rows: &'a mut [u32]) -> Shard<'a> {
    let Some(bag_mask) = bag_mask else {
        rows.iter_mut().enumerate().for_each(|(offset, row)| *row = (first_row + offset) as u32);
        return Shard { in_bag: rows, out_of_bag: &mut [] };
    };
    let bag_mask = &bag_mask[first_row..][..rows.len()];
    let in_bag_count = bag_mask.iter().filter(|&&is_in_bag| is_in_bag).count();
    // Indexing the write positions by the mask avoids an unpredictable branch.
    let mut positions = [in_bag_count, 0];
    for (offset, &is_in_bag) in bag_mask.iter().enumerate() {
        let position = &mut positions[usize::from(is_in_bag)];
        rows[*position] = (first_row + offset) as u32;
        *position += 1;
    }
    let (in_bag, out_of_bag) = rows.split_at_mut(in_bag_count);
    Shard { in_bag, out_of_bag }
}
