//! Small two-dimensional charts as inline SVG. Every string argument is HTML.

use super::axis::Axis;
use super::markup::render_container;
use crate::color::Color;

const WIDTH: f64 = 360.0;
const HEIGHT: f64 = 250.0;
const PLOT_LEFT: f64 = 66.0;
const PLOT_RIGHT: f64 = 338.0;
const PLOT_TOP: f64 = 10.0;
const PLOT_BOTTOM: f64 = 208.0;
const GRID_COLOR: &str = "#e8ecef";

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }
}

/// A chart to which marks are added in data coordinates. Later marks cover earlier ones.
pub(super) struct Chart {
    x_axis: Axis,
    y_axis: Axis,
    marks: Vec<String>,
}

impl Chart {
    pub fn new(x_axis: Axis, y_axis: Axis) -> Self {
        Self { x_axis, y_axis, marks: Vec::new() }
    }

    pub fn add_line(
        &mut self,
        points: impl IntoIterator<Item = Point>,
        color: Color,
        tooltip: &str,
    ) {
        let points = self.format_points(points);
        self.marks.push(format!(
            r#"<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2"><title>{tooltip}</title></polyline>"#
        ));
    }

    /// Adds a dashed line. Its ends are clamped to the axes.
    pub fn add_reference_line(&mut self, start: Point, end: Point) {
        let points = self.format_points([start, end]);
        self.marks.push(format!(
            r##"<polyline points="{points}" stroke="#5c6670" stroke-dasharray="4 4"/>"##
        ));
    }

    /// Adds a dashed line from the bottom left corner to the top right corner.
    pub fn add_diagonal(&mut self) {
        self.add_reference_line(Point::new(f64::MIN, f64::MIN), Point::new(f64::MAX, f64::MAX));
    }

    pub fn add_polygon(&mut self, vertices: impl IntoIterator<Item = Point>, color: Color) {
        let points = self.format_points(vertices);
        self.marks.push(format!(r#"<polygon points="{points}" fill="{color}"/>"#));
    }

    pub fn add_dots(
        &mut self,
        points: impl IntoIterator<Item = Point>,
        color: Color,
        diameter: f64,
        opacity: f64,
    ) {
        // A zero-length path with round caps is the shortest markup for a dot.
        let render_dot = |Point { x, y }| format!(r#"<path d="M{x} {y}h0"/>"#);
        let dots: String =
            points.into_iter().map(|point| render_dot(self.project(point))).collect();
        self.marks.push(format!(
            r#"<g stroke="{color}" stroke-width="{diameter}" stroke-opacity="{opacity}" stroke-linecap="round">{dots}</g>"#
        ));
    }

    /// Adds the ring that marks the selected model.
    pub fn add_selection_ring(&mut self, point: Point) {
        let Point { x, y } = self.project(point);
        self.marks.push(format!(
            r##"<circle class="selected" cx="{x}" cy="{y}" r="6" fill="none" stroke="#d55e00" stroke-width="3"/>"##
        ));
    }

    /// Renders a `figure` element.
    pub fn render(&self, title: &str, caption: &str) -> String {
        let x_ticks = self.x_axis.ticks.iter().map(|&tick| self.render_x_tick(tick));
        let y_ticks = self.y_axis.ticks.iter().map(|&tick| self.render_y_tick(tick));
        let ticks: String = x_ticks.chain(y_ticks).collect();
        let marks = self.marks.concat();
        let x_title = format!(
            r#"<text x="{}" y="{}" text-anchor="middle">{}</text>"#,
            PLOT_LEFT.midpoint(PLOT_RIGHT),
            HEIGHT - 8.0,
            self.x_axis.title
        );
        let y_title = format!(
            r#"<text transform="translate(11 {}) rotate(-90)" text-anchor="middle">{}</text>"#,
            PLOT_TOP.midpoint(PLOT_BOTTOM),
            self.y_axis.title
        );
        let svg = format!(
            r##"<svg viewBox="0 0 {WIDTH} {HEIGHT}" fill="#39424b" role="img" aria-label="{title}">{ticks}{marks}{x_title}{y_title}</svg>"##
        );
        format!("<figure><figcaption><b>{title}</b>{caption}</figcaption>{svg}</figure>")
    }

    fn render_x_tick(&self, tick: f64) -> String {
        let x = self.x_axis.project(tick, PLOT_LEFT, PLOT_RIGHT);
        let label = self.x_axis.format_tick(tick);
        let label_y = PLOT_BOTTOM + 16.0;
        format!(
            r#"<path d="M{x} {PLOT_TOP}V{PLOT_BOTTOM}" stroke="{GRID_COLOR}"/><text x="{x}" y="{label_y}" text-anchor="middle">{label}</text>"#
        )
    }

    fn render_y_tick(&self, tick: f64) -> String {
        let y = self.y_axis.project(tick, PLOT_BOTTOM, PLOT_TOP);
        let label = self.y_axis.format_tick(tick);
        let label_x = PLOT_LEFT - 6.0;
        let label_y = y + 4.0;
        format!(
            r#"<path d="M{PLOT_LEFT} {y}H{PLOT_RIGHT}" stroke="{GRID_COLOR}"/><text x="{label_x}" y="{label_y}" text-anchor="end">{label}</text>"#
        )
    }

    /// Converts data coordinates to SVG coordinates.
    fn project(&self, point: Point) -> Point {
        Point {
            x: self.x_axis.project(point.x, PLOT_LEFT, PLOT_RIGHT),
            y: self.y_axis.project(point.y, PLOT_BOTTOM, PLOT_TOP),
        }
    }

    /// Formats a `points` attribute, without the points that are within a pixel of the previous one.
    fn format_points(&self, points: impl IntoIterator<Item = Point>) -> String {
        let mut points: Vec<Point> = points.into_iter().map(|point| self.project(point)).collect();
        points.dedup_by(|next, last| (next.x - last.x).abs() + (next.y - last.y).abs() < 1.0);
        points.iter().map(|Point { x, y }| format!("{x},{y}")).collect::<Vec<_>>().join(" ")
    }
}

/// Arranges rendered charts in a responsive grid.
pub(super) fn render_grid(figures: impl IntoIterator<Item = String>) -> String {
    render_container("charts", figures)
}
