//! `treec prune`.

use crate::CliFixture;

#[test]
fn printed_alpha_selects_its_subtree() {
    let fixture = CliFixture::new();
    fixture.run_ok("train penguins.csv --target sex --prune none --split random -o full.json");
    let listing = fixture.run_ok("prune full.json");
    assert!(
        listing.lines().count() > 6 && listing.lines().skip(2).all(|line| line.contains('±')),
        "{listing}"
    );
    for line in listing.lines().skip(2) {
        let fields: Vec<&str> = line.split_whitespace().collect();
        assert_eq!(
            fixture.run_json(&format!("prune full.json --alpha {} -o pruned.json", fields[0]))["leaves"]
                .to_string(),
            fields[1]
        );
    }
    fixture.run_ok("prune full.json --rule 1se -o pruned.json");
    fixture.run_ok("train penguins.csv --target sex --split random -o default.json");
    assert_eq!(
        fixture.read_json("pruned.json")["trees"],
        fixture.read_json("default.json")["trees"]
    );
    assert!(
        fixture.run_json("prune full.json --leaves 5 -o pruned.json")["leaves"].as_u64().unwrap()
            <= 5
    );
    fixture.assert_fails("prune full.json --leaves 5 -o full.json", 1, "is an input");
    fixture.assert_fails("prune full.json --leaves 5", 2, "--output");
    fixture.assert_fails(
        "prune full.json --rule best --risk impurity -o pruned.json",
        2,
        "no cross-validated scores",
    );
}

#[test]
fn train_and_prune_agree_on_validation_file() {
    let fixture = CliFixture::new();
    fixture.write_penguins("fit.csv", |index, _| index % 3 > 0);
    fixture.write_penguins("check.csv", |index, _| index % 3 == 0);
    fixture.run_ok("train fit.csv --target sex --prune none -o full.json");
    let pruned = fixture.run_json("prune full.json --validation check.csv -o a.json");
    assert!(pruned["score"].as_f64() > pruned["score_before"].as_f64());
    let trained = fixture
        .run_json("train fit.csv --target sex --prune validation --validation check.csv -o b.json");
    assert_eq!(
        (&trained["cv_score"], &fixture.read_json("a.json")["trees"]),
        (&pruned["score"], &fixture.read_json("b.json")["trees"])
    );
}
