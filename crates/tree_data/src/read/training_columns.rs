//! A training set's columns between reading and their final types.

use tree_model::{Precision, TemporalType};

use super::caster::make_sparse;
use super::category_mapping::Categories;
use super::checks::text::{check_mixed_numeric, is_text_id};
use super::column_builder::{ColumnBuilder, Storage};
use super::dictionary::{Dictionary, Entry, TextColumn};
use super::field_error::FieldError;
use super::{Check, Reader};

use super::parse::markers::MarkerSet;
use super::parse::number_format::{NumberFormat, parse_boolean};
use super::precision::PrecisionCheck;
use super::selection::{Candidate, TypeOverride};
use super::source::batch::InvalidNumber;
use super::source::{ColumnType, SourceColumn};
use super::temporal::TemporalParser;
use crate::table::ColumnMetadata;
use crate::{Column, ColumnData, ExclusionReason, Warning};

pub enum Content {
    Numbers(ColumnData),
    Text(TextColumn),
}

/// Which bare default markers, such as `NA`, are values of a text column.
pub struct MarkerPolicy<'a> {
    pub markers: &'a MarkerSet,
    pub keeps_all: bool,
    /// An earlier model's categories or classes.
    pub known: &'a [String],
    pub is_categorical: bool,
}

impl MarkerPolicy<'_> {
    pub fn resolve(&self, dictionary: Dictionary) -> TextColumn {
        let is_code = |text: &str| {
            (2..=4).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase())
        };
        let other_values =
            || dictionary.entries().filter(|entry| !entry.is_missing(self.markers, false));
        let is_na_code = self.is_categorical && other_values().all(|entry| is_code(&entry.text));
        dictionary.resolve(|entry: &Entry| {
            let is_kept = self.keeps_all
                || (entry.is_bare_marker
                    && ((is_na_code && entry.text == "NA") || self.known.contains(&entry.text)));
            entry.is_missing(self.markers, is_kept)
        })
    }
}

pub struct TrainingColumn<'a> {
    pub candidate: &'a Candidate<'a>,
    pub content: Content,
    column_type: ColumnType,
    markers: &'a MarkerSet,
}

/// A column in its final type.
pub struct TrainingFeature {
    pub column: Column,
    pub metadata: ColumnMetadata,
    /// As in [`Candidate`].
    pub is_required: bool,
    pub is_explicit: bool,
}

impl<'a> TrainingColumn<'a> {
    pub fn new(
        candidate: &'a Candidate<'a>,
        builder: ColumnBuilder<'a>,
        source: &SourceColumn,
        row_count: usize,
        reader: &Reader,
    ) -> Result<Self, FieldError> {
        let precision = builder.choose_precision().unwrap_or(Precision::F64);
        let markers = builder.markers;
        let content = match builder.storage {
            Storage::F32(values) => Content::Numbers(ColumnData::F32(values)),
            Storage::Subsample(sample) => Content::Numbers(ColumnData::F32(sample.values)),
            Storage::F64(values) => Content::Numbers(ColumnData::F64(values)),
            Storage::Binned(binned) => Content::Numbers(binned.finish()),
            Storage::Sparse(entries) => {
                Content::Numbers(make_sparse(entries, row_count, 0.0, precision))
            }
            Storage::Text(dictionary) => {
                let policy = MarkerPolicy {
                    markers,
                    keeps_all: reader.keeps_na(),
                    known: candidate
                        .base_feature
                        .and_then(|feature| feature.categories())
                        .unwrap_or_default(),
                    is_categorical: candidate.type_override == Some(TypeOverride::Categorical),
                };
                Content::Text(policy.resolve(dictionary))
            }
            Storage::Invalid(invalid) => {
                return Err(FieldError::from_invalid_number(invalid, candidate.name));
            }
        };
        Ok(Self { candidate, content, column_type: source.column_type, markers })
    }

