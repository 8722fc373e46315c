//! The one way to parse a keyword as an enum variant.

use strum::{EnumMessage, VariantArray};

use crate::InvalidParameter;

/// An enum whose variants have keywords, which `strum` derives: `VariantArray`, `EnumMessage` and
/// `IntoStaticStr`. A variant's `to_string` attribute is its name, and `serialize` adds synonyms.
pub trait Keyword: VariantArray + EnumMessage + Copy + Into<&'static str> {}

impl<T: VariantArray + EnumMessage + Copy + Into<&'static str>> Keyword for T {}

/// Returns the variant that `text` names, in any letter case, with hyphens or underscores.
pub fn find_variant<T: Keyword>(text: &str) -> Option<T> {
    let normalize = |keyword: &str| keyword.to_ascii_lowercase().replace('_', "-");
    let text = normalize(text);
    let is_match =
        |variant: &T| variant.get_serializations().iter().any(|keyword| normalize(keyword) == text);
    T::VARIANTS.iter().copied().find(is_match)
}

/// Formats the names of all variants, as "one of a, b, c".
pub fn format_variants<T: Keyword>() -> String {
    let names: Vec<&str> = T::VARIANTS.iter().map(|&variant| variant.into()).collect();
    format!("one of {}", names.join(", "))
}

/// As [`find_variant`], for the value of `parameter`.
///
/// # Errors
/// If no variant matches. The error lists the names.
pub fn parse_variant<T: Keyword>(parameter: &str, text: &str) -> Result<T, InvalidParameter> {
    find_variant(text).ok_or_else(|| InvalidParameter::new(parameter, text, format_variants::<T>()))
}
