//! Dialect detection: the delimiter, the header, and the lines that are not data.

use std::borrow::Cow;

use super::tokenizer::{Tokenizer, get_contents};
use crate::FileErrorKind;
use crate::read::Reader;
use crate::read::source::Expected;
use crate::read::source::blocks::find_next_line;
use crate::read::source::header::{
    HeaderScore, HeaderSearch, MAX_HEADER_ROWS, Row, has_units_row, is_number,
};

/// In ascending order of preference.
const DELIMITERS: [u8; 4] = *b"|\t;,";
/// As a delimiter, any run of spaces and tabs.
const WHITESPACE: u8 = b' ';
const MAX_HEADER_BYTES: usize = 1 << 13;
/// This many rows are inspected however long they are.
const MIN_INSPECTED_ROWS: usize = 4;

pub struct Dialect {
    /// The byte between fields, after [`collapse_whitespace`] if the file
    /// `is_whitespace_separated`.
    pub delimiter: u8,
    pub is_whitespace_separated: bool,
    /// One for each field of a row; empty where the file gives none.
    pub names: Row,
    /// The header and the units row, if there are any. A logger that restarts writes them again.
    pub header_rows: Vec<Row>,
    /// The offset of the first row of data.
    pub data_start: usize,
    /// False if `#` starts the first column's values, as in `#ff8800`.
    pub has_comments: bool,
    /// The columns that hold a number in the first row of data.
    pub numeric_columns: Vec<usize>,
}

/// The first rows of a file under one delimiter.
struct Candidate {
    delimiter: u8,
    /// From the header on, without empty rows.
    rows: Vec<Row>,
    ranges: Vec<std::ops::Range<usize>>,
    score: HeaderScore,
}

impl Candidate {
    fn new(text: &[u8], delimiter: u8, reader: &Reader, search: &HeaderSearch) -> Option<Self> {
        let is_whitespace = delimiter == WHITESPACE;
        let mut start = 0;
        for _ in 0..reader.skip_rows.unwrap_or(0).min(text.len()) {
            start = find_next_line(text, start);
        }
        let text: Cow<[u8]> = if is_whitespace {
            // Collapsing the start of the text gives the same offsets as collapsing all of it.
            let inspected = text.len().min(start + 4 * MAX_HEADER_BYTES);
            let end = (0..MIN_INSPECTED_ROWS).fold(inspected, |end, _| find_next_line(text, end));
            start = collapse_whitespace(&text[..start]).len();
            collapse_whitespace(&text[..end]).into()
        } else {
            text.into()
        };
        let mut tokenizer =
            Tokenizer::new(&text, start, if is_whitespace { b'\t' } else { delimiter });
        let mut rows = Vec::new();
        let mut ranges = Vec::new();
        let mut bounds = Vec::new();
        while rows.len() < MAX_HEADER_ROWS
            && tokenizer.position() < text.len()
            && (rows.len() < MIN_INSPECTED_ROWS || tokenizer.position() < start + MAX_HEADER_BYTES)
            && tokenizer.next_row(&mut bounds).is_ok()
        {
            let mut row = get_contents(&text, &bounds);
            if is_whitespace && row.len() > 1 && row[0] == "#" {
                // NumPy writes its header as a comment.
                row.remove(0);
                if !search.has_header {
                    row.clear();
                }
            }
            if row.iter().any(|field| !field.is_empty()) {
                rows.push(row);
                ranges.push(bounds[0]..tokenizer.position());
            }
            bounds.clear();
        }
        let (index, score) = search.find_best_row(&rows)?;
        Some(Self {
            delimiter,
            rows: rows.split_off(index),
            ranges: ranges.split_off(index),
            score,
        })
    }

    fn count_numbers_in_last_row(&self) -> usize {
        self.rows.last().map_or(0, |row| row.iter().filter(|field| is_number(field)).count())
    }

    /// Spaces also occur inside fields, so they are the delimiter only on clear evidence.
    fn is_better_than_delimited(&self, delimited: &Self) -> bool {
        if self.score.name_count != delimited.score.name_count || self.score.name_count > 0 {
            return self.score.name_count > delimited.score.name_count;
        }
        let width = self.rows[0].len();
        let has_even_rows =
            2 * self.rows.iter().filter(|row| row.len() == width).count() > self.rows.len();
        let margin = usize::from(delimited.rows[0].len() > 1);
        has_even_rows
            && self.count_numbers_in_last_row() > delimited.count_numbers_in_last_row() + margin
    }
}

