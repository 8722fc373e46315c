//! Finds closing quotes and row boundaries in CSV text, without knowing its delimiter.

use std::ops::Range;

pub struct ClosingQuote {
    pub offset: usize,
    pub is_on_later_line: bool,
}

/// Returns the quote that closes the one at `offset`.
pub fn find_closing_quote(text: &[u8], mut offset: usize) -> Option<ClosingQuote> {
    let mut is_on_later_line = false;
    loop {
        offset += 1 + memchr::memchr3(b'"', b'\n', b'\r', &text[offset + 1..])?;
        if text[offset] != b'"' {
            is_on_later_line = true;
        } else if text.get(offset + 1) == Some(&b'"') {
            offset += 1;
        } else {
            return Some(ClosingQuote { offset, is_on_later_line });
        }
    }
}

/// Returns the offset after the last line end outside quotes, or 0. The delimiter need not be
/// known.
pub fn find_end_of_complete_rows(text: &[u8]) -> usize {
    let find_last_line = |range: Range<usize>| {
        memchr::memrchr2(b'\n', b'\r', &text[range.clone()]).map(|offset| range.start + offset + 1)
    };
    // A last `\r` may be a part of a line end.
    let limit = text.len() - text.iter().rev().take(2).take_while(|&&byte| byte == b'\r').count();
    let mut start = 0;
    let mut end = 0;
    while let Some(quote) = memchr::memchr(b'"', &text[start..]).map(|offset| start + offset) {
        end = find_last_line(start..quote).unwrap_or(end);
        start = quote + 1;
        let previous = text[..quote].iter().rfind(|&&byte| byte != b' ');
        if previous.is_none_or(|byte| b",;\t|\n\r".contains(byte)) {
            let Some(closing) = find_closing_quote(text, quote) else { return end };
            start = closing.offset + 1;
        }
    }
    find_last_line(start..limit).unwrap_or(end)
}
