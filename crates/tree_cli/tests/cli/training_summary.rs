//! The scores that `train` prints, and options that name columns.

use std::fmt::Write;

use crate::CliFixture;

/// Returns a number from 0 to 1 that looks unrelated to `row`.
fn hash_row(row: u32) -> f64 {
    (f64::from(row).sin() * 43_758.545).rem_euclid(1.0)
}

#[test]
fn autocorrelated_rows_get_a_shuffled_and_a_block_score() {
    let fixture = CliFixture::new();
    let mut text = String::from("x,z,y\n");
    for row in 0..1500 {
        let [x, z] = [23.0, 37.0].map(|period| (f64::from(row) / period).sin());
        writeln!(text, "{x:.4},{z:.4},{}", if x > z { "above" } else { "below" }).unwrap();
    }
    fixture.write("log.csv", &text);
    for options in ["", "--model forest --trees 5", "--model boost --trees 10"] {
        let command = format!("train log.csv --target y {options} -o m.json");
        let output = fixture.run_ok(&command);
        for label in ["shuffled", "blocks"] {
            assert!(output.lines().any(|line| line.trim_start().starts_with(label)), "{output}");
        }
        let summary = fixture.run_json(&command);
        assert!(summary["shuffled_score"].as_f64().unwrap() > 0.8);
        assert!(summary["block_score"].as_f64().unwrap() > 0.8);
    }
    assert!(
        fixture.run_json("train log.csv --target y --split random -o m.json")["block_score"]
            .is_null()
    );
}

#[test]
fn rare_class_gets_ranking_scores_and_a_warning_about_accuracy() {
    let fixture = CliFixture::new();
    let mut text = String::from("risk,claim\n");
    for row in 0..3000 {
        let risk = hash_row(row);
        let has_claim = hash_row(row + 5000) < if risk > 0.7 { 0.3 } else { 0.03 };
        writeln!(text, "{risk:.3},{}", u8::from(has_claim)).unwrap();
    }
    fixture.write("claims.csv", &text);
    let command = "train claims.csv --target claim -o m.json";
    let output = fixture.run_ok(command);
    for expected in ["ROC AUC", "balanced accuracy", "no better than the baseline"] {
        assert!(output.contains(expected), "{output}");
    }
    let summary = fixture.run_json(command);
    assert!(summary["roc_auc"].as_f64().unwrap() > 0.7);
    assert!((summary["balanced_accuracy"].as_f64().unwrap() - 0.5).abs() < 1e-9);
    assert_eq!(summary["better_than_baseline"], false);
    assert_eq!(
        fixture.run_json("train penguins.csv --target species -o m.json")["better_than_baseline"],
        true
    );
}

#[test]
fn like_resets_target_encoding() {
    let fixture = CliFixture::new();
    fixture.run_ok("train penguins.csv --target species --target-encode ISLAND -o old.json");
    fixture.run_ok("train penguins.csv --like old.json --target-encode none -o new.json");
    assert!(fixture.read("old.json").contains("target-encode"));
    assert!(!fixture.read("new.json").contains("target-encode"));
}

#[test]
fn drop_and_monotonic_accept_the_same_spellings() {
    let fixture = CliFixture::new();
    for option in ["--drop Flipper-Length-MM", "--monotonic Flipper-Length-MM=increasing"] {
        fixture.run_ok(&format!("train penguins.csv --target body_mass_g {option} -o m.json"));
    }
}
