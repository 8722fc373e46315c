//! `treec eval`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use tree_data::Dataset;
use tree_model::{DecisionRule, Metric, Model, Target, Task};
use tree_report::format::{
    escape_control_chars, format_count, format_score, format_table, format_weight, metric_title,
};
use tree_score::{Evaluation, Predict, impurity_importance};
use tree_train::permutation_importance;

use crate::args::options::{LabelReading, OptionArgs};
use crate::console::Console;
use crate::error::Result;
use crate::load::{load_model_for_data, open_files, read_labeled};
use crate::summary::make_row;

/// A confusion matrix of more classes is too wide for a terminal.
const MAX_PRINTED_CLASSES: usize = 26;
const MAX_CONFUSION_MATRIX_CLASSES: usize = 1000;

#[derive(Args)]
pub struct Arguments {
    /// A model from `treec train`, or any file that `treec import` reads
    model: PathBuf,
    /// Files with the model's features and its target, in any order; their rows are scored together
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Add each feature's impurity importance and permutation importance
    #[arg(long)]
    importance: bool,
    /// The metric of permutation importance [default: accuracy, or rmse]
    #[arg(long, value_name = "NAME", requires = "importance")]
    metric: Option<Metric>,
    /// The number of permutations of each feature
    #[arg(long, value_name = "N", default_value_t = 5, requires = "importance")]
    repeats: usize,
    /// The seed of the permutations
    #[arg(long, value_name = "N", default_value_t = 0, requires = "importance")]
    seed: u64,
    #[command(flatten)]
    reading: OptionArgs<LabelReading>,
}

#[derive(Serialize)]
struct EvalJson<'a> {
    rows: usize,
    baseline: f64,
    #[serde(flatten)]
    scores: BTreeMap<&'static str, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    classes: Option<Vec<ClassJson<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confusion_matrix: Option<Vec<Vec<f64>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    importance: Option<Vec<ImportanceJson<'a>>>,
}

#[derive(Serialize)]
struct ClassJson<'a> {
    name: &'a str,
    precision: f64,
    recall: f64,
    f1: f64,
    support: f64,
}

#[derive(Serialize)]
struct ImportanceJson<'a> {
    name: &'a str,
    impurity: f64,
    permutation: f64,
    permutation_sd: f64,
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    let options = arguments.reading.parse()?;
    let model = load_model_for_data(&arguments.model, &arguments.data[0], &options, &mut console)?;
    let data = read_labeled(&model, open_files(&arguments.data), &options, &mut console)?;
    let target = &model.schema().target;
    let evaluation = model.evaluate(&data)?;
    let metrics = list_metrics(target);
    let mut json = EvalJson {
        rows: data.row_count(),
        baseline: evaluation.baseline(),
        scores: metrics.iter().map(|&metric| (metric.name(), evaluation.score(metric))).collect(),
        classes: None,
        confusion_matrix: None,
        importance: None,
    };
    let mut sections = vec![format_scores(&json, &metrics, target.task())];
    if let Some(names) = &target.classes {
        sections.push(format_class_scores(json.classes.insert(score_classes(names, &evaluation))));
        if names.len() <= MAX_CONFUSION_MATRIX_CLASSES {
            let matrix = json.confusion_matrix.insert(evaluation.confusion_matrix());
            sections.push(format_confusion_matrix(names, matrix));
        }
    }
    if arguments.importance {
        let metric = arguments.metric.unwrap_or(metrics[0]);
        let importance =
            json.importance.insert(compute_importance(&model, &data, metric, arguments)?);
        sections.push(format_importance(importance, metric));
    }
    console.finish(&sections.join("\n\n"), &json)
}

/// Returns the metrics to report. The first is the one that the baseline has.
fn list_metrics(target: &Target) -> Vec<Metric> {
    let is_reported = |metric: &Metric| match metric {
        Metric::WeightedAccuracy => false,
        Metric::Cost => matches!(target.decision, DecisionRule::MinCost(_)),
        _ => metric.task() == target.task(),
    };
    Metric::ALL.iter().copied().filter(is_reported).collect()
}

