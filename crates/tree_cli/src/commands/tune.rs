//! `treec tune`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde::Serialize;
use tree_config::{Arity, OptionValue, Options, Overrides};
use tree_model::{Metric, ScoreEstimate};
use tree_report::format::{
    format_count, format_estimate, format_folds, format_table, metric_title,
};
use tree_train::{Cart, Grid, ModelKind, Prune, SearchResult, Trial};

use crate::args::options::{GivenValue, parse_overrides};
use crate::args::training::{SavedJson, TrainingArgs};
use crate::console::Console;
use crate::error::{CliError, Result};
use crate::progress::run_with_progress;

const MAX_LISTED_TRIALS: usize = 10;
const FLOAT_RANGE_POINTS: u8 = 20;
const MAX_INTEGER_RANGE_LENGTH: u32 = 100_000;

#[derive(Args)]
#[command(
    after_help = "To search an option, give it a list of values, as A,B,C, or a range, as A..B:
  treec tune data.csv --target y --max-depth 3,5,none --min-samples-leaf 1..20 -o best.json
By default, --min-samples-leaf is searched with --max-depth for a tree, --max-features for a forest,
or --max-leaf-nodes for boosting."
)]
pub struct Arguments {
    /// Fit the selected options to all rows, and save the model here
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Evaluate only a random sample of this many combinations
    #[arg(long, value_name = "N")]
    random: Option<usize>,
    #[command(flatten)]
    shared: TrainingArgs,
}

/// An option that is searched.
struct Axis {
    /// The flag, without its dashes.
    name: String,
    values: Vec<String>,
}

#[derive(Serialize)]
struct TuneJson<'a> {
    #[serde(flatten)]
    outcome: OutcomeJson,
    search_seconds: f64,
    best: TrialJson<'a>,
    candidates: Vec<TrialJson<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum OutcomeJson {
    Saved(Box<SavedJson>),
    Unsaved { metric: Metric, split: String },
}

#[derive(Serialize)]
struct TrialJson<'a> {
    options: BTreeMap<&'a str, &'a str>,
    score: f64,
    standard_error: f64,
    leaves: f64,
}

impl<'a> TrialJson<'a> {
    fn new(axes: &'a [Axis], trial: &'a Trial) -> Self {
        let settings = axes.iter().zip(&trial.values);
        Self {
            options: settings.map(|(axis, value)| (axis.name.as_str(), value.as_str())).collect(),
            score: trial.score,
            standard_error: trial.standard_error,
            leaves: trial.mean_leaf_count,
        }
    }
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    if let Some(output) = &arguments.output {
        arguments.shared.check_output(output, None)?;
    }
    let (searched, fixed): (Vec<_>, Vec<_>) =
        arguments.shared.training.given.iter().partition(|value| has_several_values(value));
    let mut overrides = parse_overrides(fixed)?;
    // Candidates are not pruned as a `--like` model was, but a rule still selects among them.
    overrides.values.prune.get_or_insert(Prune::None);
    let job = arguments.shared.resolve(&overrides, &Overrides::default(), &mut console)?;
    if job.budget.has_limit() {
        return Err(CliError::from_usage("a budget has a search of its own; use `treec train`"));
    }
    let mut axes = searched
        .into_iter()
        .map(|value| parse_axis(value.spec.to_kebab_name(), &value.text))
        .collect::<Result<Vec<_>>>()?;
    if axes.is_empty() {
        axes = make_default_axes(job.cart.model_kind(), &overrides)?;
    }
    let mut grid = arguments.random.into_iter().fold(Grid::new(job.cart.clone()), Grid::random);
    for axis in &axes {
        grid = grid.add_parameter(&axis.name, &axis.values);
    }
    // Candidates may differ in their bins, so the reader keeps the values.
    let data = job.read_data(None, &mut console)?;

    let start = Instant::now();
    let result = run_with_progress("Searching", |it| grid.search_with_progress(&data, it))?;
    let search_seconds = start.elapsed().as_secs_f64();
    let best = &result.trials[0];
    let (closing_text, outcome) = if let Some(output) = &arguments.output {
        let model = run_with_progress("Training", |it| best.cart.fit_with_progress(&data, it))?;
        let (text, saved) = job.save(model, output)?;
        (text, OutcomeJson::Saved(Box::new(saved)))
    } else {
        let outcome =
            OutcomeJson::Unsaved { metric: result.metric, split: result.strategy.to_text() };
        ("\nAdd -o MODEL to fit and save it.".into(), outcome)
    };
    let json = TuneJson {
        outcome,
        search_seconds,
        best: TrialJson::new(&axes, best),
        candidates: result.trials.iter().map(|trial| TrialJson::new(&axes, trial)).collect(),
    };
    console.finish(&format!("\n{}\n{closing_text}", format_ranking(&axes, &result)), &json)
}

