//! Delimited text. This module is the hot loop of reading: a chunk of rows on each thread.

mod dialect;
mod rows;
mod sample;
mod tokenizer;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::batch::{Batch, BatchColumn, ColumnRequest, InvalidNumber, Request};
use super::blocks::{Block, split_chunks};
use super::text::{BlockParser, SyntaxError, TextFile};
use super::{Description, Expected};
use crate::read::Reader;
use crate::read::parse::number_format::NumberFormat;
use crate::read::parse::simd_float::{DigitBatch, LANE_COUNT};
use crate::{Error, Warning};
use dialect::{Dialect, collapse_whitespace};
use rows::{RowReader, RowRules};

use tokenizer::{get_content, get_field_range, make_entry};

pub struct CsvParser {
    rules: RowRules,
    number_format: NumberFormat,
}

pub fn open(
    file: &TextFile,
    reader: &Reader,
    expected: Expected,
) -> Result<(Description, CsvParser), Error> {
    if let Some(delimiter) = reader.delimiter
        && (!delimiter.is_ascii()
            || delimiter.is_ascii_alphanumeric()
            || "\"\r\n".contains(delimiter))
    {
        let expected = "an ASCII character other than a letter, a digit, a quote or a line end";
        return Err(tree_model::InvalidParameter::new("delimiter", delimiter, expected).into());
    }
    let block = file.first_block();
    let dialect = Dialect::detect(&block.text, reader, expected)
        .map_err(|kind| Error::in_file(&file.path, kind))?;
    let collapsed = dialect.is_whitespace_separated.then(|| collapse_block(block));
    let rules = RowRules::new(dialect, reader.skips_bad_rows);
    let mut description =
        sample::describe(&file.path, collapsed.as_ref().unwrap_or(block), &rules, reader, expected);
    if let Some(units) = rules.dialect.header_rows.get(1) {
        let warning = Warning::SkippedUnits { path: file.path.clone(), units: units.clone() };
        description.warnings.push(warning);
    }
    let number_format = description.number_format;
    Ok((description, CsvParser { rules, number_format }))
}

fn collapse_block(block: &Block) -> Block {
    Block { text: collapse_whitespace(&block.text), ..*block }
}

impl BlockParser for CsvParser {
    fn preprocess(&self, block: Arc<Block>) -> Arc<Block> {
        if self.rules.dialect.is_whitespace_separated {
            Arc::new(collapse_block(&block))
        } else {
            block
        }
    }

    fn parse(&self, block: &Block, request: &Request) -> Result<Vec<Batch>, SyntaxError> {
        let (range, trailing_count) = self.rules.find_data_range(block);
        let mut next_row = range.start;
        let chunks = split_chunks(&block.text, range, request.columns.len());
        let parse_chunk = |range| self.parse_chunk(block, range, request);
        let speculative: Vec<_> =
            chunks.par_iter().with_max_len(1).cloned().map(parse_chunk).collect();
        let mut batches = Vec::new();
        for (chunk, result) in chunks.iter().zip(speculative) {
            // If the previous row extends beyond this chunk's start, the boundary was inside
            // quotes.
            let (batch, end) =
                if next_row == chunk.start { result } else { parse_chunk(next_row..chunk.end) }?;
            batches.push(batch);
            next_row = end;
        }
        if let Some(last) = batches.last_mut() {
            last.skipped.trailing = trailing_count;
        }
        Ok(batches)
    }

    fn find_row(&self, block: &Block, request: &Request, row: usize) -> Option<usize> {
        let range = self.rules.find_data_range(block).0;
        let mut rows = RowReader::new(&self.rules, block, range, request.keeps_empty_rows);
        let mut bounds = Vec::new();
        for _ in 0..=row {
            rows.read_rows(1, &mut bounds).ok()?;
        }
        bounds.first().copied()
    }
}

impl CsvParser {
    /// Returns the rows that start in `range`, and the offset of the next row.
    fn parse_chunk(
        &self,
        block: &Block,
        range: Range<usize>,
        request: &Request,
    ) -> Result<(Batch, usize), SyntaxError> {
        let text = &block.text[..];
        let stride = self.rules.stride();
        let mut columns: Vec<_> =
            request.columns.iter().map(|column| BatchColumn::new(column.value_type)).collect();
        let mut rows = RowReader::new(&self.rules, block, range.clone(), request.keeps_empty_rows);
        let mut bounds = Vec::new();
        let mut digits = DigitBatch::new();
        let mut row_count = 0;
        while rows.position() < range.end {
            rows.read_rows(LANE_COUNT, &mut bounds)?;
            let new_row_count = bounds.len() / stride;
            // The length of the first rows gives an estimate of the chunk's row count.
            let capacity = match row_count {
                0 => {
                    (new_row_count + new_row_count / 8) * range.len()
                        / (rows.position() - range.start)
                }
                _ => 0,
            };
            for (column, request) in columns.iter_mut().zip(&request.columns) {
                let fields =
                    bounds.chunks_exact(stride).map(|row| get_field_range(row, request.index));
                match column {
                    BatchColumn::Numbers(values) => {
                        values.reserve_exact(capacity);
                        if let Err(invalid) =
                            self.parse_numbers(text, fields, request, &mut digits, values)
                        {
                            *column = BatchColumn::Invalid(invalid);
                        }
                    }
                    BatchColumn::Text(values) => {
                        values.codes.reserve_exact(capacity);
                        for field in fields.map(|range| &text[range]) {
                            values.push(field, || make_entry(field, request.keeps_original()));
                        }
                    }
                    BatchColumn::Sparse(_) | BatchColumn::Invalid(_) => {}
                }
            }
            row_count += new_row_count;
        }
        let batch = Batch {
            columns,
            row_count,
            skipped: rows.skipped,
            is_unterminated: rows.is_unterminated,
        };
        Ok((batch, rows.position()))
    }

    /// Appends at most `LANE_COUNT` fields to `values`.
    #[inline]
    fn parse_numbers(
        &self,
        text: &[u8],
        fields: impl ExactSizeIterator<Item = Range<usize>> + Clone,
        request: &ColumnRequest,
        digits: &mut DigitBatch,
        values: &mut Vec<f64>,
    ) -> Result<(), InvalidNumber> {
        for (lane, field) in (0..LANE_COUNT).zip(fields.clone()) {
            digits.set(lane, text, field.start, field.end);
        }
        let numbers = &mut digits.read(self.number_format.mark_byte())[..fields.len()];
        // Without short-circuiting, so that the usual case is one vectorized pass.
        if numbers.iter().fold(false, |any, number| any | number.is_nan()) {
            let unparsed = numbers
                .iter_mut()
                .zip(fields)
                .enumerate()
                .filter(|(_, (number, _))| number.is_nan());
            for (lane, (number, field)) in unparsed {
                let field = &text[field];
                *number = self.parse_field(field, request).ok_or_else(|| InvalidNumber {
                    row: values.len() + lane,
                    text: get_content(field).into_owned(),
                })?;
            }
        }
        values.extend_from_slice(numbers);
        Ok(())
    }

    #[inline]
    fn parse_field(&self, field: &[u8], request: &ColumnRequest) -> Option<f64> {
        let inner = if let [b'"', inner @ .., b'"'] = field { inner } else { field.trim_ascii() };
        if inner.is_empty() {
            return Some(f64::NAN);
        }
        let plain = self.number_format.parse_plain(inner);
        plain.or_else(|| request.parse_number(&get_content(field), self.number_format))
    }
}
