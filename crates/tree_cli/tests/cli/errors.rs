//! Each error has a message and an exit status, and loses no data.

use std::process::Stdio;

use crate::CliFixture;

const TRAIN: &str = "train penguins.csv --target species";

#[test]
fn usage_error_exits_with_2_and_failure_with_1() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} -o m.json"));
    fixture.assert_fails(TRAIN, 2, "--output");
    fixture.assert_fails(
        &format!("{TRAIN} -o m.json --min-samples-leaf 0"),
        2,
        "0 for --min-samples-leaf: expected an integer >= 1",
    );
    fixture.assert_fails(
        &format!("{TRAIN} -o m.json --ccp-alpha -1"),
        2,
        "-1 for --ccp-alpha: expected a finite number >= 0",
    );
    fixture.assert_fails("compile m.json -o m.txt", 2, "ends in .rs for Rust or .h for C");
    fixture.assert_fails("compile m.json -o m.h --name 2nd", 2, "use --name n2nd");
    fixture.assert_fails("predict m.json penguins.csv --json", 2, "add -o FILE");
    fixture.assert_fails("train absent.csv --target y -o m.json", 1, "absent.csv: No such file");
    fixture.assert_fails(
        "train penguins.csv --target kind -o m.json",
        1,
        "there is no column \"kind\"",
    );
    fixture.assert_fails("eval penguins.csv m.json", 1, "penguins.csv: not a treec model");
    fixture.assert_fails(
        &format!("{TRAIN} -o absent/m.json"),
        1,
        "directory absent does not exist",
    );
}

#[test]
fn output_never_replaces_input_and_failure_preserves_output() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} -o m.rs"));
    std::fs::hard_link(fixture.path("penguins.csv"), fixture.path("link.csv")).unwrap();
    let before = [fixture.read("penguins.csv"), fixture.read("m.rs")];
    fixture.assert_fails(&format!("{TRAIN} -o ./penguins.csv"), 1, "is an input");
    fixture.assert_fails("predict m.rs penguins.csv -o link.csv", 1, "is an input");
    fixture.assert_fails("predict m.rs penguins.csv -o m.rs", 1, "is an input");
    fixture.assert_fails("compile m.rs -o m.rs", 1, "is an input");
    fixture.assert_fails("train penguins.csv --target kind -o m.rs", 1, "no column");
    assert_eq!([fixture.read("penguins.csv"), fixture.read("m.rs")], before);
}

#[test]
fn closed_pipe_exits_silently_after_saving_model() {
    let fixture = CliFixture::new();
    for line in [&format!("{TRAIN} -o m.json --task classify"), "predict m.json penguins.csv"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            fixture.make_command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn conflicting_options_are_rejected() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} --prune none --ccp-alpha 0.01 -o m.json"));
    fixture.assert_fails(
        "train penguins.csv --like m.json --target sex -o n.json",
        1,
        "the earlier model predicts \"species\"",
    );
    for (options, message) in [
        ("--prune cv --ccp-alpha 0.01", "remove --prune"),
        ("--prune none --rule best", "--rule best conflicts with --prune none"),
        ("--prune none --validation penguins.csv", "--prune conflicts with --validation"),
        ("--split holdout --folds 7", "remove --folds"),
        ("--target-encode sex --ordered sex=male<female", "conflicts with --ordered"),
        ("--target-encode sex --no-target-encode sex", "conflicts with --no-target-encode"),
    ] {
        fixture.assert_fails(&format!("{TRAIN} {options} -o n.json"), 2, message);
    }
}

#[test]
fn option_without_effect_is_rejected() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} -o m.json"));
    std::fs::copy(
        crate::resolve_repository_path("tests/imported/lightgbm_binary.txt"),
        fixture.path("m.txt"),
    )
    .unwrap();
    for (line, message) in [
        ("compile m.json -o m.rs --name bird", "--name applies only to C"),
        ("compile m.json -o m.h --derive Hash", "--derive applies only to Rust"),
        ("report m.json --weight year -o r.html", "--weight applies to a data file"),
        ("verify m.json --cpu avr", "--cpu applies only to --flash"),
        ("import m.txt --rounds best -o n.json", "--rounds applies only to XGBoost"),
        ("tune penguins.csv --target species --cpu avr", "unexpected argument '--cpu'"),
        (
            "prune m.json penguins.csv --flash none --cpu avr -o n.json",
            "requires --flash with a size",
        ),
    ] {
        fixture.assert_fails(line, 2, message);
    }
}

#[test]
fn each_suggested_command_runs() {
    let fixture = CliFixture::new();
    fixture.run_ok("tune penguins.csv --target species --rename-class Adelie=A -o tuned.json");
    for options in [
        "--like tuned.json --flash 600 --cpu avr --model tree",
        "--like tuned.json --prune validation --validation penguins.csv",
        "--flash none --max-comparisons 2 --cpu cortex-m0 --model tree",
    ] {
        let printed = fixture.run_ok(&format!("{TRAIN} {options} -o m.json"));
        let next = printed.split_once("Next: treec ").unwrap().1;
        fixture.run_ok(next.split('(').next().unwrap());
    }
    fixture.run_ok("verify m.json --flash 1KiB --cpu avr");
}

#[test]
fn self_test_of_model_without_splits_builds() {
    let fixture = CliFixture::new();
    fixture.write("flat.csv", "x,y\n1.5,a\n2.5,b\n3.5,a\n1.5,b\n2.5,a\n3.5,b\n");
    fixture.run_ok("train flat.csv --target y -o m.json");
    let checked = fixture.run_json("verify m.json");
    assert_eq!([&checked["rust"], &checked["c"]], ["exact"; 2]);
}
