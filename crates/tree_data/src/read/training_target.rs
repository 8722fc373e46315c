//! The target column of a training set, between reading and its conversion to labels.

use tree_model::MissingMarker;

use super::category_mapping::Categories;
use super::checks::text::check_mixed_numeric;
use super::column_builder::{ColumnBuilder, Storage};
use super::field_error::FieldError;
use super::inference::TargetInference;
use super::multi_file::Files;
use super::parse::markers::Markers;
use super::source::ColumnType;
use super::training_columns::{Content, MarkerPolicy};
use super::{Check, Reader, labels};
use crate::{ColumnData, Error, Labels, Warning};

pub struct TrainingTarget<'a> {
    pub name: &'a str,
    /// Numbers are `ColumnData::F64`.
    pub content: Content,
    is_categorical: bool,
    /// Whether text was chosen by inference from a format without types, and so may be misspelled
    /// numbers.
    is_text_inferred: bool,
    /// Whether a bare `NA` was read as missing, though it may have been meant as a class.
    has_dropped_na: bool,
}

impl<'a> TrainingTarget<'a> {
    pub fn new(
        builder: ColumnBuilder<'a>,
        inference: &TargetInference,
        is_categorical: bool,
        row_count: usize,
        reader: &Reader,
    ) -> Result<Self, FieldError> {
        let name = builder.name;
        let mut has_dropped_na = false;
        let content = match builder.storage {
            Storage::Text(dictionary) => {
                let known = reader
                    .like
                    .as_ref()
                    .and_then(|like| like.target.classes.as_deref())
                    .unwrap_or_default();
                let has_bare_na =
                    dictionary.entries().any(|entry| entry.is_bare_marker && entry.text == "NA");
                let policy = MarkerPolicy {
                    markers: builder.markers,
                    keeps_all: reader.keeps_na(),
                    known,
                    is_categorical,
                };
                let text = policy.resolve(dictionary);
                has_dropped_na = has_bare_na && !text.values.iter().any(|class| class == "NA");
                Content::Text(text)
            }
            storage => {
                Content::Numbers(ColumnData::F64(labels::make_numbers(storage, name, row_count)?))
            }
        };
        let is_text_inferred =
            inference.task.is_none() && inference.column.column_type != ColumnType::Text;
        Ok(Self { name, content, is_categorical, is_text_inferred, has_dropped_na })
    }

    /// Also returns the markers that turned out to apply to the target.
    pub fn into_labels(
        self,
        reader: &Reader,
        files: &Files,
        markers: &Markers,
        warnings: &mut Vec<Warning>,
    ) -> Result<(Labels, Vec<MissingMarker>), Error> {
        let name = self.name;
        let format = files.number_format();
        let mut text = match self.content {
            Content::Text(text) => text,
            Content::Numbers(ColumnData::F64(mut values)) if reader.renamed.is_empty() => {
                let target_markers =
                    labels::remove_outlying_markers(&mut values, name, markers, warnings);
                return Ok((Labels::Regression(values), target_markers));
            }
            Content::Numbers(_) => {
                return Err(Error::NoClassesToRename);
            }
        };
        // A word that marks missing values cannot be a class among numbers.
        let words = markers.for_numeric_target(name);
        if labels::parse_all(text.values.iter().filter(|value| !words.contains(value)), format)
            .is_some()
        {
            text = text.map_values(|value| (!words.contains(value)).then(|| value.clone()));
            text = labels::normalize_integers(text, format, self.is_categorical);
        } else if self.is_text_inferred && reader.is_enabled(Check::Numbers) {
            check_mixed_numeric(&text, name, format)
                .map_err(|error| files.locate(error.suggest_classification()))?;
        }
        if !self.is_categorical && reader.renamed.is_empty() {
            labels::check_trailing_periods(&text, name).map_err(|error| files.locate(error))?;
        }
        if self.has_dropped_na {
            warnings.push(Warning::NaInTarget { target: name.to_owned() });
        }
        if let Some(class) =
            text.values.iter().find(|class| markers.for_feature(name).contains(class))
        {
            warnings.push(Warning::MarkerIsClass { target: name.to_owned(), class: class.clone() });
        }
        Ok((
            labels::order_classes(Categories::new(text, name, warnings), reader, format)?,
            Vec::new(),
        ))
    }
}
