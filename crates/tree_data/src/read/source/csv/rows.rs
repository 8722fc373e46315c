//! Separates rows of data from comments, repeated headers, empty rows and malformed rows.

use std::ops::Range;

use super::dialect::Dialect;
use super::tokenizer::{Tokenizer, get_content, get_contents, get_field};
use crate::FileErrorKind;
use crate::read::parse::default_markers::is_missing_number;
use crate::read::source::batch::SkippedRows;
use crate::read::source::blocks::{Block, split_lines};
use crate::read::source::header::is_number;
use crate::read::source::text::SyntaxError;

const BOM: char = '\u{feff}';

/// The rules that decide what each line is.
pub struct RowRules {
    pub dialect: Dialect,
    skips_bad_rows: bool,
    /// By first byte: whether a row with the right number of fields may still not be data.
    needs_inspection: [bool; 256],
}

impl RowRules {
    pub fn new(dialect: Dialect, skips_bad_rows: bool) -> Self {
        let mut needs_inspection = std::array::from_fn(|byte| byte <= usize::from(b' '));
        let header_starts = dialect.header_rows.iter().filter_map(|row| row[0].bytes().next());
        for byte in header_starts.chain([dialect.delimiter, b'"', b'#', 0xef]) {
            needs_inspection[usize::from(byte)] = true;
        }
        Self { dialect, skips_bad_rows, needs_inspection }
    }

    /// The number of bounds of each row.
    pub fn stride(&self) -> usize {
        self.dialect.names.len() + 1
    }

    /// Whether `line` has no value. In a file of one column, `""` is an explicit missing value.
    fn is_empty(&self, line: &[u8]) -> bool {
        let is_quote_empty = self.stride() > 2;
        line.iter().all(|&byte| {
            byte == self.dialect.delimiter || byte <= b' ' || (byte == b'"' && is_quote_empty)
        })
    }

    /// Returns the range of the block's rows, and the number of empty rows after them that end the
    /// file.
    pub fn find_data_range(&self, block: &Block) -> (Range<usize>, usize) {
        let text = &block.text;
        let start = if block.is_first { self.dialect.data_start } else { 0 };
        let mut end = text.len();
        let mut trailing_count = 0;
        while block.is_last && end > start {
            let line_end = memchr::memrchr2(b'\n', b'\r', &text[start..end - 1]);
            let line_start = line_end.map_or(start, |offset| start + offset + 1);
            let line = &text[line_start..end];
            // An odd number of quotes closes a field of an earlier line.
            if !self.is_empty(line) || memchr::memchr_iter(b'"', line).count() % 2 == 1 {
                break;
            }
            trailing_count += usize::from(line.contains(&self.dialect.delimiter));
            end = line_start;
        }
        (start..end, trailing_count)
    }

    fn is_comment(&self, line: &[u8], field_count: usize) -> bool {
        match line {
            [b'#', b' ' | b'#', ..] => self.dialect.has_comments,
            [b'#', b'\t', ..] if self.dialect.is_whitespace_separated => true,
            [b'#', ..] => self.dialect.has_comments && field_count + 1 != self.stride(),
            _ => false,
        }
    }

    fn is_header(&self, text: &[u8], bounds: &[usize]) -> bool {
        let matches_row = |header: &Vec<String>| {
            let is_equal = |(index, name): (usize, &String)| {
                get_content(get_field(text, bounds, index))
                    .trim_start_matches(BOM)
                    .trim_matches('"')
                    == name
            };
            // The only column's name may also be one of its values.
            header.len() > 1
                && header.len() + 1 == bounds.len()
                && header.iter().enumerate().all(is_equal)
        };
        self.dialect.header_rows.iter().any(matches_row)
    }

    /// Whether each line of a row is a complete row by itself, so that two stray quotes joined
    /// them.
    fn joins_rows(&self, row_text: &[u8]) -> bool {
        let Dialect { delimiter, names, numeric_columns, .. } = &self.dialect;
        let is_complete_row = |(_, line): (usize, &[u8])| {
            let fields: Vec<&[u8]> = line.split(|byte| byte == delimiter).collect();
            let numeric_fields = || {
                numeric_columns
                    .iter()
                    .filter_map(|&index| fields.get(index))
                    .map(|field| get_content(field))
            };
            fields.len() == names.len()
                && numeric_fields().all(|text| is_number(&text) || is_missing_number(&text))
                && (numeric_columns.is_empty() || numeric_fields().any(|text| is_number(&text)))
        };
        let lines = || split_lines(row_text, 0..row_text.len());
        (!numeric_columns.is_empty() || (names.len() > 1 && lines().count() > 3))
            && lines().all(is_complete_row)
    }

