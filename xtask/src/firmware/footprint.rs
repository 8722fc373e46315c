//! The memory use and the symbols of a linked image.

use std::path::Path;

use anyhow::Result;

use super::boards::Board;
use crate::{root, shell};

/// Parts of the names of an allocator and of panic code.
const RUNTIME_SYMBOLS: [&str; 6] = ["alloc", "sbrk", "panic", "unwind", "abort", "assert"];
/// Parts of the names of soft-float routines.
const SOFT_FLOAT_SYMBOLS: [&str; 8] =
    ["aeabi_f", "aeabi_d", "aeabi_c", "2f", "2d", "sf", "df", "__fp_"];

/// Sizes in bytes.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub flash: usize,
    pub ram: usize,
}

fn run_binutil(board: &Board, tool: &str, image: &Path) -> Result<String> {
    shell(root(), &format!("{}{tool} '{}'", board.tool_prefix, image.display()))
}

pub fn measure_footprint(board: &Board, image: &Path) -> Result<Footprint> {
    let report = run_binutil(board, "size", image)?;
    let sizes: Vec<usize> =
        report.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let [text, data, bss, ..] = sizes[..] else { anyhow::bail!("`size` printed {report:?}") };
    Ok(Footprint { flash: text + data, ram: data + bss })
}

/// Returns the symbols of an allocator, of panic code and, unless `allows_soft_float`, of
/// soft-float routines.
pub fn find_forbidden_symbols(
    board: &Board,
    image: &Path,
    allows_soft_float: bool,
) -> Result<Vec<String>> {
    let is_forbidden = |name: &&str| {
        let contains_any = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let is_soft_float = name.starts_with("__")
            && contains_any(&SOFT_FLOAT_SYMBOLS)
            && !name.contains("aeabi_mem");
        contains_any(&RUNTIME_SYMBOLS) || (is_soft_float && !allows_soft_float)
    };
    let symbols = run_binutil(board, "nm --portability", image)?;
    let names = symbols.lines().filter_map(|line| line.split(' ').next());
    Ok(names.filter(is_forbidden).map(Into::into).collect())
}
