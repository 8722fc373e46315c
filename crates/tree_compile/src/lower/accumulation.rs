//! How an ensemble's trees are added to sums, from which every result follows.
//!
//! A fixed-point model has integer sums, so its class needs no floating-point arithmetic.

use tree_model::{Aggregation, ClassRule, DecisionRule, Link, Model};

use super::branch_free::BranchFreeLayout;
use super::early_exit::{ExitPlanner, TreeGroup, group_trees};
use super::output::{LeafEncoding, LoweringContext, Output, OutputCode};
use super::packed_array::PackedArray;
use crate::ir::ScalarType;
use crate::layout::Layout;

/// Accumulation that evaluates one tree at a time.
pub(crate) struct TreeAccumulation {
    pub output: Output,
    pub leaf_encoding: LeafEncoding,
    /// For branches, the sequence of calls. It is empty for a table, which is traversed in a loop.
    pub groups: Vec<TreeGroup>,
    /// For that loop, the sum that each tree adds to, if trees add to different sums.
    pub sum_indices: Option<PackedArray>,
}

pub(crate) enum AccumulationStrategy {
    Trees(TreeAccumulation),
    BranchFree(BranchFreeLayout),
}

pub(crate) struct Accumulation {
    pub sum_type: ScalarType,
    /// The raw score that 1 in an integer sum represents; `None` if the sums are floats.
    pub quantization_step: Option<f64>,
    /// Its base scores are the initial sums, in units of the quantization step.
    pub aggregation: Aggregation,
    /// If the two classes' raw scores always have the same total, that total in steps. Only the
    /// second class then has a sum.
    pub constant_total: Option<f64>,
    /// The rule that selects the class from the sums; `None` for regression.
    pub class_rule: Option<ClassRule>,
    pub strategy: AccumulationStrategy,
}

impl Accumulation {
    pub(super) fn new(context: &mut LoweringContext) -> Self {
        let model = context.model;
        let quantization_step = model.integer_step();
        // A single tree starts from -0, since adding to -0 changes no leaf, not even a -0.
        let make_identity = || Aggregation::new(vec![-0.0; model.score_count()], Link::Identity);
        let mut aggregation = model.aggregation().cloned().unwrap_or_else(make_identity);
        let mut class_rule = lower_class_rule(model, &aggregation, quantization_step);
        for base_score in &mut aggregation.base_scores {
            *base_score /= quantization_step.unwrap_or(1.0);
        }
        let float_type = ScalarType::Float(model.schema().target.precision);
        let mut sum_type = quantization_step.map_or(float_type, |_| ScalarType::I32);
        let mut constant_total = None;
        let strategy = if context.layout == Layout::BranchFree {
            let encoding = context.analysis.encoding;
            AccumulationStrategy::BranchFree(BranchFreeLayout::new(model, encoding, sum_type))
        } else {
            constant_total = quantization_step.and_then(|step| find_constant_total(model, step));
            if let Some(total) = constant_total {
                aggregation.base_scores.remove(0);
                class_rule = class_rule.map(|rule| restate_on_second_score(&rule, total));
            }
            let leaf_encoding = match constant_total {
                Some(_) => LeafEncoding::Value,
                None => select_leaf_encoding(model, class_rule.as_ref(), quantization_step),
            };
            if leaf_encoding == LeafEncoding::Vote {
                sum_type = ScalarType::smallest_unsigned(model.trees().len() as u64);
            }
            let output = lower_leaves(context, leaf_encoding, sum_type, quantization_step);
            // The bounds that justify an early exit would not be exact in floating point.
            let exit_planner =
                class_rule.as_ref().zip(quantization_step).map(|(class_rule, step)| {
                    let initial_sums = &aggregation.base_scores;
                    ExitPlanner { model, class_rule, step, initial_sums, leaf_encoding }
                });
            AccumulationStrategy::Trees(TreeAccumulation::new(
                model,
                output,
                leaf_encoding,
                exit_planner,
            ))
        };
        Self { sum_type, quantization_step, aggregation, constant_total, class_rule, strategy }
    }

    /// The sum that a tree with [`LeafEncoding::Value`] adds to.
    pub fn sum_index(&self, tree: usize) -> usize {
        self.aggregation.tree_class_ids.get(tree).map_or(0, |&index| index as usize)
    }
}

impl TreeAccumulation {
    fn new(
        model: &Model,
        output: Output,
        leaf_encoding: LeafEncoding,
        exit_planner: Option<ExitPlanner>,
    ) -> Self {
        let tree_class_ids =
            model.aggregation().map_or(&[][..], |ensemble| &ensemble.tree_class_ids);
        let mut groups = Vec::new();
        let mut sum_indices = None;
        if let OutputCode::Branches(outlining) = &output.code {
            let exits = match exit_planner {
                Some(planner) => planner.plan_exits(),
                None => vec![Vec::new(); model.trees().len()],
            };
            groups = group_trees(exits, |tree| {
                let function = outlining.find_tree_function(output.dag.roots[tree]);
                outlining.functions[function].branch_count
            });
        } else if !tree_class_ids.is_empty() {
            let indices: Vec<u64> = tree_class_ids.iter().map(|&id| id.into()).collect();
            let index_type = ScalarType::smallest_unsigned(model.score_count() as u64);
            sum_indices = Some(PackedArray::new(index_type, &indices));
        }
        Self { output, leaf_encoding, groups, sum_indices }
    }
}

