//! The histogram kernels of each sum type.

use fearless_simd::{i32x4, i32x16, prelude::*};

use crate::ensembles::boost::grad_stats::{
    GradStats, LANE_COUNT, PrefixSumBlock, write_prefix_sums,
};
use crate::ensembles::boost::sum_type::SumType;

/// A [`GradStats`] as a SIMD vector, whose lanes are the gradient, the Hessian, the count, and 0.
pub(super) type BinVector<T> = [T; 4];

#[inline(always)]
pub(super) fn pack_bin<T: SumType>(stats: GradStats<T>) -> BinVector<T> {
    [stats.gradient, stats.hessian, stats.count, T::default()]
}

#[inline(always)]
pub(super) fn unpack_bin<T>([gradient, hessian, count, _]: BinVector<T>) -> GradStats<T> {
    GradStats { gradient, hessian, count }
}

pub(crate) trait HistogramKernels: SumType {
    fn add_bins<S: Simd>(simd: S, bin: BinVector<Self>, other: BinVector<Self>) -> BinVector<Self>;

    /// Fills `blocks` with the prefix sums of the leading `bins`, and resets those bins to 0.
    fn drain_prefix_sums<S: Simd>(
        simd: S,
        bins: &mut [BinVector<Self>],
        blocks: &mut [PrefixSumBlock<Self>],
    );
}

impl HistogramKernels for i32 {
    #[inline(always)]
    fn add_bins<S: Simd>(simd: S, bin: BinVector<Self>, other: BinVector<Self>) -> BinVector<Self> {
        (i32x4::simd_from(simd, bin) + i32x4::simd_from(simd, other)).into()
    }

    #[inline(always)]
    fn drain_prefix_sums<S: Simd>(
        simd: S,
        bins: &mut [BinVector<Self>],
        blocks: &mut [PrefixSumBlock<Self>],
    ) {
        let mut gradient_carry = i32x16::splat(simd, 0);
        let mut hessian_carry = gradient_carry;
        let mut count_carry = gradient_carry;
        let chunks = bins.as_flattened_mut().as_chunks_mut::<{ 4 * LANE_COUNT }>().0;
        for (block, chunk) in blocks.iter_mut().zip(chunks) {
            // Two rounds of deinterleaving transpose 16 bins of 4 lanes into 4 vectors of 16 lanes.
            let (first_even, first_odd) = i32x16::from_slice(simd, &chunk[..16])
                .deinterleave(i32x16::from_slice(simd, &chunk[16..32]));
            let (second_even, second_odd) = i32x16::from_slice(simd, &chunk[32..48])
                .deinterleave(i32x16::from_slice(simd, &chunk[48..]));
            *chunk = [0; _];
            let (gradients, counts) = first_even.deinterleave(second_even);
            let (hessians, _) = first_odd.deinterleave(second_odd);
            block.gradients = scan_lanes(gradients, &mut gradient_carry);
            block.hessians = scan_lanes(hessians, &mut hessian_carry);
            block.counts = scan_lanes(counts, &mut count_carry);
        }
    }
}

/// Returns `carry` plus the inclusive prefix sums of `values` (Hillis and Steele 1986), and adds
/// their total to `carry`.
#[inline(always)]
fn scan_lanes<S: Simd>(mut values: i32x16<S>, carry: &mut i32x16<S>) -> [i32; LANE_COUNT] {
    values += values.shift_elements_right::<1>(0);
    values += values.shift_elements_right::<2>(0);
    values += values.shift_elements_right::<4>(0);
    values += values.shift_elements_right::<8>(0);
    let prefix_sums = values + *carry;
    *carry += values[LANE_COUNT - 1];
    prefix_sums.into()
}

impl HistogramKernels for i128 {
    #[inline(always)]
    fn add_bins<S: Simd>(_: S, bin: BinVector<Self>, other: BinVector<Self>) -> BinVector<Self> {
        pack_bin(unpack_bin(bin) + unpack_bin(other))
    }

    fn drain_prefix_sums<S: Simd>(
        _: S,
        bins: &mut [BinVector<Self>],
        blocks: &mut [PrefixSumBlock<Self>],
    ) {
        write_prefix_sums(bins.iter_mut().map(|bin| unpack_bin(std::mem::take(bin))), blocks);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::split_search::histogram::subtract_histogram;
    use crate::test_support::make_proptest_config;

    fn drain(mut bins: Vec<BinVector<i32>>) -> Vec<PrefixSumBlock<i32>> {
        let mut blocks = vec![PrefixSumBlock::default(); bins.len() / LANE_COUNT];
        dispatch!(Level::new(), simd => i32::drain_prefix_sums(simd, &mut bins, &mut blocks));
        assert!(bins.as_flattened().iter().all(|&sum| sum == 0));
        blocks
    }

    proptest! {
        #![proptest_config(make_proptest_config())]

        #[test]
        fn subtracted_simd_prefix_sums_equal_scalar_ones_of_the_sibling(
            rows in vec((0..48_usize, -999..999, 1..999, any::<bool>()), 0..200),
        ) {
            let accumulate = |includes_side: fn(bool) -> bool| {
                let mut bins = vec![GradStats::default(); 48];
                for &(bin, gradient, hessian, _) in rows.iter().filter(|row| includes_side(row.3)) {
                    bins[bin] = bins[bin] + GradStats { gradient, hessian, count: 1 };
                }
                bins.into_iter()
            };
            let mut histogram = drain(accumulate(|_| true).map(pack_bin).collect());
            let left = drain(accumulate(|is_left| is_left).map(pack_bin).collect());
            subtract_histogram(&mut histogram, &left);
            let mut expected = vec![PrefixSumBlock::default(); 3];
            write_prefix_sums(accumulate(|is_left| !is_left), &mut expected);
            prop_assert_eq!(histogram, expected);
        }
    }
}
