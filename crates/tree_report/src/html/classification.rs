//! The confusion matrix, and the ROC, precision-recall and calibration curves of a classifier.

use tree_model::{DecisionRule, Metric};
use tree_score::{ClassScores, Evaluation, RocPoint};

use super::axis::Axis;
use super::chart::{Chart, Point, render_grid};
use super::markup::{escape_name, render_container, render_legend, render_table};
use crate::color::Color;
use crate::format::{format_percent, format_weight};

/// If there are more classes than this, only the most frequent are shown.
const MAX_SHOWN_CLASSES: usize = 40;
/// With more classes or longer names than these limits, the matrix columns are numbered.
const MAX_NAMED_COLUMNS: usize = 6;
const MAX_COLUMN_NAME_BYTES: usize = 16;
/// A matrix with more classes than this uses a smaller font.
const MAX_FULL_SIZE_CLASSES: usize = 12;
const CALIBRATION_BINS: usize = 10;

pub(super) fn render_classification(evaluation: &Evaluation, class_names: &[String]) -> String {
    let matrix = ConfusionMatrix::new(evaluation, class_names);
    // A binary classifier has curves only for its positive class.
    let plotted_classes = match evaluation.target.decision {
        DecisionRule::Threshold { class, .. } => vec![class],
        _ if class_names.len() == 2 => vec![1],
        _ => matrix.classes.clone(),
    };
    let mut roc = Chart::new(
        Axis::unit_interval("false positive rate"),
        Axis::unit_interval("true positive rate"),
    );
    roc.add_diagonal();
    let mut precision_recall =
        Chart::new(Axis::unit_interval("recall"), Axis::unit_interval("precision"));
    for &class in &plotted_classes {
        let curve = evaluation.roc_curve(class);
        let Some(&totals) = curve.last().filter(|totals| totals.true_positives > 0.0) else {
            continue;
        };
        let color = Color::from_class(class);
        let name = escape_name(&class_names[class]);
        roc.add_line(compute_roc_points(&curve, totals), color, &name);
        precision_recall.add_line(compute_precision_recall_steps(&curve, totals), color, &name);
    }

    let mut roc_caption = "A curve closer to the top left is better.".to_owned();
    if class_names.len() <= MAX_SHOWN_CLASSES
        && let auc = evaluation.score(Metric::RocAuc)
        && auc.is_finite()
    {
        roc_caption = format!("{roc_caption} The AUC is {auc:.3}; a random classifier scores 0.5.");
    }
    let positive_class = if let [class] = plotted_classes[..] { Some(class) } else { None };
    let figures = [
        roc.render("ROC curve", &roc_caption),
        precision_recall
            .render("Precision-recall curve", "A curve closer to the top right is better."),
        render_calibration(evaluation, positive_class),
    ];
    matrix.render() + &render_legend(class_names, plotted_classes) + &render_grid(figures)
}

fn compute_roc_points(curve: &[RocPoint], totals: RocPoint) -> impl Iterator<Item = Point> {
    let rates = curve.iter().map(move |counts| Point {
        x: counts.false_positives / totals.false_positives,
        y: counts.true_positives / totals.true_positives,
    });
    [Point::new(0.0, 0.0)].into_iter().chain(rates)
}

/// Returns a step function, because precision does not interpolate linearly between thresholds.
fn compute_precision_recall_steps(curve: &[RocPoint], totals: RocPoint) -> Vec<Point> {
    let mut points = Vec::with_capacity(2 * curve.len());
    let mut previous_recall = 0.0;
    for counts in curve {
        let recall = counts.true_positives / totals.true_positives;
        let precision = counts.true_positives / (counts.false_positives + counts.true_positives);
        points.extend([Point::new(previous_recall, precision), Point::new(recall, precision)]);
        previous_recall = recall;
    }
    points
}

/// The confusion matrix of the most frequent classes.
struct ConfusionMatrix<'a> {
    class_names: &'a [String],
    /// The scores of every class of the model.
    class_scores: Vec<ClassScores>,
    /// The classes that have a row and a column, in ascending order.
    classes: Vec<usize>,
    /// The total weights, indexed by the positions of the true and the predicted class in `classes`.
    weights: Vec<Vec<f64>>,
    has_named_columns: bool,
}

