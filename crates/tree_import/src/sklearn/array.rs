//! Deserializes the exporter's arrays, which are JSON arrays or little-endian bytes in base64.

use std::marker::PhantomData;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, SeqAccess, Visitor};

use crate::json::JsonFloat;

pub(super) trait Element: DeserializeOwned {
    fn decode_array(bytes: &[u8]) -> Vec<Self>;
}

impl Element for JsonFloat {
    fn decode_array(bytes: &[u8]) -> Vec<Self> {
        bytes.as_chunks().0.iter().map(|&chunk| Self(f64::from_le_bytes(chunk))).collect()
    }
}

impl Element for i64 {
    /// The exporter writes integers with 32 bits.
    fn decode_array(bytes: &[u8]) -> Vec<Self> {
        bytes.as_chunks().0.iter().map(|&chunk| i32::from_le_bytes(chunk).into()).collect()
    }
}

pub(super) fn deserialize<'de, D: Deserializer<'de>, T: Element>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_any(ArrayVisitor(PhantomData))
}

struct ArrayVisitor<T>(PhantomData<T>);

impl<'de, T: Element> Visitor<'de> for ArrayVisitor<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an array")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
        Ok(T::decode_array(&BASE64_STANDARD.decode(text).map_err(E::custom)?))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, elements: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(elements))
    }
}
