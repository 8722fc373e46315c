//! Early stopping: tracks the loss on validation rows after each round.

use std::borrow::Cow;
use std::collections::HashMap;

use tree_data::{Column, Dataset, Table};
use tree_model::{Aggregation, Link, Metric, Model, Node, Schema, Tree};

use super::objective::Objective;
use super::raw_scores::RawScores;
use crate::Error;
use crate::config::ResolvedParams;
use crate::scoring::MetricEvaluator;

/// With this many features, copying the schema in each round costs more than copying the columns
/// that the round's trees use.
const MIN_FEATURES_TO_PROJECT: usize = 1024;
/// A smaller relative decrease of the loss does not count as an improvement.
const MIN_RELATIVE_IMPROVEMENT: f64 = 1e-6;

pub(super) struct EarlyStopping<'a> {
    data: &'a Dataset,
    schema: &'a Schema,
    link: Link,
    /// The validation column of each feature, if there are enough features to project them.
    columns_to_project: Option<Vec<&'a Column>>,
    scores: RawScores<'a>,
    max_rounds_without_improvement: usize,
    min_round_count: usize,
    round_count: usize,
    best_loss: f64,
    /// The number of rounds that gave the lowest loss.
    pub best_round_count: usize,
}

impl<'a> EarlyStopping<'a> {
    pub fn new(
        data: &'a Dataset,
        schema: &'a Schema,
        objective: &'a dyn Objective,
        init_scores: &[f64],
        params: &ResolvedParams,
    ) -> Result<Self, Error> {
        // Evaluating a constant model checks the columns, and matches the classes by name.
        let leaf = Tree::new(vec![Node::leaf()], vec![0.0; schema.target.output_count()]);
        let constant_model = Model::new(schema.clone(), leaf)?;
        let evaluation = tree_score::evaluate(&constant_model, data)?;
        let evaluator = MetricEvaluator::for_validation_rows(
            Metric::WeightedAccuracy,
            &constant_model,
            data,
            params,
        )?;
        let rows = evaluation.labeled_predictions();
        let weighted_labels = rows.map(|row| (row.label, evaluator.weight(row.weight, row.label)));
        let is_wide = schema.features.len() >= MIN_FEATURES_TO_PROJECT;
        Ok(Self {
            data,
            schema,
            link: objective.link(),
            columns_to_project: is_wide.then(|| match_columns(data.features(), schema)),
            scores: RawScores::new(objective, weighted_labels, init_scores),
            max_rounds_without_improvement: params.early_stopping_rounds(),
            min_round_count: params.min_rounds(),
            round_count: 0,
            best_loss: f64::INFINITY,
            best_round_count: 1,
        })
    }

    /// Adds the `trees` of one round to the validation scores.
    pub fn add_round(&mut self, trees: &[Tree]) -> Result<(), Error> {
        let mut trees = trees.to_vec();
        let (schema, table) = match &self.columns_to_project {
            Some(columns) => {
                let (schema, table) = project_to_used_features(&mut trees, self.schema, columns)?;
                (schema, Cow::Owned(table))
            }
            None => (self.schema.clone(), Cow::Borrowed(self.data.features())),
        };
        let aggregation = Aggregation::new(vec![0.0; trees.len()], self.link)
            .with_tree_class_ids((0..trees.len() as u32).collect());
        let round_model = Model::from_ensemble(schema, trees, aggregation)?;
        let increments = tree_score::predict(&round_model, &table)?.raw_scores();
        for (scores, increments) in self.scores.values.iter_mut().zip(increments.columns()) {
            scores.iter_mut().zip(increments).for_each(|(score, increment)| *score += increment);
        }

        self.round_count += 1;
        let loss = self.scores.compute_total_loss();
        if self.round_count <= self.min_round_count
            || loss < self.best_loss * (1.0 - MIN_RELATIVE_IMPROVEMENT)
        {
            self.best_loss = loss;
            self.best_round_count = self.round_count;
        }
        Ok(())
    }

    pub fn should_stop(&self) -> bool {
        self.round_count - self.best_round_count >= self.max_rounds_without_improvement
    }

    /// Returns the mean validation loss after the latest round.
    pub fn compute_mean_loss(&self) -> f64 {
        self.scores.compute_mean_loss()
    }
}

/// Returns the column of `table` for each feature of `schema`, all of which it must have.
fn match_columns<'a>(table: &'a Table, schema: &Schema) -> Vec<&'a Column> {
    let by_name: HashMap<_, _> =
        table.columns().iter().map(|column| (&column.name, column)).collect();
    schema.features.iter().map(|feature| by_name[&feature.name]).collect()
}

/// Renumbers the features that `trees` split on, and returns a schema and a table of only those, so
/// that a round costs nothing for the others.
fn project_to_used_features(
    trees: &mut [Tree],
    schema: &Schema,
    columns: &[&Column],
) -> Result<(Schema, Table), Error> {
    let nodes = trees.iter_mut().flat_map(|tree| &mut tree.nodes);
    let splits: Vec<_> = nodes.filter_map(|node| node.split.as_mut()).collect();
    // A schema needs a feature even if no tree has a split.
    let mut used_features: Vec<u32> = splits.iter().map(|split| split.feature).chain([0]).collect();
    used_features.sort_unstable();
    used_features.dedup();
    for split in splits {
        split.feature = used_features.partition_point(|&feature| feature < split.feature) as u32;
    }
    let indices = used_features.iter().map(|&feature| feature as usize);
    let features = indices.clone().map(|index| schema.features[index].clone()).collect();
    let table = Table::new(indices.map(|index| columns[index].clone()).collect())?;
    Ok((Schema::new(features, schema.target.clone()), table))
}
