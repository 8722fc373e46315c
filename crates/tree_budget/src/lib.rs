//! Finds the most accurate model whose generated code fits a microcontroller's flash.
//!
//! ```
//! # use tree_data::{Dataset, Labels, Table};
//! # let x = ndarray::Array2::from_shape_fn((600, 2), |(row, column)| {
//! #     (row * (37 + column * 16) % 101) as f32
//! # });
//! # let y = x.rows().into_iter().map(|row| row[0] + row[1] > 100.0);
//! # let data = Dataset::new(Table::from_array(x.view())?, "y", Labels::classes(y))?;
//! use tree_budget::{Budget, Cpu};
//!
//! let model = Budget::new(Cpu::CortexM0).flash(1024).train(&tree_train::Cart::new(), &data)?;
//! let frontier = model.training().and_then(|training| training.frontier.as_ref());
//! assert!(frontier.is_some_and(|frontier| frontier.bytes <= 1024));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A search starts from several initial models that are too large. [`Budget::train`] fits them to the
//! labels, and [`Budget::compress`] derives them from an existing model by knowledge distillation. Each
//! is then compressed through a decreasing schedule of size limits, in one of two ways:
//!
//! - Tree alternating optimization (TAO) with a size penalty prunes splits and refits the others.
//! - Truncation applies cost-complexity pruning to a tree, or drops the last trees of an ensemble.
//!
//! The compiler's size model measures each result, and cross-validation selects one.

mod budget;
mod compress;
mod compression_path;
mod distillation;
mod error;
mod frontier;
mod initial_models;
mod monotonic;
mod options;
mod progress;
mod search;
mod split_rules;
mod synthetic_rows;
mod tao;
mod train;
mod truncation;

pub use budget::Budget;
pub use compress::CompressionResult;
pub use error::{Error, Infeasibility};
pub use options::{BudgetOptions, ByteSize, TargetCpu, TargetScore};
pub use tree_compile::Cpu;
