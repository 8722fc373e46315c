//! Exact threshold search on a sorted numeric column, by branch and bound.
//!
//! A long column is first accumulated in blocks, and each block yields an upper bound on the scores
//! of the thresholds inside it. Only the blocks whose bound reaches the best score are then scanned
//! row by row.

use std::hint::black_box;

use tree_model::Side;

use super::criterion::{SplitCriterion, reverse_direction};
use super::finder::{CandidateBlock, SplitFinder};
use crate::storage::RankSplit;
use crate::storage::entry::{Entry, MISSING_RANK, count_present, get_rank, get_row};

/// Shorter columns are scanned without blocks.
const MIN_ENTRIES_FOR_BLOCKS: usize = 48;
/// A bound gets looser as its block covers a larger fraction of the node.
const BLOCKS_PER_NODE: usize = 64;
const MIN_BLOCK_LEN: usize = 16;
const MAX_BLOCK_LEN: usize = 248;

impl<C: SplitCriterion> SplitFinder<'_, C> {
    /// Evaluates every threshold of a sorted column that omits the rows with `omitted_rank`.
    #[inline]
    pub(super) fn search_thresholds(&mut self, entries: &[Entry], omitted_rank: u32) {
        let criterion = self.criterion;
        let has_missing = entries.last().is_some_and(|&last| get_rank(last) == MISSING_RANK);
        let has_omitted = entries.len() < self.node.row_count;
        if !has_missing && !has_omitted {
            return self.scan::<false>(entries, criterion.empty_stats(), None, None);
        }
        // Scans run from both ends toward the omitted rank, so the omitted rows are never summed.
        let present_count = if has_missing { count_present(entries) } else { entries.len() };
        let (present, missing) = entries.split_at(present_count);
        let lower_count = if !has_omitted {
            present_count
        } else if get_rank(entries[0]) > omitted_rank {
            0
        } else {
            entries.partition_point(|&entry| get_rank(entry) < omitted_rank)
        };
        let (lower, upper) = present.split_at(lower_count);
        let end_rank = has_omitted.then_some(omitted_rank);
        self.scan::<false>(
            lower,
            criterion.empty_stats(),
            end_rank,
            has_missing.then_some(Side::Right),
        );
        self.scan::<true>(
            upper,
            criterion.empty_stats(),
            end_rank,
            has_missing.then_some(Side::Left),
        );
        if has_missing {
            let mut missing_stats = criterion.empty_stats();
            criterion.add_entries(&mut missing_stats, missing);
            self.scan::<false>(lower, missing_stats.clone(), end_rank, Some(Side::Left));
            self.scan::<true>(upper, missing_stats.clone(), end_rank, Some(Side::Right));
            self.evaluate_missing_split(&missing_stats);
        }
    }

    /// Evaluates the split that separates the missing values from all others.
    #[inline(always)]
    pub(super) fn evaluate_missing_split(&mut self, missing_stats: &C::Stats) {
        let missing_side = Some(Side::Right);
        self.evaluate_threshold::<true>(
            missing_stats,
            MISSING_RANK,
            MISSING_RANK - 1,
            missing_side,
        );
    }

    /// Evaluates the threshold between two ranks that are consecutive in scan order. `stats` is the
    /// right child if `REVERSE`, and otherwise the left.
    #[inline(always)]
    pub(super) fn evaluate_threshold<const REVERSE: bool>(
        &mut self,
        stats: &C::Stats,
        previous_rank: u32,
        next_rank: u32,
        missing_side: Option<Side>,
    ) {
        let direction = if REVERSE { reverse_direction(self.direction) } else { self.direction };
        if let Some(score) = self.score_if_valid(stats, direction)
            && score >= self.best_score
        {
            let split = if REVERSE {
                RankSplit::Between { low: next_rank, high: previous_rank }
            } else {
                RankSplit::Between { low: previous_rank, high: next_rank }
            };
            self.update_best(score, stats, split, missing_side);
        }
    }

    /// Evaluates each threshold between two of `entries`, and the one between the last entry and
    /// `end_rank`. With `REVERSE`, the scan descends, and `stats` accumulates the right child.
    #[inline]
    fn scan<const REVERSE: bool>(
        &mut self,
        entries: &[Entry],
        mut stats: C::Stats,
        end_rank: Option<u32>,
        missing_side: Option<Side>,
    ) {
        let Some([first_rank, last_rank]) = get_end_ranks::<REVERSE>(entries) else { return };
        if first_rank == last_rank {
            self.criterion.add_entries(&mut stats, entries);
        } else if entries.len() < MIN_ENTRIES_FOR_BLOCKS {
            stats = self.scan_entries::<REVERSE>(entries, stats, first_rank, missing_side);
        } else {
            self.scan_blocks::<REVERSE>(entries, &mut stats, first_rank, missing_side);
        }
        if let Some(end_rank) = end_rank
            && self.criterion.may_reach(&stats, self.best_score)
        {
            self.evaluate_threshold::<REVERSE>(&stats, last_rank, end_rank, missing_side);
        }
    }

    #[inline(never)]
    fn scan_blocks<const REVERSE: bool>(
        &mut self,
        entries: &[Entry],
        stats: &mut C::Stats,
        mut previous_rank: u32,
        missing_side: Option<Side>,
    ) {
        let max_block_len = if C::HAS_LARGE_STATS { usize::MAX } else { MAX_BLOCK_LEN };
        let block_len = (self.node.row_count / BLOCKS_PER_NODE)
            .next_multiple_of(8)
            .clamp(MIN_BLOCK_LEN, max_block_len)
            .max(self.criterion.min_block_len());
        for index in 0..entries.len().div_ceil(block_len) {
            let block = get_block::<REVERSE>(entries, index, block_len);
            let Some([first_rank, last_rank]) = get_end_ranks::<REVERSE>(block) else { break };
            if last_rank == previous_rank {
                self.criterion.add_entries(stats, block);
                continue;
            }
            let start_stats = stats.clone();
            let upper_bound = self.criterion.add_block_with_bound(stats, block, self.best_score);
            if upper_bound >= self.best_score {
                // Raising the best score now prunes most of the blocks that lead up to a maximum.
                if first_rank != previous_rank {
                    self.evaluate_threshold::<REVERSE>(
                        &start_stats,
                        previous_rank,
                        first_rank,
                        missing_side,
                    );
                }
                self.blocks.push(CandidateBlock { index, upper_bound, start_stats, previous_rank });
            }
            previous_rank = last_rank;
        }
        while let Some(block) = self.blocks.pop() {
            if block.upper_bound >= self.best_score {
                let entries = get_block::<REVERSE>(entries, block.index, block_len);
                self.scan_entries::<REVERSE>(
                    entries,
                    block.start_stats,
                    block.previous_rank,
                    missing_side,
                );
            }
        }
    }

    /// Evaluates the threshold before each of `entries`, and returns `initial_stats` plus all of
    /// them.
    #[inline]
    fn scan_entries<const REVERSE: bool>(
        &mut self,
        entries: &[Entry],
        initial_stats: C::Stats,
        mut previous_rank: u32,
        missing_side: Option<Side>,
    ) -> C::Stats {
        let criterion = self.criterion;
        let get_entry =
            |index: usize| entries[if REVERSE { entries.len() - 1 - index } else { index }];
        let mut stats = initial_stats;
        let mut index = 0;
        while index < entries.len() {
            // There is no threshold between equal ranks, but a branch on equality is mispredicted.
            // Such a position is instead compared with NaN, which no score reaches. `black_box`
            // stops the compiler from converting the table lookup back into a branch.
            let min_scores = [self.best_score, f64::NAN];
            let min_scores = black_box(&min_scores);
            // This loop makes no call, so its state stays in registers.
            while index < entries.len() {
                let entry = get_entry(index);
                let is_tied = get_rank(entry) == previous_rank;
                if criterion.may_reach(&stats, min_scores[usize::from(is_tied)]) {
                    break;
                }
                criterion.add_row(&mut stats, get_row(entry));
                previous_rank = get_rank(entry);
                index += 1;
            }
            if index < entries.len() {
                let entry = get_entry(index);
                self.evaluate_threshold::<REVERSE>(
                    &stats,
                    previous_rank,
                    get_rank(entry),
                    missing_side,
                );
                criterion.add_row(&mut stats, get_row(entry));
                previous_rank = get_rank(entry);
                index += 1;
            }
        }
        stats
    }
}

/// Returns the block with `index` in scan order.
#[inline]
fn get_block<const REVERSE: bool>(entries: &[Entry], index: usize, block_len: usize) -> &[Entry] {
    let start = index * block_len;
    let end = entries.len().min(start + block_len);
    if REVERSE {
        &entries[entries.len() - end..entries.len() - start]
    } else {
        &entries[start..end]
    }
}

/// Returns the first and the last rank in scan order.
#[inline]
fn get_end_ranks<const REVERSE: bool>(entries: &[Entry]) -> Option<[u32; 2]> {
    let min_rank = get_rank(*entries.first()?);
    let max_rank = get_rank(*entries.last()?);
    Some(if REVERSE { [max_rank, min_rank] } else { [min_rank, max_rank] })
}
