//! Generated code for a single tree returns the interpreter's bits.

use std::ops::Range;

use tree_compile::Layout;
use tree_model::{Model, Precision, SplitCondition};
use tree_train::{Calibration, Cart, Prune};

use crate::boundary_rows::{find_reached_leaves, make_boundary_case};
use crate::fixtures::{list_rows, read_penguins};
use crate::harness::{Case, assert_exact, count_mismatches, list_default_commands};
use crate::model_generator::generate_tree;

/// The module `optimized` tests further seeds.
pub const QUICK_SEED_COUNT: u64 = 21;

pub fn make_trained_cases() -> Vec<Case> {
    let unpruned = Cart::new().prune(Prune::None);
    let make_case = |(target, options): (&str, Cart)| {
        let data = read_penguins(target);
        let mut case = make_boundary_case(options.fit(&data).unwrap());
        assert_eq!(find_reached_leaves(&case.model, &case.rows).len(), case.model.tree().leaves());
        case.rows.extend(list_rows(&data));
        case
    };
    let trainings = [
        ("species", Cart::new()),
        ("sex", unpruned.clone()),
        ("year", unpruned.clone()),
        ("sex", Cart::new().threshold("female", 0.2).calibrate(Calibration::Sigmoid)),
        ("species", unpruned.clone().max_depth(3).cost("Chinstrap", "Adelie", 40.0).smoothing(1.0)),
        ("body_mass_g", unpruned),
    ];
    trainings.map(make_case).into()
}

/// Each tree is saved and loaded before it is compiled. Those of the first 12 seeds are in every
/// layout.
pub fn make_random_cases(seeds: Range<u64>) -> Vec<Case> {
    let make_cases = |seed: u64| {
        let mut case = make_boundary_case(generate_tree(seed));
        case.compiled_model = Model::from_json(&case.model.to_json()).unwrap();
        assert_eq!(case.compiled_model.id(), case.model.id());
        if seed < 12 {
            case.in_each_layout().into()
        } else {
            vec![case.with_layout(Layout::Branches)]
        }
    };
    seeds.flat_map(make_cases).collect()
}

#[test]
fn trained_trees_are_exact_on_real_rows_and_at_every_threshold() {
    assert_exact(&make_trained_cases());
}

#[test]
fn random_trees_are_exact_at_every_threshold() {
    assert_exact(&make_random_cases(0..QUICK_SEED_COUNT));
}

/// Moves the threshold of `node` by one ulp. Returns `None` if the node has no finite threshold.
fn perturb_threshold(model: &Model, node: usize, is_upward: bool) -> Option<Model> {
    let mut tree = model.tree().clone();
    let split = tree.nodes[node].split.as_mut()?;
    let SplitCondition::LessEqual(threshold) = &mut split.test else { return None };
    let original = *threshold;
    *threshold = match (model.schema().features[split.feature as usize].precision(), is_upward) {
        (Precision::F32, true) => (original as f32).next_up().into(),
        (Precision::F32, false) => (original as f32).next_down().into(),
        (Precision::F64, true) => original.next_up(),
        (Precision::F64, false) => original.next_down(),
    };
    original.is_finite().then(|| Model::new(model.schema().clone(), tree).unwrap())
}

#[test]
fn boundary_rows_detect_one_ulp_at_every_trained_threshold() {
    for Case { model, rows, .. } in make_trained_cases() {
        let expected_leaves: Vec<usize> = rows.iter().map(|row| model.predict_leaf(row)).collect();
        let perturbed_models = (0..model.tree().nodes.len()).flat_map(|node| {
            [true, false].map(|is_upward| perturb_threshold(&model, node, is_upward))
        });
        for perturbed in perturbed_models.flatten() {
            assert!(
                rows.iter()
                    .map(|row| perturbed.predict_leaf(row))
                    .ne(expected_leaves.iter().copied())
            );
        }
    }
}

#[test]
fn comparison_detects_code_that_is_one_ulp_off() {
    let make_case = |seed: u64| {
        let model = generate_tree(seed);
        let compiled_model = perturb_threshold(&model, 0, seed.is_multiple_of(2))?;
        Some(Case { compiled_model, ..make_boundary_case(model) })
    };
    // The other seeds have coercions, which can hide a threshold.
    let cases: Vec<_> = (100..118).filter(|seed| seed % 7 < 4).filter_map(make_case).collect();
    assert!(cases.len() >= 6);
    for command in list_default_commands() {
        let mismatch_counts = count_mismatches(&cases, &command);
        assert!(!mismatch_counts.contains(&0), "{command}: {mismatch_counts:?}");
    }
}
