//! svmlight: on each line a label, and then `index:value` for the features that are present.

use std::ops::RangeInclusive;

use tree_model::{Decimal, Schema, limits};

use super::batch::{Batch, BatchColumn, ColumnRequest, Request, SparseEntries};
use super::blocks::{Block, split_lines};
use super::text::{BlockParser, SyntaxError, TextFile};
use super::{ColumnType, Description, Expected, SourceColumn};
use crate::message::format_text;
use crate::read::Reader;
use crate::read::dictionary::{Quoting, TextBatch};
use crate::read::parse::number_format::NumberFormat;
use crate::{Error, FileErrorKind};

/// The name of the target when there is no model to name it.
pub const LABEL: &str = "label";
const NUMBER_FORMAT: NumberFormat = NumberFormat::Exact(Decimal::Point);
const SAMPLE_ROWS: usize = 20;

/// Returns the offset and the tokens of each line that is not blank or a comment.
fn split_rows(text: &[u8]) -> impl Iterator<Item = (usize, impl Iterator<Item = &[u8]> + Clone)> {
    let rows = split_lines(text, 0..text.len()).map(|(offset, line)| {
        let data = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
        let is_token = |token: &&[u8]| !token.is_empty() && !token.starts_with(b"qid:");
        (offset, data.split(u8::is_ascii_whitespace).filter(is_token))
    });
    rows.filter(|(_, tokens)| tokens.clone().next().is_some())
}

fn split_entry(token: &[u8]) -> Option<(usize, &[u8])> {
    let digit_count =
        token.iter().position(|byte| !byte.is_ascii_digit()).filter(|&count| count > 0)?;
    let (digits, rest) = token.split_at(digit_count);
    let index = digits.iter().fold(0, |index: usize, digit| {
        index.saturating_mul(10).saturating_add(usize::from(digit - b'0'))
    });
    Some((index, rest.strip_prefix(b":")?))
}

/// Whether each of the first lines is a number and entries, and one of them has an entry.
pub fn is_svmlight(text: &[u8]) -> bool {
    let is_number = |token: &[u8]| NUMBER_FORMAT.parse_plain(token).is_some();
    let is_entry = |token: &[u8]| split_entry(token).is_some_and(|(_, value)| is_number(value));
    let rows = || split_rows(&text[..text.len().min(1 << 20)]).map(|(_, tokens)| tokens);
    if !rows().take(SAMPLE_ROWS).all(|mut tokens| tokens.next().is_some_and(is_number)) {
        return false;
    }
    let first_with_entries =
        rows().take(50 * SAMPLE_ROWS).find(|tokens| tokens.clone().nth(1).is_some());
    first_with_entries.is_some_and(|tokens| {
        let mut entries = tokens.skip(1);
        // A row of a whitespace-separated table may have a time, such as 12:30, before its other
        // numbers.
        entries.next().is_some_and(is_entry)
            && entries.next().is_none_or(|token| token.contains(&b':'))
    })
}

