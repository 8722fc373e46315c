//! The error for a feature that an input type cannot represent.

use crate::Interval;
use crate::diagnostic::{Action, Diagnostic, Hint, Setting, Wording};

/// A feature whose training values an input type cannot represent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct InputMismatch {
    /// The feature's name.
    pub feature: String,
    /// The range of its training values, if it is numeric and the range is known.
    pub range: Option<Interval<f64>>,
    /// What cannot be represented.
    pub kind: MismatchKind,
    /// A scale with which the feature fits, if there is one.
    pub suggested_scale: Option<f64>,
    /// The offset that `suggested_scale` needs, if any.
    pub suggested_offset: Option<f64>,
}

/// The reason that an input type cannot represent a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MismatchKind {
    /// The category indices and the index for a missing value do not fit.
    TooManyCategories {
        /// The number of categories.
        category_count: usize,
    },
    /// The feature treats 0 as missing, and has another sentinel.
    SentinelIsNotZero {
        /// The integer that represents 0.
        expected: i64,
    },
    /// The model does not record the feature's range, and there is no scale.
    UnknownRange,
    /// The feature is f64, and has values that f32 cannot represent.
    NeedsF64,
    /// The quantized values exceed the range of the type.
    OutOfRange {
        /// The range of the type.
        integer_range: Interval<i64>,
    },
    /// The sentinel is within the range of the quantized values.
    SentinelInRange {
        /// The sentinel.
        sentinel: i64,
    },
    /// There is no scale, and the feature is not known to be integer-valued.
    NotInteger,
    /// The feature has missing values, and uses both ends of the type.
    NoFreeSentinel,
    /// Every value is quantized to the same integer.
    ScaleTooLarge,
}

impl Diagnostic for InputMismatch {
    fn format_message(&self, _: &dyn Wording) -> String {
        let range = self.range.map_or_default(|range| format!("[{}, {}]", range.min, range.max));
        let has_fraction = |range: Interval<f64>| range.min % 1.0 != 0.0 || range.max % 1.0 != 0.0;
        let reason = match self.kind {
            MismatchKind::TooManyCategories { category_count } => format!(
                "has {category_count} categories, and needs one more index for a missing value"
            ),
            MismatchKind::SentinelIsNotZero { expected } => {
                format!("treats 0 as missing, so its missing marker must be {expected}")
            }
            MismatchKind::UnknownRange => "has no known range".into(),
            MismatchKind::NeedsF64 => format!("has the range {range}, which f32 cannot represent"),
            MismatchKind::OutOfRange { integer_range: Interval { min, max } } => {
                format!("has the range {range}, which exceeds [{min}, {max}] when quantized")
            }
            MismatchKind::SentinelInRange { sentinel } => {
                format!("has the range {range}, which contains its missing marker {sentinel}")
            }
            MismatchKind::NotInteger if self.range.is_some_and(has_fraction) => {
                format!("has non-integer values in {range}")
            }
            MismatchKind::NotInteger => {
                format!("has the range {range}, and is not known to be integer-valued")
            }
            MismatchKind::NoFreeSentinel => {
                format!("has the range {range}, which leaves no integer for a missing value")
            }
            MismatchKind::ScaleTooLarge => {
                format!("has the range {range}, which is quantized to a single integer")
            }
        };
        format!("{:?} {reason}", self.feature)
    }

    fn hints(&self) -> Vec<Hint> {
        let make_setting =
            |name, value: f64| Setting::new(name, format!("{}={value}", self.feature));
        if let Some(scale) = self.suggested_scale {
            let mut settings = vec![make_setting("scale", scale)];
            settings.extend(self.suggested_offset.map(|offset| make_setting("offset", offset)));
            return vec![Hint::new(Action::Set(settings))];
        }
        match self.kind {
            MismatchKind::TooManyCategories { .. } => {
                vec![Hint::set_parameter("input").with_purpose("to use a wider type")]
            }
            MismatchKind::SentinelIsNotZero { .. } => Vec::new(),
            MismatchKind::UnknownRange => vec![
                Hint::new(Action::ImportWithData),
                Hint::set_parameter("scale"),
                Hint::new(Action::Set(vec![make_setting("scale", 1.0)]))
                    .with_purpose("if its values are integers"),
            ],
            MismatchKind::SentinelInRange { .. } => {
                vec![Hint::set_parameter("missing_marker").with_purpose("to choose another")]
            }
            _ => vec![Hint::set_value("input", "f64")],
        }
    }
}

crate::impl_display!(InputMismatch);
