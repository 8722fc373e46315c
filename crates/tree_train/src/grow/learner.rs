//! Grows the trees of a fit, each on all rows or on a subset.
//!
//! Everything that depends on the labels, target encoding included, is computed here from one
//! tree's own rows. No label can therefore leak from one cross-validation fold into another.

use std::borrow::Cow;

use tree_data::Dataset;
use tree_model::Node;

use super::cart::{CartContext, GrowConfig};
use super::low_memory::grow_low_memory;
use super::node_context::NodeContext;
use super::node_evaluator::NodeEvaluator;
use super::presorted_splitter::grow_presorted;
use super::training_tree::TrainingTree;
use crate::Error;
use crate::config::ResolvedParams;
use crate::preprocess::{
    FeatureStorage, FeatureTransform, Preprocessor, altered_priors, encode_by_target, make_samples,
};
use crate::progress::Progress;
use crate::split_search::FeatureMeta;
use crate::split_search::histogram::{CpuLabelBackend, LabelBackend};
use crate::storage::{BinMapper, ColumnStorage, RankedColumns, Samples};

#[derive(Clone, Copy)]
pub(crate) struct TreeLearner<'a> {
    pub data: &'a Dataset,
    pub params: &'a ResolvedParams,
    pub preprocessor: &'a Preprocessor,
    pub progress: &'a Progress<'a>,
}

pub(crate) struct FittedTree {
    pub tree: TrainingTree,
    /// The columns that the feature indices of the tree's splits refer to.
    pub columns: Vec<FeatureTransform>,
}

/// The columns of a tree: those of the [`Preprocessor`], followed by the target-encoded ones.
pub(crate) struct EncodedColumns {
    transforms: Vec<FeatureTransform>,
    /// The bin mappers of only the target-encoded columns.
    encoded_bin_mappers: Vec<BinMapper>,
}

impl EncodedColumns {
    /// Rewrites the splits of `nodes`, which refer to these columns, in terms of the raw features.
    pub fn map_to_raw_features(&self, nodes: &mut [Node]) {
        for split in nodes.iter_mut().filter_map(|node| node.split.as_mut()) {
            self.transforms[split.feature as usize].map_to_raw_feature(split);
        }
    }
}

impl TreeLearner<'_> {
    /// Grows a single tree on `rows`. `storage` must be [selected](FeatureStorage::select) for
    /// them.
    pub fn grow(&self, rows: &[usize], storage: FeatureStorage) -> Result<FittedTree, Error> {
        self.grow_with_backend(rows, storage, &CpuLabelBackend)
    }

    /// Like [`TreeLearner::grow`]. `backend` builds the histograms of row-indexed storage.
    pub fn grow_with_backend(
        &self,
        rows: &[usize],
        mut storage: FeatureStorage,
        backend: &impl LabelBackend,
    ) -> Result<FittedTree, Error> {
        self.progress.check()?;
        let mut samples = self.make_cart_samples(rows);
        let encoded = match &mut storage {
            FeatureStorage::Presorted(columns) => {
                self.add_target_encoded(rows, &samples, &mut columns.0)
            }
            // A fit that has target-encoded features never uses this storage.
            FeatureStorage::RowIndexed(_) => EncodedColumns {
                transforms: self.preprocessor.transforms.clone(),
                encoded_bin_mappers: Vec::new(),
            },
        };
        let features = self.make_feature_metas(&encoded);
        let seed = self.params.seed;
        let cart = &CartContext::new(self.make_grow_config(&features, &samples, seed), &samples);
        let tree = match storage {
            FeatureStorage::Presorted(mut columns) => {
                grow_presorted(cart, &mut columns, samples.as_root(), NodeContext::for_root(seed))?
            }
            FeatureStorage::RowIndexed(columns) => {
                grow_low_memory(cart, &columns, backend, rows, samples.as_root())?
            }
        };
        Ok(FittedTree { tree, columns: encoded.transforms })
    }

    /// Returns the labels and weights of `rows`, with the priors that misclassification costs
    /// alter.
    pub fn make_cart_samples(&self, rows: &[usize]) -> Samples {
        make_samples(self.data, self.params, rows, &altered_priors(&self.params.target.decision))
    }

    /// Target-encodes features from the `samples` of `rows`, and appends them to `columns`.
    pub fn add_target_encoded<'c, C: ColumnStorage<'c>>(
        &self,
        rows: &[usize],
        samples: &Samples,
        columns: &mut Vec<C>,
    ) -> EncodedColumns {
        let ResolvedParams { target, seed, max_bins, .. } = self.params;
        let mut transforms = self.preprocessor.transforms.clone();
        let mut encoded_values = Vec::new();
        for &feature in &self.preprocessor.target_encoded_features {
            let categories = &self.data.features().columns()[feature].values;
            for (transform, values) in
                encode_by_target(feature, categories, rows, samples, target, *seed)
            {
                transforms.push(transform);
                encoded_values.push(Cow::Owned(values));
            }
        }
        let ranked = RankedColumns::new(&encoded_values, *max_bins);
        columns.extend(ranked.columns);
        EncodedColumns { transforms, encoded_bin_mappers: ranked.bin_mappers }
    }

    pub fn make_feature_metas<'a>(&'a self, encoded: &'a EncodedColumns) -> Vec<FeatureMeta<'a>> {
        let bin_mappers = self.preprocessor.bin_mappers.iter().chain(&encoded.encoded_bin_mappers);
        let mut features = Vec::with_capacity(encoded.transforms.len());
        for (bin_mapper, transform) in bin_mappers.zip(&encoded.transforms) {
            // A split on a target-encoded feature stores about half of its categories, which would
            // dominate the size of a deep tree if its small nodes could use it.
            let is_encoded = features.len() >= self.preprocessor.transforms.len();
            let min_node_rows = if is_encoded { transform.category_count() / 2 } else { 0 };
            features.push(FeatureMeta {
                bin_mapper,
                direction: transform.monotonic,
                min_node_rows,
            });
        }
        features
    }

    pub fn make_grow_config<'a>(
        &'a self,
        features: &'a [FeatureMeta],
        samples: &Samples,
        seed: u64,
    ) -> GrowConfig<'a> {
        let ResolvedParams { criterion, target, .. } = self.params;
        let priors = altered_priors(&target.decision);
        GrowConfig {
            evaluator: NodeEvaluator::new(*criterion, target.class_count(), samples, priors),
            features,
            stopping: self.params.resolve_stopping_criteria(samples.row_count()),
            max_features: self.params.max_features(features.len()),
            seed,
            progress: self.progress,
        }
    }
}
