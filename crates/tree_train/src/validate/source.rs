//! The origin of the rows behind a held-out score.

use tree_config::OptionValue;

use crate::config::CvStrategy;

const OUT_OF_BAG: &str = "out-of-bag";
const FILE: &str = "file";

/// Where the held-out rows of a score came from. [`ValidationResult::split`](tree_model::ValidationResult::split)
/// holds its text form.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ValidationSource {
    /// Folds of the training data.
    Folds(CvStrategy),
    /// For each row, the trees of a forest whose samples did not include it.
    OutOfBag,
    /// Separate validation rows.
    File,
}

impl ValidationSource {
    /// Parses the text form; `None` if this release does not know it.
    pub fn parse(text: &str) -> Option<Self> {
        match text {
            OUT_OF_BAG => Some(Self::OutOfBag),
            FILE => Some(Self::File),
            _ => CvStrategy::parse_text(text).ok().map(Self::Folds),
        }
    }

    /// Whether held-out rows are sampled independently from the training data.
    pub fn is_shuffled(&self) -> bool {
        match self {
            Self::Folds(strategy) => strategy.is_shuffled(),
            Self::OutOfBag => true,
            Self::File => false,
        }
    }
}

impl std::fmt::Display for ValidationSource {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Folds(strategy) => formatter.write_str(&strategy.to_text()),
            Self::OutOfBag => formatter.write_str(OUT_OF_BAG),
            Self::File => formatter.write_str(FILE),
        }
    }
}
