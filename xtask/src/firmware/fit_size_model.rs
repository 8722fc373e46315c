//! Fits the coefficients of `tree_compile`'s code-size model to linked sizes.
//!
//! Each target gets two sets of coefficients: least squares for the estimate, and an upper
//! expectile for the bound. The bound is then multiplied by the smallest factor that covers every
//! sample in cross-validation by data set, plus a safety margin.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tree_compile::{Compiler, Cost, Language, Layout, SizeFeature};

use super::boards::{Target, list_targets};
use super::build::Interface;
use super::least_squares::{self, Observation, Prior, predict};
use super::linked_size::measure_source;
use super::size_samples::{MODELS_PER_SET, Sample, make_samples};
use crate::root;

const OUTPUT_PATH: &str = "crates/tree_compile/src/cost/coefficients.rs";
const FOLD_COUNT: usize = 6;
/// In the fit of the bound, the weight of an underestimate relative to an overestimate.
const UNDERESTIMATE_WEIGHT: f64 = 400.0;
/// The ridge prior on the bytes of one operation. Without it, a rare operation gets an extreme
/// coefficient, and one held-out sample then loosens the bound of every model.
const PRIOR_MEAN_BYTES: f64 = 2.0;
const PRIOR_WEIGHT: f64 = 3e-4;
const ROUTINE_PRIOR_WEIGHT: f64 = 1e-8;
/// The minimum ratio of a coefficient in the bound to that in the estimate.
const MIN_BOUND_RATIO: f64 = 0.8;
/// The factor on the bound, beyond what the worst held-out sample needs.
const SAFETY_FACTOR: f64 = 1.10;
const SAFETY_BYTES: f64 = 24.0;
const LAYOUT_GROUPS: [&str; 2] = ["branches", "table, packed"];

/// A sample's feature vector, and its linked size on each target.
struct MeasuredSample {
    fold: usize,
    /// An index into [`LAYOUT_GROUPS`].
    layout_group: usize,
    takes_input: bool,
    cost: Cost,
    features: Vec<(usize, f64)>,
    /// `None` where it does not build.
    sizes: Vec<Option<usize>>,
}

/// A sample on one target. Sizes are in bytes.
#[derive(Clone, Copy)]
struct Measurement<'a> {
    sample: &'a MeasuredSample,
    linked_size: f64,
    /// The linked size without the tables, whose size is known exactly.
    code_size: f64,
    /// What the bound adds for rarely linked library routines.
    allowance: f64,
}

struct Coefficients {
    estimate: Vec<f64>,
    bound: Vec<f64>,
}

/// The result for one target.
struct TargetFit {
    coefficients: Coefficients,
    /// For each layout group.
    bound_factors: [f64; 2],
    /// The rows of the accuracy table.
    report: String,
}

fn measure_sample(sample: &Sample, targets: &[Target]) -> Result<MeasuredSample> {
    let &Sample { dataset_index, ref model, layout, takes_input } = sample;
    let compiler = Compiler::new().name("m").layout(layout);
    let interface = Interface { takes_input, ..Interface::from_model(model, &compiler)? };
    let c_code = compiler.generate(model, Language::C)?;
    let rust_code = compiler.generate(model, Language::Rust)?;
    let measure = |&target: &Target| {
        measure_source(
            target,
            if target.language == Language::C { &c_code } else { &rust_code },
            interface,
        )
    };
    let cost = compiler.cost(model, layout)?.context("the layout has no cost")?;
    let features = (cost.feature_values(takes_input).enumerate())
        .filter(|&(_, value)| value > 0)
        .map(|(index, value)| (index, value as f64))
        .collect();
    Ok(MeasuredSample {
        fold: dataset_index % FOLD_COUNT,
        layout_group: usize::from(layout != Layout::Branches),
        takes_input,
        cost,
        features,
        sizes: targets.iter().map(measure).collect::<Result<_>>()?,
    })
}

