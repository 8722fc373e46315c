//! Reads `TreeEnsembleClassifier`, `TreeEnsembleRegressor` and `TreeEnsemble` from an ONNX model,
//! with the semantics that onnxruntime gives them.

mod attributes;
mod graph;
mod nodes;
mod output;
mod proto;

use prost::Message;
use tree_model::{
    Aggregation, DecisionRule, Feature, Link, Node, Precision, TextFormat, Tree, ValueCoercion,
};

use crate::Warning;
use crate::categories::CodedFeature;
use crate::error::{Error, Result, UnsupportedKind};
use crate::model_builder::{self, ModelBuilder};
use crate::tree_builder::{AllocationLimit, build_tree};
use graph::TreeGraph;
use nodes::{Forest, TreeNode};
use output::{OutputSpec, WeightEncoding};

pub(crate) fn read_model(bytes: &[u8], limit: &mut AllocationLimit) -> Result<ModelBuilder> {
    let file = proto::ModelProto::decode(bytes).map_err(Error::malformed)?;
    let graph = file.graph.as_ref().ok_or_else(|| Error::malformed("it has no graph"))?;
    let graph = graph::analyze_graph(graph)?;
    let mut forest = attributes::read_forest(graph.operators[0])?;
    for operator in &graph.operators[1..] {
        forest.append(attributes::read_forest(operator)?);
    }
    let output = output::describe_output(&graph, &forest, &file.producer_name, limit)?;
    let mut warnings = Vec::new();
    if output.encoding == WeightEncoding::OppositeLogOdds {
        forest.keep_second_score();
        if output.base_scores.iter().any(|&score| score != 0.0) {
            warnings.push(Warning::CatboostBias);
        }
    }
    let mut ensemble = Ensemble::read(&forest, &graph, &output, limit)?;
    let precision = graph.precisions.scores;
    let aggregation = ensemble.add_base_scores(&output, precision);

    let mut target = model_builder::make_target(output.classes, precision);
    if output.encoding == WeightEncoding::PositiveProbability {
        // onnxruntime predicts the second class if its probability is strictly above 0.5.
        target.decision = DecisionRule::Threshold { class: 1, at_least: 0.5_f32.next_up().into() };
    }
    let (features, coded_features) = read_features(&graph, &forest)?;
    let producer =
        if file.producer_name.is_empty() { "an unnamed program" } else { &file.producer_name };
    Ok(ModelBuilder {
        source: format!("ONNX {} from {producer}", graph.operators[0].op_type),
        features,
        coded_features,
        has_names: false,
        target,
        text_format: TextFormat::default(),
        trees: ensemble.trees,
        aggregation,
        monotonic_constraints: Vec::new(),
        warnings,
    })
}

/// The converted trees.
struct Ensemble {
    trees: Vec<Tree>,
    /// As [`Aggregation::tree_class_ids`].
    class_ids: Vec<u32>,
    /// The number of values in each node.
    value_count: usize,
}

/// A tree whose leaves do not have their weights yet.
struct TreeStructure {
    /// The single value of each leaf is its index in [`Forest::nodes`].
    tree: Tree,
    /// The score that the tree adds to, if there is exactly one.
    class_id: Option<u32>,
}

impl Ensemble {
    fn read(
        forest: &Forest,
        graph: &TreeGraph,
        output: &OutputSpec,
        limit: &mut AllocationLimit,
    ) -> Result<Self> {
        let score_count = output.score_count;
        if let Some(entry) =
            forest.leaves().flatten().find(|entry| entry.score_index >= score_count)
        {
            return Err(UnsupportedKind::OutputCount.to_error(format!(
                "weights for the output {}, where onnxruntime reads {score_count}",
                entry.score_index
            )));
        }
        let mut structures = Vec::new();
        for (index, &root) in forest.roots.iter().enumerate() {
            let structure = read_structure(forest, root, graph.precisions.features, limit);
            structures.push(structure.map_err(|error| error.in_tree(index))?);
        }
        let class_ids: Option<Vec<u32>> = structures.iter().map(|tree| tree.class_id).collect();
        let class_ids = class_ids.filter(|class_ids| score_count > 1 && class_ids.len() > 1);
        let value_count = match output.encoding {
            _ if class_ids.is_some() => 1,
            WeightEncoding::PositiveProbability => 2,
            _ => score_count,
        };
        let mut ensemble =
            Self { trees: Vec::new(), class_ids: class_ids.unwrap_or_default(), value_count };
        for TreeStructure { tree, .. } in structures {
            limit.reserve(tree.nodes.len() * value_count)?;
            ensemble.push_tree(tree, forest, output.encoding, graph.precisions.scores);
        }
        Ok(ensemble)
    }

