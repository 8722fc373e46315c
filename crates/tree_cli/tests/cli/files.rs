//! Input formats, I/O failures and resource limits.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::CliFixture;

const TRAIN: &str = "train penguins.csv --target species";

#[test]
fn standard_input_is_equivalent_to_file() {
    let fixture = CliFixture::new();
    let piped = |line: &str| {
        fixture
            .make_command(line)
            .stdin(File::open(fixture.path("penguins.csv")).unwrap())
            .output()
            .unwrap()
            .stdout
    };
    fixture.run_ok(&format!("{TRAIN} -o m.json"));
    piped("train - --target species -o piped.json");
    assert_eq!(fixture.read("piped.json"), fixture.read("m.json"));
    assert_eq!(piped("predict m.json -"), fixture.run_ok("predict m.json penguins.csv").as_bytes());
}

#[test]
fn headerless_format_is_stored_and_unknown_label_is_reported() {
    let fixture = CliFixture::new();
    fixture.write("train.data", &"20, a, <=50K\n60, a, >50K\n".repeat(10));
    fixture.write("test.data", "|1x3 Cross validator\n25, a, <=50K.\n55, a, >50K.\n");
    fixture.run_ok("train train.data --no-header --target 3 -o m.json");
    assert_eq!(
        fixture.run_ok("predict m.json test.data").lines().skip(1).collect::<Vec<_>>(),
        ["<=50K", ">50K"]
    );
    fixture.assert_fails("eval m.json test.data", 1, "use --rename-class '<=50K.=<=50K'");
    assert!(
        fixture
            .run_ok("eval m.json test.data --rename-class <=50K.=<=50K,>50K.=>50K")
            .contains("100.00%")
    );
}

#[test]
fn dates_are_compared_in_any_format() {
    let fixture = CliFixture::new();
    let rows = (1..=28)
        .map(|day| format!("2024-03-{day:02},{}\n", if day < 20 { "early" } else { "late" }));
    fixture.write("days.csv", &rows.fold("day,y\n".to_owned(), |text, row| text + &row));
    fixture.write("new.csv", "day\n19/03/2024\n20/03/2024\n");
    fixture.run_ok("train days.csv --target y -o m.json");
    assert!(fixture.run_ok("show m.json").contains("2024-03-19 12:00"));
    assert_eq!(
        fixture.run_ok("predict m.json new.csv").lines().skip(1).collect::<Vec<_>>(),
        ["early", "late"]
    );
}

#[test]
fn svmlight_is_detected_and_unknown_indices_are_ignored() {
    let fixture = CliFixture::new();
    fixture.write("train.svm", &"+1 3:0.5\n-1 1:2\n-1 2:1\n".repeat(10));
    fixture.write("test.svm", "-1 900:1\n+1 3:0.4 70:2\n");
    fixture.run_ok("train train.svm -o m.json");
    assert_eq!(
        fixture.run_ok("predict m.json test.svm").lines().skip(1).collect::<Vec<_>>(),
        ["-1", "1"]
    );
    assert!(fixture.run_ok("eval m.json test.svm").contains("100.00%"));
}

/// Runs a failing command with the `ulimit` options `cap` and 20 s of CPU time, and returns its error.
#[cfg(target_os = "linux")]
fn run_with_ulimit(fixture: &CliFixture, cap: &str, line: &str) -> String {
    let script = format!("trap '' XFSZ; ulimit {cap}; ulimit -t 20; exec \"$0\" {line}");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_treec")]).env("RAYON_NUM_THREADS", "2");
    let output = command.current_dir(fixture.path("")).output().unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{line}: {output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn full_disk_or_kill_leaves_only_previous_output() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} -o m.json"));
    fixture.write("out.h", "previous");
    for line in [TRAIN, "predict m.json penguins.csv", "compile m.json", "report m.json"] {
        assert!(
            run_with_ulimit(&fixture, "-f 1", &format!("{line} -o out.h")).contains("out.h"),
            "{line}"
        );
    }
    let mut child =
        fixture.make_command("predict m.json - -o out.h").stdin(Stdio::piped()).spawn().unwrap();
    // Once the pipe has taken three blocks, the first one's predictions have been written.
    let text = fixture.read("penguins.csv");
    let many = text.clone() + &text.split_once('\n').unwrap().1.repeat(1800);
    child.stdin.as_mut().unwrap().write_all(many.as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        (fixture.read("out.h").as_str(), fixture.path("").read_dir().unwrap().count()),
        ("previous", 3)
    );
}

#[cfg(target_os = "linux")]
#[test]
fn input_over_limit_is_rejected_in_bounded_time_and_memory() {
    let fixture = CliFixture::new();
    let table = |header: &str, rows: usize, row: fn(usize) -> String| {
        (0..rows).map(row).fold(header.to_owned(), |text, row| text + &row)
    };
    fixture
        .write("classes.csv", &table("x,y\n", 30_000, |row| format!("{},c{}\n", row % 7, row / 2)));
    fixture.write("levels.csv", &table("x,y\n", 1_000_001, |row| format!("t{row},{}\n", row % 2)));
    fixture.write(
        "columns.csv",
        &format!(
            "{}\n{1}a\n{1}b\n",
            table("y", 1_000_001, |column| format!(",x{column}")),
            "1,".repeat(1_000_001)
        ),
    );
    fixture.write("values.csv", &table("x,y\n", 4000, |row| format!("{row}.5,c{}\n", row / 2)));
    File::create(fixture.path("huge.json")).unwrap().set_len(9 << 30).unwrap();
    for (line, limit) in [
        ("train classes.csv --target y", "10000"),
        ("train levels.csv --target y --categorical x", "1000000"),
        ("train columns.csv --target y", "1000000"),
        ("train values.csv --target y --model forest --trees 100000", "1073741824"),
        ("train /dev/zero --target y", "64 MiB"),
        ("compile huge.json", "8192 MiB"),
        ("import huge.json", "8192 MiB"),
        ("compile /dev/zero", "256 MiB"),
    ] {
        let error = run_with_ulimit(&fixture, "-d 1000000", &format!("{line} -o out.h"));
        assert!(error.replace(',', "").contains(limit), "{line}: {error}");
    }
}
