//! One row's SHAP values, as a table with bars.

use tree_model::{Link, Model};
use tree_report::Explanation;
use tree_report::format::{escape_control_chars, format_count, format_feature_value, format_table};

const MAX_LISTED_FEATURES: usize = 15;
const MAX_BAR_LENGTH: f64 = 20.0;

/// The raw score that is explained, in the unit in which it is shown.
struct ExplainedScore {
    index: usize,
    multiplier: f64,
    description: String,
}

impl ExplainedScore {
    /// `class` is `None` for regression.
    fn new(model: &Model, class: Option<usize>) -> Self {
        let target = &model.schema().target;
        // The only score of two classes is the second class's, and the first's is its negation.
        let is_negated = class == Some(0) && model.score_count() < target.output_count();
        let sign = if is_negated { -1.0 } else { 1.0 };
        let name =
            escape_control_chars(class.and_then(|it| model.class_name(it)).unwrap_or(&target.name));
        let (description, multiplier) =
            match model.aggregation().map_or(Link::Identity, |it| it.link) {
                Link::Identity if class.is_some() => {
                    (format!("the probability of {name}, in percent"), 100.0)
                }
                Link::Identity => (name, 1.0),
                Link::Logistic | Link::Sigmoid => (format!("the log odds of {name}"), sign),
                Link::Exp => (format!("the logarithm of {name}"), 1.0),
                Link::ExpM1 => (format!("the logarithm of 1 plus {name}"), 1.0),
                _ => (format!("the score of {name}"), sign),
            };
        Self { index: class.unwrap_or(0).min(model.score_count() - 1), multiplier, description }
    }
}

struct Contribution {
    feature_index: usize,
    value: f64,
}

/// Formats the contributions to the score of `class`, from the largest magnitude down.
pub fn format_contributions(
    model: &Model,
    row: &[f64],
    explanation: &Explanation,
    class: Option<usize>,
) -> String {
    let score = ExplainedScore::new(model, class);
    let mut contributions: Vec<Contribution> = (explanation.contributions.iter().enumerate())
        .map(|(feature_index, values)| Contribution {
            feature_index,
            value: score.multiplier * values[score.index],
        })
        .filter(|contribution| contribution.value != 0.0)
        .collect();
    contributions.sort_by(|a, b| b.value.abs().total_cmp(&a.value.abs()));
    let base = score.multiplier * explanation.base[score.index];
    let total = base + contributions.iter().map(|it| it.value).sum::<f64>();
    let max_magnitude = contributions.first().map_or(1.0, |it| it.value.abs());
    // All values have the decimals that the largest needs, so that the column visibly adds up.
    let decimals = (2.0 - max_magnitude.log10().floor()).clamp(0.0, 30.0) as usize;
    let width = format!("{:+.decimals$}", max_magnitude.max(base.abs()).max(total.abs())).len();
    let make_bar_row = |label: String, value: f64| {
        let bar_length = (MAX_BAR_LENGTH * value.abs() / max_magnitude).round().min(MAX_BAR_LENGTH);
        let bar = if value < 0.0 { "-" } else { "+" }.repeat(bar_length as usize);
        vec![label, format!("{value:>+width$.decimals$}"), bar]
    };

    let mut rows = vec![vec!["an average row".into(), format!("{base:>width$.decimals$}")]];
    let (listed, unlisted) = contributions.split_at(contributions.len().min(MAX_LISTED_FEATURES));
    for contribution in listed {
        let feature = &model.schema().features[contribution.feature_index];
        let value = format_feature_value(feature, row[contribution.feature_index]);
        let label = format!("{} = {value}", escape_control_chars(&feature.name));
        rows.push(make_bar_row(label, contribution.value));
    }
    if !unlisted.is_empty() {
        let label = format_count(unlisted.len(), "other feature", "other features");
        rows.push(make_bar_row(label, unlisted.iter().map(|it| it.value).sum()));
    }
    rows.push(vec!["this row".into(), format!("{total:>width$.decimals$}")]);
    format!("What each feature adds to {}\n{}", score.description, format_table(&rows))
}
