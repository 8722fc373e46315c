//! `treec eval`.

use serde_json::json;

use crate::CliFixture;

#[test]
fn eval_reports_metrics_with_recorded_reader_options() {
    let fixture = CliFixture::new();
    fixture.write("a.csv", "x,y\n1,0\n2,0\n8,1\n9,1\n-200,1\n");
    fixture.write("b.csv", "x,y\n1,0\n9,0\n-200,1\n9,1\n");
    fixture.run_ok(
        "train a.csv --target y --missing -200 --rename-class 0=off,1=on --prune none -o m.json",
    );
    let scores = fixture.run_json("eval m.json b.csv --importance");
    assert_eq!(scores["confusion_matrix"], json!([[1.0, 1.0], [0.0, 2.0]]));
    for (name, value) in [
        ("accuracy", 0.75),
        ("balanced_accuracy", 0.75),
        ("recall", 1.0),
        ("f1", 0.8),
        ("roc_auc", 0.75),
        ("brier", 0.25),
    ] {
        assert_eq!(scores[name], value, "{name}");
    }
    assert_eq!(
        (&scores["classes"][0]["name"], &scores["importance"][0]["impurity"]),
        (&json!("off"), &json!(1.0))
    );
}
