//! Compiles the model to `$OUT_DIR/penguins.rs`, and reruns whenever the model file changes.

fn main() -> Result<(), tree_compile::Error> {
    tree_compile::build("../models/penguins.json")?;
    Ok(())
}