impl<'a> ConfusionMatrix<'a> {
    fn new(evaluation: &Evaluation, class_names: &'a [String]) -> Self {
        let class_scores = evaluation.class_scores();
        let get_support = |class: usize| class_scores[class].support;
        let mut classes: Vec<usize> = (0..class_names.len()).collect();
        classes.sort_by(|&left, &right| get_support(right).total_cmp(&get_support(left)));
        classes.truncate(MAX_SHOWN_CLASSES);
        classes.sort_unstable();

        // The full matrix is not computed, because it is quadratic in the number of classes.
        let mut weights = vec![vec![0.0; classes.len()]; classes.len()];
        for prediction in evaluation.labeled_predictions() {
            if let Ok(row) = classes.binary_search(&(prediction.label as usize))
                && let Ok(column) = classes.binary_search(&prediction.class)
            {
                weights[row][column] += prediction.weight;
            }
        }
        let has_named_columns = classes.len() <= MAX_NAMED_COLUMNS
            && classes.iter().all(|&class| class_names[class].len() <= MAX_COLUMN_NAME_BYTES);
        Self { class_names, class_scores, classes, weights, has_named_columns }
    }

    fn render(&self) -> String {
        let size = self.classes.len();
        let mut header = vec!["true ↓ &nbsp; predicted →".to_owned()];
        header.extend((0..size).map(|column| self.render_column_label(column)));
        header.extend(["recall".into(), "precision".into()]);
        let table = render_table(header, (0..size).map(|row| self.render_row(row)));

        let truncation_note = if size < self.class_names.len() {
            format!(" Only the {size} most frequent classes are shown.")
        } else {
            String::new()
        };
        let css_class = if size > MAX_FULL_SIZE_CLASSES { "matrix compact" } else { "matrix" };
        format!(
            "<p><b>Confusion matrix.</b> Each row counts the samples of one true class by their \
             predicted class. Blue cells are correct, and orange cells are errors. Recall is the \
             fraction of a class's samples that are predicted correctly, and precision is the \
             fraction of the predictions of a class that are correct.{truncation_note}</p>{}",
            render_container(css_class, [table])
        )
    }

    fn render_column_label(&self, column: usize) -> String {
        let name = escape_name(&self.class_names[self.classes[column]]);
        if self.has_named_columns {
            name
        } else {
            format!("<span title=\"{name}\">{}</span>", column + 1)
        }
    }

    fn render_row(&self, row: usize) -> Vec<String> {
        let class = self.classes[row];
        let scores = self.class_scores[class];
        let name = escape_name(&self.class_names[class]);
        let label = if self.has_named_columns { name } else { format!("{}. {name}", row + 1) };
        let mut cells = vec![label];
        for (column, &weight) in self.weights[row].iter().enumerate() {
            let color = if column == row { Color::BLUE } else { Color::ORANGE };
            cells.push(render_matrix_cell(weight, color.tint((weight / scores.support).sqrt())));
        }
        cells.extend([scores.recall, scores.precision].map(format_percent));
        cells
    }
}

fn render_matrix_cell(weight: f64, background: Color) -> String {
    if weight > 0.0 {
        format!("<div style=\"background:{background}\">{}</div>", format_weight(weight))
    } else {
        "·".into()
    }
}

/// The weighted sums over the rows in one range of predicted probability.
#[derive(Clone, Copy, Default)]
struct CalibrationBin {
    weight: f64,
    probability_sum: f64,
    positive_weight: f64,
}

impl CalibrationBin {
    fn to_point(self) -> Point {
        Point::new(self.probability_sum / self.weight, self.positive_weight / self.weight)
    }
}

/// Renders the reliability diagram of `positive_class` or, for `None`, of each row's predicted class.
fn render_calibration(evaluation: &Evaluation, positive_class: Option<usize>) -> String {
    let mut bins = vec![CalibrationBin::default(); CALIBRATION_BINS];
    for row in evaluation.labeled_predictions() {
        let class = positive_class.unwrap_or(row.class);
        let probability = row.values[class];
        let index = ((probability * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1);
        bins[index].weight += row.weight;
        bins[index].probability_sum += row.weight * probability;
        bins[index].positive_weight += row.weight * f64::from(row.label as usize == class);
    }
    bins.retain(|bin| bin.weight > 0.0);
    let total_weight: f64 = bins.iter().map(|bin| bin.weight).sum();

    let mut chart = Chart::new(
        Axis::unit_interval("mean predicted probability"),
        Axis::unit_interval("observed frequency"),
    );
    let color = Color::dark_blue();
    chart.add_diagonal();
    chart.add_line(bins.iter().map(|bin| bin.to_point()), color.tint(1.0), "");
    for bin in bins {
        let diameter = (4.0 + 12.0 * (bin.weight / total_weight).sqrt()).round();
        chart.add_dots([bin.to_point()], color, diameter, 1.0);
    }
    chart.render(
        "Calibration",
        "A perfectly calibrated model lies on the dashed line. A larger dot has more rows.",
    )
}