    /// Adds the tree of a [`TreeStructure`], with the weights of its leaves.
    fn push_tree(
        &mut self,
        tree: Tree,
        forest: &Forest,
        encoding: WeightEncoding,
        precision: Precision,
    ) {
        let mut all_values = vec![0.0; tree.nodes.len() * self.value_count];
        for (index, values) in all_values.chunks_mut(self.value_count).enumerate() {
            if tree.nodes[index].split.is_some() {
                continue;
            }
            for entry in forest.nodes[tree.values[index] as usize].as_leaf().unwrap_or_default() {
                let value = &mut values[entry.score_index % self.value_count];
                *value = precision.round(*value + entry.weight);
            }
            if encoding == WeightEncoding::PositiveProbability {
                values[1] = values[0];
                values[0] = 0.0 - values[1];
            }
        }
        self.trees
            .push(Tree::new(tree.nodes, all_values).with_internal_node_stats(precision, false));
    }

    /// Includes the base scores in the trees. Returns the aggregation, unless one tree needs none.
    fn add_base_scores(
        &mut self,
        output: &OutputSpec,
        precision: Precision,
    ) -> Option<Aggregation> {
        let mut base_scores: Vec<f64> =
            output.base_scores.iter().map(|&score| precision.round(score)).collect();
        if output.encoding == WeightEncoding::PositiveProbability {
            base_scores.insert(0, precision.round(1.0 - base_scores[0]));
        }
        if let [tree] = &mut self.trees[..]
            && output.link == Link::Identity
            && output.divisor == 1.0
        {
            for (value, score) in tree.values.iter_mut().zip(base_scores.iter().cycle()) {
                *value = precision.round(*value + score);
            }
            return None;
        }
        if base_scores.iter().any(|&score| score != 0.0) {
            // onnxruntime adds the base values last, so they become final trees of a single leaf.
            let make_constant_tree =
                |values: &[f64]| Tree::new(vec![Node::leaf()], values.to_vec());
            self.trees.extend(base_scores.chunks(self.value_count).map(make_constant_tree));
            if !self.class_ids.is_empty() {
                self.class_ids.extend(0..output.score_count as u32);
            }
        }
        let aggregation = Aggregation::new(vec![0.0; base_scores.len()], output.link);
        Some(aggregation.with_divisor(output.divisor).with_tree_class_ids(self.class_ids.clone()))
    }
}

fn read_structure(
    forest: &Forest,
    root: usize,
    precision: Precision,
    limit: &mut AllocationLimit,
) -> Result<TreeStructure> {
    let mut score_indices = Vec::new();
    let read_node = |index: usize, values: &mut [f64]| match &forest.nodes[index] {
        TreeNode::Branch(branch) => forest.convert_branch(branch, precision),
        TreeNode::Leaf(weights) => {
            values[0] = index as f64;
            score_indices.extend(weights.iter().map(|entry| entry.score_index as u32));
            Ok(Node::leaf())
        }
    };
    let tree = build_tree(root as u32, forest.nodes.len(), 1, limit, read_node)?;
    score_indices.dedup();
    let class_id = if let [only] = score_indices[..] { Some(only) } else { None };
    Ok(TreeStructure { tree, class_id })
}

/// Returns all features as numeric ones, and those to make categorical because they are only ever
/// tested for equality.
fn read_features(graph: &TreeGraph, forest: &Forest) -> Result<(Vec<Feature>, Vec<CodedFeature>)> {
    let max_index = forest.branches().map(|branch| branch.split.feature.max(0) as usize).max();
    let feature_count = graph.feature_count.unwrap_or(max_index.unwrap_or(0).saturating_add(1));
    let features =
        model_builder::make_features(&[""; 0], feature_count, "x", graph.precisions.features)?;
    let mut codes_by_feature: Vec<Option<Vec<u32>>> = vec![None; features.len()];
    let mut has_threshold = vec![false; features.len()];
    for branch in forest.branches() {
        let feature = branch.split.feature;
        let all_codes = codes_by_feature
            .get_mut(feature as usize)
            .ok_or_else(|| Error::malformed(format!("there is no feature {feature}")))?;
        match &branch.codes {
            Some(codes) => all_codes.get_or_insert_default().extend(codes),
            None => has_threshold[feature as usize] = true,
        }
    }
    let mut coded_features = Vec::new();
    for (index, codes) in codes_by_feature.into_iter().enumerate() {
        let Some(codes) = codes else { continue };
        if has_threshold[index] {
            let name = &features[index].name;
            let description = format!("{name}, which is tested both for order and for equality");
            return Err(UnsupportedKind::Split.to_error(description));
        }
        coded_features.push(CodedFeature { index, codes, coercion: ValueCoercion::ExactOrLast });
    }
    Ok((features, coded_features))
}
