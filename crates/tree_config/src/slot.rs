//! The three types of field that hold an option: `bool`, `Option<T>` and `Vec<T>`.

use crate::{Arity, Expected, Merge, OptionValue};

/// A field that holds the values of one option. Its default means that the option is not set.
pub trait Slot: Default + Clone {
    /// The type of one value.
    type Value: OptionValue;

    /// How many values it holds.
    const ARITY: Arity;

    /// The values; empty if the option is not set.
    fn values(&self) -> &[Self::Value];

    /// Parses `text`, and sets or adds the result.
    ///
    /// # Errors
    /// If `text` is not a value.
    fn add_text(&mut self, text: &str) -> Result<(), Expected>;

    /// Takes the values of `other`, if it has any.
    fn merge_from(&mut self, other: &Self, _: Merge) {
        if !other.values().is_empty() {
            self.clone_from(other);
        }
    }
}

impl Slot for bool {
    type Value = Self;

    const ARITY: Arity = Arity::Flag;

    fn values(&self) -> &[Self] {
        if *self { &[true] } else { &[] }
    }

    fn add_text(&mut self, text: &str) -> Result<(), Expected> {
        *self = Self::parse_text(text)?;
        Ok(())
    }
}

impl<T: OptionValue> Slot for Option<T> {
    type Value = T;

    const ARITY: Arity = Arity::Single;

    fn values(&self) -> &[T] {
        self.as_slice()
    }

    fn add_text(&mut self, text: &str) -> Result<(), Expected> {
        *self = Some(T::parse_text(text)?);
        Ok(())
    }
}

impl<T: OptionValue> Slot for Vec<T> {
    type Value = T;

    const ARITY: Arity = Arity::Repeated;

    fn values(&self) -> &[T] {
        self
    }

    /// Adds several values if every comma-separated part of `text` is one, and otherwise one.
    fn add_text(&mut self, text: &str) -> Result<(), Expected> {
        let parse_item =
            |part: &str| T::parse_text(part.trim()).ok().filter(|_| T::is_list_item(part));
        match text.split(',').map(parse_item).collect::<Option<Self>>() {
            Some(values) => self.extend(values),
            None => self.push(T::parse_text(text)?),
        }
        Ok(())
    }

    fn merge_from(&mut self, other: &Self, merge: Merge) {
        // A value that is given again moves to the end, where it takes precedence.
        self.retain(|value| other.is_empty() || (merge == Merge::Append && !other.contains(value)));
        self.extend_from_slice(other);
    }
}
