//! Splits one line of an ARFF file into fields.

use std::borrow::Cow;

use crate::FileErrorKind;
use crate::message::format_text;

/// Returns the text after `keyword`, which may be in any letter case.
pub fn strip_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then(|| rest.trim_start())
}

/// The unparsed rest of a line.
pub struct Cursor<'a>(pub &'a str);

/// `None` is a missing value.
pub type Field<'a> = Option<Cow<'a, str>>;

impl<'a> Cursor<'a> {
    fn skip_whitespace(&mut self) {
        self.0 = self.0.trim_ascii_start();
        if self.0.starts_with('%') {
            self.0 = "";
        }
    }

    pub fn accept(&mut self, symbol: char) -> bool {
        self.skip_whitespace();
        self.0.strip_prefix(symbol).inspect(|rest| self.0 = rest).is_some()
    }

    /// Reads a quoted field, or a bare one up to one of `terminators`.
    pub fn read_field(&mut self, terminators: &[u8]) -> Result<Field<'a>, FileErrorKind> {
        self.skip_whitespace();
        let Some(quote) = self.0.chars().next().filter(|c| matches!(c, '\'' | '"')) else {
            let length = self.0.bytes().position(|byte| terminators.contains(&byte));
            let (text, rest) = self.0.split_at(length.unwrap_or(self.0.len()));
            self.0 = rest;
            return Ok(Some(text.trim_ascii_end())
                .filter(|text| !matches!(*text, "?" | ""))
                .map(Cow::from));
        };
        let mut text = String::new();
        let mut characters = self.0[1..].chars();
        while let Some(character) = characters.next() {
            if character == quote {
                self.0 = characters.as_str();
                return Ok(Some(text.into()));
            }
            text.extend(if character == '\\' {
                characters.next().map(unescape)
            } else {
                Some(character)
            });
        }
        Err(FileErrorKind::UnclosedQuote)
    }

    /// Reads fields up to the end of the line, a `{` or a `}`.
    pub fn read_list(&mut self, fields: &mut Vec<Field<'a>>) -> Result<(), FileErrorKind> {
        let terminators: &[u8] = if self.0.contains(',') { b",{}%" } else { b" \t{}%" };
        loop {
            self.skip_whitespace();
            if self.0.is_empty() || self.0.starts_with(['{', '}']) {
                return Ok(());
            }
            fields.push(self.read_field(terminators)?);
            self.accept(',');
        }
    }

    pub fn expect_end(&mut self) -> Result<(), FileErrorKind> {
        self.accept(',');
        match self.0.trim_start() {
            "" => Ok(()),
            rest if rest.starts_with('{') => Err(FileErrorKind::ArffRowWeight),
            rest => {
                let reason = format!("{} follows the last field; remove it", format_text(rest));
                Err(FileErrorKind::Syntax { reason })
            }
        }
    }
}

fn unescape(character: char) -> char {
    match character {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        other => other,
    }
}
