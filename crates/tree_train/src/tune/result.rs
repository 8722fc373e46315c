//! The scored candidates of a search.

use tree_model::Metric;

use crate::config::{Cart, CvStrategy, SelectionRule};

/// One candidate and its score.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// Its value for each parameter of the grid, as text.
    pub values: Vec<String>,
    /// All its options.
    pub cart: Cart,
    /// Its cross-validated score.
    pub score: f64,
    /// The standard error of `score`.
    pub standard_error: f64,
    /// The mean number of leaves in its folds' models.
    pub mean_leaf_count: f64,
}

/// The result of a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchResult {
    /// The selected candidate, and then the others from the best score down.
    pub trials: Vec<Trial>,
    /// The metric of the scores.
    pub metric: Metric,
    /// How rows were assigned to folds.
    pub strategy: CvStrategy,
    /// The number of folds.
    pub fold_count: usize,
}

/// Sorts `trials` by score and then by size, and moves the one that `rule` selects to the front.
pub(super) fn rank_trials(trials: &mut [Trial], metric: Metric, rule: SelectionRule) {
    let get_loss = |trial: &Trial| {
        if trial.score.is_nan() { f64::INFINITY } else { -metric.sign() * trial.score }
    };
    let compare_size = |a: &Trial, b: &Trial| a.mean_leaf_count.total_cmp(&b.mean_leaf_count);
    trials.sort_by(|a, b| get_loss(a).total_cmp(&get_loss(b)).then(compare_size(a, b)));
    if rule == SelectionRule::OneStandardError {
        let max_loss = get_loss(&trials[0]) + trials[0].standard_error;
        let acceptable_count = trials.partition_point(|trial| get_loss(trial) <= max_loss);
        let smallest = (0..acceptable_count).min_by(|&a, &b| compare_size(&trials[a], &trials[b]));
        trials[..=smallest.unwrap_or(0)].rotate_right(1);
    }
}
