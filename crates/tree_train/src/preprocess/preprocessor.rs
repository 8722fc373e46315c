//! The preprocessing that all trees of a fit or a search share.

use std::borrow::Cow;

use rayon::prelude::*;
use tree_data::{Column, ColumnData, Dataset};
use tree_model::{Feature, FeatureType, Schema, Target, TextFormat};

use super::feature_options::resolve_feature_options;
use super::feature_transform::FeatureTransform;
use super::unsupervised::transform_column;
use crate::Error;
use crate::config::ResolvedParams;
use crate::storage::{BinMapper, ColumnStorage, Entry, RankedColumns};

const MIN_COLUMNS_PER_TASK: usize = 64;

/// What is prepared once for all trees. None of it depends on the labels, so folds can share it.
pub(crate) struct Preprocessor {
    /// The raw features, as a model describes them.
    pub features: Vec<Feature>,
    text_format: TextFormat,
    /// One for each training column: every feature that is not target-encoded, in order.
    pub transforms: Vec<FeatureTransform>,
    /// One for each training column.
    pub bin_mappers: Vec<BinMapper>,
    /// The indices of the features that each tree target-encodes from its own training rows.
    pub target_encoded_features: Vec<usize>,
}

impl Preprocessor {
    /// Transforms and ranks the features of `data`. Also returns the training columns, stored as `C`.
    pub fn new<'a, C: ColumnStorage<'a>>(
        data: &'a Dataset,
        params: &ResolvedParams,
    ) -> Result<(Self, Vec<C>), Error> {
        let raw_columns = data.features().columns();
        let options = resolve_feature_options(raw_columns, params)?;
        let (target_encoded_features, shared_features): (Vec<usize>, Vec<usize>) =
            (0..raw_columns.len()).partition(|&index| options[index].is_target_encoded);
        let (transforms, values): (Vec<FeatureTransform>, Vec<Cow<ColumnData>>) = shared_features
            .iter()
            .map(|&index| {
                transform_column(&raw_columns[index], index, &options[index], &params.cart)
            })
            .collect::<Result<_, _>>()?;
        let RankedColumns { feature_types, bin_mappers, columns } =
            RankedColumns::new(&values, params.max_bins);

        let describe_feature = |(index, column): (usize, &Column)| {
            // Ranking has found the range of each column that no transform changed.
            let feature_type = match shared_features.binary_search(&index) {
                Ok(position) if matches!(values[position], Cow::Borrowed(_)) => {
                    feature_types[position].clone()
                }
                _ => describe_values(&column.values),
            };
            let mut feature = data.features().make_feature(index, feature_type);
            feature.has_missing = column.values.count_missing() > 0;
            feature
        };
        let indexed_columns = raw_columns.par_iter().enumerate().with_min_len(MIN_COLUMNS_PER_TASK);
        let features = indexed_columns.map(describe_feature).collect();
        let text_format = data.features().text_format().clone();
        Ok((
            Self { features, text_format, transforms, bin_mappers, target_encoded_features },
            columns,
        ))
    }

    /// Returns the schema of a model that is grown on these columns.
    pub fn make_schema(&self, target: &Target) -> Schema {
        let mut schema = Schema::new(self.features.clone(), target.clone());
        schema.text_format = self.text_format.clone();
        schema
    }
}

fn describe_values(values: &ColumnData) -> FeatureType {
    RankedColumns::<Vec<Entry>>::new(&[Cow::Borrowed(values)], None).feature_types.remove(0)
}
