//! A pruning path, as text and as JSON.

use serde::Serialize;
use tree_model::{Model, Risk};
use tree_report::format::{format_count, format_estimate, format_rounded, format_table};
use tree_train::PathStep;

use super::make_row;

/// A longer path is listed only at [`LISTED_LEAF_RATIO`], and at each step that has a score.
const MAX_FULLY_LISTED_STEPS: usize = 100;
const LISTED_LEAF_RATIO: f64 = 1.25;

#[derive(Serialize)]
pub struct PathJson {
    path: Vec<StepJson>,
}

#[derive(Serialize)]
struct StepJson {
    alpha: f64,
    leaves: usize,
    depth: usize,
    impurity: f64,
    score: Option<f64>,
    standard_error: Option<f64>,
}

impl PathJson {
    pub fn new(path: &[PathStep]) -> Self {
        let to_json = |step: &PathStep| StepJson {
            alpha: step.alpha,
            leaves: step.leaf_count,
            depth: step.depth,
            impurity: step.impurity,
            score: step.score.map(|estimate| estimate.score),
            standard_error: step.score.map(|estimate| estimate.standard_error),
        };
        Self { path: path.iter().map(to_json).collect() }
    }
}

pub fn format_path(model: &Model, path: &[PathStep], risk: Option<Risk>) -> String {
    let metric = model.metric();
    let mut rows = vec![make_row([
        "alpha",
        "leaves",
        "depth",
        "impurity",
        &format!("cross-validated {metric}"),
    ])];
    let mut last_leaf_count = f64::INFINITY;
    for step in path {
        let is_much_smaller = step.leaf_count as f64 * LISTED_LEAF_RATIO <= last_leaf_count;
        if path.len() > MAX_FULLY_LISTED_STEPS && step.score.is_none() && !is_much_smaller {
            continue;
        }
        last_leaf_count = step.leaf_count as f64;
        let next_step = path.get(path.partition_point(|other| other.alpha <= step.alpha));
        rows.push(vec![
            format_alpha(step.alpha, next_step.map_or(f64::MAX, |next| next.alpha)),
            step.leaf_count.to_string(),
            step.depth.to_string(),
            format_rounded(step.impurity),
            step.score.map_or_default(|estimate| format_estimate(estimate, metric)),
        ]);
    }
    let validated_risk = model.training().and_then(|it| Some(it.validation.as_ref()?.risk));
    let risk = risk.or(validated_risk).unwrap_or(Risk::Impurity);
    let has_scores = path.iter().any(|step| step.score.is_some());
    let hint = if has_scores {
        ""
    } else {
        "\nThis path has no scores; training with --folds 10 records them."
    };
    format!(
        "{} of {}, pruned by {risk}:\n{}{hint}",
        rows.len() - 1,
        format_count(path.len(), "subtree", "subtrees"),
        format_table(&rows)
    )
}

/// Formats a short number in `[alpha, next_alpha)`, so that `--alpha` with it selects the same subtree.
fn format_alpha(alpha: f64, next_alpha: f64) -> String {
    let mut candidates = (3..17).flat_map(|decimals| {
        // The second candidate is rounded up.
        let factors = [1.0, 1.0 + 5.0 * 0.1_f64.powi(decimals + 1)];
        factors.map(|factor| format!("{:.1$e}", alpha * factor, decimals as usize))
    });
    let is_in_range =
        |text: &String| text.parse().is_ok_and(|it| (alpha..next_alpha).contains(&it));
    candidates.find(is_in_range).filter(|_| alpha > 0.0).unwrap_or_else(|| alpha.to_string())
}
