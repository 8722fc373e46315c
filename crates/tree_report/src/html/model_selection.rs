//! Charts of the candidates from which training selected the model: the cost-complexity pruning path,
//! or the Pareto frontier of a budget search.

use tree_model::{CurvePoint, Metric, Model, ScoreEstimate};

use super::axis::Axis;
use super::chart::{Chart, Point, render_grid};
use super::markup::{escape_name, render_section};
use crate::color::Color;
use crate::format::{is_percentage, metric_title};

/// The validation score of one candidate, at its position on the x axis.
struct ScoredCandidate {
    x: f64,
    estimate: ScoreEstimate,
}

impl ScoredCandidate {
    fn new(x: f64, score: f64, standard_error: f64) -> Self {
        Self { x, estimate: ScoreEstimate::new(score, standard_error) }
    }

    /// Returns the point that is `standard_errors` above the score.
    fn to_point(&self, standard_errors: f64) -> Point {
        Point::new(self.x, self.estimate.score + standard_errors * self.estimate.standard_error)
    }
}

/// Renders the score, leaf count and depth against alpha, if the model stores its pruning path.
pub(super) fn render_pruning_path(model: &Model) -> Option<String> {
    let training = model.training()?;
    let curve = Some(&training.validation.as_ref()?.curve).filter(|curve| curve.len() > 1)?;
    let selected = curve.iter().position(|point| point.leaf_count <= model.leaf_count())?;
    let candidates: Vec<ScoredCandidate> = curve
        .iter()
        .map(|point| ScoredCandidate::new(point.alpha, point.score, point.standard_error))
        .collect();
    let alpha_axis = create_alpha_axis(curve);
    let mut figures = vec![render_score_chart(alpha_axis, training.metric, &candidates, selected)];

    let leaf_counts: Vec<f64> = curve.iter().map(|point| point.leaf_count as f64).collect();
    let leaf_axis = Axis::logarithmic("leaves", leaf_counts.iter().copied());
    let leaf_chart = create_size_chart(curve, leaf_axis, &leaf_counts, selected);
    figures.push(leaf_chart.render("Leaves", "The number of leaves at each alpha."));

    let depths: Option<Vec<f64>> = curve.iter().map(|point| Some(point.depth? as f64)).collect();
    if let Some(depths) = depths {
        // An axis that reaches at least 4 has integer ticks.
        let depth_axis = Axis::linear("depth", depths.iter().copied().chain([0.0, 4.0]));
        let depth_chart = create_size_chart(curve, depth_axis, &depths, selected);
        figures.push(depth_chart.render("Depth", "The number of splits on the longest path."));
    }
    let description = "A tree that is too large overfits its training rows, and one that is too \
                       small underfits. Cost-complexity pruning gives a smaller tree as alpha \
                       increases. The ring marks this model.";
    Some(render_section("Pruning path", description, &render_grid(figures)))
}

/// Renders the score against the code size, if the model is the result of a budget search.
pub(super) fn render_frontier(model: &Model) -> Option<String> {
    let training = model.training()?;
    let frontier = training.frontier.as_ref()?;
    let candidates: Vec<ScoredCandidate> = frontier
        .points
        .iter()
        .map(|point| ScoredCandidate::new(point.bytes as f64, point.score, point.standard_error))
        .collect();
    let sizes = candidates.iter().map(|candidate| candidate.x).chain([0.0]);
    let size_axis = Axis::linear("flash size (bytes)", sizes);
    let figure =
        render_score_chart(size_axis, training.metric, &candidates, frontier.selected_index);
    let description = format!(
        "The best model that the search found at each size, for {}. The ring marks this model.",
        escape_name(&frontier.cpu)
    );
    Some(render_section("Size against score", &description, &render_grid([figure])))
}

fn create_alpha_axis(curve: &[CurvePoint]) -> Axis {
    Axis::logarithmic("alpha (penalty per leaf)", curve.iter().map(|point| point.alpha))
}

/// Plots `sizes`, which has one value for each point of `curve`, against alpha.
fn create_size_chart(curve: &[CurvePoint], y_axis: Axis, sizes: &[f64], selected: usize) -> Chart {
    let get_point = |index: usize| Point::new(curve[index].alpha, sizes[index]);
    let mut chart = Chart::new(create_alpha_axis(curve), y_axis);
    chart.add_line((0..curve.len()).map(get_point), Color::BLUE, "");
    chart.add_selection_ring(get_point(selected));
    chart
}

fn render_score_chart(
    x_axis: Axis,
    metric: Metric,
    candidates: &[ScoredCandidate],
    selected: usize,
) -> String {
    let get_points = |standard_errors: f64| {
        candidates.iter().map(move |candidate| candidate.to_point(standard_errors))
    };
    let band = get_points(1.0).chain(get_points(-1.0).rev());
    let scores = band.clone().map(|point| point.y);
    let y_axis = if is_percentage(metric) {
        Axis::percent(metric_title(metric), scores)
    } else {
        Axis::linear(metric_title(metric), scores)
    };
    let mut chart = Chart::new(x_axis, y_axis);
    chart.add_polygon(band, Color::BLUE.tint(0.5));
    chart.add_line(get_points(0.0), Color::BLUE, "");
    chart.add_dots(get_points(0.0), Color::BLUE, 4.0, 1.0);
    if let Some(candidate) = candidates.get(selected) {
        chart.add_selection_ring(candidate.to_point(0.0));
    }
    chart.render("Validation score", "Measured on held-out rows. The band is one standard error.")
}
