//! Reads files into typed columns, by the rules in `docs/data.md`.
//!
//! A `source` parses one file format into batches, and a `column_builder` accumulates each column.
//! `infer_schema` then infers the types and runs the `checks` for training, whereas `with_schema`
//! converts the columns to the types of an existing model.

mod binning;
mod caster;
mod category_mapping;
mod check;
mod checks;
mod column_builder;
mod dictionary;
mod field_error;
mod infer_schema;
mod inference;
mod labels;
mod multi_file;
mod options;
mod parse;
mod precision;
mod reader;
mod selection;
mod source;
mod subsample;
mod task;
mod temporal;
mod training_columns;
mod training_target;
mod weights_and_groups;
mod with_schema;

pub use check::Check;
pub use options::{ClassRename, Delimiter, ReadScope, ReaderOptions, ReaderUsage};
use reader::split_list;
pub use reader::{ReadResult, Reader};
