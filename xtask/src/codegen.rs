//! Keeps the checked-in generated code and tree diagram in sync with their models.

use anyhow::{Result, bail, ensure};
use tree_compile::{Compiler, Error, Layout};
use tree_model::Model;
use tree_report::View;

use crate::root;

/// Regenerates the files. With `check`, writes nothing and returns an error if one is out of date.
pub fn sync_generated_files(check: bool) -> Result<()> {
    sync_example_code(check)?;
    sync_readme_diagram(check)
}

fn sync_example_code(check: bool) -> Result<()> {
    let arduino_compiler = Compiler::new().layout(Layout::Table).self_test(true);
    for (compiler, model, output) in [
        (Compiler::new(), "models/penguins.json", "checked_in/penguins.rs"),
        (Compiler::new(), "models/penguins.json", "checked_in/penguins.h"),
        (arduino_compiler, "models/penguins_i16.json", "firmware/arduino/penguins/penguins.h"),
    ] {
        let model = root().join("examples").join(model);
        let output = root().join("examples").join(output);
        match if check { compiler.check(&model, output) } else { compiler.write(&model, output) } {
            Err(stale @ Error::Stale(_)) => bail!("{stale}; run `cargo xtask codegen`"),
            result => result?,
        }
    }
    Ok(())
}

fn sync_readme_diagram(check: bool) -> Result<()> {
    let model = Model::load(root().join("examples/models/penguins.json"))?;
    let svg = View::new(&model, 0)?.svg();
    let svg_path = root().join("docs/penguins.svg");
    if !check {
        return Ok(tree_model::write_file(&svg_path, svg.as_bytes())?);
    }
    ensure!(
        std::fs::read_to_string(svg_path)?.lines().eq(svg.lines()),
        "docs/penguins.svg is out of date; run `cargo xtask codegen`"
    );
    Ok(())
}

#[test]
fn generated_files_are_up_to_date() -> Result<()> {
    sync_generated_files(true)
}
