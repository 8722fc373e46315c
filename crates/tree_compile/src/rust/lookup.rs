//! Finds a category by its name, with the matching rules of `treec predict`.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tree_model::{Feature, TextFormat};

/// The fields that data files use for a missing value.
const DEFAULT_MISSING_NAMES: [&str; 8] = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "?"];

/// Returns the names that represent a missing value of a categorical feature, starting with the
/// empty one. A category of the same name takes precedence.
pub(super) fn list_missing_names<'a>(feature: &Feature, format: &'a TextFormat) -> Vec<&'a str> {
    let default_names = DEFAULT_MISSING_NAMES.into_iter().filter(|_| !format.keep_na);
    let model_names = (format.missing_markers.iter())
        .filter(|marker| marker.column.as_ref().is_none_or(|column| *column == feature.name))
        .map(|marker| marker.text.trim());
    let categories = feature.categories().unwrap_or_default();
    let mut names = Vec::new();
    for name in std::iter::once("").chain(default_names).chain(model_names) {
        if !names.contains(&name) && !categories.iter().any(|category| category == name) {
            names.push(name);
        }
    }
    names
}

/// Prints `from_name` and `try_from_name`. An unknown name is the variant `catch_all`, or else
/// missing.
pub(super) fn print_methods(
    names: &[String],
    missing_names: &[&str],
    catch_all: Option<&Ident>,
) -> TokenStream {
    let unknown = catch_all.map_or(quote!(Missing), |variant| quote!(#variant));
    // The float parser takes several kilobytes of flash, so only numeric names link it.
    let has_numbers = names.iter().any(|name| name.trim().parse::<f64>().is_ok());
    let is_equivalent = if has_numbers { quote!(is_same_value) } else { quote!(is_same_text) };
    quote! {
        #[doc = " As [`Self::try_from_name`], but an unknown name gives the variant that `treec predict` uses."]
        #[must_use]
        pub fn from_name(name: &str) -> Self {
            Self::try_from_name(name).unwrap_or(Self::#unknown)
        }
        #[doc = " The category with this name or, failing that, the only one that differs in padding, letter"]
        #[doc = " case or number format. An empty name or a missing marker is `Missing`; any other is `None`."]
        #[must_use]
        pub fn try_from_name(name: &str) -> ::core::option::Option<Self> {
            let index = find_category(Self::ALL_NAMES, &[#(#missing_names),*], name, #is_equivalent);
            index.map(|index| Self::ALL.get(index).copied().unwrap_or(Self::Missing))
        }
    }
}

/// Prints the private functions that the methods of every enum share.
pub(super) fn print_helpers() -> TokenStream {
    quote! {
        #[doc = " Returns the index of `name` in `names`, or `names.len()` if it is one of `missing_names`."]
        fn find_category(
            names: &[&str],
            missing_names: &[&str],
            name: &str,
            is_equivalent: fn(&str, &str) -> bool,
        ) -> ::core::option::Option<usize> {
            use ::core::iter::Iterator as _;
            let trimmed = name.trim();
            let find_exact = |name: &str| names.iter().position(|known| *known == name);
            let mut matches = names.iter().enumerate().filter(|(_, known)| is_equivalent(known.trim(), trimmed));
            find_exact(name)
                .or_else(|| find_exact(trimmed))
                .or_else(|| missing_names.contains(&trimmed).then_some(names.len()))
                .or_else(|| names.iter().position(|known| known.trim() == trimmed))
                .or_else(|| matches.next().filter(|_| matches.next().is_none()).map(|(index, _)| index))
        }
        fn is_same_text(first: &str, second: &str) -> bool {
            use ::core::iter::Iterator as _;
            first.chars().flat_map(char::to_lowercase).eq(second.chars().flat_map(char::to_lowercase))
        }
        #[doc = " Compares as text or as numbers. With over 15 digits, distinct codes could parse as equal."]
        fn is_same_value(known: &str, name: &str) -> bool {
            let known_value = known.parse::<f64>().ok().filter(|_| known.len() <= 15 && !known.contains(['e', 'E']));
            is_same_text(known, name) || (known_value.is_some() && known_value == name.parse().ok())
        }
    }
}
