//! Arrow arrays as batch columns, with their types intact.

use arrow_array::cast::AsArray;
use arrow_array::types::{self, ArrowPrimitiveType};
use arrow_array::{Array, downcast_integer};
use arrow_schema::{DataType, TimeUnit};
use tree_model::TemporalType;

use super::ColumnType;
use super::batch::{BatchColumn, ColumnRequest};
use crate::MISSING;
use crate::read::dictionary::{Entry, Quoting, TextBatch};
use crate::read::parse::dates::SECONDS_PER_DAY;
use crate::read::parse::number_format::NumberFormat;

pub fn get_column_type(data_type: &DataType) -> ColumnType {
    use DataType as Arrow;
    match data_type {
        Arrow::Date32 | Arrow::Date64 | Arrow::Timestamp(..) => {
            ColumnType::Temporal(TemporalType::Date)
        }
        Arrow::Time32(_) | Arrow::Time64(_) => ColumnType::Temporal(TemporalType::TimeOfDay),
        Arrow::Dictionary(_, values) => match get_column_type(values) {
            ColumnType::Number => ColumnType::Text,
            other => other,
        },
        Arrow::Null | Arrow::Duration(_) => ColumnType::Number,
        _ if data_type.is_numeric() => ColumnType::Number,
        Arrow::Boolean
        | Arrow::Utf8
        | Arrow::LargeUtf8
        | Arrow::Utf8View
        | Arrow::Binary
        | Arrow::LargeBinary
        | Arrow::BinaryView
        | Arrow::FixedSizeBinary(_) => ColumnType::Text,
        _ => ColumnType::Nested,
    }
}

/// `array` must not be [`ColumnType::Nested`].
pub fn convert_array(
    array: &dyn Array,
    request: &ColumnRequest,
    format: NumberFormat,
) -> BatchColumn {
    if !request.value_type.is_text()
        && let Some(numbers) = convert_numbers(array)
    {
        return BatchColumn::Numbers(numbers);
    }
    BatchColumn::from_text(convert_text(array, request.keeps_original()), request, format)
}

fn map_values<T: ArrowPrimitiveType>(
    array: &dyn Array,
    convert: impl Fn(T::Native) -> f64,
) -> Vec<f64> {
    let array = array.as_primitive::<T>();
    let mut numbers: Vec<f64> = array.values().iter().map(|&value| convert(value)).collect();
    if let Some(nulls) = array.nulls() {
        for (number, _) in numbers.iter_mut().zip(nulls).filter(|(_, is_valid)| !is_valid) {
            *number = f64::NAN;
        }
    }
    numbers
}

/// Converts an array whose unit is `1 / ticks` seconds.
fn convert_ticks<T: ArrowPrimitiveType<Native: Into<i64>>>(
    array: &dyn Array,
    ticks: i64,
) -> Vec<f64> {
    // In two parts, since nanoseconds since 1970 exceed the 53 bits of an f64.
    map_values::<T>(array, |value| {
        let value: i64 = value.into();
        value.div_euclid(ticks) as f64 + value.rem_euclid(ticks) as f64 / ticks as f64
    })
}

