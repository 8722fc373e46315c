//! Lowers a model to the data structures that generated code uses.
//!
//! This stage makes every decision that depends on the model: which splits remain, how each is
//! compared, how trees are outlined or packed, and where an ensemble may exit early. The module
//! `codegen` then builds the code that evaluates the result.

mod accumulation;
mod bitstream;
#[cfg(feature = "files")]
mod boundary_rows;
mod branch_free;
mod comparison;
mod condition;
mod dag;
mod early_exit;
mod feature_keys;
mod input_encoding;
mod intern;
mod markers;
mod node_table;
mod outlining;
mod output;
mod packed_array;
mod program;
mod quickscorer;
mod range_analysis;
mod test_vectors;

pub(crate) use accumulation::{Accumulation, AccumulationStrategy, TreeAccumulation};
pub(crate) use bitstream::FieldWidths;
#[cfg(feature = "files")]
pub(crate) use boundary_rows::{Probe, visit_probes};
pub(crate) use branch_free::{BranchFreeLayout, INTERLEAVE_WIDTH, LeafLookup, TraversalTables};
pub(crate) use comparison::{Comparison, FloatStrategy, ThresholdTest};
pub(crate) use condition::{CategorySet, Condition};
pub(crate) use dag::DagNode;
pub(crate) use early_exit::{EarlyExit, TreeGroup};
pub(crate) use feature_keys::{FeatureKey, KEY_BIAS, KeyEncoding};
pub(crate) use input_encoding::{Coercion, InputEncoding};
pub(crate) use markers::{BitRange, MarkerSet};
pub(crate) use node_table::{CategorySetTable, MissingTest, NodeEncoding, NodeTable};
pub(crate) use outlining::Outlining;
pub(crate) use output::{LeafEncoding, Output, OutputCode};
pub(crate) use packed_array::{Addressing, Matrix, PackedArray};
pub(crate) use program::{Program, ProgramBody, Scope};
pub(crate) use quickscorer::QuickScorerTables;
pub(crate) use test_vectors::SelfTest;
