//! Trains on an `ndarray`, predicts with the model, and compiles it.

use treec::ndarray::{Array2, array};
use treec::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The features are temperature and humidity, and the label is whether a fan should run.
    let x = Array2::from_shape_fn((500, 2), |(row, column)| {
        [row * 7 % 41, row * 37 % 101][column] as f32
    });
    let y = x.map_axis(treec::ndarray::Axis(1), |row| {
        if row[0] > 26.0 && row[1] > 60.0 { "on" } else { "off" }
    });

    let model = Cart::new().fit_classifier(x.view(), &y)?;
    println!("{} leaves", model.tree().leaves());

    let rows = array![[30.0_f32, 80.0], [18.0, f32::NAN]];
    println!("classes: {:?}", model.predict(rows.view())?.class_names()?);
    println!("probabilities of off and on:\n{}", model.predict_proba(rows.view())?);

    let header = Compiler::new().name("fan").generate(&model, Language::C)?;
    println!("{} lines of C", header.lines().count());
    Ok(())
}
