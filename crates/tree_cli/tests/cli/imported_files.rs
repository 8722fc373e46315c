//! Imported models on the files that users give them, against their libraries' own predictions.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::{CliFixture, resolve_repository_path};

/// CatBoost adds in f64, and its ONNX export in f32.
const TOLERANCE: f64 = 1e-5;

/// A temporary directory with a copy of the files in `directory`.
fn copy_case(directory: &Path) -> CliFixture {
    let fixture = CliFixture::new();
    for entry in directory.read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), fixture.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    fixture
}

fn copy_fixture(name: &str) -> CliFixture {
    copy_case(&resolve_repository_path("tests/imported/files").join(name))
}

fn is_same_field(actual: &str, expected: &str) -> bool {
    match (actual.parse::<f64>(), expected.parse::<f64>()) {
        (Ok(actual), Ok(expected)) => {
            (actual - expected).abs() <= TOLERANCE * expected.abs().max(1.0)
        }
        _ => actual == expected,
    }
}

/// Each row is a prediction and then any probabilities. A tie may be broken either way.
fn is_same_row(actual: &str, expected: &str) -> bool {
    let actual_fields: Vec<&str> = actual.split(',').collect();
    let expected_fields: Vec<&str> = expected.split(',').collect();
    let mut probabilities: Vec<f64> =
        expected_fields[1..].iter().map(|field| field.parse().unwrap()).collect();
    probabilities.sort_by(f64::total_cmp);
    let is_tied = matches!(probabilities[..], [.., second, first] if first - second < TOLERANCE);
    let mut pairs = actual_fields.iter().zip(&expected_fields).skip(usize::from(is_tied));
    actual_fields.len() == expected_fields.len()
        && pairs.all(|(actual, expected)| is_same_field(actual, expected))
}

/// Runs `command`, and describes its failure or how its predictions differ from `expected.csv`.
fn find_difference(fixture: &CliFixture, command: &str) -> Option<String> {
    let run = fixture.run(command);
    if run.status != Some(0) {
        return Some(run.stderr);
    } else if !command.starts_with("predict") {
        return None;
    }
    let expected = fixture.read("expected.csv");
    if run.stdout.lines().count() != expected.lines().count() {
        return Some("the number of rows differs".into());
    }
    let rows = run.stdout.lines().zip(expected.lines()).enumerate().skip(1);
    let mut differing = rows.filter(|(_, (actual, expected))| !is_same_row(actual, expected));
    let (row_number, (actual, expected)) = differing.next()?;
    let count = 1 + differing.count();
    Some(format!("{count} rows differ; row {row_number} is {actual}, expected {expected}"))
}

