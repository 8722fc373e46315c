#[tree_macro::model(model)]
mod unquoted_path {}

#[tree_macro::model("model.json", fast)]
mod unknown_option {}

#[tree_macro::model("model.json", input = i7)]
mod unknown_input {}

#[tree_macro::model("model.json", missing_marker(x = 0.5))]
mod fractional_marker {}

#[tree_macro::model("model.json")]
struct NotAModule;

fn main() {}
