//! What `compile` and `verify` take from the model and the target MCU.

use crate::{CliFixture, resolve_repository_path};

#[test]
fn compile_defaults_to_the_stored_budget() {
    let fixture = CliFixture::new();
    fixture.run_ok("train penguins.csv --target sex --model forest --trees 30 -o forest.json");
    fixture.run_ok("prune forest.json penguins.csv --flash 800 --cpu cortex-m0 -o compressed.json");
    fixture.run_ok("train penguins.csv --target sex --flash 800 --cpu cortex-m0 -o trained.json");
    for model in ["compressed.json", "trained.json"] {
        for output in ["m.h", "m.rs"] {
            let command = format!("compile {model} -o {output}");
            let explicit = fixture.run_json(&format!("{command} --flash 800 --cpu cortex-m0"));
            assert_eq!(fixture.run_json(&command), explicit);
        }
    }
}

#[test]
fn layout_overrides_the_stored_budget_of_an_earlier_format() {
    let fixture = CliFixture::new();
    let saved = resolve_repository_path("crates/tree_cli/tests/saved/budget.json");
    std::fs::copy(saved, fixture.path("m.json")).unwrap();
    assert_ne!(fixture.run_json("compile m.json -o m.h")["layout"], "branches");
    assert_eq!(fixture.run_json("compile m.json -o m.h --layout branches")["layout"], "branches");
    assert!(fixture.read("m.h").contains("--name m --layout branches"));
}

#[test]
fn model_that_needs_f64_is_rejected_for_avr_with_hints_that_work() {
    let fixture = CliFixture::new();
    std::fs::copy(
        resolve_repository_path("tests/imported/lightgbm_binary.txt"),
        fixture.path("model.txt"),
    )
    .unwrap();
    for options in ["--cpu avr", "--cpu avr --flash 1M"] {
        for hint in ["--input f32", "treec quantize MODEL --bits 8"] {
            fixture.assert_fails(&format!("compile model.txt -o m.h {options}"), 2, hint);
        }
    }
    assert!(!fixture.path("m.h").exists());
    fixture.run_ok("quantize model.txt --bits 8 -o small.json");
    fixture.run_ok("compile small.json -o m.h --cpu avr --input f32");
    assert!(!fixture.read("m.h").contains("64-bit double"));
}

#[cfg(unix)]
#[test]
fn interrupted_verify_removes_its_directory() {
    let fixture = CliFixture::new();
    fixture.run_ok("train penguins.csv --target species -o m.json");
    let temporary_directory = fixture.path("temporary");
    std::fs::create_dir(&temporary_directory).unwrap();
    for signal in ["INT", "TERM"] {
        // This compiler signals treec, and runs until treec has exited.
        let script = format!("kill -{signal} $PPID; while kill -0 $PPID; do sleep 0.05; done");
        fixture.write("compiler.sh", &script);
        let output = fixture
            .make_command("verify m.json --rustc absent --cc")
            .arg(format!("sh {}", fixture.path("compiler.sh").display()))
            .env("TMPDIR", &temporary_directory)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(130));
        assert_eq!(temporary_directory.read_dir().unwrap().count(), 0);
    }
}