/// Returns the index in a feature's name, such as `x12` or `Column_12`.
fn parse_name_index(name: &str) -> Option<usize> {
    name[name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse().ok()
}

pub struct SvmlightParser {
    /// For a model, the index of each column after the label. Without one, column `n + 1` is index
    /// `n`.
    model_indices: Option<Vec<usize>>,
    /// Whether index 0 contradicts the numbering that was chosen for a model's features.
    rejects_zero: bool,
    absent_is_missing: bool,
}

pub fn open(
    file: &TextFile,
    reader: &Reader,
    expected: Expected,
) -> Result<(Description, SvmlightParser), Error> {
    let mut first_index = None;
    let mut rejects_zero = false;
    let (target, features): (&str, Vec<(String, usize)>) = match expected.schema {
        None => {
            let range = find_index_range(file, false)?;
            first_index = Some(u8::from(*range.start() > 0));
            // Index 0 keeps its column in a one-based file, but has no name, and so is no feature.
            let make_name = |index| {
                if index == 0 && *range.start() > 0 { String::new() } else { format!("x{index}") }
            };
            (LABEL, (0..=*range.end()).map(|index| (make_name(index), index)).collect())
        }
        Some(schema) => {
            let names = schema.features.iter().map(|feature| feature.name.clone());
            let named_indices: Option<Vec<usize>> =
                names.clone().map(|name| parse_name_index(&name)).collect();
            let is_by_name =
                |indices: &Vec<usize>| schema.text_format.has_indexed_names || indices[0] > 0;
            let indices = match named_indices.filter(is_by_name) {
                Some(indices) if reader.first_index.is_none() || indices[0] > 0 => indices,
                _ => {
                    let first = choose_first_index(file, reader, schema)?;
                    first_index = Some(first);
                    rejects_zero = first > 0;
                    (usize::from(first)..).take(names.len()).collect()
                }
            };
            (&schema.target.name, names.zip(indices).collect())
        }
    };
    let (names, indices): (Vec<String>, Vec<usize>) = features.into_iter().unzip();
    let names = [target.to_owned()].into_iter().chain(names);
    let mut description =
        Description::new(names.map(|name| SourceColumn::new(name, ColumnType::Number)).collect());
    let labels = split_rows(&file.first_block().text)
        .take(SAMPLE_ROWS)
        .filter_map(|(_, mut tokens)| tokens.next());
    description.columns[0].sample =
        labels.filter_map(|label| NUMBER_FORMAT.parse_plain(label)).collect();
    description.number_format = NUMBER_FORMAT;
    description.is_sparse = true;
    description.first_index = first_index;
    description.is_svmlight = true;
    let absent_is_missing =
        expected.schema.is_some_and(|schema| schema.text_format.absent_is_missing);
    Ok((
        description,
        SvmlightParser {
            model_indices: expected.schema.map(|_| indices),
            rejects_zero,
            absent_is_missing,
        },
    ))
}

/// Returns the minimum and the maximum index. With `stops_at_zero`, the maximum may be incomplete.
fn find_index_range(file: &TextFile, stops_at_zero: bool) -> Result<RangeInclusive<usize>, Error> {
    let mut min_index = usize::MAX;
    let mut max_index = 0;
    for block in file.peek_blocks()? {
        let block = block?;
        for (offset, tokens) in split_rows(&block.text) {
            for (index, _) in tokens.filter_map(split_entry) {
                if index >= limits::MAX_FEATURES && !stops_at_zero {
                    let kind = FileErrorKind::IndexTooLarge { index };
                    return Err(SyntaxError::new(offset, kind).locate(&file.path, &block));
                }
                min_index = min_index.min(index);
                max_index = max_index.max(index);
            }
            if stops_at_zero && min_index == 0 {
                return Ok(0..=max_index);
            }
        }
    }
    Ok(min_index..=max_index)
}

/// Returns the index of the first feature of a model that knows its features only by position.
fn choose_first_index(file: &TextFile, reader: &Reader, schema: &Schema) -> Result<u8, Error> {
    if let Some(first_index) = reader.first_index {
        return Ok(first_index);
    }
    let feature_count = schema.features.len();
    let range = find_index_range(file, true)?;
    match (*range.start(), *range.end(), schema.text_format.first_index) {
        (0, ..) => Ok(0),
        (_, max_index, _) if max_index == feature_count => Ok(1),
        (.., Some(stored)) => Ok(stored),
        (min_index, max_index, None) => {
            let kind = FileErrorKind::AmbiguousFirstIndex { min_index, max_index, feature_count };
            Err(Error::in_file(&file.path, kind))
        }
    }
}

impl SvmlightParser {
    fn get_index(&self, column: &ColumnRequest) -> usize {
        self.model_indices.as_ref().map_or(column.index - 1, |indices| indices[column.index - 1])
    }

    fn make_column(
        &self,
        entries: SparseEntries,
        request: &ColumnRequest,
        row_count: usize,
    ) -> BatchColumn {
        if !request.value_type.is_text() {
            return BatchColumn::Sparse(entries);
        }
        let absent = if self.absent_is_missing { f64::NAN } else { 0.0 };
        let mut text = TextBatch::default();
        entries.into_dense(row_count, absent).into_iter().for_each(|value| text.push_number(value));
        BatchColumn::Text(Box::new(text))
    }
}

impl BlockParser for SvmlightParser {
    fn parse(&self, block: &Block, request: &Request) -> Result<Vec<Batch>, SyntaxError> {
        let features = request.columns.iter().enumerate().filter(|(_, column)| column.index > 0);
        let slot_by_index: foldhash::HashMap<usize, usize> =
            features.rev().map(|(slot, column)| (self.get_index(column), slot)).collect();
        let mut entries = vec![SparseEntries::default(); request.columns.len()];
        let mut labels = Vec::new();
        for (offset, mut tokens) in split_rows(&block.text) {
            let row = labels.len() as u32;
            labels.push(tokens.next().unwrap_or_default());
            for token in tokens {
                let make_error = |description: &str| {
                    let entry = format_text(&String::from_utf8_lossy(token));
                    let reason = format!("{entry} {description}");
                    SyntaxError::new(offset, FileErrorKind::Syntax { reason })
                };
                let parse_entry = |(index, value)| {
                    let plain = NUMBER_FORMAT.parse_plain(value);
                    let marker = || {
                        NUMBER_FORMAT
                            .parse(str::from_utf8(value).ok().filter(|text| !text.is_empty())?)
                    };
                    Some((index, plain.or_else(marker)?))
                };
                let entry = split_entry(token).and_then(parse_entry);
                let (index, value) =
                    entry.ok_or_else(|| make_error("is not INDEX:VALUE; correct it"))?;
                if index == 0 && self.rejects_zero {
                    let entry = String::from_utf8_lossy(token).into_owned();
                    let kind = FileErrorKind::UnexpectedIndexZero { entry };
                    return Err(SyntaxError::new(offset, kind));
                }
                let Some(column) = slot_by_index.get(&index).map(|&slot| &mut entries[slot]) else {
                    continue;
                };
                if column.rows.last() == Some(&row) {
                    return Err(make_error("repeats an index of its line; remove one"));
                }
                column.rows.push(row);
                column.values.push(value);
            }
        }
        // In reverse, so that a column that is requested twice is copied before its first slot is
        // taken.
        let make_column = |(slot, column): (usize, &ColumnRequest)| {
            if column.index == 0 {
                let mut text = TextBatch::default();
                for label in &labels {
                    text.push_text(Some(String::from_utf8_lossy(label)), Quoting::Bare, false);
                }
                return BatchColumn::from_text(text, column, NUMBER_FORMAT);
            }
            let first_slot = slot_by_index[&self.get_index(column)];
            let entries = if first_slot == slot {
                std::mem::take(&mut entries[slot])
            } else {
                entries[first_slot].clone()
            };
            self.make_column(entries, column, labels.len())
        };
        let mut columns: Vec<_> =
            request.columns.iter().enumerate().rev().map(make_column).collect();
        columns.reverse();
        Ok(vec![Batch { columns, row_count: labels.len(), ..Batch::default() }])
    }

    fn find_row(&self, block: &Block, _: &Request, row: usize) -> Option<usize> {
        split_rows(&block.text).nth(row).map(|(offset, _)| offset)
    }
}
