//! Weka's ARFF: `@attribute` declarations, then dense or sparse rows after `@data`.

mod attribute;
mod lexer;

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;
use tree_model::{Decimal, limits};

use super::batch::{
    Batch, BatchColumn, ColumnRequest, InvalidNumber, Request, SkippedRows, SparseEntries,
};
use super::blocks::{Block, find_next_line, split_chunks, split_lines};
use super::text::{BlockParser, SyntaxError, TextFile};
use super::{ColumnType, Description, SourceColumn};
use crate::message::format_text;
use crate::read::Reader;
use crate::read::dictionary::Quoting;
use crate::read::parse::number_format::NumberFormat;
use crate::{Error, FileErrorKind};
use attribute::Attribute;
use lexer::{Cursor, Field, strip_keyword};

const NUMBER_FORMAT: NumberFormat = NumberFormat::Exact(Decimal::Point);

/// Returns the offset and the text of each line that is not blank or a comment.
fn split_statements(text: &[u8], range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    // Blocks are valid UTF-8, and lines end at ASCII bytes.
    let lines = split_lines(text, range)
        .map(|(offset, line)| (offset, str::from_utf8(line).unwrap_or_default().trim()));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('%'))
}

pub fn is_arff(text: &[u8]) -> bool {
    split_statements(text, 0..text.len())
        .next()
        .is_some_and(|(_, line)| strip_keyword(line, "@relation").is_some())
}

pub struct ArffParser {
    attributes: Vec<Attribute>,
    data_start: usize,
    is_sparse: bool,
    skips_bad_rows: bool,
}

pub fn open(file: &TextFile, reader: &Reader) -> Result<(Description, ArffParser), Error> {
    let block = file.first_block();
    let mut statements = split_statements(&block.text, 0..block.text.len()).skip(1);
    let mut attributes = Vec::new();
    let data_start = loop {
        let Some((offset, line)) = statements.next() else {
            let reason = "this ARFF file has no @data line".into();
            return Err(Error::in_file(&file.path, FileErrorKind::Syntax { reason }));
        };
        if strip_keyword(line, "@data").is_some() {
            break find_next_line(&block.text, offset);
        }
        let attribute = strip_keyword(line, "@attribute")
            .ok_or_else(|| {
                let reason =
                    format!("{} is in the header, expected @attribute or @data", format_text(line));
                FileErrorKind::Syntax { reason }
            })
            .and_then(Attribute::parse);
        attributes.push(
            attribute.map_err(|kind| SyntaxError::new(offset, kind).locate(&file.path, block))?,
        );
    };
    if !(1..=limits::MAX_FEATURES + 1).contains(&attributes.len()) {
        let kind = match attributes.len() {
            0 => FileErrorKind::NoTable { sheets: Vec::new() },
            column_count => FileErrorKind::TooManyColumns { column_count },
        };
        return Err(Error::in_file(&file.path, kind));
    }
    let is_sparse = statements.next().is_some_and(|(_, line)| line.starts_with('{'));
    let columns = attributes
        .iter()
        .map(|attribute| SourceColumn::new(&attribute.name, attribute.column_type));
    let description = Description {
        number_format: NUMBER_FORMAT,
        is_sparse,
        ..Description::new(columns.collect())
    };
    Ok((
        description,
        ArffParser { attributes, data_start, is_sparse, skips_bad_rows: reader.skips_bad_rows },
    ))
}

/// One row: its fields and, if it is sparse, their ascending attribute indices.
#[derive(Default)]
struct Row<'a> {
    fields: Vec<Field<'a>>,
    indices: Option<Vec<usize>>,
}

impl ArffParser {
    fn find_data_range(&self, block: &Block) -> Range<usize> {
        (if block.is_first { self.data_start } else { 0 })..block.text.len()
    }

