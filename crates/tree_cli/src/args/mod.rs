//! Arguments that several commands share.

pub mod codegen;
pub mod options;
pub mod training;
