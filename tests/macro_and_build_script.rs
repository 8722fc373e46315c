//! Builds a user's crate with the macro and with a build script, to test what Cargo rebuilds.
//!
//! The macro's options and error messages are tested in `crates/tree_macro/tests`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tree_model::{Feature, Model, Node, Precision, Schema, Target, Tree};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const XGBOOST_MODEL: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/imported/xgboost_binary.json");
const PRINT_PREDICTION: &str = r#"fn main() { print!("{}", m::predict_row(&[0.0])) }"#;

/// A crate outside the workspace. All of them share a target directory, so treec is built once.
struct UserCrate {
    directory: PathBuf,
}

impl UserCrate {
    /// Creates a crate whose manifest has `dependency` in this `section`.
    fn new(name: &str, section: &str, dependency: &str, features: &[&str]) -> Self {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(directory.join("src")).unwrap();
        fs::copy(Path::new(ROOT).join("Cargo.lock"), directory.join("Cargo.lock")).unwrap();
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n[workspace]\n\
             [{section}.{dependency}]\npath = '{ROOT}/crates/{dependency}'\nfeatures = {features:?}"
        );
        fs::write(directory.join("Cargo.toml"), manifest).unwrap();
        Self { directory }
    }

    fn write_file(&self, path: &str, contents: &str) {
        fs::write(self.directory.join(path), contents).unwrap();
    }

    fn run_cargo(&self) -> Output {
        let mut command = Command::new(env!("CARGO"));
        command.args([
            "run",
            "--quiet",
            "--offline",
            "--color=never",
            "--target-dir=../user_target",
        ]);
        command.current_dir(&self.directory).output().unwrap()
    }

    #[track_caller]
    fn assert_prints(&self, expected: &str) {
        let output = self.run_cargo();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
    }

    #[track_caller]
    fn assert_fails_with(&self, expected: &str) {
        let output = self.run_cargo();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && errors.contains(expected), "{errors}");
    }

    /// Saves two constant models in turn, and checks that the program prints the value of each.
    fn assert_rebuilds_on_model_change(&self) {
        for value in [1.5, 2.5] {
            let features = vec![Feature::number("x", Precision::F32)];
            let schema = Schema::new(features, Target::number("y", Precision::F32));
            let model = Model::new(schema, Tree::new(vec![Node::leaf()], vec![value])).unwrap();
            self.write_file("model.json", &model.to_json());
            self.assert_prints(&value.to_string());
        }
    }
}

#[test]
fn macro_rebuilds_on_model_change_and_enforces_flash_budget() {
    let user = UserCrate::new("macro_user", "dependencies", "tree_macro", &[]);
    let write_main = |arguments: &str| {
        let source = format!("#[tree_macro::model({arguments})]\nmod m {{}}\n{PRINT_PREDICTION}");
        user.write_file("src/main.rs", &source);
    };
    write_main(r#""model.json""#);
    user.assert_rebuilds_on_model_change();

    // This message is not a snapshot, because its numbers depend on the code-size model.
    write_main(r#""model.json", flash("2", "cortex-m0")"#);
    user.assert_fails_with("The smallest size possible is");
}

#[test]
fn build_script_rebuilds_on_model_change_and_reports_malformed_model() {
    let user = UserCrate::new("script_user", "build-dependencies", "tree_compile", &[]);
    let script = r#"fn main() -> Result<(), tree_compile::Error> {
        tree_compile::build("model.json").map(drop)
    }"#;
    user.write_file("build.rs", script);
    let module = r#"mod m { include!(concat!(env!("OUT_DIR"), "/model.rs")); }"#;
    user.write_file("src/main.rs", &format!("{module}\n{PRINT_PREDICTION}"));
    user.assert_rebuilds_on_model_change();

    user.write_file("model.json", "[]");
    user.assert_fails_with("Error: model.json: not a treec model");
}

#[test]
#[ignore = "builds the compiler once more; .ci/run includes it"]
fn macro_imports_foreign_model_with_import_feature() {
    let user = UserCrate::new("import_user", "dependencies", "tree_macro", &["import"]);
    let main = r#"fn main() { print!("{}", m::raw_scores_row(&[1.0; m::FEATURES])[0]) }"#;
    let source = format!("#[tree_macro::model({XGBOOST_MODEL:?})]\nmod m {{}}\n{main}");
    user.write_file("src/main.rs", &source);
    let model = tree_import::load(XGBOOST_MODEL).unwrap().model;
    let score = model.predict_raw(&vec![1.0; model.schema().features.len()])[0];
    user.assert_prints(&(score as f32).to_string());
}

#[test]
fn macro_has_no_heavy_dependencies() {
    let arguments =
        ["tree", "--offline", "--package=tree_macro", "--edges=normal,build", "--prefix=none"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let dependencies = String::from_utf8(output.stdout).unwrap();
    assert!(dependencies.contains("tree_compile"));
    for name in
        ["rayon", "ndarray", "clap", "prettyplease", "atomic-write-file", "tree_import", "prost"]
    {
        assert!(!dependencies.contains(name), "the macro depends on {name}");
    }
}
