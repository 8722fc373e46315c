//! `treec tune`.

use serde_json::json;

use crate::CliFixture;

const TRAIN: &str = "train penguins.csv --target species";

#[test]
fn tune_saves_selected_candidate() {
    let fixture = CliFixture::new();
    let tuned = fixture.run_json("tune penguins.csv --target species --max-depth 1,3,none --min-samples-leaf 1..3 -o best.json");
    assert_eq!(tuned["candidates"].as_array().unwrap().len(), 9);
    assert_eq!(tuned["best"]["score"], tuned["cv_score"]);
    let options = tuned["best"]["options"].as_object().unwrap().iter();
    let options: String =
        options.flat_map(|(name, value)| [" --", name, " ", value.as_str().unwrap()]).collect();
    fixture.run_ok(&format!("{TRAIN} --prune none{options} -o again.json"));
    assert_eq!(fixture.read_json("again.json")["trees"], fixture.read_json("best.json")["trees"]);

    let sampled = fixture.run_json("tune penguins.csv --target sex --ccp-alpha 1e-4..0.1 --class-weight none,balanced --random 7 --metric f1");
    assert_eq!(
        (sampled["candidates"].as_array().unwrap().len(), &sampled["metric"]),
        (7, &json!("f1"))
    );
    assert!(
        fixture
            .run_ok("tune penguins.csv --target body_mass_g")
            .contains("Evaluated 32 candidates")
    );
    fixture.assert_fails(
        "tune penguins.csv --target sex --max-depth 9..2",
        2,
        "invalid range \"9..2\" for --max-depth",
    );
}
