//! Repeats the exactness tests with optimized Rust and with C that does not fuse operations, and
//! with more random models.

use crate::harness::{Case, STRICT_C, assert_exact, assert_exact_with};
use crate::{ensembles, exactness, extreme_models, inputs, markers};

fn assert_exact_when_optimized(cases: &[Case]) {
    assert_exact_with(cases, "rustc -C opt-level=1 -C overflow-checks -D warnings");
    assert_exact_with(cases, &format!("cc -std=c99 -O1 {STRICT_C}"));
}

#[test]
#[ignore = "slow; CI runs it"]
fn trees_are_exact() {
    let suites = [
        exactness::make_trained_cases(),
        exactness::make_random_cases(0..48),
        extreme_models::make_cases(),
    ];
    assert_exact_when_optimized(&suites.concat());
    assert_exact(&exactness::make_random_cases(exactness::QUICK_SEED_COUNT..48));
}

#[test]
#[ignore = "slow; CI runs it"]
fn ensembles_are_exact() {
    let suites = [
        ensembles::make_trained_cases(),
        ensembles::make_random_cases(0..30),
        ensembles::make_edge_cases(),
    ];
    assert_exact_when_optimized(&suites.concat());
    assert_exact(&ensembles::make_random_cases(ensembles::QUICK_SEED_COUNT..30));
}

#[test]
#[ignore = "slow; CI runs it"]
fn input_types_and_markers_are_exact() {
    let suites = [inputs::make_cases_near_thresholds(0..42), markers::make_cases()];
    assert_exact_when_optimized(&suites.concat());
    assert_exact(&inputs::make_cases_near_thresholds(inputs::QUICK_SEED_COUNT..42));
}
