//! The bin indices of a feature group, in the layouts that the CPU accumulates fastest.

use rayon::prelude::*;

use super::bundles::{Bundle, BundleMember, MAX_CODE_COUNT, merge_bundles};
use super::sparse_rows::SparseRows;
use crate::ensembles::boost::layout::{FeatureBins, FeatureGroup};
use crate::storage::RankColumn;

/// One 64-bit load fetches a row's codes for this many bundles.
pub(super) const BUNDLES_PER_GROUP: usize = 8;
/// Each sparse group stores an offset for every row, which limits their number.
const MAX_SPARSE_GROUPS: usize = 16;

/// The features of a packed group have the same order as in its [`FeatureGroup`].
pub(crate) enum PackedGroup {
    Dense(DenseGroup),
    Sparse(SparseRows),
}

pub(crate) struct DenseGroup {
    /// For each row, its code in each bundle.
    pub(super) codes: Vec<[u8; BUNDLES_PER_GROUP]>,
    /// The features of each bundle.
    pub(super) bundles: Vec<Vec<BundledFeature>>,
}

/// The mapping from a histogram of a bundle's codes to the histogram of one of its features.
pub(super) struct BundledFeature {
    pub bin_count: usize,
    /// The bin that has the most codes. Its sum is derived from the node's total.
    pub default_bin: u8,
    /// The codes of all other bins.
    pub mappings: Vec<CodeMapping>,
}

#[derive(Clone, Copy)]
pub(super) struct CodeMapping {
    pub code: u8,
    pub bin: u8,
}

impl BundledFeature {
    fn new(member: &BundleMember) -> Self {
        let mut code_counts = [0; MAX_CODE_COUNT];
        for &bin in &member.bins_by_code {
            code_counts[usize::from(bin)] += 1;
        }
        let default_bin =
            (0..=u8::MAX).max_by_key(|&bin| code_counts[usize::from(bin)]).unwrap_or(0);
        let mappings = (member.bins_by_code.iter().zip(0..=u8::MAX))
            .filter(|&(&bin, _)| bin != default_bin)
            .map(|(&bin, code)| CodeMapping { code, bin })
            .collect();
        Self { bin_count: member.bins.bin_count, default_bin, mappings }
    }
}

/// Divides `features` into groups, and packs the bins of each group.
pub(super) fn pack_groups(
    columns: &[RankColumn],
    features: Vec<FeatureBins>,
    row_count: usize,
) -> Vec<(FeatureGroup, PackedGroup)> {
    let get_column = |bins: &FeatureBins| &columns[bins.feature as usize];
    let (sparse, dense): (Vec<_>, Vec<_>) =
        features.into_iter().partition(|bins| get_column(bins).as_sparse().is_some());

    let singles = dense.into_par_iter().map(|bins| {
        let column = get_column(&bins);
        Bundle::from_feature(bins, column, row_count)
    });
    let bundles = merge_bundles(singles.collect(), row_count);
    // An even number of groups with equal work lets two threads finish together.
    let multiple = if bundles.len() > BUNDLES_PER_GROUP / 2 { 2 } else { 1 };
    let dense_count = bundles.len().div_ceil(BUNDLES_PER_GROUP).next_multiple_of(multiple);
    let dense_groups = distribute_round_robin(bundles, dense_count).into_par_iter();

    let sparse_count = (2 * rayon::current_num_threads()).min(MAX_SPARSE_GROUPS).min(sparse.len());
    let sparse_groups = distribute_round_robin(sparse, sparse_count).into_par_iter();
    (dense_groups.map(|bundles| pack_dense_group(bundles, row_count)))
        .chain(sparse_groups.map(|features| pack_sparse_group(columns, features, row_count)))
        .collect()
}

fn distribute_round_robin<T>(items: Vec<T>, group_count: usize) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = (0..group_count).map(|_| Vec::new()).collect();
    for (index, item) in items.into_iter().enumerate() {
        groups[index % group_count].push(item);
    }
    groups
}

fn pack_dense_group(bundles: Vec<Bundle>, row_count: usize) -> (FeatureGroup, PackedGroup) {
    let mut packed =
        DenseGroup { codes: vec![[0; BUNDLES_PER_GROUP]; row_count], bundles: Vec::new() };
    let mut features = Vec::new();
    for (index, bundle) in bundles.into_iter().enumerate() {
        packed.codes.iter_mut().zip(&bundle.codes).for_each(|(codes, &code)| codes[index] = code);
        packed.bundles.push(bundle.members.iter().map(BundledFeature::new).collect());
        features.extend(bundle.members.into_iter().map(|member| member.bins));
    }
    (FeatureGroup::new(features, packed.bundles.len()), PackedGroup::Dense(packed))
}

fn pack_sparse_group(
    columns: &[RankColumn],
    features: Vec<FeatureBins>,
    row_count: usize,
) -> (FeatureGroup, PackedGroup) {
    let get_source =
        |bins: &FeatureBins| Some((columns[bins.feature as usize].as_sparse()?, bins.bin_count));
    let sources: Vec<_> = features.iter().filter_map(get_source).collect();
    (FeatureGroup::new(features, 1), PackedGroup::Sparse(SparseRows::new(&sources, row_count)))
}
