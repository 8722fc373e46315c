//! The model file and the interpreter, on a small literal model and on saved files of each format.

use std::error::Error as _;

use tree_model::{DiagnosticError, Error, ErrorKind, Model, Precision, SplitCondition};

const SINGLE_TREE: &str = r#"{
  "format":3,
  "target":{"name":"y","precision":"f32","classes":["no","yes"]},
  "features":[
    {"type":"number","name":"x","precision":"f32","range":["-inf",0.3],"whole":false},
    {"type":"category","name":"c","categories":["a","b \"c\"","d"]}
  ],
  "trees":[
    {"nodes":[
      {"id":0,"feature":"x","threshold":0.1,"missing":"right","children":[1,2],"value":[0.5,0.5],"weight":4,"impurity":0.5},
      {"id":1,"value":[1,0]},
      {"id":2,"feature":"c","categories":["a","b \"c\""],"missing":"left","children":[3,4],"value":[0.25,0.75]},
      {"id":3,"value":[0.5,0.5]},
      {"id":4,"value":[-0.0,1]}
    ]}
  ]
}
"#;

#[test]
fn to_json_reproduces_loaded_text() {
    assert_eq!(Model::from_json(SINGLE_TREE).unwrap().to_json(), SINGLE_TREE);
    assert_eq!(
        Model::from_json(&format!("\u{feff}{}", SINGLE_TREE.replace('\n', "\r\n")))
            .unwrap()
            .to_json(),
        SINGLE_TREE
    );
}

#[test]
fn interpreter_rounds_values_and_treats_invalid_codes_as_missing() {
    let model = Model::from_json(SINGLE_TREE).unwrap();
    let tenth = f64::from(0.1_f32);
    for (row, leaf) in [
        ([0.1, 2.0], 1),
        ([tenth.next_up(), 2.0], 1),
        ([f64::from(0.1_f32.next_up()), 2.0], 4),
        ([f64::NAN, 2.0], 4),
        ([1.0, 1.0], 3),
        ([1.0, f64::NAN], 3),
        ([1.0, 2.5], 3),
        ([1.0, 3.0], 3),
        ([1.0, -2.0], 3),
    ] {
        assert_eq!(model.predict_leaf(&row), leaf, "{row:?}");
    }
    assert_eq!(
        (
            model.predict_class(&[1.0, 0.0]),
            model.predict_class(&[1.0, 2.0]),
            model.predict_leaf(&[f64::NAN; 2])
        ),
        (Some(0), Some(1), 3)
    );
}

#[test]
fn thresholds_round_trip_exactly() {
    let model = Model::from_json(SINGLE_TREE).unwrap();
    // Parsing the shortest text of the first value through f64 gives an adjacent f32.
    let special_values =
        [f32::from_bits(0x15ae_43fd), f32::INFINITY, f32::NEG_INFINITY, -0.0, f32::MAX, 1e-45];
    for threshold in
        special_values.into_iter().chain((0..0xff80_0000).step_by(1_000_003).map(f32::from_bits))
    {
        let mut tree = model.tree().clone();
        tree.nodes[0].split.as_mut().unwrap().test = SplitCondition::LessEqual(threshold.into());
        let Ok(modified) = Model::new(model.schema().clone(), tree) else {
            assert!(threshold.is_nan());
            continue;
        };
        assert_eq!(
            Model::from_json(&modified.to_json()).unwrap().id(),
            modified.id(),
            "{threshold:e}"
        );
        assert_eq!(
            modified.predict_leaf(&[Precision::F32.shortest(threshold.into()), 2.0]),
            1,
            "a printed threshold goes left"
        );
    }
}

#[test]
fn key_order_and_whitespace_are_ignored() {
    let model = Model::from_json(SINGLE_TREE).unwrap();
    let file: serde_json::Map<String, serde_json::Value> =
        serde_json::from_str(SINGLE_TREE).unwrap();
    let reversed: Vec<_> =
        file.iter().rev().map(|(key, value)| format!("{key:?} :\r\n\t{value:#}")).collect();
    let text = format!(" {{{}}}", reversed.join(" , ")).replace("\"x\"", "\"\\u0078\"");
    assert_eq!(Model::from_json(&text).unwrap(), model);
}

