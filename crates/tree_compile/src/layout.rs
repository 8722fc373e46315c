//! The representations of trees in generated code.

use std::str::FromStr;

use tree_model::InvalidParameter;

/// How generated code represents trees. Every layout gives the same predictions.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Layout {
    /// Nested comparisons, with no table.
    #[default]
    Branches,
    /// Constant tables that are read with no branch to mispredict. On a host, an ensemble runs
    /// several times as fast, and a large model builds far faster.
    BranchFree,
    /// A packed constant table and a small loop that traverses it. It takes little flash, and
    /// builds quickly.
    Table,
    /// As [`Layout::Table`], with each distinct condition stored once and bit-packed fields. It
    /// takes the least flash where conditions repeat, and more instructions.
    Packed,
}

impl Layout {
    /// Above this many nodes, a warning suggests another layout than [`Layout::Branches`].
    #[doc(hidden)]
    pub const MAX_BRANCH_NODES: usize = 100_000;

    /// The layouts for microcontrollers, from the fastest to the slowest.
    #[doc(hidden)]
    pub const FOR_MCU: [Self; 3] = [Self::Branches, Self::Table, Self::Packed];

    /// Its name in kebab case, which [`FromStr`] parses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Parses its name, with a hyphen or an underscore.
impl FromStr for Layout {
    type Err = InvalidParameter;

    fn from_str(text: &str) -> Result<Self, InvalidParameter> {
        tree_model::parse_variant("layout", text)
    }
}
