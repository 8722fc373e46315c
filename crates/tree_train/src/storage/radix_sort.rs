//! Stable least-significant-digit radix sort, in as few passes as the range of the keys allows.

use super::entry::{Entry, get_rank};
use crate::buffer_pool::ensure_len;

/// Shorter inputs use a comparison sort.
const MIN_ENTRIES: usize = 128;
/// With several passes, wider digits cost more in cache misses than they save.
const MAX_DIGIT_BITS: u32 = 11;
const MAX_SINGLE_PASS_BITS: u32 = 14;

/// Sorts `entries` into `output` by the key of their rank, and overwrites `entries` in doing so.
/// `compute_key` must preserve the order of ranks and return at most `max_key`.
#[inline]
pub(super) fn sort_into(
    entries: &mut [Entry],
    output: &mut [Entry],
    max_key: u32,
    compute_key: impl Fn(u32) -> u32,
    counts: &mut Vec<u32>,
) {
    let key_bits = max_key.bit_width();
    let get_key = |entry: Entry| compute_key(get_rank(entry));
    // The bucket count stays within four times the entry count.
    let max_bucket_bits = entries.len().max(2).ilog2() + 2;
    if key_bits <= MAX_SINGLE_PASS_BITS.min(max_bucket_bits) {
        let [offsets] = compute_bucket_offsets(entries, key_bits, get_key, counts);
        scatter(entries, output, offsets, get_key);
    } else if key_bits <= 2 * MAX_DIGIT_BITS.min(max_bucket_bits) {
        let digit_bits = key_bits.div_ceil(2);
        let [low, high] = compute_bucket_offsets(entries, digit_bits, get_key, counts);
        scatter(entries, output, low, get_key);
        scatter(output, entries, high, |entry| get_key(entry) >> digit_bits);
        output.copy_from_slice(entries);
    } else {
        let digit_bits = key_bits.div_ceil(3);
        let [low, middle, high] = compute_bucket_offsets(entries, digit_bits, get_key, counts);
        scatter(entries, output, low, get_key);
        scatter(output, entries, middle, |entry| get_key(entry) >> digit_bits);
        scatter(entries, output, high, |entry| get_key(entry) >> (2 * digit_bits));
    }
}

/// Like [`sort_into`], but returns a new vector. The rows of `entries` must be in ascending order.
#[inline]
pub(super) fn sort_to_vec(
    entries: &mut [Entry],
    max_key: u32,
    compute_key: impl Fn(u32) -> u32,
    counts: &mut Vec<u32>,
) -> Vec<Entry> {
    if entries.len() < MIN_ENTRIES {
        entries.sort_unstable();
        return entries.to_vec();
    }
    let mut output = vec![0; entries.len()];
    sort_into(entries, &mut output, max_key, compute_key, counts);
    output
}

/// Returns the start offset of each bucket for each digit, from the least significant digit.
#[inline]
fn compute_bucket_offsets<'a, const DIGIT_COUNT: usize>(
    entries: &[Entry],
    digit_bits: u32,
    get_key: impl Fn(Entry) -> u32,
    buffer: &'a mut Vec<u32>,
) -> [&'a mut [u32]; DIGIT_COUNT] {
    let bucket_count = 1 << digit_bits;
    let mut counts = ensure_len(buffer, DIGIT_COUNT * bucket_count);
    counts.fill(0);
    let mut tables: [&mut [u32]; DIGIT_COUNT] =
        std::array::from_fn(|_| counts.split_off_mut(..bucket_count).unwrap_or_default());
    for &entry in entries {
        let mut key = get_key(entry) as usize;
        for table in &mut tables {
            table[key & (bucket_count - 1)] += 1;
            key >>= digit_bits;
        }
    }
    for table in &mut tables {
        let mut offset = 0;
        for count in table.iter_mut() {
            offset += std::mem::replace(count, offset);
        }
    }
    tables
}

#[inline]
fn scatter(
    input: &[Entry],
    output: &mut [Entry],
    offsets: &mut [u32],
    get_key: impl Fn(Entry) -> u32,
) {
    let digit_mask = offsets.len() - 1;
    for &entry in input {
        let offset = &mut offsets[get_key(entry) as usize & digit_mask];
        output[*offset as usize] = entry;
        *offset += 1;
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::storage::entry::pack_entry;
    use crate::test_support::make_proptest_config;

    proptest! {
        #![proptest_config(make_proptest_config())]

        #[test]
        fn radix_sort_equals_stable_comparison_sort(
            ranks in vec(any::<u32>(), 0..600),
            shift in 0..32_u32,
        ) {
            let rows = ranks.iter().zip(0..);
            let mut entries: Vec<_> =
                rows.map(|(rank, row)| pack_entry(rank >> shift, row)).collect();
            let mut expected = entries.clone();
            expected.sort_by_key(|&entry| get_rank(entry));
            let sorted = sort_to_vec(&mut entries, u32::MAX >> shift, |rank| rank, &mut Vec::new());
            prop_assert_eq!(sorted, expected);
        }
    }
}
