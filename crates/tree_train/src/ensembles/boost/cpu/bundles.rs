//! Feature bundling: features whose combinations of bins fit in one byte share a column of codes.
//!
//! A bundle costs one histogram update per row, however many features it has. Unlike the exclusive
//! feature bundling of LightGBM, it allows any combination of bins, and loses no information.

use crate::ensembles::boost::layout::FeatureBins;
use crate::storage::RankColumn;
use crate::storage::row_indexed::with_ranks;

pub(super) const MAX_CODE_COUNT: usize = 256;
/// With fewer rows, unbundling the histogram of each node costs more than bundling saves.
const MIN_ROWS_TO_BUNDLE: usize = 4096;
/// A feature that has more codes is not added to another bundle.
const MAX_CODES_TO_BUNDLE: usize = 64;

/// One or more features, and the code of each row's combination of their bins.
pub(super) struct Bundle {
    pub codes: Vec<u8>,
    code_count: usize,
    pub members: Vec<BundleMember>,
}

pub(super) struct BundleMember {
    pub bins: FeatureBins,
    /// The feature's bin for each code of the bundle.
    pub bins_by_code: Vec<u8>,
}

/// Greedily merges bundles of single features, in ascending order of their code count.
pub(super) fn merge_bundles(mut singles: Vec<Bundle>, row_count: usize) -> Vec<Bundle> {
    singles.sort_by_key(|bundle| bundle.code_count);
    let mut bundles: Vec<Bundle> = Vec::new();
    for mut single in singles {
        let may_merge = row_count >= MIN_ROWS_TO_BUNDLE && single.code_count <= MAX_CODES_TO_BUNDLE;
        if !(may_merge && bundles.last_mut().is_some_and(|last| last.try_merge(&mut single))) {
            bundles.push(single);
        }
    }
    bundles
}

impl Bundle {
    /// Creates the bundle of one feature, whose codes are its bins.
    pub fn from_feature(bins: FeatureBins, column: &RankColumn, row_count: usize) -> Self {
        let bins_by_rank = bins.map_ranks_to_bins(column.missing_rank);
        let codes = with_ranks!(column, ranks => {
            (0..row_count).map(|row| bins_by_rank[ranks[row] as usize]).collect()
        });
        let code_count = bins.bin_count + 1;
        let bins_by_code = (0..=bins.bin_count as u8).collect();
        Self { codes, code_count, members: vec![BundleMember { bins, bins_by_code }] }
    }

    /// Moves the members of `other` into this bundle, and returns true, if their combinations of
    /// codes fit in a byte. Otherwise it changes nothing.
    fn try_merge(&mut self, other: &mut Self) -> bool {
        let mut merged_codes = vec![[None; MAX_CODES_TO_BUNDLE]; MAX_CODE_COUNT];
        // For each merged code, the code that it represents in this bundle and in `other`.
        let mut own_sources = Vec::new();
        let mut other_sources = Vec::new();
        let mut codes = vec![0; self.codes.len()];
        for ((&own_code, &other_code), code) in self.codes.iter().zip(&other.codes).zip(&mut codes)
        {
            let merged_code = &mut merged_codes[usize::from(own_code)][usize::from(other_code)];
            *code = if let Some(code) = *merged_code {
                code
            } else {
                let Ok(new_code) = u8::try_from(own_sources.len()) else { return false };
                own_sources.push(own_code);
                other_sources.push(other_code);
                *merged_code.insert(new_code)
            };
        }
        self.recode_members(&own_sources);
        other.recode_members(&other_sources);
        self.members.append(&mut other.members);
        self.codes = codes;
        self.code_count = own_sources.len();
        true
    }

    /// Updates the members for new codes. `old_codes` has the previous code of each new one.
    fn recode_members(&mut self, old_codes: &[u8]) {
        for BundleMember { bins_by_code, .. } in &mut self.members {
            *bins_by_code = old_codes.iter().map(|&code| bins_by_code[usize::from(code)]).collect();
        }
    }
}
