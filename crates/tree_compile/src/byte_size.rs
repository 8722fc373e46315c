//! Parses sizes in bytes, such as `4KiB`.

use tree_model::InvalidParameter;

use crate::error::Error;

const MAX_BYTES: f64 = (1 << 30) as f64;

/// Parses a size of flash. `K` and `KiB` are 1,024 bytes and `kB` is 1,000, and likewise for `M`.
///
/// ```
/// assert_eq!(tree_compile::parse_size("1.5 KiB")?, 1536);
/// # Ok::<(), tree_compile::Error>(())
/// ```
///
/// # Errors
/// If `text` is not a size from 1 byte to 1 GiB.
pub fn parse_size(text: &str) -> Result<usize, Error> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = match text[digits.len()..].to_lowercase().as_str() {
        "" | "b" => Some(1.0),
        "k" | "kib" => Some(1024.0),
        "kb" => Some(1e3),
        "m" | "mib" => Some(1024.0 * 1024.0),
        "mb" => Some(1e6),
        _ => None,
    };
    let bytes = digits.trim().parse::<f64>().ok().zip(unit).map(|(number, unit)| number * unit);
    if let Some(bytes @ 1.0..=MAX_BYTES) = bytes {
        return Ok(bytes as usize);
    }
    let expected = "a size from 1 byte to 1 GiB, such as 4096 or 4KiB";
    Err(InvalidParameter::new("flash", text, expected).into())
}
