//! The element type of the rows that generated code takes.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Interval, InvalidParameter, Precision};

/// The element type of the rows that generated code takes.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "each variant is named after its Rust type")]
pub enum InputType {
    F32,
    F64,
    I32,
    I16,
    U16,
    I8,
    U8,
}

impl InputType {
    /// Every input type.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the range of an integer type, or `None` for a floating-point type.
    pub fn integer_range(self) -> Option<Interval<i64>> {
        match self {
            Self::F32 | Self::F64 => None,
            Self::I32 => Some(Interval::new(i32::MIN, i32::MAX).map(i64::from)),
            Self::I16 => Some(Interval::new(i16::MIN, i16::MAX).map(i64::from)),
            Self::U16 => Some(Interval::new(0, u16::MAX.into())),
            Self::I8 => Some(Interval::new(i8::MIN, i8::MAX).map(i64::from)),
            Self::U8 => Some(Interval::new(0, u8::MAX.into())),
        }
    }
}

impl From<Precision> for InputType {
    fn from(precision: Precision) -> Self {
        if precision == Precision::F32 { Self::F32 } else { Self::F64 }
    }
}

impl FromStr for InputType {
    type Err = InvalidParameter;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        crate::parse_variant("input", text)
    }
}
