//! Data augmentation for distillation, similar to MUNGE: a synthetic row takes each of its values from
//! one of two similar real rows, at random.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tree_data::{Column, ColumnData, Sparse, Table};

/// The maximum distance between the two parents of a synthetic row, in the order of the real rows.
const MAX_PARENT_DISTANCE: usize = 20;

/// Maps the rows of an input table to the rows of an output table: some real rows, and then synthetic
/// rows.
pub(crate) struct RowMixer {
    /// For each output row, two input rows. A real row is both of its own parents.
    parents: Vec<[usize; 2]>,
    /// For each input row, the output rows of which it is a parent.
    children: Vec<Vec<u32>>,
}

impl RowMixer {
    /// `real_rows` are indices below `input_row_count`, in an order that keeps similar rows together.
    pub fn new(real_rows: &[usize], synthetic_count: usize, input_row_count: usize) -> Self {
        let mut random = Pcg32::new(0, 0);
        let mut parents: Vec<[usize; 2]> = real_rows.iter().map(|&row| [row; 2]).collect();
        for index in (0..real_rows.len()).cycle().take(synthetic_count) {
            let offset = random.next_u32() as usize % (2 * MAX_PARENT_DISTANCE + 1);
            let neighbor =
                (index + offset).saturating_sub(MAX_PARENT_DISTANCE).min(real_rows.len() - 1);
            parents.push([real_rows[index], real_rows[neighbor]]);
        }
        let mut children = vec![Vec::new(); input_row_count];
        for (&[first, second], child) in parents.iter().zip(0..) {
            children[first].push(child);
            if second != first {
                children[second].push(child);
            }
        }
        Self { parents, children }
    }

    /// Returns the first parent of the output row `row`.
    pub fn get_base_row(&self, row: usize) -> usize {
        self.parents[row][0]
    }

    pub fn mix_table(&self, table: &Table) -> Result<Table, tree_data::Error> {
        let columns = table.columns().iter().enumerate().map(|(index, column)| Column {
            name: column.name.clone(),
            values: self.mix_column(index, &column.values),
        });
        Ok(Table::new(columns.collect())?.with_metadata_of(table))
    }

    /// Returns the input row from which the output row `row` takes one column. The choice is a hash (the
    /// finalizer of `SplitMix64`), so that a sparse column does not need to visit every row.
    fn select_parent(&self, row: usize, column_index: usize) -> usize {
        let mut hash = (column_index as u64) << 32 | row as u64;
        hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        self.parents[row][(hash >> 63) as usize]
    }

    fn mix_column(&self, column_index: usize, data: &ColumnData) -> ColumnData {
        let row_count = self.parents.len();
        match data {
            ColumnData::Sparse(sparse) => {
                let (row_indices, values) =
                    self.mix_entries(column_index, &sparse.row_indices, &sparse.values);
                ColumnData::Sparse(Sparse::new(row_count, row_indices, values))
            }
            ColumnData::SparseF64(sparse) => {
                let mut mixed = sparse.clone();
                mixed.row_count = row_count;
                (mixed.row_indices, mixed.values) =
                    self.mix_entries(column_index, &sparse.row_indices, &sparse.values);
                ColumnData::SparseF64(mixed)
            }
            dense => {
                let input_rows: Vec<usize> =
                    (0..row_count).map(|row| self.select_parent(row, column_index)).collect();
                dense.reordered(&input_rows)
            }
        }
    }

    /// Returns the output row indices and values of a sparse column that has `values` at `row_indices`.
    fn mix_entries<T: Copy>(
        &self,
        column_index: usize,
        row_indices: &[u32],
        values: &[T],
    ) -> (Vec<u32>, Vec<T>) {
        let mut entries = Vec::new();
        for (&parent, &value) in row_indices.iter().zip(values) {
            for &child in &self.children[parent as usize] {
                if self.select_parent(child as usize, column_index) == parent as usize {
                    entries.push((child, value));
                }
            }
        }
        entries.sort_unstable_by_key(|&(row, _)| row);
        entries.into_iter().unzip()
    }
}
