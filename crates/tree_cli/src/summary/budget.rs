//! The result of a search within a flash budget.

use std::path::Path;

use tree_budget::{BudgetOptions, Cpu};
use tree_config::OptionValue;
use tree_model::{Metric, ParetoFrontier, ScoreEstimate};
use tree_report::format::{format_count, format_estimate, format_integer, format_table};

use super::make_row;
use crate::wording::shell_quote;

pub fn format_frontier(frontier: &ParetoFrontier, metric: Metric) -> String {
    let mut rows =
        vec![make_row(["bytes", &format!("held-out {metric}"), "model", "leaves", "comparisons"])];
    for (index, point) in frontier.points.iter().enumerate() {
        let model = match point.tree_count {
            1 => "one tree".into(),
            tree_count => format!("{}, {}", point.kind, format_count(tree_count, "tree", "trees")),
        };
        rows.push(vec![
            format_integer(point.bytes),
            format_estimate(ScoreEstimate::new(point.score, point.standard_error), metric),
            model,
            format_integer(point.leaf_count),
            format_integer(point.comparisons),
            if index == frontier.selected_index { "<- selected" } else { "" }.into(),
        ]);
    }
    format!("The best model at each flash size on {}\n{}", frontier.cpu, format_table(&rows))
}

pub fn format_size_bound(frontier: &ParetoFrontier) -> String {
    format!(
        "It fits {} on {}, in {}, and takes at most {}.",
        format_count(frontier.bytes, "byte", "bytes"),
        frontier.cpu,
        if supports_only_c(frontier) { "C" } else { "C or Rust" },
        format_count(frontier.comparisons, "comparison", "comparisons")
    )
}

fn supports_only_c(frontier: &ParetoFrontier) -> bool {
    matches!(frontier.cpu.parse(), Ok(Cpu::Avr))
}

/// Formats the command that compiles the model at `path`, within its budget if it has one.
pub fn format_compile_command(
    path: &Path,
    budget: Option<(&BudgetOptions, &ParetoFrontier)>,
) -> String {
    let is_c = budget.is_some_and(|(_, frontier)| supports_only_c(frontier));
    let output = path.with_extension(if is_c { "h" } else { "rs" });
    let flags = budget.map_or_default(|(options, frontier)| {
        // With a target score, the size that was found is the budget.
        let flash = options.flash.filter(|_| options.target_score.is_none());
        let flash = flash.map_or_else(|| frontier.bytes.to_string(), |size| size.to_text());
        format!(" --flash {flash} --cpu {}", frontier.cpu)
    });
    let alternative = if is_c { "" } else { "    (or .h for C)" };
    format!(
        "Next: treec compile {} -o {}{flags}{alternative}",
        shell_quote(path),
        shell_quote(output)
    )
}
