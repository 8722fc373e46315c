//! Builds the gradient histogram of one feature group.
//!
//! Rows are accumulated into tables that fit the L1 cache. The tables are then unbundled and
//! converted to prefix sums, which also resets them for the next node.

use fearless_simd::Simd;

use super::bundles::MAX_CODE_COUNT;
use super::kernels::{BinVector, HistogramKernels, pack_bin, unpack_bin};
use super::packed_group::{BUNDLES_PER_GROUP, BundledFeature, DenseGroup, PackedGroup};
use super::sparse_rows::SparseRows;
use crate::ensembles::boost::grad_stats::{GradStats, GradientPair, LANE_COUNT, PrefixSumBlock};

/// The codes and gradients of this many rows are gathered at once, so that their cache misses
/// overlap.
const GATHER_LEN: usize = 256;

/// The sums of one bundle. The padding avoids 4K aliasing between equal codes of different tables.
type Table<T> = [BinVector<T>; MAX_CODE_COUNT + 4];

#[repr(C, align(64))]
struct DenseTables<T> {
    bundles: [Table<T>; BUNDLES_PER_GROUP],
    /// The histogram of the feature that is being unbundled.
    feature: Table<T>,
}

/// Accumulation tables, which are all 0 between uses.
pub(crate) struct HistogramBuilder<T> {
    dense: Box<DenseTables<T>>,
    /// The concatenated tables of the features of a sparse group.
    sparse: Vec<BinVector<T>>,
}

impl<T: HistogramKernels> Default for HistogramBuilder<T> {
    fn default() -> Self {
        let table = [BinVector::default(); _];
        Self {
            dense: Box::new(DenseTables { bundles: [table; _], feature: table }),
            sparse: Vec::new(),
        }
    }
}

impl<T: HistogramKernels> HistogramBuilder<T> {
    /// Adds the `gradients` of the ascending `rows` to the tables of `group`.
    #[inline(always)]
    pub fn accumulate<S: Simd>(
        &mut self,
        simd: S,
        group: &PackedGroup,
        gradients: &[GradientPair<T>],
        rows: &[u32],
    ) {
        match group {
            PackedGroup::Dense(group) => self.accumulate_dense(simd, group, gradients, rows),
            PackedGroup::Sparse(group) => self.accumulate_sparse(simd, group, gradients, rows),
        }
    }

    /// Moves the sums that `other` has accumulated for `group` into this builder.
    pub fn merge(&mut self, other: &mut Self, group: &PackedGroup) {
        for (sum, addend) in self.get_sums_mut(group).iter_mut().zip(other.get_sums_mut(group)) {
            *sum = *sum + std::mem::take(addend);
        }
    }

    /// Writes the prefix sums of each feature of `group` to `blocks`, and resets the tables.
    /// `totals` are the sums of all rows that were accumulated.
    #[inline(always)]
    pub fn drain_into<S: Simd>(
        &mut self,
        simd: S,
        group: &PackedGroup,
        totals: GradStats<T>,
        blocks: &mut [PrefixSumBlock<T>],
    ) {
        match group {
            PackedGroup::Dense(group) => self.drain_dense(simd, group, totals, blocks),
            PackedGroup::Sparse(group) => self.drain_sparse(simd, group, totals, blocks),
        }
    }

    fn get_sums_mut(&mut self, group: &PackedGroup) -> &mut [T] {
        let bins = match group {
            PackedGroup::Dense(group) => {
                self.dense.bundles[..group.bundles.len()].as_flattened_mut()
            }
            PackedGroup::Sparse(group) => &mut self.sparse[..group.table_len],
        };
        bins.as_flattened_mut()
    }

    #[inline(always)]
    fn accumulate_dense<S: Simd>(
        &mut self,
        simd: S,
        group: &DenseGroup,
        gradients: &[GradientPair<T>],
        rows: &[u32],
    ) {
        let mut code_buffer = [[0; BUNDLES_PER_GROUP]; GATHER_LEN];
        let mut gradient_buffer = [GradientPair::default(); GATHER_LEN];
        // Slices of one length need only one bounds check per row.
        let codes = &group.codes[..];
        let gradients = &gradients[..codes.len()];
        for rows in rows.chunks(GATHER_LEN) {
            let span = rows[0] as usize..rows[rows.len() - 1] as usize + 1;
            let (codes, gradients) = if span.len() == rows.len() {
                (&codes[span.clone()], &gradients[span])
            } else {
                let outputs = code_buffer.iter_mut().zip(&mut gradient_buffer);
                for ((row_codes, row_gradient), &row) in outputs.zip(rows) {
                    *row_codes = codes[row as usize];
                    *row_gradient = gradients[row as usize];
                }
                (&code_buffer[..rows.len()], &gradient_buffer[..rows.len()])
            };
            match group.bundles.len() {
                1 => self.add_rows::<S, 1>(simd, codes, gradients),
                2 => self.add_rows::<S, 2>(simd, codes, gradients),
                3 => self.add_rows::<S, 3>(simd, codes, gradients),
                4 => self.add_rows::<S, 4>(simd, codes, gradients),
                5 => self.add_rows::<S, 5>(simd, codes, gradients),
                6 => self.add_rows::<S, 6>(simd, codes, gradients),
                7 => self.add_rows::<S, 7>(simd, codes, gradients),
                _ => self.add_rows::<S, BUNDLES_PER_GROUP>(simd, codes, gradients),
            }
        }
    }

