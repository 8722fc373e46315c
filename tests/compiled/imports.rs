//! Imported models make the predictions that `cargo xtask imports` recorded from their libraries.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tree_data::Reader;
use tree_import::{Error, Importer, RejectedFormat, UnsupportedKind, Warning};
use tree_model::Model;

use crate::batches;
use crate::harness::{Case, LAYOUTS, assert_exact};

const FIXTURE_DIRECTORY: &str = "tests/imported";

/// One row of a recorded CSV file. An output that the library does not have is empty.
#[derive(Clone, Debug, Default)]
struct RecordedRow {
    features: Vec<f64>,
    /// The library's id of the leaf in each tree.
    leaf_ids: Vec<f64>,
    raw_scores: Vec<f64>,
    values: Vec<f64>,
    class: Option<f64>,
    /// For each score, the SHAP value of each feature and then the expected value.
    shap_values: Vec<f64>,
}

fn read_recorded_rows(path: &Path) -> Vec<RecordedRow> {
    let text = std::fs::read_to_string(path).unwrap();
    let header = text.lines().next().unwrap();
    let parse_row = |line: &str| {
        let mut row = RecordedRow::default();
        for (name, field) in header.split(',').zip(line.split(',')) {
            let value = field.parse().unwrap_or(f64::NAN);
            match name.split(' ').next().unwrap() {
                "@leaf" => row.leaf_ids.push(value),
                "@raw" => row.raw_scores.push(value),
                "@value" => row.values.push(value),
                "@class" => row.class = Some(value),
                "@shap" => row.shap_values.push(value),
                _ => row.features.push(value),
            }
        }
        row
    };
    text.lines().skip(1).map(parse_row).collect()
}

/// The output in which a model differs from its library.
#[derive(Debug, PartialEq)]
enum Mismatch {
    Shap,
    Leaf,
    RawScore,
    Value,
    Class,
}

/// Each library numbers leaves in its own way, so the two numberings need only be a bijection.
#[derive(Default)]
struct LeafBijection {
    /// Both keys are a tree index and a leaf.
    index_by_id: HashMap<(usize, usize), usize>,
    id_by_index: HashMap<(usize, usize), usize>,
}

impl LeafBijection {
    /// Records the leaves of `row`, and returns whether they are consistent with earlier rows.
    fn insert_row(&mut self, model: &Model, row: &RecordedRow) -> bool {
        row.leaf_ids.iter().enumerate().all(|(tree, &id)| {
            let id = id as usize;
            let get_value = |feature: usize| row.features[feature];
            let index = model.trees()[tree].find_leaf_with(&model.schema().features, get_value);
            *self.index_by_id.entry((tree, id)).or_insert(index) == index
                && *self.id_by_index.entry((tree, index)).or_insert(id) == id
        })
    }
}

fn has_recorded_shap_values(model: &Model, row: &RecordedRow) -> bool {
    let explanation = tree_report::explain(model, &row.features).unwrap();
    // The libraries explain the raw scores before any division.
    let divisor = model.aggregation().unwrap().divisor;
    let mut actual = Vec::new();
    for score in 0..model.score_count() {
        let terms = explanation.contributions.iter().chain([&explanation.base]);
        actual.extend(terms.map(|term| term[score] * divisor));
    }
    let tolerance = 1e-5 * actual.iter().fold(1e-3, |max: f64, value| value.abs().max(max));
    let is_close = |(actual, expected): (&f64, &f64)| (actual - expected).abs() < tolerance;
    actual.len() == row.shap_values.len() && actual.iter().zip(&row.shap_values).all(is_close)
}

fn compare_row(model: &Model, row: &RecordedRow, leaves: &mut LeafBijection) -> Option<Mismatch> {
    let scores = model.predict_raw(&row.features);
    let values = model.predict_values(&row.features);
    let is_close = |(expected, actual): (&f64, &f64)| {
        expected == actual || (expected - actual).abs() <= 1e-6 * expected.abs().max(1.0)
    };
    // A library takes the most probable class, so it cannot separate scores with equal probability.
    let is_tied = |first: usize, second: usize| {
        row.values.len() > 2
            && row.values[first] == row.values[second]
            && scores[first] != scores[second]
    };
    let is_predicted = |expected: f64| {
        let expected = expected as usize;
        let actual = model.predict_class(&row.features);
        actual.is_some_and(|actual| actual == expected || is_tied(actual, expected))
    };
    if !row.shap_values.is_empty() && !has_recorded_shap_values(model, row) {
        Some(Mismatch::Shap)
    } else if !leaves.insert_row(model, row) {
        Some(Mismatch::Leaf)
    } else if row.raw_scores.iter().zip(&scores).any(|(expected, actual)| expected != actual) {
        Some(Mismatch::RawScore)
    } else if !row.values.iter().rev().zip(values.iter().rev()).all(is_close) {
        // The order is reversed because, of two classes, a library may give only the second.
        Some(Mismatch::Value)
    } else {
        (!row.class.is_none_or(is_predicted)).then_some(Mismatch::Class)
    }
}

fn find_mismatch<'a>(
    model: &Model,
    rows: &'a [RecordedRow],
) -> Option<(Mismatch, &'a RecordedRow)> {
    let mut leaves = LeafBijection::default();
    rows.iter().find_map(|row| Some((compare_row(model, row, &mut leaves)?, row)))
}

fn list_model_files(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let extensions = ["json", "ubj", "txt", "onnx"];
    paths.retain(|path| {
        path.extension().is_some_and(|actual| extensions.iter().any(|known| actual == *known))
    });
    paths.sort();
    paths
}

