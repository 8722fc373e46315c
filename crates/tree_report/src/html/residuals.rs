//! The residual charts of a regressor. They show groups of rows, because a scatter plot would disclose
//! the target of every row.

use tree_model::Interval;
use tree_score::Evaluation;

use super::axis::Axis;
use super::chart::{Chart, Point, render_grid};
use super::privacy::{MIN_GROUP_ROWS, find_trimmed_range};
use crate::color::Color;

const MAX_GROUPS: usize = 30;
const MAX_HISTOGRAM_BINS: usize = 30;
const RESIDUAL_AXIS_TITLE: &str = "residual (actual − predicted)";

/// One row, or the mean of a group of rows.
#[derive(Clone, Copy)]
struct Observation {
    prediction: f64,
    residual: f64,
}

impl Observation {
    fn actual_value(&self) -> f64 {
        self.prediction + self.residual
    }
}

/// Rows with similar predictions.
struct Group {
    mean: Observation,
    /// The standard deviation of the residuals.
    standard_deviation: f64,
}

impl Group {
    fn from_rows(rows: &[Observation]) -> Self {
        let compute_mean = |get_term: &dyn Fn(&Observation) -> f64| {
            rows.iter().map(get_term).sum::<f64>() / rows.len() as f64
        };
        let prediction = compute_mean(&|row| row.prediction);
        let residual = compute_mean(&|row| row.residual);
        let variance = compute_mean(&|row| (row.residual - residual).powi(2));
        Self { mean: Observation { prediction, residual }, standard_deviation: variance.sqrt() }
    }

    /// Returns the mean, with `deviations` standard deviations added to its residual.
    fn offset_mean(&self, deviations: f64) -> Observation {
        let residual = self.mean.residual + deviations * self.standard_deviation;
        Observation { residual, ..self.mean }
    }
}

/// What the two charts with the prediction on their x axis show.
struct GroupedScatter {
    groups: Vec<Group>,
    /// The outline of the band of one standard deviation around the groups.
    band: Vec<Observation>,
    individual_rows: Vec<Observation>,
}

impl GroupedScatter {
    fn new(groups: Vec<Group>, individual_rows: Vec<Observation>) -> Self {
        let upper_edge = groups.iter().map(|group| group.offset_mean(1.0));
        let lower_edge = groups.iter().rev().map(|group| group.offset_mean(-1.0));
        let band = upper_edge.chain(lower_edge).collect();
        Self { groups, band, individual_rows }
    }

    /// Returns the observations that the axes must cover.
    fn iter_extremes(&self) -> impl Iterator<Item = &Observation> {
        self.band.iter().chain(&self.individual_rows)
    }

    /// Creates an axis that covers both the predicted and the actual values.
    fn create_target_axis(&self, title: &str) -> Axis {
        let values = self.iter_extremes().flat_map(|row| [row.prediction, row.actual_value()]);
        Axis::linear(title, values)
    }

    fn create_chart(&self, y_axis: Axis, get_y: fn(&Observation) -> f64) -> Chart {
        let to_point = |row: &Observation| Point::new(row.prediction, get_y(row));
        let color = Color::dark_blue();
        let mut chart = Chart::new(self.create_target_axis("predicted value"), y_axis);
        chart.add_polygon(self.band.iter().map(to_point), color.tint(0.5));
        chart.add_dots(self.individual_rows.iter().map(to_point), Color::GRAY, 3.0, 0.6);
        chart.add_dots(self.groups.iter().map(|group| to_point(&group.mean)), color, 6.0, 1.0);
        chart
    }
}

/// Renders the charts. Only the rows at `row_indices` are plotted individually.
pub(super) fn render_residual_charts(evaluation: &Evaluation, row_indices: &[usize]) -> String {
    let mut rows: Vec<Observation> = evaluation
        .labeled_predictions()
        .map(|row| Observation { prediction: row.values[0], residual: row.label - row.values[0] })
        .collect();
    if rows.len() < MIN_GROUP_ROWS {
        return format!("<p>The charts need at least {MIN_GROUP_ROWS} rows.</p>");
    }
    let individual_rows = row_indices.iter().map(|&index| rows[index]).collect();
    rows.sort_by(|left, right| left.prediction.total_cmp(&right.prediction));
    let scatter = GroupedScatter::new(group_by_prediction(&rows), individual_rows);

    let actual_axis = scatter.create_target_axis("actual value");
    let mut actual_chart = scatter.create_chart(actual_axis, Observation::actual_value);
    actual_chart.add_diagonal();

    let residuals = scatter.iter_extremes().map(|row| row.residual).chain([0.0]);
    let residual_axis = Axis::linear(RESIDUAL_AXIS_TITLE, residuals);
    let mut residual_chart = scatter.create_chart(residual_axis, |row| row.residual);
    residual_chart.add_reference_line(Point::new(f64::MIN, 0.0), Point::new(f64::MAX, 0.0));

    render_grid([
        actual_chart.render(
            "Actual vs. predicted",
            "A blue dot is the mean of rows with similar predictions, and the band is one standard \
             deviation. A perfect model lies on the dashed line.",
        ),
        residual_chart.render(
            "Residuals",
            "A slope or a curve shows bias, and a changing band width shows non-constant variance.",
        ),
        create_histogram(&rows)
            .render("Residual distribution", "A narrow distribution centered on 0 is best."),
    ])
}

/// Divides `rows`, which are sorted by prediction, into groups. Equal predictions stay in one group.
fn group_by_prediction(mut rows: &[Observation]) -> Vec<Group> {
    let min_size = (rows.len() / MAX_GROUPS).max(MIN_GROUP_ROWS);
    let mut groups = Vec::new();
    while let Some(last_row) = rows.get(min_size - 1) {
        let mut size = rows.partition_point(|row| row.prediction <= last_row.prediction);
        if size < min_size || rows.len() - size < min_size {
            size = rows.len();
        }
        groups.push(Group::from_rows(&rows[..size]));
        rows = &rows[size..];
    }
    groups
}

fn create_histogram(rows: &[Observation]) -> Chart {
    let mut residuals: Vec<f64> = rows.iter().map(|row| row.residual).collect();
    let Interval { min, max } = find_trimmed_range(&mut residuals, 200);
    let bin_count = (rows.len() / (2 * MIN_GROUP_ROWS)).clamp(1, MAX_HISTOGRAM_BINS);
    let bin_width = (max - min) / bin_count as f64;
    let mut fractions = vec![0.0; bin_count];
    for residual in &residuals {
        let bin = (((residual - min) / bin_width) as usize).min(bin_count - 1);
        fractions[bin] += 1.0 / residuals.len() as f64;
    }
    let mut chart = Chart::new(
        Axis::linear(RESIDUAL_AXIS_TITLE, [min, max]),
        Axis::percent("fraction of rows", fractions.iter().copied().chain([0.0])),
    );
    let mut outline = vec![Point::new(min, 0.0)];
    for (bin, &fraction) in fractions.iter().enumerate() {
        let edges = [bin, bin + 1].map(|edge| min + edge as f64 * bin_width);
        outline.extend(edges.map(|edge| Point::new(edge, fraction)));
    }
    outline.push(Point::new(max, 0.0));
    chart.add_polygon(outline, Color::dark_blue());
    chart
}
