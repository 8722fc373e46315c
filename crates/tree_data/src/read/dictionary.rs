//! A dictionary-encoded column of text.

use std::borrow::Cow;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::parse::default_markers::is_default_marker;
use super::parse::markers::MarkerSet;
use crate::{MISSING, category_encoding};

/// One distinct value of a column.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    /// Trimmed, and in Unicode's composed form.
    pub text: String,
    /// The text as the source has it, if that differs and was requested.
    original: Option<Box<str>>,
    /// Whether it is an unquoted default marker, such as `NA`.
    pub is_bare_marker: bool,
}

/// Whether a source shows that a field is text.
#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Bare,
    /// Quoted, or of a string type.
    Literal,
}

impl Entry {
    pub fn new(original: &str, quoting: Quoting, keeps_original: bool) -> Self {
        let trimmed = trim_field(original);
        let text: String =
            if trimmed.is_ascii() { trimmed.into() } else { trimmed.nfc().collect() };
        Self {
            original: (keeps_original && text != original).then(|| original.into()),
            is_bare_marker: quoting == Quoting::Bare && is_default_marker(&text),
            text,
        }
    }

    /// Returns the entry of a typed value that is used as a category.
    pub fn from_value(value: impl ToString) -> Self {
        Self { text: value.to_string(), original: None, is_bare_marker: false }
    }

    /// The names are those that pandas writes.
    #[cfg(any(feature = "parquet", feature = "xlsx"))]
    pub fn from_boolean(value: bool) -> Self {
        Self::from_value(if value { "True" } else { "False" })
    }

    #[cfg(any(feature = "parquet", feature = "xlsx"))]
    pub fn from_time(seconds: f64, time: tree_model::TemporalType) -> Self {
        Self::from_value(super::parse::dates::format_seconds(seconds, time))
    }

    pub fn original(&self) -> &str {
        self.original.as_deref().unwrap_or(&self.text)
    }

    pub fn is_missing(&self, markers: &MarkerSet, keep_na: bool) -> bool {
        self.text.is_empty() || (self.is_bare_marker && !keep_na) || markers.contains(&self.text)
    }
}

pub fn trim_field(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\0')
}

/// The values of one batch. Two keys may have equal entries, which [`Dictionary`] merges.
#[derive(Default)]
pub struct TextBatch {
    pub entries: Vec<Entry>,
    /// Each row's index into `entries`, or `MISSING`.
    pub codes: Vec<u32>,
    code_by_key: HashMap<Box<[u8]>, u32>,
}

impl TextBatch {
    /// Adds a row. `make_entry` is called once for each `key`, and returns `None` for a null.
    #[inline]
    pub fn push(&mut self, key: &[u8], make_entry: impl FnOnce() -> Option<Entry>) {
        let code = self.code_by_key.get(key).copied().unwrap_or_else(|| {
            let entry = make_entry();
            let code = if entry.is_some() { self.entries.len() as u32 } else { MISSING };
            self.entries.extend(entry);
            self.code_by_key.insert(key.into(), code);
            code
        });
        self.codes.push(code);
    }

    pub fn push_number(&mut self, number: f64) {
        self.push_typed(b'n', number, || Entry::from_value(number + 0.0));
    }

    #[cfg(any(feature = "parquet", feature = "xlsx"))]
    pub fn push_boolean(&mut self, value: Option<bool>) {
        self.push_typed(b'b', value.map_or(f64::NAN, f64::from), || {
            Entry::from_boolean(value == Some(true))
        });
    }

    #[cfg(any(feature = "parquet", feature = "xlsx"))]
    pub fn push_time(&mut self, seconds: f64, time: tree_model::TemporalType) {
        self.push_typed(time as u8, seconds, || Entry::from_time(seconds, time));
    }

    /// The key starts with a byte that UTF-8 never has, since a sheet's column may mix types with
    /// text.
    fn push_typed(&mut self, type_tag: u8, value: f64, make_entry: impl FnOnce() -> Entry) {
        let mut key = [0xff, type_tag, 0, 0, 0, 0, 0, 0, 0, 0];
        key[2..].copy_from_slice(&value.to_le_bytes());
        self.push(&key, || (!value.is_nan()).then(make_entry));
    }

    /// Adds a row whose text has no quotes or escapes left.
    pub fn push_text(&mut self, text: Option<Cow<str>>, quoting: Quoting, keeps_original: bool) {
        match text {
            Some(text) => {
                self.push(text.as_bytes(), || Some(Entry::new(&text, quoting, keeps_original)));
            }
            None => self.codes.push(MISSING),
        }
    }
}

/// The values of several batches, with markers and padding still distinguishable.
#[derive(Default)]
pub struct Dictionary {
    code_by_entry: HashMap<Entry, u32>,
    codes: Vec<u32>,
}

