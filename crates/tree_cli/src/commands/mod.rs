//! One module for each subcommand, and for the parts of the larger ones.

pub mod compile;
mod compress;
pub mod eval;
pub mod explain;
pub mod exporter;
pub mod import;
mod input_rounding;
pub mod predict;
mod prediction_csv;
pub mod prune;
pub mod quantize;
pub mod report;
pub mod show;
pub mod train;
pub mod tune;
pub mod verify;
