//! Compression without refitting: cost-complexity pruning for a single tree, and removal of the last
//! rounds for an ensemble. A "part" is a leaf of the tree, or a round of the ensemble.

use tree_model::{Model, Risk, Task};
use tree_train::{PruneTarget, prune, quantize};

use crate::budget::{Budget, MeasuredModel, ModelSize};
use crate::error::Error;

/// The search stops within this fraction of the flash limit, or of the number of parts.
const TOLERANCE: f64 = 1.0 / 64.0;
/// After this many secant steps, the search bisects, which always converges.
const MAX_SECANT_STEPS: usize = 5;
/// No layout stores this many leaves in one byte.
const MAX_LEAVES_PER_BYTE: usize = 4;
/// The widths to which the leaves of an ensemble are quantized.
const CLASSIFICATION_LEAF_BITS: u32 = 6;
const REGRESSION_LEAF_BITS: u32 = 8;

pub(crate) struct TruncationPath {
    /// The initial model, without the parts that an earlier call to `compress_to` removed.
    source: Model,
    /// The pruning risk of the initial model, which a pruned tree may no longer record.
    risk: Option<Risk>,
    last_probe: Option<Probe>,
}

/// The measured size of one truncation.
#[derive(Clone, Copy, Default)]
struct Probe {
    part_count: usize,
    size: ModelSize,
}

struct TruncatedModel {
    probe: Probe,
    model: Model,
}

impl TruncationPath {
    pub fn new(source: Model) -> Self {
        let validation = source.training().and_then(|training| training.validation.as_ref());
        let risk = validation.map(|validation| validation.risk);
        Self { source, risk, last_probe: None }
    }

    /// Returns the largest truncation that satisfies `limit`, or the smallest if none does. The flash
    /// limit must not increase between calls.
    pub fn compress_to(&mut self, limit: &Budget) -> Result<MeasuredModel, Error> {
        let TruncatedModel { probe, model } = self.find_largest_truncation(limit)?;
        self.last_probe = Some(probe);
        self.source = match self.source.aggregation() {
            Some(_) => keep_first_rounds(&self.source, probe.part_count)?,
            None => model.clone(),
        };
        Ok(MeasuredModel { model, size: probe.size })
    }

    /// Size is nearly linear in the number of parts, so a safeguarded secant method needs few probes.
    fn find_largest_truncation(&self, limit: &Budget) -> Result<TruncatedModel, Error> {
        let mut upper = match self.last_probe {
            Some(probe) if !limit.allows(probe.size) => probe,
            _ => {
                let largest = self.measure_truncation(limit, self.count_max_parts(limit))?;
                if limit.allows(largest.probe.size) {
                    return Ok(largest);
                }
                largest.probe
            }
        };
        let mut lower = Probe::default();
        let mut best = None;
        let mut previous = lower;
        let mut latest = upper;
        for iteration in 0.. {
            let untested_count = upper.part_count - lower.part_count - 1;
            if untested_count as f64 <= TOLERANCE * lower.part_count as f64
                || lower.size.bytes as f64 > (1.0 - TOLERANCE) * limit.max_bytes as f64
            {
                break;
            }
            let estimate = estimate_part_count(limit, previous, latest);
            let bracket = lower.part_count as f64..=upper.part_count as f64;
            let part_count = if bracket.contains(&estimate) && iteration < MAX_SECANT_STEPS {
                (estimate as usize).clamp(lower.part_count + 1, upper.part_count - 1)
            } else {
                lower.part_count.midpoint(upper.part_count)
            };
            let truncated = self.measure_truncation(limit, part_count)?;
            previous = latest;
            latest = truncated.probe;
            if limit.allows(latest.size) {
                lower = latest;
                best = Some(truncated);
            } else {
                upper = latest;
            }
        }
        best.map_or_else(|| self.measure_truncation(limit, 1), Ok)
    }

    /// Returns an upper bound on the number of parts that fit the flash limit.
    fn count_max_parts(&self, limit: &Budget) -> usize {
        let max_leaves = limit.max_bytes.saturating_mul(MAX_LEAVES_PER_BYTE).max(1);
        let leaf_count = self.source.leaf_count();
        if self.source.aggregation().is_none() {
            return leaf_count.min(max_leaves);
        }
        let tree_count = self.source.trees().len();
        let round_count = tree_count / count_trees_per_round(&self.source);
        round_count.min(1 + max_leaves.saturating_mul(tree_count) / leaf_count)
    }

    /// Prunes a tree to at most `part_count` leaves, or keeps that many rounds of an ensemble and
    /// quantizes their leaves.
    fn measure_truncation(
        &self,
        limit: &Budget,
        part_count: usize,
    ) -> Result<TruncatedModel, Error> {
        let source = &self.source;
        let model = if source.aggregation().is_some() {
            let is_classifier = source.schema().target.task() == Task::Classification;
            let bits = if is_classifier { CLASSIFICATION_LEAF_BITS } else { REGRESSION_LEAF_BITS };
            quantize(&keep_first_rounds(source, part_count)?, bits)?.model
        } else {
            prune(source, PruneTarget::Leaves(part_count), self.risk)?
        };
        let size = limit.measure_candidate(&model)?;
        Ok(TruncatedModel { probe: Probe { part_count, size }, model })
    }
}

/// Takes one secant step towards the number of parts that uses slightly less than all of `limit`.
fn estimate_part_count(limit: &Budget, previous: Probe, latest: Probe) -> f64 {
    let max_comparisons = limit.max_comparisons.map_or(f64::INFINITY, |count| count as f64);
    let compute_utilization = |ModelSize { bytes, comparisons }| {
        (bytes as f64 / limit.max_bytes as f64).max(comparisons as f64 / max_comparisons)
    };
    let utilization = compute_utilization(latest.size);
    let slope = (utilization - compute_utilization(previous.size))
        / (latest.part_count as f64 - previous.part_count as f64);
    latest.part_count as f64 + (1.0 - TOLERANCE / 2.0 - utilization) / slope
}

fn count_trees_per_round(model: &Model) -> usize {
    let has_tree_per_score = model.score_range(0).len() < model.score_count();
    if has_tree_per_score { model.score_count().min(model.trees().len()) } else { 1 }
}

/// Returns the complete rounds among the first `tree_count` trees, and at least one round.
pub(crate) fn keep_first_trees(model: &Model, tree_count: usize) -> Result<Model, Error> {
    keep_first_rounds(model, tree_count / count_trees_per_round(model))
}

/// Returns the first `round_count` rounds, and at least one. A single tree is returned unchanged.
fn keep_first_rounds(model: &Model, round_count: usize) -> Result<Model, Error> {
    let Some(mut aggregation) = model.aggregation().cloned() else {
        return Ok(model.clone());
    };
    let trees_per_round = count_trees_per_round(model);
    let total_rounds = model.trees().len() / trees_per_round;
    let round_count = round_count.clamp(1, total_rounds);
    let trees = model.trees()[..round_count * trees_per_round].to_vec();
    aggregation.tree_class_ids.truncate(trees.len());
    let is_mean = aggregation.divisor == total_rounds as f64;
    if is_mean {
        aggregation.divisor = round_count as f64;
    }
    Ok(model.with_structure(model.schema().clone(), trees, Some(aggregation))?)
}
