//! Vectorized batch prediction, bit-identical to the interpreter.
//!
//! A [`PreparedModel`] processes the rows of a [`RowSource`] in blocks:
//!
//! 1. `feature_keys` maps each feature value to an order-preserving `i32` key.
//! 2. `byte_columns` reduces the keys to one byte per row, so that a vector holds more rows.
//! 3. `simd_subtree` evaluates every split near the root of a tree for a whole vector of rows. For a
//!    small tree, that is the entire tree.
//! 4. `traversal` follows the remaining nodes without branches, for several interleaved rows.
//! 5. `leaf_sums` adds the leaf values in tree order, and `outputs` applies the link function.
//!
//! If a row visits few of its features, steps 1 to 3 are skipped, and the traversal reads the feature
//! values directly (`float_traversal`).

mod array_source;
mod byte_columns;
mod feature_keys;
mod float_traversal;
mod leaf_sums;
mod outputs;
mod predict_blocks;
mod prepared_model;
mod prepared_tree;
mod rank_search;
mod row_source;
mod simd_subtree;
mod table_source;
mod tile;
mod traversal;

pub(crate) use array_source::ArraySource;
pub(crate) use outputs::Outputs;
pub(crate) use predict_blocks::predict_batch;
pub(crate) use prepared_model::{PreparedModel, estimate_path_length};
pub(crate) use row_source::RowSource;
pub(crate) use table_source::{TableSource, find_indices};
