//! The one rule by which a name that a user gives matches a column, a class or a category.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::{Diagnostic, DiagnosticError, ErrorKind, Wording};

/// The maximum number of candidates in a [`NameError`].
const MAX_LISTED_NAMES: usize = 20;

/// A name that matches nothing, or more than one name.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct NameError {
    /// What the name refers to, such as "feature" or "class".
    pub noun: String,
    /// The name that was given.
    pub name: String,
    /// Whether several names match, rather than none.
    pub is_ambiguous: bool,
    /// The first matching names if it is ambiguous, and otherwise the first known names.
    pub candidates: Vec<String>,
}

impl Diagnostic for NameError {
    fn format_message(&self, _: &dyn Wording) -> String {
        let Self { noun, name, candidates, .. } = self;
        if self.is_ambiguous {
            format!("the {noun} {name:?} is ambiguous; give one of {candidates:?} exactly")
        } else {
            format!("there is no {noun} {name:?}; the first are {candidates:?}")
        }
    }
}

impl DiagnosticError for NameError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidParameter
    }
}

crate::impl_display!(error NameError);

/// Finds the name that matches exactly, or else the only one with the same normalized form.
pub struct NameIndex<'a> {
    names: Vec<Cow<'a, str>>,
    exact: HashMap<Cow<'a, str>, usize>,
    /// `None` where several names share a normalized form. Built on the first inexact lookup.
    normalized: OnceLock<HashMap<String, Option<usize>>>,
    normalize: fn(&str) -> String,
}

impl<'a> NameIndex<'a> {
    /// Indexes column names, with [`normalize_column_name`].
    pub fn from_columns(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(names, normalize_column_name)
    }

    /// As [`NameIndex::from_columns`], for an index that must outlive the source of its names.
    pub fn from_owned_columns(names: impl IntoIterator<Item = String>) -> Self {
        Self::new(names, normalize_column_name)
    }

    /// Indexes classes or categories, with [`normalize_label`].
    pub fn from_labels(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(names, normalize_label)
    }

    fn new(
        names: impl IntoIterator<Item: Into<Cow<'a, str>>>,
        normalize: fn(&str) -> String,
    ) -> Self {
        let names: Vec<Cow<str>> = names.into_iter().map(Into::into).collect();
        // Inserting in reverse keeps the first of any duplicate names.
        let exact =
            names.iter().enumerate().rev().map(|(index, name)| (name.clone(), index)).collect();
        Self { names, exact, normalized: OnceLock::new(), normalize }
    }

    fn index_normalized_names(&self) -> HashMap<String, Option<usize>> {
        let mut normalized = HashMap::default();
        normalized.reserve(self.names.len());
        for (index, name) in self.names.iter().enumerate() {
            normalized
                .entry((self.normalize)(name))
                .and_modify(|unique_index| *unique_index = None)
                .or_insert(Some(index));
        }
        normalized
    }

    /// Returns the index of `name`; `None` if it matches nothing, or is ambiguous.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied().or_else(|| {
            *self
                .normalized
                .get_or_init(|| self.index_normalized_names())
                .get(&(self.normalize)(name))?
        })
    }

    /// Returns the index of `name`.
    ///
    /// # Errors
    /// If `name` is unknown or ambiguous. `noun` says what a name refers to, such as "feature".
    pub fn require(&self, name: &str, noun: &str) -> Result<usize, NameError> {
        self.find(name).ok_or_else(|| {
            let key = (self.normalize)(name);
            let is_match = |known: &Cow<str>| (self.normalize)(known) == key;
            let is_ambiguous = self.names.iter().any(is_match);
            let candidates = self.names.iter().filter(|known| !is_ambiguous || is_match(known));
            let candidates = candidates.take(MAX_LISTED_NAMES).map(ToString::to_string).collect();
            NameError { noun: noun.into(), name: name.into(), is_ambiguous, candidates }
        })
    }
}

/// Removes letter case, character width and the formatting of a number. Punctuation stays, since
/// it is all that separates labels such as `-1` and `1`, or `A-` and `A`.
pub fn normalize_label(text: &str) -> String {
    match text.parse::<f64>() {
        // Beyond 15 digits, different codes would round to one number.
        Ok(number) if text.len() <= 15 && !text.contains(['e', 'E']) => (number + 0.0).to_string(),
        _ if text.is_ascii() => text.to_ascii_lowercase(),
        _ => text.nfkc().flat_map(char::to_lowercase).collect(),
    }
}

/// Removes letter case, character width, whitespace and the punctuation between words.
pub fn normalize_column_name(name: &str) -> String {
    let is_kept = |c: &char| !c.is_whitespace() && !matches!(c, '_' | '-' | '.' | '(' | ')' | '#');
    if name.is_ascii() {
        return name.chars().filter(is_kept).map(|c| c.to_ascii_lowercase()).collect();
    }
    name.nfkc().flat_map(char::to_lowercase).filter(is_kept).collect()
}
