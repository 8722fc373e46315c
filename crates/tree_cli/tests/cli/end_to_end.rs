//! Train, predict, evaluate and compile.

use crate::{CliFixture, resolve_repository_path};

const TRAIN: &str = "train penguins.csv --target species --drop year -o penguins.json";

#[test]
fn example_model_and_code_match_command_output() {
    let fixture = CliFixture::new();
    fixture.run_ok(TRAIN);
    fixture.run_ok("compile penguins.json -o penguins.rs");
    fixture.run_ok("compile penguins.json -o penguins.h");
    for shipped in ["models/penguins.json", "checked_in/penguins.rs", "checked_in/penguins.h"] {
        let generated = fixture.read(shipped.rsplit('/').next().unwrap());
        assert_eq!(
            generated,
            std::fs::read_to_string(resolve_repository_path("examples").join(shipped)).unwrap(),
            "{shipped}"
        );
    }
}

#[test]
fn readme_matches_train_output() {
    let printed = CliFixture::new().run_ok(TRAIN);
    let readme = std::fs::read_to_string(resolve_repository_path("README.md")).unwrap();
    assert!(readme.contains(&format!("$ treec {TRAIN}\n{printed}")), "{printed}");
}

#[test]
fn predict_and_eval_match_train_in_any_column_order() {
    let fixture = CliFixture::new();
    let trained = fixture.run_json(TRAIN);
    assert!(trained["fit_seconds"].as_f64().unwrap() > 0.0);
    assert_eq!(trained["nodes"], 2 * trained["leaves"].as_u64().unwrap() - 1);
    let data = fixture.read("penguins.csv");
    let reversed: Vec<_> =
        data.lines().map(|line| line.rsplit(',').collect::<Vec<_>>().join(";")).collect();
    fixture.write("reversed.csv", &reversed.join("\r\n").replacen("island", "ISLAND", 1));

    let predicted = fixture.run_ok("predict penguins.json reversed.csv --proba");
    assert!(predicted.starts_with(
        "prediction,Adelie,Chinstrap,Gentoo\nAdelie,0.9605263,0.032894738,0.0065789474\n"
    ));
    let is_correct =
        |(predicted, row): &(&str, &str)| predicted.split(',').next() == row.split(',').next();
    let accuracy = predicted.lines().zip(data.lines()).filter(is_correct).count() as f64 / 344.0;
    assert_eq!(fixture.run_json("eval penguins.json reversed.csv")["accuracy"], accuracy);
    assert!((trained["training_score"].as_f64().unwrap() - accuracy).abs() < 1e-12);

    assert!(
        fixture.run_json("predict penguins.json penguins.csv --proba -o out.csv")["predict_seconds"]
            .is_f64()
    );
    assert_eq!(fixture.read("out.csv"), predicted);
}

#[test]
fn regression_trains_evaluates_and_predicts() {
    let fixture = CliFixture::new();
    let trained = fixture.run_json("train penguins.csv --target body_mass_g -o mass.json");
    assert_eq!((&trained["task"], &trained["rows"]), (&"regress".into(), &342.into()));
    let rmse = fixture.run_json("eval mass.json penguins.csv")["rmse"].as_f64().unwrap();
    assert!((rmse - trained["training_score"].as_f64().unwrap()).abs() < 1e-3);
    assert!(rmse < trained["baseline_score"].as_f64().unwrap() / 2.0);
    assert_eq!(fixture.run_ok("predict mass.json penguins.csv").lines().count(), 345);
    fixture.assert_fails(
        "predict mass.json penguins.csv --proba",
        2,
        "a regression has no probabilities",
    );
}

#[test]
fn options_are_recorded_and_model_is_independent_of_threads() {
    let fixture = CliFixture::new();
    let options = "--criterion entropy --max-depth 3 --min-samples-split 9 --min-samples-leaf 4 \
        --min-impurity-decrease 0.001 --ccp-alpha 0.002 --folds 4 --split blocks --seed 5";
    for threads in [1, 3] {
        fixture.run_ok(&format!(
            "train penguins.csv --target sex -o {threads}.json --threads {threads} {options}"
        ));
    }
    assert_eq!(fixture.read("1.json"), fixture.read("3.json"));
    let words: Vec<_> = options.split_whitespace().collect();
    for option in words.chunks(2) {
        assert!(
            fixture.read("1.json").contains(&format!("\"{}={}\"", &option[0][2..], option[1])),
            "{option:?}"
        );
    }
    assert_eq!(
        fixture.run_json("train penguins.csv --target year --task regress -o y.json")["metric"],
        "rmse"
    );
}

#[test]
fn class_names_are_escaped_in_csv() {
    let fixture = CliFixture::new();
    fixture.write("odd.csv", "x,y\n1,\"a,\"\"b\"\n2,=1+1\n3,-5\n4,+A1\n");
    fixture.run_ok("train odd.csv --target y --prune none -o odd.json");
    assert_eq!(
        fixture.run_ok("predict odd.json odd.csv"),
        "prediction\n\"a,\"\"b\"\n'=1+1\n-5\n'+A1\n"
    );
}

#[test]
fn check_detects_stale_code() {
    let fixture = CliFixture::new();
    fixture.run_ok(TRAIN);
    fixture.assert_fails("compile penguins.json -o model.h --check", 1, "not up to date");
    fixture.run_ok("compile penguins.json -o model.h --name bird");
    assert!(fixture.read("model.h").contains("int bird_predict_row(const float *row)"));
    fixture.run_ok("compile penguins.json -o model.h --name bird --check");
    fixture.run_ok(&format!("{TRAIN} --max-depth 1"));
    fixture.assert_fails(
        "compile penguins.json -o model.h --name bird --check",
        1,
        "run `treec compile penguins.json -o model.h --name bird`",
    );
}