    fn parse_row<'a>(&self, line: &'a str, row: &mut Row<'a>) -> Result<(), FileErrorKind> {
        let mut cursor = Cursor(line);
        let attribute_count = self.attributes.len();
        row.fields.clear();
        row.indices = cursor.accept('{').then(Vec::new);
        match &mut row.indices {
            None => cursor.read_list(&mut row.fields)?,
            Some(indices) => {
                while !cursor.accept('}') {
                    let text = cursor.read_field(b" \t,}")?.unwrap_or_default();
                    let min_index = indices.last().map_or(0, |last| last + 1);
                    let index = text
                        .parse()
                        .ok()
                        .filter(|index| (min_index..attribute_count).contains(index));
                    indices.push(index.ok_or_else(|| {
                        let text = format_text(&text);
                        let reason = format!(
                            "a sparse row has the index {text}, expected {min_index} to {}, or }}",
                            attribute_count - 1
                        );
                        FileErrorKind::Syntax { reason }
                    })?);
                    row.fields.push(cursor.read_field(b",}")?);
                    cursor.accept(',');
                }
            }
        }
        cursor.expect_end()?;
        if row.indices.is_none() && row.fields.len() != attribute_count {
            return Err(FileErrorKind::FieldCount {
                text: line.into(),
                field_count: row.fields.len(),
                expected: attribute_count,
                delimiter: ',',
                is_last: false,
            });
        }
        for (index, field) in row.iter() {
            let Attribute { name, categories, .. } = &self.attributes[index];
            if let (Some(categories), Some(text)) = (categories, field)
                && !categories.contains(text)
            {
                let column = name.clone();
                return Err(FileErrorKind::UndeclaredCategory { column, value: text.into() });
            }
        }
        Ok(())
    }

    fn parse_chunk(
        &self,
        text: &[u8],
        range: Range<usize>,
        request: &Request,
        slots: &[Vec<usize>],
    ) -> Result<Batch, SyntaxError> {
        let make_column = |column: &ColumnRequest| match self.attributes[column.index].column_type {
            ColumnType::Number if self.is_sparse && !column.value_type.is_text() => {
                BatchColumn::Sparse(SparseEntries::default())
            }
            _ => BatchColumn::new(column.value_type),
        };
        let mut columns: Vec<BatchColumn> = request.columns.iter().map(make_column).collect();
        let dense_slots: Vec<usize> = (0..columns.len())
            .filter(|&slot| !matches!(columns[slot], BatchColumn::Sparse(_)))
            .collect();
        let mut skipped = SkippedRows::default();
        let mut row = Row::default();
        let mut row_count = 0;
        for (offset, line) in split_statements(text, range) {
            match self.parse_row(line, &mut row) {
                Ok(()) => {}
                Err(_) if self.skips_bad_rows => {
                    skipped.malformed += 1;
                    continue;
                }
                Err(kind) => return Err(SyntaxError::new(offset, kind)),
            }
            for (index, field) in row.iter() {
                for &slot in &slots[index] {
                    push_field(&mut columns[slot], &request.columns[slot], field, row_count);
                }
            }
            if let Some(indices) = &row.indices {
                for &slot in &dense_slots {
                    let column = &request.columns[slot];
                    if indices.binary_search(&column.index).is_err() {
                        let default = &self.attributes[column.index].default;
                        push_field(&mut columns[slot], column, Some(default), row_count);
                    }
                }
            }
            row_count += 1;
        }
        Ok(Batch { columns, row_count, skipped, is_unterminated: false })
    }
}

impl Row<'_> {
    /// Returns each field with its attribute's index.
    fn iter(&self) -> impl Iterator<Item = (usize, Option<&str>)> {
        let get_index =
            |position: usize| self.indices.as_ref().map_or(position, |indices| indices[position]);
        self.fields
            .iter()
            .enumerate()
            .map(move |(position, field)| (get_index(position), field.as_deref()))
    }
}

fn push_field(column: &mut BatchColumn, request: &ColumnRequest, field: Option<&str>, row: usize) {
    if let BatchColumn::Text(text) = column {
        return text.push_text(field.map(Cow::from), Quoting::Literal, request.keeps_original());
    }
    let number =
        field.map_or(Some(f64::NAN), |text| request.parse_number(text.trim_ascii(), NUMBER_FORMAT));
    match (&mut *column, number) {
        (BatchColumn::Numbers(values), Some(number)) => values.push(number),
        (BatchColumn::Sparse(entries), Some(number)) => {
            entries.rows.push(row as u32);
            entries.values.push(number);
        }
        (BatchColumn::Text(_) | BatchColumn::Invalid(_), _) => {}
        (_, None) => {
            *column =
                BatchColumn::Invalid(InvalidNumber { row, text: field.unwrap_or_default().into() });
        }
    }
}

impl BlockParser for ArffParser {
    fn parse(&self, block: &Block, request: &Request) -> Result<Vec<Batch>, SyntaxError> {
        let mut slots = vec![Vec::new(); self.attributes.len()];
        for (slot, column) in request.columns.iter().enumerate() {
            slots[column.index].push(slot);
        }
        let chunks = split_chunks(&block.text, self.find_data_range(block), request.columns.len());
        let parse_chunk = |range| self.parse_chunk(&block.text, range, request, &slots);
        // Collected in two steps, so that the error is the first in the file.
        chunks.into_par_iter().map(parse_chunk).collect::<Vec<_>>().into_iter().collect()
    }

    fn find_row(&self, block: &Block, _: &Request, row: usize) -> Option<usize> {
        let statements = split_statements(&block.text, self.find_data_range(block));
        let mut rows =
            statements.filter(|(_, line)| self.parse_row(line, &mut Row::default()).is_ok());
        rows.nth(row).map(|(offset, _)| offset)
    }
}
