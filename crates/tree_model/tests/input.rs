//! The resolution of input options, and the hints for a feature that does not fit.

use tree_model::{
    Action, Diagnostic, Error, Feature, FeatureType, Hint, InputOptions, InputType, Interval,
    MismatchKind, Precision, Setting,
};

fn make_features(min: f64, max: f64, is_integer: bool) -> [Feature; 1] {
    let range = Some(Interval::new(min, max));
    let kind = FeatureType::Number { precision: Precision::F64, range, is_integer };
    let mut feature = Feature::new("x", kind);
    feature.has_missing = true;
    [feature]
}

#[test]
fn suggested_quantization_resolves_mismatch() {
    for (min, max, is_integer) in [(0.0, 25.5, false), (1000.0, 1200.0, true), (0.0, 255.0, true)] {
        let features = make_features(min, max, is_integer);
        let mut options = InputOptions { kind: Some(InputType::U8), ..InputOptions::default() };
        let Err(Error::InputMismatch { mismatches, .. }) =
            options.resolve(None, &features, |_| true)
        else {
            panic!("[{min}, {max}] should not fit u8");
        };
        options.scales.push(("x".into(), mismatches[0].suggested_scale.unwrap()));
        options.offsets.extend(mismatches[0].suggested_offset.map(|offset| ("x".into(), offset)));
        let input = options.resolve(None, &features, |_| true).unwrap().unwrap();
        assert_eq!(input.quantizations[0].missing_sentinel, Some(255));
    }
}

#[test]
fn mismatch_has_typed_kind_and_hint() {
    let options = InputOptions { kind: Some(InputType::I16), ..InputOptions::default() };
    let features = make_features(0.5, 20.0, false);
    let Err(Error::InputMismatch { mismatches, .. }) = options.resolve(None, &features, |_| true)
    else {
        panic!("a non-integer feature needs a scale");
    };
    assert_eq!(mismatches[0].kind, MismatchKind::NotInteger);
    let expected = Hint::new(Action::Set(vec![Setting::new("scale", "x=0.001")]));
    assert_eq!(mismatches[0].hints(), [expected]);
    assert!(options.resolve(None, &features, |_| false).is_ok());
}

#[test]
fn scale_requires_integer_input_and_known_feature() {
    let features = make_features(0.0, 1.0, false);
    let mut options = InputOptions { scales: vec![("z".into(), 0.1)], ..InputOptions::default() };
    let error = options.resolve(None, &features, |_| true).unwrap_err();
    assert_eq!(error.hints(), [Hint::set_value("input", "i16")]);
    options.kind = Some(InputType::I16);
    let error = options.resolve(None, &features, |_| true).unwrap_err();
    assert!(matches!(error, Error::Name(error) if error.name == "z" && error.candidates == ["x"]));
}
