//! The conjunction of the splits on one feature along a path, and its text.

use tree_model::{Feature, Side, Split, SplitCondition, ValueCoercion};

use crate::format::{escape_control_chars, format_integer, format_numeric_value};

/// A feature with at most this many categories may have all of them named. For any other feature, only
/// the smaller side of each split is named, because categories can identify people.
const MAX_FULLY_NAMED_CATEGORIES: usize = 3;

/// The values of one feature that reach a node.
#[derive(Clone)]
pub(crate) struct Condition {
    values: ValueSet,
    includes_missing: bool,
    /// Whether the text must state `includes_missing`. If not, the reader can assume that a missing
    /// value goes to the child with more training rows.
    mentions_missing: bool,
}

#[derive(Clone)]
enum ValueSet {
    /// The numbers `x` with `lower < x <= upper`. A `lower` of `None` also admits negative infinity.
    Interval {
        lower: Option<f64>,
        upper: f64,
    },
    Categories(CategorySet),
}

#[derive(Clone)]
struct CategorySet {
    /// The categories that satisfy the condition, in ascending order.
    included: Vec<u32>,
    /// The categories that the text may list as not satisfying it, in ascending order.
    excluded: Vec<u32>,
    /// Whether the text lists `included`. Otherwise it lists `excluded`.
    lists_included: bool,
}

impl Condition {
    /// Returns the condition that every value of `feature` satisfies.
    pub fn unconstrained(feature: &Feature) -> Self {
        let values = match feature.categories() {
            Some(names) => ValueSet::Categories(CategorySet::new(names.len())),
            None => ValueSet::Interval { lower: None, upper: f64::INFINITY },
        };
        let mentions_missing = feature.has_missing || has_missing_markers(feature);
        Self { values, includes_missing: true, mentions_missing }
    }

    /// Omits the categories excluded so far from the text, for formats that also show the ancestors.
    pub fn clear_exclusions(&mut self) {
        if let ValueSet::Categories(set) = &mut self.values {
            set.excluded.clear();
        }
    }

    /// Returns the categories that satisfy the condition, if the text may name them.
    pub fn get_named_categories(&self) -> &[u32] {
        match &self.values {
            ValueSet::Categories(set) if set.lists_included => &set.included,
            _ => &[],
        }
    }

    /// Adds the condition of going to `side` of `split`. `is_majority_side` is whether that child is
    /// known to have the greater training weight.
    pub fn intersect(&self, split: &Split, side: Side, is_majority_side: bool) -> Self {
        let values = match (&self.values, &split.test) {
            (&ValueSet::Interval { lower, upper }, &SplitCondition::LessEqual(threshold)) => {
                match side {
                    Side::Left => ValueSet::Interval { lower, upper: upper.min(threshold) },
                    Side::Right => {
                        let lower = lower.map_or(threshold, |lower| lower.max(threshold));
                        ValueSet::Interval { lower: Some(lower), upper }
                    }
                }
            }
            (ValueSet::Categories(set), _) => ValueSet::Categories(set.intersect(split, side)),
            (ValueSet::Interval { .. }, SplitCondition::InSet(_)) => {
                unreachable!("a validated model has no categorical split on a numeric feature")
            }
        };
        Self {
            values,
            includes_missing: self.includes_missing && split.missing == side,
            mentions_missing: self.mentions_missing || !is_majority_side,
        }
    }

    /// Formats the condition on `feature`, with at most `max_names` category names.
    pub fn format(&self, feature: &Feature, max_names: usize) -> String {
        let name = escape_control_chars(&feature.name);
        if self.values.is_empty() {
            return name + if self.includes_missing { " is missing" } else { " matches no value" };
        }
        match self.values.format_constraint(feature, &name, max_names) {
            Some(text) if self.includes_missing && self.mentions_missing => text + " (or missing)",
            Some(text) => text,
            None => name + if self.includes_missing { " has any value" } else { " is not missing" },
        }
    }
}

impl ValueSet {
    fn is_empty(&self) -> bool {
        match self {
            Self::Interval { lower, upper } => lower.is_some_and(|lower| lower >= *upper),
            Self::Categories(set) => set.included.is_empty(),
        }
    }

    /// Formats the constraint on the feature called `name`, or returns `None` if there is none.
    fn format_constraint(&self, feature: &Feature, name: &str, max_names: usize) -> Option<String> {
        let format_bound = |value| format_numeric_value(feature, value);
        let format_list = |categories| format_categories(feature, categories, max_names);
        Some(match *self {
            Self::Interval { lower: None, upper: f64::INFINITY } => return None,
            Self::Interval { lower: None, upper } => format!("{name} ≤ {}", format_bound(upper)),
            Self::Interval { lower: Some(lower), upper: f64::INFINITY } => {
                format!("{name} > {}", format_bound(lower))
            }
            Self::Interval { lower: Some(lower), upper } => {
                format!("{} < {name} ≤ {}", format_bound(lower), format_bound(upper))
            }
            Self::Categories(ref set) if set.excluded.is_empty() => return None,
            Self::Categories(ref set) if set.lists_included => {
                format!("{name} is {}", format_list(&set.included))
            }
            Self::Categories(ref set) => format!("{name} is not {}", format_list(&set.excluded)),
        })
    }
}

impl CategorySet {
    fn new(category_count: usize) -> Self {
        Self {
            included: (0..category_count as u32).collect(),
            excluded: Vec::new(),
            lists_included: category_count <= MAX_FULLY_NAMED_CATEGORIES,
        }
    }

    fn intersect(&self, split: &Split, side: Side) -> Self {
        let (included, mut excluded): (Vec<u32>, Vec<u32>) =
            self.included.iter().partition(|&&category| split.side(category.into()) == side);
        let is_smaller_side = match side {
            Side::Left => included.len() <= excluded.len(),
            Side::Right => included.len() < excluded.len(),
        };
        excluded.extend(&self.excluded);
        excluded.sort_unstable();
        Self { included, excluded, lists_included: self.lists_included || is_smaller_side }
    }
}

/// Whether some finite number is a missing value of `feature`.
pub(crate) fn has_missing_markers(feature: &Feature) -> bool {
    !feature.missing_values.is_empty() || feature.coercion == ValueCoercion::ZeroIsMissing
}

/// Formats `categories` as `a`, `a or b` or `a, b or c`. Those after `max_names` are only counted.
fn format_categories(feature: &Feature, categories: &[u32], max_names: usize) -> String {
    let names = feature.categories().unwrap_or_default();
    let listed = categories.iter().take(max_names);
    let mut items: Vec<String> =
        listed.map(|&category| quote_if_ambiguous(&names[category as usize])).collect();
    if categories.len() > max_names {
        items.push(format!("{} more", format_integer(categories.len() - max_names)));
    }
    let last_item = items.pop().unwrap_or_default();
    if items.is_empty() { last_item } else { format!("{} or {last_item}", items.join(", ")) }
}

/// Quotes a category name that could be mistaken for part of a condition's syntax.
fn quote_if_ambiguous(name: &str) -> String {
    let is_ambiguous = name.contains(',')
        || name.trim() != name
        || name.split(' ').any(|word| ["", "or", "not", "missing"].contains(&word));
    let escaped = escape_control_chars(name);
    if is_ambiguous { format!("“{escaped}”") } else { escaped }
}
