//! The digits of numeric literals, which Rust and C write in the same way.

use tree_model::Precision;

use crate::ir::ScalarType;

/// Unsigned integers from this value on are nearly always bit patterns.
const MIN_HEXADECIMAL: i128 = 1 << 20;

/// Formats a finite float as the shortest decimal literal that round-trips, without a suffix.
pub(crate) fn format_float(value: f64, precision: Precision) -> String {
    match precision {
        Precision::F32 => format!("{:?}", value as f32),
        Precision::F64 => format!("{value:?}"),
    }
}

/// Formats the integer or finite float with these bits, without a suffix. An unsigned integer is in
/// hexadecimal if it is large, or if `is_mask` and it has more than one digit.
pub(crate) fn format_literal(bits: u64, ty: ScalarType, is_mask: bool) -> String {
    if let Some((value, precision)) = ty.decode_float(bits).zip(ty.precision()) {
        return format_float(value, precision);
    }
    let integer = ty.decode_integer(bits);
    let is_hexadecimal = !ty.is_signed() && integer >= if is_mask { 10 } else { MIN_HEXADECIMAL };
    if is_hexadecimal { format!("{integer:#x}") } else { integer.to_string() }
}
