//! Turns users' names into identifiers that are valid, unique, ASCII, and close to the original.

use std::collections::{HashMap, HashSet};

const MAX_NAME_LENGTH: usize = 48;

/// Symbols that distinguish names, as in `>50K` and `<=50K`, and their words. Longer ones come
/// first.
const SYMBOL_WORDS: [(&str, &str); 8] = [
    ("<=", " le "),
    (">=", " ge "),
    ("!=", " ne "),
    ("<", " lt "),
    (">", " gt "),
    ("=", " eq "),
    ("+", " plus "),
    ("%", " percent "),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Case {
    Snake,
    Upper,
    Pascal,
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

impl Case {
    pub fn to_identifier(self, name: &str) -> String {
        let mut identifier = self.join_words(&split_words(name));
        if identifier.starts_with(is_digit) {
            identifier.insert(0, if self == Self::Snake { 'n' } else { 'N' });
        }
        identifier
    }

    fn join_words(self, words: &[String]) -> String {
        match self {
            Self::Snake => words.join("_"),
            Self::Upper => words.join("_").to_ascii_uppercase(),
            Self::Pascal => words.iter().fold(String::new(), |mut joined, word| {
                if joined.ends_with(is_digit) && word.starts_with(is_digit) {
                    joined.push('_');
                }
                joined + &word[..1].to_ascii_uppercase() + &word[1..]
            }),
        }
    }
}

/// Transliterates `name` to ASCII, and splits it into one or more lower-case words.
fn split_words(name: &str) -> Vec<String> {
    let mut text = deunicode::deunicode_with_tofu(name, " ").trim().to_owned();
    if text.starts_with('-') {
        text.replace_range(..1, "minus ");
    } else if text.ends_with('-') {
        text.push_str(" minus");
    }
    let text = SYMBOL_WORDS.iter().fold(text, |text, (symbol, word)| text.replace(symbol, word));
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for character in text.chars().take(MAX_NAME_LENGTH) {
        if character.is_ascii_alphanumeric() {
            let is_camel_case_boundary = previous.is_lowercase() && character.is_uppercase();
            let continues_word = previous.is_ascii_alphanumeric() && !is_camel_case_boundary;
            match words.last_mut().filter(|_| continues_word) {
                Some(word) => word.push(character.to_ascii_lowercase()),
                None => words.push(character.to_ascii_lowercase().into()),
            }
        }
        previous = character;
    }
    if words.is_empty() { vec!["unnamed".into()] } else { words }
}

/// A set of identifiers that must differ from each other.
pub(crate) struct Namespace {
    case: Case,
    reserved_words: HashSet<&'static str>,
    /// Each allocated identifier, and the last numeric suffix that was tried for it.
    last_suffixes: HashMap<String, usize>,
}

impl Namespace {
    /// `reserved_words` are separated by spaces. An identifier that equals one gets a trailing
    /// underscore.
    pub fn new(case: Case, reserved_words: &'static str) -> Self {
        let reserved_words = reserved_words.split_whitespace().collect();
        Self { case, reserved_words, last_suffixes: HashMap::new() }
    }

    /// Allocates an identifier for each name. Names that already are identifiers take precedence.
    pub fn allocate_all<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        let names = Vec::from_iter(names);
        let mut identifiers: Vec<String> =
            names.iter().map(|name| self.case.to_identifier(name)).collect();
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_by_key(|&index| !names[index].eq_ignore_ascii_case(&identifiers[index]));
        for index in order {
            identifiers[index] = self.allocate_unique(&identifiers[index]);
        }
        identifiers
    }

    /// Allocates `requested`, with a numeric suffix if it is already in use.
    pub fn allocate_unique(&mut self, requested: &str) -> String {
        let mut first_choice = requested.to_owned();
        if self.reserved_words.contains(requested) {
            first_choice.push('_');
        }
        let separator =
            if self.case == Case::Pascal && !requested.ends_with(is_digit) { "" } else { "_" };
        let mut identifier = first_choice.clone();
        while self.last_suffixes.contains_key(&identifier) {
            let suffix = self.last_suffixes.entry(first_choice.clone()).or_insert(1);
            *suffix += 1;
            identifier = format!("{requested}{separator}{suffix}");
        }
        self.last_suffixes.insert(identifier.clone(), 1);
        identifier
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn existing_identifiers_take_precedence_over_converted_names() {
        let names = ["a b", "a_b", "type", "<=50K", "2nd", "SalePrice"].map(String::from);
        assert_eq!(
            Namespace::new(Case::Snake, "type").allocate_all(&names),
            ["a_b_2", "a_b", "type_", "le_50k", "n2nd", "sale_price"]
        );
    }
}
