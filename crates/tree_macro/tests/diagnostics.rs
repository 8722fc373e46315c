//! Each mistake gives one compile error, at the argument that causes it.
//!
//! After a change to a message, update the snapshots with
//! `TRYBUILD=overwrite cargo test -p tree_macro --test diagnostics -- --ignored`.

use std::fs;
use std::path::Path;

#[test]
#[ignore = "trybuild compiles its own copy of the dependencies; .ci/run includes it"]
fn mistakes_give_one_spanned_error() {
    // trybuild's crate is in `target/tests/trybuild/tree_macro`, so the cases find these files in
    // `../../../tmp`.
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR"));
    fs::copy("../../examples/models/penguins.json", directory.join("penguins.json")).unwrap();
    fs::write(directory.join("truncated.json"), r#"{"format": 1, "targ"#).unwrap();
    fs::write(directory.join("foreign.json"), r#"{"learner": {}}"#).unwrap();
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