/// Returns the class rule, with any threshold in units of `quantization_step`.
fn lower_class_rule(
    model: &Model,
    aggregation: &Aggregation,
    quantization_step: Option<f64>,
) -> Option<ClassRule> {
    let target = &model.schema().target;
    target.classes.as_ref()?;
    let mut rule = match target.decision {
        DecisionRule::MinCost(_) if model.aggregation().is_none() => ClassRule::MinCost,
        _ => aggregation.class_rule(target),
    };
    if let (ClassRule::Threshold { at_least, .. }, Some(step)) = (&mut rule, quantization_step) {
        let max = f64::from(i32::MAX / 2);
        // A positive threshold must stay positive even if the quotient underflows.
        let min = if *at_least > 0.0 { 1.0 } else { -max };
        // Adding 0 turns -0 into +0.
        *at_least = (*at_least / step).ceil().clamp(min, max) + 0.0;
    }
    Some(rule)
}

/// Returns the total, in steps, if there are two scores whose total no row changes, as in a forest.
fn find_constant_total(model: &Model, step: f64) -> Option<f64> {
    let sum_steps = |values: &[f64]| values.iter().map(|value| value / step).sum::<f64>();
    let find_tree_total = |tree: usize| {
        let mut totals = model.leaf_values(tree).map(sum_steps);
        let first_total = totals.next().filter(|_| model.score_range(tree).len() == 2)?;
        totals.all(|total| total == first_total).then_some(first_total)
    };
    let trees_total = (0..model.trees().len()).map(find_tree_total).sum::<Option<f64>>()?;
    Some(trees_total + model.base_scores().iter().map(|score| score / step).sum::<f64>())
}

/// Returns the equivalent of `rule` that reads only the second of two scores with this `total`.
fn restate_on_second_score(rule: &ClassRule, total: f64) -> ClassRule {
    let (at_least, predict_classes) = match *rule {
        ClassRule::Threshold { score: 0, at_least, predict_classes: [below, above] } => {
            ((total - at_least + 1.0).clamp(-2e9, 2e9), [above, below])
        }
        ClassRule::Threshold { at_least, predict_classes, .. } => (at_least, predict_classes),
        _ => ((total / 2.0).floor() + 1.0, [0, 1]),
    };
    ClassRule::Threshold { score: 0, at_least, predict_classes }
}

fn iterate_leaves(model: &Model) -> impl Iterator<Item = &[f64]> {
    (0..model.trees().len()).flat_map(|tree| model.leaf_values(tree))
}

/// Returns the most compact encoding that represents every leaf.
fn select_leaf_encoding(
    model: &Model,
    class_rule: Option<&ClassRule>,
    quantization_step: Option<f64>,
) -> LeafEncoding {
    if model.score_range(0).len() == 1 {
        return LeafEncoding::Value;
    }
    let Some(step) = quantization_step else { return LeafEncoding::VectorIndex };
    let is_vote = |values: &[f64]| values.iter().filter(|&&value| value != 0.0).eq([&step]);
    if matches!(class_rule, Some(ClassRule::Argmax | ClassRule::MinCost))
        && model.base_scores().iter().all(|&score| score == 0.0)
        && iterate_leaves(model).all(is_vote)
    {
        return LeafEncoding::Vote;
    }
    find_weighted_vote_encoding(model, step).unwrap_or(LeafEncoding::VectorIndex)
}

/// Returns `None` unless each leaf adds to at most one sum, and its class and weight fit 16 bits.
fn find_weighted_vote_encoding(model: &Model, step: f64) -> Option<LeafEncoding> {
    let is_one_hot = |values: &[f64]| values.iter().filter(|&&value| value != 0.0).count() < 2;
    if !iterate_leaves(model).all(is_one_hot) {
        return None;
    }
    let weights = || iterate_leaves(model).flatten().map(|value| (value / step) as i32);
    let class_bits = (model.score_count() - 1).bit_width();
    let min_weight = weights().min()?;
    let fits = weights().max()? - min_weight < 1 << (16 - class_bits);
    fits.then_some(LeafEncoding::WeightedVote { class_bits, min_weight })
}

fn lower_leaves(
    context: &mut LoweringContext,
    leaf_encoding: LeafEncoding,
    sum_type: ScalarType,
    quantization_step: Option<f64>,
) -> Output {
    let unit = quantization_step.unwrap_or(1.0);
    match leaf_encoding {
        // With a constant total, a leaf has two values and only the last is accumulated.
        LeafEncoding::Value => context.lower_output("value", sum_type, |values| {
            sum_type.encode(values[values.len() - 1] / unit)
        }),
        LeafEncoding::VectorIndex => context.lower_vector_output(sum_type, unit),
        LeafEncoding::Vote => context.lower_output("vote", ScalarType::Class, |values| {
            DecisionRule::Argmax.class(values) as u64
        }),
        LeafEncoding::WeightedVote { class_bits, min_weight } => {
            context.lower_output("weighted_vote", ScalarType::U16, |values| {
                let class = values.iter().position(|&value| value != 0.0).unwrap_or(0);
                let weight = (values[class] / unit) as i32;
                ((weight - min_weight) as u64) << class_bits | class as u64
            })
        }
    }
}
