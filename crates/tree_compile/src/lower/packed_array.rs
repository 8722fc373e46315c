//! Arrays of constants: byte-packed with frame-of-reference encoding, or as plain rows.

use crate::ir::ScalarType;

/// How an index selects the stored integer of a [`PackedArray`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Addressing {
    /// Element `i` starts at byte `i * element_size`.
    Strided,
    /// Element `i` starts at byte `i`, so that elements overlap.
    ByteOffset,
    /// No bytes are stored, and the stored integer is the index itself, of this type.
    Identity(ScalarType),
}

/// An array whose elements have the bits `(stored << shift) + bias`, where `stored` is a
/// little-endian unsigned integer of `element_size` bytes. If all elements are equal,
/// `element_size` is 0.
pub(crate) struct PackedArray {
    pub element_type: ScalarType,
    pub addressing: Addressing,
    pub element_size: usize,
    pub shift: u32,
    pub bias: u64,
    pub bytes: Vec<u8>,
}

impl PackedArray {
    /// Packs `elements`, which are the bits of values of `element_type`, into the fewest bytes
    /// each.
    pub fn new(element_type: ScalarType, elements: &[u64]) -> Self {
        let integers = || elements.iter().map(|&bits| element_type.decode_integer(bits));
        let count_bytes = |span: i128| (128 - span.leading_zeros()).div_ceil(8) as usize;
        let min = integers().min().unwrap_or(0);
        let max = integers().max().unwrap_or(0);
        let varying_bits = integers().fold(0, |bits, integer| bits | (integer - min));
        let max_shift = varying_bits.trailing_zeros() % 128;
        let element_size = count_bytes((max - min) >> max_shift);
        // A bias and a shift each cost instructions, so they are used only where they save a byte.
        let fits = |&(bias, shift): &(i128, u32)| {
            bias <= min && count_bytes((max - bias) >> shift) <= element_size
        };
        let (bias, shift) = [(0, 0), (min, 0)].into_iter().find(fits).unwrap_or((min, max_shift));
        let bytes = integers()
            .flat_map(|integer| {
                ((integer - bias) >> shift).to_le_bytes().into_iter().take(element_size)
            })
            .collect();
        let addressing = Addressing::Strided;
        Self { element_type, addressing, element_size, shift, bias: bias as u64, bytes }
    }

    /// Packs unsigned integers as the narrowest type that holds them.
    pub fn from_unsigned(elements: &[u64]) -> Self {
        let max = elements.iter().copied().max().unwrap_or(0);
        Self::new(ScalarType::smallest_unsigned(max), elements)
    }
}

/// Rows of constants at their full width, for the branch-free layout.
pub(crate) struct Matrix {
    pub element_type: ScalarType,
    pub column_count: usize,
    /// The bits of each element, in row-major order.
    pub elements: Vec<u64>,
}

impl Matrix {
    /// An empty matrix gets one row of zeros, because C has no empty arrays.
    pub fn new(element_type: ScalarType, column_count: usize, mut elements: Vec<u64>) -> Self {
        elements.resize(elements.len().max(column_count), 0);
        Self { element_type, column_count, elements }
    }
}

#[cfg(test)]
impl PackedArray {
    /// Returns the bits of element `index` as an integer, for tests. Elements must not overlap.
    pub(super) fn decode_element(&self, index: usize) -> i128 {
        let bytes = &self.bytes[index * self.element_size..][..self.element_size];
        let stored = match self.addressing {
            Addressing::Identity(_) => index as u64,
            _ => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
        };
        self.element_type.decode_integer((stored << self.shift).wrapping_add(self.bias))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_round_trips_with_the_cheapest_encoding() {
        // The elements, and the expected element size, shift and bias.
        let cases: [(&[i64], _); 6] = [
            (&[7, 7], (0, 0, 7)),
            (&[3, 255], (1, 0, 0)),
            (&[1000, 1255], (1, 0, 1000)),
            (&[-5, 5], (1, 0, -5)),
            (&[0x100, 0x300, 0xff00], (1, 9, 0x100)),
            (&[i32::MIN.into(), 0, i32::MAX.into()], (4, 0, i32::MIN.into())),
        ];
        for (values, expected) in cases {
            let bits: Vec<u64> = values.iter().map(|&value| value as u64).collect();
            let array = PackedArray::new(ScalarType::I32, &bits);
            assert_eq!((array.element_size, array.shift, array.bias as i64), expected);
            for (index, &value) in values.iter().enumerate() {
                assert_eq!(array.decode_element(index), value.into());
            }
        }
    }
}
