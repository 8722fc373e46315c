//! Per-class counters, stored inline when there are few classes so that they need no allocation.

use super::for_each_row;
use crate::storage::entry::{Entry, get_row};

/// A count for each class.
pub(crate) trait ClassCounts: Clone + AsRef<[u32]> + AsMut<[u32]> + Send + Sync {
    fn zeros(class_count: usize) -> Self;

    /// Increments the count of `classes[row]` for the row of each of `entries`.
    #[inline]
    fn count_entries(&mut self, classes: &[u16], entries: &[Entry]) {
        for &entry in entries {
            self.as_mut()[usize::from(classes[get_row(entry)])] += 1;
        }
    }
}

impl ClassCounts for Vec<u32> {
    fn zeros(class_count: usize) -> Self {
        vec![0; class_count]
    }
}

/// `N` is 8, 16 or 32.
impl<const N: usize> ClassCounts for [u32; N] {
    fn zeros(_: usize) -> Self {
        [0; N]
    }

    /// Counts in the bytes of registers (SWAR), because incrementing a counter in memory stalls on
    /// store forwarding when consecutive rows have the same class.
    #[inline]
    fn count_entries(&mut self, classes: &[u16], entries: &[Entry]) {
        let one_hot = &const {
            let mut table = [[0_u64; 4]; N];
            let mut class = 0;
            while class < N {
                table[class][class / 8] = 1 << (class % 8 * 8);
                class += 1;
            }
            table
        };
        for chunk in entries.chunks(usize::from(u8::MAX)) {
            let mut words = [0_u64; 4];
            for_each_row(chunk, |row| {
                let increments = &one_hot[usize::from(classes[row]) % N];
                (0..N / 8).for_each(|word| words[word] += increments[word]);
            });
            for (class, count) in self.iter_mut().enumerate() {
                *count += u32::from(words[class / 8].to_le_bytes()[class % 8]);
            }
        }
    }
}
