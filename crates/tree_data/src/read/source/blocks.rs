//! Text as UTF-8, in blocks of complete rows, so that memory does not grow with the file.

use std::io::{Cursor, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::input_file::TextBytes;
use super::quotes::find_end_of_complete_rows;
use crate::limits::MAX_ROW_BYTES;
use crate::{Error, FileErrorKind};

const BLOCK_BYTES: usize = 1 << 23;

/// The detector's sample, which starts at the first byte that is not valid UTF-8.
const DETECTION_BYTES: usize = 1 << 16;
const MIN_CHUNK_BYTES: usize = 1 << 15;
const MAX_CHUNK_BYTES: usize = 1 << 20;
/// Wide files get longer chunks, since every chunk has a buffer for every column.
const CHUNK_BYTES_PER_COLUMN: usize = 1 << 9;

pub struct Block {
    pub text: Vec<u8>,
    pub lines_before: usize,
    pub is_first: bool,
    pub is_last: bool,
}

impl Block {
    /// Returns the line, from 1, that holds `offset`.
    pub fn find_line(&self, offset: usize) -> usize {
        let ends = memchr::memchr2_iter(b'\n', b'\r', &self.text[..offset]);
        self.lines_before + 1 + ends.filter(|&end| !self.text[end..].starts_with(b"\r\n")).count()
    }
}

/// Returns the offset after the line end at `offset`. `\r\r\n`, as Python's `csv` module writes on
/// Windows, is one line end.
#[inline]
pub fn skip_line_end(text: &[u8], offset: usize) -> usize {
    offset
        + match text[offset..] {
            [] => 0,
            [b'\r', b'\n', ..] => 2,
            [b'\r', b'\r', b'\n', ..] => 3,
            _ => 1,
        }
}

/// Returns the start of the first line after `offset`.
pub fn find_next_line(text: &[u8], offset: usize) -> usize {
    let line_end = memchr::memchr2(b'\n', b'\r', &text[offset..]);
    line_end.map_or(text.len(), |index| skip_line_end(text, offset + index))
}

/// Returns the offset and the text, without the line end, of each line in `range`.
pub fn split_lines(text: &[u8], range: Range<usize>) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let line_start = (start < range.end).then_some(start)?;
        start = find_next_line(text, line_start);
        Some((line_start, text[line_start..start].trim_ascii_end()))
    })
}

/// Divides `range` at line ends into tasks for threads. A boundary may lie inside quotes.
pub fn split_chunks(text: &[u8], range: Range<usize>, column_count: usize) -> Vec<Range<usize>> {
    let chunk_bytes = (range.len() / (8 * rayon::current_num_threads()))
        .clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES)
        .max(column_count * CHUNK_BYTES_PER_COLUMN);
    let mut chunks = Vec::new();
    let mut start = range.start;
    while start < range.end {
        let end = find_next_line(text, range.end.min(start + chunk_bytes)).min(range.end);
        chunks.push(start..end);
        start = end;
    }
    chunks
}

pub fn find_encoding(label: &str) -> Result<&'static Encoding, Error> {
    Encoding::for_label(label.as_bytes()).ok_or_else(|| {
        let expected = "a name such as windows-1252, gbk or shift_jis";
        tree_model::InvalidParameter::new("encoding", label, expected).into()
    })
}

pub struct BlockReader {
    path: PathBuf,
    bytes: TextBytes,
    pub encoding: &'static Encoding,
    /// The text that was read beyond the last block.
    remainder: Vec<u8>,
    lines_before: usize,
    is_first: bool,
    is_done: bool,
}

