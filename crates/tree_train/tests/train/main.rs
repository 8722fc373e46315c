//! Compares training with brute force and reference outputs, and covers its edge cases.

mod boosting;
mod brute_force;
mod callbacks;
mod data;
mod defaults;
mod edge_cases;
mod forests;
mod growth;
mod model_selection;
mod options;
mod preprocessing;
mod pruning;
mod reference_outputs;
mod reproducible;
mod sparse;
mod target_range;
mod validation;
