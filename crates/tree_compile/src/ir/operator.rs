//! The IR's operators, and the rule by which both printers parenthesize them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    /// Logical negation of a `Bool`, or the bitwise complement of an integer.
    Not,
    /// The number of trailing zero bits, as an `Index`. The operand must not be 0.
    CountTrailingZeros,
    /// A numeric conversion. Between integer types, it sign-extends or truncates.
    Convert,
    /// Reinterprets a float as the unsigned integer of its width, or the reverse.
    Bitcast,
}

/// Both operands have the same type, except in a shift. Unsigned arithmetic wraps, and signed
/// arithmetic must not overflow. A shift count must be less than the width of the left operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// A floating-point product that is rounded on its own, and never fused with an addition.
    MulUnfused,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    /// Short-circuit conjunction.
    And,
    /// Short-circuit disjunction.
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        self.invert_comparison().is_some()
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::BitAnd | Self::BitOr | Self::BitXor)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }

    fn is_additive(self) -> bool {
        matches!(self, Self::Add | Self::Sub)
    }

    fn is_multiplicative(self) -> bool {
        matches!(self, Self::Mul | Self::MulUnfused | Self::Div | Self::Rem)
    }

    /// Returns the comparison that gives the opposite result for integers.
    pub fn invert_comparison(self) -> Option<Self> {
        Some(match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
            _ => return None,
        })
    }

    /// Whether an operand with the operator `inner` is printed in parentheses. They are omitted
    /// only where Rust and C agree on the precedence, and no linter asks for them.
    pub fn needs_parentheses(self, inner: Self, is_left_operand: bool) -> bool {
        let is_chain = is_left_operand && inner == self && !self.is_comparison();
        let binds_tighter = if self.is_logical() {
            inner.is_comparison()
        } else if self.is_comparison() {
            inner.is_additive() || inner.is_multiplicative()
        } else {
            self.is_additive() && inner.is_multiplicative()
        };
        !is_chain && !binds_tighter
    }
}
