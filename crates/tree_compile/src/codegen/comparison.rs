//! The conditions of branches: threshold comparisons and category set membership.

use super::builder::Builder;
use super::float_bits::{FloatFormat, bitcast_to_signed};
use crate::ir::{
    BinaryOp, Block, Doc, Expr, ExprKind, Function, Inlining, Name, Operand, ScalarType, Stmt,
    Variable,
};
use crate::lower::{CategorySet, Comparison, Condition, FloatStrategy, ThresholdTest};

/// A function that compares a float with a threshold, by comparing their bits as integers.
struct FloatComparison {
    /// `le` means "less than or equal". Words before it describe the value, and words after it the
    /// threshold.
    name: &'static str,
    /// The result for NaN.
    accepts_nan: bool,
    /// Whether the bits are compared as signed integers.
    is_signed: bool,
}

impl FloatComparison {
    /// See the module `lower::comparison` for why these comparisons are exact.
    fn select(strategy: FloatStrategy, is_threshold_negative: bool) -> Self {
        let (name, accepts_nan, is_signed) = match (strategy, is_threshold_negative) {
            (FloatStrategy::NeverNan, false) => ("is_number_le", false, true),
            (FloatStrategy::NeverNan, true) => ("is_number_le_negative", false, false),
            (FloatStrategy::NanAsZero, false) => ("is_nan_or_le", true, true),
            (FloatStrategy::NanAsZero, true) => ("is_le_negative", false, false),
            (FloatStrategy::KnownSign, false) => ("is_positive_le", false, false),
            (FloatStrategy::KnownSign, true) => ("is_nan_or_negative_le", true, true),
            (FloatStrategy::ExplicitNanTest, false) => ("is_le", false, true),
            (FloatStrategy::ExplicitNanTest, true) => ("is_nan_or_le_negative", true, false),
        };
        Self { name, accepts_nan, is_signed }
    }
}

impl Builder<'_> {
    pub fn build_condition(&mut self, condition: Condition) -> Expr {
        match condition {
            Condition::Threshold(test) => self.build_threshold_test(test),
            Condition::InSet(set_index) => self.build_set_test(set_index),
        }
    }

    fn build_threshold_test(&mut self, test: ThresholdTest) -> Expr {
        let value = self.load_feature(test.feature);
        match test.select_comparison(self.encoding) {
            Comparison::Integer { threshold } => value.le(threshold),
            Comparison::IntegerOrSentinel { threshold, sentinel } => {
                value.clone().le(threshold).or(value.equals(sentinel))
            }
            Comparison::IntegerExceptSentinel { threshold, sentinel } => {
                value.clone().le(threshold).and(value.not_equals(sentinel))
            }
            Comparison::NotSentinel { sentinel } => value.not_equals(sentinel),
            Comparison::NotNan => !self.call_is_nan(value),
            Comparison::Float { strategy, threshold } => {
                let is_negative = test.threshold_key < 0;
                let comparison = FloatComparison::select(strategy, is_negative);
                let arguments = vec![value, Expr::from_number(threshold, self.value.ty)];
                self.call_helper(comparison.name, arguments, |builder| {
                    build_float_comparison(&comparison, strategy, is_negative, builder.value)
                })
            }
        }
    }

    /// Sets of categories below 32 are bit masks that share one function. Others get a function
    /// each.
    fn build_set_test(&mut self, set_index: usize) -> Expr {
        let set = &self.program.category_sets[set_index];
        let value = self.load_feature(set.feature);
        let make_doc = || Doc::Categories { feature: set.feature, codes: set.codes.clone() };
        let Some(mask) = set.to_mask() else {
            return self.call_helper(
                Name::with_index("is_in_set", set_index),
                vec![value],
                |builder| Function { doc: make_doc(), ..builder.build_large_set_test(set) },
            );
        };
        let name = Name::with_index("set", set_index);
        let constant = self.define_constant(name, ScalarType::U32, mask.into(), make_doc);
        let arguments = vec![value, Expr::new(ScalarType::U32, ExprKind::Constant(constant))];
        self.call_helper("is_in_set", arguments, |builder| {
            let mask = Variable::new("mask", ScalarType::U32);
            let mut body = Block::default();
            let category = body.declare("category", builder.call_decode_category(builder.value));
            body.push_return(category.lt(32).and(((mask >> category) & 1).not_equals(0)));
            Function::new(Inlining::NeverInFirmware, vec![builder.value.into(), mask.into()], body)
        })
    }

    fn build_large_set_test(&mut self, set: &CategorySet) -> Function {
        let mut body = Block::default();
        let category = body.declare("category", self.call_decode_category(self.value));
        let mask = Variable::new("mask", ScalarType::U32);
        let to_literal = |word: u32| Expr::from_bits(word.into(), mask.ty);
        body.push(Stmt::LetMatch {
            variable: mask,
            scrutinee: category / 32,
            cases: set.to_words().map(|(index, word)| (index, to_literal(word))).collect(),
            default: to_literal(0),
        });
        body.push_return(((mask >> (category % 32)) & 1).not_equals(0));
        Function::new(Inlining::NeverInFirmware, vec![self.value.into()], body)
    }
}

fn build_float_comparison(
    comparison: &FloatComparison,
    strategy: FloatStrategy,
    is_threshold_negative: bool,
    value: Variable,
) -> Function {
    let threshold = Variable::new("threshold", value.ty);
    let nan_offset = match strategy {
        FloatStrategy::NanAsZero => FloatFormat::from_type(value.ty).fraction_mask,
        _ => 0,
    };
    let integer_type =
        if comparison.is_signed { value.ty.to_signed() } else { value.ty.to_unsigned() };
    let to_integer =
        |float: Variable| (float.bitcast_to_unsigned() + nan_offset).convert(integer_type);
    // The bits of negative floats are in reverse order.
    let operator = if is_threshold_negative { BinaryOp::Ge } else { BinaryOp::Le };
    let mut by_integers = to_integer(value).apply(operator, to_integer(threshold));
    if strategy == FloatStrategy::ExplicitNanTest {
        // The first comparison gives the wrong result for the NaNs of one sign.
        by_integers = if is_threshold_negative {
            by_integers.or(bitcast_to_signed(value).gt(value.ty.encode(f64::INFINITY)))
        } else {
            by_integers.and(value.bitcast_to_unsigned().le(value.ty.encode(f64::NEG_INFINITY)))
        };
    }
    // With an FPU, LLVM generates faster code for floats than for integers with 32-bit constants.
    let by_fpu = if comparison.accepts_nan { !value.gt(threshold) } else { value.le(threshold) };
    let result = Expr::new(ScalarType::Bool, ExprKind::FpuSelect(Box::new([by_fpu, by_integers])));
    Function::new(
        Inlining::Always,
        vec![value.into(), threshold.into()],
        Block::from_result(result),
    )
}
