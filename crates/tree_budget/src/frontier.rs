//! Collects the candidates of a search, and computes their Pareto frontier of size and score.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use tree_model::{FrontierPoint, Metric, ValidationResult};

use crate::budget::MeasuredModel;

/// The cross-validated result of compressing one initial model to one size limit.
pub(crate) struct Candidate {
    pub initializer_index: usize,
    /// The size limit in bytes.
    pub size_limit: usize,
    /// The kind of model, as [`FrontierPoint::kind`] records it.
    pub kind: &'static str,
    /// The largest of the folds' models.
    pub fold_model: MeasuredModel,
    pub validation: ValidationResult,
}

impl Candidate {
    /// Returns the validation score with the sign for which higher is better.
    pub fn signed_score(&self, metric: Metric) -> f64 {
        metric.sign() * self.validation.score
    }

    pub fn bytes(&self) -> usize {
        self.fold_model.size.bytes
    }

    pub fn to_frontier_point(&self) -> FrontierPoint {
        let MeasuredModel { model, size } = &self.fold_model;
        FrontierPoint {
            bytes: size.bytes,
            comparisons: size.comparisons,
            kind: self.kind.into(),
            tree_count: model.trees().len(),
            leaf_count: model.leaf_count(),
            score: self.validation.score,
            standard_error: self.validation.standard_error,
        }
    }
}

/// The best candidate at each size limit. The others are dropped at once, because each holds a model.
pub(crate) struct BestCandidates {
    metric: Metric,
    by_size_limit: Mutex<BTreeMap<usize, Candidate>>,
}

impl BestCandidates {
    pub fn new(metric: Metric) -> Self {
        Self { metric, by_size_limit: Mutex::default() }
    }

    /// Keeps `candidate`, whose score must be finite, if it is the best so far at its size limit.
    pub fn insert(&self, candidate: Candidate) {
        // The order is total, so the result does not depend on the order of the calls.
        let get_rank = |candidate: &Candidate| {
            (-candidate.signed_score(self.metric), candidate.bytes(), candidate.initializer_index)
        };
        let mut candidates = self.by_size_limit.lock().unwrap_or_else(PoisonError::into_inner);
        let incumbent = candidates.get(&candidate.size_limit);
        if incumbent.is_none_or(|incumbent| get_rank(&candidate) < get_rank(incumbent)) {
            candidates.insert(candidate.size_limit, candidate);
        }
    }

    /// Removes the candidates, and returns those that score better than every smaller one, from the
    /// smallest to the largest.
    pub fn take_pareto_frontier(&mut self) -> Vec<Candidate> {
        let get_score = |candidate: &Candidate| candidate.signed_score(self.metric);
        let candidates = self.by_size_limit.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut candidates: Vec<Candidate> = std::mem::take(candidates).into_values().collect();
        candidates.sort_by(|left, right| {
            left.bytes().cmp(&right.bytes()).then(get_score(right).total_cmp(&get_score(left)))
        });
        candidates.dedup_by(|larger, smaller| get_score(larger) <= get_score(smaller));
        candidates
    }
}
