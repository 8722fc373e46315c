//! Training, compiling and pruning within a flash budget.

use crate::{CliFixture, resolve_repository_path};

const TRAIN: &str = "train penguins.csv --target sex --drop year --cpu cortex-m0 -o m.json";

#[test]
fn budget_model_compiles_within_budget_and_retrains_identically() {
    let fixture = CliFixture::new();
    let text = fixture.run_ok(&format!("{TRAIN} --flash 1KiB"));
    assert_eq!(text.matches("<- selected").count(), 1, "{text}");
    assert!(text.contains("Next: treec compile m.json -o m.rs --flash 1KiB --cpu cortex-m0"));
    for file in ["m.rs", "m.h"] {
        let compiled =
            fixture.run_json(&format!("compile m.json -o {file} --flash 1KiB --cpu cortex-m0"));
        assert!(compiled["most_flash_bytes"].as_u64().unwrap() <= 1024);
        fixture.run_ok(&format!("compile m.json -o {file} --flash 1KiB --cpu cortex-m0 --check"));
    }
    fixture.run_ok("train penguins.csv --like m.json --threads 1 -o again.json");
    assert_eq!(fixture.read("again.json"), fixture.read("m.json"));
    assert!(
        fixture.run_json("train penguins.csv --like m.json --flash none -o again.json")["frontier"]
            .is_null()
    );
}

#[test]
fn compile_selects_fastest_layout_that_fits() {
    let fixture = CliFixture::new();
    fixture.run_ok("train penguins.csv --target sex --model boost --trees 60 --max-bins 6 --min-samples-leaf 3 -o m.json");
    fixture.run_ok("quantize m.json --bits 4 -o q.json");
    let line = |options: &str| format!("compile q.json -o m.h --cpu cortex-m4f {options}");
    let sizes = ["branches", "table", "packed"].map(|layout| {
        (
            layout,
            fixture.run_json(&line(&format!("--layout {layout}")))["most_flash_bytes"]
                .as_u64()
                .unwrap(),
        )
    });
    assert!(sizes.is_sorted_by(|a, b| a.1 > b.1), "{sizes:?}");
    for (layout, bytes) in sizes {
        assert_eq!(fixture.run_json(&line(&format!("--flash {bytes}")))["layout"], layout);
    }
    let (written, min_bytes) = (fixture.read("m.h"), sizes[2].1);
    fixture.assert_fails(
        &line(&format!("--flash {}", min_bytes - 1)),
        1,
        &format!("The smallest size possible is {min_bytes} bytes, in the layout packed"),
    );
    fixture.assert_fails(
        &line(&format!("--flash {min_bytes} --layout branches")),
        1,
        "remove --layout",
    );
    assert_eq!(fixture.read("m.h"), written);
    fixture.assert_fails("compile q.json -o m.rs --cpu avr --flash 1M", 2, "Rust on an AVR");
    fixture.assert_fails(&line("--flash lots"), 2, "4096 or 4KiB");
}

#[test]
fn infeasible_budget_reports_reason() {
    let fixture = CliFixture::new();
    fixture.assert_fails(&format!("{TRAIN} --flash 8"), 1, "the smallest takes up to");
    fixture.assert_fails(
        &format!("{TRAIN} --flash 1K --target-score 99.9%"),
        1,
        "accuracy 0.999; the best has 0.",
    );
    fixture.assert_fails(
        &format!("{TRAIN} --flash 1K --trees 5"),
        2,
        "--trees conflicts with --flash",
    );
    fixture.assert_fails(TRAIN, 2, "add --flash");
    fixture.assert_fails(
        "train penguins.csv --target sex --flash 1K -o m.json",
        2,
        "--flash requires --cpu",
    );
    assert!(!fixture.path("m.json").exists());
}

#[test]
fn prune_compresses_saved_and_imported_models() {
    let fixture = CliFixture::new();
    fixture.run_ok("train penguins.csv --target species --model forest -o m.json");
    let line = "prune m.json penguins.csv --cpu rv32imc -o small.json";
    let compressed = fixture.run_json(&format!(
        "{line} --flash 700 --input i16 --scale bill_length_mm=0.1,bill_depth_mm=0.1"
    ));
    let number = |key: &str| compressed[key].as_f64().unwrap();
    assert!(number("most_flash_bytes") <= 700.0 && number("most_flash_bytes_before") > 2000.0);
    assert!(number("score") > 0.94 && number("score") <= number("score_before"), "{compressed}");
    fixture.run_ok("compile small.json -o m.h --flash 700 --cpu rv32imc");
    assert!(fixture.read("m.h").contains("int16_t bill_length_mm;"));
    assert!(fixture.run_ok(&format!("{line} --flash 1M")).contains("already"));
    fixture.assert_fails(
        "prune m.json --flash 1K --cpu avr -o small.json",
        2,
        "needs labeled rows",
    );

    for name in
        ["lightgbm_binary.txt", "xgboost_dart.ubj", "sklearn_poisson.json", "onnx_forest.onnx"]
    {
        let file = resolve_repository_path("tests/imported").join(name);
        std::fs::copy(&file, fixture.path(name)).unwrap();
        std::fs::copy(file.with_extension("real.csv"), fixture.path("rows.csv")).unwrap();
        let predictions = fixture.run_ok(&format!("predict {name} rows.csv"));
        let labels = ["target"].into_iter().chain(predictions.lines().skip(1));
        let labeled: Vec<String> = fixture
            .read("rows.csv")
            .lines()
            .zip(labels)
            .map(|(row, label)| format!("{row},{label}"))
            .collect();
        fixture.write("rows.csv", &labeled.join("\n"));
        fixture.run_ok(&format!(
            "prune {name} rows.csv --flash 2500 --cpu cortex-m4f --input f32 -o small.json"
        ));
        fixture.run_ok("verify small.json rows.csv --flash 2500 --cpu cortex-m4f --rustc absent");
    }
}

#[test]
fn budget_uses_fold_model_if_refit_has_no_splits() {
    let fixture = CliFixture::new();
    let printed =
        fixture.run_ok("train penguins.csv --target body_mass_g --flash 600 --cpu avr -o m.json");
    assert!(!printed.contains(": 1 leaf"), "{printed}");
}
