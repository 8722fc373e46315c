//! Typed expressions, which have no side effects other than those of a call.
//!
//! Builders write expressions with Rust's operators and the methods of [`Operand`], as in
//! `((bits >> 23) - bias).gt(23)`. A number takes the type of the left operand. The constructors
//! check types in debug builds, and fold trivial operations such as `x + 0`, so that builders need
//! no special cases and the output causes no lint.

use std::ops;

use super::operator::{BinaryOp, UnaryOp};
use super::types::{
    Array, ArrayStorage, ConstantId, FunctionId, Length, ScalarType, TableId, Variable,
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expr {
    pub ty: ScalarType,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ExprKind {
    /// The bits of a value; see [`ScalarType::encode`].
    Literal(u64),
    Constant(ConstantId),
    Variable(&'static str),
    /// An array as the argument of a call, and the storage of the corresponding parameter.
    ArrayArgument {
        array: Array,
        passing: ArrayStorage,
    },
    /// An element of an array. The optimizer must be able to prove that the index is in bounds, or
    /// else Rust links panic code; see [`ExprKind::GuardedIndex`].
    Element {
        array: Array,
        index: Box<Expr>,
    },
    /// The element of a row at a feature's index, which is printed by its name.
    FeatureValue {
        row: &'static str,
        feature: usize,
    },
    /// The field of the public `Input` type for a numeric feature.
    NumericField(usize),
    /// The field of `Input` for a categorical feature, as an integer.
    CategoryField(usize),
    /// An index that is less than `length`, although the optimizer cannot prove that.
    GuardedIndex {
        index: Variable,
        length: Length,
    },
    /// An element of a constant table. It takes one index for packed data, and otherwise two.
    Load {
        table: TableId,
        indices: Vec<Expr>,
    },
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// A condition, the value if it is true, and the value if it is false.
    Select(Box<[Expr; 3]>),
    /// Two expressions with equal values: the first for an FPU, and the second in integers.
    FpuSelect(Box<[Expr; 2]>),
    Call {
        function: FunctionId,
        arguments: Vec<Expr>,
    },
}

impl Expr {
    pub fn new(ty: ScalarType, kind: ExprKind) -> Self {
        Self { ty, kind }
    }

    pub fn from_bits(bits: u64, ty: ScalarType) -> Self {
        Self::new(ty, ExprKind::Literal(bits))
    }

    pub fn from_number(value: f64, ty: ScalarType) -> Self {
        Self::from_bits(ty.encode(value), ty)
    }

    pub fn from_index(index: usize) -> Self {
        Self::from_bits(index as u64, ScalarType::Index)
    }

    pub fn from_class(class: usize) -> Self {
        Self::from_bits(class as u64, ScalarType::Class)
    }

    pub fn from_bool(value: bool) -> Self {
        Self::from_bits(value.into(), ScalarType::Bool)
    }

    /// The bits of a literal.
    pub fn as_literal(&self) -> Option<u64> {
        if let ExprKind::Literal(bits) = self.kind { Some(bits) } else { None }
    }

    /// The direct subexpressions.
    pub fn operands(&self) -> &[Self] {
        match &self.kind {
            ExprKind::Element { index: operand, .. } | ExprKind::Unary(_, operand) => {
                std::slice::from_ref(operand)
            }
            ExprKind::Binary(_, operands) | ExprKind::FpuSelect(operands) => &operands[..],
            ExprKind::Select(operands) => &operands[..],
            ExprKind::Load { indices: operands, .. }
            | ExprKind::Call { arguments: operands, .. } => operands,
            _ => &[],
        }
    }

    pub fn binary(operator: BinaryOp, left: Self, right: Self) -> Self {
        use BinaryOp::{Add, BitAnd, BitOr, Shl, Shr, Sub};
        debug_assert!(
            operator.is_shift() || left.ty == right.ty,
            "{left:?} {operator:?} {right:?}"
        );
        let is_integer = !left.ty.is_float();
        match (operator, left.as_literal(), right.as_literal()) {
            (Add | Sub | Shl | Shr | BitOr, _, Some(0)) if is_integer => left,
            (BitAnd, _, Some(0)) => right,
            (Add, Some(0), _) if is_integer => right,
            (Add, Some(first), Some(second)) if is_integer => {
                Self::from_bits(first.wrapping_add(second), left.ty)
            }
            _ => {
                let ty = if operator.is_comparison() { ScalarType::Bool } else { left.ty };
                Self::new(ty, ExprKind::Binary(operator, Box::new([left, right])))
            }
        }
    }

    fn unary(operator: UnaryOp, operand: Self, ty: ScalarType) -> Self {
        Self::new(ty, ExprKind::Unary(operator, Box::new(operand)))
    }

    /// Negates integer comparisons and, by De Morgan's laws, their conjunctions and disjunctions.
    fn negate(self) -> Self {
        let ty = self.ty;
        match self.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => *operand,
            ExprKind::Binary(operator, operands) if operator.is_logical() => {
                let dual = if operator == BinaryOp::And { BinaryOp::Or } else { BinaryOp::And };
                let [left, right] = operands.map(Self::negate);
                Self::binary(dual, left, right)
            }
            ExprKind::Binary(operator, operands)
                if let Some(inverse) = operator.invert_comparison()
                    && !operands[0].ty.is_float() =>
            {
                Self::new(ty, ExprKind::Binary(inverse, operands))
            }
            kind => Self::unary(UnaryOp::Not, Self::new(ty, kind), ty),
        }
    }
}

impl From<Variable> for Expr {
    fn from(variable: Variable) -> Self {
        Self::new(variable.ty, ExprKind::Variable(variable.name))
    }
}

impl From<Length> for Expr {
    fn from(length: Length) -> Self {
        Self::new(ScalarType::Index, ExprKind::Constant(length.constant))
    }
}

impl Array {
    /// Returns the element at `index`.
    pub fn at(self, index: impl IntoTyped) -> Expr {
        let index = Box::new(index.into_typed(ScalarType::Index));
        debug_assert_eq!(index.ty, ScalarType::Index);
        Expr::new(self.element_type, ExprKind::Element { array: self, index })
    }

    /// Returns the element at `index`, which the optimizer cannot prove to be in bounds.
    pub fn at_guarded(self, index: Variable) -> Expr {
        self.at(Expr::new(ScalarType::Index, ExprKind::GuardedIndex { index, length: self.length }))
    }

    pub fn to_argument(self) -> Expr {
        self.pass_as(ArrayStorage::Borrowed)
    }

    pub fn to_mutable_argument(self) -> Expr {
        self.pass_as(ArrayStorage::MutablyBorrowed)
    }

    pub fn to_copied_argument(self) -> Expr {
        self.pass_as(ArrayStorage::Copied)
    }

    fn pass_as(self, passing: ArrayStorage) -> Expr {
        Expr::new(ScalarType::Unit, ExprKind::ArrayArgument { array: self, passing })
    }
}

/// An expression, or a number that becomes a literal of the type that its context requires.
pub(crate) trait IntoTyped {
    fn into_typed(self, ty: ScalarType) -> Expr;
}

impl<T: Operand> IntoTyped for T {
    fn into_typed(self, _: ScalarType) -> Expr {
        self.into()
    }
}

impl IntoTyped for f64 {
    fn into_typed(self, ty: ScalarType) -> Expr {
        Expr::from_number(self, ty)
    }
}

macro_rules! impl_into_typed_for_integers {
    ($($integer:ty),*) => {$(
        impl IntoTyped for $integer {
            #[allow(clippy::cast_lossless)]
            fn into_typed(self, ty: ScalarType) -> Expr {
                debug_assert!(!ty.is_float());
                Expr::from_bits(self as u64, ty)
            }
        }
    )*};
}

impl_into_typed_for_integers!(i32, i64, u32, u64, usize);

macro_rules! define_binary_methods {
    ($($method:ident => $operator:ident),*) => {$(
        fn $method(self, right: impl IntoTyped) -> Expr {
            self.apply(BinaryOp::$operator, right)
        }
    )*};
}

/// The operations that have no overloadable Rust operator.
pub(crate) trait Operand: Into<Expr> {
    fn apply(self, operator: BinaryOp, right: impl IntoTyped) -> Expr {
        let left: Expr = self.into();
        let right_type = if operator.is_shift() { ScalarType::I32 } else { left.ty };
        Expr::binary(operator, left, right.into_typed(right_type))
    }

    define_binary_methods!(
        equals => Eq, not_equals => Ne, lt => Lt, le => Le, gt => Gt, ge => Ge,
        and => And, or => Or, mul_unfused => MulUnfused
    );

    /// Returns `if_true` or `if_false`, according to this condition.
    fn select(self, if_true: impl Operand, if_false: impl IntoTyped) -> Expr {
        let if_true: Expr = if_true.into();
        let ty = if_true.ty;
        let operands = [self.into(), if_true, if_false.into_typed(ty)];
        debug_assert_eq!([operands[0].ty, operands[2].ty], [ScalarType::Bool, ty]);
        if operands[1] == operands[2] {
            let [_, value, _] = operands;
            return value;
        }
        Expr::new(ty, ExprKind::Select(Box::new(operands)))
    }

    fn convert(self, ty: ScalarType) -> Expr {
        let operand: Expr = self.into();
        match operand.as_literal() {
            _ if operand.ty == ty => operand,
            Some(bits) if !ty.is_float() && !operand.ty.is_float() => {
                Expr::from_bits(operand.ty.decode_integer(bits) as u64, ty)
            }
            _ => Expr::unary(UnaryOp::Convert, operand, ty),
        }
    }

    /// Reinterprets a float as an unsigned integer.
    fn bitcast_to_unsigned(self) -> Expr {
        let operand: Expr = self.into();
        let ty = operand.ty.to_unsigned();
        Expr::unary(UnaryOp::Bitcast, operand, ty)
    }

    /// Reinterprets an unsigned integer as the float of its width.
    fn bitcast_to_float(self) -> Expr {
        let operand: Expr = self.into();
        let ty = if operand.ty == ScalarType::U32 { ScalarType::F32 } else { ScalarType::F64 };
        Expr::unary(UnaryOp::Bitcast, operand, ty)
    }

    /// Returns 0 minus this value. For a float, that is never -0.
    fn subtract_from_zero(self) -> Expr {
        let operand: Expr = self.into();
        Expr::from_bits(0, operand.ty) - operand
    }

    fn count_trailing_zeros(self) -> Expr {
        Expr::unary(UnaryOp::CountTrailingZeros, self.into(), ScalarType::Index)
    }
}

impl Operand for Expr {}
impl Operand for Variable {}
impl Operand for Length {}

macro_rules! impl_operators {
    ($operand:ty) => {
        impl_operators!($operand: Add add, Sub sub, Mul mul, Div div, Rem rem, Shl shl, Shr shr,
            BitAnd bitand, BitOr bitor, BitXor bitxor);

        impl ops::Not for $operand {
            type Output = Expr;

            fn not(self) -> Expr {
                Expr::from(self).negate()
            }
        }
    };
    ($operand:ty: $($operator:ident $method:ident),*) => {$(
        impl<T: IntoTyped> ops::$operator<T> for $operand {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                self.apply(BinaryOp::$operator, right)
            }
        }
    )*};
}

impl_operators!(Expr);
impl_operators!(Variable);

#[cfg(test)]
mod tests {
    use super::*;

    const INTEGER: Variable = Variable { name: "integer", ty: ScalarType::I16 };
    const FLOAT: Variable = Variable { name: "float", ty: ScalarType::F32 };

    #[test]
    fn negation_inverts_integer_comparisons_but_not_float_comparisons() {
        assert_eq!(!INTEGER.le(5).or(INTEGER.equals(9)), INTEGER.gt(5).and(INTEGER.not_equals(9)));
        // `!(x > 1)` is true for NaN, and `x <= 1` is false.
        assert!(matches!((!FLOAT.gt(1.0)).kind, ExprKind::Unary(UnaryOp::Not, _)));
    }

    #[test]
    fn adding_zero_is_folded_only_for_integers() {
        assert_eq!(INTEGER + 0, INTEGER.into());
        // -0 plus 0 is +0.
        assert_ne!(FLOAT + 0.0, FLOAT.into());
    }
}
