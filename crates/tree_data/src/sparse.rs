//! Sparse columns, which store only the rows that differ from a default value.

/// A sparse column of f32, in which every row without an entry is 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sparse {
    /// The number of rows.
    pub row_count: usize,
    /// The rows that have an entry, in ascending order.
    pub row_indices: Vec<u32>,
    /// The value of each entry. NaN is a missing value.
    pub values: Vec<f32>,
}

impl Sparse {
    /// Creates a column of `row_count` rows, which [`Table::new`](crate::Table::new) validates.
    pub fn new(row_count: usize, row_indices: Vec<u32>, values: Vec<f32>) -> Self {
        Self { row_count, row_indices, values }
    }
}

/// A sparse column of f64, in which every row without an entry has a default value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SparseF64 {
    /// The number of rows.
    pub row_count: usize,
    /// The rows that have an entry, in ascending order.
    pub row_indices: Vec<u32>,
    /// The value of each entry. NaN is a missing value.
    pub values: Vec<f64>,
    /// The value of every other row: 0 or NaN.
    pub default_value: f64,
}

/// The mapping from a column's rows to their positions in a selection, which may repeat rows.
#[derive(Default)]
pub(crate) struct RowMapping {
    /// Each old row index with a new one, in ascending order.
    pairs: Vec<(u32, u32)>,
}

impl RowMapping {
    pub fn new(selected_rows: &[usize]) -> Self {
        let mut pairs: Vec<_> = selected_rows.iter().map(|&row| row as u32).zip(0..).collect();
        pairs.sort_unstable();
        Self { pairs }
    }

    /// Returns the new row indices and the values of the selected entries.
    pub fn select_entries<T: Copy>(&self, row_indices: &[u32], values: &[T]) -> (Vec<u32>, Vec<T>) {
        let map_entry = |(&row, &value): (&u32, &T)| {
            let start = self.pairs.partition_point(|&(old_row, _)| old_row < row);
            let copies =
                self.pairs[start..].iter().take_while(move |&&(old_row, _)| old_row == row);
            copies.map(move |&(_, new_row)| (new_row, value))
        };
        let mut entries: Vec<_> = row_indices.iter().zip(values).flat_map(map_entry).collect();
        entries.sort_by_key(|&(row, _)| row);
        entries.into_iter().unzip()
    }
}
