//! One split of a data set into training rows and test rows.

use tree_data::Dataset;
use tree_model::InvalidParameter;

use super::folds::{Folds, TrainTestSplit, list_groups};
use crate::Error;
use crate::config::CvStrategy;
use crate::random::Random;

/// Holds out `test_fraction` of the rows, shuffled by `seed` and stratified by label. If `data` has
/// groups, each group is kept whole on one side, and the split is not stratified.
///
/// ```
/// let data = tree_data::Reader::new("../../examples/data/penguins.csv").dataset("species", None)?.data;
/// let split = tree_train::train_test_split(&data, 0.25, 0)?;
/// assert_eq!((split.train.row_count(), split.test.row_count()), (258, 86));
/// # Ok::<(), tree_train::Error>(())
/// ```
///
/// # Errors
/// Unless `test_fraction` is in (0, 1), and there are at least two rows or groups.
pub fn train_test_split(
    data: &Dataset,
    test_fraction: f64,
    seed: u64,
) -> Result<TrainTestSplit, Error> {
    if !(test_fraction > 0.0 && test_fraction < 1.0) {
        return Err(
            InvalidParameter::new("test_fraction", test_fraction, "a number in (0, 1)").into()
        );
    }
    let Some(group_ids) = data.groups() else {
        let folds = Folds::new(data, 1, Some(CvStrategy::HoldOut(test_fraction)), seed)?;
        return folds.ok_or(Error::from_single_row())?.split_dataset(0, data);
    };
    let groups = list_groups(group_ids)?;
    let mut order: Vec<usize> = (0..groups.len()).collect();
    Random::new(seed).shuffle(&mut order);
    let test_row_count = test_fraction * data.row_count() as f64;
    let mut test_rows = Vec::new();
    let mut train_rows = Vec::new();
    for (position, &group) in order.iter().enumerate() {
        // The last group is a training group, so that neither side is empty.
        let is_test = (test_rows.len() as f64) < test_row_count && position + 1 < groups.len();
        if is_test { &mut test_rows } else { &mut train_rows }.extend_from_slice(&groups[group]);
    }
    train_rows.sort_unstable();
    test_rows.sort_unstable();
    Ok(TrainTestSplit { train: data.select(&train_rows)?, test: data.select(&test_rows)? })
}
