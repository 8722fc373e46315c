//! The link function of each objective, and its conversion of `base_score` to a raw score.

use tree_model::Link;

use crate::error::{Result, UnsupportedKind};

/// XGBoost's `kRtEps`, the distance that newer versions keep between `base_score` and a pole.
const EPSILON: f32 = 1e-6;

pub(super) fn get_link(objective: &str) -> Result<Link> {
    Ok(match objective {
        "reg:squarederror"
        | "reg:linear"
        | "reg:squaredlogerror"
        | "reg:pseudohubererror"
        | "reg:absoluteerror"
        | "reg:quantileerror"
        | "reg:expectileerror"
        | "binary:logitraw"
        | "rank:pairwise"
        | "rank:ndcg"
        | "rank:map" => Link::Identity,
        "reg:squaredlog1perror" => Link::ExpM1,
        "reg:logistic" => Link::Sigmoid,
        "binary:logistic" => Link::Logistic,
        "binary:hinge" => Link::Step,
        "multi:softprob" | "multi:softmax" => Link::Softmax,
        "count:poisson" | "reg:gamma" | "reg:tweedie" | "survival:cox" | "survival:aft" => {
            Link::Exp
        }
        _ => {
            let description = format!("the objective {objective:?}");
            return Err(UnsupportedKind::Objective.to_error(description));
        }
    })
}

/// Returns the raw score before the first tree, as the `version` that saved the model computes it.
pub(super) fn compute_base_margin(
    base_score: f32,
    objective: &str,
    link: Link,
    version: &[u32],
) -> f32 {
    // Rounded from f64, this is what C's `logf` gives.
    let log = |value: f32| libm::log(value.into()) as f32;
    let logit = |probability: f32| -log(1.0 / probability - 1.0);
    let clamps_logit = version >= [3, 2].as_slice();
    let clamps_log = version >= [3, 5].as_slice()
        && matches!(objective, "count:poisson" | "reg:tweedie" | "survival:cox");
    match link {
        Link::Logistic | Link::Sigmoid if clamps_logit => {
            logit(base_score.clamp(EPSILON, 1.0 - EPSILON))
        }
        Link::Logistic | Link::Sigmoid => logit(base_score),
        Link::Exp if clamps_log => log(base_score.max(EPSILON)),
        Link::Exp => log(base_score),
        Link::ExpM1 => libm::log1p(base_score.into()) as f32,
        // Before 1.3.1, `binary:logitraw` took a probability too.
        _ if objective == "binary:logitraw" && version < [1, 3, 1].as_slice() => logit(base_score),
        _ => base_score,
    }
}
