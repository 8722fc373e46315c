//! Reaches a size limit by raising the size penalty `alpha` over successive TAO passes.

use super::editable_model::EditableModel;
use super::export::Statistics;
use crate::budget::{Budget, MeasuredModel};
use crate::error::Error;
use crate::progress::Progress;

/// The largest fraction of the splits that one pass may prune. The others need passes to compensate.
const MAX_PRUNE_FRACTION: f64 = 0.22;
/// The loss that every split must save, in units in which the mean row weight is 1.
const MIN_ALPHA: f32 = 0.05;
const MAX_ALPHA: f32 = 1e30;
/// The factor by which `alpha` grows after a pass that prunes less than half of its limit.
const ALPHA_GROWTH_FACTOR: f32 = 1.5;
/// A model that is estimated at more than this multiple of the flash limit is pruned at the maximum rate
/// whatever its exact size, so it is not measured.
const MAX_MEASURED_SIZE_RATIO: f64 = 1.3;

pub(crate) struct TaoPath {
    model: EditableModel,
    /// The size penalty of the most recent pass that pruned.
    alpha: f32,
    /// The result of the most recent pass, or `None` before the first.
    critical_alphas: Option<Vec<f32>>,
    /// From the most recent measurement. Pruning only raises it, because part of the size is fixed code.
    bytes_per_split: f64,
}

impl TaoPath {
    pub fn new(model: EditableModel) -> Self {
        Self { model, alpha: MIN_ALPHA, critical_alphas: None, bytes_per_split: 0.0 }
    }

    /// Prunes until the model satisfies `limit` or has no splits. Once it satisfies `limit`, it gets
    /// `extra_passes` passes without pruning.
    pub fn compress_to(
        &mut self,
        limit: &Budget,
        mut extra_passes: usize,
        progress: &Progress,
    ) -> Result<MeasuredModel, Error> {
        if self.critical_alphas.is_none() {
            self.run_pass(usize::MAX);
        }
        let mut alpha_multiplier = 1.0;
        loop {
            progress.report_step()?;
            let split_count = self.model.count_splits();
            let estimated_bytes = self.bytes_per_split * split_count as f64;
            let mut prune_fraction = MAX_PRUNE_FRACTION;
            if estimated_bytes <= MAX_MEASURED_SIZE_RATIO * limit.max_bytes as f64 {
                let size = limit.measure_candidate(&self.model.to_model(Statistics::Omitted)?)?;
                if (limit.allows(size) && extra_passes == 0) || split_count == 0 {
                    let model = self.model.to_model(Statistics::Included)?;
                    return Ok(MeasuredModel { model, size });
                }
                self.bytes_per_split = size.bytes as f64 / split_count as f64;
                if limit.allows(size) {
                    extra_passes -= 1;
                    self.run_pass(0);
                    continue;
                }
                if limit.allows_comparisons(size) {
                    // Prune somewhat more than the excess, because the fixed code does not shrink.
                    let excess_bytes = size.bytes.saturating_sub(limit.max_bytes);
                    let excess_fraction = excess_bytes as f64 / size.bytes as f64;
                    prune_fraction = MAX_PRUNE_FRACTION.min(1.2 * excess_fraction + 0.005);
                }
            }
            let prune_limit = (prune_fraction * split_count as f64).ceil() as usize;
            self.alpha = (alpha_multiplier * self.estimate_alpha(prune_limit)).min(MAX_ALPHA);
            self.run_pass(prune_limit);
            if 2 * (split_count - self.model.count_splits()) < prune_limit {
                alpha_multiplier *= ALPHA_GROWTH_FACTOR;
            }
        }
    }

    fn run_pass(&mut self, prune_limit: usize) {
        self.critical_alphas = Some(self.model.run_tao_pass(self.alpha, prune_limit));
    }

    /// Returns the `alpha` at which the previous pass would have pruned `prune_count` more splits.
    ///
    /// The result is at least [`MIN_ALPHA`]. The lowest critical alphas can be 0 and belong to subtrees that
    /// exceed the prune limit, and multiplying the estimate must still raise it then.
    fn estimate_alpha(&self, prune_count: usize) -> f32 {
        let critical_alphas = self.critical_alphas.as_deref().unwrap_or_default();
        critical_alphas
            .get(prune_count.saturating_sub(1))
            .map_or(f32::MAX, |alpha| alpha.max(MIN_ALPHA))
    }
}
