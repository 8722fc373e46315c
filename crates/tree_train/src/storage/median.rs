//! The weighted median, by quickselect.

use std::cmp::Ordering;

/// Returns the weighted median of `(value, weight)` pairs in expected linear time, and reorders
/// them. If the total weight divides exactly between two values, the result is their midpoint.
///
/// # Panics
/// If `pairs` is empty, or the sum of the weights is not positive.
pub fn weighted_median(mut pairs: &mut [(f64, i64)]) -> f64 {
    let sum_weights = |pairs: &[(f64, i64)]| pairs.iter().map(|&(_, weight)| weight).sum::<i64>();
    // Twice the weight between the start of `pairs` and the median. Doubling keeps it an integer.
    let mut target = sum_weights(pairs);
    // The smallest value that has been discarded above `pairs`.
    let mut upper_bound = f64::INFINITY;
    loop {
        let (lower, &mut (pivot, pivot_weight), upper) =
            pairs.select_nth_unstable_by(pairs.len() / 2, |a, b| a.0.total_cmp(&b.0));
        let before_pivot = 2 * sum_weights(lower);
        if before_pivot >= target {
            pairs = lower;
            upper_bound = pivot;
            continue;
        }
        let through_pivot = before_pivot + 2 * pivot_weight;
        match through_pivot.cmp(&target) {
            Ordering::Less => {
                pairs = upper;
                target -= through_pivot;
            }
            Ordering::Equal => {
                let successor = upper.iter().fold(upper_bound, |min, &(value, _)| min.min(value));
                return pivot.midpoint(successor);
            }
            Ordering::Greater => return pivot,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::test_support::make_proptest_config;

    proptest! {
        #![proptest_config(make_proptest_config())]

        #[test]
        fn weighted_median_equals_median_of_repeated_values(
            mut pairs in vec(((-9..9).prop_map(f64::from), 1..4_i64), 1..30),
        ) {
            let repeat = |&(value, weight): &(f64, i64)| vec![value; weight as usize];
            let mut values: Vec<f64> = pairs.iter().flat_map(repeat).collect();
            values.sort_by(f64::total_cmp);
            let expected = values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]);
            prop_assert_eq!(weighted_median(&mut pairs), expected);
        }
    }
}
