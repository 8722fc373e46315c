//! The commands that the manual and `--help` show.

#[path = "../../../../xtask/src/doc_blocks.rs"]
mod doc_blocks;

use crate::{CliFixture, resolve_repository_path};

/// Returns a fixture with a small file for each name that the manual uses.
fn make_fixture() -> CliFixture {
    let fixture = CliFixture::new();
    let penguins = fixture.read("penguins.csv");
    for name in ["data.csv", "check.csv", "january.csv", "february.csv"] {
        let rows = penguins.lines().map(|line| line.replacen("sex", "y", 1) + "\n");
        fixture.write(name, &rows.collect::<String>());
    }
    std::fs::copy(
        resolve_repository_path("tests/imported/xgboost_binary.json"),
        fixture.path("xgboost.json"),
    )
    .unwrap();
    let rows =
        std::fs::read_to_string(resolve_repository_path("tests/imported/xgboost_binary.real.csv"))
            .unwrap();
    fixture.write("train.csv", &rows.replacen("@class 0", "label", 1));
    fixture
}

fn read_blocks(page: &str, languages: &[&str]) -> Vec<String> {
    doc_blocks::read_code_blocks(&resolve_repository_path(page), languages).unwrap()
}

/// Runs a page's commands in order. Each must print the lines that the page shows below it.
fn run_page_commands(fixture: &CliFixture, page: &str) {
    let mut commands = 0;
    for block in read_blocks(page, &["console", "sh"]) {
        let mut lines = block.lines().peekable();
        while let Some(line) = lines.next() {
            let Some(command) = line.trim_start_matches("$ ").strip_prefix("treec ") else {
                continue;
            };
            let shown: Vec<_> = std::iter::from_fn(|| {
                lines.next_if(|next| line.starts_with('$') && !next.starts_with('$'))
            })
            .collect();
            let run = fixture.run(command.split('#').next().unwrap());
            let printed = run.stdout + &run.stderr;
            assert_eq!(
                run.status == Some(0),
                !shown.iter().any(|line| line.starts_with("error:")),
                "{page}: {line}\n{printed}"
            );
            for shown in shown.into_iter().filter(|&shown| shown != "...") {
                assert!(
                    printed.contains(shown),
                    "{page}: {line}\ndoes not print {shown:?}, but:\n{printed}"
                );
            }
            commands += 1;
        }
    }
    assert!(commands > 0, "{page}");
}

#[test]
fn manual_commands_print_documented_output() {
    for pages in [
        &["README.md", "docs/showing.md"][..],
        &["docs/firmware.md"],
        &["docs/budgets.md"],
        &["docs/ensembles.md"],
        &["docs/validation.md"],
        &["docs/training.md"],
        &["docs/importing.md"],
    ] {
        let fixture = make_fixture();
        for page in pages {
            run_page_commands(&fixture, page);
        }
    }
}

#[test]
fn tutorial_c_program_predicts_expected_class() {
    let fixture = make_fixture();
    run_page_commands(&fixture, "docs/tutorial.md");
    fixture.write("main.c", &read_blocks("docs/tutorial.md", &["c"])[0]);
    let mut command = std::process::Command::new("sh");
    assert!(
        command
            .args(["-c", "cc -std=c99 -Wall -Werror main.c && ./a.out"])
            .current_dir(fixture.path(""))
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn help_examples_run() {
    let fixture = make_fixture();
    let examples = |help: String| -> Vec<String> {
        help.lines().filter_map(|line| Some(line.strip_prefix("  treec ")?.to_owned())).collect()
    };
    let first_examples = examples(fixture.run_ok("--help"));
    assert_eq!(first_examples.len(), 14);
    for first in first_examples {
        let command_examples =
            examples(fixture.run_ok(&format!("{} --help", first.split(' ').next().unwrap())));
        assert!(!command_examples.is_empty(), "{first}");
        for line in command_examples {
            fixture.run_ok(&line);
        }
    }
    assert!(fixture.run_ok("completions fish").contains("max-depth"));
}