/// Returns the weight of the prior on each coefficient. A library routine can take kilobytes, so
/// its coefficient is almost unconstrained.
fn list_prior_weights() -> Vec<f64> {
    let is_routine = |feature: &SizeFeature| feature.name().ends_with("_routine");
    let get_weight =
        |feature| if is_routine(feature) { ROUTINE_PRIOR_WEIGHT } else { PRIOR_WEIGHT };
    SizeFeature::ALL.iter().map(get_weight).collect()
}

fn fit_estimate(measurements: &[Measurement]) -> Vec<f64> {
    let observations: Vec<Observation> = (measurements.iter())
        .map(|measurement| Observation {
            features: &measurement.sample.features,
            target: measurement.code_size,
            scale: measurement.linked_size,
        })
        .collect();
    let means = vec![PRIOR_MEAN_BYTES; SizeFeature::ALL.len()];
    least_squares::fit(&observations, &Prior { means: &means, weights: &list_prior_weights() }, 1.0)
}

/// Fits each coefficient's nonnegative excess over its minimum.
fn fit_bound(measurements: &[Measurement], estimate: &[f64]) -> Vec<f64> {
    let minimums: Vec<f64> = estimate.iter().map(|bytes| MIN_BOUND_RATIO * bytes).collect();
    let observations: Vec<Observation> = (measurements.iter())
        .map(|measurement| Observation {
            features: &measurement.sample.features,
            target: measurement.code_size - predict(&minimums, &measurement.sample.features),
            scale: measurement.code_size + 100.0,
        })
        .collect();
    let means: Vec<f64> = estimate.iter().map(|bytes| (1.0 - MIN_BOUND_RATIO) * bytes).collect();
    let prior = Prior { means: &means, weights: &list_prior_weights() };
    let excesses = least_squares::fit(&observations, &prior, UNDERESTIMATE_WEIGHT);
    let mut bound: Vec<f64> =
        minimums.iter().zip(excesses).map(|(minimum, excess)| minimum + excess).collect();
    bound[SizeFeature::Intercept as usize] += SAFETY_BYTES;
    bound
}

fn fit_coefficients(measurements: &[Measurement]) -> Coefficients {
    let estimate = fit_estimate(measurements);
    let bound = fit_bound(measurements, &estimate);
    Coefficients { estimate, bound }
}

fn find_median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn fit_target(target: Target, measurements: &[Measurement]) -> TargetFit {
    let fit_without_fold = |fold: usize| {
        let training_set =
            measurements.iter().filter(|measurement| measurement.sample.fold != fold);
        fit_coefficients(&training_set.copied().collect::<Vec<_>>())
    };
    let fold_fits: Vec<Coefficients> = (0..FOLD_COUNT).map(fit_without_fold).collect();
    let coefficients = fit_coefficients(measurements);
    let mut report = String::new();
    let bound_factors = std::array::from_fn(|layout_group| {
        let group = || {
            measurements
                .iter()
                .filter(|measurement| measurement.sample.layout_group == layout_group)
        };
        let predict_bound = |Measurement { sample, .. }: &Measurement| {
            predict(&fold_fits[sample.fold].bound, &sample.features)
        };
        let find_required_factor = |measurement: &Measurement| {
            let final_bound = predict(&coefficients.bound, &measurement.sample.features);
            (measurement.code_size - measurement.allowance)
                / predict_bound(measurement).min(final_bound)
        };
        let factor = SAFETY_FACTOR * group().map(find_required_factor).fold(1.0, f64::max);
        let compute_error = |&Measurement { sample, linked_size, code_size, .. }: &Measurement| {
            (predict(&fold_fits[sample.fold].estimate, &sample.features) - code_size).abs()
                / linked_size
        };
        let errors: Vec<f64> = group()
            .filter(|measurement| !measurement.sample.takes_input)
            .map(compute_error)
            .collect();
        let close_fraction =
            errors.iter().filter(|&&error| error <= 0.15).count() as f64 / errors.len() as f64;
        let compute_excess = |measurement: &Measurement| {
            (factor * predict_bound(measurement) - measurement.code_size) / measurement.linked_size
        };
        let columns = [
            target.board.cpu.to_string(),
            format!("{:?}", target.language),
            LAYOUT_GROUPS[layout_group].into(),
            group().count().to_string(),
            format!("{:.1}%", 100.0 * find_median(errors)),
            format!("{:.0}%", 100.0 * close_fraction),
            format!("{:.0}%", 100.0 * find_median(group().map(compute_excess).collect())),
        ];
        report.extend(["| ", &columns.join(" | "), " |\n"]);
        factor
    });
    TargetFit { coefficients, bound_factors, report }
}

