//! Uses a model that `build.rs` compiled.

mod penguins {
    include!(concat!(env!("OUT_DIR"), "/penguins.rs"));
}

fn predict_species() -> penguins::Class {
    penguins::predict(&penguins::Input {
        island: penguins::Island::Dream,
        bill_length_mm: 50.0,
        flipper_length_mm: 195.0,
        ..penguins::Input::MISSING
    })
}

fn main() {
    println!("{}", predict_species().name());
}

#[test]
fn long_bill_on_dream_island_predicts_chinstrap() {
    assert_eq!(predict_species(), penguins::Class::Chinstrap);
}
