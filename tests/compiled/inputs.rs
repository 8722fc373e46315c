//! Code with an integer input returns the interpreter's results for the values that integers
//! represent.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_compile::{Compiler, InputType, Language};
use tree_model::{Model, Side, SplitCondition, Tree, ValueCoercion};
use tree_train::{Cart, Prune, Voting, quantize};

use crate::boundary_rows::{find_boundary_rows, find_reached_leaves};
use crate::fixtures::{list_rows, make_threshold_chain, read_penguins};
use crate::harness::{Case, LAYOUTS, STRICT_C, TestDirectory, assert_exact, generate_header};
use crate::model_generator::{Random, generate_ensemble, generate_tree};

/// These seeds cover each input type in each layout. The module `optimized` tests further seeds.
pub const QUICK_SEED_COUNT: u64 = 28;

/// Returns a random tree or ensemble with a self-test. Consecutive seeds cycle through the input
/// types and the layouts, and each feature gets a random scale, offset and sentinel.
fn make_random_case(seed: u64) -> Case {
    let input_type = InputType::ALL[seed as usize % 7];
    let mut random = Random::new(seed, 2);
    let model =
        if seed.is_multiple_of(2) { generate_tree(seed / 2) } else { generate_ensemble(seed / 2) };
    let mut compiler =
        Compiler::new().input(input_type).layout(LAYOUTS[seed as usize % 4]).self_test(true);
    for feature in model.schema().features.iter().filter(|feature| feature.categories().is_none()) {
        let Some(range) = input_type.integer_range() else { break };
        let name = &feature.name;
        compiler = compiler
            .scale(name, random.choose(&[1.0, 0.01, 1.0 / 7.0, 3.0]))
            .offset(name, random.choose(&[0.0, -40.5, 100.0]));
        if feature.coercion == ValueCoercion::ZeroIsMissing {
            compiler = compiler.offset(name, 0.0).missing_marker(name, 0);
        } else if random.next_below(3) > 0 {
            compiler = compiler.missing_marker(name, random.choose(&[range.min, range.max, 0, 17]));
        }
    }
    let rows = compiler.boundaries(&model).unwrap().rows;
    Case::new(model, rows).with_compiler(compiler)
}

pub fn make_random_cases(seeds: Range<u64>) -> Vec<Case> {
    seeds.map(make_random_case).collect()
}

/// Adds rows with the integers around each threshold, which are computed independently of the
/// compiler.
fn add_rows_near_thresholds(mut case: Case) -> Case {
    let input = case.compiler.resolve_input(&case.model).unwrap();
    let Some(range) = input.kind.integer_range() else { return case };
    let mut random = Random::new(0, 3);
    for split in case.model.splits() {
        let feature = split.feature as usize;
        let mut row = case.rows[random.next_below(case.rows.len())].clone();
        let quantization = input.quantizations[feature];
        let center = match split.test {
            SplitCondition::LessEqual(threshold) => {
                ((threshold - quantization.offset) / quantization.scale.unwrap_or(1.0)) as i64
            }
            SplitCondition::InSet(_) => random.next_below(70) as i64,
        };
        let neighbors = [-1, 0, 1].map(|offset| center.saturating_add(offset));
        for integer in neighbors.into_iter().chain(quantization.missing_sentinel) {
            row[feature] = integer.clamp(range.min, range.max) as f64;
            case.rows.push(row.clone());
        }
    }
    case
}

pub fn make_cases_near_thresholds(seeds: Range<u64>) -> Vec<Case> {
    seeds.map(make_random_case).map(add_rows_near_thresholds).collect()
}

#[test]
fn random_models_are_exact_with_each_input_type_and_layout() {
    assert_exact(&make_cases_near_thresholds(0..QUICK_SEED_COUNT));
}

#[test]
fn compiler_boundary_rows_reach_the_same_leaves_as_the_oracle() {
    for model in (0..48).map(generate_tree) {
        let boundaries = Compiler::new().boundaries(&model).unwrap();
        let expected_leaves = find_boundary_rows(&model).reachable_leaves;
        assert_eq!(find_reached_leaves(&model, &boundaries.rows), expected_leaves);
        assert_eq!(boundaries.leaves, expected_leaves.len());
    }
}

#[test]
fn boundary_rows_of_a_large_ensemble_are_a_bounded_sample_that_reaches_every_leaf() {
    let data = read_penguins("body_mass_g");
    let [smaller, larger] = [600, 1200].map(|tree_count| {
        let model = Cart::forest().trees(tree_count).max_depth(3).fit(&data).unwrap();
        let boundaries = Compiler::new().boundaries(&model).unwrap();
        let count_reached_leaves = |tree: &Tree| {
            let find_leaf = |row: &Vec<f64>| {
                tree.find_leaf_with(&model.schema().features, |feature| row[feature])
            };
            let mut leaves = BTreeSet::new();
            // The search stops as soon as every leaf has been seen.
            for row in &boundaries.rows {
                if leaves.insert(find_leaf(row)) && leaves.len() == tree.leaves() {
                    break;
                }
            }
            leaves.len()
        };
        let reached_leaf_count: usize = model.trees().iter().map(count_reached_leaves).sum();
        assert_eq!([boundaries.reached_leaf_count, boundaries.leaves], [reached_leaf_count; 2]);
        boundaries
    });
    assert!(larger.total_row_count > smaller.total_row_count * 3 / 2);
    assert!(smaller.rows.len().max(larger.rows.len()) <= 4096);
}

