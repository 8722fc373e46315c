//! Converts a file's columns to the types and the category codes of a model.

use rayon::prelude::*;
use tree_model::{Feature, Precision, Schema, TextFormat, ValueCoercion};

use super::category_mapping::Matcher;
use super::column_builder::{ColumnBuilder, Storage, TableBuilder};
use super::dictionary::{Dictionary, Entry};
use super::field_error::FieldError;

use super::Reader;
use super::parse::markers::Markers;
use super::parse::number_format::NumberFormat;
use super::source::batch::{SkippedRows, SparseEntries, ValueType};
use super::source::{ColumnType, OpenFile};
use super::temporal::TemporalParser;
use crate::table::{ColumnMetadata, TableMetadata};
use crate::{
    Column, ColumnData, Error, FieldErrorKind, MISSING, Sparse, SparseF64, Table, Warning,
    category_encoding,
};

/// The maximum number of unseen categories that are recorded for one feature's warning.
const MAX_UNSEEN_NAMES: usize = 1000;

pub fn get_feature_names(schema: &Schema) -> Vec<&str> {
    schema.features.iter().map(|feature| feature.name.as_str()).collect()
}

pub fn is_temporal(file: &OpenFile, index: usize) -> bool {
    matches!(file.description.columns[index].column_type, ColumnType::Temporal(_))
}

/// The state of one feature that persists from batch to batch.
#[derive(Default)]
struct FeatureState<'a> {
    temporal_parser: Option<Box<TemporalParser<'a>>>,
    unseen_names: Vec<String>,
    unseen_row_count: usize,
}

/// What is the same for every column of one cast.
struct CastContext {
    row_count: usize,
    /// The value of a row that has no entry in a sparse column.
    absent: f64,
    keep_na: bool,
    format: NumberFormat,
}

pub struct SchemaCaster<'a> {
    schema: &'a Schema,
    markers: &'a Markers,
    keep_na: bool,
    states: Vec<FeatureState<'a>>,
    row_count: usize,
    skipped: SkippedRows,
}

impl<'a> SchemaCaster<'a> {
    pub fn new(reader: &Reader, schema: &'a Schema, markers: &'a Markers) -> Self {
        let make_state = |feature: &'a Feature| {
            let make_parser = |time| {
                Box::new(TemporalParser::new(
                    &feature.name,
                    reader,
                    Some(time),
                    feature.date_format,
                ))
            };
            FeatureState {
                temporal_parser: feature.temporal_type.map(make_parser),
                ..FeatureState::default()
            }
        };
        Self {
            schema,
            markers,
            keep_na: reader.keep_na || schema.text_format.keep_na,
            states: schema.features.iter().map(make_state).collect(),
            row_count: 0,
            skipped: SkippedRows::default(),
        }
    }

    pub fn make_builders(&self, files: &[OpenFile]) -> Result<Vec<ColumnBuilder<'a>>, Error> {
        let names = get_feature_names(self.schema);
        let indices: Vec<Vec<usize>> =
            files.iter().map(|file| file.find_columns(&names)).collect::<Result<_, _>>()?;
        Ok(self.make_builders_with(|feature| {
            files.iter().zip(&indices).all(|(file, indices)| is_temporal(file, indices[feature]))
        }))
    }

    /// `is_typed` returns whether the source has a temporal type for the feature at an index.
    pub fn make_builders_with(&self, is_typed: impl Fn(usize) -> bool) -> Vec<ColumnBuilder<'a>> {
        let make_builder = |(index, feature): (usize, &'a Feature)| {
            let markers = self.markers.for_feature(&feature.name);
            if feature.categories().is_some() {
                ColumnBuilder::new(&feature.name, ValueType::OriginalText, markers)
            } else if feature.temporal_type.is_some() && !is_typed(index) {
                ColumnBuilder::new(&feature.name, ValueType::Text, markers)
            } else {
                let storage = Storage::for_numbers(feature.precision());
                ColumnBuilder {
                    storage,
                    ..ColumnBuilder::new(&feature.name, ValueType::NumberOrBoolean, markers)
                }
            }
        };
        self.schema.features.iter().enumerate().map(make_builder).collect()
    }

    /// Converts the columns that were read from `file`. `locate` adds the file and line to an
    /// error.
    pub fn cast(
        &mut self,
        table: TableBuilder,
        file: &OpenFile,
        locate: impl FnOnce(FieldError) -> Error,
    ) -> Result<Table, Error> {
        let row_count = table.row_count;
        self.row_count += row_count;
        self.skipped += table.skipped;
        let description = &file.description;
        let absent = if description.is_svmlight && self.schema.text_format.absent_is_missing {
            f64::NAN
        } else {
            0.0
        };
        let context = CastContext {
            row_count,
            absent,
            keep_na: self.keep_na,
            format: description.number_format,
        };
        let cast_column =
            |((feature, state), builder): ((&Feature, &mut FeatureState), ColumnBuilder)| {
                let values = state.cast_column(builder, feature, &context)?;
                Ok(Column { name: feature.name.clone(), values })
            };
        let features = self.schema.features.par_iter().zip(&mut self.states).zip(table.columns);
        // Collected in two steps, so that the error is that of the first feature.
        let columns: Vec<Result<Column, FieldError>> =
            features.with_min_len(8).map(cast_column).collect();
        let columns = columns.into_iter().collect::<Result<_, _>>().map_err(locate)?;
        Ok(Table::new(columns)?.with_metadata(self.make_metadata(file)))
    }

    /// The table is parsed as the model's data is, except where this file shows more.
    fn make_metadata(&self, file: &OpenFile) -> TableMetadata {
        let mut text_format: TextFormat = self.schema.text_format.clone();
        text_format.decimal = file.description.decimal.or(text_format.decimal);
        text_format.first_index = file.description.first_index.or(text_format.first_index);
        let columns = self.schema.features.iter().map(ColumnMetadata::from_feature).collect();
        TableMetadata { columns, text_format, has_clock: false }
    }

    pub fn into_warnings(self) -> Vec<Warning> {
        let mut warnings: Vec<Warning> = self.skipped.to_warnings().collect();
        let features = self.schema.features.iter().zip(self.states);
        for (feature, state) in features.filter(|(_, state)| state.unseen_row_count > 0) {
            let last_category = feature.categories().and_then(<[_]>::last);
            warnings.push(Warning::UnseenCategories {
                feature: feature.name.clone(),
                values: state.unseen_names,
                replacement: last_category.filter(|_| feature.coercion.has_catch_all()).cloned(),
                row_count: state.unseen_row_count,
                total_row_count: self.row_count,
            });
        }
        warnings
    }
}

