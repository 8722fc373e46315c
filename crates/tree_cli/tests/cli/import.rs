//! `treec import`, and the other commands on what it reads.

use crate::{CliFixture, resolve_repository_path};

/// Returns a fixture with copies of these `files` from `tests/imported`.
fn copy_imported_files(files: &[&str]) -> CliFixture {
    let fixture = CliFixture::new();
    for file in files {
        std::fs::copy(resolve_repository_path("tests/imported").join(file), fixture.path(file))
            .unwrap();
    }
    fixture
}

#[test]
fn commands_accept_imported_and_original_files() {
    let fixture = copy_imported_files(&["sklearn_histogram.json", "sklearn_histogram.real.csv"]);
    let (file, data) = ("sklearn_histogram.json", "sklearn_histogram.real.csv");
    let imported = fixture.run_json(&format!("import {file} -o m.json"));
    assert_eq!(
        imported["features"],
        serde_json::json!(["normal", "colour", "sparse", "scaled", "size"])
    );
    assert_eq!(
        fixture.run_ok(&format!("predict m.json {data} --proba")),
        fixture.run_ok(&format!("predict {file} {data} --proba"))
    );
    fixture.run_ok("compile m.json -o m.h");
    fixture.run_ok(&format!("compile {file} -o m.h --check"));
    assert!(fixture.read("m.h").contains("needs a 64-bit double"));
    fixture.run_ok(&format!("quantize {file} --bits 8 -o small.json"));
    fixture.run_ok("compile small.json -o m.h --input f32");
    assert!(!fixture.read("m.h").contains("double"));
    assert_eq!(fixture.run_json(&format!("verify {file} {data} --rustc absent"))["c"], "exact");
    fixture.assert_fails(&format!("import {file} -o {file}"), 1, "is an input");
    fixture.assert_fails("import m.json -o again.json", 1, "a treec model already");
}

#[test]
fn data_supplies_names_ranges_and_statistics() {
    let fixture = copy_imported_files(&["onnx_tree.onnx"]);
    let rows = (0..200)
        .map(|row| format!("{},{},{},p\n", row % 5 - 2, row % 7 - 3, (row % 11 - 5) * 1000));
    fixture.write("rows.csv", &("a,b,c,kind\n".to_owned() + &rows.collect::<String>()));
    fixture.assert_fails("prune onnx_tree.onnx", 2, "run `treec import` with --data");
    fixture.assert_fails("compile onnx_tree.onnx -o m.h --input i16", 2, "has no known range");
    fixture.assert_fails(
        "import onnx_tree.onnx --data rows.csv -o m.json",
        2,
        "name its target with --target",
    );
    fixture.assert_fails(
        "import onnx_tree.onnx --classes p,q -o m.json",
        2,
        "expected 3 names, one for each class, not 2",
    );
    fixture.run_ok("import onnx_tree.onnx --data rows.csv --target kind --classes p,q,r -o m.json");
    assert_eq!(fixture.run_json("prune m.json --leaves 1 -o small.json")["leaves"], 1);
    assert!(
        fixture.run_json("eval m.json rows.csv --importance")["importance"][0]["impurity"]
            .is_number()
    );
    fixture.run_ok("compile m.json -o m.h --input i16");
    assert!(
        fixture
            .read("m.h")
            .contains("int16_t b; /* \"b\": the training data has integers from -3 to 3.")
    );
}

