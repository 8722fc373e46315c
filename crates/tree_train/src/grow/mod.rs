//! Tree growth.
//!
//! [`Grower`] is the only growth loop. It drives a [`Splitter`], which holds the rows of the
//! pending nodes and finds and applies their splits. Two splitters are here, and share the rules of
//! CART (Breiman et al. 1984): one on presorted columns for single trees, and one on row-indexed
//! columns for forests and for the top of a tree on very large data. Boosting has a third.

mod cart;
mod classification_node;
mod forest_tree;
mod grower;
mod learner;
mod low_memory;
mod node_context;
mod node_evaluator;
mod presorted_splitter;
mod regression_node;
mod row_indexed_splitter;
mod training_tree;

pub(crate) use forest_tree::{Bag, ForestGrower};
pub(crate) use grower::{Grower, ScoredSplit, Splitter};
pub(crate) use learner::{EncodedColumns, FittedTree, TreeLearner};
pub(crate) use node_context::NodeContext;
pub(crate) use training_tree::TrainingTree;
