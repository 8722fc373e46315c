//! Renders a tree as a self-contained SVG diagram. All lengths are in pixels.

mod layout;
mod text_block;

use html_escape::encode_text;

use crate::color::Color;
use crate::format::escape_control_chars;
use crate::node_label::{BarSegment, MAX_DIAGRAM_NAMES, NodeStyle};
use crate::notes::MAX_LEGEND_CLASSES;
use crate::view::View;
use layout::{BoxSize, MARGIN, NodeBox, ROW_GAP, TreeLayout};
use text_block::{TextBlock, TextStyle};

const MIN_CONTENT_WIDTH: f64 = 420.0;
const MAX_NODE_TEXT_WIDTH: f64 = 215.0;
const NODE_PADDING: f64 = 9.0;
const BAR_HEIGHT: f64 = 8.0;
/// The thickness of an edge that no training row followed.
const MIN_EDGE_THICKNESS: f64 = 1.5;
/// The additional thickness of an edge that every training row followed.
const EDGE_THICKNESS_RANGE: f64 = 34.0;
const EDGE_COLOR: &str = "#c9d0d6";
const FONT_FAMILY: &str = "Arial, Helvetica, 'Liberation Sans', sans-serif";

/// What the box of a visible node contains.
struct NodeContent {
    node: usize,
    text: TextBlock,
    style: NodeStyle,
}

impl NodeContent {
    fn measure(&self) -> BoxSize {
        BoxSize {
            node: self.node,
            width: self.text.width() + 2.0 * NODE_PADDING,
            height: self.text.height() + BAR_HEIGHT + 2.0 * NODE_PADDING,
        }
    }
}

impl View<'_> {
    /// Renders an SVG diagram that needs no other program or file.
    pub fn svg(&self) -> String {
        let contents: Vec<NodeContent> =
            self.iter_preorder().map(|node| self.create_content(node)).collect();
        let sizes: Vec<BoxSize> = contents.iter().map(NodeContent::measure).collect();
        let mut layout = TreeLayout::new(self, &sizes);
        let content_width = layout.width.max(MIN_CONTENT_WIDTH);
        let (header, tree_top) = self.render_header(content_width);
        layout.position_vertically(self, tree_top);

        let mut edges = Vec::new();
        let mut nodes = Vec::new();
        for content in &contents {
            edges.extend(self.render_edges(content.node, &layout));
            nodes.push(self.render_node(content, layout.boxes[content.node]));
        }
        let footer = self.create_footer(content_width);
        let footer_top = tree_top + layout.height + ROW_GAP;
        let width = content_width + 2.0 * MARGIN;
        let height = (footer_top + footer.height() + MARGIN).ceil();
        let lines = [
            format!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="{FONT_FAMILY}">"#
            ),
            format!("<title>{}</title>", encode_text(&self.format_title())),
            r##"<rect width="100%" height="100%" fill="#fff"/>"##.into(),
            header,
            format!("<g fill=\"{EDGE_COLOR}\">\n{}\n</g>", edges.join("\n")),
            nodes.join("\n"),
            footer.render(MARGIN, footer_top),
            "</svg>\n".into(),
        ];
        lines.join("\n")
    }

    fn create_content(&self, node: usize) -> NodeContent {
        let label = self.create_label(node, MAX_DIAGRAM_NAMES);
        let mut text = TextBlock::new(MAX_NODE_TEXT_WIDTH);
        text.add_paragraph(&label.condition, TextStyle::BODY);
        if self.is_terminal(node) {
            text.add_paragraph(&format!("→ {}", label.prediction), TextStyle::PREDICTION);
        }
        text.add_paragraph(&label.statistics, TextStyle::SMALL);
        if let Some(hidden_leaves) = self.describe_hidden_leaves(node) {
            text.add_paragraph(&hidden_leaves, TextStyle::SMALL);
        }
        NodeContent { node, text, style: label.style }
    }

    fn create_footer(&self, width: f64) -> TextBlock {
        let mut footer = TextBlock::new(width);
        let notes = self.describe_missing_values(MAX_DIAGRAM_NAMES);
        for note in notes.iter().map(String::as_str).chain(self.describe_colors()) {
            footer.add_paragraph(note, TextStyle::SMALL);
        }
        footer
    }

    /// Renders the title and the class legend. Also returns the y coordinate at which the tree starts.
    fn render_header(&self, width: f64) -> (String, f64) {
        let mut title = TextBlock::new(width);
        title.add_paragraph(&self.format_title(), TextStyle::TITLE);
        let mut elements = vec![title.render(MARGIN, MARGIN)];

        let class_names = self.model.schema().target.classes.as_deref();
        let class_names = class_names.filter(|names| names.len() <= MAX_LEGEND_CLASSES);
        let mut offset = 0.0;
        let mut row_top = MARGIN + title.height() + 4.0;
        let mut row_height = 0.0_f64;
        for (class, name) in class_names.unwrap_or_default().iter().enumerate() {
            let mut text = TextBlock::new(width - 20.0);
            text.add_paragraph(&escape_control_chars(name), TextStyle::BODY);
            if offset + 18.0 + text.width() > width {
                offset = 0.0;
                row_top += std::mem::take(&mut row_height);
            }
            elements.push(render_legend_entry(class, &text, MARGIN + offset, row_top));
            offset += text.width() + 30.0;
            row_height = row_height.max(text.height() + 2.0);
        }
        (elements.join("\n"), row_top + row_height + 12.0)
    }

    /// Renders the edges from `node` to its children, as thick as their fraction of the training rows.
    fn render_edges(&self, node: usize, layout: &TreeLayout) -> Vec<String> {
        let Some([left, right]) = self.get_children(node) else { return Vec::new() };
        let get_thickness =
            |node| MIN_EDGE_THICKNESS + EDGE_THICKNESS_RANGE * self.get_weight_fraction(node);
        let parent = layout.boxes[node];
        // The two edges are stacked where they leave the parent.
        let render_child_edge = |child: usize, direction: f64| {
            let thickness = get_thickness(child);
            let offset = (get_thickness(node) + MIN_EDGE_THICKNESS - thickness) * direction / 2.0;
            let start_x = parent.left + parent.width;
            render_edge(start_x, parent.center_y + offset, layout.boxes[child], thickness)
        };
        vec![render_child_edge(left, -1.0), render_child_edge(right, 1.0)]
    }

    fn render_node(&self, content: &NodeContent, bounds: NodeBox) -> String {
        let NodeContent { node, ref text, ref style } = *content;
        let NodeBox { left, width, center_y, height } = bounds;
        let top = center_y - height / 2.0;
        let is_terminal = self.is_terminal(node);
        let fill = style.color.tint(style.intensity * if is_terminal { 1.0 } else { 0.25 });
        let stroke = if is_terminal { style.color } else { Color::GRAY };
        let hides_subtree = self.describe_hidden_leaves(node).is_some();
        let dashes = if hides_subtree { r#" stroke-dasharray="5 3""# } else { "" };

        let inner_left = left + NODE_PADDING;
        let text = text.render(inner_left, top + NODE_PADDING - 3.0);
        let bar_top = top + height - NODE_PADDING - BAR_HEIGHT + 2.0;
        let bar = render_bar(&style.bar, inner_left, bar_top, width - 2.0 * NODE_PADDING);
        format!(
            r#"<g class="node"><rect x="{left}" y="{top:.1}" width="{width}" height="{height}" rx="6" fill="{fill}" stroke="{stroke}"{dashes}/>{text}{bar}</g>"#
        )
    }
}