    /// Converts the column to its final type. Returns `None` for text that is a row identifier.
    pub fn into_feature(
        self,
        reader: &Reader,
        format: NumberFormat,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<TrainingFeature>, FieldError> {
        let Self { candidate, content, column_type, markers } = self;
        let name = candidate.name;
        let mut metadata = ColumnMetadata::default();
        if !candidate.is_categorical() {
            let typed_time: Option<TemporalType> =
                if let ColumnType::Temporal(time) = column_type { Some(time) } else { None };
            metadata.temporal_type =
                typed_time.or(candidate.base_feature.and_then(|feature| feature.temporal_type));
            metadata.date_format =
                candidate.base_feature.map_or_default(|feature| feature.date_format);
        }
        let values = match content {
            Content::Numbers(values) => values,
            Content::Text(text) if candidate.is_categorical() => {
                make_categories(text, candidate, format, warnings)
            }
            Content::Text(text) => {
                let mut parser =
                    TemporalParser::new(name, reader, metadata.temporal_type, metadata.date_format);
                if let Some(parsed) = parser.parse(&text)? {
                    metadata.temporal_type = Some(parsed.time);
                    metadata.date_format = parsed.format;
                    ColumnData::F64(parsed.seconds)
                } else if candidate.is_numeric() {
                    make_numbers(&text, name, format)?
                } else {
                    if column_type != ColumnType::Text && reader.is_enabled(Check::Numbers) {
                        check_mixed_numeric(&text, name, format)
                            .map_err(FieldError::suggest_categorical)?;
                    }
                    if !candidate.is_required && reader.is_enabled(Check::Ids) && is_text_id(&text)
                    {
                        let reason = ExclusionReason::TextId;
                        warnings.push(Warning::ExcludedColumn { name: name.to_owned(), reason });
                        return Ok(None);
                    }
                    make_categories(text, candidate, format, warnings)
                }
            }
        };
        metadata.missing_values = match &values {
            _ if metadata.temporal_type.is_some() => Vec::new(),
            ColumnData::Categories { .. } => Vec::new(),
            ColumnData::F64(_) | ColumnData::SparseF64(_) => {
                markers.to_missing_values(Precision::F64)
            }
            _ => markers.to_missing_values(Precision::F32),
        };
        if values.is_sparse() {
            // An absent entry is 0, and was not read as missing.
            metadata.missing_values.retain(|&value| value != 0.0);
        }
        let column = Column { name: name.to_owned(), values };
        Ok(Some(TrainingFeature {
            column,
            metadata,
            is_required: candidate.is_required,
            is_explicit: candidate.is_explicit,
        }))
    }
}

fn make_categories(
    text: TextColumn,
    candidate: &Candidate,
    format: NumberFormat,
    warnings: &mut Vec<Warning>,
) -> ColumnData {
    let mut categories = Categories::new(text, candidate.name, warnings);
    if let Some(known) = candidate.base_feature.and_then(|feature| feature.categories()) {
        categories.prepend_known(known, format);
    }
    ColumnData::Categories { names: categories.names, codes: categories.codes }
}

fn make_numbers(
    text: &TextColumn,
    name: &str,
    format: NumberFormat,
) -> Result<ColumnData, FieldError> {
    let parse = |(index, value): (usize, &String)| {
        format.parse(value).or_else(|| parse_boolean(value)).ok_or_else(|| {
            let invalid = InvalidNumber { row: text.find_first_row(index), text: value.clone() };
            FieldError::from_invalid_number(invalid, name)
        })
    };
    let values =
        text.decode(&text.values.iter().enumerate().map(parse).collect::<Result<Vec<_>, _>>()?);
    let mut check = PrecisionCheck::new(1);
    check.append(&values);
    Ok(match check.choose_precision() {
        Precision::F32 => ColumnData::F32(values.into_iter().map(|value| value as f32).collect()),
        Precision::F64 => ColumnData::F64(values),
    })
}
