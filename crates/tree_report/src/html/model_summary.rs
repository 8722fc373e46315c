//! The headline figures, the guide to the tree diagram, and the feature importances.

use tree_model::{Model, ScoreEstimate, Task};
use tree_score::Evaluation;

use super::markup::{escape_name, render_container, render_legend, render_section, render_table};
use super::privacy::MIN_GROUP_ROWS;
use super::trees::MAX_TREES;
use crate::format::{
    format_count, format_estimate, format_folds, format_integer, format_percent, format_score,
    metric_title,
};
use crate::node_label::MAX_DIAGRAM_NAMES;
use crate::notes::{MAX_LEGEND_CLASSES, MISSING_DIRECTION_NOTE, describe_markers};
use crate::view::View;

const MAX_LISTED_FEATURES: usize = 25;

/// Renders the validation score, the score and the baseline on the report's data, and the model size.
pub(super) fn render_summary(model: &Model, evaluation: Option<&Evaluation>) -> String {
    let mut items = Vec::new();
    let mut add_item = |value: String, caption: String| {
        items.push(format!("<div><b>{value}</b>{caption}</div>"));
    };
    if let Some(training) = model.training()
        && let Some(validation) = &training.validation
    {
        let estimate = ScoreEstimate::new(validation.score, validation.standard_error);
        let scheme = escape_name(&format_folds(&validation.split, validation.fold_count));
        let title = metric_title(training.metric);
        let caption = format!("{title} on held-out rows ({scheme})");
        add_item(format_estimate(estimate, training.metric), caption);
    }
    if let Some(evaluation) = evaluation {
        let metric = evaluation.target.default_metric();
        let title = metric_title(metric);
        let score = format_score(evaluation.default_score(), metric);
        add_item(score, format!("{title} on the evaluation data"));
        let is_classifier = evaluation.target.task() == Task::Classification;
        let constant = if is_classifier { "most frequent class" } else { "mean" };
        let baseline = format_score(evaluation.baseline(), metric);
        add_item(baseline, format!("{title} of a baseline that always predicts the {constant}"));
    }
    let trees = format_count(model.trees().len(), "tree", "trees");
    let caption = format!("in {trees}, with a maximum depth of {}", model.max_depth());
    add_item(format_count(model.leaf_count(), "leaf", "leaves"), caption);
    render_container("summary", items)
}

/// Renders the paragraph and the legend that explain the tree diagram.
pub(super) fn render_tree_guide(model: &Model, has_data: bool) -> String {
    let class_names = model.schema().target.classes.as_deref();
    let mut sentences = vec![
        "Start at “All rows”, and follow the child whose condition is true for your row. The leaf \
         gives the prediction. Click a node to collapse or expand its subtree."
            .to_owned(),
    ];
    let tree_count = model.trees().len();
    if model.aggregation().is_some() {
        let trees = format_count(tree_count, "tree", "trees");
        sentences.push(format!("The model combines the outputs of {trees}."));
    }
    if tree_count > MAX_TREES {
        sentences.push(format!("The report includes the first {}.", format_integer(MAX_TREES)));
    }
    if has_data {
        let encoding = match class_names {
            Some(_) => "colored by true class",
            None => "darker where the mean target is higher",
        };
        sentences.push(format!(
            "The histograms show the evaluation data at each split, {encoding}, with a line at the \
             split point. A bin with fewer than {MIN_GROUP_ROWS} rows is omitted."
        ));
    }
    let color_note = View::new(model, 0).ok().and_then(|view| view.describe_colors());
    sentences.extend(color_note.map(str::to_owned));
    let marker_notes = describe_markers(model, model.splits(), MAX_DIAGRAM_NAMES);
    sentences.extend(marker_notes.iter().map(|note| escape_name(note)));
    sentences.push(MISSING_DIRECTION_NOTE.into());

    let legend = class_names
        .filter(|names| names.len() <= MAX_LEGEND_CLASSES)
        .map(|names| render_legend(names, 0..names.len()));
    format!("<p>{}</p>{}", sentences.join(" "), legend.unwrap_or_default())
}

/// Renders the impurity-based importances, unless the model has no statistics or no useful split.
pub(super) fn render_importance(model: &Model) -> Option<String> {
    let features = &model.schema().features;
    let mut ranking: Vec<_> =
        features.iter().zip(tree_score::impurity_importance(model)?).collect();
    ranking.retain(|&(_, importance)| importance > 0.0);
    ranking.sort_by(|(_, left), (_, right)| right.total_cmp(left));
    let &(_, max_importance) = ranking.first()?;
    let rows = ranking.iter().take(MAX_LISTED_FEATURES).map(|&(feature, importance)| {
        let width = 100.0 * importance / max_importance;
        let bar = format!(
            r#"<span class="track"><span class="meter" style="width:{width:.1}%"></span></span>"#
        );
        vec![escape_name(&feature.name), format_percent(importance), bar]
    });
    let header = ["feature", "importance", ""].map(String::from).into();
    let description = format!(
        "Each feature's fraction of the total impurity decrease in training. The model uses {} of {}.",
        format_integer(ranking.len()),
        format_count(features.len(), "feature", "features")
    );
    Some(render_section("Feature importance", &description, &render_table(header, rows)))
}
