//! Numbers with either decimal mark, digit grouping and Unicode forms.

use tree_model::Decimal;
use unicode_normalization::UnicodeNormalization;

use super::default_markers::is_missing_number;

/// How one file's numbers are parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberFormat {
    /// Only this decimal mark is valid.
    Exact(Decimal),
    /// Ambiguous text has this mark, and text that is valid only with the other is accepted too.
    Preferred(Decimal),
    /// As `Preferred`, but ambiguous text in which the other mark would group digits is invalid.
    Ungrouped(Decimal),
    /// Either mark is accepted, and ambiguous text is invalid.
    Unknown,
}

impl NumberFormat {
    /// The format of a file that is not known to be localized.
    pub const DEFAULT: Self = Self::Ungrouped(Decimal::Point);

    pub fn decimal(self) -> Option<Decimal> {
        match self {
            Self::Exact(decimal) | Self::Preferred(decimal) | Self::Ungrouped(decimal) => {
                Some(decimal)
            }
            Self::Unknown => None,
        }
    }

    /// Returns the byte that the vector parser takes as the decimal mark.
    pub fn mark_byte(self) -> u8 {
        match self.decimal() {
            Some(Decimal::Point) => b'.',
            Some(Decimal::Comma) => b',',
            // UTF-8 never has this byte, so the vector parser accepts only integers.
            None => 0xff,
        }
    }

    /// Returns the value of `text` if it needs no more than the standard float syntax.
    #[inline]
    pub fn parse_plain(self, text: &[u8]) -> Option<f64> {
        let value = fast_float2::parse(text).ok()?;
        (self.decimal() == Some(Decimal::Point) || !text.contains(&b'.')).then_some(value)
    }

    /// Returns the value of trimmed `text`: NaN for a default marker, `None` if it is not a number.
    pub fn parse(self, text: &str) -> Option<f64> {
        if let Some(value) = self.parse_plain(text.as_bytes()) {
            return Some(value);
        }
        if is_missing_number(text) {
            return Some(f64::NAN);
        }
        if !text.is_ascii() {
            return self.parse(&to_ascii(text)?);
        }
        if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let with_point = parse_with_mark(text, Decimal::Point);
        let with_comma = parse_with_mark(text, Decimal::Comma);
        let with_mark = |decimal| if decimal == Decimal::Point { with_point } else { with_comma };
        match self {
            Self::Exact(decimal) => with_mark(decimal),
            _ if !is_ambiguous(text) => with_point.or(with_comma),
            Self::Preferred(decimal) => with_mark(decimal),
            Self::Ungrouped(decimal) => {
                with_mark(decimal).filter(|_| text.as_bytes().contains(&self.mark_byte()))
            }
            Self::Unknown => None,
        }
    }
}

/// Converts full-width digits, no-break spaces and the typographic minus.
fn to_ascii(text: &str) -> Option<String> {
    // "²" and "½" normalize to digits, but are not digits.
    let is_valid = |c: char| !c.is_numeric() || matches!(c, '0'..='9' | '０'..='９');
    let ascii: String = text.replace('−', "-").replace('’', "'").nfkc().collect();
    (ascii.is_ascii() && text.chars().all(is_valid)).then_some(ascii)
}

/// Whether `text` is one number with a decimal point and another with a decimal comma.
pub fn is_ambiguous(text: &str) -> bool {
    // Only a last group of three digits can be either a fraction or thousands.
    matches!(text.as_bytes(), [.., b'.' | b',', _, _, _])
        && parse_with_mark(text, Decimal::Point)
            .zip(parse_with_mark(text, Decimal::Comma))
            .is_some_and(|(with_point, with_comma)| with_point != with_comma)
}

pub fn parse_boolean(text: &str) -> Option<f64> {
    ["false", "true"]
        .iter()
        .position(|name| text.eq_ignore_ascii_case(name))
        .map(|value| value as f64)
}

/// Parses a number whose integer part may be grouped in threes.
pub fn parse_with_mark(text: &str, decimal: Decimal) -> Option<f64> {
    let (mark, grouping) = match decimal {
        Decimal::Point => ('.', [',', ' ', '\'']),
        Decimal::Comma => (',', ['.', ' ', '\'']),
    };
    let (integer, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
    if integer.contains(grouping) {
        let mut groups = integer.trim_start_matches(['+', '-']).split(grouping);
        let first = groups.next()?;
        let is_in_threes = groups.all(|group| group.len() == 3 && !group.contains(['e', 'E']));
        if !is_in_threes || !(1..=3).contains(&first.len()) || first.starts_with('0') {
            return None;
        }
    }
    let digits = integer.chars().filter(|c| !grouping.contains(c));
    let plain: String =
        digits.chain(fraction.chars().map(|c| if c == mark { '.' } else { c })).collect();
    fast_float2::parse(plain).ok()
}
