//! Numbers that a feature treats as missing.

use tree_data::{Column, Dataset, Labels};
use tree_model::Model;
use tree_report::{View, explain};

use crate::fixtures::{create_dataset, fit_unpruned, render_every_format};

const MARKER: f64 = -200.0;

fn create_ozone_dataset() -> Dataset {
    let values: Vec<f32> = (0..30_u8).map(f32::from).collect();
    let labels = Labels::classes(values.iter().map(|&value| value >= 10.0));
    create_dataset(Column::f32("ozone", values), labels)
}

/// Creates a stump in which missing values go right, although the marker is below the threshold.
fn create_model() -> Model {
    let model = fit_unpruned(&create_ozone_dataset());
    let mut schema = model.schema().clone();
    schema.features[0].missing_values = vec![MARKER];
    Model::new(schema, model.tree().clone()).unwrap()
}

#[test]
fn marker_is_explained_as_a_missing_value() {
    let model = create_model();
    assert_ne!(model.predict_values(&[MARKER]), model.predict_values(&[MARKER - 1.0]));
    let explanation = explain(&model, &[MARKER]).unwrap();
    assert_eq!(explanation, explain(&model, &[f64::NAN]).unwrap());
    let total = explanation.base[1] + explanation.contributions[0][1];
    assert!((total - model.predict_values(&[MARKER])[1]).abs() < 1e-9);
    let path = View::new(&model, 0).unwrap().path(&[MARKER]).unwrap();
    assert_eq!(path[0].condition, "ozone > 9.5 (or missing)");
    assert_eq!(path[0].value, "missing");
}

#[test]
fn every_format_states_the_markers() {
    for output in render_every_format(&create_model(), &create_ozone_dataset()) {
        // DOT wraps its labels with an escaped line break.
        let output = output.replace(r"\n", " ");
        assert!(output.contains("The value -200 is treated as missing in ozone."), "{output}");
    }
}