impl BlockReader {
    pub fn new(
        path: &Path,
        mut bytes: TextBytes,
        given_encoding: Option<&'static Encoding>,
    ) -> Result<Self, Error> {
        let mut remainder = Vec::new();
        let read = bytes.append_to(&mut remainder, BLOCK_BYTES);
        read.map_err(|error| Error::in_file(path, error))?;
        let (encoding, bom_length) = Encoding::for_bom(&remainder)
            .unwrap_or_else(|| (given_encoding.unwrap_or_else(|| detect_encoding(&remainder)), 0));
        remainder.drain(..bom_length);
        if encoding != UTF_8 {
            let encoded = Cursor::new(std::mem::take(&mut remainder)).chain(bytes.into_stream());
            let decoded = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(encoded);
            bytes = TextBytes::Stream(Box::new(decoded));
        }
        let path = path.to_owned();
        Ok(Self {
            path,
            bytes,
            encoding,
            remainder,
            lines_before: 0,
            is_first: true,
            is_done: false,
        })
    }

    /// The first call always returns a block, which may be empty.
    pub fn next_block(&mut self) -> Result<Option<Block>, Error> {
        if self.is_done {
            return Ok(None);
        }
        let mut text = std::mem::take(&mut self.remainder);
        let end = self.read_complete_rows(&mut text)?;
        self.remainder = Vec::with_capacity(if self.is_done { 0 } else { BLOCK_BYTES });
        self.remainder.extend_from_slice(&text[end..]);
        text.truncate(end);
        let is_first = std::mem::take(&mut self.is_first);
        let block =
            Block { text, lines_before: self.lines_before, is_first, is_last: self.is_done };
        self.check_encoding(&block)?;
        if !self.is_done {
            self.lines_before = if memchr::memchr(b'\r', &block.text).is_some() {
                block.find_line(end) - 1
            } else {
                self.lines_before + memchr::memchr_iter(b'\n', &block.text).count()
            };
        }
        Ok(Some(block))
    }

    /// Extends `text`, and returns the length of the part that makes the next block.
    fn read_complete_rows(&mut self, text: &mut Vec<u8>) -> Result<usize, Error> {
        let mut size = BLOCK_BYTES;
        loop {
            let requested = size.saturating_sub(text.len());
            let count = self.bytes.append_to(text, requested);
            self.is_done = count.map_err(|error| Error::in_file(&self.path, error))? < requested;
            if self.is_done {
                return Ok(text.len());
            }
            let end = find_end_of_complete_rows(text);
            if end > 0 {
                // Rows without values move to the next block, which shows whether they end the
                // file.
                let is_value = |byte: &u8| *byte > b' ' && !b",;|".contains(byte);
                let last_value = text[..end].iter().rposition(is_value);
                return Ok(last_value.map_or(end, |offset| find_next_line(text, offset).min(end)));
            }
            if size >= MAX_ROW_BYTES {
                let line = self.lines_before + 1;
                return Err(Error::in_line(&self.path, line, FileErrorKind::RowTooLong));
            }
            size *= 2;
        }
    }

    fn check_encoding(&self, block: &Block) -> Result<(), Error> {
        let invalid_offset = if self.encoding == UTF_8 {
            Some(Encoding::utf8_valid_up_to(&block.text)).filter(|&valid| valid < block.text.len())
        } else {
            memchr::memmem::find(&block.text, "\u{fffd}".as_bytes())
        };
        let Some(offset) = invalid_offset else { return Ok(()) };
        let kind = FileErrorKind::InvalidEncoding { encoding: self.encoding.name() };
        Err(Error::in_line(&self.path, block.find_line(offset), kind))
    }
}

fn detect_encoding(bytes: &[u8]) -> &'static Encoding {
    let valid = Encoding::utf8_valid_up_to(bytes);
    // A block may end inside a character.
    if valid == bytes.len() || (bytes.len() == BLOCK_BYTES && valid + 4 > bytes.len()) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let line_start = memchr::memrchr(b'\n', &bytes[..valid]).unwrap_or(0);
    detector.feed(&bytes[line_start..bytes.len().min(valid + DETECTION_BYTES)], false);
    detector.guess(None, Utf8Detection::Deny)
}
