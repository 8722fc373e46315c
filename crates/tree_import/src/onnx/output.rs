//! Determines how onnxruntime turns the leaf weights into probabilities or a regression value.
//!
//! The specification leaves binary classifiers underspecified, so this follows onnxruntime, and
//! rejects the forms in which its label need not be its most probable class.

use tree_model::Link;

use super::graph::{PostTransform, TreeGraph};
use super::nodes::{Forest, LeafWeight, TreeNode};
use super::proto::NodeProto;
use crate::categories::make_index_names;
use crate::error::{Error, Result, UnsupportedKind, get_element};
use crate::tree_builder::AllocationLimit;

/// What the leaf weights represent.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum WeightEncoding {
    /// Each score is a raw score.
    Direct,
    /// The single score is the probability `p` of the second class, and becomes `1 - p` and `p`.
    PositiveProbability,
    /// The leaves have the log-odds of both classes, of which only the second is needed.
    OppositeLogOdds,
}

pub(super) struct OutputSpec {
    pub classes: Option<Vec<String>>,
    pub score_count: usize,
    pub link: Link,
    /// One for each score.
    pub base_scores: Vec<f64>,
    pub divisor: f64,
    pub encoding: WeightEncoding,
}

/// The properties of a graph that determine its link function.
struct OutputShape<'a> {
    operator: &'a NodeProto,
    /// The number of classes or targets.
    output_count: usize,
    post_transform: &'a str,
    graph_transform: PostTransform,
    base_value_count: usize,
    are_weights_non_negative: bool,
    has_opposite_scores: bool,
}

pub(super) fn describe_output(
    graph: &TreeGraph,
    forest: &Forest,
    producer: &str,
    limit: &mut AllocationLimit,
) -> Result<OutputSpec> {
    let operator = graph.operators[0];
    let post_transform = get_post_transform(operator)?;
    let averaged_count = match get_aggregate_function(operator)? {
        "SUM" => 1.0,
        "AVERAGE" if !operator.is_classifier() => forest.roots.len() as f64,
        other => return Err(UnsupportedKind::Objective.to_error(format!("the aggregate {other}"))),
    };
    let mut classes = read_classes(operator)?;
    let target_count = operator.get_int("n_targets").unwrap_or(1).max(0) as usize;
    let mut base_scores = sum_base_values(graph)?;
    // With base values, onnxruntime negates the leaves, which CatBoost does not intend.
    let has_opposite_bases = match base_scores[..] {
        [] => true,
        [first, second] => first == -second && producer == "CatBoost",
        _ => false,
    };
    let shape = OutputShape {
        operator,
        output_count: classes.as_ref().map_or(target_count, Vec::len),
        post_transform,
        graph_transform: graph.transform,
        base_value_count: base_scores.len(),
        are_weights_non_negative: forest.leaves().flatten().all(|leaf| leaf.weight >= 0.0),
        has_opposite_scores: has_opposite_bases && has_opposite_weights(forest),
    };
    let (score_count, link) = shape.choose_link()?;
    let encoding = if shape.has_opposite_log_odds() {
        base_scores.drain(..base_scores.len().min(1));
        WeightEncoding::OppositeLogOdds
    } else if classes.is_some() && score_count == 1 && link == Link::Identity {
        WeightEncoding::PositiveProbability
    } else {
        WeightEncoding::Direct
    };
    if !base_scores.is_empty() && base_scores.len() != score_count {
        let reason = format!("it has {} base values for {score_count} scores", base_scores.len());
        return Err(Error::malformed(reason));
    } else if classes.is_some()
        && score_count > 2
        && base_scores.is_empty()
        && !is_max_score_always_weighted(forest, score_count, shape.are_weights_non_negative)
    {
        return Err(UnsupportedKind::Objective.to_error(
            "a classifier in which a class may get no weight, which onnxruntime then ignores",
        ));
    } else if link == Link::Softmax && classes.is_none() {
        classes = Some(make_index_names(shape.output_count, limit)?);
    }
    base_scores.resize(score_count, 0.0);
    // A factor after `exp` is an addend before it.
    let PostTransform { divisor, factor, .. } = graph.transform;
    for score in &mut base_scores {
        *score = (*score + libm::log(factor) * divisor) * averaged_count;
    }
    let divisor = averaged_count * divisor;
    Ok(OutputSpec { classes, score_count, link, base_scores, divisor, encoding })
}

