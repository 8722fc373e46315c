//! One saved model of each kind, with what it predicted when it was saved.
//!
//! Never regenerate these files: they represent those that users have. Add one for each new kind.

use crate::{CliFixture, resolve_repository_path};

#[test]
fn saved_models_match_recorded_predictions() {
    let (fixture, directory) =
        (CliFixture::new(), resolve_repository_path("crates/tree_cli/tests/saved"));
    let files = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let models: Vec<_> = files.filter(|path| path.extension().unwrap() == "json").collect();
    assert!(models.len() >= 12);
    for model in models {
        let expected = std::fs::read_to_string(model.with_extension("csv")).unwrap();
        std::fs::copy(&model, fixture.path("m.json")).unwrap();
        std::fs::copy(directory.join("rows.csv"), fixture.path("rows.csv")).unwrap();
        let option = if expected.lines().next().unwrap().contains(',') { "--proba" } else { "" };
        let predicted = fixture.run_ok(&format!("predict m.json rows.csv {option}"));
        assert!(predicted.lines().eq(expected.lines()), "{}: {predicted}", model.display());
        fixture.run_ok("compile m.json -o m.h");
    }
}
