//! The text form of an option's value.

use tree_model::{DateOrder, Decimal, InputType, Metric, MissingMarker, Task};

/// What a value's text should have been, as a noun phrase such as "a number".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expected(pub String);

impl From<&str> for Expected {
    fn from(description: &str) -> Self {
        Self(description.to_owned())
    }
}

/// A type that an option can have. Parsing the result of `to_text` gives the same value.
pub trait OptionValue: Clone + PartialEq {
    /// Whether the text of one value has commas of its own.
    const CONTAINS_COMMAS: bool = false;

    /// Parses one value.
    ///
    /// # Errors
    /// If `text` is not a value of this type.
    fn parse_text(text: &str) -> Result<Self, Expected>;

    /// Formats the value.
    fn to_text(&self) -> String;

    /// Formats the accepted keywords of an enum, for help text.
    fn format_keywords() -> Option<String> {
        None
    }

    /// Whether `text`, one of the comma-separated parts of a longer text, can be a value by itself.
    /// Names may contain commas, so by default only `NAME=VALUE` can.
    fn is_list_item(text: &str) -> bool {
        text.contains('=')
    }
}

/// Implements [`OptionValue`] for enums that implement `tree_model::Keyword`.
#[macro_export]
macro_rules! impl_keyword_values {
    ($($keyword:ty),+ $(,)?) => {$(
        impl $crate::OptionValue for $keyword {
            fn parse_text(text: &str) -> Result<Self, $crate::Expected> {
                $crate::__private::find_variant(text)
                    .ok_or_else(|| $crate::Expected($crate::__private::format_variants::<Self>()))
            }

            fn to_text(&self) -> String {
                <&str>::from(*self).to_owned()
            }

            fn format_keywords() -> Option<String> {
                Some($crate::__private::format_variants::<Self>())
            }

            fn is_list_item(_: &str) -> bool {
                true
            }
        }
    )+};
}

impl_keyword_values!(DateOrder, Decimal, InputType, Metric, Task);

macro_rules! impl_numeric_values {
    ($($number:ty: $expected:literal,)+) => {$(
        impl OptionValue for $number {
            fn parse_text(text: &str) -> Result<Self, Expected> {
                text.parse().map_err(|_| $expected.into())
            }

            fn to_text(&self) -> String {
                self.to_string()
            }
        }
    )+};
}

impl_numeric_values! {
    u8: "an integer in [0, 255]",
    u64: "an integer >= 0",
    usize: "an integer >= 0",
    i32: "an integer",
    i64: "an integer",
    f64: "a number",
}

impl OptionValue for bool {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "yes" => Ok(true),
            "false" | "no" => Ok(false),
            _ => Err("true or false".into()),
        }
    }

    fn to_text(&self) -> String {
        self.to_string()
    }
}

impl OptionValue for String {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        Ok(text.to_owned())
    }

    fn to_text(&self) -> String {
        self.clone()
    }

    fn is_list_item(_: &str) -> bool {
        false
    }
}

/// A value for one column or class, with the text form `NAME=VALUE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Named<T> {
    /// The name, which may contain `=`, as the class `<=50K` does.
    pub name: String,
    /// The value.
    pub value: T,
}

impl<T> Named<T> {
    /// Pairs `name` with `value`.
    pub fn new(name: impl Into<String>, value: T) -> Self {
        Self { name: name.into(), value }
    }
}

impl<T: OptionValue> OptionValue for Named<T> {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        let (name, value) = text.rsplit_once('=').ok_or("NAME=VALUE")?;
        let value = T::parse_text(value).map_err(|Expected(expected)| {
            Expected(format!("NAME=VALUE, where VALUE is {expected}"))
        })?;
        Ok(Self::new(name, value))
    }

    fn to_text(&self) -> String {
        format!("{}={}", self.name, self.value.to_text())
    }

    fn format_keywords() -> Option<String> {
        T::format_keywords()
    }
}

/// `TEXT` or `COLUMN=TEXT`.
impl OptionValue for MissingMarker {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        Ok(match text.rsplit_once('=').filter(|(column, _)| !column.is_empty()) {
            Some((column, marker)) => Self { column: Some(column.into()), text: marker.into() },
            None => Self { column: None, text: text.into() },
        })
    }

    fn to_text(&self) -> String {
        match &self.column {
            Some(column) => format!("{column}={}", self.text),
            None => self.text.clone(),
        }
    }

    fn is_list_item(_: &str) -> bool {
        false
    }
}

/// A matrix, with commas between numbers and semicolons between rows: `0,1;5,0`.
impl OptionValue for Vec<Vec<f64>> {
    const CONTAINS_COMMAS: bool = true;

    fn parse_text(text: &str) -> Result<Self, Expected> {
        let parse_row = |row: &str| row.split(',').map(|number| number.trim().parse()).collect();
        let rows: Result<Self, _> = text.split(';').map(parse_row).collect();
        rows.map_err(|_| "rows of numbers, such as 0,1;5,0".into())
    }

    fn to_text(&self) -> String {
        let format_row =
            |row: &Vec<f64>| row.iter().map(f64::to_text).collect::<Vec<_>>().join(",");
        self.iter().map(format_row).collect::<Vec<_>>().join(";")
    }
}
