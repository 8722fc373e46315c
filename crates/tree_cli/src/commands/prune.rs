//! `treec prune`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use serde::Serialize;
use tree_data::{Dataset, Reader};
use tree_model::{InvalidParameter, Model, Risk, parse_variant};
use tree_report::format::{format_count, format_score, metric_title};
use tree_train::{PruneTarget, SelectionRule, evaluate_with_training_metric, prune, pruning_path};

use super::compress::{self, CompressionJob};
use crate::args::options::{
    FlashBudget, InputQuantization, LabelReading, OptionArgs, check_data_file,
};
use crate::console::Console;
use crate::error::{CliError, Result};
use crate::load::{load_model, read_labeled};
use crate::paths::check_output;
use crate::summary::pruning_path::{PathJson, format_path};
use crate::wording::shell_quote;

#[derive(Args)]
#[command(group = ArgGroup::new("target").arg("flash").requires("output"))]
pub struct Arguments {
    /// A model from `treec train`, or any file that `treec import` reads. Without other options, its pruning path is printed
    model: PathBuf,
    /// A file of labeled rows, for --flash
    #[arg(requires = "flash")]
    data: Option<PathBuf>,
    /// Where to save the pruned model
    #[arg(short, long, value_name = "MODEL", requires = "target")]
    output: Option<PathBuf>,
    /// Prune at this alpha of the printed path
    #[arg(long, value_name = "ALPHA", group = "target")]
    alpha: Option<f64>,
    /// Prune at this alpha of the path by impurity, as scikit-learn does
    #[arg(long, value_name = "ALPHA", group = "target", conflicts_with = "risk")]
    ccp_alpha: Option<f64>,
    /// Prune to the largest subtree with at most this many leaves
    #[arg(long, value_name = "N", group = "target", visible_alias = "max-leaf-nodes")]
    leaves: Option<usize>,
    /// Prune to the best cross-validated score (best), or the smallest tree within one standard error of it (1se)
    #[arg(long, group = "target", value_parser = parse_rule)]
    rule: Option<SelectionRule>,
    /// Do reduced-error pruning on the rows of this file
    #[arg(long, value_name = "FILE", group = "target", conflicts_with = "risk")]
    validation: Option<PathBuf>,
    /// What the path trades against size: errors or impurity [default: the risk that the model was validated with, or impurity]
    #[arg(long, value_parser = parse_risk, conflicts_with = "flash")]
    risk: Option<Risk>,
    #[command(flatten)]
    budget: OptionArgs<FlashBudget>,
    #[command(flatten)]
    input: OptionArgs<InputQuantization>,
    #[command(flatten)]
    reading: OptionArgs<LabelReading>,
}

fn parse_rule(text: &str) -> std::result::Result<SelectionRule, InvalidParameter> {
    parse_variant("rule", text)
}

fn parse_risk(text: &str) -> std::result::Result<Risk, InvalidParameter> {
    parse_variant("risk", text)
}

#[derive(Serialize)]
struct PruneJson {
    nodes: usize,
    leaves: usize,
    depth: usize,
    score_before: Option<f64>,
    score: Option<f64>,
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    let data_path = arguments.validation.as_ref().or(arguments.data.as_ref());
    let reader_options = arguments.reading.parse()?;
    check_data_file(&reader_options, data_path)?;
    let budget = arguments.budget.parse()?;
    let budget_flags = arguments.budget.given.iter().map(|value| value.spec.to_kebab_name());
    let input_flags = arguments.input.given.iter().map(|value| value.spec.to_kebab_name());
    if let Some(flag) = budget_flags.chain(input_flags).last().filter(|_| budget.flash.is_none()) {
        return Err(CliError::Usage(format!("--{flag} requires --flash with a size")));
    }
    let model = load_model(&arguments.model, &mut console)?;
    let risk = arguments.risk.or(arguments.ccp_alpha.map(|_| Risk::Impurity));
    let Some(output) = &arguments.output else {
        let path = pruning_path(&model, risk)?;
        return console.finish(&format_path(&model, &path, risk), &PathJson::new(&path));
    };
    check_output(output, [&arguments.model].into_iter().chain(data_path))?;
    if budget.has_limit() {
        let job =
            CompressionJob { budget, input: &arguments.input, data_path, reader_options, output };
        return compress::run(&model, &job, console);
    }

    let mut data = None;
    if let Some(path) = data_path {
        data = Some(read_labeled(&model, Reader::new(path), &reader_options, &mut console)?);
    }
    let target = match (arguments.alpha.or(arguments.ccp_alpha), arguments.leaves, &data) {
        (Some(alpha), ..) => PruneTarget::Alpha(alpha),
        (_, Some(leaf_count), _) => PruneTarget::Leaves(leaf_count),
        (.., Some(data)) => PruneTarget::ReducedError(data),
        _ => PruneTarget::Rule(arguments.rule.unwrap_or(SelectionRule::OneStandardError)),
    };
    let pruned = prune(&model, target, risk)?;
    pruned.save(output)?;
    report_result(&model, &pruned, data.as_ref(), output, console)
}

fn report_result(
    original: &Model,
    pruned: &Model,
    data: Option<&Dataset>,
    output: &Path,
    console: Console,
) -> Result<()> {
    let metric = original.metric();
    let [score_before, score] = [original, pruned].map(|model| match data {
        Some(data) => evaluate_with_training_metric(model, data).ok(),
        None => Some(model.training()?.validation.as_ref()?.score),
    });
    let change = match score_before.zip(score) {
        Some((before, after)) => format!(
            "{}, {}: {} before, {} after.",
            metric_title(metric),
            if data.is_some() { "on the rows it was pruned by" } else { "cross-validated" },
            format_score(before, metric),
            format_score(after, metric)
        ),
        None => "The change in score is unknown; `treec eval` measures it.".into(),
    };
    let json = PruneJson {
        nodes: pruned.node_count(),
        leaves: pruned.leaf_count(),
        depth: pruned.max_depth(),
        score_before,
        score,
    };
    let text = format!(
        "Saved {}: {}, from {}; depth {}.\n{change}",
        shell_quote(output),
        format_count(json.leaves, "leaf", "leaves"),
        original.leaf_count(),
        json.depth
    );
    console.finish(&text, &json)
}
