//! The text and colors of a node, which all output formats share.

use tree_model::{Interval, Task};

use crate::color::Color;
use crate::format::{escape_control_chars, format_count, format_percent, format_rounded};
use crate::view::View;

/// The limit on the category or feature names that a diagram lists in one label.
pub(crate) const MAX_DIAGRAM_NAMES: usize = 40;
/// The limit on the classes that one node lists.
const MAX_LISTED_CLASSES: usize = 3;

/// Everything that is shown for one node.
pub(crate) struct NodeLabel {
    /// The condition of the branch that leads to the node.
    pub condition: String,
    pub prediction: String,
    /// The training rows that reached the node, and their class distribution.
    pub statistics: String,
    pub style: NodeStyle,
}

/// The graphical encoding of a node's values.
pub(crate) struct NodeStyle {
    pub color: Color,
    /// The purity of the node or the relative size of its value, from 0 to 1.
    pub intensity: f64,
    /// A stacked bar of the class distribution, or one segment for the value.
    pub bar: Vec<BarSegment>,
}

pub(crate) struct BarSegment {
    pub color: Color,
    /// The fraction of the bar's full width.
    pub fraction: f64,
}

/// A probability or a score increment, and its class. The class is 0 for regression.
#[derive(Clone, Copy)]
struct ClassValue {
    class: usize,
    value: f64,
}

impl NodeStyle {
    fn from_magnitude(color: Color, intensity: f64) -> Self {
        Self { color, intensity, bar: vec![BarSegment { color, fraction: intensity }] }
    }

    pub fn fill_color(&self) -> Color {
        self.color.tint(self.intensity)
    }
}

impl View<'_> {
    /// Creates the label of `node`, with at most `max_names` category names in its condition.
    pub(crate) fn create_label(&self, node: usize, max_names: usize) -> NodeLabel {
        let condition = match self.get_parent_split(node).zip(self.get_branch_condition(node)) {
            Some(((_, feature), condition)) => condition.format(feature, max_names),
            None => "All rows".into(),
        };
        let mut statistics = self.get_weight(node).map_or_default(format_node_weight);
        let values = self.model.node_values(self.tree_index, node);
        let target = &self.model.schema().target;
        let (prediction, style) = if !self.has_final_predictions() {
            self.describe_increments(values)
        } else if target.task() == Task::Classification {
            if !statistics.is_empty() {
                statistics += ": ";
            }
            statistics += &self.format_class_distribution(values);
            let class = target.decision.class(values);
            (self.format_class_name(class), create_class_style(class, values))
        } else {
            (format_rounded(values[0]), create_regression_style(values[0], self.leaf_value_range))
        };
        NodeLabel { condition, prediction, statistics, style }
    }

    /// Describes the leaves that the depth limit hides below `node`, if there are any.
    pub(crate) fn describe_hidden_leaves(&self, node: usize) -> Option<String> {
        let leaf_count = self.leaf_counts[node] as usize;
        (leaf_count > 1 && self.is_terminal(node))
            .then(|| format!("{} below", format_count(leaf_count, "leaf", "leaves")))
    }

    pub(crate) fn format_title(&self) -> String {
        let target = escape_control_chars(&self.model.schema().target.name);
        if self.model.aggregation().is_none() {
            return format!("Predicting {target}");
        }
        let aggregate = if self.has_final_predictions() { "mean" } else { "sum" };
        let tree_count = self.model.trees().len();
        format!("Tree {} of the {tree_count} whose {aggregate} predicts {target}", self.tree_index)
    }

    fn format_class_name(&self, class: usize) -> String {
        escape_control_chars(self.model.class_name(class).unwrap_or_default())
    }

    /// Formats the most probable classes, as in `Adelie 70%, Chinstrap 29%, Gentoo 1%`.
    fn format_class_distribution(&self, probabilities: &[f64]) -> String {
        let mut classes: Vec<ClassValue> = iter_present_classes(probabilities).collect();
        classes.sort_by(|left, right| right.value.total_cmp(&left.value));
        let format_class = |&ClassValue { class, value }: &ClassValue| {
            let name = self.format_class_name(class);
            // A colon separates a name that ends in a digit from the percentage.
            let separator = if name.ends_with(char::is_numeric) { ": " } else { " " };
            format!("{name}{separator}{}", format_percent(value))
        };
        let mut items: Vec<String> =
            classes.iter().take(MAX_LISTED_CLASSES).map(format_class).collect();
        let remainder: f64 = classes.iter().skip(MAX_LISTED_CLASSES).map(|class| class.value).sum();
        if remainder > 0.0 {
            items.push(format!("others {}", format_percent(remainder)));
        }
        items.join(", ")
    }

    /// Returns the text and the style of a node whose `values` are added to the raw scores.
    fn describe_increments(&self, values: &[f64]) -> (String, NodeStyle) {
        let target = &self.model.schema().target;
        // The only raw score of a binary classifier belongs to its second class.
        let first_class = self.model.score_range(self.tree_index).start + target.output_count()
            - self.model.score_count();
        let mut increments: Vec<ClassValue> = (first_class..)
            .zip(values)
            .map(|(class, &value)| ClassValue { class, value })
            .collect();
        let color = match target.class_count() {
            0 if values[0] < 0.0 => Color::ORANGE,
            0 => Color::BLUE,
            class_count => {
                find_favored_class(&increments, class_count).map_or(Color::GRAY, Color::from_class)
            }
        };

        increments.sort_by(|left, right| right.value.abs().total_cmp(&left.value.abs()));
        let nonzero_count = values.iter().filter(|&&value| value != 0.0).count();
        increments.truncate(nonzero_count.clamp(1, MAX_LISTED_CLASSES));
        let items: Vec<String> =
            increments.iter().map(|&increment| self.format_increment(increment)).collect();

        let Interval { min, max } = self.leaf_value_range;
        let intensity = increments[0].value.abs() / max.max(-min).max(f64::MIN_POSITIVE);
        (items.join(", "), NodeStyle::from_magnitude(color, intensity))
    }

    fn format_increment(&self, ClassValue { class, value }: ClassValue) -> String {
        let sign = if value < 0.0 { "−" } else { "+" };
        let amount = format!("{sign}{}", format_rounded(value.abs()));
        if self.model.schema().target.task() == Task::Classification {
            format!("{amount} for {}", self.format_class_name(class))
        } else {
            amount
        }
    }
}