fn format_source(targets: &[Target], fits: &[TargetFit]) -> Result<String> {
    // Adding 0 turns -0 into +0.
    let format_row = |get_value: &dyn Fn(&TargetFit) -> f64| {
        let values: Vec<String> =
            fits.iter().map(|fit| format!("{:.2}", get_value(fit) + 0.0)).collect();
        format!("[{}]", values.join(", "))
    };
    let count = targets.len();
    let mut source = String::from(
        "//! The coefficients of the code-size model. Generated by `cargo xtask flash-weights`.

#![allow(clippy::approx_constant)]

use crate::cpu::Cpu;
use crate::language::Language;

/// The order of the columns below.\n",
    );
    writeln!(source, "pub(super) const TARGETS: [(Cpu, Language); {count}] = [")?;
    for Target { board, language } in targets {
        writeln!(source, "    (Cpu::{:?}, Language::{language:?}),", board.cpu)?;
    }
    writeln!(
        source,
        "];\n\n/// The factor on the bound: for branches, and for the table layouts."
    )?;
    writeln!(source, "#[rustfmt::skip]\npub(super) const BOUND_FACTORS: [[f32; {count}]; 2] = [")?;
    for layout_group in 0..LAYOUT_GROUPS.len() {
        writeln!(source, "    {},", format_row(&|fit| fit.bound_factors[layout_group]))?;
    }
    writeln!(
        source,
        "];\n\n/// Each feature's name, its bytes in the estimate, and its bytes in the bound."
    )?;
    writeln!(
        source,
        "#[rustfmt::skip]\npub(super) const COEFFICIENTS: &[(&str, [f32; {count}], [f32; {count}])] = &["
    )?;
    for (index, feature) in SizeFeature::ALL.iter().enumerate() {
        let estimates = format_row(&|fit| fit.coefficients.estimate[index]);
        let bounds = format_row(&|fit| fit.coefficients.bound[index]);
        writeln!(source, "    ({:?}, {estimates},\n        {bounds}),", feature.name())?;
    }
    Ok(source + "];\n")
}

/// Fits the model to `model_count` models of each CSV file in `directory`, and prints its accuracy.
pub fn run(directory: &Path, model_count: usize) -> Result<()> {
    ensure!(
        (1..=MODELS_PER_SET).contains(&model_count),
        "--models is {model_count}, expected 1 to {MODELS_PER_SET}"
    );
    let targets = list_targets();
    let samples = (make_samples(directory, model_count)?.par_iter())
        .map(|sample| measure_sample(sample, &targets))
        .collect::<Result<Vec<_>>>()?;
    let fit_at_index = |(target_index, &target): (usize, &Target)| {
        let measurements = samples.iter().filter_map(|sample| {
            let linked_size = sample.sizes[target_index]? as f64;
            let code_size = linked_size - sample.cost.table_bytes as f64;
            let allowance = sample.cost.library_allowance(target.board.cpu, target.language) as f64;
            Some(Measurement { sample, linked_size, code_size, allowance })
        });
        fit_target(target, &measurements.collect::<Vec<_>>())
    };
    let fits: Vec<TargetFit> = targets.par_iter().enumerate().map(fit_at_index).collect();
    println!(
        "| CPU | language | layout | models | median error | within 15% | median excess of the bound |"
    );
    println!("{}|", "| --- ".repeat(7));
    for fit in &fits {
        print!("{}", fit.report);
    }
    Ok(fs::write(root().join(OUTPUT_PATH), format_source(&targets, &fits)?)?)
}
