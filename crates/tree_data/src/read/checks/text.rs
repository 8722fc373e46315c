//! Finds text columns that should not be categories: numbers with stray text, and identifiers.

use tree_model::Decimal;

use crate::FieldErrorKind;
use crate::read::dictionary::TextColumn;
use crate::read::field_error::FieldError;
use crate::read::parse::number_format::{NumberFormat, is_ambiguous};
use crate::read::source::batch::InvalidNumber;

/// Fewer distinct values may be categories, such as "10 mm" and "20 mm".
const MIN_QUANTITY_COUNT: usize = 12;
const ANY_NUMBER: NumberFormat = NumberFormat::Preferred(Decimal::Point);

/// In fewer rows, distinct values can still be a few categories.
const MIN_ROWS_FOR_TEXT: usize = 20;

/// Rejects numbers that would be read as categories, and so would silently lose their order.
pub fn check_mixed_numeric(
    column: &TextColumn,
    name: &str,
    format: NumberFormat,
) -> Result<(), FieldError> {
    let values = &column.values;
    let parsed: Vec<Option<f64>> = values.iter().map(|value| format.parse(value)).collect();
    let numeric: Vec<usize> = (0..values.len())
        .filter(|&index| parsed[index].is_some_and(|number| !number.is_nan()))
        .collect();
    let non_numeric: Vec<usize> =
        (0..values.len()).filter(|&index| parsed[index].is_none()).collect();
    let Some(&first) = non_numeric.first() else { return Ok(()) };
    let counts = column.count_rows();
    let count_rows = |indices: &[usize]| indices.iter().map(|&index| counts[index]).sum::<usize>();
    let others = || non_numeric.iter().map(|&index| values[index].as_str());
    let has_many_others = non_numeric.len() >= MIN_QUANTITY_COUNT;
    let row = column.find_first_row(first);

    let is_mostly_numeric = numeric.len() >= 10 * non_numeric.len()
        || count_rows(&numeric) >= 19 * count_rows(&non_numeric)
        || (count_rows(&non_numeric) == 1 && numeric.len() >= 3);
    if is_mostly_numeric || others().all(is_ambiguous) {
        return Err(FieldError::from_invalid_number(
            InvalidNumber { row, text: values[first].clone() },
            name,
        ));
    }
    if has_many_others && others().all(|text| ANY_NUMBER.parse(text).is_some()) {
        let kind = FieldErrorKind::MixedDecimalSeparators;
        return Err(FieldError::new(row, name, &values[first], kind));
    }
    match find_unit(&values[first]) {
        Some(unit) if has_many_others && others().all(|text| find_unit(text) == Some(unit)) => {
            let kind = FieldErrorKind::NumberWithUnit { unit: unit.to_owned() };
            Err(FieldError::new(row, name, &values[first], kind))
        }
        _ => Ok(()),
    }
}

/// Returns the currency sign before a number, or the unit after it.
fn find_unit(text: &str) -> Option<&str> {
    let amount = text.trim_start_matches(['$', '€', '£', '¥']);
    let number = amount.trim_end_matches(|c: char| !c.is_ascii_digit());
    let unit =
        if amount == text { &text[number.len()..] } else { &text[..text.len() - amount.len()] };
    let number = number.trim();
    (!number.is_empty() && ANY_NUMBER.parse(number).is_some()).then_some(unit.trim())
}

/// Whether most values are distinct, like names.
pub fn is_text_id(column: &TextColumn) -> bool {
    let present_count: usize = column.count_rows().iter().sum();
    present_count >= MIN_ROWS_FOR_TEXT && 2 * column.values.len() > present_count
}
