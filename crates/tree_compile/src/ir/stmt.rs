//! Statements, and the methods that append them to a block.

use super::expr::{Expr, IntoTyped, Operand};
use super::operator::BinaryOp;
use super::types::{Array, Length, ScalarType, TableId, Variable};

/// What an optimizer may assume about the value of a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Barrier {
    None,
    /// The float is rounded to its type, and is not reassociated with later operations.
    Rounding,
    /// The value is unknown at compile time.
    Opaque,
}

#[derive(Debug)]
pub(crate) enum ArrayInitializer {
    /// Each element is written before it is read. Safe Rust still has to zero the array.
    Uninitialized,
    Elements(Vec<Expr>),
    Repeat(Expr),
    /// The output of a call.
    Call(Expr),
}

#[derive(Debug)]
pub(crate) enum Stmt {
    Let {
        variable: Variable,
        value: Expr,
        barrier: Barrier,
    },
    /// Declares `variable` as the value of the case that equals `scrutinee`, or else as `default`.
    LetMatch {
        variable: Variable,
        scrutinee: Expr,
        cases: Vec<(u32, Expr)>,
        default: Expr,
    },
    LetArray {
        array: Array,
        initializer: ArrayInitializer,
    },
    /// Writes a variable or an array element. With an `operator`, it is a compound assignment.
    Assign {
        target: Expr,
        operator: Option<BinaryOp>,
        value: Expr,
    },
    If {
        condition: Expr,
        then_block: Block,
        else_block: Block,
    },
    /// Runs `body`. `index` is less than `length`, although the optimizer cannot prove that.
    IfInBounds {
        index: Variable,
        length: Length,
        body: Block,
    },
    /// Runs `body` for each `counter` from 0 to `end`, exclusive.
    For {
        counter: Variable,
        end: Expr,
        body: Block,
    },
    While {
        condition: Expr,
        body: Block,
    },
    /// Repeats until a `Return`.
    Loop(Block),
    /// Limits the scope of locals.
    Scope(Block),
    /// A call of a function that has no result.
    Call(Expr),
    Return(Expr),
    /// ANDs each element of `target` with the same column of a row of an aligned table.
    VectorAnd {
        target: Array,
        table: TableId,
        row: Expr,
    },
    /// Fails the build if the compiler may reorder floating-point operations.
    CheckFloatOptions,
}

#[derive(Debug, Default)]
pub(crate) struct Block {
    pub statements: Vec<Stmt>,
}

impl Block {
    /// Returns the block that `build` fills.
    pub fn build(build: impl FnOnce(&mut Self)) -> Self {
        let mut block = Self::default();
        build(&mut block);
        block
    }

    /// Returns a block that only returns `value`.
    pub fn from_result(value: impl Operand) -> Self {
        Self { statements: vec![Stmt::Return(value.into())] }
    }

    pub fn push(&mut self, statement: Stmt) {
        self.statements.push(statement);
    }

    pub fn declare(&mut self, name: &'static str, value: impl Operand) -> Variable {
        self.declare_with_barrier(name, value, Barrier::None)
    }

    pub fn declare_with_barrier(
        &mut self,
        name: &'static str,
        value: impl Operand,
        barrier: Barrier,
    ) -> Variable {
        let value: Expr = value.into();
        let variable = Variable::new(name, value.ty);
        self.push(Stmt::Let { variable, value, barrier });
        variable
    }

    pub fn declare_array(&mut self, array: Array, initializer: ArrayInitializer) -> Array {
        self.push(Stmt::LetArray { array, initializer });
        array
    }

    pub fn assign(&mut self, target: impl Operand, value: impl IntoTyped) {
        self.push_assignment(target.into(), None, value);
    }

    /// Appends `target = target operator value`.
    pub fn update(&mut self, target: impl Operand, operator: BinaryOp, value: impl IntoTyped) {
        self.push_assignment(target.into(), Some(operator), value);
    }

    fn push_assignment(&mut self, target: Expr, operator: Option<BinaryOp>, value: impl IntoTyped) {
        let value = value.into_typed(target.ty);
        debug_assert_eq!(target.ty, value.ty, "{target:?} = {value:?}");
        self.push(Stmt::Assign { target, operator, value });
    }

    pub fn push_return(&mut self, value: impl Operand) {
        self.push(Stmt::Return(value.into()));
    }

    pub fn push_if(&mut self, condition: impl Operand, build_body: impl FnOnce(&mut Self)) {
        let then_block = Self::build(build_body);
        self.push(Stmt::If {
            condition: condition.into(),
            then_block,
            else_block: Self::default(),
        });
    }

    pub fn push_while(&mut self, condition: Expr, build_body: impl FnOnce(&mut Self)) {
        self.push(Stmt::While { condition, body: Self::build(build_body) });
    }

    /// Appends a loop over the indices below `end`. `build_body` receives the counter.
    pub fn push_for(
        &mut self,
        counter_name: &'static str,
        end: impl Operand,
        build_body: impl FnOnce(&mut Self, Variable),
    ) {
        let counter = Variable::new(counter_name, ScalarType::Index);
        let body = Self::build(|body| build_body(body, counter));
        self.push(Stmt::For { counter, end: end.into(), body });
    }

    /// Appends `array[index] += value`, for an `index` that the optimizer cannot prove to be in
    /// bounds.
    pub fn add_guarded(&mut self, array: Array, index: Variable, value: Expr) {
        let body = Self::build(|body| body.update(array.at(index), BinaryOp::Add, value));
        self.push(Stmt::IfInBounds { index, length: array.length, body });
    }
}
