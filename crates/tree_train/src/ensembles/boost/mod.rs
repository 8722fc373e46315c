//! Histogram-based gradient boosting (Friedman 2001; Ke et al. 2017).
//!
//! In each round, the [`objective`] computes gradients from the raw scores, and one tree per raw
//! score is grown on their integer [`quantization`]. A [`backend`] builds and reduces the
//! histograms, and [`split_finder`] scans them.

mod backend;
mod batch_search;
mod booster;
mod cpu;
mod early_stopping;
mod grad_stats;
mod histogram_splitter;
mod layout;
mod newton_step;
mod objective;
#[cfg(test)]
mod partitioned;
mod quantization;
mod raw_scores;
mod score_rounding;
mod split_finder;
mod sum_type;
mod tree_builder;

use tree_data::Dataset;
use tree_model::Model;

use crate::Error;
use crate::config::ResolvedParams;
use crate::progress::{Progress, RoundCallback};
use booster::Booster;
use cpu::CpuBackend;

/// Fits `round_count` rounds or, with `validation` rows, as many of them as minimize the loss
/// there.
pub(crate) fn fit(
    params: &ResolvedParams,
    data: &Dataset,
    round_count: usize,
    validation: Option<&Dataset>,
    progress: &Progress,
    on_round: Option<&mut RoundCallback>,
) -> Result<Model, Error> {
    let booster = Booster { params, data, round_count, validation, progress };
    booster.fit(|input| Ok(CpuBackend::new(input)), on_round)
}