#[test]
fn recorded_predictions_are_printed_for_csv_parquet_and_svmlight_files() {
    let root = std::env::var_os("TREEC_RECORDED")
        .map_or_else(|| resolve_repository_path("tests/imported"), PathBuf::from);
    let mut differences = Vec::new();
    let mut case_count = 0;
    let mut command_count = 0;
    for entry in root.join("files").read_dir().unwrap().map(Result::unwrap) {
        let fixture = copy_case(&entry.path());
        case_count += 1;
        for command in fixture.read("commands.txt").lines() {
            command_count += 1;
            if let Some(difference) = find_difference(&fixture, command) {
                differences.push(format!("{}: {command}: {difference}", entry.path().display()));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(case_count >= 16, "only {case_count} cases were found");
    println!("{case_count} models match, in {command_count} commands");
}

#[test]
fn wrong_prediction_is_detected() {
    assert!(
        is_same_row("a,0.7,0.3", "a,0.700001,0.299999") && is_same_row("a,0.5,0.5", "b,0.5,0.5")
    );
    assert!(!is_same_row("a,0.7,0.3", "b,0.7,0.3") && !is_same_row("a,0.7,0.3", "a,0.71,0.29"));
    let fixture = copy_fixture("xgboost_marker");
    let commands = fixture.read("commands.txt").replace("--missing -999", "");
    let differences: Vec<String> =
        commands.lines().filter_map(|command| find_difference(&fixture, command)).collect();
    assert!(differences[0].contains("rows differ"), "{differences:?}");
}

/// A LightGBM regression with one split on feature 0: 1 if it goes left, and 2 if right.
fn format_lightgbm_stump(header: &str, split: &str, trailer: &str) -> String {
    format!(
        "tree\nnum_class=1\nlabel_index=0\nobjective=regression\n{header}\n\nTree=0\nnum_leaves=2\n\
         split_feature=0\nsplit_gain=1\n{split}\nleft_child=-1\nright_child=-2\nleaf_value=1 2\n\
         leaf_count=5 5\ninternal_value=0\ninternal_count=10\nshrinkage=1\n\n\n{trailer}"
    )
}

const THRESHOLD_SPLIT: &str = "num_cat=0\nthreshold=0.5\ndecision_type=2";

#[test]
fn old_lightgbm_files_have_no_end_marker() {
    let fixture = CliFixture::new();
    fixture.write("rows.csv", "a\n0\n1\n");
    let header = "max_feature_idx=0\nfeature_names=a\nfeature_infos=[0:1]";
    for (version, trailer) in
        [("version=v2\n", "feature importances:\na=1\n"), ("version=v2\n", ""), ("", "")]
    {
        let header = format!("{version}{header}");
        fixture.write("old.txt", &format_lightgbm_stump(&header, THRESHOLD_SPLIT, trailer));
        assert_eq!(fixture.run_ok("predict old.txt rows.csv"), "prediction\n1.0\n2.0\n");
    }
    fixture.write("cut.txt", fixture.read("old.txt").split("leaf_count").next().unwrap());
    fixture.assert_fails("predict cut.txt rows.csv", 1, "it ends before");
}

#[test]
fn model_has_only_the_large_codes_that_are_in_use() {
    let fixture = CliFixture::new();
    let word_count = 3_000_000 / 32 + 1;
    let words = "0 ".repeat(word_count - 1) + "1";
    let split = format!(
        "num_cat=1\nthreshold=0\ndecision_type=1\ncat_boundaries=0 {word_count}\ncat_threshold={words}"
    );
    let header = "version=v4\nmax_feature_idx=0\nfeature_names=zip\nfeature_infos=-1:700:3:3000000";
    fixture.write("zip.txt", &format_lightgbm_stump(header, &split, "end of trees\n"));
    fixture.run_ok("import zip.txt -o m.json");
    assert_eq!(
        fixture.read_json("m.json")["features"][0]["categories"],
        json!(["3", "700", "3000000"])
    );
    fixture.write("rows.csv", "zip\n3000000\n700\n2\n3000000.0\n");
    assert_eq!(fixture.run_ok("predict m.json rows.csv"), "prediction\n1.0\n2.0\n2.0\n1.0\n");
    fixture.run_ok("compile m.json -o m.h");
    assert!(fixture.read("m.h").len() < 10_000);
}

#[test]
fn data_or_an_option_shows_which_feature_has_the_ordered_categories() {
    let fixture = CliFixture::new();
    let header = "version=v4\nmax_feature_idx=1\nfeature_names=a b\nfeature_infos=[0:2] [0:2]";
    let trailer = "end of trees\n\npandas_categorical:[[1, 2, 3]]\n";
    fixture.write("l.txt", &format_lightgbm_stump(header, THRESHOLD_SPLIT, trailer));
    fixture.write("first.csv", "a,b\n1,0\n2,1\n3,2\n");
    fixture.write("second.csv", "a,b\n1,1\n2,2\n0,3\n");
    let first_predictions = "prediction\n1.0\n2.0\n2.0\n";
    assert_eq!(fixture.run_ok("predict l.txt first.csv"), first_predictions);
    assert_eq!(fixture.run_ok("predict l.txt second.csv"), "prediction\n2.0\n2.0\n1.0\n");
    fixture.assert_fails("import l.txt -o m.json", 2, r#"which of the features ["a", "b"]"#);
    for option in ["--data first.csv", "--categories a=1,2,3"] {
        fixture.run_ok(&format!("import l.txt -o m.json {option}"));
        assert_eq!(fixture.run_ok("predict m.json first.csv"), first_predictions);
    }
}

#[test]
fn text_is_an_error_where_a_model_has_only_codes() {
    let fixture = copy_fixture("xgboost-3.3_truncated_names");
    let commands = fixture.read("commands.txt");
    let model_name = commands.split_whitespace().nth(1).unwrap();
    fixture.run_ok(&format!("import {model_name} -o m.json"));
    fixture.assert_fails("predict m.json data.csv", 1, "--categories");
}

#[test]
fn monotonic_constraints_are_recorded_as_training_options() {
    let fixture = CliFixture::new();
    for (name, expected) in [
        (
            "latest_lightgbm_ordered.txt",
            json!(["monotonic=normal=increasing", "monotonic=scaled=decreasing"]),
        ),
        ("latest_sklearn_tree.json", json!(["monotonic=normal=increasing"])),
        ("latest_sklearn_histogram.json", json!(["monotonic=scaled=decreasing"])),
    ] {
        std::fs::copy(resolve_repository_path("tests/imported").join(name), fixture.path(name))
            .unwrap();
        fixture.run_ok(&format!("import {name} -o m.json"));
        assert_eq!(fixture.read_json("m.json")["training"]["options"], expected, "{name}");
    }
}

#[test]
fn missing_marker_is_part_of_the_imported_model() {
    let fixture = CliFixture::new();
    std::fs::copy(
        resolve_repository_path("tests/imported/latest_sklearn_tree.json"),
        fixture.path("s.json"),
    )
    .unwrap();
    fixture.run_ok("import s.json -o m.json --missing -999 --missing scaled=7");
    let features = &fixture.read_json("m.json")["features"];
    assert_eq!(features[0]["missing_values"], json!([-999]));
    assert_eq!(features[3]["missing_values"], json!([-999, 7]));
    fixture.assert_fails(
        "import s.json -o m.json --missing weight=7",
        2,
        "expected a feature of the model",
    );
    fixture.assert_fails("import s.json -o m.json --decimal comma", 2, "applies to a data file");
}

#[test]
fn svmlight_data_gives_a_model_its_first_index() {
    // XGBoost's loader generated a model with one more feature than the file has columns.
    let fixture = copy_fixture("xgboost_loader");
    let model_name = fixture.read("commands.txt").split_whitespace().nth(1).unwrap().to_owned();
    for option in ["", "--target label"] {
        fixture.run_ok(&format!("import {model_name} -o m.json --data data.svm {option}"));
        assert_eq!(fixture.read_json("m.json")["features"][0]["name"], "f0");
        assert_eq!(find_difference(&fixture, "predict m.json data.svm"), None);
    }

    let fixture = copy_fixture("lightgbm_sparse");
    fixture.write("row.svm", "0 2:1\n");
    fixture.assert_fails("predict model.txt row.svm", 1, "--first-index");
    fixture.run_ok("import model.txt -o m.json --data data.svm");
    let expected = fixture.run_ok("predict model.txt row.svm --first-index 1");
    assert_eq!(fixture.run_ok("predict m.json row.svm"), expected);
    assert_eq!(fixture.read_json("m.json")["text_format"]["first_index"], 1);
}
