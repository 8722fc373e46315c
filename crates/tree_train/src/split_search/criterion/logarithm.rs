//! A table-driven logarithm for inner loops. Like `libm`'s, it returns the same bits on every CPU.
//! It is branch-free and inlined, which makes it several times as fast.

use std::f64::consts::{LN_2, LOG2_E};

const MANTISSA_BITS: u32 = 52;
const MANTISSA_MASK: u64 = (1 << MANTISSA_BITS) - 1;
const EXPONENT_BIAS: i64 = 1023;
const INDEX_BITS: u32 = 7;
const TABLE_LEN: usize = 1 << INDEX_BITS;

#[derive(Clone, Copy)]
struct TableEntry {
    reciprocal: f64,
    log2: f64,
}

/// The entry for each `c = 1 + index / TABLE_LEN`, from the series `ln c = 2 atanh((c-1) / (c+1))`.
static TABLE: [TableEntry; TABLE_LEN] = {
    let mut table = [TableEntry { reciprocal: 0.0, log2: 0.0 }; TABLE_LEN];
    let mut index = 0;
    while index < TABLE_LEN {
        let point = 1.0 + index as f64 / TABLE_LEN as f64;
        let ratio = (point - 1.0) / (point + 1.0);
        let mut sum = 0.0;
        let mut term = 20;
        while term > 0 {
            term -= 1;
            sum = sum * ratio * ratio + 1.0 / (2 * term + 1) as f64;
        }
        table[index] = TableEntry { reciprocal: 1.0 / point, log2: 2.0 * ratio * sum * LOG2_E };
        index += 1;
    }
    table
};

/// Returns the base-2 logarithm of a positive normal `value`. The absolute error is under 4e-16,
/// plus the rounding of the result.
#[inline(always)]
pub(crate) fn log2(value: f64) -> f64 {
    let bits = value.to_bits();
    let get_mantissa = |bits: u64| f64::from_bits(bits & MANTISSA_MASK | 1.0_f64.to_bits());
    let leading_bits = bits >> (MANTISSA_BITS - INDEX_BITS);
    let entry = TABLE[leading_bits as usize % TABLE_LEN];
    let point = get_mantissa(leading_bits << (MANTISSA_BITS - INDEX_BITS));
    let x = (get_mantissa(bits) - point) * entry.reciprocal;
    // The series of ln(1 + x), grouped into independent pairs for instruction-level parallelism.
    let square = x * x;
    let tail = (-1.0 / 4.0 + x * (1.0 / 5.0)) + square * (-1.0 / 6.0 + x * (1.0 / 7.0));
    let ln_1p = x + square * ((-1.0 / 2.0 + x * (1.0 / 3.0)) + square * tail);
    ((bits >> MANTISSA_BITS) as i64 - EXPONENT_BIAS) as f64 + (entry.log2 + ln_1p * LOG2_E)
}

/// Returns `observed * ln(observed / expected)`, or 0 if `observed` is 0, like
/// `scipy.special.rel_entr`.
#[inline(always)]
pub(crate) fn rel_entr(observed: f64, expected: f64) -> f64 {
    observed * log2(observed / expected) * LN_2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log2_agrees_with_libm() {
        for value in (-100_000..100_000).map(|step| libm::exp(f64::from(step) / 2000.0)) {
            let expected = libm::log2(value);
            let tolerance = 4e-16 + expected.abs() * f64::EPSILON;
            assert!((log2(value) - expected).abs() <= tolerance, "log2({value})");
        }
        assert_eq!([log2(1.0), log2(1024.0), rel_entr(0.0, 3.0)], [0.0, 10.0, 0.0]);
    }
}