/// Returns the sampled training rows of the model at `path`, followed by its boundary rows.
fn read_all_rows(path: &Path, model: &Model) -> Vec<RecordedRow> {
    // The training rows have category names, which the reader converts to indices.
    let real_path = path.with_extension("real.csv");
    let table = Reader::new(&real_path).read_features(model.schema()).unwrap().data;
    let mut rows = read_recorded_rows(&real_path);
    assert_eq!(rows.len(), table.row_count(), "{}", path.display());
    assert!(rows[0].class.is_some() || !rows[0].values.is_empty(), "{}", path.display());
    for (index, row) in rows.iter_mut().enumerate() {
        row.features = table.row(index);
    }
    let boundary_rows = read_recorded_rows(&path.with_extension("boundary.csv"));
    assert!(boundary_rows.len() > model.leaf_count() / 2, "{}", path.display());
    [rows, boundary_rows].concat()
}

#[test]
fn recorded_predictions_match_interpreter_batches_and_generated_code() {
    let directory =
        std::env::var_os("TREEC_RECORDED").map_or(FIXTURE_DIRECTORY.into(), PathBuf::from);
    let mut cases = Vec::new();
    let mut failures = Vec::new();
    let mut shap_model_count = 0;
    let mut row_count = 0;
    for (index, path) in list_model_files(&directory).into_iter().enumerate() {
        let model = Importer::new().import(&path).unwrap().model;
        assert_eq!(Model::from_json(&model.to_json()).unwrap(), model, "{}", path.display());
        let recorded = read_all_rows(&path, &model);
        shap_model_count += usize::from(!recorded[0].shap_values.is_empty());
        row_count += recorded.len();
        if let Some((mismatch, row)) = find_mismatch(&model, &recorded) {
            let scores = model.predict_raw(&row.features);
            failures.push(format!(
                "{}: {mismatch:?} in {row:?}; treec has the scores {scores:?}",
                path.display()
            ));
        }
        let rows: Vec<Vec<f64>> = recorded.into_iter().map(|row| row.features).collect();
        batches::assert_exact(&model, &rows);
        cases.push(Case::new(model, rows).with_layout(LAYOUTS[index % 4]));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(cases.len() >= 12 && shap_model_count >= 6);
    cases.chunks(50).for_each(assert_exact);
    println!("{} models match on {row_count} rows", cases.len());
}

#[test]
fn comparison_detects_each_kind_of_mismatch() {
    let path = Path::new("tests/imported/xgboost_binary.json");
    let model = Importer::new().import(path).unwrap().model;
    let rows = read_all_rows(path, &model);
    let compare_perturbed = |index: usize, perturb: fn(&mut RecordedRow)| {
        let mut rows = rows.clone();
        perturb(&mut rows[index]);
        find_mismatch(&model, &rows).unwrap().0
    };
    let last = rows.len() - 1;
    assert_eq!(compare_perturbed(0, |row| row.shap_values[0] += 1e-3), Mismatch::Shap);
    assert_eq!(compare_perturbed(last, |row| row.leaf_ids[0] += 1.0), Mismatch::Leaf);
    assert_eq!(compare_perturbed(last, |row| row.raw_scores[0] += 1e-9), Mismatch::RawScore);
    assert_eq!(compare_perturbed(last, |row| row.values[0] += 2e-6), Mismatch::Value);
    assert_eq!(compare_perturbed(last, |row| row.class = Some(2.0)), Mismatch::Class);
}

#[test]
fn errors_and_warnings_are_typed() {
    let text = std::fs::read_to_string("tests/imported/xgboost_binary.json").unwrap();
    let import = |text: String| Importer::new().import_bytes(text.as_bytes()).unwrap_err();
    let error = import(text.replace("binary:logistic", "reg:unknown"));
    assert!(matches!(error, Error::Unsupported { kind: UnsupportedKind::Objective, .. }));
    let error = import(text.replace(r#""id":1,"#, r#""id":7,"#));
    assert!(matches!(error, Error::Malformed { tree: Some(1), .. }), "{error}");
    assert!(matches!(import("booster[0]".into()), Error::Format(RejectedFormat::XgboostDump)));
    let error = Importer::new().classes(["only"]).import_bytes(text.as_bytes()).unwrap_err();
    assert!(matches!(error, Error::InvalidParameter(error) if error.name == "classes"));

    let warnings = Importer::new().import("tests/imported/xgboost_best.json").unwrap().warnings;
    assert!(matches!(warnings[..], [Warning::EarlyStopping { keeps_all: false, .. }, ..]));
}

#[test]
fn truncated_or_corrupted_file_never_panics() {
    const BYTES: [u8; 8] = [b'0', b'1', b'9', b'-', 0, 1, 0x7f, 0xff];
    let mut rng = Pcg32::new(0, 4);
    let importer = Importer::new();
    let collect_values =
        |model: &Model| model.trees().iter().map(|tree| tree.values.clone()).collect::<Vec<_>>();
    for path in list_model_files(Path::new(FIXTURE_DIRECTORY)) {
        let bytes = std::fs::read(&path).unwrap();
        let expected = collect_values(&importer.import_bytes(&bytes).unwrap().model);
        for _ in 0..150 {
            let offset = rng.next_u32() as usize % bytes.len();
            // A truncated LightGBM file may lose its category names, but never its leaves.
            if let Ok(truncated) = importer.import_bytes(&bytes[..offset]) {
                assert_eq!(collect_values(&truncated.model), expected, "{path:?} at {offset}");
            }
            let mut corrupted = bytes.clone();
            corrupted[offset] = BYTES[rng.next_u32() as usize % BYTES.len()];
            if let Ok(imported) = importer.import_bytes(&corrupted) {
                let schema = imported.model.schema();
                let values = imported.model.predict_values(&vec![f64::NAN; schema.features.len()]);
                assert_eq!(values.len(), schema.target.output_count());
            }
        }
    }
}
