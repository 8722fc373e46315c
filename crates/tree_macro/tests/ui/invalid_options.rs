#[tree_macro::model("../../../tmp/penguins.json", scale(body_mass_g = 2))]
mod scale_without_input {}

#[tree_macro::model("../../../tmp/penguins.json", input = i16)]
mod input_without_scale {}

fn main() {}
