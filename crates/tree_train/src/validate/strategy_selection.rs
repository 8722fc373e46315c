//! Selects between shuffled folds and blocks for models that are not pruned by cross-validation.

use std::borrow::Cow;
use std::ops::ControlFlow;

use tree_data::Dataset;

use super::alpha_selection::select_subtree;
use super::autocorrelation::Autocorrelation;
use super::folds::{DEFAULT_MODEL_FOLD_COUNT, Folds};
use super::tree_folds::CrossValidation;
use crate::config::ResolvedParams;
use crate::grow::TreeLearner;
use crate::preprocess::FeatureStorage;
use crate::progress::Progress;
use crate::{Cart, CvStrategy, Error};

/// Bounds on the sample that the probe tree learns from, so that its cost is constant.
const MAX_PROBE_VALUES: usize = 1 << 21;
const MIN_PROBE_ROWS: usize = 1 << 12;
const MAX_PROBE_ROWS: usize = 1 << 15;
/// The sample is this many runs of consecutive rows, which keep their autocorrelation.
const PROBE_RUN_COUNT: usize = 64;

impl Folds {
    /// As [`Folds::new`] with the strategy of `params`. Without one, the folds are blocks if a default
    /// tree would be pruned by blocks.
    pub fn select(
        data: &Dataset,
        count: usize,
        params: &ResolvedParams,
    ) -> Result<Option<Self>, Error> {
        match Self::new(data, count, params.cart.split.clone(), params.seed)? {
            Some(folds) if probe_prefers_blocks(data, folds.autocorrelation, params.seed)? => {
                folds.make_alternative(data, count, params.seed)
            }
            folds => Ok(folds),
        }
    }
}

fn probe_prefers_blocks(
    data: &Dataset,
    autocorrelation: Autocorrelation,
    seed: u64,
) -> Result<bool, Error> {
    if autocorrelation == Autocorrelation::None {
        return Ok(false);
    }
    let data = &*sample_runs(data)?;
    let params = &Cart::new().seed(seed).resolve(data)?;
    let Some(mut folds) =
        Folds::new(data, DEFAULT_MODEL_FOLD_COUNT, Some(CvStrategy::Random), seed)?
    else {
        return Ok(false);
    };
    folds.autocorrelation = autocorrelation;
    let block_folds = folds.make_block_folds(data, params)?;
    let (preprocessor, storage) = &FeatureStorage::new(data, params)?;
    let progress = &Progress::new(&|_| ControlFlow::Continue(()), 1);
    let learner = TreeLearner { data, params, preprocessor, progress };
    let rows: Vec<usize> = (0..data.row_count()).collect();
    let tree = learner.grow(&rows, storage.clone())?.tree;
    let validation = CrossValidation { learner, storage, folds: &folds };
    Ok(!select_subtree(&tree, validation, block_folds.as_ref())?.folds.are_shuffled())
}

fn sample_runs(data: &Dataset) -> Result<Cow<'_, Dataset>, Error> {
    let column_count = data.features().columns().len();
    let max_rows = (MAX_PROBE_VALUES / column_count).clamp(MIN_PROBE_ROWS, MAX_PROBE_ROWS);
    if data.row_count() <= max_rows {
        return Ok(Cow::Borrowed(data));
    }
    let stride = data.row_count() / PROBE_RUN_COUNT;
    let run_length = max_rows / PROBE_RUN_COUNT;
    let runs = (0..PROBE_RUN_COUNT).map(|run| run * stride..run * stride + run_length);
    Ok(Cow::Owned(data.select(&runs.flatten().collect::<Vec<_>>())?))
}
