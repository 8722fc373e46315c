//! Hash maps with a multiplicative hash function, in the style of rustc's `FxHash`.
//!
//! Lowering hashes every node, and a budget search lowers thousands of models, so the standard
//! `SipHash` would dominate its time. A hashing crate would add to every build of the macro.

use std::hash::{BuildHasherDefault, Hasher};

pub(crate) type FastHashMap<K, V> = std::collections::HashMap<K, V, BuildHasherDefault<FastHasher>>;
pub(crate) type FastHashSet<T> = std::collections::HashSet<T, BuildHasherDefault<FastHasher>>;

/// 2^64 divided by the golden ratio, as in Fibonacci hashing.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Default)]
pub(crate) struct FastHasher(u64);

impl Hasher for FastHasher {
    fn write(&mut self, bytes: &[u8]) {
        let (words, remainder) = bytes.as_chunks();
        for &word in words {
            self.write_u64(u64::from_le_bytes(word));
        }
        self.write_u64(remainder.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    }

    /// Folds the halves of the 128-bit product, so that the high bits of a float reach the low bits
    /// of the hash.
    fn write_u64(&mut self, word: u64) {
        let product =
            u128::from(self.0 ^ word ^ MULTIPLIER.rotate_left(32)) * u128::from(MULTIPLIER);
        self.0 = (product >> 64) as u64 ^ product as u64;
    }

    fn write_u8(&mut self, value: u8) {
        self.write_u64(value.into());
    }

    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
