//! A self-contained HTML report of a model.
//!
//! The sections are static HTML and SVG. The trees are embedded as JSON, which `report.js` renders.

mod axis;
mod chart;
mod classification;
mod code_size;
mod evaluation;
mod histogram;
mod markup;
mod model_selection;
mod model_summary;
mod privacy;
mod residuals;
mod sample_rows;
mod split_distribution;
mod trees;

use serde_json::json;
use tree_data::Dataset;
use tree_model::Model;
use tree_score::Evaluation;

use crate::error::Error;
use markup::escape_name;
use split_distribution::{DataSample, create_palette};

/// A builder for an HTML report. The report contains no row of the data unless [`Report::rows`] is set.
///
/// ```
/// let model = tree_model::Model::load("../../examples/models/penguins.json")?;
/// let html = tree_report::Report::new(&model).html()?;
/// assert!(html.starts_with("<!doctype html>"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Report<'a> {
    model: &'a Model,
    data: Option<&'a Dataset>,
    max_rows: usize,
}

impl<'a> Report<'a> {
    /// Creates a report of the trees and the training metadata of `model`.
    pub fn new(model: &'a Model) -> Self {
        Self { model, data: None, max_rows: 0 }
    }

    /// Adds an evaluation on `data`, and the distribution of `data` at each split.
    pub fn data(self, data: &'a Dataset) -> Self {
        Self { data: Some(data), ..self }
    }

    /// Embeds up to `max_rows` rows of the data, whose decision paths a reader can highlight. The
    /// default is 0.
    pub fn rows(self, max_rows: usize) -> Self {
        Self { max_rows, ..self }
    }

    /// Renders the report.
    ///
    /// # Errors
    /// [`Error::Score`] if the data does not match the model.
    pub fn html(&self) -> Result<String, Error> {
        let model = self.model;
        let evaluation = self.data.map(|data| tree_score::evaluate(model, data)).transpose()?;
        let evaluated_data = self.data.zip(evaluation.as_ref());
        let sample = evaluated_data
            .map(|(data, evaluation)| DataSample::new(model, data, evaluation))
            .transpose()?;
        let row_count = self.data.map_or(0, Dataset::row_count);
        let row_indices = sample_rows::select_rows(model, row_count, self.max_rows);

        let (trees, sections) = rayon::join(
            || trees::encode_trees(model, sample.as_ref()),
            || render_sections(model, evaluation.as_ref(), &row_indices),
        );
        let rows = evaluated_data
            .map(|(data, evaluation)| {
                sample_rows::encode_rows(model, data, evaluation, &trees, &row_indices)
            })
            .transpose()?;
        let trees: Vec<_> = trees.iter().map(|tree| &tree.json).collect();
        let palette: Vec<String> = create_palette(model).iter().map(ToString::to_string).collect();
        let script_data = json!({ "trees": trees, "sample": rows, "palette": palette });

        Ok(format!(
            include_str!("report.html"),
            title = format_args!("Model report: {}", escape_name(&model.schema().target.name)),
            style = include_str!("report.css"),
            summary = model_summary::render_summary(model, evaluation.as_ref()),
            tree_guide = model_summary::render_tree_guide(model, sample.is_some()),
            sections = sections,
            // Without `<`, no name can close the script element or open a comment in it.
            data = script_data.to_string().replace('<', r"\u003c"),
            script = include_str!("report.js"),
        ))
    }
}

/// Renders the sections that follow the trees, without those for which there is no information.
fn render_sections(
    model: &Model,
    evaluation: Option<&Evaluation>,
    row_indices: &[usize],
) -> String {
    let sections = [
        model_summary::render_importance(model),
        evaluation.map(|evaluation| evaluation::render_evaluation(evaluation, row_indices)),
        model_selection::render_pruning_path(model),
        model_selection::render_frontier(model),
        code_size::render_code_size(model),
    ];
    sections.into_iter().flatten().collect()
}
