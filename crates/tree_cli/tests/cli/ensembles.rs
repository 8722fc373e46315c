//! Forests and boosting through each command.

use crate::CliFixture;

const TRAIN: &str = "train penguins.csv --target species --drop year";

#[test]
fn each_ensemble_has_held_out_score_and_works_with_every_command() {
    let fixture = CliFixture::new();
    for (options, scored) in [
        ("--model forest --trees 30 --split random", "5 shuffled folds"),
        ("--model forest --trees 30", "out of bag"),
        ("--model extra-trees --trees 30", "cross-validated"),
        ("--model boost", "which selected the number of trees"),
        ("--model boost --trees 30 --prune none", "unknown"),
    ] {
        let output = fixture.run_ok(&format!("{TRAIN} {options} -o m.json"));
        assert!(output.contains(scored) && output.contains(" trees, "), "{output}");
        let scores = fixture.run_json("eval m.json penguins.csv --importance");
        assert!(
            scores["accuracy"].as_f64().unwrap() > 0.98
                && scores["importance"][1]["impurity"].as_f64().unwrap() > 0.1
        );
        let csv = fixture.run_ok("predict m.json penguins.csv --proba --raw");
        assert!(csv.starts_with(
            "prediction,Adelie,Chinstrap,Gentoo,raw_Adelie,raw_Chinstrap,raw_Gentoo\nAdelie,"
        ));
        assert_eq!(csv.lines().count(), 345);
        fixture.run_ok("compile m.json -o m.h --layout branch-free");
        assert!(fixture.read("m.h").contains("--layout branch-free"));
        fixture.assert_fails("compile m.json -o m.h --check", 1, "not up to date");
        fixture.assert_fails("prune m.json", 2, "only a single tree can be pruned");
        fixture.run_ok("train penguins.csv --like m.json -o again.json");
        assert_eq!(fixture.read("again.json"), fixture.read("m.json"));
    }
}

#[test]
fn binary_boosting_has_one_raw_score_and_stops_on_validation_file() {
    let fixture = CliFixture::new();
    let lines: Vec<String> = fixture.read("penguins.csv").lines().map(str::to_owned).collect();
    for (name, half) in [("a.csv", 0), ("b.csv", 1)] {
        fixture.write(
            name,
            &[
                &lines[..1],
                &lines[1..].chunks(2).skip(half).step_by(2).flatten().cloned().collect::<Vec<_>>(),
            ]
            .concat()
            .join("\n"),
        );
    }
    let trained =
        fixture.run_json("train a.csv --target sex --model boost --validation b.csv -o m.json");
    assert!(trained["split"] == "file" && trained["trees"].as_u64().unwrap() < 200);
    assert_eq!(
        fixture.run_json("eval m.json b.csv")["accuracy"].as_f64().unwrap() as f32,
        trained["cv_score"].as_f64().unwrap() as f32
    );
    let csv = fixture.run_ok("predict m.json b.csv --proba --raw");
    assert!(csv.starts_with("prediction,female,male,raw\n"));
    let fields: Vec<f64> = csv
        .lines()
        .nth(1)
        .unwrap()
        .split(',')
        .skip(1)
        .map(|field| field.parse().unwrap())
        .collect();
    assert!(((fields[1] / fields[0]).ln() - fields[2]).abs() < 1e-5);
}

#[test]
fn tune_searches_among_ensembles() {
    let fixture = CliFixture::new();
    let tuned = fixture.run_json("tune penguins.csv --target species --model boost --trees 1,40 --learning-rate 0.01,0.2 -o m.json");
    assert_eq!(
        (tuned["candidates"].as_array().unwrap().len(), &tuned["best"]["options"]["trees"]),
        (4, &"40".into())
    );
    assert!(
        fixture
            .run_ok("tune penguins.csv --target species --model forest --trees 5")
            .contains("max-features")
    );
}

#[test]
fn quantize_reports_score_change_and_preserves_input() {
    let fixture = CliFixture::new();
    fixture.run_ok(&format!("{TRAIN} --model boost --trees 20 -o m.json"));
    assert!(
        fixture
            .run_ok("quantize m.json --bits 8 -o q.json")
            .contains("No raw score changes by more than")
    );
    let cost = fixture.run_json("quantize m.json penguins.csv --bits 2 -o q.json");
    assert_eq!(
        cost["score_before"].as_f64().unwrap() as f32,
        fixture.run_json("eval m.json penguins.csv")["accuracy"].as_f64().unwrap() as f32
    );
    assert_eq!(
        cost["score"].as_f64().unwrap() as f32,
        fixture.run_json("eval q.json penguins.csv")["accuracy"].as_f64().unwrap() as f32
    );
    fixture.assert_fails("quantize m.json --bits 8 -o m.json", 1, "is an input");
    fixture.assert_fails(
        "quantize m.json --bits 1 -o q.json",
        2,
        "--bits: expected an integer in [2, 24]",
    );
    fixture.assert_fails("compile m.json -o m.h --layout fast", 2, "branches, branch-free, table");
}

#[test]
fn explicit_rounds_all_run_before_validation_truncates() {
    // The validation loss is flat for over 20 rounds, while the strong column is learned, and then falls.
    let fixture = CliFixture::new();
    let rows = |strengths: &[i32]| {
        let row = |&strong: &i32| {
            format!("{strong},0,{}\n{strong},1,{}\n", 100 * strong - 1, 100 * strong + 1)
        };
        format!("strong,weak,y\n{}", strengths.iter().map(row).collect::<String>().repeat(30))
    };
    fixture.write("train.csv", &rows(&[-1, 0, 1]));
    fixture.write("check.csv", &rows(&[0]));
    let train = "train train.csv --target y --task regress --model boost --max-leaf-nodes 3 --validation check.csv -o m.json";
    let trees =
        |options: &str| fixture.run_json(&format!("{train} {options}"))["trees"].as_u64().unwrap();
    assert!(trees("--trees 100") > 50 && trees("--trees 100 --early-stopping 20") < 20);
}
