//! Greedy line wrapping for diagrams, with estimated glyph widths, because no font is available.

use unicode_width::UnicodeWidthChar;

const NO_BREAK_SPACE: char = '\u{a0}';

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FontWeight {
    Normal,
    Bold,
}

/// Returns the width of `text` in ems. It overestimates Arial, Helvetica and their substitutes.
pub(crate) fn estimate_width(text: &str, weight: FontWeight) -> f64 {
    let scale = if weight == FontWeight::Bold { 1.08 } else { 1.0 };
    text.chars().map(estimate_char_width).sum::<f64>() * scale
}

fn estimate_char_width(character: char) -> f64 {
    match character {
        ' ' | NO_BREAK_SPACE | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|' | '!' => {
            0.3
        }
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '-' | '/' | '\\' => 0.37,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.98,
        'A'..='Z' | '&' => 0.76,
        '!'..='~' => 0.58,
        _ => match character.width() {
            Some(0) => 0.0,
            Some(1) | None => 0.92,
            Some(_) => 1.2,
        },
    }
}

/// Prevents a line break before a percentage, before a threshold, and inside `(or missing)`.
pub(crate) fn insert_no_break_spaces(text: &str) -> String {
    let mut result = String::new();
    let mut previous_word = None;
    for word in text.split(' ') {
        if let Some(previous) = previous_word.replace(word) {
            let is_percentage = word.trim_end_matches(',').ends_with('%');
            let forbids_break = is_percentage || matches!(previous, "(or" | "≤" | ">");
            result.push(if forbids_break { NO_BREAK_SPACE } else { ' ' });
        }
        result += word;
    }
    result
}

/// Wraps `text` to lines of at most `max_width` ems. Lines break at spaces, and a word that is too
/// long for one line breaks between any two characters.
pub(crate) fn wrap_text(text: &str, max_width: f64, weight: FontWeight) -> Vec<String> {
    let measure = |text: &str| estimate_width(text, weight);
    let mut lines = Vec::<String>::new();
    for word in insert_no_break_spaces(text).split_inclusive(' ') {
        let is_too_long = measure(word.trim_end()) > max_width;
        for fragment in word.split_inclusive(|_| is_too_long) {
            match lines.last_mut() {
                Some(line) if measure(line) + measure(fragment.trim_end()) <= max_width => {
                    *line += fragment;
                }
                _ => lines.push(fragment.into()),
            }
        }
    }
    let lines = lines.iter().map(|line| line.trim_end().replace(NO_BREAK_SPACE, " "));
    lines.filter(|line| !line.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_do_not_break_before_a_threshold() {
        let lines = wrap_text("length ≤ 206.5 (or missing)", 6.0, FontWeight::Normal);
        assert_eq!(lines, ["length", "≤ 206.5", "(or missing)"]);
    }

    #[test]
    fn long_words_are_broken_to_fit() {
        let word = "W".repeat(25);
        let lines = wrap_text(&word, 10.0, FontWeight::Bold);
        assert_eq!(lines.concat(), word);
        assert!(lines.iter().all(|line| estimate_width(line, FontWeight::Bold) <= 10.0));
    }
}
