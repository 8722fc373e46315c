//! Renders a tree in Graphviz's DOT language.

use crate::node_label::{MAX_DIAGRAM_NAMES, NodeLabel};
use crate::text_wrap::{FontWeight, wrap_text};
use crate::view::View;

/// The maximum width of a label, in ems.
const MAX_LABEL_WIDTH: f64 = 20.0;

impl View<'_> {
    /// Renders a graph in the DOT language.
    pub fn dot(&self) -> String {
        let mut caption = vec![self.format_title()];
        caption.extend(self.describe_visible_markers(MAX_DIAGRAM_NAMES));
        let caption = quote_label(&caption);
        let mut lines = vec![
            "digraph tree {".to_owned(),
            format!(
                "  graph [rankdir=LR, ordering=out, fontname=Helvetica, labelloc=t, label={caption}];"
            ),
            "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11, \
             margin=\"0.18,0.08\"];"
                .into(),
            "  edge [arrowhead=none, color=\"#8a939c\"];".into(),
        ];
        for node in self.iter_preorder() {
            lines.push(self.format_node_statement(node));
            for child in self.get_children(node).into_iter().flatten() {
                let pen_width = 1.0 + 7.0 * self.get_weight_fraction(child);
                lines.push(format!("  {node} -> {child} [penwidth={pen_width:.1}];"));
            }
        }
        lines.join("\n") + "\n}\n"
    }

    fn format_node_statement(&self, node: usize) -> String {
        let NodeLabel { condition, prediction, statistics, style } =
            self.create_label(node, MAX_DIAGRAM_NAMES);
        let mut paragraphs = vec![condition];
        if self.is_terminal(node) {
            paragraphs.push(format!("→ {prediction}"));
        }
        paragraphs.push(statistics);
        paragraphs.extend(self.describe_hidden_leaves(node));
        format!(
            "  {node} [label={}, color=\"{}\", fillcolor=\"{}\"];",
            quote_label(&paragraphs),
            style.color,
            style.fill_color()
        )
    }
}

/// Wraps and quotes a label. Graphviz interprets backslashes and HTML entities even inside quotes.
fn quote_label(paragraphs: &[String]) -> String {
    let escaped_lines: Vec<String> = paragraphs
        .iter()
        .flat_map(|text| wrap_text(text, MAX_LABEL_WIDTH, FontWeight::Normal))
        .map(|line| line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;"))
        .collect();
    format!("\"{}\"", escaped_lines.join(r"\n"))
}
