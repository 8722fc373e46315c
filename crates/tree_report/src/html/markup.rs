//! HTML building blocks. Every string argument is HTML, unless it is documented as a name.

use crate::color::Color;
use crate::format::escape_control_chars;

/// Escapes a user-supplied `name` for element content or a quoted attribute.
pub(super) fn escape_name(name: &str) -> String {
    html_escape::encode_quoted_attribute(&escape_control_chars(name)).into_owned()
}

pub(super) fn render_section(title: &str, description: &str, body: &str) -> String {
    format!("<section><h2>{title}</h2><p>{description}</p>{body}</section>\n")
}

/// Wraps `items` in a `div` with the CSS class `class`.
pub(super) fn render_container(class: &str, items: impl IntoIterator<Item = String>) -> String {
    format!("<div class=\"{class}\">{}</div>", items.into_iter().collect::<String>())
}

pub(super) fn render_table(
    header: Vec<String>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let body: String = rows.into_iter().map(|cells| render_table_row("td", &cells)).collect();
    let header = render_table_row("th", &header);
    render_container("scrollable", [format!("<table>{header}{body}</table>")])
}

fn render_table_row(cell_tag: &str, cells: &[String]) -> String {
    let cells = cells.join(&format!("</{cell_tag}><{cell_tag}>"));
    format!("<tr><{cell_tag}>{cells}</{cell_tag}></tr>")
}

/// Renders the color and the name of each of `classes`, which index the unescaped `class_names`.
pub(super) fn render_legend(
    class_names: &[String],
    classes: impl IntoIterator<Item = usize>,
) -> String {
    let render_entry = |class: usize| {
        let color = Color::from_class(class);
        let name = escape_name(&class_names[class]);
        format!("<span><i style=\"background:{color}\"></i>{name}</span>")
    };
    render_container("legend", classes.into_iter().map(render_entry))
}
