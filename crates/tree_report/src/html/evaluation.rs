//! The section that evaluates the model on the report's data.

use tree_score::Evaluation;

use super::markup::render_section;
use super::{classification, residuals};
use crate::format::format_count;

/// Renders the section. Only the rows at `row_indices` may be plotted individually.
pub(super) fn render_evaluation(evaluation: &Evaluation, row_indices: &[usize]) -> String {
    let description = format!(
        "Computed on the {} of the evaluation data. If the model was trained on these rows, the results are optimistically biased.",
        format_count(evaluation.labeled_predictions().len(), "row", "rows")
    );
    let body = match &evaluation.target.classes {
        Some(class_names) => classification::render_classification(evaluation, class_names),
        None => residuals::render_residual_charts(evaluation, row_indices),
    };
    render_section("Evaluation", &description, &body)
}
