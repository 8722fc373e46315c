//! Link functions, which turn an ensemble's raw scores into probabilities or values.
//!
//! Every operation has the same order and rounding as in `tree_model`'s interpreter.

use tree_model::{Aggregation, ExpCoefficients, Link};

use super::builder::Builder;
use super::float_bits::FloatFormat;
use crate::ir::{
    Array, ArrayInitializer, Barrier, BinaryOp, Block, Expr, Function, Inlining, Operand, Variable,
};

/// A score `x`, in the form from which `exp(x)` and `sigmoid(x)` follow without overflow.
#[derive(Clone, Copy)]
struct SignedExp {
    is_positive: Variable,
    /// `exp(-|x|)`.
    decay: Variable,
}

impl Builder<'_> {
    /// Declares `values` in `body`, and sets it to the link of the output of `raw_scores_call`.
    pub fn push_link(
        &mut self,
        body: &mut Block,
        aggregation: &Aggregation,
        raw_scores_call: Expr,
        values: Array,
    ) {
        let one = Expr::from_number(1.0, values.element_type);
        let divide = |score: Expr| match aggregation.divisor {
            1.0 => score,
            divisor => score / divisor,
        };
        // These links turn one score into the probabilities of two classes.
        if matches!(aggregation.link, Link::Logistic | Link::Step) {
            let scores = Array::new("scores", values.element_type, self.score_count);
            body.declare_array(scores, ArrayInitializer::Call(raw_scores_call));
            let score = body.declare("score", divide(scores.at(0)));
            let probabilities = if aggregation.link == Link::Step {
                let positive = body.declare("positive", score.gt(0.0).select(one.clone(), 0.0));
                vec![one - positive, positive.into()]
            } else {
                let SignedExp { is_positive, decay } = self.declare_signed_exp(body, score.into());
                let denominator = body.declare("denominator", one.clone() + decay);
                let numerators = [is_positive.select(decay, 1.0), is_positive.select(one, decay)];
                numerators.map(|numerator| numerator / denominator).into()
            };
            body.declare_array(values, ArrayInitializer::Elements(probabilities));
            return;
        }
        body.declare_array(values, ArrayInitializer::Call(raw_scores_call));
        if aggregation.divisor != 1.0 {
            body.push_for("score", values.length, |body, score| {
                body.update(values.at(score), BinaryOp::Div, aggregation.divisor);
            });
        }
        match aggregation.link {
            Link::Identity => {}
            Link::Softmax => self.push_softmax(body, values),
            link => body.push_for("score", values.length, |body, score| {
                let value = self.build_elementwise_link(body, link, values.at(score));
                body.assign(values.at(score), value);
            }),
        }
    }

    fn build_elementwise_link(&mut self, body: &mut Block, link: Link, score: Expr) -> Expr {
        let one = Expr::from_number(1.0, score.ty);
        let SignedExp { is_positive, decay } = self.declare_signed_exp(body, score);
        match link {
            Link::Sigmoid => is_positive.select(one.clone(), decay) / (one + decay),
            Link::Exp => is_positive.select(one / decay, decay),
            Link::ExpM1 => is_positive.select(one / decay, decay) - 1.0,
            _ => unreachable!("the link {link:?} has no code generator"),
        }
    }

    fn push_softmax(&mut self, body: &mut Block, values: Array) {
        let max_score = body.declare("max_score", values.at(0));
        let total = body.declare("total", Expr::from_number(0.0, values.element_type));
        body.push_for("score", values.length, |body, score| {
            body.assign(
                max_score,
                values.at(score).gt(max_score).select(values.at(score), max_score),
            );
        });
        body.push_for("score", values.length, |body, score| {
            body.assign(values.at(score), self.call_exp_negative(max_score - values.at(score)));
            body.update(total, BinaryOp::Add, values.at(score));
        });
        body.push_for("score", values.length, |body, score| {
            body.update(values.at(score), BinaryOp::Div, total);
        });
    }

    fn declare_signed_exp(&mut self, body: &mut Block, score: Expr) -> SignedExp {
        let is_positive = body.declare("is_positive", score.clone().gt(0.0));
        let magnitude = is_positive.select(score.clone(), score.subtract_from_zero());
        let decay = body.declare("decay", self.call_exp_negative(magnitude));
        SignedExp { is_positive, decay }
    }

    /// Returns `exp(-x)` for `x >= 0`, by Cody-Waite range reduction and a Taylor series; see
    /// [`ExpCoefficients`].
    fn call_exp_negative(&mut self, argument: Expr) -> Expr {
        let float_type = argument.ty;
        let ExpCoefficients { limit, log2_e, rounder, ln_2: [ln_2_high, ln_2_low], series, .. } =
            ExpCoefficients::for_precision(self.program.model.schema().target.precision);
        self.call_helper("compute_exp_negative", vec![argument], |_| {
            let x = Variable::new("x", float_type);
            let mut body = Block::default();
            let clamped = body.declare("clamped", x.lt(limit).select(x, limit));
            // Adding `rounder` leaves the nearest integer in the low bits of the sum.
            let shifted = clamped.mul_unfused(log2_e) + rounder;
            let shifted = body.declare_with_barrier("shifted", shifted, Barrier::Rounding);
            let quotient = body.declare("quotient", shifted - rounder);
            let remainder =
                (quotient.mul_unfused(ln_2_high) - clamped) + quotient.mul_unfused(ln_2_low);
            let remainder = body.declare("remainder", remainder);
            let series_sum = body.declare("series", Expr::from_number(series[0], float_type));
            for &coefficient in &series[1..] {
                body.assign(series_sum, series_sum.mul_unfused(remainder) + coefficient);
            }
            // The result is scaled in two steps, so that a subnormal result is rounded only once.
            let exponent = shifted.bitcast_to_unsigned() - float_type.encode(rounder);
            let exponent = body.declare("exponent", exponent);
            let fraction_bits = FloatFormat::from_type(float_type).fraction_bits;
            let make_scale = |exponent: Expr| {
                let one = Expr::from_bits(float_type.encode(1.0), exponent.ty);
                (one - (exponent << fraction_bits)).bitcast_to_float()
            };
            let first_scale = body.declare("first_scale", make_scale(exponent / 2));
            let second_scale = body.declare("second_scale", make_scale(exponent - exponent / 2));
            body.push_return(series_sum.mul_unfused(first_scale).mul_unfused(second_scale));
            Function::new(Inlining::Default, vec![x.into()], body)
                .with_doc("Computes `exp(-x)` for `x >= 0`, with the interpreter's rounding.")
        })
    }
}