#[test]
fn xgboost_rounds_and_categories_are_configurable() {
    let fixture = copy_imported_files(&["old_xgboost_best.json"]);
    let import = "import old_xgboost_best.json -o m.json";
    let best = fixture.run_json(import);
    assert!(
        best["notes"].to_string().contains("4 of 8 trees are kept")
            && best["notes"].to_string().contains("so they are codes")
    );
    assert_eq!(
        [&best["trees"], &fixture.run_json(&format!("{import} --rounds all"))["trees"]],
        [4, 8]
    );
    fixture.run_ok(&format!("{import} --categories f4=small,medium,large"));
    assert!(fixture.read("m.json").contains(r#"["small","medium","large","(other)"]"#));
    fixture.assert_fails(
        &format!("{import} --categories f0=a,b"),
        2,
        "\"f0\" for --categories: expected the name of a categorical feature",
    );
}

#[test]
fn unsupported_model_is_rejected_with_reason() {
    let fixture = copy_imported_files(&[
        "xgboost_binary.json",
        "lightgbm_binary.txt",
        "sklearn_exponential.json",
    ]);
    for (file, old, new, message) in [
        ("xgboost_binary.json", "binary:logistic", "my:loss", "the objective \"my:loss\""),
        ("xgboost_binary.json", "\"gbtree\"", "\"gblinear\"", "the booster \"gblinear\""),
        ("xgboost_binary.json", "\"num_target\":\"1\"", "\"num_target\":\"3\"", "several targets"),
        (
            "xgboost_binary.json",
            "\"left_children\":[1",
            "\"left_children\":[0",
            "tree 0: its nodes form a cycle",
        ),
        (
            "xgboost_binary.json",
            "\"num_trees\":\"2\"",
            "\"num_trees\":\"3\"",
            "it has 2 trees, expected 3",
        ),
        (
            "xgboost_binary.json",
            "\"num_class\":\"0\",\"num_feature\":\"5\"",
            "\"num_class\":\"0\",\"num_feature\":\"9e12\"",
            "the limit is",
        ),
        ("lightgbm_binary.txt", "is_linear=0", "is_linear=1", "linear leaves"),
        ("lightgbm_binary.txt", "=binary sigmoid:0.7", "=regression sqrt", "reg_sqrt"),
        (
            "lightgbm_binary.txt",
            "=binary sigmoid:0.7",
            "=cross_entropy_lambda",
            "cross_entropy_lambda",
        ),
        ("lightgbm_binary.txt", "end of trees", "", "it ends before"),
        (
            "sklearn_exponential.json",
            "\"loss\"",
            "\"steps\":[\"StandardScaler\"],\"loss\"",
            "preprocessing (StandardScaler)",
        ),
        (
            "sklearn_exponential.json",
            "\"loss\"",
            "\"init\":\"LinearRegression\",\"loss\"",
            "starts from a LinearRegression",
        ),
        (
            "sklearn_exponential.json",
            "GradientBoostingClassifier",
            "AdaBoostClassifier",
            "the estimator AdaBoostClassifier",
        ),
    ] {
        assert!(fixture.read(file).contains(old), "{old}");
        fixture.write("changed", &fixture.read(file).replacen(old, new, 1));
        fixture.assert_fails("import changed -o m.json", 1, message);
    }
    let onnx = std::fs::read(resolve_repository_path("tests/imported/onnx_poisson.onnx")).unwrap();
    let at = onnx.windows(5).position(|bytes| bytes == b"\x22\x03Exp").unwrap();
    for (bytes, message) in [
        (
            &[&onnx[..at + 2], b"Abs", &onnx[at + 5..]].concat()[..],
            "the operator Abs after the trees",
        ),
        (b"\x80\x04\x95", "never opens a pickle"),
        (b"[{ \"nodeid\": 0", "use save_model"),
        (b"binf", "not a model that treec knows"),
    ] {
        std::fs::write(fixture.path("changed"), bytes).unwrap();
        fixture.assert_fails("import changed -o m.json", 1, message);
    }
    assert!(!fixture.path("m.json").exists());
}

#[test]
fn text_model_accepts_bom_and_crlf() {
    let fixture = copy_imported_files(&["lightgbm_binary.txt"]);
    fixture.write(
        "saved.txt",
        &format!("\u{feff}{}", fixture.read("lightgbm_binary.txt").replace('\n', "\r\n")),
    );
    fixture.run_ok("import lightgbm_binary.txt -o clean.json");
    fixture.run_ok("import saved.txt -o m.json");
    assert_eq!(fixture.read("m.json"), fixture.read("clean.json"));
}

#[test]
fn exporter_writes_python_module() {
    let fixture = CliFixture::new();
    fixture.run_ok("exporter");
    assert!(fixture.read("treec_export.py").contains("def export("));
}
