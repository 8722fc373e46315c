//! The invariants that every [`Model`](crate::Model) satisfies, so that its users need no checks.

mod invalid_model;
mod schema;
mod trees;

pub use invalid_model::InvalidModel;
pub(crate) use schema::{check_input, check_schema};
pub(crate) use trees::{check_ensemble, check_tree};
