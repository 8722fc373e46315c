//! Assigns rows to cross-validation folds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use tree_config::OptionValue;
use tree_data::{Dataset, Labels};
use tree_model::InvalidParameter;

use super::autocorrelation::{Autocorrelation, detect_autocorrelation};
use crate::Error;
use crate::config::{Cart, CvStrategy, ResolvedParams};
use crate::random::Random;

/// The default number of folds where each needs a whole ensemble or many candidates.
pub(crate) const DEFAULT_MODEL_FOLD_COUNT: usize = 5;

/// Rows to train on, and rows that are held out from training.
#[derive(Clone, Debug)]
pub struct TrainTestSplit<T = Dataset> {
    /// The training rows.
    pub train: T,
    /// The held-out rows.
    pub test: T,
}

#[derive(Clone)]
pub(crate) struct Folds {
    pub strategy: CvStrategy,
    pub count: usize,
    pub autocorrelation: Autocorrelation,
    /// The partition of each row. Fold `n` holds out partition `n`, or `n + 1` in time order.
    partition_ids: Vec<u32>,
}

impl Folds {
    /// Returns at most `count` folds, none of them empty; `None` if there is only one row. Without a
    /// `strategy`, the folds are shuffled and the rows' autocorrelation is measured.
    pub fn new(
        data: &Dataset,
        count: usize,
        strategy: Option<CvStrategy>,
        seed: u64,
    ) -> Result<Option<Self>, Error> {
        let row_count = data.row_count();
        if row_count < 2 {
            return Ok(None);
        }
        let mut random = Random::new(seed);
        let rows_by_label = sort_by_label(data.labels(), &mut random);
        let autocorrelation = match strategy {
            Some(_) => Autocorrelation::None,
            None => detect_autocorrelation(data, &rows_by_label),
        };
        let strategy = strategy.unwrap_or(CvStrategy::Random);
        let mut count = count.min(row_count);
        let partition_ids = match &strategy {
            CvStrategy::Random => {
                assign_shuffled(data.labels(), &rows_by_label, count, &mut random)
            }
            CvStrategy::Blocks => assign_blocks(data.labels(), rows_by_label, count),
            CvStrategy::Time => {
                count = count.min(row_count - 1);
                (0..row_count).map(|row| (row * (count + 1) / row_count) as u32).collect()
            }
            CvStrategy::Group(_) => {
                let error =
                    || InvalidParameter::new("split", strategy.to_text(), "a data set with groups");
                let groups = list_groups(data.groups().ok_or_else(error)?)?;
                count = count.min(groups.len());
                assign_groups(groups, count, row_count)
            }
            CvStrategy::HoldOut(fraction) => {
                count = 1;
                assign_hold_out(&rows_by_label, *fraction, &mut random)
            }
        };
        Ok(Some(Self { strategy, count, autocorrelation, partition_ids }))
    }

    /// Returns `count` folds of the other kind, shuffled or blocks, if the rows are autocorrelated.
    pub fn make_alternative(
        &self,
        data: &Dataset,
        count: usize,
        seed: u64,
    ) -> Result<Option<Self>, Error> {
        if self.autocorrelation == Autocorrelation::None {
            return Ok(None);
        }
        let strategy = if self.are_shuffled() { CvStrategy::Blocks } else { CvStrategy::Random };
        let folds = Self::new(data, count, Some(strategy), seed)?;
        Ok(folds.map(|folds| Self { autocorrelation: self.autocorrelation, ..folds }))
    }

    /// Returns the blocks that a tree is scored on in addition to these shuffled folds. Weak
    /// autocorrelation gets fewer blocks, since they then seldom select the tree.
    pub fn make_block_folds(
        &self,
        data: &Dataset,
        params: &ResolvedParams,
    ) -> Result<Option<Self>, Error> {
        let default_count = match self.autocorrelation {
            Autocorrelation::Strong => Cart::DEFAULT_FOLD_COUNT,
            Autocorrelation::Weak | Autocorrelation::None => DEFAULT_MODEL_FOLD_COUNT,
        };
        self.make_alternative(data, params.cart.folds.unwrap_or(default_count), params.seed)
    }

    /// Returns the row indices of one fold, in ascending order.
    pub fn split_rows(&self, fold_index: usize) -> TrainTestSplit<Vec<usize>> {
        let is_time_ordered = self.strategy == CvStrategy::Time;
        let test_id = (fold_index + usize::from(is_time_ordered)) as u32;
        let (train, test) = (0..self.partition_ids.len())
            .filter(|&row| !is_time_ordered || self.partition_ids[row] <= test_id)
            .partition(|&row| self.partition_ids[row] != test_id);
        TrainTestSplit { train, test }
    }

    /// Copies the rows of one fold out of `data`.
    pub fn split_dataset(
        &self,
        fold_index: usize,
        data: &Dataset,
    ) -> Result<TrainTestSplit, Error> {
        let rows = self.split_rows(fold_index);
        Ok(TrainTestSplit { train: data.select(&rows.train)?, test: data.select(&rows.test)? })
    }

