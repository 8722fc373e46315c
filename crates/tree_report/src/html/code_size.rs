//! The table of the estimated flash size of the generated code, for each CPU and layout.

use rayon::prelude::*;
use tree_compile::{Compiler, Cost, Cpu, Language, Layout};
use tree_model::Model;

use super::markup::{render_section, render_table};
use crate::format::{format_count, format_integer};

const TITLE: &str = "Firmware size";
/// A model with more nodes than this fits no microcontroller, and would take long to compile.
const MAX_NODES: usize = 100_000;

/// Renders the section, unless the model cannot be compiled.
pub(super) fn render_code_size(model: &Model) -> Option<String> {
    if model.node_count() > MAX_NODES {
        let description = format!(
            "With {}, the model is too large for a microcontroller. It can be compressed to a flash budget.",
            format_count(model.node_count(), "node", "nodes")
        );
        return Some(render_section(TITLE, &description, ""));
    }
    let costs: Vec<Cost> = Layout::FOR_MCU
        .par_iter()
        .map(|&layout| Compiler::new().cost(model, layout).ok()?)
        .collect::<Option<_>>()?;
    let render_row = |&cpu: &Cpu| {
        let sizes = costs.iter().map(|cost| format_flash_sizes(cost, cpu));
        [cpu.name().to_owned()].into_iter().chain(sizes).collect()
    };
    let header = ["CPU"].into_iter().chain(Layout::FOR_MCU.map(Layout::name)).map(str::to_owned);
    let description = format!(
        "A prediction takes at most {}, and uses no heap. The table gives the estimated bytes of flash in C / in Rust, from the fastest layout to the slowest.",
        format_count(costs[0].worst_case_comparisons, "comparison", "comparisons")
    );
    let table = render_table(header.collect(), Cpu::ALL.iter().map(render_row));
    Some(render_section(TITLE, &description, &table))
}

/// Formats the size in each language that supports `cpu`.
fn format_flash_sizes(cost: &Cost, cpu: Cpu) -> String {
    let languages = [Language::C, Language::Rust].into_iter();
    let sizes = languages.filter_map(|language| cost.flash(cpu, language));
    sizes.map(format_integer).collect::<Vec<_>>().join(" / ")
}
