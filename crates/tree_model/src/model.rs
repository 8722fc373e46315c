//! The validated model.

use std::ops::Range;

use crate::{
    Aggregation, ClassRule, Error, Input, Metric, Schema, Split, SplitCondition, TrainingMetadata,
    Tree, validate,
};

/// A decision tree or an ensemble, with its schema. Every `Model` has been validated.
///
/// ```
/// let model = tree_model::Model::load("../../examples/models/penguins.json")?;
/// // Values are in feature order. A category is its index, and a missing value is NaN.
/// let row = [0.0, 47.5, 15.0, 218.0, f64::NAN, f64::NAN];
/// assert_eq!(model.predict_class(&row).and_then(|class| model.class_name(class)), Some("Gentoo"));
/// assert_eq!(model.predict_values(&row), [0.0, 0.0, 1.0]);
/// # let directory = tempfile::tempdir()?;
/// model.save(directory.path().join("copy.json"))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    schema: Schema,
    trees: Vec<Tree>,
    aggregation: Option<(Aggregation, ClassRule)>,
    input: Option<Input>,
    training: Option<TrainingMetadata>,
}

impl Model {
    /// Creates a single-tree model, whose leaf values are its predictions.
    ///
    /// # Errors
    /// [`Error::InvalidModel`] describes the first inconsistency.
    pub fn new(schema: Schema, tree: Tree) -> Result<Self, Error> {
        validate::check_schema(&schema)?;
        validate::check_tree(&tree, &schema, schema.target.output_count())?;
        Ok(Self { schema, trees: vec![tree], aggregation: None, input: None, training: None })
    }

    /// Creates an ensemble, whose leaf values are combined by `aggregation`.
    ///
    /// ```
    /// # use tree_model::*;
    /// # let features = vec![Feature::number("x", Precision::F32)];
    /// let schema = Schema::new(features, Target::classes("y", ["no", "yes"]));
    /// let trees = [0.5, -1.5].map(|value| Tree::new(vec![Node::leaf()], vec![value]));
    /// let aggregation = Aggregation::new(vec![1.0], Link::Logistic);
    /// let model = Model::from_ensemble(schema, trees.into(), aggregation)?;
    /// assert_eq!(model.predict_raw(&[7.0]), [0.0]);
    /// assert_eq!(model.predict_values(&[7.0]), [0.5, 0.5]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Model::new`].
    pub fn from_ensemble(
        schema: Schema,
        trees: Vec<Tree>,
        aggregation: Aggregation,
    ) -> Result<Self, Error> {
        validate::check_schema(&schema)?;
        validate::check_ensemble(&aggregation, &trees, &schema)?;
        let rule = aggregation.class_rule(&schema.target);
        Ok(Self {
            schema,
            trees,
            aggregation: Some((aggregation, rule)),
            input: None,
            training: None,
        })
    }

    /// Sets the training metadata.
    #[must_use]
    pub fn with_training(self, training: impl Into<Option<TrainingMetadata>>) -> Self {
        Self { training: training.into(), ..self }
    }

    /// Creates a model with the same input as this one. Without an `aggregation`, it is a single
    /// tree: the first of `trees`.
    #[doc(hidden)]
    pub fn with_structure(
        &self,
        schema: Schema,
        mut trees: Vec<Tree>,
        aggregation: Option<Aggregation>,
    ) -> Result<Self, Error> {
        let model = match aggregation {
            Some(aggregation) => Self::from_ensemble(schema, trees, aggregation),
            None => Self::new(schema, trees.swap_remove(0)),
        };
        model?.with_input(self.input.clone())
    }

    /// Sets the default input of generated code. With `None`, it takes the features' precision.
    ///
    /// # Errors
    /// If `input` is not valid for the features.
    pub fn with_input(self, input: Option<Input>) -> Result<Self, Error> {
        if let Some(input) = &input {
            validate::check_input(input, &self.schema.features)?;
        }
        Ok(Self { input, ..self })
    }

    /// Moves each threshold to the rounding boundary between two quantized values of the input. No
    /// quantized value changes sides, and any other value then follows its nearest quantized value.
    #[must_use]
    #[doc(hidden)]
    pub fn with_quantized_thresholds(mut self) -> Self {
        let Some(input) = &self.input else { return self };
        let Some(range) = input.kind.integer_range() else { return self };
        let nodes = self.trees.iter_mut().flat_map(|tree| &mut tree.nodes);
        for split in nodes.filter_map(|node| node.split.as_mut()) {
            let quantization = input.quantizations[split.feature as usize];
            let precision = self.schema.features[split.feature as usize].precision();
            if let SplitCondition::LessEqual(threshold @ f64::MIN..=f64::MAX) = &mut split.test {
                let quantized = quantization.quantize_threshold(*threshold, precision, range);
                *threshold = quantization.boundary(quantized as f64, precision) + 0.0;
            }
        }
        self
    }

