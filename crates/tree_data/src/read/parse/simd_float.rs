//! Parses plain decimal numbers, such as `-12.75`, many at a time and without a branch.
//!
//! The last 16 bytes of a field are two 64-bit words, and each step operates on all bytes of a word
//! at once (SWAR). Every field takes the same steps, so the compiler assigns each to a SIMD lane.

use fearless_simd::{Level, dispatch};

pub const LANE_COUNT: usize = 32;
/// A word with a 1 in each byte. Multiplying it by a byte repeats that byte.
const BYTES: u64 = u64::MAX / 0xff;

/// Up to `LANE_COUNT` fields that are parsed together.
pub struct DigitBatch {
    words: [[u64; LANE_COUNT]; 2],
    /// The length of each field without its sign.
    lengths: [u64; LANE_COUNT],
    signs: [u64; LANE_COUNT],
}

impl DigitBatch {
    pub fn new() -> Self {
        Self { words: [[0; LANE_COUNT]; 2], lengths: [0; LANE_COUNT], signs: [0; LANE_COUNT] }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, text: &[u8], start: usize, end: usize) {
        let (Some(last), Some(&first)) = (text[..end].last_chunk::<16>(), text.get(start)) else {
            self.lengths[lane] = 0;
            return;
        };
        let last = u128::from_le_bytes(*last);
        self.words[0][lane] = last as u64;
        self.words[1][lane] = (last >> 64) as u64;
        self.signs[lane] = u64::from(first == b'-');
        self.lengths[lane] = ((end - start) as u64).wrapping_sub(self.signs[lane]);
    }

    /// Returns the value of each field, or NaN if it needs the general parser: it has over 16
    /// bytes, or is not digits with at most one decimal `mark`.
    pub fn read(&self, mark: u8) -> [f64; LANE_COUNT] {
        let mut values = [0.0; LANE_COUNT];
        dispatch!(Level::new(), _simd => for (lane, value) in values.iter_mut().enumerate() {
            let words = [self.words[0][lane], self.words[1][lane]];
            let magnitude = parse_magnitude(words, self.lengths[lane], mark);
            *value = f64::from_bits(magnitude.to_bits() | self.signs[lane] << 63);
        });
        values
    }
}

#[inline(always)]
fn parse_magnitude([first, second]: [u64; 2], length: u64, mark: u8) -> f64 {
    let to_mask = |condition: bool| 0_u64.wrapping_sub(u64::from(condition));
    // Digits become their values, and the bytes before the number become zeros.
    let to_digits = |word: u64, bytes: u64| {
        let mask = to_mask(bytes > 0) << (64_u64.saturating_sub(8 * bytes.min(8)) & 63);
        (word ^ (BYTES * u64::from(b'0'))) & mask
    };
    let first = to_digits(first, length.saturating_sub(8));
    let second = to_digits(second, length);
    // A 1 in each byte that is not a digit.
    let flag_non_digits = |word: u64| (word.wrapping_add(BYTES * 0x76) | word) >> 7 & BYTES;
    let first_mark = flag_non_digits(first);
    let second_mark = flag_non_digits(second);
    let to_byte_mask = |flag: u64| (flag << 8).wrapping_sub(flag);
    let find_invalid_bytes = |word: u64, flag: u64| {
        (word ^ (BYTES * u64::from(mark ^ b'0'))) & to_byte_mask(flag) | flag & flag.wrapping_sub(1)
    };
    let has_mark = (first_mark | second_mark) != 0;
    let is_plain =
        (find_invalid_bytes(first, first_mark) | find_invalid_bytes(second, second_mark) == 0)
            & ((first_mark == 0) | (second_mark == 0))
            & (length > u64::from(has_mark))
            & (length <= 16);

    // The digits before the mark shift by one byte, which removes it.
    let remove_mark = |word: u64, flag: u64, before: u64| {
        word & !(before | to_byte_mask(flag)) | (word & before) << 8
    };
    let in_second = to_mask(second_mark != 0);
    let second = remove_mark(second, second_mark, second_mark.wrapping_sub(1) & in_second)
        | first >> 56 & in_second;
    let first = remove_mark(first, first_mark, first_mark.wrapping_sub(1) & to_mask(has_mark));
    // Read as digits, the flags are the power of ten to divide by. With a mark, both numbers are
    // exact as f64, so their quotient is correctly rounded (Clinger 1990).
    let quotient = combine_digits(first, second)
        / combine_digits(first_mark, second_mark | u64::from(!has_mark) << 56);
    if is_plain { quotient } else { f64::NAN }
}

/// Returns the value of 16 digits, one in each byte.
#[inline(always)]
fn combine_digits(first: u64, second: u64) -> f64 {
    let combine_eight = |digits: u64| {
        let pairs = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let quads = (pairs.wrapping_mul(100).wrapping_add(pairs >> 16)) & 0x0000_ffff_0000_ffff;
        f64::from(((quads & 0xffff) * 10_000 + (quads >> 32)) as i32)
    };
    combine_eight(first) * 1e8 + combine_eight(second)
}
