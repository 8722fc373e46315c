//! The Rust code in the manual. `cargo xtask install` builds the README's code and the `xtask` example.

#[path = "../xtask/src/doc_blocks.rs"]
mod doc_blocks;

use std::error::Error;
use std::path::Path;

use ndarray::{Array1, Array2};
use treec::prelude::*;

#[tree_macro::model("examples/models/penguins.json", layout = table)]
mod penguins {}

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn run_training_examples(x: &Array2<f32>, y: Array1<bool>) -> Result<()> {
    let model = tree_train::Cart::new().max_depth(8).fit_classifier(x.view(), &y)?;
    let data = tree_data::Reader::new("penguins.csv").dataset("species", None)?.data;
    tree_train::Cart::new().fit(&data)?.save("penguins.json")?;

    let mut probabilities = Array2::<f32>::zeros((90, 2));
    let predictor = tree_score::Predictor::new(&model);
    predictor.values_into(x.view(), probabilities.view_mut())?;
    assert_eq!(probabilities.column(1).mapv(|probability| probability > 0.5), y);

    let model = tree_train::Cart::boost().trees(200).learning_rate(0.05).fit(&data)?;
    assert_eq!(model.trees().len(), 200 * penguins::CLASSES);
    Ok(())
}

fn run_library_examples(x: &Array2<f32>, y: Array1<bool>) -> Result<()> {
    let data = Reader::new("penguins.csv").dataset("species", None)?.data;
    let split = train_test_split(&data, 0.25, 0)?;
    let model = Cart::forest().fit(&split.train)?;
    let f1 = model.score(&split.test, Metric::F1)?;
    let names = model.predict(split.test.features())?.class_names()?;
    assert!(f1 > 0.9);
    assert_eq!(names[0], "Adelie");

    let model = Cart::new().max_depth(4).fit_classifier(x.view(), &y)?;
    let accuracy = model.predict(x.view())?.score(&y, Metric::Accuracy)?;
    let probabilities = model.predict_proba(x.view())?;
    let class = model.predict(&[45.0, 0.0])?.class_name();
    assert_eq!(accuracy, 1.0);
    assert_eq!(probabilities.dim(), (90, 2));
    assert_eq!(class, Some("true"));

    let options = FitOptions::new().validation(&split.test).on_round(|round| {
        println!("{} {} {:?}", round.index, round.training_loss, round.validation_loss);
        std::ops::ControlFlow::Continue(())
    });
    let model = Cart::boost().fit_with(&split.train, options)?;
    assert!(model.score(&split.test, Metric::Accuracy)? > 0.9);
    Ok(())
}

/// One test runs all examples, because they need the process's working directory.
#[test]
fn manual_examples_run() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let data_path = Path::new(ROOT).join("examples/data/penguins.csv");
    std::fs::copy(data_path, directory.path().join("penguins.csv"))?;
    std::env::set_current_dir(&directory)?;
    let x = Array2::from_shape_fn((90, 2), |(row, column)| (row * (7 + column) % 90) as f32);
    let y = x.column(0).mapv(|x| x > 30.0);
    run_training_examples(&x, y.clone())?;
    run_library_examples(&x, y)?;
    Ok(std::env::set_current_dir(ROOT)?)
}

#[test]
fn every_rust_line_in_manual_is_in_tested_program() -> Result<()> {
    let root = Path::new(ROOT);
    let mut tested_source = String::new();
    for file in [
        "tests/doc_examples.rs",
        "examples/build_script/build.rs",
        "examples/build_script/src/main.rs",
    ] {
        let text = std::fs::read_to_string(root.join(file))?;
        tested_source += &text.replace("\"examples/", "\"").replace("\"../", "\"");
    }
    let mut line_count = 0;
    for page in root.join("docs").read_dir()? {
        let page = page?.path();
        let blocks = doc_blocks::read_code_blocks(&page, &["rust"])?;
        for block in blocks.iter().filter(|block| !block.contains("xtask")) {
            for line in block.lines().filter_map(|line| line.split(" // ").next()) {
                assert!(tested_source.contains(line), "{}: {line}", page.display());
                line_count += 1;
            }
        }
    }
    assert!(line_count > 10);
    Ok(())
}
