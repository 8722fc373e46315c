//! The public functions that take a row, and the self-test.

use tree_model::{ClassRule, DecisionRule};

use super::accumulation::{ExitPolicy, TreeIndex};
use super::builder::Builder;
use super::tables::NamedArray;
use crate::ir::{
    Array, ArrayInitializer, ArrayStorage, Barrier, BinaryOp, Block, EntryPoints, Expr, Function,
    FunctionId, Inlining, Length, Operand, ScalarType,
};
use crate::lower::{Accumulation, Output, ProgramBody, Scope, SelfTest};

impl Builder<'_> {
    pub fn define_entry_points(&mut self, self_test: Option<&SelfTest>) -> EntryPoints {
        let model = self.program.model;
        let has_all = self.program.scope == Scope::All;
        let is_classifier = model.schema().target.classes.is_some();
        EntryPoints {
            predict: self.define_predict(),
            predict_fixed: (has_all && model.fraction_bits().is_some())
                .then(|| self.define_predict_fixed()),
            probabilities: (has_all && is_classifier).then(|| self.define_probabilities()),
            raw_scores: has_all.then(|| self.define_raw_scores()),
            self_test: self_test.map(|self_test| self.define_self_test(self_test)),
        }
    }

    /// Defines a function that takes a row, and returns the result of `build_body`.
    fn define_scalar_function(
        &mut self,
        name: &'static str,
        build_body: impl FnOnce(&mut Self, &mut Block) -> Expr,
    ) -> FunctionId {
        self.define_function(name, |builder| {
            let mut body = Block::default();
            let result = build_body(builder, &mut body);
            body.push_return(result);
            Function::new(Inlining::Hint, vec![builder.row.into()], body)
        })
    }

    /// Defines a function that takes a row, and outputs `length` floats. `build_body` declares
    /// those.
    fn define_array_function(
        &mut self,
        name: &'static str,
        length: Length,
        build_body: impl FnOnce(&mut Self, &mut Block, Array),
    ) -> FunctionId {
        self.define_function(name, |builder| {
            let output = Array::new("out", builder.program.float_type(), length);
            let mut body = Block::build(|body| build_body(builder, body, output));
            body.remove_unused_variables();
            Function::new(Inlining::Hint, vec![builder.row.into()], body).with_output(output)
        })
    }

    fn call_with_row(&mut self, define: impl FnOnce(&mut Self) -> FunctionId) -> Expr {
        let function = define(self);
        self.call(function, vec![self.row.to_argument()])
    }

    fn evaluate_single_tree(&mut self, body: &mut Block, output: &Output) -> Expr {
        let row = self.declare_coerced_row(body);
        self.call_tree(output, TreeIndex::Constant(0), row)
    }

    fn declare_final_sums(&mut self, body: &mut Block, accumulation: &Accumulation) -> Array {
        let call = self.call_with_row(|builder| builder.define_compute_sums(accumulation));
        body.declare_array(self.make_sums_array(accumulation), ArrayInitializer::Call(call))
    }

    fn define_predict(&mut self) -> FunctionId {
        self.define_scalar_function("predict_row", |builder, body| match &builder.program.body {
            ProgramBody::Tree { prediction, .. } => builder.evaluate_single_tree(body, prediction),
            ProgramBody::Ensemble(accumulation @ Accumulation { class_rule: Some(rule), .. }) => {
                builder.push_class_decision(body, accumulation, rule)
            }
            ProgramBody::Ensemble(accumulation) => {
                let values =
                    Array::new("values", builder.program.float_type(), builder.score_count);
                let raw_scores = builder.call_with_row(Self::define_raw_scores);
                builder.push_link(body, &accumulation.aggregation, raw_scores, values);
                values.at(0)
            }
        })
    }

    /// Appends the code that computes an ensemble's class, and returns that class.
    fn push_class_decision(
        &mut self,
        body: &mut Block,
        accumulation: &Accumulation,
        rule: &ClassRule,
    ) -> Expr {
        match (rule, &self.program.model.schema().target.decision) {
            (&ClassRule::Threshold { score, at_least, predict_classes }, _) => {
                let sums = self.declare_sums(body, accumulation, ExitPolicy::AllowEarlyExit);
                let [below, above] = predict_classes.map(Expr::from_class);
                sums.at(score).ge(at_least).select(above, below)
            }
            (ClassRule::MinCost, DecisionRule::MinCost(costs)) => {
                let call = self.call_with_row(Self::define_probabilities);
                let probabilities =
                    Array::new("probabilities", self.program.float_type(), self.class_count);
                body.declare_array(probabilities, ArrayInitializer::Call(call));
                self.push_min_cost_search(body, probabilities, costs)
            }
            _ => {
                let sums = self.declare_sums(body, accumulation, ExitPolicy::AllowEarlyExit);
                self.call_argmax(sums, Inlining::Hint)
            }
        }
    }

    fn define_predict_fixed(&mut self) -> FunctionId {
        self.define_scalar_function("predict_fixed_row", |builder, body| {
            match &builder.program.body {
                ProgramBody::Tree { secondary, .. } => {
                    let output =
                        secondary.as_ref().expect("a fixed-point tree has a second output");
                    builder.evaluate_single_tree(body, output)
                }
                ProgramBody::Ensemble(accumulation) => {
                    builder.declare_final_sums(body, accumulation).at(0)
                }
            }
        })
    }

    fn define_probabilities(&mut self) -> FunctionId {
        self.define_array_function(
            "probabilities_row",
            self.class_count,
            |builder, body, output| match &builder.program.body {
                ProgramBody::Tree { secondary, .. } => {
                    let leaf_index = secondary.as_ref().expect("a classifier has a second output");
                    let leaf =
                        builder.evaluate_single_tree(body, leaf_index).convert(ScalarType::Index);
                    let start = body.declare("start", leaf * output.length);
                    body.declare_array(output, ArrayInitializer::Uninitialized);
                    body.push_for("score", output.length, |body, score| {
                        body.assign(output.at(score), builder.read_leaf_vectors(start + score));
                    });
                }
                ProgramBody::Ensemble(accumulation) => {
                    let raw_scores = builder.call_with_row(Self::define_raw_scores);
                    builder.push_link(body, &accumulation.aggregation, raw_scores, output);
                }
            },
        )
    }

    fn define_raw_scores(&mut self) -> FunctionId {
        self.define_array_function("raw_scores_row", self.score_count, |builder, body, output| {
            let initializer = match &builder.program.body {
                ProgramBody::Tree { prediction, .. }
                    if prediction.value_type == ScalarType::Class =>
                {
                    ArrayInitializer::Call(builder.call_with_row(Self::define_probabilities))
                }
                ProgramBody::Tree { .. } => {
                    ArrayInitializer::Elements(vec![builder.call_with_row(Self::define_predict)])
                }
                ProgramBody::Ensemble(accumulation) => match accumulation.quantization_step {
                    Some(step) => {
                        return builder.push_dequantization(body, accumulation, step, output);
                    }
                    None => ArrayInitializer::Call(
                        builder.call_with_row(|builder| builder.define_compute_sums(accumulation)),
                    ),
                },
            };
            body.declare_array(output, initializer);
        })
    }

    /// Declares `scores` in `body`, and computes them from integer sums.
    fn push_dequantization(
        &mut self,
        body: &mut Block,
        accumulation: &Accumulation,
        step: f64,
        scores: Array,
    ) {
        let mut sums = self.declare_final_sums(body, accumulation);
        if let Some(total) = accumulation.constant_total {
            let elements =
                vec![Expr::from_number(total, sums.element_type) - sums.at(0), sums.at(0)];
            sums = Array::new("class_sums", sums.element_type, scores.length);
            body.declare_array(sums, ArrayInitializer::Elements(elements));
        }
        body.declare_array(scores, ArrayInitializer::Uninitialized);
        body.push_for("score", scores.length, |body, score| {
            body.assign(scores.at(score), sums.at(score).convert(scores.element_type) * step);
        });
    }

    fn define_self_test(&mut self, self_test: &SelfTest) -> FunctionId {
        let rows = NamedArray {
            words: ["test", "rows"],
            doc: "The rows of the self-test.",
            array: &self_test.rows,
        };
        let predictions = NamedArray {
            words: ["test", "predictions"],
            doc: "The expected class, or the bits of the expected value, for each row of the self-test.",
            array: &self_test.predictions,
        };
        self.define_function("self_test", |builder| {
            let row = builder.row.with_storage(ArrayStorage::Local);
            let mut body = Block::default();
            // Without the barrier, the compiler could evaluate the whole test.
            let start = body.declare_with_barrier("start", Expr::from_index(0), Barrier::Opaque);
            let position = body.declare("position", start);
            body.declare_array(row, ArrayInitializer::Uninitialized);
            body.push_for(
                "test_index",
                Expr::from_index(self_test.row_count),
                |body, test_index| {
                    body.push_for("feature", row.length, |body, feature| {
                        body.assign(row.at(feature), builder.read_array(rows, position));
                        body.update(position, BinaryOp::Add, 1);
                    });
                    let predict = builder.define_predict();
                    let prediction = builder.call(predict, vec![row.to_argument()]);
                    let bits = match prediction.ty {
                        ScalarType::Class => prediction.convert(ScalarType::U16),
                        _ => prediction.bitcast_to_unsigned(),
                    };
                    let is_wrong = bits.not_equals(builder.read_array(predictions, test_index));
                    body.push_if(is_wrong, |body| body.push_return(Expr::from_bool(false)));
                },
            );
            body.push_return(Expr::from_bool(true));
            Function::new(Inlining::Default, Vec::new(), body)
        })
    }
}
