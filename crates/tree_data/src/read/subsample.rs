//! A bounded subsample of a column, which does not depend on how its rows are batched.

/// A column that has been halved `halvings` times, by keeping one value of each pair.
pub struct Subsample<T> {
    pub values: Vec<T>,
    pub halvings: u32,
    capacity: usize,
}

/// Returns the index of the value of `pair` that a halving keeps. The choice is a hash, because
/// always keeping the first value would alias with periodic data, such as two interleaved sensors.
fn choose_from_pair(pair: usize, halving: u32) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let hash = ((pair as u64) << 6 | u64::from(halving)).wrapping_mul(GOLDEN_RATIO);
    2 * pair + ((hash ^ hash >> 32).wrapping_mul(GOLDEN_RATIO) >> 63) as usize
}

impl<T: Copy> Subsample<T> {
    pub fn new(capacity: usize) -> Self {
        Self { values: Vec::new(), halvings: 0, capacity }
    }

    /// Halves as often as a column of `row_count` rows is certain to need. Doing so early avoids
    /// selecting values that a later halving would drop, and does not change the result.
    pub fn expect_rows(&mut self, row_count: usize) {
        while row_count >> self.halvings > self.capacity {
            self.halve();
        }
    }

    pub fn append(&mut self, new_values: &[T], rows_before: usize) {
        self.expect_rows(rows_before + new_values.len());
        let halvings = self.halvings;
        let rows =
            (self.values.len()..).map(|index| (0..halvings).rev().fold(index, choose_from_pair));
        self.values.extend(rows.map_while(|row| new_values.get(row - rows_before)));
        while self.values.len() > self.capacity {
            self.halve();
        }
    }

    fn halve(&mut self) {
        let half = (0..).map_while(|pair| self.values.get(choose_from_pair(pair, self.halvings)));
        self.values = half.copied().collect();
        self.halvings += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: usize = 8;

    fn sample_periodic_column(batch_size: usize, expected_row_count: usize) -> Vec<usize> {
        let column: Vec<usize> = (0..100_000).map(|row| row % PERIOD).collect();
        let mut sample = Subsample::new(1000);
        sample.expect_rows(expected_row_count);
        for (index, batch) in column.chunks(batch_size).enumerate() {
            sample.append(batch, index * batch_size);
        }
        sample.values
    }

    #[test]
    fn sample_is_independent_of_batching() {
        let expected = sample_periodic_column(50_000, 0);
        assert_eq!(sample_periodic_column(777, 0), expected);
        assert_eq!(sample_periodic_column(777, 100_000), expected);
    }

    #[test]
    fn sample_has_every_phase_of_periodic_column() {
        let sample = sample_periodic_column(777, 0);
        for phase in 0..PERIOD {
            let count = sample.iter().filter(|&&value| value == phase).count();
            assert!(count > sample.len() / 12, "{phase} has {count} of {}", sample.len());
        }
    }
}
