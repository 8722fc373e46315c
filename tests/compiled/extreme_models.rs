//! Models at the extremes of size and shape.

use tree_compile::{Compiler, Language, Layout};
use tree_model::{Feature, Model, Side, SplitCondition, Target};

use crate::boundary_rows::make_boundary_case;
use crate::fixtures::{
    make_chain, make_numeric_features, make_regression_target, make_threshold_chain,
};
use crate::harness::{Case, assert_exact, assert_exact_with};

fn make_deep_chain(depth: u32) -> Model {
    make_threshold_chain((0..depth).map(f64::from), Side::Right)
}

pub fn list_extreme_models() -> Vec<Model> {
    let make_split = |feature: u32, missing_side| {
        (feature, SplitCondition::LessEqual(f64::from(feature) - 2.5), missing_side)
    };
    let make_regressor = |features, splits| make_chain(features, make_regression_target(), splits);
    let make_single_class =
        |splits| make_chain(make_numeric_features(3), Target::classes("y", ["only"]), splits);
    let make_word_boundary_set = |missing_side| {
        let feature = Feature::category("c", (0..65).map(|code| code.to_string()));
        make_regressor(
            vec![feature],
            vec![(0, SplitCondition::InSet([0, 31, 32, 64].into()), missing_side)],
        )
    };
    let byte_boundary_splits = [127, 128, 255, 256].map(|feature| make_split(feature, Side::Right));
    let many_classes = Target::classes("y", (0..300).map(|class| class.to_string()));
    vec![
        make_regressor(make_numeric_features(1), vec![]),
        make_single_class(vec![]),
        make_single_class(vec![make_split(1, Side::Left)]),
        make_regressor(make_numeric_features(257), byte_boundary_splits.into()),
        make_regressor(
            make_numeric_features(1),
            vec![make_split(0, Side::Right), (0, SplitCondition::LessEqual(7.0), Side::Left)],
        ),
        make_word_boundary_set(Side::Left),
        make_word_boundary_set(Side::Right),
        make_regressor(
            vec![Feature::category("c", [""; 0])],
            vec![(0, SplitCondition::InSet([].into()), Side::Left)],
        ),
        make_chain(make_numeric_features(1), many_classes, vec![make_split(0, Side::Left)]),
        make_deep_chain(127),
        make_deep_chain(128),
        make_deep_chain(300),
    ]
}

pub fn make_cases() -> Vec<Case> {
    list_extreme_models()
        .into_iter()
        .map(make_boundary_case)
        .flat_map(Case::in_each_layout)
        .collect()
}

#[test]
fn extreme_models_are_exact_and_build_without_warnings() {
    assert_exact(&make_cases());
}

#[test]
#[ignore = "takes half a minute; CI runs it"]
fn chain_of_over_65_536_nodes_is_exact() {
    let rows = (0..33_010).step_by(7).map(|value| vec![f64::from(value)]).collect();
    let case = Case::new(make_deep_chain(33_000), rows);
    assert_exact(&[Layout::Table, Layout::Packed].map(|layout| case.with_layout(layout)));
    // With optimization, the branches would take longer to build than all other tests.
    for command in ["rustc", "cc"] {
        assert_exact_with(std::slice::from_ref(&case), command);
    }
}

/// Returns the maximum depth of braces plus the length of the longest `else if` chain.
fn measure_nesting(code: &str) -> usize {
    let brace_depths = code.chars().scan(0, |depth, character| {
        *depth = *depth + usize::from(character == '{') - usize::from(character == '}');
        Some(*depth)
    });
    let chain_lengths = code.split("fn ").map(|function| function.matches("else if").count());
    brace_depths.max().unwrap() + chain_lengths.max().unwrap()
}

#[test]
fn nesting_is_bounded_and_generation_needs_little_stack() {
    let measure_languages = || {
        let model = make_deep_chain(5000);
        [Language::Rust, Language::C]
            .map(|language| measure_nesting(&Compiler::new().generate(&model, language).unwrap()))
    };
    let thread = std::thread::Builder::new().stack_size(1 << 20).spawn(measure_languages).unwrap();
    let depths = thread.join().unwrap();
    assert!(depths.iter().all(|&depth| depth < 48), "{depths:?}");
}
