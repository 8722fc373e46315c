//! Grid search and random search over hyperparameters.

mod evaluate;
mod grid;
mod result;
mod tree_reuse;

pub use grid::Grid;
pub use result::{SearchResult, Trial};