    /// Returns the total number of training rows over all folds.
    pub fn count_training_rows(&self) -> usize {
        let count_training_folds = |&partition_id: &u32| match self.strategy {
            CvStrategy::Time => self.count - partition_id as usize,
            _ => self.count - usize::from((partition_id as usize) < self.count),
        };
        self.partition_ids.iter().map(count_training_folds).sum()
    }

    /// Whether a fold's held-out rows are independent samples.
    pub fn are_shuffled(&self) -> bool {
        self.strategy.is_shuffled()
    }
}

/// Returns the row indices in order of their labels, with ties shuffled.
fn sort_by_label(labels: &Labels, random: &mut Random) -> Vec<u32> {
    let mut rows: Vec<u32> = (0..labels.row_count() as u32).collect();
    random.shuffle(&mut rows);
    match labels {
        Labels::Classification { codes, .. } => rows.par_sort_by_key(|&row| codes[row as usize]),
        _ => rows.par_sort_by(|&a, &b| labels.get(a as usize).total_cmp(&labels.get(b as usize))),
    }
    rows
}

fn make_round_robin(row_count: usize, fold_count: usize) -> Vec<u32> {
    (0..row_count).map(|index| (index % fold_count) as u32).collect()
}

/// Returns, by row, the `partition_ids` that are given in the order of `rows`.
fn scatter(rows: &[u32], partition_ids: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut by_row = vec![0; rows.len()];
    for (&row, partition_id) in rows.iter().zip(partition_ids) {
        by_row[row as usize] = partition_id;
    }
    by_row
}

fn assign_shuffled(
    labels: &Labels,
    rows_by_label: &[u32],
    fold_count: usize,
    random: &mut Random,
) -> Vec<u32> {
    let mut partition_ids = make_round_robin(rows_by_label.len(), fold_count);
    // Distinct targets have only one order, so the seed would otherwise have no effect.
    if matches!(labels, Labels::Regression(_)) {
        partition_ids.chunks_mut(fold_count).for_each(|cycle| random.shuffle(cycle));
    }
    scatter(rows_by_label, partition_ids)
}

/// Gives each fold its stratified number of each class's rows, and takes them in file order.
fn assign_blocks(labels: &Labels, mut rows_by_label: Vec<u32>, fold_count: usize) -> Vec<u32> {
    let is_same_stratum = |&a: &u32, &b: &u32| {
        matches!(labels, Labels::Regression(_)) || labels.get(a as usize) == labels.get(b as usize)
    };
    let mut partition_ids = make_round_robin(rows_by_label.len(), fold_count);
    let mut start = 0;
    for stratum in rows_by_label.chunk_by_mut(is_same_stratum) {
        stratum.sort_unstable();
        partition_ids[start..][..stratum.len()].sort_unstable();
        start += stratum.len();
    }
    scatter(&rows_by_label, partition_ids)
}

/// Puts a systematic sample of `rows_by_label` in partition 0, and the other rows in partition 1.
fn assign_hold_out(rows_by_label: &[u32], fraction: f64, random: &mut Random) -> Vec<u32> {
    let row_count = rows_by_label.len();
    let test_count = ((fraction * row_count as f64).round() as usize).clamp(1, row_count - 1);
    let offset = random.next_index(row_count);
    let count_test_rows_before = |index: usize| (index * test_count + offset) / row_count;
    let is_training_row =
        |index| count_test_rows_before(index) == count_test_rows_before(index + 1);
    scatter(rows_by_label, (0..row_count).map(|index| u32::from(is_training_row(index))))
}

/// Returns the rows of each group, and checks that there are at least two groups.
pub(super) fn list_groups(group_ids: &[u32]) -> Result<Vec<Vec<usize>>, Error> {
    let mut rows: Vec<usize> = (0..group_ids.len()).collect();
    rows.sort_by_key(|&row| group_ids[row]);
    let groups: Vec<Vec<usize>> =
        rows.chunk_by(|&a, &b| group_ids[a] == group_ids[b]).map(<[usize]>::to_vec).collect();
    if groups.len() < 2 {
        return Err(Error::TooFewSamples { unit: "groups", count: groups.len() });
    }
    Ok(groups)
}

/// From the largest group down, assigns each to the fold that has the fewest rows.
fn assign_groups(mut groups: Vec<Vec<usize>>, fold_count: usize, row_count: usize) -> Vec<u32> {
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut folds_by_size: BinaryHeap<_> =
        (0..fold_count as u32).map(|id| Reverse((0, id))).collect();
    let mut partition_ids = vec![0; row_count];
    for group in groups {
        let Some(mut smallest) = folds_by_size.peek_mut() else { break };
        let Reverse((size, fold_id)) = &mut *smallest;
        *size += group.len();
        for row in group {
            partition_ids[row] = *fold_id;
        }
    }
    partition_ids
}
