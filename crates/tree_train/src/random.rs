//! Pseudorandom sampling (PCG32) whose output is the same on every platform and in every release.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

/// A seeded pseudorandom number generator.
pub(crate) struct Random(Pcg32);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::new(seed, 0))
    }

    /// Derives an independent seed for each `stream_index`, with the `SplitMix64` finalizer.
    #[inline]
    pub fn derive_seed(seed: u64, stream_index: usize) -> u64 {
        let increment = (stream_index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let state = seed.wrapping_add(increment);
        let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        state ^ state >> 31
    }

    /// Returns a uniform value in `0.0..1.0`.
    #[inline]
    pub fn next_f64(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / (1_u64 << 32) as f64
    }

    /// Returns a uniform index in `0..len`.
    #[inline]
    pub fn next_index(&mut self, len: usize) -> usize {
        ((u128::from(self.0.next_u64()) * len as u128) >> 64) as usize
    }

    /// Yields a mask of `population_size` elements, of which `sample_size` are true. This is
    /// selection sampling (Knuth's Algorithm S).
    pub fn sample_mask(
        &mut self,
        sample_size: usize,
        population_size: usize,
    ) -> impl Iterator<Item = bool> {
        let mut required_count = sample_size as u64;
        (0..population_size).map(move |index| {
            let remaining_count = (population_size - index) as u64;
            let draw = (u64::from(self.0.next_u32()) * remaining_count) >> 32;
            let is_selected = draw < required_count;
            required_count -= u64::from(is_selected);
            is_selected
        })
    }

    /// Applies a Fisher-Yates shuffle to `items`.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in (1..items.len()).rev() {
            items.swap(index, self.next_index(index + 1));
        }
    }
}

/// A lazy Fisher-Yates shuffle, which samples indices without replacement. The cost of a sample is
/// proportional to its size, and independent of the size of the population.
#[derive(Default)]
pub(crate) struct PartialShuffle {
    indices: Vec<u32>,
    /// For each draw, the position in `indices` that it was swapped from.
    swaps: Vec<usize>,
}

impl PartialShuffle {
    /// Starts a new sample of `0..population_size` by undoing the previous draws.
    #[inline]
    pub fn reset(&mut self, population_size: usize) {
        while let Some(source) = self.swaps.pop() {
            self.indices.swap(self.swaps.len(), source);
        }
        if self.indices.len() != population_size {
            self.indices = (0..population_size as u32).collect();
        }
    }

    /// Returns an index that has not been drawn since the last reset. One must remain.
    #[inline]
    pub fn draw(&mut self, random: &mut Random) -> u32 {
        let draw_count = self.swaps.len();
        let source = draw_count + random.next_index(self.indices.len() - draw_count);
        self.indices.swap(draw_count, source);
        self.swaps.push(source);
        self.indices[draw_count]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sample_mask_selects_exactly_sample_size_elements() {
        for sample_size in [0, 1, 37, 100] {
            let mut random = Random::new(sample_size as u64);
            let selected = random.sample_mask(sample_size, 100).filter(|&is_selected| is_selected);
            assert_eq!(selected.count(), sample_size);
        }
    }
}
