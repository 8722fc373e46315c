//! Selects a class: by the largest sum, or by the minimum expected cost.

use super::builder::Builder;
use crate::ir::{
    Array, ArrayStorage, BinaryOp, Block, ConstTable, Expr, Function, Inlining, Operand,
    ScalarType, TableData, Variable,
};

impl Builder<'_> {
    /// Returns the first class with the largest sum. The first call determines the function's
    /// `inlining`.
    pub fn call_argmax(&mut self, sums: Array, inlining: Inlining) -> Expr {
        self.call_helper("find_argmax", vec![sums.to_argument()], |_| {
            let sums = sums.with_storage(ArrayStorage::Borrowed);
            let mut body = Block::default();
            let best = body.declare("best", Expr::from_index(0));
            let max_sum = body.declare("max_sum", sums.at(0));
            body.push_for("score", sums.length, |body, score| {
                body.push_if(sums.at(score).gt(max_sum), |body| {
                    body.assign(best, score);
                    body.assign(max_sum, sums.at(score));
                });
            });
            body.push_return(best.convert(ScalarType::Class));
            Function::new(inlining, vec![sums.into()], body)
                .with_doc("Returns the first class with the largest sum.")
        })
    }

    /// Returns whether the largest of the integer `sums` exceeds every other by more than `margin`.
    pub fn call_has_margin(&mut self, sums: Array, margin: f64) -> Expr {
        let arguments = vec![sums.to_argument(), Expr::from_number(margin, ScalarType::I32)];
        self.call_helper("has_margin", arguments, |_| {
            let sums = sums.with_storage(ArrayStorage::Borrowed);
            let margin = Variable::new("margin", ScalarType::I32);
            let min_bits = if sums.element_type.is_signed() { i32::MIN as u64 } else { 0 };
            let mut body = Block::default();
            let largest = body.declare("largest", Expr::from_bits(min_bits, sums.element_type));
            let runner_up = body.declare("runner_up", largest);
            body.push_for("score", sums.length, |body, score| {
                let sum = body.declare("sum", sums.at(score));
                body.push_if(sum.gt(runner_up), |body| {
                    body.assign(runner_up, sum.gt(largest).select(largest, sum));
                    body.assign(largest, sum.gt(largest).select(sum, largest));
                });
            });
            body.push_return((largest - runner_up).convert(ScalarType::I32).gt(margin));
            Function::new(Inlining::Default, vec![sums.into(), margin.into()], body)
                .with_doc("Whether the largest sum exceeds every other by more than `margin`.")
        })
    }

    /// Appends the search for the first class with the minimum expected cost, and returns that
    /// class. `costs` is indexed by the true class and then by the predicted class.
    pub fn push_min_cost_search(
        &mut self,
        body: &mut Block,
        probabilities: Array,
        costs: &[Vec<f64>],
    ) -> Expr {
        let name = "class_costs".into();
        let table = self.define_table(name, || {
            let get_column =
                |predicted: usize| costs.iter().map(move |row| row[predicted].to_bits());
            let elements = (0..costs.len()).flat_map(get_column).collect();
            ConstTable {
                name,
                doc: "The cost of each predicted class, for each true class.",
                element_type: ScalarType::F64,
                data: TableData::Small { elements, column_count: costs.len() },
            }
        });
        let best = body.declare("best", Expr::from_index(0));
        let min_cost = body.declare("min_cost", Expr::from_number(f64::INFINITY, ScalarType::F64));
        body.push_for("predicted", self.class_count, |body, predicted| {
            let cost = body.declare("cost", Expr::from_number(0.0, ScalarType::F64));
            body.push_for("actual", self.class_count, |body, actual| {
                let probability = probabilities.at(actual).convert(ScalarType::F64);
                let class_cost = self.load(table, vec![predicted.into(), actual.into()]);
                body.update(cost, BinaryOp::Add, probability.mul_unfused(class_cost));
            });
            body.push_if(cost.lt(min_cost), |body| {
                body.assign(best, predicted);
                body.assign(min_cost, cost);
            });
        });
        best.convert(ScalarType::Class)
    }
}