/// Whether the text of `value` is a list or a range to search.
fn has_several_values(value: &GivenValue<Cart>) -> bool {
    let spec = value.spec;
    if !spec.usage.is_tunable || spec.contains_commas {
        return false;
    }
    match spec.arity {
        Arity::Single => value.text.contains(',') || value.text.contains(".."),
        // Commas also separate the values that one fit takes together.
        _ => value.text.contains(',') && Cart::new().set_text(spec.name, &value.text).is_err(),
    }
}

/// Returns the default search for a `kind` of model, without the options that are `fixed`.
fn make_default_axes(kind: ModelKind, fixed: &Overrides<Cart>) -> Result<Vec<Axis>> {
    let defaults = match kind {
        ModelKind::Tree => {
            [("max-depth", "2,3,4,6,8,12,16,none"), ("min-samples-leaf", "1,3,10,30")]
        }
        ModelKind::Boost => [("max-leaf-nodes", "4,12,31,90"), ("min-samples-leaf", "5,20,60")],
        _ => [("max-features", "sqrt,0.5,1.0"), ("min-samples-leaf", "1,3,10")],
    };
    defaults
        .into_iter()
        .filter(|(name, _)| !Cart::find_spec(name).is_some_and(|spec| fixed.affects(spec)))
        .map(|(name, text)| parse_axis(name.into(), text))
        .collect()
}

fn parse_axis(name: String, text: &str) -> Result<Axis> {
    let mut values = Vec::new();
    for item in text.split(',').map(str::trim) {
        let Some((start, end)) = item.split_once("..") else {
            values.push(item.into());
            continue;
        };
        values.extend(expand_range(start, end).ok_or_else(|| {
            CliError::Usage(format!(
                "invalid range {item:?} for --{name}: expected ascending numbers, with under 100,000 values"
            ))
        })?);
    }
    Ok(Axis { name, values })
}

/// Returns every integer of an integer range. Any other range has 20 points, which are spaced
/// geometrically if it is positive.
fn expand_range(start: &str, end: &str) -> Option<Vec<String>> {
    if let (Ok(start), Ok(end)) = (start.parse::<u32>(), end.parse::<u32>()) {
        let is_valid = start <= end && end - start < MAX_INTEGER_RANGE_LENGTH;
        return is_valid.then(|| (start..=end).map(|value| value.to_string()).collect());
    }
    let start: f64 = start.parse().ok()?;
    let end: f64 = end.parse().ok()?;
    let format_point = |index: u8| {
        let fraction = f64::from(index) / f64::from(FLOAT_RANGE_POINTS - 1);
        let value = if start > 0.0 {
            start * (end / start).powf(fraction)
        } else {
            start + (end - start) * fraction
        };
        format!("{value:.2e}")
    };
    (start < end).then(|| (0..FLOAT_RANGE_POINTS).map(format_point).collect())
}

fn format_ranking(axes: &[Axis], result: &SearchResult) -> String {
    let names = axes.iter().map(|axis| axis.name.as_str());
    let header = names.clone().chain([metric_title(result.metric), "leaves"]);
    let mut rows = vec![header.map(str::to_owned).collect::<Vec<_>>()];
    for trial in result.trials.iter().take(MAX_LISTED_TRIALS) {
        let score =
            format_estimate(ScoreEstimate::new(trial.score, trial.standard_error), result.metric);
        rows.push([&trial.values[..], &[score, format!("{:.0}", trial.mean_leaf_count)]].concat());
    }
    let flags: String = names
        .zip(&result.trials[0].values)
        .flat_map(|(name, value)| [" --", name, " ", value])
        .collect();
    format!(
        "Evaluated {} on {}:\n{}\nSelected:{flags}\nThe selected score is optimistically biased; evaluate on a separate test set.",
        format_count(result.trials.len(), "candidate", "candidates"),
        format_folds(&result.strategy.to_text(), result.fold_count),
        format_table(&rows)
    )
}
