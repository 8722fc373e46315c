//! `show`, `explain` and `report`.

use crate::CliFixture;

const TRAIN: &str = "train penguins.csv --target species --drop year -o m.json";

#[test]
fn show_writes_each_format_and_readme_diagram_is_current() {
    let fixture = CliFixture::new();
    fixture.run_ok(TRAIN);
    assert!(fixture.run_ok("show m.json").contains("└─ flipper_length_mm > 206.5"));
    assert_eq!(fixture.run_ok("show m.json --format rules --depth 1").matches("then ").count(), 2);
    fixture.run_ok("show m.json -o m.DOT");
    assert!(fixture.read("m.DOT").starts_with("digraph"));
    fixture.run_ok("show m.json -o m.svg");
    assert_eq!(
        fixture.read("m.svg"),
        std::fs::read_to_string(crate::resolve_repository_path("docs/penguins.svg")).unwrap(),
        "run `cargo xtask codegen`"
    );
    fixture.assert_fails("show m.json -o m.png", 2, "use the extension .svg");
    fixture.assert_fails("show m.json -o m.json", 1, "is an input");

    fixture.run_ok(&format!("{TRAIN} --model boost --trees 2"));
    assert!(fixture.run_ok("show m.json --tree 5").contains(" for Gentoo"));
    fixture.assert_fails("show m.json --tree 6", 2, "from 0 to 5");
}

#[test]
fn explain_contributions_sum_to_prediction() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} --model forest --trees 5"));
    let explanation = fixture.run_json("explain m.json penguins.csv --row 344");
    assert_eq!(
        explanation["prediction"],
        fixture.run_ok("predict m.json penguins.csv").lines().last().unwrap()
    );
    let added: f64 = explanation["features"]
        .as_array()
        .unwrap()
        .iter()
        .map(|feature| feature["contributions"][1].as_f64().unwrap())
        .sum();
    assert!(
        (explanation["base"][1].as_f64().unwrap() + added
            - explanation["values"][1].as_f64().unwrap())
        .abs()
            < 1e-6
    );
    let text = fixture.run_ok("explain m.json penguins.csv --row 1 --class Gentoo");
    assert!(
        text.contains("the probability of Gentoo") && text.contains("bill_length_mm = 39.1"),
        "{text}"
    );
    fixture.assert_fails("explain m.json penguins.csv --row 0", 2, "from 1 to 344");
    fixture.assert_fails(
        "explain m.json penguins.csv --row 1 --class Emperor",
        2,
        "there is no class",
    );
}

#[test]
fn report_sections_depend_on_model_and_data() {
    let fixture = CliFixture::new();
    let has = |line: &str, parts: &[&str]| {
        fixture.run_ok(&format!("report m.json {line} -o r.html"));
        parts.iter().map(|part| fixture.read("r.html").contains(part)).collect::<Vec<_>>()
    };
    let parts = [
        "Feature importance",
        "Firmware size",
        "<b>Depth</b>",
        "ROC curve",
        "Residuals",
        "Size against score",
    ];
    fixture.run_ok(TRAIN);
    assert_eq!(has("", &parts), [true, true, true, false, false, false]);
    assert_eq!(has("penguins.csv", &parts), [true, true, true, true, false, false]);
    fixture.run_ok("train penguins.csv --target body_mass_g --flash 900 --cpu avr -o m.json");
    assert_eq!(has("penguins.csv", &parts), [true, true, false, false, true, true]);
    fixture.assert_fails("report m.json penguins.csv -o penguins.csv", 1, "is an input");
}
