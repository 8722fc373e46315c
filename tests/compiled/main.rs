//! Builds and runs generated Rust and C, and compares them and batch prediction with the
//! interpreter.

mod batches;
mod boundary_rows;
mod ensembles;
mod exactness;
mod extreme_models;
mod fixtures;
mod freestanding;
mod harness;
mod imports;
mod input_errors;
mod inputs;
mod markers;
mod model_generator;
mod names;
mod optimized;
mod passes;
mod wide;