    /// Returns the default input of generated code, if one is set.
    pub fn input(&self) -> Option<&Input> {
        self.input.as_ref()
    }

    /// Returns the features and the target.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Returns the first tree, which is the only one unless the model is an ensemble.
    pub fn tree(&self) -> &Tree {
        &self.trees[0]
    }

    /// Returns the trees, in the order in which their leaf values are added.
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// Returns the way that the trees are combined, or `None` for a single tree.
    pub fn aggregation(&self) -> Option<&Aggregation> {
        self.aggregation.as_ref().map(|(aggregation, _)| aggregation)
    }

    /// Returns the rule that maps raw scores to a class, or `None` for a single tree or a
    /// regression.
    #[doc(hidden)]
    pub fn class_rule(&self) -> Option<&ClassRule> {
        self.schema.target.classes.as_ref().and(self.aggregation.as_ref()).map(|(_, rule)| rule)
    }

    /// Returns the initial value of each raw score.
    pub fn base_scores(&self) -> Vec<f64> {
        self.aggregation().map_or_else(
            || vec![0.0; self.score_count()],
            |aggregation| aggregation.base_scores.clone(),
        )
    }

    /// Returns the number of raw scores.
    #[inline]
    pub fn score_count(&self) -> usize {
        self.aggregation()
            .map_or(self.schema.target.output_count(), |aggregation| aggregation.base_scores.len())
    }

    /// Returns the indices of the raw scores that the tree at index `tree` has values for.
    #[inline]
    pub fn score_range(&self, tree: usize) -> Range<usize> {
        match self.aggregation().and_then(|aggregation| aggregation.tree_class_ids.get(tree)) {
            Some(&class_id) => class_id as usize..class_id as usize + 1,
            None => 0..self.score_count(),
        }
    }

    /// Returns the options and scores of the training run, if they are known.
    pub fn training(&self) -> Option<&TrainingMetadata> {
        self.training.as_ref()
    }

    /// Returns the metric of the training run, or else the default metric of the target.
    pub fn metric(&self) -> Metric {
        self.training().map_or(self.schema.target.default_metric(), |training| training.metric)
    }

    /// Returns the values of one node. In a single tree, they are the node's prediction.
    #[inline]
    pub fn node_values(&self, tree: usize, node: usize) -> &[f64] {
        let value_count = self.score_range(tree).len();
        &self.trees[tree].values[node * value_count..][..value_count]
    }

    /// Returns the values of each leaf of one tree, in node order.
    pub fn leaf_values(&self, tree: usize) -> impl Iterator<Item = &[f64]> + Clone {
        let Tree { nodes, values } = &self.trees[tree];
        let node_values = nodes.iter().zip(values.chunks(self.score_range(tree).len()));
        node_values.filter(|(node, _)| node.split.is_none()).map(|(_, values)| values)
    }

    /// Returns the splits of all trees.
    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        self.trees.iter().flat_map(|tree| &tree.nodes).filter_map(|node| node.split.as_ref())
    }

    /// Returns, for each feature, whether any split tests it.
    pub fn used_features(&self) -> Vec<bool> {
        let mut is_used = vec![false; self.schema.features.len()];
        self.splits().for_each(|split| is_used[split.feature as usize] = true);
        is_used
    }

    /// Returns the name of the class with this index, if there is one.
    pub fn class_name(&self, class: usize) -> Option<&str> {
        self.schema.target.classes.as_ref()?.get(class).map(String::as_str)
    }

    /// Returns the number of nodes in all trees.
    pub fn node_count(&self) -> usize {
        self.trees.iter().map(|tree| tree.nodes.len()).sum()
    }

    /// Returns the number of leaves in all trees.
    pub fn leaf_count(&self) -> usize {
        self.trees.iter().map(Tree::leaves).sum()
    }

    /// Returns the number of splits on the longest path of any tree.
    pub fn max_depth(&self) -> usize {
        self.trees.iter().flat_map(|tree| crate::depths(&tree.nodes)).max().unwrap_or(0)
    }
}
