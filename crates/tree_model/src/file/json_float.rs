//! Floating-point numbers in JSON, which has no syntax for infinity.

use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A number that is serialized as an integer where that is exact, and as `"inf"` or `"-inf"` where
/// it is infinite.
#[derive(Clone, Copy)]
pub(super) struct JsonFloat(pub f64);

impl JsonFloat {
    /// Returns the integer with the same bits, which excludes -0.
    fn to_exact_integer(self) -> Option<i32> {
        Some(self.0 as i32).filter(|&integer| f64::from(integer).to_bits() == self.0.to_bits())
    }

    /// Appends the same text as serialization produces.
    #[inline]
    pub fn write(self, text: &mut String) {
        match self.to_exact_integer() {
            Some(digit @ 0..=9) => text.push(char::from(b'0' + digit as u8)),
            Some(integer) => *text += itoa::Buffer::new().format(integer),
            None if self.0.is_finite() => *text += zmij::Buffer::new().format_finite(self.0),
            None => *text += &serde_json::json!(self).to_string(),
        }
    }
}

impl Serialize for JsonFloat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.0, self.to_exact_integer()) {
            (f64::INFINITY, _) => serializer.serialize_str("inf"),
            (f64::NEG_INFINITY, _) => serializer.serialize_str("-inf"),
            (_, Some(integer)) => serializer.serialize_i32(integer),
            (value, None) => serializer.serialize_f64(value),
        }
    }
}

impl<'de> Deserialize<'de> for JsonFloat {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FloatVisitor)
    }
}

struct FloatVisitor;

impl Visitor<'_> for FloatVisitor {
    type Value = JsonFloat;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(r#"a number, "inf" or "-inf""#)
    }

    fn visit_f64<E>(self, value: f64) -> Result<JsonFloat, E> {
        Ok(JsonFloat(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<JsonFloat, E> {
        Ok(JsonFloat(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<JsonFloat, E> {
        Ok(JsonFloat(value as f64))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<JsonFloat, E> {
        match text {
            "inf" => Ok(JsonFloat(f64::INFINITY)),
            "-inf" => Ok(JsonFloat(f64::NEG_INFINITY)),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }
}
