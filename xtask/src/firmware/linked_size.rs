//! Measures the linked size of generated code, with a cache in `target` that is keyed by the
//! source.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use anyhow::Result;
use tree_compile::Compiler;
use tree_model::Model;

use super::boards::Target;
use super::build::{Build, Interface};
use crate::{root, shell};

/// The header's own error for f64, and a bug of avr-gcc 5.4 in the length of a jump.
const EXPECTED_AVR_ERRORS: [&str; 2] = ["needs a 64-bit double", "R_AVR_7_PCREL"];
/// The cache entry of code that fails with one of those.
const UNSUPPORTED: &str = "unsupported";

static TOOL_VERSIONS: LazyLock<String> = LazyLock::new(|| {
    let command = "rustc -V; for tool in arm-none-eabi riscv64-unknown-elf avr; do $tool-gcc --version; done; echo $CROSS_RUSTFLAGS";
    shell(root(), command).unwrap_or_default()
});

/// Returns the flash of `predict` if `takes_input`, and otherwise of `predict_row`. The result is
/// `None` if the model does not build for an AVR.
pub fn measure_linked_size(
    target: Target,
    compiler: &Compiler,
    model: &Model,
    takes_input: bool,
) -> Result<Option<usize>> {
    let code = compiler.clone().name("m").generate(model, target.language)?;
    measure_source(
        target,
        &code,
        Interface { takes_input, ..Interface::from_model(model, compiler)? },
    )
}

/// As [`measure_linked_size`], for `code` that was generated with the name `m`.
pub fn measure_source(target: Target, code: &str, interface: Interface) -> Result<Option<usize>> {
    let mut hasher = DefaultHasher::new();
    (target.board.flags, interface.takes_input, &*TOOL_VERSIONS).hash(&mut hasher);
    // A change to a comment keeps the entry.
    let is_comment = |line: &&str| ["//", "/*", "* "].iter().any(|start| line.starts_with(start));
    for line in code.lines().map(str::trim_start).filter(|line| !is_comment(line)) {
        line.hash(&mut hasher);
    }
    let cache_directory = root().join("target/firmware/sizes");
    let entry_path = cache_directory.join(format!("{:x}", hasher.finish()));
    match fs::read_to_string(&entry_path).as_deref() {
        Ok(UNSUPPORTED) => return Ok(None),
        Ok(entry) if let Ok(size) = entry.parse() => return Ok(Some(size)),
        _ => {}
    }
    let size = match Build::new(target, code, interface).and_then(|build| build.measure_predict()) {
        Ok(footprint) => Some(footprint.flash),
        Err(error) if EXPECTED_AVR_ERRORS.iter().any(|text| error.to_string().contains(text)) => {
            None
        }
        Err(error) => return Err(error),
    };
    fs::create_dir_all(cache_directory)?;
    fs::write(entry_path, size.map_or(UNSUPPORTED.into(), |size| size.to_string()))?;
    Ok(size)
}
