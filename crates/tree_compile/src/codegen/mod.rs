//! Builds the IR of a lowered program. Every run-time algorithm is written here, once for all
//! languages.
//!
//! Each file adds methods to [`Builder`]. A helper function is defined when it is first called, so
//! a module contains only what its entry points need.

mod accumulation;
mod branch_free;
mod branches;
mod builder;
mod class_decision;
mod coercion;
mod comparison;
mod entry_points;
mod feature_keys;
mod float_bits;
mod link;
mod markers;
mod node_table;
mod tables;

use builder::Builder;

use crate::ir::Module;
use crate::lower::{Program, SelfTest};

/// Builds the module of `program`, with a `self_test` function if one is given.
pub(crate) fn build_module(program: &Program, self_test: Option<&SelfTest>) -> Module {
    let mut builder = Builder::new(program);
    let entry_points = builder.define_entry_points(self_test);
    let feature_count = program.encoding.features.len();
    let field_values =
        (0..feature_count).map(|feature| builder.build_field_value(feature)).collect();
    builder.finish(entry_points, field_values)
}
