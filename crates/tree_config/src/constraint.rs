//! The range of an option.

use tree_model::InvalidParameter;

use crate::{Named, OptionValue};

/// A predicate on a value, with a description of the values that satisfy it.
pub struct Constraint<T> {
    expected: String,
    is_valid: Box<dyn Fn(&T) -> bool>,
}

impl<T: OptionValue + 'static> Constraint<T> {
    /// `expected` is a noun phrase for the values that `is_valid` accepts.
    pub fn new(expected: impl Into<String>, is_valid: impl Fn(&T) -> bool + 'static) -> Self {
        Self { expected: expected.into(), is_valid: Box::new(is_valid) }
    }

    /// Applies the constraint to the value of a `NAME=VALUE` pair.
    pub fn for_named(self) -> Constraint<Named<T>> {
        Constraint::new(self.expected, move |named: &Named<T>| (self.is_valid)(&named.value))
    }

    /// Checks each of `values` of the option `name`.
    ///
    /// # Errors
    /// For the first value that violates the constraint.
    pub fn check(&self, name: &str, values: &[T]) -> Result<(), InvalidParameter> {
        match values.iter().find(|value| !(self.is_valid)(value)) {
            Some(value) => Err(InvalidParameter::new(name, value.to_text(), &self.expected)),
            None => Ok(()),
        }
    }
}

impl Constraint<usize> {
    /// An integer that is `min` or more.
    pub fn at_least(min: usize) -> Self {
        Self::new(format!("an integer >= {min}"), move |&value| value >= min)
    }
}

impl Constraint<f64> {
    /// A number from `min` to `max`, inclusive.
    pub fn between(min: f64, max: f64) -> Self {
        let is_valid = move |value: &f64| (min..=max).contains(value);
        Self::new(format!("a number in [{min:?}, {max:?}]"), is_valid)
    }

    /// A finite number that is 0 or more.
    pub fn non_negative() -> Self {
        Self::new("a finite number >= 0", |value| (0.0..f64::INFINITY).contains(value))
    }
}
