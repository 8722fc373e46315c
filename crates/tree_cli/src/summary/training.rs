//! The scores and the size of a trained model, and the next command to run.

use std::path::Path;

use tree_budget::BudgetOptions;
use tree_model::{Metric, Model, ScoreEstimate, SplitScore, TrainingMetadata, ValidationResult};
use tree_report::format::{
    format_count, format_estimate, format_folds, format_score, format_table, metric_title,
};
use tree_train::{Cart, Criterion, CvStrategy, ModelKind, Prune, ValidationSource};

use super::budget::{format_compile_command, format_frontier, format_size_bound};
use super::make_row;
use crate::wording::shell_quote;

const BASELINE_WARNING: &str = "By this metric, the model is no better than the baseline.";
const AUTOCORRELATION_NOTE: &str = "\
The rows are autocorrelated. Expect the shuffled score between the training rows, and the block
score for a new time or location. --split random or --split blocks selects one.";

/// Formats the result of training `model` with `cart` and `budget`, and of saving it to `path`.
pub fn format_training_result(
    model: &Model,
    cart: &Cart,
    budget: &BudgetOptions,
    path: &Path,
) -> String {
    let mut lines = Vec::new();
    let frontier = model.training().and_then(|training| training.frontier.as_ref());
    lines.extend(frontier.map(|frontier| format_frontier(frontier, model.metric()) + "\n"));
    lines.extend(model.training().map(|training| format_scores(training, cart) + "\n"));
    let trees = match model.aggregation() {
        Some(_) => format_count(model.trees().len(), "tree, ", "trees, "),
        None => String::new(),
    };
    let leaves = format_count(model.leaf_count(), "leaf", "leaves");
    lines.push(format!(
        "Saved {}: {trees}{leaves}, depth {}.",
        shell_quote(path),
        model.max_depth()
    ));
    lines.extend(frontier.map(format_size_bound));
    lines.push(format_compile_command(path, frontier.map(|frontier| (budget, frontier))));
    lines.join("\n")
}

fn format_scores(training: &TrainingMetadata, cart: &Cart) -> String {
    let mut rows = match &training.validation {
        Some(validation) => make_held_out_rows(validation, training, cart),
        None if training.row_count < 2 => {
            vec![make_row(["cross-validated", "unknown", "one row is too few"])]
        }
        None => vec![make_row(["cross-validated", "unknown", "--folds 10 measures it"])],
    };
    let baseline = match training.metric {
        Metric::Accuracy if cart.class_weight.is_empty() => "always the most frequent class",
        Metric::Rmse if cart.criterion != Some(Criterion::AbsoluteError) => "always the mean",
        _ => "a constant prediction",
    };
    let format_value =
        |score: Option<f64>| format_score(score.unwrap_or(f64::NAN), training.metric);
    rows.push(make_row([
        "training",
        &format_value(training.score),
        "on the rows it was fitted to",
    ]));
    rows.push(make_row(["baseline", &format_value(training.baseline), baseline]));

    let mut lines = vec![metric_title(training.metric).to_owned(), format_table(&rows)];
    if let Some(validation) = &training.validation {
        lines.extend(describe_imbalance(validation));
        lines.extend(validation.alternative.is_some().then(|| AUTOCORRELATION_NOTE.into()));
    }
    if training.is_better_than_baseline() == Some(false) {
        lines.push(BASELINE_WARNING.into());
    }
    lines.join("\n")
}

fn make_held_out_rows(
    validation: &ValidationResult,
    training: &TrainingMetadata,
    cart: &Cart,
) -> Vec<Vec<String>> {
    let has_alternative = validation.alternative.is_some();
    let mut remark = describe_selection(validation, training, cart);
    let make_score_row = |held_out: SplitScore| {
        let label = match ValidationSource::parse(&held_out.split) {
            Some(ValidationSource::Folds(CvStrategy::Blocks)) if has_alternative => "blocks",
            Some(ValidationSource::OutOfBag) if has_alternative => "shuffled, out of bag",
            _ if has_alternative => "shuffled",
            Some(ValidationSource::OutOfBag) => "out of bag",
            _ if held_out.fold_count == 1 => "held out",
            _ => "cross-validated",
        };
        let estimate = ScoreEstimate::new(held_out.score, held_out.standard_error);
        // Only the first score took part in selecting the model.
        let source =
            format_folds(&held_out.split, held_out.fold_count) + std::mem::take(&mut remark);
        vec![label.into(), format_estimate(estimate, training.metric), source]
    };
    list_held_out_scores(validation).into_iter().map(make_score_row).collect()
}

/// Returns a clause that says what the held-out rows selected, which biases their score.
fn describe_selection(
    validation: &ValidationResult,
    training: &TrainingMetadata,
    cart: &Cart,
) -> &'static str {
    let source = ValidationSource::parse(&validation.split);
    let is_file = source == Some(ValidationSource::File);
    match cart.model_kind() {
        _ if source == Some(ValidationSource::OutOfBag) => "",
        _ if training.frontier.is_some() => ", which selected the model",
        ModelKind::Tree if is_file || cart.prune == Some(Prune::Validation) => {
            ", which it was pruned by"
        }
        ModelKind::Boost if is_file || cart.stops_early() => ", which selected the number of trees",
        _ if cart.calibrate.is_some() => ", before calibration",
        _ if validation.alternative.is_some() && cart.is_pruned_by_cross_validation() => {
            ", which selected the tree's size"
        }
        _ => "",
    }
}

/// Returns the score that selected the model, and then the alternative one.
pub fn list_held_out_scores(validation: &ValidationResult) -> Vec<SplitScore> {
    validation.to_split_score().into_iter().chain(validation.alternative.clone()).collect()
}

fn describe_imbalance(validation: &ValidationResult) -> Option<String> {
    let balanced_accuracy = format_score(validation.balanced_accuracy?, Metric::BalancedAccuracy);
    let roc_auc =
        validation.roc_auc.map_or("undefined".into(), |auc| format_score(auc, Metric::RocAuc));
    Some(format!(
        "The classes are imbalanced. Held out, ROC AUC is {roc_auc} and balanced accuracy is {balanced_accuracy}."
    ))
}
