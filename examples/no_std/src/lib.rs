//! A model in a crate that has neither `std` nor an allocator.

#![no_std]

#[tree_macro::model("../models/penguins.json")]
mod penguins {}

pub use penguins::Class;

/// Predicts the species from two measurements, with all other features missing.
pub const fn predict_species(bill_length_mm: f32, flipper_length_mm: f32) -> Class {
    penguins::predict(&penguins::Input {
        bill_length_mm,
        flipper_length_mm,
        ..penguins::Input::MISSING
    })
}

#[test]
fn short_bill_and_short_flippers_predict_adelie() {
    assert_eq!(predict_species(37.0, 185.0), Class::Adelie);
}