/// Asserts that `text` is rejected with `expected` in the message once `old` is replaced by `new`.
#[track_caller]
fn assert_rejected(text: &str, old: &str, new: &str, expected: &str) {
    assert!(text.contains(old), "{old}");
    let error = Model::from_json(&text.replacen(old, new, 1)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidModel);
    assert!(error.to_string().contains(expected), "{error}");
}

#[test]
fn invalid_tree_reports_reason() {
    for (old, new, expected) in [
        (r#""format":3"#, r#""format":4,"link":"log""#, "format 4 and this treec reads format 3"),
        (r#""format":3"#, r#""format":3,"link":"log""#, "unknown field `link`"),
        (r#""whole":false"#, r#""whole":false,"unit":1"#, "unknown field `unit`"),
        (r#""yes"]"#, r#""yes"],"decision":{"least_cost":[[0,1]]}"#, "a 2 x 2 cost matrix"),
        ("[3,4]", "[0,4]", "node 2: child 0 is not a later node"),
        ("[3,4]", "[3,5]", "node 2: child 5 is not a later node"),
        ("[3,4]", "[3,3]", "node 2: child 3 already has a parent"),
        ("[1,2]", "[1,3]", "node 2: no earlier node is its parent"),
        (r#""id":3"#, r#""id":7"#, "node 3: `id` is not the index"),
        (r#""feature":"x""#, r#""feature":"z""#, r#"node 0: there is no feature "z""#),
        (r#""feature":"x""#, r#""feature":"c""#, "a threshold is not valid for a categorical"),
        (r#"["a","b \"c\""],"#, r#"["d","a"],"#, "in the feature's order"),
        (r#"["a","b \"c\""],"#, r#"["e"],"#, r#"feature "c": there is no category "e""#),
        (r#""missing":"right","#, "", "node 0: a split needs"),
        ("[1,0]", "[1]", "node 1: expected 2 values"),
        ("[1,0]", "[1e39,0]", "node 1: a value is inf, expected a finite f32"),
        (r#""weight":4"#, r#""weight":-4"#, "node 0: the weight is -4"),
        (r#""no""#, r#""yes""#, r#"two classes are named "yes""#),
        ("0.1,", "null,", "node 0: a split needs"),
        ("0.1,", r#""nan","#, "line 10"),
        ("0.1,", r#"0.1,"gain":null,"#, "unknown field `gain`"),
        ("0.1,", r#"0.1,"threshold":1,"#, "duplicate field `threshold`"),
    ] {
        assert_rejected(SINGLE_TREE, old, new, expected);
    }
}

#[test]
fn errors_have_typed_locations() {
    let error = Model::from_json(&SINGLE_TREE.replacen("0.1,", "x,", 1)).unwrap_err();
    assert!(matches!(error, Error::Syntax { line: 10, column: 41, .. }), "{error}");
    let error = Model::from_bytes(b"{\n \xff").unwrap_err();
    assert!(matches!(error, Error::Syntax { line: 2, column: 2, .. }), "{error}");
    let error = Model::from_json(&SINGLE_TREE.replace("[3,4]", "[3,3]")).unwrap_err();
    assert!(matches!(error, Error::InvalidModel(invalid) if invalid.node == Some(2)));
}

#[test]
fn io_error_is_the_source() {
    let directory = tempfile::tempdir().unwrap();
    let error = Model::load(directory.path().join("absent.json")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    let source = error.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!(source.kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn truncation_and_corruption_never_panic() {
    for offset in 0..SINGLE_TREE.len() - 2 {
        let (prefix, rest) = SINGLE_TREE.split_at(offset);
        assert!(Model::from_json(prefix).is_err());
        for byte in ["0", "9", "-", "\"", "]"] {
            if let Ok(model) = Model::from_json(&format!("{prefix}{byte}{}", &rest[1..])) {
                assert_eq!(model.predict_values(&[1.0, 2.0]).len(), 2);
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn save_follows_symlinks_and_skips_identical_contents() {
    use std::os::unix::fs::{MetadataExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let model = Model::from_json(SINGLE_TREE).unwrap();
    let file = directory.path().join("file");
    let link = directory.path().join("link");
    std::fs::write(&file, "old").unwrap();
    symlink(&file, &link).unwrap();
    model.save(&link).unwrap();
    assert!(link.is_symlink() && Model::load(&file).unwrap() == model);
    let inode = file.metadata().unwrap().ino();
    model.save(&file).unwrap();
    assert_eq!(file.metadata().unwrap().ino(), inode);
}

// Never regenerate these fixtures: they represent files that users have saved.
const FORMAT_1: &str = include_str!("format_1.json");
const FORMAT_2_ENSEMBLE: &str = include_str!("format_2.json");
const FORMAT_2_INPUT: &str = include_str!("format_2_input.json");

#[test]
fn format_1_model_loads() {
    let model = Model::from_json(FORMAT_1).unwrap();
    let rows = [
        [1.0, 50.0, 19.0, 195.0, 3700.0, 1.0],
        [0.0, 47.0, 15.0, 218.0, 5000.0, f64::NAN],
        [2.0, 37.0, 18.0, 185.0, 3500.0, 0.0],
    ];
    assert_eq!(rows.map(|row| model.predict_class(&row).unwrap()), [1, 2, 0]);
    assert_eq!(model.id(), 0x8034_cbf9);
    assert!(model.training().unwrap().validation.as_ref().unwrap().curve.len() > 3);
}

#[test]
fn format_2_ensemble_loads() {
    let model = Model::from_json(FORMAT_2_ENSEMBLE).unwrap();
    let row = [1.0, 50.0, 19.0, 195.0, 3700.0, 1.0];
    assert_eq!(model.trees().len(), 6);
    assert_eq!(model.id(), 3_676_651_530);
    assert_eq!(model.predict_class(&row), Some(1));
    let expected: [f32; 3] = [0.108_462_11, 0.817_899_05, 0.073_638_86];
    assert_eq!(model.predict_values(&row), expected.map(f64::from));
    assert_eq!(model.to_json(), FORMAT_2_ENSEMBLE.replace(r#""format":2"#, r#""format":3"#));
}

#[test]
fn format_2_input_loads() {
    let model = Model::from_json(FORMAT_2_INPUT).unwrap();
    let quantized = [1.0, 500.0, -32768.0, 195.0, 3700.0, 2.0];
    let row = model.input().unwrap().decode_row(&model.schema().features, &quantized);
    assert_eq!(row[1], 50.0);
    assert!(row[2].is_nan());
    assert_eq!(model.predict_class(&row), Some(1));
    assert_eq!(model.to_json(), FORMAT_2_INPUT.replace(r#""format":2"#, r#""format":3"#));
    assert_ne!(model.id(), model.clone().with_input(None).unwrap().id());
}

#[test]
fn invalid_input_reports_reason() {
    let mass_record = r#"{"feature":"body_mass_g""#;
    for (old, new, expected) in [
        (r#""type":"i16""#, r#""type":"i8""#, "an integer in [-128, 127]"),
        (r#""scale":0.1"#, r#""scale":-1"#, "for `scale`: expected a number in"),
        (mass_record, r#"{"feature":"sex""#, "a category is passed as its index"),
        (mass_record, r#"{"feature":"bill_depth_mm""#, "in `input.units` twice"),
    ] {
        assert_rejected(FORMAT_2_INPUT, old, new, expected);
    }
}

#[test]
fn invalid_ensemble_reports_reason() {
    for (old, new, expected) in [
        (r#""format":2"#, r#""format":1"#, "`format` >= 2 and an `ensemble`"),
        (r#""softmax""#, r#""logistic""#, "the link Logistic is not valid"),
        (r#""divisor":1"#, r#""divisor":0"#, "the divisor is 0"),
        (r#""base":["#, r#""base":[0,"#, "expected 3 f32 base scores"),
        (r#""adds_to":2"#, r#""adds_to":3"#, "a class id below 3"),
        (r#""adds_to":2,"#, "", "tree 2: node 0: expected 3 values"),
    ] {
        assert_rejected(FORMAT_2_ENSEMBLE, old, new, expected);
    }
    let model = Model::from_json(FORMAT_2_ENSEMBLE).unwrap();
    let mut trees = model.trees().to_vec();
    trees[0].values[1] = f32::MAX.into();
    let aggregation = model.aggregation().unwrap().clone();
    let error = Model::from_ensemble(model.schema().clone(), trees, aggregation).unwrap_err();
    assert!(error.to_string().contains("could overflow f32"), "{error}");
}
