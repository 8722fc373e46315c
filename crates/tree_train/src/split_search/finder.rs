//! The state of one thread's search over the features of a node.
//!
//! The `numeric`, `categorical`, `binned` and `random_threshold` modules add the methods that
//! enumerate a feature's candidates.

use std::hint::select_unpredictable;

use tree_model::Side;

use super::candidate::SplitCandidate;
use super::criterion::SplitCriterion;
use crate::config::MonotonicDirection;
use crate::storage::{BinMapper, Entry, RankSplit};

/// A score below that of any split, which stays finite when a bound multiplies it.
const MIN_SCORE: f64 = -1e100;
/// The optimal sorting network for four elements.
const SORTING_NETWORK: [[usize; 2]; 5] = [[0, 1], [2, 3], [0, 2], [1, 3], [1, 2]];
const SORTING_NETWORK_SIZE: usize = 4;

/// The properties of a feature that split search needs.
pub(crate) struct FeatureMeta<'a> {
    pub bin_mapper: &'a BinMapper,
    /// The monotonic constraint on the feature, if any.
    pub direction: Option<MonotonicDirection>,
    /// In a forest, a node with fewer rows does not split on the feature.
    pub min_node_rows: usize,
}

/// The inputs of a node's search, other than its labels and feature values.
pub(crate) struct NodeSearchContext<'a> {
    pub features: &'a [FeatureMeta<'a>],
    pub row_count: usize,
    pub min_samples_leaf: usize,
    pub uses_gain_ratio: bool,
}

/// A block of a sorted column that may contain the best threshold.
pub(super) struct CandidateBlock<S> {
    pub index: usize,
    pub upper_bound: f64,
    /// The statistics of the scan at the start of the block.
    pub start_stats: S,
    pub previous_rank: u32,
}

/// One category that occurs in a node. Missing values form a category of their own.
pub(super) struct CategoryStats<S> {
    pub code: u32,
    pub stats: S,
    pub sort_key: f64,
    /// Whether the category is in the best subset so far.
    pub is_selected: bool,
}

impl<S> CategoryStats<S> {
    pub fn new(code: u32, stats: S) -> Self {
        Self { code, stats, sort_key: 0.0, is_selected: false }
    }
}

/// Tracks the best split over a sequence of features.
pub(super) struct SplitFinder<'a, C: SplitCriterion> {
    pub node: &'a NodeSearchContext<'a>,
    pub criterion: &'a C,
    pub best: Option<SplitCandidate>,
    /// The score of `best`, or [`MIN_SCORE`].
    pub best_score: f64,
    feature: u32,
    search_order: u32,
    /// The monotonic constraint on the current feature.
    pub direction: Option<MonotonicDirection>,
    /// The histogram of the current feature. Its last bin is for missing values.
    pub histogram: Vec<C::Stats>,
    pub blocks: Vec<CandidateBlock<C::Stats>>,
    pub categories: Vec<CategoryStats<C::Stats>>,
}

impl<'a, C: SplitCriterion> SplitFinder<'a, C> {
    pub fn new(node: &'a NodeSearchContext, criterion: &'a C) -> Self {
        Self {
            node,
            criterion,
            best: None,
            best_score: MIN_SCORE,
            feature: 0,
            search_order: 0,
            direction: None,
            histogram: Vec::new(),
            blocks: Vec::new(),
            categories: Vec::new(),
        }
    }

    /// Makes `feature` the current feature. A lower `search_order` wins a tie between features.
    #[inline]
    pub fn select_feature(&mut self, feature: u32, search_order: u32) -> &'a BinMapper {
        let meta = &self.node.features[feature as usize];
        self.feature = feature;
        self.search_order = search_order;
        self.direction = meta.direction;
        meta.bin_mapper
    }

    /// Returns the best split so far, and restarts the search.
    pub fn take_best(&mut self) -> Option<SplitCandidate> {
        self.best_score = MIN_SCORE;
        self.best.take()
    }

    /// Searches the sorted column of the current feature.
    #[inline]
    pub fn search_entries(&mut self, entries: &[Entry], bin_mapper: &BinMapper) {
        if bin_mapper.is_categorical() {
            self.collect_categories(entries, bin_mapper.most_frequent_rank);
            self.search_subsets();
        } else {
            self.search_thresholds(entries, bin_mapper.most_frequent_rank);
        }
    }

    /// Returns a score at which the search can stop, because no split exceeds it.
    ///
    /// The best possible split is a threshold on the labels themselves. In a very small node, one
    /// of the first features usually achieves it, so its exact score is worth computing.
    #[inline]
    pub fn compute_stopping_score(&self) -> f64 {
        let criterion = self.criterion;
        let row_count = self.node.row_count;
        if row_count == 2 {
            return MIN_SCORE.next_up();
        }
        if row_count > SORTING_NETWORK_SIZE || criterion.ordering_count() > 1 || C::HAS_LARGE_STATS
        {
            return criterion.score_upper_bound();
        }
        let mut keyed_rows = [(f64::INFINITY, 0); SORTING_NETWORK_SIZE];
        for (row, keyed_row) in keyed_rows[..row_count].iter_mut().enumerate() {
            let mut stats = criterion.empty_stats();
            criterion.add_row(&mut stats, row);
            *keyed_row = (criterion.category_sort_key(&stats, 0), row);
        }
        for [i, j] in SORTING_NETWORK {
            let first = keyed_rows[i];
            let second = keyed_rows[j];
            [keyed_rows[i], keyed_rows[j]] =
                select_unpredictable(second.0 < first.0, [second, first], [first, second]);
        }
        let mut prefix = criterion.empty_stats();
        let scores = keyed_rows[..row_count - 1].iter().map(|&(_, row)| {
            criterion.add_row(&mut prefix, row);
            let score = criterion.compute_score(&prefix);
            // If a prefix is an invalid split, the best split need not be a prefix.
            if score.is_finite() { score } else { f64::INFINITY }
        });
        scores.fold(f64::MIN, f64::max)
    }

    /// Returns the score of a split, or `None` if it violates a constraint. `direction` treats
    /// `stats` as the left child.
    #[inline]
    pub fn score_if_valid(
        &self,
        stats: &C::Stats,
        direction: Option<MonotonicDirection>,
    ) -> Option<f64> {
        let row_count = C::row_count(stats);
        let smaller_count = row_count.min(self.node.row_count - row_count);
        let is_valid = smaller_count >= self.node.min_samples_leaf
            && self.criterion.satisfies_constraints(stats, direction);
        is_valid.then(|| self.criterion.compute_score(stats))
    }

    /// Records a split of the current feature, if it is the best so far.
    #[inline]
    pub fn update_best(
        &mut self,
        score: f64,
        stats: &C::Stats,
        split: RankSplit,
        missing_side: Option<Side>,
    ) {
        let candidate = SplitCandidate {
            feature: self.feature,
            split,
            missing_side,
            score,
            search_order: self.search_order,
            weight_fraction: self
                .node
                .uses_gain_ratio
                .then(|| self.criterion.weight_fraction(stats)),
        };
        if self.best.as_ref().is_none_or(|best| candidate.is_better_than(best)) {
            self.best_score = score;
            self.best = Some(candidate);
        }
    }
}
