//! An output never replaces data, and reaches the destination that its path names.

use std::fs::File;

use crate::CliFixture;

const TRAIN: &str = "train penguins.csv --target species";

#[test]
fn data_is_never_replaced() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} -o m.json"));
    let penguins = fixture.read("penguins.csv");
    for (name, contents) in [
        ("a.csv", penguins.as_str()),
        ("export.txt", &penguins.replace(',', "\t")),
        ("sparse", "1 1:0.5 7:2\n0 2:1\n"),
        ("table.parquet", "PAR1\0\0"),
        ("xgboost.json", "{\"learner\":{}}"),
    ] {
        fixture.write(name, contents);
        for command in [TRAIN, "predict m.json penguins.csv", "report m.json"] {
            fixture.assert_fails(&format!("{command} -o {name}"), 1, "contains data");
        }
        assert_eq!(fixture.read(name), contents);
    }
}

#[test]
fn each_output_replaces_an_earlier_one_of_its_kind() {
    let fixture = CliFixture::new();
    for depth in [2, 3] {
        fixture.run_ok(&format!("{TRAIN} --max-depth {depth} -o m.json"));
        fixture.run_ok("predict m.json penguins.csv --proba --keep island -o p.csv");
        for output in [
            "show m.json -o m.txt",
            "show m.json -o m.dot",
            "show m.json -o m.svg",
            "report m.json -o m.html",
        ] {
            fixture.run_ok(output);
        }
        fixture.run_ok("show m.json --format rules -o rules.txt");
        fixture.run_ok("compile m.json -o m.h");
        fixture.run_ok("compile m.json -o m.rs");
    }
    assert_eq!(
        fixture.read("p.csv"),
        fixture.run_ok("predict m.json penguins.csv --proba --keep island")
    );
}

#[test]
fn redirected_input_and_read_only_files_are_not_replaced() {
    let fixture = CliFixture::new();
    fixture.write("p.csv", &fixture.read("penguins.csv").replacen("year", "prediction", 1));
    fixture.run_ok(&format!("{TRAIN} --drop year -o m.json"));
    let input = File::open(fixture.path("p.csv")).unwrap();
    let output = fixture.make_command("predict m.json - -o p.csv").stdin(input).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("is an input"), "{output:?}");

    let mut permissions = fixture.path("m.json").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(fixture.path("m.json"), permissions).unwrap();
    fixture.assert_fails(&format!("{TRAIN} -o m.json"), 1, "read-only");
}

#[test]
fn dash_is_standard_output_and_messages_go_to_standard_error() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} -o m.json"));
    assert_eq!(fixture.run_ok(&format!("{TRAIN} -o -")), fixture.read("m.json"));
    assert_eq!(
        fixture.run_ok("predict m.json penguins.csv -o -"),
        fixture.run_ok("predict m.json penguins.csv")
    );
    fixture.run_ok("compile m.json -o m.h");
    assert_eq!(fixture.run_ok("compile m.json -o - --language c"), fixture.read("m.h"));
    assert!(!fixture.path("-").exists());
}

#[cfg(unix)]
#[test]
fn redirected_stream_is_appended_to_and_a_dangling_link_is_followed() {
    let fixture = CliFixture::new();
    std::fs::create_dir(fixture.path("real")).unwrap();
    std::os::unix::fs::symlink("real/new.json", fixture.path("m.json")).unwrap();
    fixture.run_ok(&format!("{TRAIN} -o m.json"));
    assert!(fixture.path("m.json").is_symlink() && fixture.path("real/new.json").is_file());

    fixture.write("log", "old line\n");
    let log = File::options().append(true).open(fixture.path("log")).unwrap();
    assert!(
        fixture
            .make_command("predict m.json penguins.csv -o /dev/stdout")
            .stdout(log)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        fixture.read("log"),
        format!("old line\n{}", fixture.run_ok("predict m.json penguins.csv"))
    );
}
