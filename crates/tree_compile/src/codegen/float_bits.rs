//! Operations on a row's floats that use only integer instructions, so that firmware links no
//! soft-float routine for them.

use super::builder::Builder;
use crate::ir::{BinaryOp, Block, Expr, Function, Inlining, Operand, ScalarType, Variable};

/// Category indices are below 2^24, so that f32 represents each of them exactly.
const MAX_INDEX_EXPONENT: u32 = 23;

/// The constants of an IEEE 754 binary format.
#[derive(Clone, Copy)]
pub(super) struct FloatFormat {
    pub fraction_bits: u32,
    pub fraction_mask: u64,
    pub exponent_bias: u64,
}

impl FloatFormat {
    pub fn from_type(float_type: ScalarType) -> Self {
        let precision = float_type.precision().expect("the type is a float");
        let fraction_bits = precision.fraction_bits();
        Self {
            fraction_bits,
            fraction_mask: (1 << fraction_bits) - 1,
            exponent_bias: float_type.encode(1.0) >> fraction_bits,
        }
    }
}

/// Returns the bits of a float as a signed integer.
pub(super) fn bitcast_to_signed(value: impl Operand) -> Expr {
    let bits = value.bitcast_to_unsigned();
    let signed_type = bits.ty.to_signed();
    bits.convert(signed_type)
}

impl Builder<'_> {
    /// Returns the bits of a float without its sign.
    pub fn call_magnitude(&mut self, argument: impl Operand) -> Expr {
        let value = self.value;
        self.call_helper("get_magnitude_bits", vec![argument.into()], |_| {
            let magnitude = value.bitcast_to_unsigned() & (value.ty.all_ones() >> 1);
            Function::new(Inlining::Always, vec![value.into()], Block::from_result(magnitude))
        })
    }

    pub fn call_is_nan(&mut self, argument: impl Operand) -> Expr {
        let value = self.value;
        self.call_helper("is_nan", vec![argument.into()], |builder| {
            let is_nan = builder.call_magnitude(value).gt(value.ty.encode(f64::INFINITY));
            Function::new(Inlining::Always, vec![value.into()], Block::from_result(is_nan))
        })
    }

    /// Returns the category index that a feature value represents, as a `U32`. If the value is not
    /// an index, the result exceeds every index.
    pub fn call_decode_category(&mut self, argument: impl Operand) -> Expr {
        if !self.encoding.is_float() {
            return argument.convert(ScalarType::U32);
        }
        self.call_helper("decode_category", vec![argument.into()], Self::build_decode_category)
    }

    fn build_decode_category(&mut self) -> Function {
        let value = self.value;
        let FloatFormat { fraction_bits, fraction_mask, exponent_bias } =
            FloatFormat::from_type(value.ty);
        let mut body = Block::default();
        let bits = body.declare("bits", value.bitcast_to_unsigned());
        let exponent = body.declare("exponent", (bits >> fraction_bits) - exponent_bias);
        // The negated magnitude is 0 for both zeros, and huge otherwise. LLVM would turn an
        // explicit test for 0 back into a soft-float call.
        let zero_or_invalid =
            self.call_magnitude(value).subtract_from_zero() >> (value.ty.bit_width() - 32);
        body.push_if(exponent.gt(MAX_INDEX_EXPONENT), |body| {
            body.push_return(zero_or_invalid.convert(ScalarType::U32));
        });
        let significand = body.declare("significand", (bits & fraction_mask) | (fraction_mask + 1));
        // avr-gcc generates 44 more bytes if `shift` and `integer` are variables.
        let shift = Expr::from_bits(fraction_bits.into(), bits.ty) - exponent;
        let integer = significand >> shift.clone();
        let is_exact = (integer.clone() << shift).equals(significand);
        body.push_return(is_exact.select(integer.convert(ScalarType::U32), u32::MAX));
        Function::new(Inlining::Hint, vec![value.into()], body).with_doc(
            "Returns the category index that `value` represents, or a number above every index.",
        )
    }

    /// Returns the float that represents a category index, which has the unsigned type of its
    /// width.
    pub fn call_encode_category(&mut self, argument: Expr) -> Expr {
        let index = Variable::new("category", argument.ty);
        let FloatFormat { fraction_bits, exponent_bias, .. } =
            FloatFormat::from_type(self.value.ty);
        self.call_helper("encode_category", vec![argument], |_| {
            let mut body = Block::default();
            let exponent = body.declare("exponent", Expr::from_bits(0, index.ty));
            let has_higher_bit = exponent.lt(MAX_INDEX_EXPONENT).and((index >> exponent).gt(1));
            body.push_while(has_higher_bit, |body| body.update(exponent, BinaryOp::Add, 1));
            // The leading bit of the significand adds the missing 1 to the exponent.
            let significand = index << (Expr::from_bits(fraction_bits.into(), index.ty) - exponent);
            let bits = ((exponent + (exponent_bias - 1)) << fraction_bits) + significand;
            let zero = Expr::from_bits(0, index.ty);
            body.push_return(index.equals(0).select(zero, bits).bitcast_to_float());
            Function::new(Inlining::Hint, vec![index.into()], body)
                .with_doc("Converts a category index to a float, with integer instructions only.")
        })
    }

    /// Returns a float rounded toward zero. The sign of a zero result is dropped.
    pub fn call_truncate(&mut self, argument: Expr) -> Expr {
        let value = self.value;
        let FloatFormat { fraction_bits, fraction_mask, .. } = FloatFormat::from_type(value.ty);
        self.call_helper("truncate", vec![argument], |builder| {
            let unsigned_type = value.ty.to_unsigned();
            let magnitude = builder.call_magnitude(value).convert(value.ty.to_signed());
            let mut body = Block::default();
            let exponent =
                body.declare("exponent", (magnitude - value.ty.encode(1.0)) >> fraction_bits);
            let fraction = Expr::from_bits(fraction_mask, unsigned_type) >> exponent;
            let all_bits = Expr::from_bits(value.ty.all_ones(), unsigned_type);
            let cleared_bits =
                exponent.lt(0).select(all_bits, exponent.lt(fraction_bits).select(fraction, 0));
            let cleared_bits = body.declare("cleared_bits", cleared_bits);
            body.push_return((value.bitcast_to_unsigned() & !cleared_bits).bitcast_to_float());
            Function::new(Inlining::Hint, vec![value.into()], body)
                .with_doc("Rounds `value` toward zero, with integer instructions only.")
        })
    }
}
