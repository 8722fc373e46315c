//! The reader's options as data, for front ends that take them as text and record them in a model.

use tree_config::{Constraint, Expected, OptionValue, Options, Overrides, declare_options};
use tree_model::{DateOrder, Decimal, MissingMarker, Task};

use super::check::Check;
use super::reader::Reader;

/// The least that a command must read for an option to have an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReadScope {
    /// The features of an existing model.
    Features,
    /// Also the labels and weights.
    Labels,
    /// A training set, whose columns and types are inferred.
    Training,
}

/// Where one of the [`ReaderOptions`] applies.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReaderUsage {
    /// The commands that take it.
    pub scope: ReadScope,
    /// Whether a model records it, because it describes the data and not one file.
    pub is_recorded: bool,
}

const fn recorded(scope: ReadScope) -> ReaderUsage {
    ReaderUsage { scope, is_recorded: true }
}

const PER_FILE: ReaderUsage = ReaderUsage { scope: ReadScope::Features, is_recorded: false };

declare_options! {
    /// The options of a [`Reader`], which [`Reader::with_options`] applies.
    pub struct ReaderOptions: ReaderUsage;

    group "Reading" {
        /// Another text or number that means missing, such as -200, in every feature or in one
        /// column
        missing: Vec<MissingMarker> {
            value_name: "[COLUMN=]TEXT",
            merge: Append,
            has_none_value: true,
            usage: recorded(ReadScope::Features),
        }
        /// Read an unquoted NA, NULL or ? as a value in a text column
        keep_na: bool {
            usage: recorded(ReadScope::Features),
        }
        /// The decimal mark
        decimal: Option<Decimal> {
            value_name: "MARK",
            default: "the model's, or detected",
            usage: PER_FILE,
        }
        /// The text encoding, such as windows-1252 or gbk
        encoding: Option<String> {
            value_name: "NAME",
            default: "detected",
            usage: PER_FILE,
        }
        /// The field order of ambiguous dates, such as 03/04/24
        dates: Option<DateOrder> {
            value_name: "ORDER",
            default: "the model's, or detected",
            usage: PER_FILE,
        }
        /// The first of the 100 years that a two-digit year can mean
        first_year: Option<i32> {
            value_name: "YEAR",
            valid: Constraint::new("a year in [1000, 9900]", |year| (1000..=9900).contains(year)),
            usage: PER_FILE,
        }
        /// The field delimiter: one character, tab, or space for any run of spaces and tabs
        delimiter: Option<Delimiter> {
            value_name: "CHAR",
            default: "detected",
            usage: PER_FILE,
        }
        /// The number of lines above the header
        skip_rows: Option<usize> {
            value_name: "N",
            default: "detected",
            usage: PER_FILE,
        }
        /// Skip and count rows with the wrong number of fields, and a truncated last row
        skip_bad_rows: bool {
            usage: PER_FILE,
        }
        /// The sheet of a workbook
        sheet: Option<String> {
            value_name: "NAME",
            default: "the first that has the required columns",
            has_none_value: true,
            usage: PER_FILE,
        }
        /// The svmlight index, 0 or 1, of an imported model's first feature
        first_index: Option<u8> {
            value_name: "N",
            default: "detected",
            valid: Constraint::new("0 or 1", |&index| index <= 1),
            usage: PER_FILE,
        }
        /// The file has no header; its columns are named x1, x2 and so on
        no_header: bool {
            usage: recorded(ReadScope::Features),
        }
        /// The column names of a file that has no header
        names: Option<String> {
            value_name: "A,B",
            usage: recorded(ReadScope::Features),
        }
    }

    group "Labels" {
        /// Rename a class
        rename_class: Vec<ClassRename> {
            value_name: "OLD=NEW",
            merge: Append,
            usage: recorded(ReadScope::Labels),
        }
        /// The column of sample weights
        weight: Option<String> {
            value_name: "COLUMN",
            usage: recorded(ReadScope::Labels),
        }
    }

    group "Columns" {
        /// The kind of prediction
        task: Option<Task> {
            value_name: "TASK",
            default: "classification for text, or for up to 20 distinct integers",
            usage: ReaderUsage { scope: ReadScope::Training, is_recorded: false },
        }
        /// Use only these features
        columns: Vec<String> {
            value_name: "A,B",
            usage: recorded(ReadScope::Training),
        }
        /// Exclude these columns
        drop: Vec<String> {
            value_name: "A,B",
            merge: Append,
            has_none_value: true,
            usage: recorded(ReadScope::Training),
        }
        /// Read these columns as categories, even if they hold numbers
        categorical: Vec<String> {
            value_name: "A,B",
            merge: Append,
            has_none_value: true,
            usage: recorded(ReadScope::Training),
        }
        /// Read these columns as numeric features, even if they look like a row ID or a clock
        numeric: Vec<String> {
            value_name: "A,B",
            merge: Append,
            has_none_value: true,
            usage: recorded(ReadScope::Training),
        }
        /// Disable these checks of the data
        skip_check: Vec<Check> {
            value_name: "A,B",
            merge: Append,
            usage: recorded(ReadScope::Training),
        }
    }
}

