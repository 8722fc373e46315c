//! Checks flash budgets and size bounds against the linkers.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tree_budget::Budget;
use tree_compile::{Compiler, Cpu, InputType, Layout};
use tree_data::{Column, Dataset, Labels, Table};
use tree_model::Model;
use tree_train::{Cart, Prune};

use super::boards::{BOARDS, Target, list_targets};
use super::fixtures;
use super::linked_size::measure_linked_size;

const INPUT_TYPES: [InputType; 5] =
    [InputType::F32, InputType::I16, InputType::U8, InputType::F32, InputType::I32];
const BUDGETS_PER_BOARD: usize = 7;

/// Checks that `predict` and `predict_row` fit `flash` in each language, and returns the largest
/// size.
pub fn check_fits_budget(model: &Model, cpu: Cpu, flash: usize) -> Result<usize> {
    let targets = list_targets().into_iter().filter(|target| target.board.cpu == cpu);
    let builds: Vec<_> = targets.flat_map(|target| [(target, false), (target, true)]).collect();
    let check_size = |&(target, takes_input): &(Target, bool)| {
        let size =
            measure_linked_size(target, &Compiler::new().flash(flash, cpu), model, takes_input)?
                .context("the model does not link")?;
        ensure!(size <= flash, "{target} takes {size} bytes, expected at most {flash}");
        Ok(size)
    };
    Ok(builds
        .par_iter()
        .map(check_size)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .max()
        .unwrap_or(0))
}

/// Trains and compresses models to budgets that the penguins can fill.
pub fn check() -> Result<()> {
    let datasets = ["island", "sex", "body_mass_g"].map(fixtures::read_penguins);
    let datasets = datasets.into_iter().collect::<Result<Vec<_>>>()?;
    for (board_index, board) in BOARDS.iter().enumerate() {
        let percentages = (board_index * BUDGETS_PER_BOARD..(board_index + 1) * BUDGETS_PER_BOARD)
            .map(|index| {
                check_budget(index, board.cpu, &datasets[index % 3])
                    .with_context(|| format!("budget {index}"))
            })
            .collect::<Result<Vec<_>>>()?;
        println!(
            "On {}, models use these percentages of their budgets: {percentages:?}.",
            board.cpu
        );
    }
    check_widening()?;
    check_wide_models(&datasets[1])
}

/// Makes one model for a budget, and returns the percentage of the budget that it uses.
fn check_budget(index: usize, cpu: Cpu, data: &Dataset) -> Result<usize> {
    let soft_float_bytes = if data.target().classes.is_none() { 1000 } else { 0 };
    let flash = [500, 800, 1100, 2000][index % 4] + soft_float_bytes;
    let budget = Budget::new(cpu).flash(flash);
    let with_input = |options| fixtures::set_input_type(options, INPUT_TYPES[index % 5], data);
    let model = match index % BUDGETS_PER_BOARD {
        0..3 => budget.train(&with_input(Cart::new()), data)?,
        3..5 => budget.train(&with_input(Cart::boost()), data)?,
        _ => budget.compress(&with_input(Cart::forest().trees(20)).fit(data)?, data)?.model,
    };
    Ok(100 * check_fits_budget(&model, cpu, flash)? / flash)
}

/// `predict` copies only the used fields of a wide `Input`, so the unused ones take no flash.
fn check_wide_models(data: &Dataset) -> Result<()> {
    for input_type in [InputType::F32, InputType::I16] {
        let options = fixtures::set_input_type(Cart::new().max_leaf_nodes(8), input_type, data);
        let model = fixtures::add_markers(&options.fit(data)?, 1)?;
        let model = fixtures::add_unused_features(&model, 2000)?;
        for layout in [Layout::Branches, Layout::Table] {
            check_bound(&model, layout)
                .with_context(|| format!("2000 features of {input_type}"))?;
        }
    }
    Ok(())
}

/// `predict` converts f32 fields for an f64 row, with a routine that is larger than a small model.
fn check_widening() -> Result<()> {
    let columns = vec![
        Column::f64("time", vec![1e9, 1e9, 2e9, 2e9]),
        Column::f32("heat", vec![0.5, 1.5, 0.5, 1.5]),
    ];
    let data = Dataset::new(Table::new(columns)?, "y", Labels::classes([0, 1, 2, 3]))?;
    check_bound(&Cart::new().prune(Prune::None).fit(&data)?, Layout::Branches)
}

/// Compares the linked size of `predict` with its bound, on each target.
fn check_bound(model: &Model, layout: Layout) -> Result<()> {
    let compiler = Compiler::new().layout(layout);
    let cost = compiler.cost(model, layout)?.context("the layout has no cost")?;
    for target in list_targets() {
        let size = measure_linked_size(target, &compiler, model, true)?;
        let bound = cost.flash_bound(target.board.cpu, target.language);
        ensure!(size <= bound, "{target} takes {size:?} bytes, expected at most {bound:?}");
    }
    Ok(())
}
