//! Dictionary encoding of classes and categories, in their canonical order.

use std::cmp::Ordering;
use std::hash::Hash;

use foldhash::HashMap;

/// The code of a missing category.
pub const MISSING: u32 = u32::MAX;

/// Sorted distinct names, and the index of each item among them.
pub(crate) struct Encoded {
    pub names: Vec<String>,
    pub codes: Vec<u32>,
}

/// Encodes `items`, of which `None` becomes [`MISSING`].
pub(crate) fn encode<T: Hash + Eq + ToString>(
    items: impl IntoIterator<Item = Option<T>>,
) -> Encoded {
    let mut names = Vec::new();
    let mut code_by_item = HashMap::default();
    let mut intern = |item: T| {
        *code_by_item.entry(item).or_insert_with_key(|item| {
            names.push(item.to_string());
            names.len() as u32 - 1
        })
    };
    let mut codes: Vec<u32> =
        items.into_iter().map(|item| item.map_or(MISSING, &mut intern)).collect();

    let mut sorted: Vec<(String, usize)> = names.into_iter().zip(0..).collect();
    sorted.sort_unstable_by(|(left, _), (right, _)| compare_names(left, right));
    let mut new_codes = vec![0; sorted.len()];
    for ((_, old_code), new_code) in sorted.iter().zip(0..) {
        new_codes[*old_code] = new_code;
    }
    recode(&mut codes, &new_codes);
    Encoded { names: sorted.into_iter().map(|(name, _)| name).collect(), codes }
}

/// Replaces each code by its element of `new_codes`. [`MISSING`] is unchanged.
pub(crate) fn recode(codes: &mut [u32], new_codes: &[u32]) {
    for code in codes {
        *code = new_codes.get(*code as usize).copied().unwrap_or(MISSING);
    }
}

/// Orders numbers by value, followed by all other names by code point.
fn compare_names(left: &str, right: &str) -> Ordering {
    let parse = |name: &str| name.parse().ok().filter(|value: &f64| value.is_finite());
    let by_value = match (parse(left), parse(right)) {
        (Some(left), Some(right)) => left.total_cmp(&right),
        (left, right) => right.is_some().cmp(&left.is_some()),
    };
    by_value.then_with(|| left.cmp(right))
}
