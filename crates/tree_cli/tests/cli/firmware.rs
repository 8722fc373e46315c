//! Integer input, the cost of a prediction, and `verify`.

use crate::CliFixture;

const TRAIN: &str = "train penguins.csv --target species --drop year -o m.json";

#[test]
fn input_quantization_is_validated_and_stored() {
    let fixture = CliFixture::new();
    fixture.assert_fails(
        &format!("{TRAIN} --input i16"),
        2,
        "\"bill_length_mm\" has non-integer values in [32.1, 59.6]; use --scale bill_length_mm=0.002",
    );
    fixture.run_ok(&format!("{TRAIN} --input i16 --scale bill_length_mm=0.1,bill_depth_mm=0.1"));
    assert_eq!(
        fixture.read("m.json"),
        std::fs::read_to_string(crate::resolve_repository_path(
            "examples/models/penguins_i16.json"
        ))
        .unwrap()
    );
    for line in [
        "prune m.json --leaves 3 -o next.json",
        "quantize m.json --bits 8 -o next.json",
        "train penguins.csv --like m.json -o next.json",
    ] {
        fixture.run_ok(line);
        fixture.run_ok("compile next.json -o m.h");
        assert!(fixture.read("m.h").contains("int16_t bill_length_mm; /* \"bill_length_mm\": the training data has values from 32.1 to 59.6. Give it in steps of 0.1. -32768 is missing."));
    }
    let again =
        fixture.run("train penguins.csv --like m.json --scale bill_length_mm=0.5 -o next.json");
    assert!((again.stdout + &again.stderr).contains("has the scale 0.5"));
    fixture.assert_fails("compile m.json -o m.h --input u8", 2, "exceeds [0, 255] when quantized");
    fixture.run_ok("compile m.json -o m.h --input f32");
    assert!(fixture.read("m.h").contains("float bill_length_mm;"));
}

#[test]
fn feature_with_missing_values_gets_marker() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} --model boost --trees 10"));
    let line = "verify m.json penguins.csv --rustc absent --input i16 --scale bill_length_mm=0.01,bill_depth_mm=0.01";
    assert_eq!(fixture.run_json(line)["changed_by_input"], 0);

    fixture.write("whole.csv", "x,y\n1,a\n2,a\n8,b\n9,b\n");
    fixture.write("later.csv", "x,y\n,a\n300,b\n");
    fixture.run_ok("train whole.csv --target y --prune none --input u8 --scale x=1 -o m.json");
    let notes = fixture.run_json("verify m.json later.csv --rustc absent")["notes"].to_string();
    assert!(
        notes.contains("1 missing value, and no marker")
            && notes.contains("1 value outside the range of u8"),
        "{notes}"
    );
    fixture.run_ok("train whole.csv --like m.json --input f32 -o m.json");
    fixture.assert_fails(
        "train whole.csv --target y --model forest --max-samples 1 -o m.json",
        2,
        "expected an integer >= 2, or a fraction in (0.0, 1.0]",
    );
}

#[test]
fn compile_reports_comparisons_and_flash() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} --model forest --trees 10 --vote hard --max-depth 4"));
    let [branches, table] = ["branches", "table"].map(|layout| {
        fixture.run_json(&format!("compile m.json -o m.h --cpu cortex-m0 --layout {layout}"))
    });
    assert!((10..=40).contains(&branches["worst_case_comparisons"].as_u64().unwrap()));
    assert_eq!(branches["flash_bytes"], branches["flash_bytes_c"]);
    assert!(
        table["flash_bytes_rust"].as_u64().unwrap()
            < branches["flash_bytes_rust"].as_u64().unwrap()
    );
    assert!(fixture.run_json("compile m.json -o m.rs --cpu avr")["flash_bytes"].is_null());
    fixture.assert_fails(
        "compile m.json -o m.h --cpu z80",
        2,
        "one of cortex-m0, cortex-m4f, rv32imc, avr",
    );
}

#[test]
fn verify_builds_both_languages_and_counts_rounding_changes() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} --prune none"));
    let plain = fixture.run_json("verify m.json penguins.csv");
    assert_eq!([&plain["rust"], &plain["c"]], ["exact"; 2]);
    assert_eq!([&plain["data_rows"], &plain["changed_by_input"]], [344, 0]);
    let coarse = fixture.run_json(
        "verify m.json penguins.csv --layout table --input i16 --scale *=4 --rustc absent",
    );
    assert_eq!([&coarse["rust"], &coarse["c"]], ["not checked", "exact"]);
    assert!(coarse["changed_by_input"].as_u64().unwrap() > 0);
    fixture.assert_fails("verify m.json --rustc absent --cc absent", 1, "install one");
    fixture.assert_fails(
        "verify m.json --rustc absent --cc false",
        1,
        "the C code could not be checked",
    );
}

#[test]
fn verify_detects_miscompilation() {
    let fixture = CliFixture::new();
    fixture.run_ok(TRAIN);
    // Simulates a faulty compiler by corrupting the header's probabilities.
    fixture.write(
        "faulty.sh",
        "sed 's/out.index. = /&0.5f * /' m0.h > corrupted && mv corrupted m0.h && cc \"$@\"",
    );
    let output = fixture
        .make_command("verify m.json --rustc absent --cc")
        .arg(format!("sh {}", fixture.path("faulty.sh").display()))
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("differs from the interpreter")
    );
}
