//! Early exit from an ensemble, and the grouping of its trees into functions of bounded size.
//!
//! Interval arithmetic bounds what the remaining trees can add to each sum. After some of the
//! trees, generated code checks whether they could still change the class, and returns it if not.

use std::ops::Range;

use tree_model::{ClassRule, Interval, Model};

use super::outlining::MAX_BRANCHES;
use super::output::LeafEncoding;

/// With more trees than this, the checks are evenly spaced rather than after every tree.
const MAX_EXIT_CHECKS: usize = 16;

/// A condition under which the remaining trees cannot change the class. Bounds are in steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EarlyExit {
    /// `sums[sum_index] >= bound`, so the final sum reaches the threshold.
    AtLeast { sum_index: usize, bound: f64, class: usize },
    /// `sums[sum_index] < bound`, so the final sum stays below the threshold.
    Below { sum_index: usize, bound: f64, class: usize },
    /// The class that the last tree voted for has more than `half_count` votes.
    Majority { half_count: usize },
    /// The largest sum exceeds every other by more than `margin`.
    Margin { margin: f64 },
}

/// Consecutive trees, and the checks that follow them. Several trees form a function of their own.
pub(crate) struct TreeGroup {
    pub trees: Range<usize>,
    pub exits: Vec<EarlyExit>,
}

/// The minimum and maximum of each sum.
#[derive(Clone)]
struct SumBounds(Vec<Interval<f64>>);

impl SumBounds {
    /// Adds the range of one tree's leaves. If there are fewer sums than scores, they are the last
    /// ones.
    fn add_tree(&mut self, model: &Model, tree: usize, step: f64) {
        let scores = model.score_range(tree);
        let omitted_count = model.score_count() - self.0.len();
        for score in scores.start.max(omitted_count)..scores.end {
            let values = model.leaf_values(tree).map(|values| values[score - scores.start] / step);
            let bounds = &mut self.0[score - omitted_count];
            bounds.min += values.clone().fold(f64::MAX, f64::min);
            bounds.max += values.fold(f64::MIN, f64::max);
        }
    }

    /// Returns the bounds of what is added after `earlier`.
    fn subtract(&self, earlier: &Self) -> Self {
        let subtract_bounds = |(total, part): (&Interval<f64>, &Interval<f64>)| Interval {
            min: total.min - part.min,
            max: total.max - part.max,
        };
        Self(self.0.iter().zip(&earlier.0).map(subtract_bounds).collect())
    }

    /// An upper bound on the difference between two sums.
    fn max_difference(&self) -> f64 {
        let max = self.0.iter().map(|bounds| bounds.max).fold(f64::MIN, f64::max);
        let min = self.0.iter().map(|bounds| bounds.min).fold(f64::MAX, f64::min);
        max - min
    }
}

/// Plans the early exits of a classifier with integer sums.
pub(super) struct ExitPlanner<'a> {
    pub model: &'a Model,
    pub class_rule: &'a ClassRule,
    /// The raw score that 1 in a sum represents.
    pub step: f64,
    pub initial_sums: &'a [f64],
    pub leaf_encoding: LeafEncoding,
}

impl ExitPlanner<'_> {
    /// Returns the checks to run after each tree. A check that no row can satisfy is omitted.
    pub fn plan_exits(self) -> Vec<Vec<EarlyExit>> {
        let Self { model, class_rule, step, initial_sums, leaf_encoding } = self;
        let tree_count = model.trees().len();
        let mut exits_by_tree = vec![Vec::new(); tree_count];
        let mut current =
            SumBounds(initial_sums.iter().map(|&sum| Interval { min: sum, max: sum }).collect());
        let mut final_bounds = current.clone();
        (0..tree_count).for_each(|tree| final_bounds.add_tree(model, tree, step));
        for (tree, exits) in exits_by_tree.iter_mut().enumerate().take(tree_count - 1) {
            current.add_tree(model, tree, step);
            let evaluated_count = tree + 1;
            if !evaluated_count.is_multiple_of(tree_count.div_ceil(MAX_EXIT_CHECKS)) {
                continue;
            }
            let remaining = final_bounds.subtract(&current);
            match *class_rule {
                ClassRule::Threshold {
                    score: sum_index,
                    at_least,
                    predict_classes: [below, above],
                } => {
                    let Interval { min, max } = current.0[sum_index];
                    let sufficient = at_least - remaining.0[sum_index].min;
                    let necessary = at_least - remaining.0[sum_index].max;
                    if sufficient <= max {
                        let bound = sufficient.max(min);
                        exits.push(EarlyExit::AtLeast { sum_index, bound, class: above });
                    }
                    if min < necessary {
                        let bound = necessary.min(max + 1.0);
                        exits.push(EarlyExit::Below { sum_index, bound, class: below });
                    }
                }
                ClassRule::Argmax
                    if leaf_encoding == LeafEncoding::Vote && tree_count <= MAX_EXIT_CHECKS =>
                {
                    let half_count = tree_count / 2;
                    exits.extend(
                        (evaluated_count > half_count)
                            .then_some(EarlyExit::Majority { half_count }),
                    );
                }
                ClassRule::Argmax => {
                    let margin = remaining.max_difference();
                    let is_possible = initial_sums.len() > 1 && current.max_difference() > margin;
                    exits.extend(is_possible.then_some(EarlyExit::Margin { margin }));
                }
                ClassRule::MinCost => {}
            }
        }
        exits_by_tree
    }
}