impl OutputShape<'_> {
    fn has_opposite_log_odds(&self) -> bool {
        self.has_opposite_scores
            && self.operator.is_classifier()
            && self.output_count == 2
            && self.post_transform == "LOGISTIC"
    }

    /// Returns the number of raw scores, and their link function.
    fn choose_link(&self) -> Result<(usize, Link)> {
        let Self { output_count, post_transform, graph_transform, .. } = *self;
        let reject = |description: &str| Err(UnsupportedKind::Objective.to_error(description));
        let has_one_base = self.base_value_count < 2;
        let is_non_negative = self.are_weights_non_negative;
        match (self.operator.is_classifier(), output_count, post_transform) {
            (false, 1, "NONE") if graph_transform.link != Link::Softmax => {
                Ok((1, graph_transform.link))
            }
            (false, 2.., "NONE") if graph_transform.link == Link::Softmax => {
                Ok((output_count, Link::Softmax))
            }
            // onnxruntime ignores the transform of a single target, and for `TreeEnsemble` it swaps
            // SOFTMAX and LOGISTIC.
            (false, _, "SOFTMAX" | "LOGISTIC")
                if output_count == 1 || self.operator.op_type == "TreeEnsemble" =>
            {
                reject(&format!(
                    "this post_transform {post_transform}, on which runtimes differ; put a Softmax or a Sigmoid after the trees"
                ))
            }
            _ if graph_transform != PostTransform::IDENTITY => {
                reject("arithmetic on several scores after the trees")
            }
            _ if self.has_opposite_log_odds() => Ok((1, Link::Logistic)),
            (true, 2, "SOFTMAX") if self.has_opposite_scores => Ok((2, Link::Softmax)),
            (true, 2, "NONE") if is_non_negative && has_one_base => Ok((1, Link::Identity)),
            (true, 2, "LOGISTIC") if !is_non_negative && has_one_base => Ok((1, Link::Logistic)),
            (true, ..3, _) => reject(&format!(
                "this form of {output_count} classes with the transform {post_transform}, whose label in onnxruntime need not be its most probable class"
            )),
            (true, _, "SOFTMAX") | (false, 2.., "SOFTMAX") => Ok((output_count, Link::Softmax)),
            (true, _, "NONE") => Ok((output_count, Link::Identity)),
            (true, _, "LOGISTIC") => Ok((output_count, Link::Sigmoid)),
            (false, _, "NONE" | "LOGISTIC") => Err(Error::from_target_count(output_count)),
            _ => reject(&format!("the transform {post_transform}")),
        }
    }
}

fn read_classes(operator: &NodeProto) -> Result<Option<Vec<String>>> {
    let strings = operator.get_strings("classlabels_strings")?.into_iter().map(String::from);
    let integers = operator.get_ints("classlabels_int64s").iter().map(i64::to_string);
    Ok(operator.is_classifier().then(|| strings.chain(integers).collect()))
}

/// Returns an enumerated attribute. `TreeEnsemble` stores an index into `keywords`, and the legacy
/// operators store the keyword itself.
fn get_keyword<'a>(
    operator: &'a NodeProto,
    name: &str,
    keywords: &[&'a str],
    default: &'a str,
) -> Result<&'a str> {
    match operator.get_int(name) {
        Some(index) if operator.op_type == "TreeEnsemble" => get_element(keywords, index, name),
        _ => Ok(operator.get_string(name).unwrap_or(default)),
    }
}

fn get_post_transform(operator: &NodeProto) -> Result<&str> {
    let transforms = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"];
    get_keyword(operator, "post_transform", &transforms, "NONE")
}

fn get_aggregate_function(operator: &NodeProto) -> Result<&str> {
    get_keyword(operator, "aggregate_function", &["AVERAGE", "SUM", "MIN", "MAX"], "SUM")
}

/// Adds the base values of all tree operators. If there are several operators, each must be an
/// untransformed sum for one target.
fn sum_base_values(graph: &TreeGraph) -> Result<Vec<f64>> {
    if let [operator] = graph.operators[..] {
        return operator.get_floats("base_values");
    }
    let mut total = 0.0;
    for operator in &graph.operators {
        if operator.is_classifier()
            || operator.get_int("n_targets").unwrap_or(1) != 1
            || get_post_transform(operator)? != "NONE"
            || get_aggregate_function(operator)? != "SUM"
        {
            return Err(UnsupportedKind::Operator.to_error(
                "a sum of tree operators, unless each has n_targets 1, the aggregate SUM and no post_transform",
            ));
        }
        total += operator.get_floats("base_values")?.iter().sum::<f64>();
    }
    Ok(vec![total])
}

/// Whether each leaf has opposite weights for two classes, as CatBoost writes them. The second
/// score is then the larger one exactly if it is positive, which is the test that onnxruntime uses.
fn has_opposite_weights(forest: &Forest) -> bool {
    forest.leaves().all(|weights| match *weights {
        [
            LeafWeight { score_index: 0, weight: first },
            LeafWeight { score_index: 1, weight: second },
        ] => (first + second).abs() <= 1e-7 * first.abs().max(1e-3),
        _ => false,
    })
}

/// Whether, for every row, some leaf has added a weight to the maximum score.
fn is_max_score_always_weighted(
    forest: &Forest,
    score_count: usize,
    is_non_negative: bool,
) -> bool {
    let has_positive_weight = |leaf: &[LeafWeight]| leaf.iter().any(|entry| entry.weight > 0.0);
    if is_non_negative && forest.leaves().all(has_positive_weight) {
        return true;
    }
    // A score is always weighted if every leaf of some tree adds to it. A tree is contiguous.
    let mut is_weighted = vec![false; score_count];
    let ends = forest.roots.iter().skip(1).copied().chain([forest.nodes.len()]);
    for (&start, end) in forest.roots.iter().zip(ends) {
        let leaves = forest.nodes[start..end].iter().filter_map(TreeNode::as_leaf);
        for &LeafWeight { score_index, .. } in leaves.clone().next().unwrap_or_default() {
            let adds_to_score =
                |leaf: &[LeafWeight]| leaf.iter().any(|entry| entry.score_index == score_index);
            if let Some(is_weighted @ false) = is_weighted.get_mut(score_index) {
                *is_weighted = leaves.clone().all(adds_to_score);
            }
        }
    }
    !is_weighted.contains(&false)
}
