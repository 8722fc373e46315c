//! Decides which values of a text column are one category, and matches them with known ones.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tree_model::{NameIndex, normalize_label};

use super::dictionary::{Entry, TextColumn};

use super::parse::number_format::{NumberFormat, parse_boolean};
use crate::{MISSING, Warning, category_encoding};

/// Sorted or model-ordered names, and each row's index into them.
pub struct Categories {
    pub names: Vec<String>,
    pub codes: Vec<u32>,
}

impl Categories {
    /// Encodes `column`. Words that differ only in letter case are merged into the most frequent
    /// one.
    pub fn new(mut column: TextColumn, column_name: &str, warnings: &mut Vec<Warning>) -> Self {
        let values = &column.values;
        let mut groups = BTreeMap::<String, Vec<usize>>::new();
        for (index, value) in values.iter().enumerate() {
            // Codes such as 250.1 and 250.10, or +1 and 1, are distinct.
            let is_code = value.starts_with(char::is_numeric)
                || value.parse::<f64>().is_ok_and(f64::is_finite);
            groups
                .entry(if is_code { value.clone() } else { normalize_label(value) })
                .or_default()
                .push(index);
        }
        groups.retain(|_, group| group.len() > 1);
        let mut representatives: Vec<usize> = (0..values.len()).collect();
        if !groups.is_empty() {
            let case_variants = || groups.values().flatten().map(|&index| &values[index]);
            // In short codes ("a", "mS") and in mixed ones ("AaBb"), letter case has a meaning.
            let are_merged = values.iter().any(|value| value.chars().count() > 2)
                && case_variants().all(|value| has_word_case(value));
            warnings.push(Warning::CaseVariants {
                column: column_name.to_owned(),
                values: case_variants().cloned().collect(),
                are_merged,
            });
            let counts = column.count_rows();
            for group in groups.values().filter(|_| are_merged) {
                let most_frequent =
                    group.iter().max_by_key(|&&index| (counts[index], &values[index]));
                for &index in group {
                    representatives[index] = *most_frequent.unwrap_or(&index);
                }
            }
        }
        let category_encoding::Encoded { names, codes: new_codes } =
            category_encoding::encode(representatives.iter().map(|&index| Some(&values[index])));
        category_encoding::recode(&mut column.codes, &new_codes);
        Self { names, codes: column.codes }
    }

    /// Makes the names start with `known`, followed by each other one, once.
    pub fn prepend_known(&mut self, known: &[String], format: NumberFormat) {
        let matcher = Matcher::new(known, format);
        let mut all_names = known.to_vec();
        let mut appended = HashMap::default();
        let mut new_codes: Vec<u32> =
            self.names.iter().map(|name| matcher.find(name).unwrap_or(MISSING)).collect();
        for (name, code) in
            self.names.iter().zip(&mut new_codes).filter(|(_, code)| **code == MISSING)
        {
            *code = *appended.entry(name).or_insert_with(|| {
                all_names.push(name.clone());
                all_names.len() as u32 - 1
            });
        }
        category_encoding::recode(&mut self.codes, &new_codes);
        self.names = all_names;
    }
}

/// Whether each word of `text` is in lower case, in upper case or capitalized.
fn has_word_case(text: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).all(|word| {
        !word.chars().any(char::is_lowercase) || !word.chars().skip(1).any(char::is_uppercase)
    })
}

/// Finds values among a model's categories or classes.
pub struct Matcher<'a> {
    exact: HashMap<&'a str, u32>,
    trimmed: NameIndex<'a>,
    format: NumberFormat,
}

impl<'a> Matcher<'a> {
    pub fn new(known: &'a [String], format: NumberFormat) -> Self {
        let exact = known.iter().map(String::as_str).zip(0..).collect();
        Self {
            exact,
            trimmed: NameIndex::from_labels(known.iter().map(|name| name.trim())),
            format,
        }
    }

    /// Returns the name that equals `entry`, with or without its padding.
    pub fn find_exact(&self, entry: &Entry) -> Option<u32> {
        self.exact.get(entry.original()).or_else(|| self.exact.get(&*entry.text)).copied()
    }

    /// Returns the code of `entry`, which is `MISSING` for a marker; `None` if it is unknown.
    /// A known name wins over a marker.
    pub fn match_entry(&self, entry: &Entry, is_missing: impl Fn(&Entry) -> bool) -> Option<u32> {
        self.find_exact(entry)
            .or_else(|| if is_missing(entry) { Some(MISSING) } else { self.find(&entry.text) })
            .or_else(|| self.find_boolean(&entry.text))
    }

    /// Returns the name `1` or `0` for a boolean. scikit-learn stores boolean categories as
    /// numbers.
    fn find_boolean(&self, text: &str) -> Option<u32> {
        self.exact.get(&*parse_boolean(text)?.to_string()).copied()
    }

    /// Returns the name that equals `text`, or else the only one with its value or its letters.
    pub fn find(&self, text: &str) -> Option<u32> {
        // Beyond 15 digits, different integers would round to one number.
        let is_exact = |number: &f64| number.abs() < 1e15;
        let find_number =
            || self.trimmed.find(&(self.format.parse(text).filter(is_exact)? + 0.0).to_string());
        let find_similar =
            || self.trimmed.find(text).or_else(find_number).map(|index| index as u32);
        self.exact.get(text).copied().or_else(find_similar)
    }
}

/// The user's mapping from old class names to new ones.
pub struct Renaming<'a> {
    pairs: &'a [(String, String)],
    old_names: Vec<String>,
}

impl<'a> Renaming<'a> {
    pub fn new(pairs: &'a [(String, String)]) -> Self {
        Self { pairs, old_names: pairs.iter().map(|(old_name, _)| old_name.clone()).collect() }
    }

    /// Replaces `labels` by their new names, and returns an old name that is not among them.
    pub fn apply<'b>(
        &self,
        labels: impl Iterator<Item = &'b mut String>,
        format: NumberFormat,
    ) -> Option<&str> {
        let matcher = Matcher::new(&self.old_names, format);
        let mut is_used = vec![false; self.pairs.len()];
        for label in labels {
            if let Some(index) = matcher.find(label) {
                is_used[index as usize] = true;
                label.clone_from(&self.pairs[index as usize].1);
            }
        }
        is_used.iter().position(|is_used| !is_used).map(|index| self.old_names[index].as_str())
    }
}
