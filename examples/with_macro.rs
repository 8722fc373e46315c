//! Embeds a model in the program with the attribute macro.

#[tree_macro::model("examples/models/penguins.json")]
mod penguins {}

const INPUT: penguins::Input = penguins::Input {
    island: penguins::Island::Biscoe,
    bill_length_mm: 47.5,
    bill_depth_mm: 15.0,
    flipper_length_mm: 218.0,
    body_mass_g: 4950.0,
    sex: penguins::Sex::Missing,
};

/// `predict` is a `const fn`, so this prediction is computed at compile time.
const SPECIES: penguins::Class = penguins::predict(&INPUT);

fn main() {
    println!("{}", SPECIES.name());
    for (class, probability) in penguins::Class::ALL.iter().zip(penguins::probabilities(&INPUT)) {
        println!("  {:<10} {probability:.3}", class.name());
    }

    let mut row = [penguins::MISSING; penguins::FEATURES];
    row[penguins::feature::FLIPPER_LENGTH_MM] = 185.0;
    println!("From flipper length alone: {}", penguins::predict_row(&row).name());
}