    /// Whether a row differs from the header's width only by empty fields at the end.
    fn fits_header(&self, text: &[u8], bounds: &[usize]) -> bool {
        let names = &self.dialect.names;
        let field_count = bounds.len() - 1;
        names.iter().skip(field_count).all(String::is_empty)
            && (names.len()..field_count)
                .all(|index| get_content(get_field(text, bounds, index)).is_empty())
    }
}

/// Reads the rows of data that start in one range of a block.
pub struct RowReader<'a> {
    rules: &'a RowRules,
    block: &'a Block,
    tokenizer: Tokenizer<'a>,
    end: usize,
    keeps_empty_rows: bool,
    pub skipped: SkippedRows,
    /// Whether the last row that was returned ends the file without a line end.
    pub is_unterminated: bool,
}

impl<'a> RowReader<'a> {
    pub fn new(
        rules: &'a RowRules,
        block: &'a Block,
        range: Range<usize>,
        keeps_empty_rows: bool,
    ) -> Self {
        Self {
            rules,
            block,
            tokenizer: Tokenizer::new(&block.text, range.start, rules.dialect.delimiter),
            end: range.end,
            keeps_empty_rows,
            skipped: SkippedRows::default(),
            is_unterminated: false,
        }
    }

    /// Where the next row starts.
    pub fn position(&self) -> usize {
        self.tokenizer.position()
    }

    /// Fills `bounds` with at most `max_rows` rows; it is empty after the last.
    pub fn read_rows(
        &mut self,
        max_rows: usize,
        bounds: &mut Vec<usize>,
    ) -> Result<(), SyntaxError> {
        let text = &self.block.text[..];
        let stride = self.rules.stride();
        bounds.clear();
        while bounds.len() < max_rows * stride && self.position() < self.end {
            let first_bound = bounds.len();
            let offset = self.position();
            let is_closed = self.tokenizer.next_row(bounds).is_ok();
            let is_plain = is_closed
                && bounds.len() == first_bound + stride
                && !self.rules.needs_inspection[usize::from(text[offset])]
                && !self.tokenizer.has_multiline_field;
            if is_plain {
                continue;
            }
            let outcome = if is_closed {
                self.inspect_row(&bounds[first_bound..])
            } else {
                Err(FileErrorKind::UnclosedQuote)
            };
            let last_bound = bounds[bounds.len() - 1];
            let kept_length =
                if matches!(outcome, Ok(true)) { first_bound + stride } else { first_bound };
            bounds.resize(kept_length, last_bound);
            outcome.map_err(|kind| SyntaxError::new(offset, kind))?;
        }
        self.is_unterminated |= bounds.last() == Some(&(text.len() + 1));
        Ok(())
    }

    /// Returns whether the row with `bounds` is data.
    #[inline(never)]
    fn inspect_row(&mut self, bounds: &[usize]) -> Result<bool, FileErrorKind> {
        let rules = self.rules;
        let text = &self.block.text[..];
        let field_count = bounds.len() - 1;
        let column_count = rules.stride() - 1;
        let line = &text[bounds[0]..bounds[field_count] - 1];
        if std::mem::take(&mut self.tokenizer.has_multiline_field) && rules.joins_rows(line) {
            return Err(FileErrorKind::UnclosedQuote);
        } else if rules.is_empty(line) {
            return Ok(self.keeps_empty_rows && (field_count > 1 || column_count == 1));
        } else if rules.is_header(text, bounds) {
            self.skipped.headers += 1;
            return Ok(false);
        } else if rules.is_comment(line, field_count) {
            self.skipped.comments += 1;
            return Ok(false);
        } else if field_count == column_count || rules.fits_header(text, bounds) {
            return Ok(true);
        } else if rules.skips_bad_rows {
            self.skipped.malformed += 1;
            return Ok(false);
        }
        let is_last = self.block.is_last && text[self.position()..].trim_ascii().is_empty();
        let delimiter = char::from(rules.dialect.delimiter);
        let text = get_contents(text, bounds).join(&delimiter.to_string());
        Err(FileErrorKind::FieldCount {
            text,
            field_count,
            expected: column_count,
            delimiter,
            is_last,
        })
    }
}
