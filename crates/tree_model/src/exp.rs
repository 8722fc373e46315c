//! The constants of an exponential function that gives the same bits on every platform.
//!
//! It uses Cody-Waite range reduction and a Taylor polynomial. The interpreter, batch prediction
//! and generated code all evaluate it with these constants, and never call the platform's `exp`.

use crate::Precision;

/// The constants for computing `exp(-x)`. Each operation rounds once, and none is fused:
///
/// 1. `x` is clamped to `limit`, and `n = (x × log2_e + rounder) - rounder` is an integer.
/// 2. `r = (n × ln_2[0] - x) + n × ln_2[1]`.
/// 3. Horner's method evaluates `exp(r)` from `series`.
/// 4. The result is multiplied by `2^-n` in two steps, so that a subnormal result is rounded once.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ExpCoefficients {
    /// An argument at which the result has underflowed to 0.
    pub limit: f64,
    /// The base-2 logarithm of e.
    pub log2_e: f64,
    /// The smallest number whose unit in the last place is 1. Adding it rounds to an integer.
    pub rounder: f64,
    /// The high part of ln 2, whose product with `n` is exact, and the low part.
    pub ln_2: [f64; 2],
    /// The Taylor coefficients, from the highest degree to the lowest.
    pub series: &'static [f64],
}

const TAYLOR_COEFFICIENTS: [f64; 14] = {
    let mut coefficients = [1.0; 14];
    let mut factorial = 1.0;
    let mut degree = 1;
    while degree < coefficients.len() {
        factorial *= degree as f64;
        coefficients[coefficients.len() - 1 - degree] = 1.0 / factorial;
        degree += 1;
    }
    coefficients
};

impl ExpCoefficients {
    /// Returns the constants for `precision`, which are not yet rounded to it.
    pub const fn for_precision(precision: Precision) -> Self {
        let log2_e = std::f64::consts::LOG2_E;
        match precision {
            Precision::F32 => Self {
                limit: 105.0,
                log2_e,
                rounder: 8_388_608.0,
                ln_2: [0.693_145_751_953_125, 1.428_606_820_309_417_3e-6],
                series: TAYLOR_COEFFICIENTS.split_at(6).1,
            },
            Precision::F64 => Self {
                limit: 746.0,
                log2_e,
                rounder: 4_503_599_627_370_496.0,
                ln_2: [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10],
                series: &TAYLOR_COEFFICIENTS,
            },
        }
    }
}
