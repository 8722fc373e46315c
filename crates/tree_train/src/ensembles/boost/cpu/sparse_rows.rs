//! The bins of several sparse features in compressed sparse row (CSR) format.

use crate::ensembles::boost::grad_stats::LANE_COUNT;
use crate::storage::row_indexed::SparseRanks;

/// One feature of a [`SparseRows`] matrix.
pub(super) struct SparseFeature {
    pub bin_count: usize,
    /// The bin of the value 0, which is not stored.
    pub zero_bin: usize,
}

impl SparseFeature {
    /// Returns the feature's length in an accumulation table: complete blocks, and a bin for
    /// missing.
    pub fn table_len(&self) -> usize {
        self.bin_count.next_multiple_of(LANE_COUNT) + 1
    }
}

pub(crate) struct SparseRows {
    pub(super) features: Vec<SparseFeature>,
    /// The sum of the table lengths of `features`.
    pub table_len: usize,
    /// The start of each row in `table_indices`, followed by the end of the last row.
    offsets: Vec<usize>,
    /// For each stored value, the index of its bin in the concatenated tables of all features.
    table_indices: Vec<u32>,
}

impl SparseRows {
    /// Transposes `columns`, each of which is paired with its bin count.
    pub fn new(columns: &[(&SparseRanks, usize)], row_count: usize) -> Self {
        let mut offsets = vec![0; row_count + 1];
        for &row in columns.iter().flat_map(|(column, _)| &column.rows) {
            offsets[row as usize + 1] += 1;
        }
        for row in 0..row_count {
            offsets[row + 1] += offsets[row];
        }
        let mut table_indices = vec![0; offsets[row_count]];
        let mut cursors = offsets.clone();
        let mut features = Vec::with_capacity(columns.len());
        let mut table_len = 0;
        for &(column, bin_count) in columns {
            for (&row, &rank) in column.rows.iter().zip(&column.ranks) {
                table_indices[cursors[row as usize]] = table_len as u32 + rank;
                cursors[row as usize] += 1;
            }
            let feature = SparseFeature { bin_count, zero_bin: column.zero_rank as usize };
            table_len += feature.table_len();
            features.push(feature);
        }
        Self { features, table_len, offsets, table_indices }
    }

    #[inline(always)]
    pub fn get_table_indices(&self, row: u32) -> &[u32] {
        &self.table_indices[self.offsets[row as usize]..self.offsets[row as usize + 1]]
    }
}
