//! Sources: each file format behind one interface that returns typed batches.

mod arff;
#[cfg(feature = "parquet")]
mod arrow;
pub mod batch;
mod blocks;
#[cfg(feature = "parquet")]
mod columnar;
mod csv;
mod header;
mod input_file;
mod interface;
mod open_file;
mod quotes;
pub mod svmlight;
mod text;
#[cfg(feature = "xlsx")]
mod workbook;

#[cfg(any(feature = "parquet", feature = "xlsx"))]
use interface::Opened;
pub use interface::{ColumnType, Expected, SourceColumn};
use interface::{Description, Scan, Source};
pub use open_file::OpenFile;
