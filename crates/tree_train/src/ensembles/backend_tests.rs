//! Compares the CPU back end for CART with the reference back end, on forests and binned trees.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use tree_data::Dataset;
use tree_model::Tree;

use super::forest;
use crate::grow::TreeLearner;
use crate::preprocess::{FeatureStorage, Preprocessor};
use crate::progress::Progress;
use crate::split_search::histogram::partitioned::{Cluster, PartitionedBackend};
use crate::storage::RowIndexedColumn;
use crate::test_support::make_datasets;
use crate::{Cart, Criterion, Error, MonotonicDirection, Prune};

fn make_progress() -> Progress<'static> {
    Progress::new(&|_| ControlFlow::Continue(()), 1)
}

/// Grows a single tree on row-indexed columns, on `cluster` or with the CPU back end if it is
/// `None`.
fn grow_tree(cart: &Cart, data: &Dataset, cluster: Option<&Cluster>) -> Result<Tree, Error> {
    let params = &cart.resolve(data)?;
    let (preprocessor, columns) = Preprocessor::new::<RowIndexedColumn>(data, params)?;
    let learner =
        TreeLearner { data, params, preprocessor: &preprocessor, progress: &make_progress() };
    let rows: Vec<usize> = (0..data.row_count()).filter(|row| row % 50 > 0).collect();
    let backend =
        cluster.map(|cluster| PartitionedBackend::new(cluster, &columns, data.row_count(), ()));
    let storage = FeatureStorage::RowIndexed(columns.into());
    let fitted = match backend {
        Some(backend) => learner.grow_with_backend(&rows, storage, &backend)?,
        None => learner.grow(&rows, storage)?,
    };
    Ok(fitted.tree.into_tree(&params.target, 0.0, |_| {}))
}

#[test]
fn partitioned_backend_gives_the_forest_bytes_of_the_cpu() {
    let [regression, binary, multiclass] = make_datasets(1500);
    let forest = || Cart::forest().trees(2).max_bins(30).max_depth(8);
    let cases = [
        (&regression, forest()),
        (&binary, forest().monotonic("uniform", MonotonicDirection::Increasing)),
        (&multiclass, forest().criterion(Criterion::Entropy).max_leaf_nodes(30)),
    ];
    for (data, cart) in cases {
        let params = &cart.resolve(data).unwrap();
        let expected = forest::fit(params, data, &make_progress()).unwrap();
        for cluster in [1, 2, 7].map(Cluster::new) {
            let actual = forest::fit_with_backend(params, data, &make_progress(), |columns| {
                Ok(PartitionedBackend::new(&cluster, columns, data.row_count(), ()))
            })
            .unwrap();
            assert!(actual.model.to_json() == expected.model.to_json(), "{cart:?}");
            assert_eq!(actual.out_of_bag, expected.out_of_bag);
            assert!(cluster.reduction_count.load(Relaxed) > 20);
        }
    }
}

#[test]
fn partitioned_backend_gives_the_binned_tree_of_the_cpu() {
    // The row count is large enough for class histograms and their subtraction.
    let [regression, binary, multiclass] = make_datasets(30_000);
    let cart = Cart::new().prune(Prune::None).max_bins(30).max_depth(5);
    for data in [&regression, &binary, &multiclass] {
        let expected = grow_tree(&cart, data, None).unwrap();
        for cluster in [2, 7].map(Cluster::new) {
            assert_eq!(grow_tree(&cart, data, Some(&cluster)).unwrap(), expected);
            assert!(cluster.reduction_count.load(Relaxed) > 5);
        }
    }
}

#[test]
fn backend_failure_ends_tree_growth() {
    let [data, ..] = make_datasets(1500);
    let cluster = Cluster { failing_reduction: Some(9), ..Cluster::new(2) };
    assert!(
        grow_tree(&Cart::new().prune(Prune::None).max_bins(30), &data, Some(&cluster)).is_err()
    );
}