fn find_candidate(
    text: &[u8],
    reader: &Reader,
    expected: Expected,
    search: &HeaderSearch,
) -> Option<Candidate> {
    let make_candidate = |delimiter| Candidate::new(text, delimiter, reader, search);
    if let Some(delimiter) = reader.delimiter {
        return make_candidate(delimiter as u8);
    }
    let inspected_length = if reader.skip_rows.is_some() { text.len() } else { MAX_HEADER_BYTES };
    let inspected = &text[..text.len().min(inspected_length)];
    let is_present = |delimiter: &u8| *delimiter == b',' || inspected.contains(delimiter);
    let candidates = DELIMITERS.into_iter().filter(is_present).filter_map(make_candidate);
    let delimited = candidates.max_by_key(|candidate| {
        (candidate.score.name_count, search.count_fields(&candidate.rows[0]))
    })?;
    let has_all_names = delimited.score.name_count >= expected.names.len().max(1);
    // The only column of a file without a header may hold dates such as `25 Mar 2024`.
    let is_one_column_of_dates = !search.has_header
        && delimited.rows[0].len() == 1
        && expected.schema.is_some_and(
            |schema| matches!(&schema.features[..], [only] if only.temporal_type.is_some()),
        );
    if has_all_names || is_one_column_of_dates || !inspected.contains(&b' ') {
        return Some(delimited);
    }
    let spaced =
        make_candidate(WHITESPACE).filter(|spaced| spaced.is_better_than_delimited(&delimited));
    Some(spaced.unwrap_or(delimited))
}

impl Dialect {
    pub fn detect(text: &[u8], reader: &Reader, expected: Expected) -> Result<Self, FileErrorKind> {
        let search = HeaderSearch::new(reader, expected);
        let Candidate { delimiter, mut rows, ranges, score } =
            find_candidate(text, reader, expected, &search)
                .ok_or(FileErrorKind::NoTable { sheets: Vec::new() })?;
        let given_names = search.name_columns(&rows[0], score)?;
        let mut header_rows = Vec::new();
        if given_names.is_none() {
            let header_row_count = 1 + usize::from(has_units_row(&rows, reader));
            header_rows.extend(rows.drain(..header_row_count));
        }
        let data_start =
            header_rows.len().checked_sub(1).map_or(ranges[0].start, |last| ranges[last].end);
        let mut names = given_names.unwrap_or_else(|| header_rows[0].clone());

        let (commented, plain): (Vec<&Row>, Vec<&Row>) =
            rows.iter().partition(|row| row[0].starts_with('#'));
        let has_row_name =
            |row: &&Row| row.len() == names.len() + 1 && !row[names.len()].is_empty();
        // R's write.table names every row, and leaves that column out of the header.
        if !header_rows.is_empty() && plain.len() > 1 && plain.iter().all(has_row_name) {
            names.insert(0, String::new());
        }
        let commented_count = commented.iter().filter(|row| row.len() == names.len()).count();
        let first_row = plain.first().map_or(&[][..], |row| row);
        let is_whitespace_separated = delimiter == WHITESPACE;
        Ok(Self {
            delimiter: if is_whitespace_separated { b'\t' } else { delimiter },
            is_whitespace_separated,
            names,
            header_rows,
            data_start,
            has_comments: commented_count <= plain.len(),
            numeric_columns: (0..first_row.len())
                .filter(|&index| is_number(&first_row[index]))
                .collect(),
        })
    }
}

/// Replaces each run of spaces and tabs between two fields by one tab, and removes the other runs.
pub fn collapse_whitespace(text: &[u8]) -> Vec<u8> {
    let mut collapsed = Vec::with_capacity(text.len());
    let mut is_quoted = false;
    let mut follows_whitespace = false;
    for &byte in text {
        if matches!(byte, b' ' | b'\t') && !is_quoted {
            follows_whitespace = true;
            continue;
        }
        let starts_line = matches!(collapsed.last(), None | Some(b'\n' | b'\r'));
        if matches!(byte, b'\n' | b'\r') {
            is_quoted = false;
        } else if follows_whitespace && !starts_line {
            collapsed.push(b'\t');
        }
        if byte == b'"' {
            is_quoted =
                !is_quoted && matches!(collapsed.last(), None | Some(b'\n' | b'\r' | b'\t' | b'"'));
        }
        follows_whitespace = false;
        collapsed.push(byte);
    }
    collapsed
}
