//! The options whose value has structure, with their text forms.

use tree_config::{Constraint, Expected, Named, OptionValue};

/// A number of rows or features, given absolutely or relative to their total.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CountOrFraction {
    /// This many.
    Count(usize),
    /// This fraction of the total.
    Fraction(f64),
    /// The square root of the number of features.
    Sqrt,
    /// The binary logarithm of the number of features.
    Log2,
}

impl From<usize> for CountOrFraction {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for CountOrFraction {
    fn from(fraction: f64) -> Self {
        Self::Fraction(fraction)
    }
}

impl CountOrFraction {
    /// Returns the count out of `total`. As in scikit-learn, callers `round` a lower limit on rows
    /// up, and a sample size down.
    pub(crate) fn resolve(self, total: usize, round: fn(f64) -> f64) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Fraction(fraction) => round(fraction * total as f64) as usize,
            Self::Sqrt => total.isqrt(),
            Self::Log2 => total.max(1).ilog2() as usize,
        }
    }

    fn is_count_or_fraction(self, min_count: usize) -> bool {
        match self {
            Self::Count(count) => count >= min_count,
            Self::Fraction(fraction) => fraction > 0.0 && fraction <= 1.0,
            Self::Sqrt | Self::Log2 => false,
        }
    }

    pub(super) fn constrain_rows(min_count: usize) -> Constraint<Self> {
        let expected = format!("an integer >= {min_count}, or a fraction in (0.0, 1.0]");
        Constraint::new(expected, move |size: &Self| size.is_count_or_fraction(min_count))
    }

    pub(super) fn constrain_features() -> Constraint<Self> {
        Constraint::new("an integer >= 1, a fraction in (0.0, 1.0], sqrt or log2", |size: &Self| {
            matches!(size, Self::Sqrt | Self::Log2) || size.is_count_or_fraction(1)
        })
    }
}

impl OptionValue for CountOrFraction {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        match text.to_ascii_lowercase().as_str() {
            "sqrt" => Ok(Self::Sqrt),
            "log2" => Ok(Self::Log2),
            _ => (text.parse().map(Self::Count))
                .or_else(|_| text.parse().map(Self::Fraction))
                .map_err(|_| "a count, or a fraction such as 0.1".into()),
        }
    }

    fn to_text(&self) -> String {
        match self {
            Self::Count(count) => count.to_string(),
            // `Debug` keeps the decimal point that distinguishes the fraction 1.0 from the count 1.
            Self::Fraction(fraction) => format!("{fraction:?}"),
            Self::Sqrt => "sqrt".into(),
            Self::Log2 => "log2".into(),
        }
    }
}

/// How rows are assigned to cross-validation folds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum CvStrategy {
    /// Shuffled, and stratified by label.
    Random,
    /// Stratified, with consecutive rows in the same fold.
    Blocks,
    /// Forward chaining: each range of rows is predicted from the rows before it.
    Time,
    /// Each of the data set's groups is in one fold. This is the name of the column of groups.
    Group(String),
    /// One fold, which holds out this fraction of the rows, shuffled and stratified.
    HoldOut(f64),
}

impl CvStrategy {
    const DEFAULT_HOLD_OUT_FRACTION: f64 = 0.25;

    /// Whether held-out rows are sampled independently of each other.
    pub fn is_shuffled(&self) -> bool {
        matches!(self, Self::Random | Self::HoldOut(_))
    }

    pub(super) fn constrain() -> Constraint<Self> {
        Constraint::new("a hold-out fraction in (0, 1)", |strategy: &Self| match *strategy {
            Self::HoldOut(fraction) => fraction > 0.0 && fraction < 1.0,
            _ => true,
        })
    }
}

impl OptionValue for CvStrategy {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        match text.split_once(':') {
            Some(("group", column)) => return Ok(Self::Group(column.into())),
            Some(("holdout", fraction)) => return f64::parse_text(fraction).map(Self::HoldOut),
            _ => {}
        }
        match text.to_ascii_lowercase().as_str() {
            "random" | "stratified" => Ok(Self::Random),
            "blocks" => Ok(Self::Blocks),
            "time" => Ok(Self::Time),
            "holdout" => Ok(Self::HoldOut(Self::DEFAULT_HOLD_OUT_FRACTION)),
            _ => Err("one of random, blocks, time, holdout, holdout:FRACTION, group:COLUMN".into()),
        }
    }

    fn to_text(&self) -> String {
        match self {
            Self::Random => "random".into(),
            Self::Blocks => "blocks".into(),
            Self::Time => "time".into(),
            Self::Group(column) => format!("group:{column}"),
            Self::HoldOut(fraction) => format!("holdout:{fraction}"),
        }
    }
}

/// A multiplier of sample weights by class.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ClassWeight {
    /// Every class gets the same total weight.
    Balanced,
    /// The rows of the class with this name get this weight.
    Class(String, f64),
}

impl ClassWeight {
    pub(super) fn constrain(max_weight: f64) -> Constraint<Self> {
        Constraint::new(format!("a weight in [0, {max_weight:?}]"), move |weight| match weight {
            Self::Balanced => true,
            Self::Class(_, weight) => (0.0..=max_weight).contains(weight),
        })
    }
}

impl OptionValue for ClassWeight {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        if text.eq_ignore_ascii_case("balanced") {
            return Ok(Self::Balanced);
        }
        let Named { name, value } =
            Named::parse_text(text).map_err(|_| "balanced or CLASS=WEIGHT")?;
        Ok(Self::Class(name, value))
    }

    fn to_text(&self) -> String {
        match self {
            Self::Balanced => "balanced".into(),
            Self::Class(class, weight) => format!("{class}={weight}"),
        }
    }
}

/// The probability from which one of two classes is predicted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DecisionThreshold {
    /// The name of the class; `None` for the second class.
    pub class: Option<String>,
    /// The minimum probability of that class.
    pub probability: f64,
}

impl OptionValue for DecisionThreshold {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        if let Ok(probability) = text.parse() {
            return Ok(Self { class: None, probability });
        }
        let Named { name, value } = Named::parse_text(text).map_err(|_| "P or CLASS=P")?;
        Ok(Self { class: Some(name), probability: value })
    }

    fn to_text(&self) -> String {
        match &self.class {
            Some(class) => format!("{class}={}", self.probability),
            None => self.probability.to_string(),
        }
    }
}

/// The order of an ordinal feature's categories.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CategoryOrder {
    /// The name of the feature.
    pub column: String,
    /// The categories in ascending order, separated by `<`. A category may contain `<` itself, so the
    /// text is split only once the categories are known.
    pub categories: String,
}

impl OptionValue for CategoryOrder {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        let (column, categories) = text.split_once('=').ok_or("COLUMN=LOW<MIDDLE<HIGH")?;
        Ok(Self { column: column.into(), categories: categories.into() })
    }

    fn to_text(&self) -> String {
        format!("{}={}", self.column, self.categories)
    }
}
