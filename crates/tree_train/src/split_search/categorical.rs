//! Subset search on a categorical feature. Missing values count as one more category.
//!
//! For two classes and for regression, the best subset is a prefix of the categories in order of
//! their mean (Fisher 1958, Breiman et al. 1984). For more classes, all subsets of a few categories
//! are enumerated. Many categories are instead ordered by the probability of each class in turn,
//! and local search then improves the best prefix by moving one category at a time.

use tree_model::Side;

use super::criterion::SplitCriterion;
use super::finder::{CategoryStats, SplitFinder};
use crate::random::Random;
use crate::storage::RankSplit;
use crate::storage::entry::{Entry, MISSING_RANK, get_rank};

const MAX_EXHAUSTIVE_CATEGORIES: usize = 10;
const MAX_EXHAUSTIVE_CATEGORIES_WITH_LARGE_STATS: usize = 5;
const MAX_ORDERINGS: usize = 16;
const MAX_LOCAL_SEARCH_PASSES: usize = 8;

impl<C: SplitCriterion> SplitFinder<'_, C> {
    /// Fills `self.categories` from a sorted column that omits the rows with `omitted_code`.
    pub(super) fn collect_categories(&mut self, mut entries: &[Entry], omitted_code: u32) {
        let has_omitted = entries.len() < self.node.row_count;
        while let Some(&first) = entries.first() {
            let (run, remainder) = entries.split_at(measure_first_run(entries));
            let mut stats = self.criterion.empty_stats();
            self.criterion.add_entries(&mut stats, run);
            self.categories.push(CategoryStats::new(get_rank(first), stats));
            entries = remainder;
        }
        if has_omitted {
            let mut stats = self.criterion.total_stats();
            for category in &self.categories {
                self.criterion.add_scaled(&mut stats, &category.stats, -1);
            }
            // Categories stay in code order, so that ties do not depend on which one is omitted.
            let index = self.categories.partition_point(|category| category.code < omitted_code);
            self.categories.insert(index, CategoryStats::new(omitted_code, stats));
        }
    }

    /// Finds the best subset of `self.categories`, and clears them.
    pub(super) fn search_subsets(&mut self) {
        let mut categories = std::mem::take(&mut self.categories);
        let max_exhaustive = if C::HAS_LARGE_STATS {
            MAX_EXHAUSTIVE_CATEGORIES_WITH_LARGE_STATS
        } else {
            MAX_EXHAUSTIVE_CATEGORIES
        };
        // A minimum leaf size can exclude every good prefix and still allow another subset.
        let score = if self.criterion.is_ordering_exact() && self.node.min_samples_leaf == 1 {
            self.select_best_prefix(&mut categories, 0, f64::MIN)
        } else if categories.len() <= max_exhaustive {
            self.select_best_subset(&mut categories)
        } else {
            let mut score = f64::MIN;
            for ordering in self.select_orderings() {
                score = self.select_best_prefix(&mut categories, ordering, score);
            }
            self.improve_by_local_search(&mut categories, score)
        };
        if score > self.best_score {
            self.record_selected(&categories, score);
        }
        categories.clear();
        self.categories = categories;
    }

    /// Evaluates one uniformly random proper subset of `self.categories`, and clears them.
    pub(super) fn evaluate_random_subset(&mut self, random: &mut Random) {
        let mut categories = std::mem::take(&mut self.categories);
        while categories.len() > 1
            && categories.iter().all(|category| category.is_selected == categories[0].is_selected)
        {
            for category in &mut categories {
                category.is_selected = random.next_index(2) == 1;
            }
        }
        if let Some(score) = self.score_if_valid(&self.sum_selected(&categories), None) {
            self.record_selected(&categories, score);
        }
        categories.clear();
        self.categories = categories;
    }

    /// Returns the orderings of the most frequent classes.
    fn select_orderings(&self) -> Vec<usize> {
        let mut orderings: Vec<usize> = (0..self.criterion.ordering_count()).collect();
        if orderings.len() > 1 {
            let total = self.criterion.total_stats();
            let get_frequency =
                |&ordering: &usize| self.criterion.category_sort_key(&total, ordering);
            orderings.sort_by(|a, b| get_frequency(b).total_cmp(&get_frequency(a)));
            orderings.truncate(MAX_ORDERINGS);
        }
        orderings
    }

    /// Selects the best prefix of `ordering` if it exceeds `best_score`, and returns the new best
    /// score.
    fn select_best_prefix(
        &self,
        categories: &mut [CategoryStats<C::Stats>],
        ordering: usize,
        mut best_score: f64,
    ) -> f64 {
        for category in categories.iter_mut() {
            category.sort_key = self.criterion.category_sort_key(&category.stats, ordering);
        }
        categories
            .sort_unstable_by(|a, b| a.sort_key.total_cmp(&b.sort_key).then(a.code.cmp(&b.code)));
        let mut prefix = self.criterion.empty_stats();
        let mut best_last_index = None;
        for (index, category) in categories[..categories.len() - 1].iter().enumerate() {
            self.criterion.add_scaled(&mut prefix, &category.stats, 1);
            if let Some(score) = self.score_if_valid(&prefix, None)
                && score > best_score
            {
                best_score = score;
                best_last_index = Some(index);
            }
        }
        if let Some(last_index) = best_last_index {
            for (index, category) in categories.iter_mut().enumerate() {
                category.is_selected = index <= last_index;
            }
        }
        best_score
    }

    /// Enumerates the subsets in Gray code order, in which each step moves one category.
    fn select_best_subset(&self, categories: &mut [CategoryStats<C::Stats>]) -> f64 {
        let mut stats = self.criterion.empty_stats();
        let mut mask = 0_u32;
        let mut best_mask = 0;
        let mut best_score = f64::MIN;
        for step in 1..1_u32 << (categories.len() - 1) {
            let index = step.trailing_zeros();
            mask ^= 1 << index;
            let sign = if mask >> index & 1 == 1 { 1 } else { -1 };
            self.criterion.add_scaled(&mut stats, &categories[index as usize].stats, sign);
            if let Some(score) = self.score_if_valid(&stats, None)
                && score > best_score
            {
                best_score = score;
                best_mask = mask;
            }
        }
        for (index, category) in categories.iter_mut().enumerate() {
            category.is_selected = best_mask >> index & 1 == 1;
        }
        best_score
    }

    /// Moves single categories to the other side while that raises `best_score`, and returns it.
    fn improve_by_local_search(
        &self,
        categories: &mut [CategoryStats<C::Stats>],
        mut best_score: f64,
    ) -> f64 {
        let mut stats = self.sum_selected(categories);
        for _ in 0..MAX_LOCAL_SEARCH_PASSES {
            let initial_score = best_score;
            for category in categories.iter_mut() {
                let sign = if category.is_selected { -1 } else { 1 };
                self.criterion.add_scaled(&mut stats, &category.stats, sign);
                if let Some(score) = self.score_if_valid(&stats, None)
                    && score > best_score
                {
                    best_score = score;
                    category.is_selected = !category.is_selected;
                } else {
                    self.criterion.add_scaled(&mut stats, &category.stats, -sign);
                }
            }
            if best_score == initial_score {
                break;
            }
        }
        best_score
    }

    fn sum_selected(&self, categories: &[CategoryStats<C::Stats>]) -> C::Stats {
        let mut stats = self.criterion.empty_stats();
        for category in categories.iter().filter(|category| category.is_selected) {
            self.criterion.add_scaled(&mut stats, &category.stats, 1);
        }
        stats
    }

    /// The side with less weight goes left, so that unseen categories go to the larger child.
    fn record_selected(&mut self, categories: &[CategoryStats<C::Stats>], score: f64) {
        let stats = self.sum_selected(categories);
        let selected_go_left = self.criterion.weight_fraction(&stats) <= 0.5;
        let mut left_codes = Vec::new();
        let mut missing_side = None;
        for category in categories {
            let goes_left = category.is_selected == selected_go_left;
            if category.code == MISSING_RANK {
                missing_side = Some(if goes_left { Side::Left } else { Side::Right });
            } else if goes_left {
                left_codes.push(category.code);
            }
        }
        left_codes.sort_unstable();
        self.update_best(score, &stats, RankSplit::Subset(left_codes.into()), missing_side);
    }
}

/// Returns how many entries have the rank of the first, by exponential search.
#[inline]
fn measure_first_run(entries: &[Entry]) -> usize {
    let is_in_run = |&entry: &Entry| get_rank(entry) == get_rank(entries[0]);
    let mut upper_bound = 1;
    while entries.get(upper_bound).is_some_and(is_in_run) {
        upper_bound *= 4;
    }
    entries[..upper_bound.min(entries.len())].partition_point(is_in_run)
}
