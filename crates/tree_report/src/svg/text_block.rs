//! Wrapped, vertically stacked SVG text.

use html_escape::encode_text;

use crate::text_wrap::{FontWeight, estimate_width, wrap_text};

/// The space below a baseline, as a fraction of the font size.
const DESCENT: f64 = 0.35;

#[derive(Clone, Copy)]
pub(super) struct TextStyle {
    /// The font size in pixels.
    size: f64,
    weight: FontWeight,
    fill: &'static str,
}

impl TextStyle {
    pub const TITLE: Self = Self { size: 17.0, weight: FontWeight::Bold, fill: "#1b2127" };
    pub const PREDICTION: Self = Self { size: 15.0, weight: FontWeight::Bold, fill: "#1b2127" };
    pub const BODY: Self = Self { size: 13.0, weight: FontWeight::Normal, fill: "#1b2127" };
    pub const SMALL: Self = Self { size: 11.0, weight: FontWeight::Normal, fill: "#39424b" };

    fn line_height(self) -> f64 {
        (1.35 * self.size).ceil()
    }
}

struct TextLine {
    text: String,
    style: TextStyle,
}

/// Left-aligned lines of text. All lengths are in pixels.
pub(super) struct TextBlock {
    max_width: f64,
    lines: Vec<TextLine>,
}

impl TextBlock {
    pub fn new(max_width: f64) -> Self {
        Self { max_width, lines: Vec::new() }
    }

    /// Appends `text`, wrapped to the maximum width. An empty `text` adds no line.
    pub fn add_paragraph(&mut self, text: &str, style: TextStyle) {
        let lines = wrap_text(text, self.max_width / style.size, style.weight);
        self.lines.extend(lines.into_iter().map(|text| TextLine { text, style }));
    }

    pub fn width(&self) -> f64 {
        let measure =
            |line: &TextLine| estimate_width(&line.text, line.style.weight) * line.style.size;
        self.lines.iter().map(measure).fold(0.0, f64::max).ceil()
    }

    pub fn height(&self) -> f64 {
        self.lines.iter().map(|line| line.style.line_height()).sum()
    }

    /// Returns one `text` element for each line, with the block's top left corner at the given point.
    pub fn render(&self, left: f64, top: f64) -> String {
        let mut elements = Vec::new();
        let mut bottom = top;
        for TextLine { text, style } in &self.lines {
            let TextStyle { size, weight, fill } = *style;
            bottom += style.line_height();
            let baseline = bottom - DESCENT * size;
            let weight = if weight == FontWeight::Bold { r#" font-weight="bold""# } else { "" };
            let text = encode_text(text);
            elements.push(format!(
                r#"<text x="{left:.0}" y="{baseline:.0}" font-size="{size}" fill="{fill}"{weight}>{text}</text>"#
            ));
        }
        elements.concat()
    }
}
