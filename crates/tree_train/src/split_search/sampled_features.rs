//! Sequential split search over a random sample of the features, for the nodes of a forest.
//!
//! A feature that has few ranks relative to the node's row count is searched by histogram. Any
//! other feature is gathered and sorted.

use super::SplitSearch;
use super::candidate::{BestSplit, select_best_split};
use super::criterion::SplitCriterion;
use super::feature_sampler::FeatureDraws;
use super::finder::{NodeSearchContext, SplitFinder};
use super::histogram::LabelBackend;
use super::random_threshold::FeatureVariation;
use super::row_indexed::RowIndexedSource;
use crate::Error;
use crate::storage::RankColumn;
use crate::storage::row_indexed::GatherBuffers;

/// One histogram bin costs about as much as sorting this many rows.
const ROWS_PER_BIN: usize = 2;
/// If the most frequent rank has this fraction of the rows, sorting the other rows is cheaper than
/// building a histogram.
const MAX_HISTOGRAM_MODE_FRACTION: f32 = 0.7;

/// The split that each sampled feature proposes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SplitSelection {
    /// Its best split, as in a random forest.
    Best,
    /// One random split, as in extra trees.
    Random,
}

/// The features, among the first 128, that are known to be constant in a node and its descendants.
#[derive(Clone, Copy, Default)]
pub(crate) struct ConstantFeatures(u128);

impl ConstantFeatures {
    #[inline]
    fn contains(self, feature: u32) -> bool {
        self.0 & 1_u128.unbounded_shl(feature) != 0
    }

    #[inline]
    fn insert(&mut self, feature: u32) {
        self.0 |= 1_u128.unbounded_shl(feature);
    }
}

pub(crate) struct SampledFeatureSearch<'a, B: LabelBackend> {
    pub node: &'a NodeSearchContext<'a>,
    /// Every column must be a [`RankColumn`].
    pub source: &'a RowIndexedSource<'a, B>,
    pub draws: FeatureDraws<'a>,
    /// As in scikit-learn, more than this many features are drawn until one has a valid split.
    pub max_features: usize,
    pub selection: SplitSelection,
    /// The search adds the features that it finds to be constant.
    pub constant_features: &'a mut ConstantFeatures,
    pub buffers: &'a mut GatherBuffers,
}

impl<B: LabelBackend> SampledFeatureSearch<'_, B> {
    #[inline]
    fn search_feature<C: SplitCriterion>(
        &mut self,
        finder: &mut SplitFinder<C>,
        feature: u32,
        column: &RankColumn,
    ) -> Result<FeatureVariation, Error> {
        let rows = self.source.rows;
        let bin_mapper = self.node.features[feature as usize].bin_mapper;
        let random = &mut self.draws.random;
        let is_random = self.selection == SplitSelection::Random;
        if is_random && !bin_mapper.is_categorical() {
            return Ok(finder.evaluate_random_threshold(
                column,
                bin_mapper,
                rows,
                self.buffers,
                random,
            ));
        }
        if !is_random && !C::HAS_LARGE_STATS && prefers_histogram(column, rows.len()) {
            self.source.load_histogram(finder, feature, column)?;
            if finder.is_histogram_constant() {
                return Ok(FeatureVariation::Constant);
            }
            finder.search_histogram(bin_mapper.is_categorical());
            return Ok(FeatureVariation::Varying);
        }
        let omitted_rank = bin_mapper.most_frequent_rank;
        let Some(entries) = self.buffers.sort_rows(column, omitted_rank, rows) else {
            return Ok(FeatureVariation::Constant);
        };
        if is_random {
            finder.collect_categories(entries, omitted_rank);
            finder.evaluate_random_subset(random);
        } else {
            finder.search_entries(entries, bin_mapper);
        }
        Ok(FeatureVariation::Varying)
    }
}

impl<B: LabelBackend> SplitSearch for SampledFeatureSearch<'_, B> {
    fn run<C: SplitCriterion>(mut self, criterion: &C) -> Result<Option<BestSplit>, Error> {
        let node = self.node;
        let mut finder = SplitFinder::new(node, criterion);
        let stopping_score = finder.compute_stopping_score();
        // The gain ratio compares the best splits of the individual features.
        let mut feature_bests = Vec::new();
        for search_order in 0.. {
            let has_split = finder.best.is_some() || !feature_bests.is_empty();
            if (search_order >= self.max_features && has_split)
                || finder.best_score >= stopping_score
            {
                break;
            }
            let Some(feature) = self.draws.next() else { break };
            let Some(column) = self.source.columns[feature as usize].as_ranks() else { continue };
            if column.is_constant
                || self.constant_features.contains(feature)
                || node.row_count < node.features[feature as usize].min_node_rows
            {
                continue;
            }
            finder.select_feature(feature, search_order as u32);
            if self.search_feature(&mut finder, feature, column)? == FeatureVariation::Constant {
                self.constant_features.insert(feature);
            }
            if node.uses_gain_ratio {
                feature_bests.extend(finder.take_best());
            }
        }
        Ok(match finder.best {
            Some(best) => Some(BestSplit::new(best, criterion)),
            None => select_best_split(feature_bests, node.uses_gain_ratio, criterion),
        })
    }
}

#[inline]
fn prefers_histogram(column: &RankColumn, row_count: usize) -> bool {
    column.missing_rank as usize * ROWS_PER_BIN <= row_count
        && column.most_frequent_fraction < MAX_HISTOGRAM_MODE_FRACTION
}
