//! The reading options of the commands, and what a model remembers of them.

use crate::CliFixture;

fn make_csv(header: &str, row_count: usize, make_row: impl Fn(usize) -> String) -> String {
    (0..row_count).fold(format!("{header}\n"), |text, row| text + &make_row(row) + "\n")
}

#[test]
fn keep_copies_input_text_beside_each_prediction() {
    let fixture = CliFixture::new();
    fixture.write(
        "d.csv",
        &make_csv("v,y", 40, |row| format!("{}.5,{}", row % 8, ["low", "high"][row % 8 / 4])),
    );
    fixture.write("new.csv", "id;note;v\n007;\"a, b\";1,5\n;;\nNA;=1+1;7\n");
    for model in ["tree", "boost"] {
        fixture.run_ok(&format!("train d.csv --target y --model {model} -o m.json"));
        let output = fixture.run_ok("predict m.json new.csv --keep ID,note --keep v");
        let lines: Vec<&str> = output.lines().collect();
        assert_eq!(lines[..2], ["id,note,v,prediction", "007,\"a, b\",\"1,5\",low"]);
        assert!(lines[2].starts_with(",,,"));
        assert_eq!(lines[3..], ["NA,'=1+1,7,high"]);
    }
    fixture.assert_fails("predict m.json new.csv --keep name", 1, "no column \"name\"");
}

#[test]
fn eval_scores_several_files_together() {
    let fixture = CliFixture::new();
    fixture.run_ok("train penguins.csv --target species -o m.json");
    fixture.write("more.csv", &fixture.read("penguins.csv").replace(',', ";"));
    let [one, both] =
        ["", "more.csv"].map(|more| fixture.run_json(&format!("eval m.json penguins.csv {more}")));
    assert_eq!(both["rows"], 688);
    assert_eq!(both["accuracy"], one["accuracy"]);
}

#[test]
fn split_on_a_counting_column_needs_an_option() {
    let fixture = CliFixture::new();
    fixture.write(
        "d.csv",
        &make_csv("dose,noise,y", 50, |row| format!("{row},{},{}", row % 3, row * row)),
    );
    fixture.assert_fails(
        "train d.csv --target y -o m.json",
        1,
        "if it is a row number, use --drop dose; if it is a measurement, use --numeric dose",
    );
    fixture.run_ok("train d.csv --target y --numeric dose -o m.json");
    fixture.write("d.csv", &make_csv("dose,noise,y", 50, |row| format!("{row},{0},{0}", row % 3)));
    fixture.run_ok("train d.csv --target y -o m.json");
}

#[test]
fn like_keeps_dropped_columns_out_and_rejects_a_mistyped_one() {
    let fixture = CliFixture::new();
    fixture
        .run_ok("train penguins.csv --target species --drop year,island --split holdout -o m.json");
    fixture.write("new.csv", &fixture.read("penguins.csv").replacen("year", "season", 1));
    fixture.run_ok("train new.csv --like m.json --drop season -o n.json");
    assert!(!fixture.read("n.json").contains("\"name\":\"island\""));
    fixture.assert_fails(
        "train new.csv --like m.json --drop seasn -o n.json",
        1,
        "no column \"seasn\"",
    );
    fixture.assert_fails(
        "train new.csv --like m.json --folds 5 -o n.json",
        2,
        "a hold-out is one fold",
    );
}

#[test]
fn like_does_not_replace_a_better_model_by_one_at_the_baseline() {
    let fixture = CliFixture::new();
    fixture.write("good.csv", &make_csv("v,y", 200, |row| format!("{},c{}", row % 2, row % 2)));
    fixture.write("bad.csv", &make_csv("v,y", 200, |row| format!("{},c{}", row % 2, row / 2 % 2)));
    fixture.run_ok("train good.csv --target y -o m.json");
    let before = fixture.read("m.json");
    fixture.assert_fails(
        "train bad.csv --like m.json -o m.json",
        1,
        "scored 100.00% (held-out accuracy), and this one scores",
    );
    assert_eq!(fixture.read("m.json"), before);
    assert!(
        fixture
            .run_ok("train bad.csv --like m.json -o other.json")
            .contains("The earlier model scored 100.00%")
    );
    fixture.run_ok("train bad.csv --like m.json --force -o m.json");
    assert_ne!(fixture.read("m.json"), before);
}

#[test]
fn invalid_reading_option_is_a_usage_error() {
    let fixture = CliFixture::new();
    for option in
        ["--encoding foo", "--delimiter ab", "--delimiter a", "--skip-check foo", "--first-year 30"]
    {
        let value = option.split_once(' ').unwrap().1;
        fixture.assert_fails(
            &format!("train penguins.csv --target species {option} -o m.json"),
            2,
            value,
        );
    }
}

/// The files in `tests/migrated` were written by the release with format 2; never make them again.
#[test]
fn model_of_format_2_still_reads_its_markers_dates_and_columns() {
    let fixture = CliFixture::new();
    for name in ["model.json", "rows.data", "predictions.csv"] {
        std::fs::copy(
            crate::resolve_repository_path("crates/tree_cli/tests/migrated").join(name),
            fixture.path(name),
        )
        .unwrap();
    }
    assert_eq!(fixture.run_ok("predict model.json rows.data"), fixture.read("predictions.csv"));
    let model = tree_model::Model::load(fixture.path("model.json")).unwrap();
    assert_eq!(model.schema().features[0].missing_values, [-200.0]);
    assert_eq!(tree_model::Model::from_json(&model.to_json()).unwrap(), model);
}
