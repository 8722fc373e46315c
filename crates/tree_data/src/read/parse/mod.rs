//! Parsers of one field's text, shared by every source.

pub mod dates;
pub mod default_markers;
pub mod markers;
pub mod number_format;
pub mod simd_float;
