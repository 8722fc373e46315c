//! A serde deserializer for Universal Binary JSON (draft 12), so that both of XGBoost's formats are
//! read into the same structs.

use serde::de::value::Error;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Error as _, Visitor};

const MAX_DEPTH: usize = 32;

type Result<T> = std::result::Result<T, Error>;

pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> crate::error::Result<T> {
    let mut input = bytes;
    let result = T::deserialize(ValueDeserializer { input: &mut input, marker: None, depth: 0 });
    let offset = bytes.len() - input.len();
    result.map_err(|error| crate::Error::malformed(format!("{error} at byte {offset}")))
}

fn read_slice<'de>(input: &mut &'de [u8], count: usize) -> Result<&'de [u8]> {
    input.split_off(..count).ok_or_else(|| Error::custom("unexpected end of input"))
}

#[inline]
fn read_array<const N: usize>(input: &mut &[u8]) -> Result<[u8; N]> {
    Ok(read_slice(input, N)?.try_into().unwrap_or([0; N]))
}

fn consume_marker(input: &mut &[u8], marker: u8) -> bool {
    input.first() == Some(&marker) && input.split_off_first().is_some()
}

#[inline]
fn read_integer(input: &mut &[u8], marker: u8) -> Result<i64> {
    Ok(match marker {
        b'i' => i8::from_be_bytes(read_array(input)?).into(),
        b'U' => u8::from_be_bytes(read_array(input)?).into(),
        b'I' => i16::from_be_bytes(read_array(input)?).into(),
        b'l' => i32::from_be_bytes(read_array(input)?).into(),
        b'L' => i64::from_be_bytes(read_array(input)?),
        _ => return Err(Error::custom(format!("unknown marker {:?}", marker as char))),
    })
}

/// Reads the length of a string or a container. Every element takes at least one byte, so a length
/// that exceeds the remaining input is invalid.
fn read_length(input: &mut &[u8]) -> Result<usize> {
    let [marker] = read_array(input)?;
    usize::try_from(read_integer(input, marker)?)
        .ok()
        .filter(|&length| length <= input.len())
        .ok_or_else(|| Error::custom("unexpected end of input"))
}

/// The deserializer of one value. `marker` is set if a typed container has already given its type.
struct ValueDeserializer<'a, 'de> {
    input: &'a mut &'de [u8],
    marker: Option<u8>,
    depth: usize,
}

/// The remaining elements of an array or an object.
struct Container<'a, 'de> {
    element: ValueDeserializer<'a, 'de>,
    count: Option<usize>,
    end_marker: u8,
}

impl<'de> de::Deserializer<'de> for ValueDeserializer<'_, 'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Self { input, marker, depth } = self;
        match marker.map_or_else(|| read_array(input), |marker| Ok([marker]))?[0] {
            b'Z' => visitor.visit_unit(),
            marker @ (b'T' | b'F') => visitor.visit_bool(marker == b'T'),
            b'd' => visitor.visit_f32(f32::from_be_bytes(read_array(input)?)),
            b'D' => visitor.visit_f64(f64::from_be_bytes(read_array(input)?)),
            b'S' => {
                let length = read_length(input)?;
                visitor.visit_borrowed_str(
                    str::from_utf8(read_slice(input, length)?).map_err(Error::custom)?,
                )
            }
            b'[' | b'{' if depth == MAX_DEPTH => Err(Error::custom("the nesting is too deep")),
            start @ (b'[' | b'{') => {
                let marker = consume_marker(input, b'$')
                    .then(|| read_array::<1>(input))
                    .transpose()?
                    .map(|[marker]| marker);
                if matches!(marker, Some(b'Z' | b'T' | b'F')) {
                    return Err(Error::custom("a typed container has zero-sized elements"));
                }
                let count = consume_marker(input, b'#').then(|| read_length(input)).transpose()?;
                let container = Container {
                    element: ValueDeserializer { input, marker, depth: depth + 1 },
                    count,
                    end_marker: if start == b'[' { b']' } else { b'}' },
                };
                if start == b'[' {
                    visitor.visit_seq(container)
                } else {
                    visitor.visit_map(container)
                }
            }
            marker => visitor.visit_i64(read_integer(input, marker)?),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl<'de> Container<'_, 'de> {
    /// Reads the next element or key, if there is one.
    #[inline]
    fn read_next<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
        marker: Option<u8>,
    ) -> Result<Option<S::Value>> {
        match &mut self.count {
            Some(0) => return Ok(None),
            Some(count) => *count -= 1,
            None if consume_marker(self.element.input, self.end_marker) => return Ok(None),
            None => {}
        }
        seed.deserialize(ValueDeserializer { input: self.element.input, marker, ..self.element })
            .map(Some)
    }
}

impl<'de> de::SeqAccess<'de> for Container<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.read_next(seed, self.element.marker)
    }

    fn size_hint(&self) -> Option<usize> {
        self.count
    }
}

impl<'de> de::MapAccess<'de> for Container<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.read_next(seed, Some(b'S'))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(ValueDeserializer { input: self.element.input, ..self.element })
    }
}
