//! Parses JSON as XGBoost and Python write it, which includes the literals `NaN` and `Infinity`.

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, Visitor};
use serde_json::Value;

use crate::error::{Error, Result};

const NON_FINITE_LITERALS: [&[u8]; 3] = [b"NaN", b"Infinity", b"-Infinity"];

pub(crate) fn parse<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    let is_present = |literal: &&[u8]| memchr::memmem::find(text, literal).is_some();
    match serde_json::from_slice(text) {
        Err(_) if NON_FINITE_LITERALS.iter().any(is_present) => {
            serde_json::from_slice(&quote_non_finite_literals(text)).map_err(Error::malformed)
        }
        result => result.map_err(Error::malformed),
    }
}

/// Turns each non-finite literal outside a string into a string, which makes the text valid JSON.
fn quote_non_finite_literals(mut text: &[u8]) -> Vec<u8> {
    let mut quoted = Vec::with_capacity(text.len());
    let mut is_in_string = false;
    while let Some(&byte) = text.first() {
        let is_next = |literal: &&[u8]| literal[0] == byte && text.starts_with(literal);
        if !is_in_string && let Some(literal) = NON_FINITE_LITERALS.into_iter().find(is_next) {
            quoted.extend(b"\"".iter().chain(literal).chain(b"\""));
            text = &text[literal.len()..];
            continue;
        }
        // An escape is copied as a unit, so that `\"` does not end the string.
        let length = if byte == b'\\' { text.len().min(2) } else { 1 };
        quoted.extend(&text[..length]);
        text = &text[length..];
        is_in_string ^= byte == b'"';
    }
    quoted
}

/// A number, which may be written as text.
#[derive(Clone, Copy, Default)]
pub(crate) struct JsonFloat(pub f64);

impl JsonFloat {
    /// Returns the f32 that was printed as this number. Parsing its text as f64 can give the exact
    /// midpoint of two f32 values, which a cast may then round the wrong way.
    pub fn to_f32(self) -> f32 {
        let nearest = self.0 as f32;
        let adjacent =
            if f64::from(nearest) < self.0 { nearest.next_up() } else { nearest.next_down() };
        let is_halfway = f64::from(nearest).midpoint(adjacent.into()) == self.0;
        if is_halfway && adjacent.to_string().parse() == Ok(self.0) { adjacent } else { nearest }
    }
}

impl<'de> Deserialize<'de> for JsonFloat {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl Visitor<'_> for JsonFloat {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a number")
    }

    fn visit_f64<E>(self, number: f64) -> std::result::Result<Self, E> {
        Ok(Self(number))
    }

    fn visit_i64<E>(self, number: i64) -> std::result::Result<Self, E> {
        Ok(Self(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> std::result::Result<Self, E> {
        Ok(Self(number as f64))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> std::result::Result<Self, E> {
        text.parse().map(Self).map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

/// A boolean, which may be written as an integer.
#[derive(Clone, Copy, Default)]
pub(crate) struct JsonBool(pub bool);

impl<'de> Deserialize<'de> for JsonBool {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl Visitor<'_> for JsonBool {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a boolean or an integer")
    }

    fn visit_bool<E>(self, value: bool) -> std::result::Result<Self, E> {
        Ok(Self(value))
    }

    fn visit_i64<E>(self, value: i64) -> std::result::Result<Self, E> {
        Ok(Self(value != 0))
    }

    fn visit_u64<E>(self, value: u64) -> std::result::Result<Self, E> {
        Ok(Self(value != 0))
    }
}

/// Formats a class or a category as pandas writes it to a CSV file.
pub(crate) fn format_label(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(is_true) => if *is_true { "True" } else { "False" }.into(),
        Value::Number(number) if number.is_f64() => {
            (number.as_f64().unwrap_or(0.0) + 0.0).to_string()
        }
        other => other.to_string(),
    }
}

#[test]
fn non_finite_literals_are_parsed_only_outside_strings() {
    let (name, numbers): (String, Vec<JsonFloat>) =
        parse(br#"["a\",NaN", [NaN,-Infinity, 7.038531e-26]]"#).unwrap();
    assert!(name == "a\",NaN" && numbers[0].0.is_nan());
    assert_eq!([numbers[1].to_f32(), numbers[2].to_f32()], [f32::NEG_INFINITY, 7.038_531e-26]);
}