/// Formats a node's training weight, as a row count if it is an integer.
fn format_node_weight(weight: f64) -> String {
    let row_count = weight.round();
    if (weight - row_count).abs() < 1e-3 {
        format_count(row_count as usize, "row", "rows")
    } else {
        format!("weight {}", format_rounded(weight))
    }
}

fn iter_present_classes(probabilities: &[f64]) -> impl Iterator<Item = ClassValue> {
    let classes = probabilities.iter().enumerate();
    classes.filter(|&(_, &value)| value > 0.0).map(|(class, &value)| ClassValue { class, value })
}

/// The intensity is 0 for a uniform distribution, and 1 for a pure node.
fn create_class_style(predicted_class: usize, probabilities: &[f64]) -> NodeStyle {
    let uniform = 1.0 / probabilities.len() as f64;
    let bar = iter_present_classes(probabilities)
        .map(|entry| BarSegment { color: Color::from_class(entry.class), fraction: entry.value });
    NodeStyle {
        color: Color::from_class(predicted_class),
        intensity: (probabilities[predicted_class] - uniform) / (1.0 - uniform).max(1e-9),
        bar: bar.collect(),
    }
}

fn create_regression_style(value: f64, Interval { min, max }: Interval<f64>) -> NodeStyle {
    let intensity = if max > min { ((value - min) / (max - min)).clamp(0.0, 1.0) } else { 0.5 };
    NodeStyle::from_magnitude(Color::dark_blue(), intensity)
}

/// Returns the class that gains most from the score `increments`, if any class gains.
fn find_favored_class(increments: &[ClassValue], class_count: usize) -> Option<usize> {
    if class_count == 2 {
        let to_margin = |increment: &ClassValue| {
            if increment.class == 1 { increment.value } else { -increment.value }
        };
        let margin: f64 = increments.iter().map(to_margin).sum();
        return (margin != 0.0).then_some(usize::from(margin > 0.0));
    }
    let gains = increments.iter().filter(|increment| increment.value > 0.0);
    gains.max_by(|left, right| left.value.total_cmp(&right.value)).map(|largest| largest.class)
}
