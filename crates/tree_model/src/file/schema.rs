//! The top-level record of a model file, and its conversion to and from a [`Model`].
//!
//! A file refers to features and categories by name where a model uses indices, and writes each
//! number with the fewest digits that its precision needs. Unknown keys are rejected, because a
//! later release may give them a meaning that must not be ignored.

use serde::{Deserialize, Serialize};

use super::feature_record::{FeatureRecord, InputRecord};
use super::json_float::JsonFloat;
use super::migration::migrate_text_format;
use super::tree_record::{NameResolver, TreeRecord};
use crate::validate::InvalidModel;
use crate::{
    Aggregation, Error, Feature, Link, Model, Schema, Target, TextFormat, TrainingMetadata,
};

/// The format version that is written. Each earlier format is a subset of it.
pub(super) const FORMAT_VERSION: u64 = 3;

/// `Trees` is a `Vec<TreeRecord>` for loading. For saving it is an empty array, which the output of
/// `write_trees` replaces.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a model")]
pub(super) struct ModelRecord<Trees> {
    pub format: u64,
    target: Target,
    features: Vec<FeatureRecord>,
    #[serde(default, skip_serializing_if = "TextFormat::is_default")]
    text_format: TextFormat,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    input: Option<InputRecord>,
    #[serde(rename = "ensemble", default, skip_serializing_if = "Option::is_none")]
    aggregation: Option<AggregationRecord>,
    trees: Trees,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    training: Option<TrainingMetadata>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an ensemble")]
struct AggregationRecord {
    #[serde(rename = "base")]
    base_scores: Vec<JsonFloat>,
    divisor: JsonFloat,
    link: Link,
}

impl From<&Model> for ModelRecord<[(); 0]> {
    fn from(model: &Model) -> Self {
        let Schema { features, target, text_format } = model.schema();
        let shorten = |&score: &f64| JsonFloat(target.precision.shortest(score));
        Self {
            format: FORMAT_VERSION,
            target: target.clone(),
            features: features.iter().map(FeatureRecord::from).collect(),
            text_format: text_format.clone(),
            input: model.input().map(|input| InputRecord::new(input, features)),
            aggregation: model.aggregation().map(|aggregation| AggregationRecord {
                base_scores: aggregation.base_scores.iter().map(shorten).collect(),
                divisor: JsonFloat(aggregation.divisor),
                link: aggregation.link,
            }),
            trees: [],
            training: model.training().cloned(),
        }
    }
}

impl ModelRecord<Vec<TreeRecord<'_>>> {
    pub fn into_model(mut self) -> Result<Model, Error> {
        let features = self.features.into_iter().map(Feature::from).collect();
        let mut schema = Schema { features, target: self.target, text_format: self.text_format };
        if self.format < 3 {
            migrate_text_format(&mut schema, self.training.as_ref());
        }
        let model = match (self.format, self.aggregation, &self.trees[..]) {
            (1.., None, [TreeRecord { class_id: None, .. }]) => {
                let record = self.trees.remove(0);
                let value_count = schema.target.output_count();
                let tree = NameResolver::new(&schema).resolve_tree(record, value_count)?;
                Model::new(schema, tree)?
            }
            (2.., Some(aggregation), _) => aggregation.into_model(schema, self.trees)?,
            _ => {
                let reason = "expected one tree, or `format` >= 2 and an `ensemble`";
                return Err(InvalidModel::new(reason).into());
            }
        };
        let features = &model.schema().features;
        let input = self.input.map(|input| input.into_input(features)).transpose()?;
        Ok(model.with_input(input)?.with_training(self.training))
    }
}

impl AggregationRecord {
    fn into_model(self, schema: Schema, records: Vec<TreeRecord>) -> Result<Model, Error> {
        let round = |score: &JsonFloat| schema.target.precision.round(score.0);
        let aggregation = Aggregation {
            base_scores: self.base_scores.iter().map(round).collect(),
            tree_class_ids: records.iter().filter_map(|record| record.class_id).collect(),
            divisor: self.divisor.0,
            link: self.link,
        };
        let resolver = NameResolver::new(&schema);
        let mut trees = Vec::with_capacity(records.len());
        for (tree_index, record) in records.into_iter().enumerate() {
            let value_count = if record.class_id.is_some() { 1 } else { self.base_scores.len() };
            let tree = resolver.resolve_tree(record, value_count);
            trees.push(tree.map_err(|error| error.in_tree(tree_index))?);
        }
        Model::from_ensemble(schema, trees, aggregation)
    }
}