#[test]
fn every_byte_is_exact_with_thresholds_inside_and_outside_its_range() {
    let thresholds = [-300.0_f32, -2.5, 0.3, 2.5, 3.0, 127.0, 254.5, 300.0].map(f64::from);
    let model = make_threshold_chain(thresholds, Side::Right);
    let mut cases = Vec::new();
    for (input_type, integers) in [(InputType::U8, 0..256), (InputType::I8, -128..128)] {
        let case =
            Case::new(model.clone(), integers.map(|integer| vec![f64::from(integer)]).collect());
        let compiler = Compiler::new().input(input_type);
        for compiler in [compiler.clone(), compiler.missing_marker("x0", 2)] {
            cases.extend(case.clone().with_compiler(compiler).in_each_layout());
        }
    }
    assert_exact(&cases);
}

fn set_i16_input(options: Cart) -> Cart {
    options.input(InputType::I16).scale("bill_length_mm", 0.1).scale("bill_depth_mm", 0.1)
}

fn set_u8_input(options: Cart) -> Cart {
    options.input(InputType::U8).scale("*", 1.0).scale("body_mass_g", 100.0).offset("year", 2000.0)
}

#[test]
fn model_trained_with_an_integer_input_is_unchanged_by_quantizing_a_row() {
    let trainings = [
        set_i16_input(Cart::new()),
        set_u8_input(Cart::new().prune(Prune::None)),
        set_u8_input(Cart::forest().trees(5).vote(Voting::Hard)),
        set_u8_input(Cart::boost().trees(8)),
    ];
    let data = read_penguins("species");
    let make_cases = |options: Cart| {
        let model = Model::from_json(&options.fit(&data).unwrap().to_json()).unwrap();
        let input = model.input().unwrap();
        let features = &model.schema().features;
        let mut quantized_rows = Vec::new();
        for row in list_rows(&data) {
            let quantized_row = input.encode_row(features, &row);
            let decoded_row = input.decode_row(features, &quantized_row);
            assert_eq!(model.predict_values(&decoded_row), model.predict_values(&row));
            quantized_rows.push(quantized_row);
        }
        Case::new(model, quantized_rows).in_each_layout()
    };
    assert_exact(&trainings.map(make_cases).concat());
}

#[test]
fn integer_fields_of_a_quantized_regressor_give_a_fixed_point_prediction() {
    let options = set_i16_input(Cart::forest().trees(3).missing_marker("bill_depth_mm", -1));
    let model = quantize(&options.fit(&read_penguins("body_mass_g")).unwrap(), 8).unwrap().model;
    let expected =
        model.predict_values(&[2.0, f64::NAN, 47.5, f64::NAN, 218.0, f64::NAN, 2008.0])[0];
    let directory = TestDirectory::new();
    directory.generate("m", &model, &Compiler::new(), Language::Rust);
    directory.generate("m", &model, &Compiler::new(), Language::C);
    directory.write(
        "main.rs",
        r#"mod m;
        const INPUT: m::Input = m::Input {
            species: m::Species::Gentoo, island: m::Island::Missing, bill_length_mm: 475,
            bill_depth_mm: m::missing::BILL_DEPTH_MM, flipper_length_mm: 218, sex: m::Sex::Missing, year: 2008,
        };
        const FIXED: i32 = m::predict_fixed(&INPUT);
        fn main() { print!("{}", f64::from(FIXED) * 0.5_f64.powi(m::FRACTION_BITS)); }"#,
    );
    directory.write(
        "main.c",
        r#"#include <math.h>
        #include <stdio.h>
        #include "m.h"
        int main(void) {
            const m_input input = {M_SPECIES_GENTOO, M_ISLAND_MISSING, 475, M_MISSING_BILL_DEPTH_MM, 218, M_SEX_MISSING, 2008};
            return printf("%.17g", ldexp(m_predict_fixed(&input), -M_FRACTION_BITS)) < 0;
        }
        "#,
    );
    let c_command = format!("cc {STRICT_C} main.c -lm -o main && ./main");
    for command in ["rustc --edition 2024 -D warnings main.rs && ./main", &c_command] {
        assert_eq!(directory.run(command).parse(), Ok(expected));
    }
}

#[test]
fn self_test_detects_a_changed_threshold() {
    let compiler = Compiler::new().input(InputType::U8).self_test(true);
    let header = generate_header(&make_threshold_chain([5.0], Side::Left), &compiler);
    let directory = TestDirectory::new();
    assert!(directory.passes_self_test(&header));
    assert!(!directory.passes_self_test(&header.replace("<= 5", "<= 4")));
}
