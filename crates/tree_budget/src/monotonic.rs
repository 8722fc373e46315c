//! Monotonic constraints: those that options declare, and those that a model's trees satisfy.
//!
//! A tree satisfies a constraint if, at each split on the feature, no leaf on the low side has a
//! greater value than any leaf on the high side. A sum of such trees is monotonic.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use tree_config::Named;
use tree_model::{Model, NameIndex, Schema, SplitCondition};
use tree_train::{Cart, MonotonicDirection};

/// A multiclass model with a constraint can only be truncated, which costs accuracy. To keep a
/// coincidence from causing that, an inferred constraint must hold at this many splits.
const MIN_MULTICLASS_SPLITS: usize = 16;

/// The direction of each constrained feature, by feature index.
pub(crate) type Constraints = BTreeMap<usize, MonotonicDirection>;

/// Returns the constraints of `cart`, or `None` if TAO cannot preserve one: it is on a categorical or
/// unknown feature, or the model has more than two classes.
pub(crate) fn resolve_constraints(cart: &Cart, schema: &Schema) -> Option<Constraints> {
    let names = schema.features.iter().map(|feature| feature.name.as_str());
    let name_index = LazyCell::new(|| NameIndex::from_columns(names));
    let resolve_constraint = |constraint: &Named<MonotonicDirection>| {
        let index = name_index.find(&constraint.name)?;
        let is_supported =
            schema.features[index].categories().is_none() && schema.target.class_count() <= 2;
        is_supported.then_some((index, constraint.value))
    };
    cart.monotonic.iter().map(resolve_constraint).collect()
}

/// Returns `cart` with `constraints` added.
pub(crate) fn add_constraints(cart: Cart, constraints: &Constraints, schema: &Schema) -> Cart {
    constraints.iter().fold(cart, |cart, (&index, &direction)| {
        cart.monotonic(&schema.features[index].name, direction)
    })
}

/// Returns the constraints that every tree satisfies, unless `recorded_options` declares the model's own.
/// XGBoost and ONNX files omit constraints, and dropping a real one is worse than keeping a coincidence.
pub(crate) fn infer_undeclared_constraints(model: &Model, recorded_options: &Cart) -> Constraints {
    // Only treec's own training records a baseline, and it records all of its constraints.
    let has_complete_record = model.training().is_some_and(|training| training.baseline.is_some());
    if has_complete_record || !recorded_options.monotonic.is_empty() {
        return Constraints::new();
    }
    let mut observations = BTreeMap::new();
    for tree_index in 0..model.trees().len() {
        observe_splits(model, tree_index, &mut observations);
    }
    let is_multiclass = model.schema().target.class_count() > 2;
    let min_splits = if is_multiclass { MIN_MULTICLASS_SPLITS } else { 1 };
    observations
        .into_iter()
        .filter(|(_, observed)| observed.split_count >= min_splits)
        .filter_map(|(feature, observed)| Some((feature, observed.infer_direction()?)))
        .collect()
}

/// How the splits on one feature allow the output to change as the feature increases.
#[derive(Default)]
struct ObservedDirections {
    split_count: usize,
    may_increase: bool,
    may_decrease: bool,
}

impl ObservedDirections {
    fn infer_direction(&self) -> Option<MonotonicDirection> {
        match (self.may_increase, self.may_decrease) {
            (_, false) => Some(MonotonicDirection::Increasing),
            (false, true) => Some(MonotonicDirection::Decreasing),
            (true, true) => None,
        }
    }
}

/// Adds the splits of one tree to `observations`, which is indexed by feature.
fn observe_splits(
    model: &Model,
    tree_index: usize,
    observations: &mut BTreeMap<usize, ObservedDirections>,
) {
    let nodes = &model.trees()[tree_index].nodes;
    for (output, score) in model.score_range(tree_index).enumerate() {
        // The constraint of a binary classifier applies to its second class.
        let sign = if model.score_count() == 2 && score == 0 { -1.0 } else { 1.0 };
        let mut ranges: Vec<OutputRange> = (0..nodes.len())
            .map(|node| OutputRange::from_value(sign * model.node_values(tree_index, node)[output]))
            .collect();
        for (node, split) in tree_model::splits(nodes).rev() {
            let [left, right] = split.children().map(|child| ranges[child]);
            ranges[node] = left.union(right);
            if is_ordered(&split.test) {
                let observed = observations.entry(split.feature as usize).or_default();
                observed.split_count += usize::from(output == 0);
                observed.may_increase |= left.min < right.max;
                observed.may_decrease |= left.max > right.min;
            }
        }
    }
}

/// Whether `condition` separates low numbers from high ones, and not only missing values from the rest.
pub(crate) fn is_ordered(condition: &SplitCondition) -> bool {
    matches!(condition, SplitCondition::LessEqual(threshold) if *threshold < f64::INFINITY)
}

/// Reorders a `[left, right]` pair to `[low, high]`, by the outputs that `direction` requires.
pub(crate) fn order_by_output<T>([left, right]: [T; 2], direction: MonotonicDirection) -> [T; 2] {
    if direction == MonotonicDirection::Increasing { [left, right] } else { [right, left] }
}

/// A closed interval of leaf outputs.
#[derive(Clone, Copy)]
pub(crate) struct OutputRange {
    pub min: f64,
    pub max: f64,
}

impl OutputRange {
    pub const UNBOUNDED: Self = Self { min: f64::NEG_INFINITY, max: f64::INFINITY };

    pub fn from_value(value: f64) -> Self {
        Self { min: value, max: value }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Unlike `f64::clamp`, this does not panic if the interval is empty.
    pub fn clamp(self, value: f64) -> f64 {
        value.max(self.min).min(self.max)
    }
}
