//! `treec train` with `--like`, and with several files.

use serde_json::json;

use crate::CliFixture;

const TRAIN: &str = "train penguins.csv --target species";

#[test]
fn every_option_trains_is_recorded_and_compiles() {
    let fixture = CliFixture::new();
    for options in [
        "--target species --criterion gain_ratio --max-leaf-nodes 6 --max-features sqrt --smoothing 1 --metric log_loss",
        "--target species --class-weight balanced --min-weight-fraction-leaf 0.02 --weight year --rule best",
        "--target species --cost Chinstrap:Adelie=5 --split group:year --fill median --winsorize 0.05",
        "--target species --cost-matrix 0,1,1;4,0,1;1,1,0 --columns island,sex --min-category-count 60 --split time",
        "--target sex --threshold female=0.3 --calibrate isotonic --monotonic body_mass_g=increasing --split holdout:0.3",
        "--target sex --prune validation --rename-class male=m --categorical year --ordered island=Dream<Biscoe<Torgersen",
        "--target body_mass_g --criterion absolute_error --target-encode island --min-samples-leaf 0.05",
        "--target body_mass_g --criterion poisson --winsorize-target 0.01 --metric r2 --numeric year --no-target-encode sex",
    ] {
        fixture.run_ok(&format!("train penguins.csv {options} -o m.json"));
        let recorded = fixture.read_json("m.json")["training"]["options"].to_string();
        for option in options.split(" --").skip(1) {
            assert!(recorded.contains(&option.replacen(' ', "=", 1)), "{option} in {recorded}");
        }
        fixture.run_ok("compile m.json -o m.h");
        fixture.run_ok("eval m.json penguins.csv --importance");
        assert!(
            fixture
                .run_ok("train penguins.csv --like m.json -o again.json")
                .contains("interface is unchanged")
        );
        assert_eq!(fixture.read("again.json"), fixture.read("m.json"), "{options}");
    }
}

#[test]
fn retraining_preserves_indices_and_reports_interface_changes() {
    let fixture = CliFixture::new();
    fixture.write_penguins("old.csv", |_, line| {
        !line.contains("Biscoe") && !line.starts_with("Adelie,Dream")
    });
    fixture.run_ok("train old.csv --target species --drop year --max-depth 4 -o m.json");
    let old = fixture.read_json("m.json");

    // The new rows have their columns reversed, another spelling and one more column.
    let reverse = |(index, line): (usize, &str)| {
        format!(
            "{},{}\n",
            ["tag", "a"][index.min(1)],
            line.rsplit(',').collect::<Vec<_>>().join(",")
        )
    };
    fixture.write(
        "new.csv",
        &fixture
            .read("penguins.csv")
            .replace("Dream", "DREAM")
            .lines()
            .enumerate()
            .map(reverse)
            .collect::<String>(),
    );
    let changes =
        fixture.run_json("train new.csv --like m.json -o m.json")["interface_changes"].clone();
    let expected = [
        "a row's length is 7, not 6",
        "feature \"island\" gains \"Biscoe\" = 2; its `Missing` moves to 3",
        "feature \"tag\" is new, at index 6",
        "the classes gain \"Gentoo\" = 2",
    ];
    assert_eq!(changes, json!(expected));
    let new = fixture.read_json("m.json");
    assert_eq!(new["features"][0]["categories"], json!(["Dream", "Torgersen", "Biscoe"]));
    assert!((0..6).all(|index| new["features"][index]["name"] == old["features"][index]["name"]));
    assert_eq!(new["training"]["options"], old["training"]["options"]);
    fixture.assert_fails(
        "train penguins.csv --like m.json -o m.json",
        1,
        "there is no column \"tag\"",
    );
    assert_eq!(
        fixture.run_json("train penguins.csv --like m.json --drop tag -o m.json")["interface_changes"]
            [1],
        "feature \"tag\" is removed"
    );
}

#[test]
fn several_files_are_one_table() {
    let fixture = CliFixture::new();
    fixture.write_penguins("first.csv", |index, _| index <= 200);
    fixture.write_penguins("second.csv", |index, _| index > 200);
    let reversed: Vec<String> = fixture
        .read("second.csv")
        .lines()
        .map(|line| line.rsplit(',').collect::<Vec<_>>().join(";"))
        .collect();
    fixture.write("second.csv", &reversed.join("\n"));
    fixture.run_ok(&format!("{TRAIN} -o one.json"));
    fixture.run_ok("train first.csv second.csv --target species -o two.json");
    assert_eq!(fixture.read("one.json"), fixture.read("two.json"));
    fixture.write("second.csv", &reversed.join("\n").replacen("2008;", "late;", 1));
    fixture.assert_fails(
        "train first.csv second.csv --target species -o two.json",
        1,
        "second.csv, line 2: column \"year\"",
    );
}

#[test]
fn earlier_options_persist_unless_overridden() {
    let fixture = CliFixture::new();
    fixture.run_ok("train penguins.csv --target species --drop year --split group:island --max-depth 3 --max-leaf-nodes 4 -o m.json");
    for (options, kept, removed) in [
        ("--cpu avr", "max-leaf-nodes=4", "flash"),
        ("--columns none", "drop=year", "columns="),
        ("--max-comparisons 2 --cpu avr --model tree", "drop=year", "max-depth"),
    ] {
        fixture.run_ok(&format!("train penguins.csv --like m.json {options} -o n.json"));
        assert!(
            fixture.read("n.json").contains(kept) && !fixture.read("n.json").contains(removed),
            "{options}"
        );
    }
    fixture
        .run_ok("train penguins.csv --target species --split group:year --prune none -o full.json");
    fixture.run_ok("prune full.json penguins.csv --flash 400 --cpu cortex-m0 -o n.json");
    assert!(fixture.read("n.json").contains("\"split\":\"group:year\""));
}
