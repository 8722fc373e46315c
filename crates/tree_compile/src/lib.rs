//! Compiles a model to Rust or C that returns the interpreter's results, bit for bit.
//!
//! In a build script:
//!
//! ```no_run
//! tree_compile::build("models/penguins.json")?;
//! # Ok::<(), tree_compile::Error>(())
//! ```
//!
//! and in the crate:
//!
//! ```text
//! mod penguins {
//!     include!(concat!(env!("OUT_DIR"), "/penguins.rs"));
//! }
//! ```
//!
//! [`Compiler`] has the options.

// A model passes through `lower`, then `codegen`, which builds the `ir`, and then `rust`, `c` or
// `cost`.
mod byte_size;
#[cfg(feature = "files")]
mod c;
mod codegen;
mod comments;
mod compiler;
mod cost;
mod cpu;
mod error;
mod hash;
mod identifiers;
mod ir;
mod language;
mod layout;
mod layout_selection;
mod literals;
mod lower;
mod rust;
#[cfg(feature = "files")]
mod source_output;
#[cfg(feature = "files")]
#[doc(hidden)]
pub mod verify;
mod warning;

pub use byte_size::parse_size;
pub use compiler::Compiler;
pub use cost::Cost;
#[doc(hidden)]
pub use cost::SizeFeature;
pub use cpu::Cpu;
pub use error::{DoubleUse, Error};
pub use language::Language;
pub use layout::Layout;
#[cfg(feature = "files")]
pub use source_output::build;
pub use tree_model::InputType;
pub use warning::Warning;
