//! Formats user data for errors and warnings, with bounded length.

/// The maximum number of names that a message lists.
pub(crate) const MAX_LISTED_NAMES: usize = 8;
/// The maximum number of characters of one field that a message shows.
pub(crate) const MAX_SHOWN_CHARACTERS: usize = 60;

/// Returns the first names, quoted, and the number of further ones.
pub(crate) fn format_list(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let mut listed: Vec<_> =
        names.by_ref().take(MAX_LISTED_NAMES).map(|name| format_text(name.as_ref())).collect();
    match names.count() {
        0 => {}
        remaining_count => listed.push(format!("and {remaining_count} more")),
    }
    listed.join(", ")
}

/// Returns a field or a name, quoted, escaped and truncated.
pub(crate) fn format_text(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Returns the value of the `decimal` parameter that selects `decimal`.
pub(crate) fn format_decimal(decimal: tree_model::Decimal) -> &'static str {
    match decimal {
        tree_model::Decimal::Point => "point",
        tree_model::Decimal::Comma => "comma",
    }
}
