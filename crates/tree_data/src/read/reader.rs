//! The [`Reader`] and its options.

use std::path::{Path, PathBuf};

use tree_model::{DateOrder, Decimal, MissingMarker};

use super::check::Check;
use crate::Warning;

/// Reads delimited or whitespace-separated text, svmlight and ARFF, plain or gzipped. The cargo
/// feature `parquet` adds Parquet and Arrow, and `xlsx` adds workbooks. The path `-` is standard
/// input.
///
/// ```
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("weather.csv");
/// std::fs::write(&path, "sky;wind;play\nsunny;3,5;yes\nrain;NA;no\n")?;
///
/// let data = tree_data::Reader::new(&path).dataset("play", None)?.data;
/// assert_eq!(data.features().row(0), [1.0, 3.5]);
///
/// // More rows, with the types and the categories of a model's schema.
/// std::fs::write(&path, "wind,sky\n7,SUNNY\n")?;
/// let more = tree_data::Reader::new(&path).read_features(&data.schema())?.data;
/// assert_eq!(more.row(0), [1.0, 7.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Reader {
    pub(super) paths: Vec<PathBuf>,
    pub(super) encoding: Option<String>,
    pub(super) delimiter: Option<char>,
    pub(super) skip_rows: Option<usize>,
    pub(super) skips_bad_rows: bool,
    pub(super) sheet: Option<String>,
    pub(super) first_index: Option<u8>,
    pub(super) decimal: Option<Decimal>,
    pub(super) dates: Option<DateOrder>,
    pub(super) first_year: Option<i32>,
    pub(super) keep_na: bool,
    pub(super) skipped_checks: Vec<Check>,
    /// For a file without a header; empty to number the columns.
    pub(super) names: Option<Vec<String>>,
    pub(super) max_bins: Option<usize>,
    pub(super) missing: Vec<MissingMarker>,
    pub(super) categorical: Vec<String>,
    pub(super) numeric: Vec<String>,
    pub(super) selected: Vec<String>,
    pub(super) dropped: Vec<String>,
    pub(super) optional_drops: Vec<String>,
    pub(super) weight: Option<String>,
    pub(super) group: Option<String>,
    pub(super) renamed: Vec<(String, String)>,
    pub(super) like: Option<tree_model::Schema>,
}

/// The data that was read, and the warnings about it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReadResult<T> {
    /// The data.
    pub data: T,
    /// The decisions that the reader made, such as excluding a column.
    pub warnings: Vec<Warning>,
}

