//! Small integer row weights, such as bootstrap counts.

/// The weight of each row of a node.
///
/// A *packed size* holds a total weight in its high 32 bits and a row count in its low 32, so that
/// one addition updates both. With unit weights the two are equal, and it is just the count.
pub(crate) trait IntegerWeights: Copy + Sync {
    const IS_UNIT: bool = false;

    fn get(self, row: usize) -> i64;

    /// Yields the weights of consecutive rows, starting at `first_row`.
    fn iter_from(self, first_row: usize) -> impl Iterator<Item = i64>;

    #[inline(always)]
    fn pack_size(row_count: usize, weight: i64) -> i64 {
        if Self::IS_UNIT { weight } else { weight << 32 | row_count as i64 }
    }

    #[inline(always)]
    fn unpack_row_count(packed_size: i64) -> usize {
        packed_size as u32 as usize
    }

    #[inline(always)]
    fn unpack_weight(packed_size: i64) -> i64 {
        if Self::IS_UNIT { packed_size } else { packed_size >> 32 }
    }
}

/// Every row has the weight 1.
#[derive(Clone, Copy)]
pub(crate) struct UnitWeights;

impl IntegerWeights for UnitWeights {
    const IS_UNIT: bool = true;

    #[inline(always)]
    fn get(self, _: usize) -> i64 {
        1
    }

    #[inline(always)]
    fn iter_from(self, _: usize) -> impl Iterator<Item = i64> {
        std::iter::repeat(1)
    }
}

impl IntegerWeights for &[i64] {
    #[inline(always)]
    fn get(self, row: usize) -> i64 {
        self[row]
    }

    #[inline(always)]
    fn iter_from(self, first_row: usize) -> impl Iterator<Item = i64> {
        self[first_row..].iter().copied()
    }
}
