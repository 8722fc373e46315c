#[tree_macro::model("../../../tmp/absent.json")]
mod absent {}

#[tree_macro::model("../../../tmp/truncated.json")]
mod truncated {}

#[tree_macro::model("../../../tmp/foreign.json")]
mod foreign {}

// The use of a missing item must not add a second error.
fn main() {
    absent::predict_row(&[0.0]);
}