    #[inline(always)]
    fn add_rows<S: Simd, const BUNDLE_COUNT: usize>(
        &mut self,
        simd: S,
        codes: &[[u8; BUNDLES_PER_GROUP]],
        gradients: &[GradientPair<T>],
    ) {
        let tables = &mut self.dense.bundles;
        for (codes, &pair) in codes.iter().zip(gradients) {
            let addend = pack_bin(pair.into());
            for bundle in 0..BUNDLE_COUNT {
                let bin = &mut tables[bundle][usize::from(codes[bundle])];
                *bin = T::add_bins(simd, *bin, addend);
            }
        }
    }

    #[inline(always)]
    fn accumulate_sparse<S: Simd>(
        &mut self,
        simd: S,
        group: &SparseRows,
        gradients: &[GradientPair<T>],
        rows: &[u32],
    ) {
        if self.sparse.len() < group.table_len {
            self.sparse.resize(group.table_len, BinVector::default());
        }
        let table = &mut self.sparse[..];
        for &row in rows {
            let addend = pack_bin(gradients[row as usize].into());
            for &index in group.get_table_indices(row) {
                let bin = &mut table[index as usize];
                *bin = T::add_bins(simd, *bin, addend);
            }
        }
    }

    #[inline(always)]
    fn drain_dense<S: Simd>(
        &mut self,
        simd: S,
        group: &DenseGroup,
        totals: GradStats<T>,
        mut blocks: &mut [PrefixSumBlock<T>],
    ) {
        let DenseTables { bundles: bundle_tables, feature: feature_table } = &mut *self.dense;
        for (bundle_table, features) in bundle_tables.iter_mut().zip(&group.bundles) {
            if let [feature] = &features[..] {
                blocks = drain_feature(simd, bundle_table, feature.bin_count, blocks);
                continue;
            }
            for feature in features {
                unbundle(simd, bundle_table, feature, totals, feature_table);
                blocks = drain_feature(simd, feature_table, feature.bin_count, blocks);
            }
            bundle_table.fill(BinVector::default());
        }
    }

    #[inline(always)]
    fn drain_sparse<S: Simd>(
        &mut self,
        simd: S,
        group: &SparseRows,
        totals: GradStats<T>,
        mut blocks: &mut [PrefixSumBlock<T>],
    ) {
        let mut tables = &mut self.sparse[..];
        for feature in &group.features {
            let table = tables.split_off_mut(..feature.table_len()).unwrap_or_default();
            let mut stored_sum = BinVector::default();
            for &bin in &table[..=feature.bin_count] {
                stored_sum = T::add_bins(simd, stored_sum, bin);
            }
            table[feature.zero_bin] = pack_bin(totals - unpack_bin(stored_sum));
            blocks = drain_feature(simd, table, feature.bin_count, blocks);
        }
    }
}

/// Discards the missing bin of `table`, drains the others into the leading `blocks`, and returns
/// the remaining blocks.
#[inline(always)]
fn drain_feature<'a, S: Simd, T: HistogramKernels>(
    simd: S,
    table: &mut [BinVector<T>],
    bin_count: usize,
    blocks: &'a mut [PrefixSumBlock<T>],
) -> &'a mut [PrefixSumBlock<T>] {
    table[bin_count] = BinVector::default();
    let (output, remaining) = blocks.split_at_mut(bin_count.div_ceil(LANE_COUNT));
    T::drain_prefix_sums(simd, table, output);
    remaining
}

/// Computes the histogram of `feature` from that of its bundle.
#[inline(always)]
fn unbundle<S: Simd, T: HistogramKernels>(
    simd: S,
    bundle_table: &Table<T>,
    feature: &BundledFeature,
    totals: GradStats<T>,
    output: &mut Table<T>,
) {
    let mut mapped_sum = BinVector::default();
    for mapping in &feature.mappings {
        let addend = bundle_table[usize::from(mapping.code)];
        let bin = &mut output[usize::from(mapping.bin)];
        *bin = T::add_bins(simd, *bin, addend);
        mapped_sum = T::add_bins(simd, mapped_sum, addend);
    }
    output[usize::from(feature.default_bin)] = pack_bin(totals - unpack_bin(mapped_sum));
}
