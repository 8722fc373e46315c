//! An order-preserving mapping between `f32` values and `u32` ranks.

use crate::storage::entry::MISSING_RANK;

const SIGN_BIT: u32 = 1 << 31;

/// Returns the rank of `value`. Both zeros have the same rank, and NaN has [`MISSING_RANK`].
#[inline]
pub(crate) fn encode_f32(value: f32) -> u32 {
    let magnitude = value.to_bits() & !SIGN_BIT;
    let rank = if value.is_sign_negative() { SIGN_BIT - magnitude } else { SIGN_BIT + magnitude };
    if value.is_nan() { MISSING_RANK } else { rank }
}

/// The inverse of [`encode_f32`].
#[inline]
pub(super) fn decode_f32(rank: u32) -> f32 {
    f32::from_bits(if rank < SIGN_BIT { (SIGN_BIT - rank) | SIGN_BIT } else { rank - SIGN_BIT })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_preserve_order_and_round_trip() {
        let values = [f32::NEG_INFINITY, f32::MIN, -1.5, -1e-45, 0.0, 1e-45, 2.0, f32::INFINITY];
        let ranks = values.map(encode_f32);
        assert!(ranks.is_sorted_by(|a, b| a < b));
        assert_eq!(ranks.map(decode_f32), values);
        assert_eq!(encode_f32(-0.0), encode_f32(0.0));
        assert_eq!(encode_f32(-f32::NAN), MISSING_RANK);
    }
}