impl Dictionary {
    pub fn append(&mut self, batch: TextBatch) {
        self.code_by_entry.reserve(batch.entries.len());
        let intern = |entry: Entry| {
            let next_code = self.code_by_entry.len() as u32;
            *self.code_by_entry.entry(entry).or_insert(next_code)
        };
        let new_codes: Vec<u32> = batch.entries.into_iter().map(intern).collect();
        let start = self.codes.len();
        self.codes.extend_from_slice(&batch.codes);
        category_encoding::recode(&mut self.codes[start..], &new_codes);
    }

    /// Returns the entries in order of first appearance, and each row's index into them.
    pub fn into_entries(self) -> (Vec<Entry>, Vec<u32>) {
        let mut entries = vec![None; self.code_by_entry.len()];
        for (entry, code) in self.code_by_entry {
            entries[code as usize] = Some(entry);
        }
        (entries.into_iter().flatten().collect(), self.codes)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.code_by_entry.keys()
    }

    /// Returns each row's number, in which NaN is missing; `None` if `parse` rejects an entry.
    pub fn decode(&self, parse: impl Fn(&str) -> Option<f64>) -> Option<Vec<f64>> {
        let mut numbers = vec![f64::NAN; self.code_by_entry.len()];
        for (entry, &code) in &self.code_by_entry {
            numbers[code as usize] = parse(&entry.text)?;
        }
        Some(decode(&self.codes, &numbers))
    }

    /// Returns the column without the entries for which `is_missing` holds.
    pub fn resolve(self, is_missing: impl Fn(&Entry) -> bool) -> TextColumn {
        let (entries, codes) = self.into_entries();
        let has_padding = entries.iter().any(|entry| entry.original.is_some());
        let texts = entries.into_iter().map(|entry| (!is_missing(&entry)).then_some(entry.text));
        // Two entries have equal text only if they differ in padding, or in quotes around a marker.
        TextColumn::new(texts.collect(), codes, |text| has_padding || is_default_marker(text))
    }
}

/// A column of text whose missing values are decided.
pub struct TextColumn {
    /// Distinct, in order of first appearance; each has a row.
    pub values: Vec<String>,
    /// Each row's index into `values`, or `MISSING`.
    pub codes: Vec<u32>,
}

impl TextColumn {
    /// `codes` index `texts`, which may be unused or `None` for missing. Those for which
    /// `may_repeat` holds may also be equal.
    fn new(
        mut texts: Vec<Option<String>>,
        mut codes: Vec<u32>,
        may_repeat: impl Fn(&str) -> bool,
    ) -> Self {
        let mut values = Vec::with_capacity(texts.len());
        let mut code_by_text = HashMap::default();
        let mut new_codes: Vec<Option<u32>> = vec![None; texts.len()];
        for code in codes.iter_mut().filter(|code| **code != MISSING) {
            let old_code = *code as usize;
            *code = *new_codes[old_code].get_or_insert_with(|| {
                let Some(text) = texts[old_code].take() else { return MISSING };
                let next_code = values.len() as u32;
                let code = if may_repeat(&text) {
                    *code_by_text.entry(text.clone()).or_insert(next_code)
                } else {
                    next_code
                };
                values.extend((code == next_code).then_some(text));
                code
            });
        }
        Self { values, codes }
    }

    /// Replaces each value by the result of `map`, in which `None` is missing.
    pub fn map_values(self, map: impl FnMut(&String) -> Option<String>) -> Self {
        Self::new(self.values.iter().map(map).collect(), self.codes, |_| true)
    }

    /// Returns the number of rows of each value.
    pub fn count_rows(&self) -> Vec<usize> {
        let mut counts = vec![0; self.values.len()];
        for &code in self.codes.iter().filter(|&&code| code != MISSING) {
            counts[code as usize] += 1;
        }
        counts
    }

    pub fn find_first_row(&self, value_index: usize) -> usize {
        self.codes.iter().position(|&code| code as usize == value_index).unwrap_or(0)
    }

    /// Returns each row's element of `numbers`, which has one for each value.
    pub fn decode(&self, numbers: &[f64]) -> Vec<f64> {
        decode(&self.codes, numbers)
    }

    /// Makes `row` missing, and removes its value if no other row has it.
    pub fn clear_row(&mut self, row: usize) {
        self.codes[row] = MISSING;
        let texts = self.values.drain(..).map(Some).collect();
        *self = Self::new(texts, std::mem::take(&mut self.codes), |_| false);
    }
}

fn decode(codes: &[u32], numbers: &[f64]) -> Vec<f64> {
    codes.iter().map(|&code| numbers.get(code as usize).copied().unwrap_or(f64::NAN)).collect()
}
