//! Converts a [`Model`] to an [`EditableModel`].
//!
//! The conversion is approximate: each split moves to its nearest candidate, and each leaf keeps only its
//! largest value. The first TAO pass repairs the loss in accuracy.

use tree_model::{DecisionRule, Link, Model, Side, Split, SplitCondition, Tree};

use super::binned_data::{BinnedData, TargetScaling};
use super::editable_model::{EditableModel, MAX_CLASSIFICATION_LEVEL};
use super::editable_tree::{EditableNode, EditableTree, SplitNode};
use super::leaf::{Leaf, LeafQuantizer, TaoLoss};
use super::leaf_fitting::LeafParams;
use super::split_candidates::CandidateSet;
use crate::monotonic::OutputRange;

/// Deeper splits are pruned, which bounds every recursion over an [`EditableTree`].
const MAX_DEPTH: usize = 48;
/// The initial score of a class for which every tree of a forest votes.
const UNANIMOUS_VOTE_SCORE: f64 = 6.0;
/// The limit on the magnitude of a classifier's initial leaf values.
const MAX_INITIAL_LOGIT: f64 = 20.0;

/// Returns the link function of `model`, which is the identity for a single tree.
pub(crate) fn get_link(model: &Model) -> Link {
    model.aggregation().map_or(Link::Identity, |aggregation| aggregation.link)
}

impl EditableModel {
    /// Converts `source`, and keeps about `max_splits` of its splits: those that the most rows reach.
    pub fn new(
        source: &Model,
        data: BinnedData,
        loss: TaoLoss,
        max_splits: usize,
        l2_penalty: f32,
    ) -> Self {
        let converter = ValueConverter::new(source, &data, loss);
        let mut trees = convert_trees(&converter, &data.candidate_set, max_splits);
        if data.candidate_set.is_constrained {
            for tree in &mut trees {
                clamp_leaves_to_constraints(tree, &data.candidate_set, loss);
            }
        }
        let max_level = if data.output_count > 1 { MAX_CLASSIFICATION_LEVEL } else { f32::MAX };
        // A multiclass vote only ever raises a score, so it needs no sign bit.
        let is_unsigned = converter.has_probability_leaves && data.output_count > 2;
        let min_level = if is_unsigned { 0.0 } else { -max_level };
        let quantizer = LeafQuantizer { step: 1.0, min_level, max_level };
        Self {
            schema: source.schema().clone(),
            input: source.input().cloned(),
            link: get_link(source),
            data,
            loss,
            base_scores: converter.convert_base_scores(),
            trees,
            leaf_params: LeafParams { quantizer, l2_penalty },
        }
    }
}

/// Converts the values of a model to the scores of TAO, which are logits or normalized targets.
struct ValueConverter<'a> {
    source: &'a Model,
    loss: TaoLoss,
    output_count: usize,
    /// Whether the source's leaves are class probabilities, as in a forest, and not logits.
    has_probability_leaves: bool,
    scaling: TargetScaling,
    /// The factor between a raw score of the source and a score of TAO.
    divisor: f64,
    /// What moves from each leaf to the base score. A single tree's leaves include the target mean.
    leaf_offset: f64,
}

impl<'a> ValueConverter<'a> {
    fn new(source: &'a Model, data: &BinnedData, loss: TaoLoss) -> Self {
        let scaling = data.target_scaling;
        let source_divisor = source.aggregation().map_or(1.0, |aggregation| aggregation.divisor);
        Self {
            source,
            loss,
            output_count: data.output_count,
            has_probability_leaves: data.output_count > 1 && get_link(source) == Link::Identity,
            scaling,
            divisor: source_divisor * scaling.scale,
            leaf_offset: if source.aggregation().is_none() { scaling.mean } else { 0.0 },
        }
    }

    /// Converts the values of `node`, which may be a pruned split, to a leaf.
    fn convert_node(&self, tree_index: usize, node: usize) -> Leaf {
        let source = self.source;
        let values = source.node_values(tree_index, node);
        if self.loss == TaoLoss::Misclassification {
            return Leaf::new(source.schema().target.decision.class(values) as u32, 1.0);
        }
        let largest = DecisionRule::Argmax.class(values);
        let first_score = source.score_range(tree_index).start;
        let to_vote = |weight: f64| weight * UNANIMOUS_VOTE_SCORE / source.trees().len() as f64;
        // A binary classifier has one score: the margin of its second class.
        let (score_index, value) = match *values {
            [_, second] if self.has_probability_leaves => (1, to_vote(second - 0.5)),
            _ if self.has_probability_leaves => (largest, to_vote(values[largest])),
            [first, second] => (1, (second - first) / self.divisor),
            [value] if self.output_count == 2 => {
                let is_first_class = source.score_count() == 2 && first_score == 0;
                (1, if is_first_class { -value } else { value } / self.divisor)
            }
            _ => (first_score + largest, (values[largest] - self.leaf_offset) / self.divisor),
        };
        let max_value = if self.loss == TaoLoss::Log { MAX_INITIAL_LOGIT } else { f64::INFINITY };
        Leaf::new(score_index as u32, value.clamp(-max_value, max_value) as f32)
    }

