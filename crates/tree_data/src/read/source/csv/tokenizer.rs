//! Finds the fields of CSV text (RFC 4180), 64 bytes at a time and without copying them.
//!
//! A quote opens a field only at its start, though spaces may come first; elsewhere it is text.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use crate::read::dictionary::{Entry, Quoting, trim_field};
use crate::read::source::blocks::skip_line_end;
use crate::read::source::quotes::{ClosingQuote, find_closing_quote};

const WINDOW: usize = 64;

/// The row has a quote that is never closed, or that is closed on a later line in the middle of a
/// field.
pub struct Unclosed;

pub struct Tokenizer<'a> {
    text: &'a [u8],
    delimiter: u8,
    level: Level,
    /// Where the next row starts.
    position: usize,
    /// The start of the window, and a bit for each delimiter, line end or quote ahead in it.
    window: usize,
    marks: u64,
    /// Set by each row that has a line end inside quotes.
    pub has_multiline_field: bool,
}

impl<'a> Tokenizer<'a> {
    pub fn new(text: &'a [u8], start: usize, delimiter: u8) -> Self {
        let level = Level::new();
        let mut tokenizer = Self {
            text,
            delimiter,
            level,
            position: start,
            window: 0,
            marks: 0,
            has_multiline_field: false,
        };
        tokenizer.load_window(start);
        tokenizer
    }

    /// Where the next row starts; the end of the text after the last.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Appends the next row's bounds: its field `n` is [`get_field`]`(text, bounds, n)`.
    #[inline]
    pub fn next_row(&mut self, bounds: &mut Vec<usize>) -> Result<(), Unclosed> {
        let mut start = self.position;
        let mut marks = self.marks;
        bounds.push(start);
        let end = loop {
            if marks == 0 {
                if self.window + WINDOW >= self.text.len() {
                    break self.text.len();
                }
                marks = self.load_window(self.window + WINDOW);
                continue;
            }
            let offset = self.window + marks.trailing_zeros() as usize;
            marks &= marks - 1;
            match self.text[offset] {
                byte if byte == self.delimiter => {
                    start = offset + 1;
                    bounds.push(start);
                }
                b'"' if self.text[start..offset].iter().all(|&byte| byte == b' ') => {
                    marks = self.skip_quoted_field(offset)?;
                }
                // Also the line ends that were skipped before this row.
                byte if byte == b'"' || offset < start => {}
                _ => break offset,
            }
        };
        bounds.push(end + 1);
        self.position = skip_line_end(self.text, end);
        self.marks = marks;
        Ok(())
    }

    /// Returns the marks after the quote that closes the one at `opening`.
    fn skip_quoted_field(&mut self, opening: usize) -> Result<u64, Unclosed> {
        let ClosingQuote { offset, is_on_later_line } =
            find_closing_quote(self.text, opening).ok_or(Unclosed)?;
        if is_on_later_line {
            let next = self.text[offset + 1..].iter().find(|&&byte| byte != b' ');
            if next.is_some_and(|&byte| ![self.delimiter, b'\n', b'\r'].contains(&byte)) {
                return Err(Unclosed);
            }
            self.has_multiline_field = true;
        }
        Ok(self.load_window(offset + 1))
    }

    #[inline]
    fn load_window(&mut self, offset: usize) -> u64 {
        let rest = &self.text[offset..];
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
            std::array::from_fn(|index| rest.get(index).copied().unwrap_or(b' '))
        });
        self.window = offset;
        self.marks = dispatch!(self.level, simd => {
            let bytes = u8x64::load_array(simd, bytes);
            let line_ends = bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r');
            (line_ends | bytes.simd_eq(self.delimiter) | bytes.simd_eq(b'"')).to_bitmask()
        });
        self.marks
    }
}

/// Returns the range of a field, with its padding and quotes.
#[inline]
pub fn get_field_range(bounds: &[usize], index: usize) -> Range<usize> {
    let end = bounds[index + 1] - 1;
    bounds[index].min(end)..end
}

pub fn get_field<'a>(text: &'a [u8], bounds: &[usize], index: usize) -> &'a [u8] {
    &text[get_field_range(bounds, index)]
}

/// Returns a field without its quotes, but with the padding of its content.
pub fn unquote(field: &[u8]) -> (Cow<'_, str>, Quoting) {
    // The text is UTF-8, and fields end at ASCII bytes.
    let field = std::str::from_utf8(field).unwrap_or_default();
    match trim_field(field).strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if inner.contains('"') => {
            (inner.replace("\"\"", "\"").into(), Quoting::Literal)
        }
        Some(inner) => (inner.into(), Quoting::Literal),
        None => (field.into(), Quoting::Bare),
    }
}

/// Returns a field without its quotes, and without padding inside or outside them.
pub fn get_content(field: &[u8]) -> Cow<'_, str> {
    match unquote(field).0 {
        Cow::Borrowed(text) => trim_field(text).into(),
        Cow::Owned(text) => trim_field(&text).to_owned().into(),
    }
}

/// Returns `None` for an empty field.
pub fn make_entry(field: &[u8], keeps_original: bool) -> Option<Entry> {
    let (text, quoting) = unquote(field);
    (!text.is_empty()).then(|| Entry::new(&text, quoting, keeps_original))
}

/// Returns the content of every field of one row.
pub fn get_contents(text: &[u8], bounds: &[usize]) -> Vec<String> {
    (0..bounds.len() - 1)
        .map(|index| get_content(get_field(text, bounds, index)).into_owned())
        .collect()
}
