//! `treec train`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde::Serialize;
use tree_budget::Budget;
use tree_data::Dataset;
use tree_model::Model;
use tree_train::{Cart, FitOptions, Prune};

use crate::args::options::{FlashBudget, OptionArgs};
use crate::args::training::{SavedJson, TrainingArgs};
use crate::console::Console;
use crate::error::{CliError, Result};
use crate::progress::run_with_progress;

#[derive(Args)]
pub struct Arguments {
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Validation rows: for reduced-error pruning of a tree, or for early stopping of boosting
    #[arg(long, value_name = "FILE", conflicts_with_all = ["ccp_alpha", "folds", "split"])]
    validation: Option<PathBuf>,
    #[command(flatten)]
    shared: TrainingArgs,
    #[command(flatten)]
    budget: OptionArgs<FlashBudget>,
}

#[derive(Serialize)]
struct TrainJson {
    #[serde(flatten)]
    saved: SavedJson,
    read_seconds: f64,
    fit_seconds: f64,
    validate_seconds: f64,
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    arguments.shared.check_output(&arguments.output, arguments.validation.as_ref())?;
    let overrides = arguments.shared.training.parse_overrides()?;
    let budget_overrides = arguments.budget.parse_overrides()?;
    let mut job = arguments.shared.resolve(&overrides, &budget_overrides, &mut console)?;
    let budget = job.budget.to_budget()?;
    if budget.is_none() && job.budget.cpu.is_some() && arguments.shared.like.is_none() {
        return Err(CliError::from_usage("--cpu applies to a budget; add --flash"));
    }
    if budget.is_some() && arguments.validation.is_some() {
        return Err(CliError::from_usage(
            "a budget holds out its own rows; remove --validation, and use --split",
        ));
    }
    apply_command_defaults(&mut job.cart, &overrides.values, arguments.validation.is_some());
    // A budget chooses the kind of model, so its search validates the options for each kind.
    if budget.is_none() {
        job.cart.validate()?;
    }

    let start = Instant::now();
    let bin_count = job.cart.reader_bin_count().filter(|_| budget.is_none());
    let data = job.read_data(bin_count, &mut console)?;
    let read_seconds = start.elapsed().as_secs_f64();
    let mut validation_data = None;
    if let Some(path) = &arguments.validation {
        validation_data = Some(job.read_validation_data(path, &data, &mut console)?);
    }

    let start = Instant::now();
    let mut model = fit(&job.cart, budget, &data, validation_data.as_ref())?;
    let fit_seconds = start.elapsed().as_secs_f64();

    let start = Instant::now();
    if job.cart.prune != Some(Prune::None) {
        model = run_with_progress("Validating", |progress| {
            job.cart.with_held_out_score(model, &data, progress)
        })?;
    }
    let validate_seconds = start.elapsed().as_secs_f64();

    let (text, saved) = job.save(model, &arguments.output)?;
    console.finish(&text, &TrainJson { saved, read_seconds, fit_seconds, validate_seconds })
}

/// Applies the defaults in which the command differs from the library. `given` are the typed options.
fn apply_command_defaults(cart: &mut Cart, given: &Cart, has_validation_file: bool) {
    // The command reports a held-out score even if a fixed penalty needs none.
    if given.ccp_alpha.is_some() && given.prune.is_none() && !cart.is_hold_out() {
        cart.folds = given.folds.or(Some(Cart::DEFAULT_FOLD_COUNT));
    }
    // A validation file replaces the pruning and the folds of a `--like` model.
    if has_validation_file {
        cart.prune = given.prune;
        cart.rule = given.rule;
        cart.ccp_alpha = None;
        cart.folds = None;
        cart.split.take_if(|split| !matches!(split, tree_train::CvStrategy::Group(_)));
    }
}

fn fit(
    cart: &Cart,
    budget: Option<Budget>,
    data: &Dataset,
    validation_data: Option<&Dataset>,
) -> Result<Model> {
    if let Some(budget) = budget {
        return Ok(run_with_progress("Searching", |it| {
            budget.train_with_progress(cart, data, it)
        })?);
    }
    Ok(run_with_progress("Training", |progress| {
        let options = FitOptions::new().on_progress(progress);
        cart.fit_with(data, validation_data.into_iter().fold(options, FitOptions::validation))
    })?)
}