impl ReaderOptions {
    /// Returns the options for retraining: those that an `earlier` model recorded, with
    /// `overrides`. Apply them with [`Reader::with_inherited_options`].
    pub fn inherit(earlier: &Self, overrides: &Overrides<Self>) -> Self {
        let mut earlier = earlier.clone();
        // The earlier model's schema has its markers, and `Reader::like` applies them.
        earlier.missing.clear();
        if !overrides.values.columns.is_empty() {
            earlier.drop.clear();
        }
        overrides.apply_to(&earlier)
    }

    /// Returns the `name=value` entries for a model's record.
    pub fn to_model_record(&self) -> Vec<String> {
        self.filter(|spec| spec.usage.is_recorded).to_record()
    }
}

impl Reader {
    /// Applies each of `options`, except `task`, which is an argument of [`Reader::dataset`].
    ///
    /// # Errors
    /// If a value is out of range.
    pub fn with_options(
        self,
        options: &ReaderOptions,
    ) -> Result<Self, tree_model::InvalidParameter> {
        self.with_inherited_options(options, options)
    }

    /// As [`Reader::with_options`], where only the options in `given` are the user's own. The files
    /// may lack a column that is dropped only because an earlier model dropped it.
    ///
    /// # Errors
    /// If a value is out of range.
    pub fn with_inherited_options(
        self,
        options: &ReaderOptions,
        given: &ReaderOptions,
    ) -> Result<Self, tree_model::InvalidParameter> {
        options.check_ranges()?;
        let mut reader = self
            .apply(options.keep_na.then_some(()), |reader, ()| reader.keep_na())
            .apply(options.decimal, Self::decimal)
            .apply(&options.encoding, Self::encoding)
            .apply(options.dates, Self::dates)
            .apply(options.first_year, Self::first_year)
            .apply(options.delimiter, |reader, delimiter| reader.delimiter(delimiter.0))
            .apply(options.skip_rows, Self::skip_rows)
            .apply(options.skip_bad_rows.then_some(()), |reader, ()| reader.skip_bad_rows())
            .apply(&options.sheet, Self::sheet)
            .apply(options.first_index, Self::first_index)
            .apply(options.no_header.then_some(()), |reader, ()| reader.no_header())
            .apply(&options.names, |reader, names| reader.names(names.split(',').map(str::trim)))
            .apply(&options.rename_class, |reader, it| reader.rename_class(&it.label, &it.name))
            .apply(&options.weight, Self::weight)
            .columns(&options.columns)
            .apply(&options.categorical, Self::categorical)
            .apply(&options.numeric, Self::numeric)
            .apply(options.skip_check.iter().copied(), Self::skip_check);
        for marker in &options.missing {
            reader = match &marker.column {
                Some(column) => reader.missing_in(column, &marker.text),
                None => reader.missing(&marker.text),
            };
        }
        for column in &options.drop {
            reader = if given.drop.contains(column) {
                reader.drop_column(column)
            } else {
                reader.drop_if_present(column)
            };
        }
        Ok(reader)
    }

    fn apply<T>(self, values: impl IntoIterator<Item = T>, set: impl Fn(Self, T) -> Self) -> Self {
        values.into_iter().fold(self, set)
    }
}

tree_config::impl_keyword_values!(Check);

/// The character between fields. A space represents any run of spaces and tabs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delimiter(pub char);

impl OptionValue for Delimiter {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        match text {
            "tab" | "\\t" => Ok(Self('\t')),
            "space" => Ok(Self(' ')),
            _ => text.parse().map(Self).map_err(|_| "one character, tab or space".into()),
        }
    }

    fn to_text(&self) -> String {
        self.0.to_string()
    }
}

/// A new name for a class, with the text form `OLD=NEW`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassRename {
    /// The label in the data.
    pub label: String,
    /// The name in the model.
    pub name: String,
}

impl OptionValue for ClassRename {
    /// Prefers an `=` that is not part of a comparison, since labels such as `<=50K` contain one.
    fn parse_text(text: &str) -> Result<Self, Expected> {
        let pairs = text.rmatch_indices('=').map(|(index, _)| (&text[..index], &text[index + 1..]));
        let (label, name) = pairs
            .filter(|(_, name)| !name.is_empty())
            .min_by_key(|(label, _)| label.ends_with(['<', '>', '!']))
            .ok_or("OLD=NEW")?;
        Ok(Self { label: label.trim().into(), name: name.trim().into() })
    }

    fn to_text(&self) -> String {
        format!("{}={}", self.label, self.name)
    }
}
