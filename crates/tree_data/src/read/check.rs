//! The names of the data checks, by which they can be turned off.

/// A check of a training set, which [`Reader::skip_check`](super::Reader::skip_check) turns off.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Check {
    /// Leaves out a column that identifies rows or recordings, and rejects a split on a row
    /// counter.
    Ids,
    /// Leaves out a clock that only grows within a recording.
    Clock,
    /// Rejects a column of numbers that has a stray word or a unit, and so would be categories.
    Numbers,
    /// Rejects a last row of totals.
    Totals,
    /// Rejects a last row whose last field is cut short.
    Truncation,
}

impl std::str::FromStr for Check {
    type Err = tree_model::InvalidParameter;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        tree_model::parse_variant("skip_check", text)
    }
}
