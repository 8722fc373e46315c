//! Typed columns for training and prediction. They can be constructed directly, copied from
//! `ndarray` views, or read from files with [`Reader`].
//!
//! ```
//! use tree_data::{Column, Dataset, Labels, Table};
//!
//! let features = Table::new(vec![
//!     Column::f32("mass_g", vec![3750.0, f32::NAN, 5200.0]),
//!     Column::categories("island", [Some("Dream"), None, Some("Biscoe")]),
//! ])?;
//! let data = Dataset::new(features, "species", Labels::classes(["Adelie", "Adelie", "Gentoo"]))?;
//! assert_eq!(data.features().row(2), [5200.0, 0.0]);
//! # Ok::<(), tree_data::Error>(())
//! ```

mod array;
#[doc(hidden)]
pub mod bins;
mod category_encoding;
mod column;
mod dataset;
mod error;
mod labels;
mod limits;
mod message;
#[cfg(feature = "files")]
mod read;
mod sparse;
mod table;
mod warning;

pub use array::Element;
pub use category_encoding::MISSING;
#[doc(hidden)]
pub use column::Bins;
pub use column::{Column, ColumnData};
pub use dataset::Dataset;
pub use error::{DatasetError, Error, FieldErrorKind, FileErrorKind, InvalidField};
pub use labels::{Labels, NumericLabel};
pub use ndarray;
#[cfg(feature = "files")]
pub use read::{
    Check, ClassRename, Delimiter, ReadResult, ReadScope, Reader, ReaderOptions, ReaderUsage,
};
pub use sparse::{Sparse, SparseF64};
pub use table::Table;
pub use tree_model::{DateOrder, Decimal, Task};
pub use warning::{ExclusionReason, SkippedRowKind, TaskReason, Warning};
