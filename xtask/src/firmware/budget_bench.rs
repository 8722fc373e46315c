//! Compares the test accuracy of treec and emlearn for each size of flash.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use rayon::prelude::*;
use tree_budget::Budget;
use tree_compile::{Compiler, Cpu, InputType};
use tree_train::{Cart, CvStrategy};

use super::boards::BOARDS;
use super::budgets::check_fits_budget;
use super::build::Interface;
use super::emlearn::Baseline;
use super::fixtures;

const DATASETS: [(&str, InputType); 4] = [
    ("magic_gamma", InputType::F32),
    ("har_weightlifting", InputType::F32),
    ("pendigits", InputType::U8),
    ("covertype_50k", InputType::I16),
];
const BUDGETS_KIB: [usize; 5] = [2, 4, 8, 16, 32];
const BASELINE_TREE_COUNTS: [usize; 6] = [1, 3, 5, 7, 10, 20];
const BASELINE_LEAF_COUNTS: [usize; 9] = [100, 200, 300, 450, 700, 1000, 1500, 2400, 3600];

/// Returns, for each of [`BUDGETS_KIB`], the best test accuracy of an emlearn model that fits it.
fn find_best_baselines(path: &Path, interface: Interface) -> Result<[Option<f64>; 5]> {
    let shapes: Vec<String> = (BASELINE_TREE_COUNTS.iter())
        .flat_map(|tree_count| {
            BASELINE_LEAF_COUNTS.map(|leaf_count| format!("{tree_count}x{leaf_count}"))
        })
        .collect();
    let measure_smallest_build = |baseline: &Baseline| {
        let sizes = baseline
            .build_all(&BOARDS[0], interface)
            .map(|build| Ok(build?.measure_predict()?.flash));
        Ok(sizes.collect::<Result<Vec<_>>>()?.into_iter().min().unwrap_or(usize::MAX))
    };
    let baselines = Baseline::train_all(path, interface.input_type, &shapes)?;
    let sizes = baselines.par_iter().map(measure_smallest_build).collect::<Result<Vec<_>>>()?;
    Ok(BUDGETS_KIB.map(|kib| {
        let fitting = baselines.iter().zip(&sizes).filter(|&(_, &size)| size <= kib << 10);
        fitting.map(|(baseline, _)| baseline.accuracy).reduce(f64::max)
    }))
}

pub fn run(directory: &Path) -> Result<()> {
    println!("| data | tool | {} |", BUDGETS_KIB.map(|kib| format!("{kib} KiB")).join(" | "));
    println!("{}|", "| --- ".repeat(2 + BUDGETS_KIB.len()));
    for (name, input_type) in DATASETS {
        let path = directory.join(format!("{name}.csv"));
        let [training_set, test_set] = fixtures::split_train_test(&fixtures::read_dataset(&path)?)?;
        let options = Cart::new().input(input_type).split(CvStrategy::Random);
        let mut columns = Vec::new();
        let mut interface = None;
        for flash in BUDGETS_KIB.map(|kib| kib << 10) {
            let start = Instant::now();
            let model = Budget::new(Cpu::CortexM0).flash(flash).train(&options, &training_set)?;
            let seconds = start.elapsed().as_secs_f64();
            let accuracy = tree_score::evaluate(&model, &test_set)?.default_score();
            let size = check_fits_budget(&model, Cpu::CortexM0, flash)?;
            columns.push(format!("{accuracy:.4} / {size} / {seconds:.0}"));
            interface = Some(Interface::from_model(&model, &Compiler::new())?);
        }
        let baseline_columns =
            find_best_baselines(&path, interface.context("there is no budget")?)?.map(|accuracy| {
                accuracy.map_or("none fits".into(), |accuracy| format!("{accuracy:.4}"))
            });
        println!("| {name}, {input_type} | treec | {} |", columns.join(" | "));
        println!("| | emlearn | {} |", baseline_columns.join(" | "));
    }
    Ok(())
}