    fn convert_base_scores(&self) -> Vec<f32> {
        let offset = (self.leaf_offset - self.scaling.mean) / self.scaling.scale;
        let convert = |score: f64| (score / self.divisor + offset) as f32;
        match self.source.base_scores()[..] {
            [second] if self.output_count == 2 => vec![0.0, convert(second)],
            [first, second] => vec![0.0, convert(second - first)],
            ref scores => scores.iter().copied().map(convert).collect(),
        }
    }
}

fn convert_trees(
    converter: &ValueConverter,
    candidate_set: &CandidateSet,
    max_splits: usize,
) -> Vec<EditableTree> {
    let source_trees = converter.source.trees();
    let coverages: Vec<Vec<Option<f64>>> =
        source_trees.iter().map(compute_split_coverages).collect();
    let mut ranking: Vec<f64> = coverages.iter().flatten().flatten().copied().collect();
    ranking.sort_unstable_by(|left, right| right.total_cmp(left));
    let min_coverage = ranking.get(max_splits).copied().unwrap_or(0.0);

    let convert_node = |tree_index: usize, node: usize| {
        let is_kept = coverages[tree_index][node].is_some_and(|coverage| coverage >= min_coverage);
        let split = source_trees[tree_index].nodes[node].split.as_ref().filter(|_| is_kept);
        match split.and_then(|split| convert_split(split, candidate_set)) {
            Some(split) => EditableNode::Split(split),
            None => EditableNode::Leaf(converter.convert_node(tree_index, node)),
        }
    };
    let convert_tree = |(tree_index, tree): (usize, &Tree)| EditableTree {
        nodes: (0..tree.nodes.len()).map(|node| convert_node(tree_index, node)).collect(),
    };
    source_trees.iter().enumerate().map(convert_tree).collect()
}

/// Returns the fraction of the training rows that reach each split, or `None` for a node that must become
/// a leaf. Without statistics, every split is assumed to be balanced.
fn compute_split_coverages(tree: &Tree) -> Vec<Option<f64>> {
    let root_weight = tree.nodes[0].stats.map_or(0.0, |stats| stats.weight);
    let nodes = tree.nodes.iter().zip(tree_model::depths(&tree.nodes));
    nodes
        .map(|(node, depth)| match node.stats {
            _ if node.split.is_none() || depth >= MAX_DEPTH => None,
            Some(stats) if root_weight > 0.0 => Some(stats.weight / root_weight),
            _ => Some(1.0 / (1_u64 << depth) as f64),
        })
        .collect()
}

/// Returns the nearest candidate to `split`, unless its feature has no candidates.
fn convert_split(split: &Split, candidate_set: &CandidateSet) -> Option<SplitNode> {
    let index = candidate_set.find_nearest(split)?;
    // A column with one distinct value, such as a sparse indicator, can only be tested for a missing value,
    // and that candidate sends missing values right.
    let tests_missing =
        candidate_set.candidates[index].condition == SplitCondition::LessEqual(f64::INFINITY);
    let is_mirrored = tests_missing && split.missing == Side::Left;
    let children = if is_mirrored { [split.right, split.left] } else { [split.left, split.right] };
    Some(SplitNode::new(candidate_set, index, children))
}

fn clamp_leaves_to_constraints(
    tree: &mut EditableTree,
    candidate_set: &CandidateSet,
    loss: TaoLoss,
) {
    let get_output = |node: &EditableNode| node.as_leaf().map_or(0.0, |leaf| loss.get_output(leaf));
    let mut outputs: Vec<f64> = tree.nodes.iter().map(get_output).collect();
    tree.enforce_constraints(candidate_set, &mut outputs);
    tree.update_leaves(|index, leaf| {
        loss.clamp_leaf(leaf, OutputRange::from_value(outputs[index]))
    });
}