fn format_scores(json: &EvalJson, metrics: &[Metric], task: Task) -> String {
    let make_score_row = |&metric: &Metric| {
        make_row([metric_title(metric), &format_score(json.scores[metric.name()], metric)])
    };
    let mut rows: Vec<_> = metrics.iter().map(make_score_row).collect();
    let constant = if task == Task::Classification { "most frequent class" } else { "mean" };
    rows[0].push(format!(
        "baseline {}, always their {constant}",
        format_score(json.baseline, metrics[0])
    ));
    format!("On {}:\n{}", format_count(json.rows, "row", "rows"), format_table(&rows))
}

fn score_classes<'a>(names: &'a [String], evaluation: &Evaluation) -> Vec<ClassJson<'a>> {
    let classes = names.iter().zip(evaluation.class_scores());
    classes
        .map(|(name, it)| ClassJson {
            name,
            precision: it.precision,
            recall: it.recall,
            f1: it.f1,
            support: it.support,
        })
        .collect()
}

fn format_class_scores(classes: &[ClassJson]) -> String {
    let mut rows = vec![make_row(["class", "precision", "recall", "F1", "rows"])];
    for class in classes {
        rows.push(vec![
            escape_control_chars(class.name),
            format_score(class.precision, Metric::Precision),
            format_score(class.recall, Metric::Recall),
            format_score(class.f1, Metric::F1),
            format_weight(class.support),
        ]);
    }
    format_table(&rows)
}

fn format_confusion_matrix(names: &[String], matrix: &[Vec<f64>]) -> String {
    if names.len() > MAX_PRINTED_CLASSES {
        return "--json has the confusion matrix.".into();
    }
    let names: Vec<String> = names.iter().map(|name| escape_control_chars(name)).collect();
    let mut rows = vec![[&["true \\ predicted".to_owned()], &names[..]].concat()];
    for (name, weights) in names.into_iter().zip(matrix) {
        rows.push([name].into_iter().chain(weights.iter().copied().map(format_weight)).collect());
    }
    format_table(&rows)
}

fn compute_importance<'a>(
    model: &'a Model,
    data: &Dataset,
    metric: Metric,
    arguments: &Arguments,
) -> Result<Vec<ImportanceJson<'a>>> {
    let by_impurity = impurity_importance(model);
    let by_permutation =
        permutation_importance(model, data, metric, arguments.repeats, arguments.seed)?;
    let to_json = |index: usize| ImportanceJson {
        name: &model.schema().features[index].name,
        impurity: by_impurity.as_ref().map_or(f64::NAN, |values| values[index]),
        permutation: by_permutation[index].mean,
        permutation_sd: by_permutation[index].standard_deviation,
    };
    Ok((0..by_permutation.len()).map(to_json).collect())
}

fn format_importance(features: &[ImportanceJson], metric: Metric) -> String {
    let mut used: Vec<_> =
        features.iter().filter(|it| it.impurity != 0.0 || it.permutation != 0.0).collect();
    used.sort_by(|a, b| b.permutation.total_cmp(&a.permutation));
    let mut rows = vec![make_row([
        "feature",
        "impurity importance",
        &format!("permutation importance ({metric})"),
    ])];
    for feature in &used {
        let mean = format_score(feature.permutation, metric);
        let deviation = format_score(feature.permutation_sd, metric);
        // Impurity importance is a fraction, and is formatted as accuracy is.
        let impurity = format_score(feature.impurity, Metric::Accuracy);
        rows.push(vec![
            escape_control_chars(feature.name),
            impurity,
            format!("{mean} ± {deviation}"),
        ]);
    }
    let unused =
        format_count(features.len() - used.len(), "other feature has", "other features have");
    format!("{}\n{unused} no effect.", format_table(&rows))
}