impl Reader {
    /// Creates a reader of one file.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            paths: vec![path.as_ref().to_owned()],
            encoding: None,
            delimiter: None,
            skip_rows: None,
            skips_bad_rows: false,
            sheet: None,
            first_index: None,
            decimal: None,
            dates: None,
            first_year: None,
            keep_na: false,
            skipped_checks: Vec::new(),
            names: None,
            max_bins: None,
            missing: Vec::new(),
            categorical: Vec::new(),
            numeric: Vec::new(),
            selected: Vec::new(),
            dropped: Vec::new(),
            optional_drops: Vec::new(),
            weight: None,
            group: None,
            renamed: Vec::new(),
            like: None,
        }
    }

    /// Adds the rows of another file, whose columns are found by name.
    pub fn add_file(mut self, path: impl AsRef<Path>) -> Self {
        self.paths.push(path.as_ref().to_owned());
        self
    }

    /// Sets the encoding of a file that has no byte-order mark, by its WHATWG label, such as
    /// `windows-1252` or `gbk`. By default, it is detected.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// Sets the delimiter, which is otherwise detected. A space means any run of spaces and tabs.
    pub fn delimiter(mut self, delimiter: char) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// Skips `line_count` lines, and takes the next row as the header, which is otherwise detected.
    pub fn skip_rows(mut self, line_count: usize) -> Self {
        self.skip_rows = Some(line_count);
        self
    }

    /// Skips and counts each row with the wrong number of fields, and a truncated last row.
    pub fn skip_bad_rows(mut self) -> Self {
        self.skips_bad_rows = true;
        self
    }

    /// Chooses a workbook's sheet. The default is the first visible one with the required columns.
    pub fn sheet(mut self, name: impl Into<String>) -> Self {
        self.sheet = Some(name.into());
        self
    }

    /// Sets the svmlight index, 0 or 1, of the first feature of a model that was imported.
    pub fn first_index(mut self, index: u8) -> Self {
        self.first_index = Some(index);
        self
    }

    /// Turns off one check of a training set.
    pub fn skip_check(mut self, check: Check) -> Self {
        self.skipped_checks.push(check);
        self
    }

    /// Sets the decimal mark, which is otherwise the model's, or detected.
    pub fn decimal(mut self, decimal: Decimal) -> Self {
        self.decimal = Some(decimal);
        self
    }

    /// Sets how a date such as 03/04/2024 is read, which is otherwise the model's order, or
    /// detected.
    pub fn dates(mut self, order: DateOrder) -> Self {
        self.dates = Some(order);
        self
    }

    /// Reads a two-digit year as one of the 100 years that start with `year`.
    pub fn first_year(mut self, year: i32) -> Self {
        self.first_year = Some(year);
        self
    }

    /// Declares that the file has no header. Its columns are `x1`, `x2` and so on or, for a model,
    /// those of its training file if that had no header, and else its features and then its target.
    pub fn no_header(mut self) -> Self {
        self.names.get_or_insert_default();
        self
    }

    /// Names the columns of a file that has no header.
    pub fn names(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.names = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Declares that the data will only be used for training with this `max_bins`. Up to 255, a
    /// large training set is then binned as it is read, and needs a quarter of the memory.
    pub fn max_bins(mut self, max_bins: usize) -> Self {
        self.max_bins = Some(max_bins).filter(|bin_count| (2..=255).contains(bin_count));
        self
    }

    /// Adds a word or number that marks a missing value in any feature.
    pub fn missing(mut self, marker: impl Into<String>) -> Self {
        self.missing.push(MissingMarker { column: None, text: marker.into() });
        self
    }

    /// Adds a word or number that marks a missing value in one `column`, which may be the target.
    pub fn missing_in(mut self, column: impl Into<String>, marker: impl Into<String>) -> Self {
        self.missing.push(MissingMarker { column: Some(column.into()), text: marker.into() });
        self
    }

    /// Keeps a bare `NA`, and each other default marker, as a value of a text column.
    pub fn keep_na(mut self) -> Self {
        self.keep_na = true;
        self
    }

    /// Reads a column as categories, regardless of its values.
    pub fn categorical(mut self, column: impl Into<String>) -> Self {
        self.categorical.push(column.into());
        self
    }

    /// Reads a column as numbers, and keeps it even if it numbers the rows or is a clock.
    pub fn numeric(mut self, column: impl Into<String>) -> Self {
        self.numeric.push(column.into());
        self
    }

    /// Selects columns as features. If any is selected, all others are excluded.
    pub fn columns(mut self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.selected.extend(columns.into_iter().map(Into::into));
        self
    }

    /// Reads each row's weight from a column, which is then not a feature.
    pub fn weight(mut self, column: impl Into<String>) -> Self {
        self.weight = Some(column.into());
        self
    }

    /// Reads each row's group from a column, which is then not a feature.
    pub fn group(mut self, column: impl Into<String>) -> Self {
        self.group = Some(column.into());
        self
    }

    /// Gives a class another name, and keeps its index. Classes that get one name become one.
    pub fn rename_class(mut self, label: impl Into<String>, name: impl Into<String>) -> Self {
        self.renamed.push((label.into(), name.into()));
        self
    }

    /// Keeps an earlier model's features, types, markers, and class and category indices in a
    /// training set. New columns, classes and categories come after them.
    pub fn like(mut self, schema: &tree_model::Schema) -> Self {
        self.like = Some(schema.clone());
        self
    }

    /// Excludes a column from the features.
    pub fn drop_column(mut self, column: impl Into<String>) -> Self {
        self.dropped.push(column.into());
        self
    }

    /// As [`Reader::drop_column`], for a column that an earlier model dropped and that may have
    /// left the files.
    pub fn drop_if_present(mut self, column: impl Into<String>) -> Self {
        self.optional_drops.push(column.into());
        self
    }

    pub(super) fn is_enabled(&self, check: Check) -> bool {
        !self.skipped_checks.contains(&check)
    }

    pub(super) fn keeps_na(&self) -> bool {
        self.keep_na || self.like.as_ref().is_some_and(|like| like.text_format.keep_na)
    }
}

/// Returns `item` itself if it satisfies `is_name`, and otherwise its comma-separated parts.
pub(super) fn split_list(item: &str, is_name: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
    let is_list = item.contains(',') && !is_name(item);
    item.split(move |character| is_list && character == ',').map(str::trim)
}
