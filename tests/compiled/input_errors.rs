//! An input type that cannot hold a feature is rejected, with a suggestion that works.

use tree_compile::{Compiler, Error, InputType, Language};
use tree_model::{
    DiagnosticError, ErrorKind, Feature, FeatureType, Precision, Side, SplitCondition,
};

use crate::fixtures::{make_chain, make_regression_target};

/// Compiles a stump on a feature `x` with this training range.
fn find_error(compiler: &Compiler, range: [f64; 2], is_integer: bool) -> Option<Error> {
    let feature_type =
        FeatureType::Number { precision: Precision::F32, range: Some(range.into()), is_integer };
    let splits = vec![(0, SplitCondition::LessEqual(range[0]), Side::Left)];
    let model = make_chain(vec![Feature::new("x", feature_type)], make_regression_target(), splits);
    compiler.generate(&model, Language::C).err()
}

#[test]
fn suggested_scale_and_offset_make_the_feature_fit() {
    for (input_type, range, is_integer, scale, offset) in [
        (InputType::I16, [0.0, 1.0], false, 0.00005, 0.0),
        (InputType::U8, [0.0, 1000.0], true, 5.0, 0.0),
        (InputType::U8, [1900.0, 2100.0], true, 1.0, 1900.0),
        (InputType::U16, [-40.0, 85.5], false, 0.002, -40.0),
    ] {
        let compiler = Compiler::new().input(input_type);
        let error = find_error(&compiler, range, is_integer).unwrap();
        assert_eq!(error.kind(), ErrorKind::InvalidParameter);
        let message = error.to_string();
        assert!(message.contains("\"x\"") && message.contains(&format!("x={scale}")), "{message}");
        assert!(offset == 0.0 || message.contains(&format!("x={offset}")), "{message}");
        assert!(
            find_error(&compiler.scale("x", scale).offset("x", offset), range, is_integer)
                .is_none()
        );
    }
}

#[test]
fn invalid_input_options_are_rejected_with_their_cause() {
    let i16_input = || Compiler::new().input(InputType::I16);
    for (compiler, expected) in [
        (i16_input().scale("x", 100.0), "quantized to a single integer"),
        (i16_input().missing_marker("x", 3), "contains its missing marker 3"),
        (i16_input().missing_marker("x", 40_000), "32767"),
        (i16_input().scale("x", 0.0), "`scale`"),
        (i16_input().scale("y", 2.0), "\"y\""),
        (Compiler::new().scale("x", 2.0), "integer"),
    ] {
        let message = find_error(&compiler, [0.0, 9.0], true).unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