/// Groups consecutive trees that have no check between them, up to a function's size limit. A small
/// ensemble is not grouped. `count_branches` returns the size of a tree's root function.
pub(super) fn group_trees(
    exits_by_tree: Vec<Vec<EarlyExit>>,
    count_branches: impl Fn(usize) -> usize,
) -> Vec<TreeGroup> {
    let is_grouped = exits_by_tree.len() > MAX_EXIT_CHECKS;
    let mut groups: Vec<TreeGroup> = Vec::new();
    let mut group_size = 0;
    for (tree, exits) in exits_by_tree.into_iter().enumerate() {
        let tree_size = count_branches(tree) + 1;
        group_size += tree_size;
        match groups.last_mut() {
            Some(group) if is_grouped && group.exits.is_empty() && group_size <= MAX_BRANCHES => {
                group.trees.end = tree + 1;
                group.exits = exits;
            }
            _ => {
                groups.push(TreeGroup { trees: tree..tree + 1, exits });
                group_size = tree_size;
            }
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use tree_model::{
        Aggregation, Feature, Link, Node, Precision, Schema, Side, Split, SplitCondition, Target,
        Tree,
    };

    use super::*;

    const LEAVES: [[f64; 2]; 5] = [[-8.0, 8.0], [-1.0, 4.0], [-3.0, 2.0], [0.0, 1.0], [-1.0, 1.0]];
    const THRESHOLD: f64 = 1.0;

    /// Returns a boosted model with a stump for each pair of [`LEAVES`].
    fn make_model() -> Model {
        let make_stump = |[left, right]: [f64; 2]| {
            let split = Split::new(0, SplitCondition::LessEqual(0.0), Side::Left, 1, 2);
            Tree::new(vec![Node::split(split), Node::leaf(), Node::leaf()], vec![0.0, left, right])
        };
        let schema = Schema::new(
            vec![Feature::number("x", Precision::F32)],
            Target::classes("y", ["a", "b"]),
        );
        let aggregation = Aggregation::new(vec![0.0], Link::Logistic);
        Model::from_ensemble(schema, LEAVES.map(make_stump).into(), aggregation).unwrap()
    }

    /// Returns the sum of each combination of one leaf from every tree.
    fn enumerate_sums(trees: &[[f64; 2]]) -> Vec<f64> {
        trees.iter().fold(vec![0.0], |sums, leaves| {
            sums.iter().flat_map(|sum| leaves.map(|leaf| sum + leaf)).collect()
        })
    }

    #[test]
    fn exit_is_taken_exactly_when_no_remaining_leaves_can_change_the_class() {
        let planner = ExitPlanner {
            model: &make_model(),
            class_rule: &ClassRule::Threshold {
                score: 0,
                at_least: THRESHOLD,
                predict_classes: [0, 1],
            },
            step: 1.0,
            initial_sums: &[0.0],
            leaf_encoding: LeafEncoding::Value,
        };
        for (tree, exits) in planner.plan_exits().iter().enumerate().take(LEAVES.len() - 1) {
            let (evaluated, remaining) = LEAVES.split_at(tree + 1);
            for sum in enumerate_sums(evaluated) {
                let mut classes: Vec<usize> = (enumerate_sums(remaining).iter())
                    .map(|remainder| usize::from(sum + remainder >= THRESHOLD))
                    .collect();
                classes.dedup();
                let early_class = exits.iter().find_map(|exit| match *exit {
                    EarlyExit::AtLeast { bound, class, .. } => (sum >= bound).then_some(class),
                    EarlyExit::Below { bound, class, .. } => (sum < bound).then_some(class),
                    _ => None,
                });
                assert_eq!(
                    early_class,
                    (classes.len() == 1).then_some(classes[0]),
                    "tree {tree}, sum {sum}"
                );
            }
        }
    }

    #[test]
    fn groups_end_at_exits_and_at_the_size_limit() {
        let mut exits_by_tree = vec![Vec::new(); 20];
        exits_by_tree[2].push(EarlyExit::Margin { margin: 1.0 });
        let groups = group_trees(exits_by_tree, |_| MAX_BRANCHES / 8 - 1);
        let ranges: Vec<_> = groups.into_iter().map(|group| group.trees).collect();
        assert_eq!(ranges, [0..3, 3..11, 11..19, 19..20]);
    }
}
