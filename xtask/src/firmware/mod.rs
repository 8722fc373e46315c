//! Builds generated code for microcontrollers, measures it, and runs it in emulators.
//!
//! `CROSS_RUSTFLAGS` holds extra rustc flags for the embedded targets, as `.ci/rust-targets` prints
//! them. `TREEC` names a built `treec` for the C example; by default, Cargo builds one.

pub mod bench;
mod boards;
pub mod budget_bench;
mod budgets;
mod build;
mod emlearn;
mod emulator;
mod examples;
pub mod fit_size_model;
mod fixtures;
mod footprint;
mod least_squares;
mod linked_size;
mod matrix;
pub mod size_samples;

use anyhow::Result;

pub fn check() -> Result<()> {
    examples::check()?;
    matrix::check()?;
    budgets::check()
}