fn render_legend_entry(class: usize, name: &TextBlock, left: f64, top: f64) -> String {
    let color = Color::from_class(class);
    let swatch_top = top + 3.0;
    let name = name.render(left + 17.0, top);
    format!(
        r#"<rect x="{left}" y="{swatch_top}" width="12" height="12" rx="2" fill="{color}"/>{name}"#
    )
}

/// Renders a horizontal stacked bar on a white track.
fn render_bar(segments: &[BarSegment], left: f64, top: f64, full_width: f64) -> String {
    let mut elements = vec![format!(
        r##"<rect x="{left:.1}" y="{top:.1}" width="{full_width}" height="{BAR_HEIGHT}" fill="#fff" stroke="{EDGE_COLOR}" stroke-width=".5"/>"##
    )];
    let mut x = left;
    for BarSegment { color, fraction } in segments {
        let width = (full_width * fraction).min(left + full_width - x).max(0.0);
        elements.push(format!(
            r##"<rect x="{x:.1}" y="{top:.1}" width="{width:.1}" height="{BAR_HEIGHT}" fill="{color}" stroke="#fff" stroke-width=".5"/>"##
        ));
        x += width;
    }
    elements.concat()
}

/// Renders a band of Bézier curves, whose center line runs from the start to the left side of `child`.
fn render_edge(start_x: f64, start_y: f64, child: NodeBox, thickness: f64) -> String {
    let top = start_y - thickness / 2.0;
    let delta_x = child.left - start_x;
    let control_x = delta_x / 2.0;
    let delta_y = child.center_y - start_y;
    let return_y = -delta_y;
    let upper_curve = format!("c{control_x} 0 {control_x} {delta_y:.1} {delta_x} {delta_y:.1}");
    let lower_curve =
        format!("c-{control_x} 0 -{control_x} {return_y:.1} -{delta_x} {return_y:.1}");
    format!(
        r#"<path d="M{start_x} {top:.1}{upper_curve}v{thickness:.1}{lower_curve}z" stroke="{EDGE_COLOR}"/>"#
    )
}
