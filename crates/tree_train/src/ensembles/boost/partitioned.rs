//! The reference back end for boosting, and the tests that compare the CPU back end with it.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use tree_data::Dataset;
use tree_model::Model;

use super::backend::{BackendInput, BoostingBackend, GradientBackend, GradientRequest};
use super::booster::Booster;
use super::cpu::CpuBackend;
use super::grad_stats::{GradStats, PrefixSumBlock, write_prefix_sums};
use super::layout::FeatureGroup;
use super::quantization::QuantizedGradients;
use super::sum_type::SumType;
use crate::progress::Progress;
use crate::split_search::histogram::HistogramTask;
use crate::split_search::histogram::partitioned::{
    Cluster, PartitionedBackend, WorkerRows, build_partials,
};
use crate::test_support::make_datasets;
use crate::{Cart, Error, Loss, MonotonicDirection};

/// The reference back end with one feature group.
type ReferenceBackend<'c> = PartitionedBackend<'c, [FeatureGroup; 1]>;

impl<T: SumType> GradientBackend<T> for ReferenceBackend<'_> {
    fn create_root<'a>(
        &self,
        gradients: QuantizedGradients<T>,
        bag_mask: Option<&[bool]>,
        _: &'a mut Vec<u32>,
    ) -> Result<(Self::Node<'a>, GradStats<T>), Error> {
        let root = self.distribute_rows(|row| bag_mask.is_none_or(|mask| mask[row as usize]));
        let mut totals = GradStats::default();
        self.visit_rows(&root, |row| totals = totals + gradients.pairs[row].into())?;
        Ok((root, totals))
    }

    fn build_gradient_histograms(
        &self,
        batch: &mut [HistogramTask<Self::Node<'_>, GradientRequest<T>>],
    ) -> Result<Self::Partials<PrefixSumBlock<T>>, Error> {
        Ok(build_partials(batch, |request, _, rows, mut blocks| {
            for feature_bins in &self.layout[request.group_index].features {
                let feature = feature_bins.feature as usize;
                let bins_by_rank = feature_bins.map_ranks_to_bins(self.missing_ranks[feature]);
                let mut bins = vec![GradStats::default(); feature_bins.bin_count + 1];
                for row in rows.iter().map(|&row| row as usize) {
                    let bin = usize::from(bins_by_rank[self.ranks[feature][row] as usize]);
                    bins[bin] = bins[bin] + request.gradients[row].into();
                }
                let blocks = blocks.split_off_mut(..feature_bins.block_count()).unwrap();
                write_prefix_sums(bins.into_iter().take(feature_bins.bin_count), blocks);
            }
        }))
    }
}

impl BoostingBackend for ReferenceBackend<'_> {
    fn feature_groups(&self) -> &[FeatureGroup] {
        &self.layout
    }

    fn visit_rows(&self, node: &Self::Node<'_>, visit: impl FnMut(usize)) -> Result<(), Error> {
        node.iter().flat_map(|worker| &worker.in_bag).map(|&row| row as usize).for_each(visit);
        Ok(())
    }

    fn update_scores(
        &self,
        leaves: &[(Self::Node<'_>, f64)],
        scores: &mut [f64],
    ) -> Result<(), Error> {
        for (node, value) in leaves {
            for WorkerRows { in_bag, out_of_bag } in node {
                in_bag.iter().chain(out_of_bag).for_each(|&row| scores[row as usize] += value);
            }
        }
        Ok(())
    }
}

/// Fits on `cluster`, or with the CPU back end if it is `None`.
fn fit(cart: &Cart, data: &Dataset, cluster: Option<&Cluster>) -> Result<Model, Error> {
    let params = &cart.resolve(data)?;
    let progress = &Progress::new(&|_| ControlFlow::Continue(()), 1);
    let booster = Booster { params, data, round_count: 3, validation: None, progress };
    let Some(cluster) = cluster else {
        return booster.fit(|input| Ok(CpuBackend::new(input)), None);
    };
    let create_backend = |BackendInput { columns, features, row_count, .. }| {
        let layout = [FeatureGroup::new(features, columns.len())];
        Ok(PartitionedBackend::new(cluster, &columns, row_count, layout))
    };
    booster.fit(create_backend, None)
}

#[test]
fn partitioned_backend_gives_the_model_bytes_of_the_cpu() {
    // The row count is large enough for feature bundles.
    let [regression, binary, multiclass] = make_datasets(4500);
    let extreme_weights = (0..4500).map(|row| if row % 8 == 0 { 1e-9 } else { 1.0 }).collect();
    let needs_wide_sums = binary.clone().with_weights(extreme_weights).unwrap();
    let boost = || Cart::boost().target_encode("id", false);
    let cases = [
        (&regression, boost()),
        (&regression, boost().loss(Loss::Absolute).max_samples(0.6)),
        (&binary, boost().max_depth(5).monotonic("uniform", MonotonicDirection::Increasing)),
        (&multiclass, boost().max_depth(4).features_per_tree(0.7).max_features(3)),
        (&needs_wide_sums, boost().max_leaf_nodes(8)),
    ];
    for (data, cart) in cases {
        let expected = fit(&cart, data, None).unwrap();
        assert!(expected.trees()[0].leaves() >= 8, "{cart:?}");
        for worker_count in [1, 2, 7] {
            let actual = fit(&cart, data, Some(&Cluster::new(worker_count))).unwrap();
            assert!(actual.to_json() == expected.to_json(), "{worker_count} workers, {cart:?}");
        }
    }
}

#[test]
fn depth_limited_growth_batches_several_nodes() {
    let [data, ..] = make_datasets(1000);
    let cluster = Cluster::new(2);
    fit(&Cart::boost().max_depth(6).min_samples_leaf(2), &data, Some(&cluster)).unwrap();
    assert!(cluster.largest_batch.load(Relaxed) >= 4);
}

#[test]
fn backend_failure_ends_the_fit() {
    let [data, ..] = make_datasets(1000);
    let cluster = Cluster { failing_reduction: Some(5), ..Cluster::new(2) };
    assert!(fit(&Cart::boost(), &data, Some(&cluster)).is_err());
    assert_eq!(cluster.reduction_count.load(Relaxed), 6);
}
