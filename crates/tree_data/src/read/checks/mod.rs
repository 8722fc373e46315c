//! Data checks: they find data that would train without an error, but give a misleading model.

pub mod leaks;
pub mod name_hints;
pub mod rows;
pub mod text;
