//! Random forests, extra trees and gradient boosting.

#[cfg(test)]
mod backend_tests;
pub(crate) mod boost;
mod forest;
mod oob;
mod validation;

pub(crate) use forest::round_probabilities;
pub(crate) use validation::{add_held_out_score, cross_validate_candidate, fit};
