//! Checks each layout and input type, on each board and in each language, against the interpreter.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tree_budget::Budget;
use tree_compile::{Compiler, Cpu, InputType, Layout};
use tree_model::{Model, Precision};
use tree_train::{Cart, quantize};

use super::boards::{Target, list_targets};
use super::build::{Build, Interface, PredictionKind};
use super::emulator::emulate;
use super::fixtures;
use super::footprint::find_forbidden_symbols;

const LAYOUTS: [Layout; 4] = [Layout::Branches, Layout::Table, Layout::BranchFree, Layout::Packed];
/// Four kinds of model, with each of seven input types.
const CASES_PER_LAYOUT: usize = 28;
const MAX_BOUNDARY_ROWS: usize = 150;
/// The fraction of size estimates that must be within 15% of the linked size.
const MIN_CLOSE_FRACTION: f64 = 0.85;

struct Case {
    model: Model,
    layout: Layout,
    rows: Vec<Vec<f64>>,
}

#[derive(Default)]
struct Outcome {
    emulated_row_count: usize,
    /// `None` if there is no estimate.
    is_estimate_close: Option<bool>,
}

fn make_case(index: usize) -> Result<Case> {
    let input_type = InputType::ALL[index % 7];
    let data = fixtures::read_penguins(["species", "sex", "body_mass_g"][index % 3])?;
    let options = fixtures::make_options(index, &data, 6, 20);
    let mut model = fixtures::set_input_type(options, input_type, &data).fit(&data)?;
    if data.target().classes.is_none() && index % 5 < 3 {
        model = quantize(&model, 8)?.model;
    }
    if index % 5 == 4 {
        model = fixtures::imitate_import(&model, index / 5)?;
    }
    // The leaves of this model are weighted votes.
    if index % CASES_PER_LAYOUT == 15 {
        let options = fixtures::set_input_type(Cart::boost().folds(2), input_type, &data);
        model = Budget::new(Cpu::CortexM0).flash(2000).train(&options, &data)?;
    }
    if index % 5 == 2 {
        model = fixtures::add_markers(&model, index / 5)?;
    }
    let input = Compiler::new().resolve_input(&model)?;
    let boundary_rows = Compiler::new().boundaries(&model)?.rows;
    let stride = boundary_rows.len().div_ceil(MAX_BOUNDARY_ROWS);
    let data_rows = (0..data.row_count())
        .step_by(7)
        .map(|row| input.encode_row(&model.schema().features, &data.features().row(row)));
    let rows = boundary_rows.into_iter().step_by(stride).chain(data_rows).collect();
    Ok(Case { model, layout: LAYOUTS[index / CASES_PER_LAYOUT], rows })
}

pub fn check() -> Result<()> {
    let cases = (0..LAYOUTS.len() * CASES_PER_LAYOUT).map(make_case).collect::<Result<Vec<_>>>()?;
    for target in list_targets() {
        let check_with_context = |(index, case): (usize, &Case)| {
            check_case(target, case)
                .with_context(|| format!("case {index}, as {} in {target}", case.layout))
        };
        let outcomes =
            cases.par_iter().enumerate().map(check_with_context).collect::<Result<Vec<_>>>()?;
        let estimates = || outcomes.iter().filter_map(|outcome| outcome.is_estimate_close);
        let estimate_count = estimates().count();
        let close_count = estimates().filter(|&is_close| is_close).count();
        let emulation_summary =
            match outcomes.iter().map(|outcome| outcome.emulated_row_count).sum() {
                0_usize => "none is run".into(),
                row_count => format!("{row_count} predictions are correct"),
            };
        println!(
            "{target}: {} models build as expected, and {emulation_summary}. {close_count} of {estimate_count} estimates are within 15%.",
            cases.len()
        );
        ensure!(
            close_count as f64 >= MIN_CLOSE_FRACTION * estimate_count as f64,
            "too few estimates are within 15%; run `cargo xtask flash-weights`"
        );
    }
    Ok(())
}

fn check_case(target: Target, Case { model, layout, rows }: &Case) -> Result<Outcome> {
    let cpu = target.board.cpu;
    let compiler = Compiler::new().name("m").layout(*layout);
    let mut interface = Interface::from_model(model, &compiler)?;
    if model.fraction_bits().is_some() {
        interface.prediction_kind = PredictionKind::FixedPoint;
    }
    let build = Build::new(target, &compiler.generate(model, target.language)?, interface);
    if cpu == Cpu::Avr
        && (interface.input_type == InputType::F64 || interface.precision == Precision::F64)
    {
        let is_rejected = build.is_err_and(|error| error.to_string().contains("64-bit double"));
        ensure!(is_rejected, "expected a build error about the 64-bit double");
        return Ok(Outcome::default());
    }
    let build = build?;
    let footprint = build.measure_predict()?;
    let has_sums = model.aggregation().is_some() || *layout == Layout::BranchFree;
    let allows_soft_float = has_sums
        && (interface.prediction_kind == PredictionKind::Value
            || model.quantization_step().is_none());
    let forbidden_symbols =
        find_forbidden_symbols(target.board, &build.image_path(), allows_soft_float)?;
    ensure!(forbidden_symbols.is_empty(), "it links {forbidden_symbols:?}");
    let allows_ram = cpu == Cpu::Avr && *layout == Layout::BranchFree;
    ensure!(
        footprint.ram == 0 || allows_ram,
        "it takes {} bytes of RAM, expected 0",
        footprint.ram
    );

    let mut outcome = Outcome::default();
    if let Some(cost) = compiler.cost(model, *layout)?
        && interface.prediction_kind != PredictionKind::FixedPoint
    {
        let flash = footprint.flash;
        let bound = cost.flash_bound(cpu, target.language).context("the target has no bound")?;
        ensure!(
            flash <= bound,
            "its {flash} bytes exceed the bound of {bound}; run `cargo xtask flash-weights`"
        );
        let estimate = cost.flash(cpu, target.language);
        outcome.is_estimate_close =
            estimate.map(|estimate| estimate.abs_diff(flash) as f64 <= 0.15 * flash as f64);
    }

    let Some(emulation) = emulate(&build, rows, false)? else { return Ok(outcome) };
    let result_count = emulation.results.len();
    ensure!(
        result_count == rows.len(),
        "it predicted {result_count} rows, expected {}",
        rows.len()
    );
    let input = compiler.resolve_input(model)?;
    for (row, actual) in rows.iter().zip(emulation.results) {
        let expected =
            compute_expected_bits(model, &input.decode_row(&model.schema().features, row));
        ensure!(actual == expected, "for {row:?} it returns {actual:x?}, expected {expected:x?}");
    }
    Ok(Outcome { emulated_row_count: rows.len(), ..outcome })
}

/// Returns the bits that the harness must print for `row`.
fn compute_expected_bits(model: &Model, row: &[f64]) -> Vec<u64> {
    let to_bits = |value: f64| match model.schema().target.precision {
        Precision::F32 => (value as f32).to_bits().into(),
        Precision::F64 => value.to_bits(),
    };
    let values = model.predict_values(row);
    if let Some(class) = model.predict_class(row) {
        return [class as u64].into_iter().chain(values.into_iter().map(to_bits)).collect();
    }
    let prediction = match model.fraction_bits().and(model.quantization_step()) {
        Some(step) => ((values[0] / step) as i32 as u32).into(),
        None => to_bits(values[0]),
    };
    [prediction].into_iter().chain(model.predict_raw(row).into_iter().map(to_bits)).collect()
}