/// Returns `None` for text and dictionaries.
fn convert_numbers(array: &dyn Array) -> Option<Vec<f64>> {
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    const MILLI: i64 = 1_000;
    const MICRO: i64 = 1_000_000;
    const NANO: i64 = 1_000_000_000;
    let unscale = |unscaled: f64, scale: &i8| unscaled / 10_f64.powi(i32::from(*scale));
    Some(match array.data_type() {
        DataType::Null => vec![f64::NAN; array.len()],
        DataType::Boolean => {
            array.as_boolean().iter().map(|value| value.map_or(f64::NAN, f64::from)).collect()
        }
        DataType::Int8 => map_values::<types::Int8Type>(array, f64::from),
        DataType::Int16 => map_values::<types::Int16Type>(array, f64::from),
        DataType::Int32 => map_values::<types::Int32Type>(array, f64::from),
        DataType::Int64 => map_values::<types::Int64Type>(array, |value| value as f64),
        DataType::UInt8 => map_values::<types::UInt8Type>(array, f64::from),
        DataType::UInt16 => map_values::<types::UInt16Type>(array, f64::from),
        DataType::UInt32 => map_values::<types::UInt32Type>(array, f64::from),
        DataType::UInt64 => map_values::<types::UInt64Type>(array, |value| value as f64),
        DataType::Float16 => map_values::<types::Float16Type>(array, f64::from),
        DataType::Float32 => map_values::<types::Float32Type>(array, f64::from),
        DataType::Float64 => map_values::<types::Float64Type>(array, |value| value),
        DataType::Decimal32(_, scale) => {
            map_values::<types::Decimal32Type>(array, |value| unscale(value.into(), scale))
        }
        DataType::Decimal64(_, scale) => {
            map_values::<types::Decimal64Type>(array, |value| unscale(value as f64, scale))
        }
        DataType::Decimal128(_, scale) => {
            map_values::<types::Decimal128Type>(array, |value| unscale(value as f64, scale))
        }
        DataType::Decimal256(_, scale) => map_values::<types::Decimal256Type>(array, |value| {
            let (low, high) = value.to_parts();
            let wide = high as f64 * 2_f64.powi(128) + low as f64;
            unscale(value.to_i128().map_or(wide, |value| value as f64), scale)
        }),
        DataType::Date32 => {
            map_values::<types::Date32Type>(array, |days| f64::from(days) * SECONDS_PER_DAY)
        }
        DataType::Date64 => convert_ticks::<types::Date64Type>(array, MILLI),
        DataType::Timestamp(Second, _) => convert_ticks::<types::TimestampSecondType>(array, 1),
        DataType::Timestamp(Millisecond, _) => {
            convert_ticks::<types::TimestampMillisecondType>(array, MILLI)
        }
        DataType::Timestamp(Microsecond, _) => {
            convert_ticks::<types::TimestampMicrosecondType>(array, MICRO)
        }
        DataType::Timestamp(Nanosecond, _) => {
            convert_ticks::<types::TimestampNanosecondType>(array, NANO)
        }
        DataType::Time32(Second) => convert_ticks::<types::Time32SecondType>(array, 1),
        DataType::Time32(_) => convert_ticks::<types::Time32MillisecondType>(array, MILLI),
        DataType::Time64(Microsecond) => {
            convert_ticks::<types::Time64MicrosecondType>(array, MICRO)
        }
        DataType::Time64(_) => convert_ticks::<types::Time64NanosecondType>(array, NANO),
        DataType::Duration(Second) => convert_ticks::<types::DurationSecondType>(array, 1),
        DataType::Duration(Millisecond) => {
            convert_ticks::<types::DurationMillisecondType>(array, MILLI)
        }
        DataType::Duration(Microsecond) => {
            convert_ticks::<types::DurationMicrosecondType>(array, MICRO)
        }
        DataType::Duration(Nanosecond) => {
            convert_ticks::<types::DurationNanosecondType>(array, NANO)
        }
        _ => return None,
    })
}

/// Returns the values of `array` as categories. One that is not a string is named by its canonical
/// text.
fn convert_text(array: &dyn Array, keeps_original: bool) -> TextBatch {
    let mut text = TextBatch::default();
    macro_rules! push_bytes {
        ($array:expr) => {
            for bytes in $array {
                text.push_text(
                    bytes.map(|bytes| String::from_utf8_lossy(bytes.as_ref())),
                    Quoting::Literal,
                    keeps_original,
                );
            }
        };
    }
    // Not through f64, which would merge codes of over 15 digits.
    macro_rules! push_displayed {
        ($type:ty) => {
            for value in array.as_primitive::<$type>() {
                match value {
                    Some(value) => text.push(&value.to_le_bytes(), || {
                        (value.partial_cmp(&value).is_some()).then(|| Entry::from_value(value))
                    }),
                    None => text.codes.push(MISSING),
                }
            }
        };
    }
    downcast_integer! {
        array.data_type() => (push_displayed),
        DataType::Float32 => push_displayed!(types::Float32Type),
        DataType::Utf8 => push_bytes!(array.as_string::<i32>()),
        DataType::LargeUtf8 => push_bytes!(array.as_string::<i64>()),
        DataType::Utf8View => push_bytes!(array.as_string_view()),
        DataType::Binary => push_bytes!(array.as_binary::<i32>()),
        DataType::LargeBinary => push_bytes!(array.as_binary::<i64>()),
        DataType::BinaryView => push_bytes!(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => push_bytes!(array.as_fixed_size_binary()),
        DataType::Boolean => array.as_boolean().iter().for_each(|value| text.push_boolean(value)),
        DataType::Dictionary(..) => return convert_dictionary(array, keeps_original),
        data_type => {
            for number in convert_numbers(array).unwrap_or_else(|| vec![f64::NAN; array.len()]) {
                match get_column_type(data_type) {
                    ColumnType::Temporal(time) => text.push_time(number, time),
                    _ => text.push_number(number),
                }
            }
        }
    }
    text
}

fn convert_dictionary(array: &dyn Array, keeps_original: bool) -> TextBatch {
    let dictionary = array.as_any_dictionary();
    let mut text = convert_text(dictionary.values(), keeps_original);
    if text.codes.is_empty() {
        text.codes = vec![MISSING; array.len()];
        return text;
    }
    let get_code =
        |(row, key): (usize, usize)| if array.is_null(row) { MISSING } else { text.codes[key] };
    text.codes = dictionary.normalized_keys().into_iter().enumerate().map(get_code).collect();
    text
}