impl FeatureState<'_> {
    fn cast_column(
        &mut self,
        builder: ColumnBuilder,
        feature: &Feature,
        context: &CastContext,
    ) -> Result<ColumnData, FieldError> {
        let keep_na = context.keep_na && feature.temporal_type.is_none();
        let is_missing = |entry: &Entry| entry.is_missing(builder.markers, keep_na);
        match (builder.storage, &mut self.temporal_parser) {
            (Storage::F32(values), _) => Ok(ColumnData::F32(values)),
            (Storage::F64(values), _) => Ok(ColumnData::F64(values)),
            (Storage::Sparse(entries), _) => {
                Ok(make_sparse(entries, context.row_count, context.absent, feature.precision()))
            }
            (Storage::Text(dictionary), Some(parser)) => {
                let parsed = parser.parse(&dictionary.resolve(is_missing))?;
                Ok(ColumnData::F64(parsed.map_or_default(|column| column.seconds)))
            }
            (Storage::Text(dictionary), None) => {
                self.match_categories(dictionary, feature, context.format, is_missing)
            }
            (Storage::Invalid(invalid), _) => {
                Err(FieldError::from_invalid_number(invalid, &feature.name))
            }
            (Storage::Subsample(_) | Storage::Binned(_), _) => {
                unreachable!("only training bins columns")
            }
        }
    }

    fn match_categories(
        &mut self,
        dictionary: Dictionary,
        feature: &Feature,
        format: NumberFormat,
        is_missing: impl Fn(&Entry) -> bool,
    ) -> Result<ColumnData, FieldError> {
        let known = feature.categories().unwrap_or_default();
        let matcher = Matcher::new(known, format);
        let (entries, mut codes) = dictionary.into_entries();
        let matches: Vec<Option<u32>> =
            entries.iter().map(|entry| matcher.match_entry(entry, &is_missing)).collect();
        if has_only_codes(feature) {
            let is_name = |&code: &u32| {
                matches.get(code as usize) == Some(&None)
                    && format.parse(&entries[code as usize].text).is_none()
            };
            if let Some(row) = codes.iter().position(is_name) {
                let value = &entries[codes[row] as usize].text;
                return Err(FieldError::new(
                    row,
                    &feature.name,
                    value,
                    FieldErrorKind::UnnamedCategories,
                ));
            }
        }
        let mut is_listed = vec![false; entries.len()];
        for code in
            codes.iter().map(|&code| code as usize).filter(|&code| matches.get(code) == Some(&None))
        {
            self.unseen_row_count += 1;
            let is_new = !std::mem::replace(&mut is_listed[code], true)
                && self.unseen_names.len() < MAX_UNSEEN_NAMES;
            if is_new && !self.unseen_names.contains(&entries[code].text) {
                self.unseen_names.push(entries[code].text.clone());
            }
        }
        let unseen_code =
            if feature.coercion.has_catch_all() { known.len() as u32 - 1 } else { MISSING };
        category_encoding::recode(
            &mut codes,
            &matches.iter().map(|code| code.unwrap_or(unseen_code)).collect::<Vec<_>>(),
        );
        Ok(ColumnData::Categories { names: known.to_vec(), codes })
    }
}

/// Whether `feature` was imported without the names of its categories, so that no name can match
/// one.
fn has_only_codes(feature: &Feature) -> bool {
    let names = feature.categories().unwrap_or_default();
    let names = &names[..names.len().saturating_sub(feature.coercion.has_catch_all().into())];
    feature.coercion != ValueCoercion::Identity
        && !names.is_empty()
        && names.iter().all(|name| name.parse::<u32>().is_ok())
}

pub fn make_sparse(
    SparseEntries { rows, values }: SparseEntries,
    row_count: usize,
    absent: f64,
    precision: Precision,
) -> ColumnData {
    if precision == Precision::F32 && absent == 0.0 {
        ColumnData::Sparse(Sparse {
            row_count,
            row_indices: rows,
            values: values.into_iter().map(|value| value as f32).collect(),
        })
    } else {
        ColumnData::SparseF64(SparseF64 {
            row_count,
            row_indices: rows,
            values,
            default_value: absent,
        })
    }
}
