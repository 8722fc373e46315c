//! The lowered form of a whole model.

use tree_model::{ClassRule, Model, Precision};

use super::accumulation::{Accumulation, AccumulationStrategy};
use super::condition::CategorySet;
use super::input_encoding::InputEncoding;
use super::output::{LoweringContext, Output};
use super::packed_array::PackedArray;
use crate::error::DoubleUse;
use crate::ir::ScalarType;
use crate::layout::Layout;

/// Which public functions a program must support.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    All,
    /// Only `predict` and `predict_row`, which is all that a size estimate needs.
    Prediction,
}

pub(crate) enum ProgramBody {
    /// A single tree, whose leaves are the results.
    Tree {
        /// The class or the value.
        prediction: Output,
        /// A classifier's index into the leaf vectors, or a regressor's value in fixed point.
        secondary: Option<Output>,
    },
    /// An ensemble, or a single tree in the branch-free layout.
    Ensemble(Accumulation),
}

pub(crate) struct Program<'a> {
    pub model: &'a Model,
    pub encoding: &'a InputEncoding<'a>,
    pub scope: Scope,
    pub body: ProgramBody,
    pub category_sets: Vec<CategorySet>,
    /// The distinct leaf vectors, concatenated.
    pub leaf_vectors: Option<PackedArray>,
}

impl<'a> Program<'a> {
    pub fn new(
        model: &'a Model,
        encoding: &'a InputEncoding<'a>,
        layout: Layout,
        scope: Scope,
    ) -> Self {
        let mut context = LoweringContext::new(model, encoding, layout);
        let body = if model.aggregation().is_some() || layout == Layout::BranchFree {
            ProgramBody::Ensemble(Accumulation::new(&mut context))
        } else {
            let prediction = lower_tree_prediction(&mut context);
            let secondary = match scope {
                Scope::All => lower_secondary_output(&mut context),
                Scope::Prediction => None,
            };
            ProgramBody::Tree { prediction, secondary }
        };
        let category_sets = context.category_sets.into_items();
        Self { model, encoding, scope, body, category_sets, leaf_vectors: context.leaf_vectors }
    }

    /// The type of raw scores, probabilities and predicted values.
    pub fn float_type(&self) -> ScalarType {
        ScalarType::Float(self.model.schema().target.precision)
    }

    /// The output that `predict` evaluates; `None` in the branch-free layout.
    pub fn prediction_output(&self) -> Option<&Output> {
        match &self.body {
            ProgramBody::Tree { prediction, .. } => Some(prediction),
            ProgramBody::Ensemble(accumulation) => match &accumulation.strategy {
                AccumulationStrategy::Trees(trees) => Some(&trees.output),
                AccumulationStrategy::BranchFree(_) => None,
            },
        }
    }

    /// Returns the reasons why the program needs 64-bit floating point.
    pub fn find_double_uses(&self) -> Vec<DoubleUse> {
        let applies_costs = matches!(
            self.body,
            ProgramBody::Ensemble(Accumulation { class_rule: Some(ClassRule::MinCost), .. })
        );
        let uses = [
            (self.encoding.value_type() == ScalarType::F64).then_some(DoubleUse::Input),
            (self.model.schema().target.precision == Precision::F64).then_some(DoubleUse::Leaves),
            applies_costs.then_some(DoubleUse::ClassCosts),
        ];
        uses.into_iter().flatten().collect()
    }
}

fn lower_tree_prediction(context: &mut LoweringContext) -> Output {
    let target = &context.model.schema().target;
    if target.classes.is_some() {
        let encode_leaf = |values: &[f64]| target.decision.class(values) as u64;
        return context.lower_output("class", ScalarType::Class, encode_leaf);
    }
    let float_type = ScalarType::Float(target.precision);
    context.lower_output("value", float_type, |values| float_type.encode(values[0]))
}

fn lower_secondary_output(context: &mut LoweringContext) -> Option<Output> {
    let target = &context.model.schema().target;
    if target.classes.is_some() {
        return Some(context.lower_vector_output(ScalarType::Float(target.precision), 1.0));
    }
    let step = context.model.integer_step()?;
    let encode_leaf = |values: &[f64]| ScalarType::I32.encode(values[0] / step);
    Some(context.lower_output("fixed_point", ScalarType::I32, encode_leaf))
}
