//! The interface that every file format implements.

use tree_model::{Decimal, Schema, TemporalType};

use super::batch::{Batch, Request};
use crate::read::parse::number_format::NumberFormat;
use crate::{Error, Warning};

/// What a source knows of a column's values before they are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnType {
    /// Numbers, as far as the source declares or its first rows show.
    Number,
    /// Text of a format that has no types, which may still hold dates or misspelled numbers.
    UntypedText,
    /// Strings, categories or booleans, by the source's own types.
    Text,
    /// Dates or times by the source's own types. As numbers, they are seconds.
    #[cfg_attr(not(any(feature = "parquet", feature = "xlsx")), expect(dead_code))]
    Temporal(TemporalType),
    /// A list or a struct.
    Nested,
}

#[derive(Clone)]
pub struct SourceColumn {
    /// Empty if the file gives none.
    pub name: String,
    pub column_type: ColumnType,
    /// The numbers in the first rows, which guide type inference. It may be empty.
    pub sample: Vec<f64>,
    /// Whether it is the index of a `DataFrame`, or has values and no name.
    pub is_index: bool,
}

impl SourceColumn {
    pub fn new(name: impl Into<String>, column_type: ColumnType) -> Self {
        Self { name: name.into(), column_type, sample: Vec::new(), is_index: false }
    }
}

/// What is known of a source once it is open.
pub struct Description {
    pub columns: Vec<SourceColumn>,
    pub number_format: NumberFormat,
    /// The decimal mark that a model stores; `None` if no number shows one.
    pub decimal: Option<Decimal>,
    /// Whether the column names are not from the file.
    pub is_headerless: bool,
    pub is_sparse: bool,
    pub is_svmlight: bool,
    /// For svmlight, the index of the first feature.
    pub first_index: Option<u8>,
    pub warnings: Vec<Warning>,
}

impl Description {
    pub fn new(columns: Vec<SourceColumn>) -> Self {
        Self {
            columns,
            number_format: NumberFormat::DEFAULT,
            decimal: None,
            is_headerless: false,
            is_sparse: false,
            is_svmlight: false,
            first_index: None,
            warnings: Vec::new(),
        }
    }
}

/// The rows of an open file, which can be scanned more than once unless it is a stream.
pub trait Source: Send + Sync {
    fn scan<'a>(&'a self, request: &'a Request) -> Result<Box<dyn Scan + 'a>, Error>;
}

/// One pass over a source.
pub trait Scan {
    /// Returns the next few megabytes of rows, in order; `None` after the last.
    fn next_batches(&mut self) -> Result<Option<Vec<Batch>>, Error>;

    /// Returns the line of `row`, which counts from the start of the last batches; `None` if the
    /// format has no lines.
    fn find_line(&self, _row: usize) -> Option<usize> {
        None
    }
}

/// What the caller will request, which guides detection.
#[derive(Clone, Copy, Default)]
pub struct Expected<'a> {
    /// The columns that the header must have.
    pub names: &'a [&'a str],
    /// The model that the file is read for; `names` starts with its features.
    pub schema: Option<&'a Schema>,
    /// Whether there is only one scan, so that a pipe need not be held in memory.
    pub is_stream: bool,
}

/// The result of opening a file.
pub type Opened = (Description, Box<dyn Source>);
