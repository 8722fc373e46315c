//! A feature's `missing_values` are missing in generated code and in batches, as in the
//! interpreter.

use tree_compile::{Compiler, InputType, Language};
use tree_model::{Feature, FeatureType, Model, Precision, Side, SplitCondition};

use crate::boundary_rows::list_neighbors;
use crate::fixtures::{make_chain, make_regression_target};
use crate::harness::{Case, LAYOUTS, TestDirectory, assert_exact, generate_header};
use crate::{batches, inputs};

/// Returns a model that predicts 1 for a number up to 50, 3 for a missing value, and otherwise 4.
fn make_model(precision: Precision, markers: &[f64]) -> Model {
    let mut feature =
        Feature::new("x", FeatureType::Number { precision, range: None, is_integer: true });
    feature.missing_values = markers.to_vec();
    let splits = [Side::Right, Side::Left].map(|side| (0, SplitCondition::LessEqual(50.0), side));
    make_chain(vec![feature], make_regression_target(), splits.into())
}

fn make_layout_cases(
    model: &Model,
    compiler: Compiler,
    values: impl Iterator<Item = f64>,
) -> Vec<Case> {
    let rows = values.map(|value| vec![value]).collect();
    Case::new(model.clone(), rows).with_compiler(compiler.self_test(true)).in_each_layout().into()
}

/// Returns cases with every integer near a marker.
fn make_integer_cases() -> Vec<Case> {
    let model = make_model(Precision::F32, &[-200.0, -1.0, 0.0, 99.0, 255.0]);
    let predictions = [-200.0, -199.0, 99.0, 100.0].map(|x| model.predict_values(&[x])[0]);
    assert_eq!(predictions, [3.0, 1.0, 3.0, 4.0]);
    let list_integers = |min: i32, max: i32| (min..=max).map(f64::from);
    let with_input = |input_type| Compiler::new().input(input_type);
    // Adjacent f32 values differ by 64 here, so many integers represent each marker.
    let coarse_model = make_model(Precision::F32, &[1e9, -1e9]);
    let coarse_values = list_integers(-99, 99).flat_map(|offset| [1e9 + offset, -1e9 + offset]);
    [
        make_layout_cases(&model, with_input(InputType::I16), list_integers(-300, 300)),
        make_layout_cases(
            &model,
            with_input(InputType::I16).missing_marker("x", 7),
            list_integers(-300, 300),
        ),
        make_layout_cases(
            &model,
            with_input(InputType::I16).scale("x", 0.1),
            list_integers(-2100, 2600),
        ),
        make_layout_cases(&model, with_input(InputType::U8), list_integers(0, 255)),
        make_layout_cases(&model, with_input(InputType::I8), list_integers(-128, 127)),
        make_layout_cases(&coarse_model, with_input(InputType::I32), coarse_values),
    ]
    .concat()
}

/// Returns cases with the floats near each marker, for each precision of the feature and of the
/// input.
fn make_float_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for precision in [Precision::F32, Precision::F64] {
        let markers = [-999.9, 0.0, 99.0, f32::MIN.into()].map(|marker| precision.round(marker));
        let model = make_model(precision, &markers);
        let values: Vec<f64> = markers.into_iter().flat_map(list_neighbors).chain([-0.0]).collect();
        batches::assert_exact(&model, &values.iter().map(|&value| vec![value]).collect::<Vec<_>>());
        for input_precision in [Precision::F32, Precision::F64] {
            let rounded_values = values.iter().map(|&value| input_precision.round(value));
            cases.extend(make_layout_cases(
                &model,
                Compiler::new().input(input_precision.into()),
                rounded_values,
            ));
        }
    }
    cases
}

pub fn make_cases() -> Vec<Case> {
    [make_integer_cases(), make_float_cases()].concat()
}

#[test]
fn values_near_a_marker_are_exact() {
    assert_exact(&make_cases());
}

#[test]
fn integer_input_uses_a_single_marker_as_its_sentinel() {
    let model = make_model(Precision::F32, &[-200.0]);
    let header = generate_header(&model, &Compiler::new().input(InputType::I16));
    assert!(header.contains("#define M_MISSING_X (-200)") && !header.contains("replace_markers"));
    let header = generate_header(&model, &Compiler::new());
    assert!(header.contains("float x; /* \"x\". -200 is missing. */"), "{header}");
}

#[test]
fn present_value_is_never_rounded_to_a_marker() {
    let model = make_model(Precision::F64, &[-200.0, 0.0, 1.0, 0.1]);
    let encode_value = |input_type, value: f64| {
        let input = Compiler::new().input(input_type).resolve_input(&model).unwrap();
        input.encode_row(&model.schema().features, &[value])[0]
    };
    let integers =
        [-0.3, 0.9, -200.2, 1.0, f64::NAN].map(|value| encode_value(InputType::I16, value));
    assert_eq!(integers, [-1.0, 2.0, -201.0, -200.0, -200.0]);
    assert!(encode_value(InputType::F32, 0.1).is_nan());
}

#[test]
fn boundary_rows_and_self_test_detect_code_that_ignores_a_marker() {
    let model = make_model(Precision::F32, &[-200.0, 99.0]);
    let rows = Compiler::new().boundaries(&model).unwrap().rows;
    assert!(rows.contains(&vec![-200.0]) && rows.contains(&vec![99.0]));

    let directory = TestDirectory::new();
    let header = generate_header(&model, &Compiler::new().self_test(true));
    assert!(directory.passes_self_test(&header));
    assert!(!directory.passes_self_test(&header.replace("m_replace_markers_0(row", "(row")));
}

#[test]
fn random_cases_cover_markers_in_each_layout() {
    let has_markers =
        |case: &&Case| generate_header(&case.model, &case.compiler).contains("replace_markers_0");
    let cases = inputs::make_random_cases(0..42);
    let get_layout = |case: &Case| case.compiler.select_layout(&case.model, Language::C).unwrap();
    let layouts: Vec<_> = cases.iter().filter(has_markers).map(get_layout).collect();
    assert!(LAYOUTS.iter().all(|layout| layouts.contains(layout)), "{layouts:?}");
}
