//! The typed intermediate representation (IR) of generated code.
//!
//! The IR is structured rather than in SSA form, so that the printed code stays readable. The
//! module `codegen` builds it, the modules `rust` and `c` print it, and `cost` estimates its size.
//!
//! Where the languages must differ, the difference is an IR operation with one meaning:
//!
//! | operation | Rust | C |
//! | --- | --- | --- |
//! | [`ExprKind::GuardedIndex`], [`Stmt::IfInBounds`] | a test that replaces the panic | no test |
//! | [`ExprKind::FpuSelect`] | the FPU where there is one | always integer instructions |
//! | [`BinaryOp::MulUnfused`] | `*` | a product behind an optimization barrier |
//! | [`ExprKind::Load`] | a byte string | an array, in `PROGMEM` on an AVR |
//! | [`Stmt::VectorAnd`] | a loop that LLVM vectorizes | GNU vector types |
//! | [`Function::output`] | an array that is returned | a pointer parameter |
//! | [`Stmt::CheckFloatOptions`] | nothing | a check for unsafe math in clang |

mod expr;
mod module;
mod operator;
mod passes;
mod stmt;
mod types;

pub(crate) use expr::{Expr, ExprKind, Operand};
pub(crate) use module::{
    ConstTable, Constant, Doc, EntryPoints, Function, Inlining, Module, Name, Parameter, TableData,
};
pub(crate) use operator::{BinaryOp, UnaryOp};
pub(crate) use stmt::{ArrayInitializer, Barrier, Block, Stmt};
pub(crate) use types::{
    Array, ArrayStorage, ConstantId, FunctionId, Length, ScalarType, TableId, Variable,
};
