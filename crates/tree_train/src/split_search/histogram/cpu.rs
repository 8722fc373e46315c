//! The CPU back end for CART. It reads the host's columns and row indices, so it has no state.

use rayon::prelude::*;

use super::backend::{HistogramBackend, HistogramRequest, HistogramTask};
use super::class_histogram::ClassHistogramLayout;
use super::labels::{ClassCountRequest, CriterionRequest, LabelBackend};
use crate::Error;
use crate::split_search::criterion::SplitCriterion;
use crate::storage::PartitionRule;
use crate::storage::row_indexed::with_ranks;

/// The number of features whose classes are counted in one pass over the rows.
const FEATURES_PER_PASS: usize = 4;

pub(crate) struct CpuLabelBackend;

impl HistogramBackend for CpuLabelBackend {
    type Node<'a> = ();
    type Partials<Bin> = ();

    /// Depth-first growth keeps a node's rows in cache for its children.
    fn max_batch_size(&self) -> usize {
        1
    }

    #[inline]
    fn partition_node<'a>(
        &self,
        (): Self::Node<'a>,
        _: PartitionRule,
    ) -> Result<[Self::Node<'a>; 2], Error> {
        Ok([(), ()])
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

impl LabelBackend for CpuLabelBackend {
    fn create_root(&self, _: &[u32]) -> Result<(), Error> {
        Ok(())
    }

    #[inline]
    fn build_criterion_histograms<C: SplitCriterion>(
        &self,
        batch: &mut [HistogramTask<(), CriterionRequest<C>>],
    ) -> Result<(), Error> {
        for task in batch {
            accumulate_criterion_stats(&task.request, task.bins);
        }
        Ok(())
    }

    fn build_class_histograms(
        &self,
        batch: &mut [HistogramTask<(), ClassCountRequest>],
    ) -> Result<(), Error> {
        for task in batch {
            count_classes(&task.request, task.bins);
        }
        Ok(())
    }
}

#[inline]
fn accumulate_criterion_stats<C: SplitCriterion>(
    request: &CriterionRequest<C>,
    bins: &mut [C::Stats],
) {
    with_ranks!(request.column, ranks => {
        let row_bins = request.rows.iter().map(|&row| ranks[row as usize] as usize);
        request.criterion.accumulate_histogram(bins, 0, row_bins);
    });
}

fn count_classes(request: &ClassCountRequest, counts: &mut [u32]) {
    let ClassCountRequest { layout, labels, columns, rows } = *request;
    let classes: Vec<u8> = labels.iter().map(|&label| label as u8).collect();
    let get_bytes = |&feature: &u32| columns[feature as usize].as_ranks()?.as_bytes();
    let columns: Vec<&[u8]> = layout.features.iter().filter_map(get_bytes).collect();
    let outputs = counts.par_chunks_mut(FEATURES_PER_PASS * layout.feature_len());
    outputs.zip(columns.par_chunks(FEATURES_PER_PASS)).for_each(|(counts, columns)| match columns
        .len()
    {
        1 => count_in_one_pass::<1>(columns, rows, &classes, counts),
        2 => count_in_one_pass::<2>(columns, rows, &classes, counts),
        3 => count_in_one_pass::<3>(columns, rows, &classes, counts),
        _ => count_in_one_pass::<FEATURES_PER_PASS>(columns, rows, &classes, counts),
    });
}

/// Accumulates into tables that are indexed by class and then by feature, so that a row computes
/// one address for all `N` features, and transposes them into `counts`.
fn count_in_one_pass<const N: usize>(
    columns: &[&[u8]],
    rows: &[u32],
    classes: &[u8],
    counts: &mut [u32],
) {
    const BIN_COUNT: usize = ClassHistogramLayout::BIN_COUNT;
    let outputs = counts.as_chunks_mut::<BIN_COUNT>().0;
    let class_count = outputs.len() / N;
    // Slices of one length need only one bounds check per row.
    let column_len = columns[0].len();
    let columns: [&[u8]; N] = std::array::from_fn(|index| &columns[index][..column_len]);
    let mut tables = vec![[[0_u32; BIN_COUNT]; N]; class_count];
    for (&row, &class) in rows.iter().zip(classes) {
        for (table, column) in tables[usize::from(class)].iter_mut().zip(columns) {
            table[usize::from(column[row as usize])] += 1;
        }
    }
    for (index, output) in outputs.iter_mut().enumerate() {
        *output = tables[index % class_count][index / class_count];
    }
}
