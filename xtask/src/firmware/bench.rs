//! Compares flash, instructions and stack with emlearn's, for models with the same options and
//! data.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tree_compile::{Compiler, InputType, Language, Layout};
use tree_model::Model;
use tree_train::{Cart, Prune, Voting};

use super::boards::{BOARDS, Board, Target};
use super::build::{Build, Interface};
use super::emlearn::Baseline;
use super::emulator::emulate;
use super::fixtures;

const DATASETS: [(&str, InputType); 4] = [
    ("magic_gamma", InputType::F32),
    ("har_weightlifting", InputType::F32),
    ("pendigits", InputType::U8),
    ("shuttle", InputType::I16),
];
const TEST_ROW_COUNT: usize = 200;
const CONFIGURATIONS: [(Layout, Language); 4] = [
    (Layout::Branches, Language::C),
    (Layout::Branches, Language::Rust),
    (Layout::Table, Language::C),
    (Layout::Table, Language::Rust),
];

struct Case {
    name: String,
    model: Model,
    rows: Vec<Vec<f64>>,
    baseline: Baseline,
}

#[derive(Clone, Copy)]
struct Measurement {
    flash: f64,
    instructions: f64,
    /// The bytes of stack, apart from a forest's vote counter of one byte for each class.
    stack: usize,
}

struct CaseResult {
    /// One for each of [`CONFIGURATIONS`].
    treec: Vec<Measurement>,
    /// The method `inline`, and then any `loadable`.
    emlearn: Vec<Measurement>,
}

fn make_cases(directory: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for (dataset_name, input_type) in DATASETS {
        let path = directory.join(format!("{dataset_name}.csv"));
        let [training_set, test_set] = fixtures::split_train_test(&fixtures::read_dataset(&path)?)?;
        let row_indices = (0..test_set.row_count()).step_by(test_set.row_count() / TEST_ROW_COUNT);
        let rows: Vec<_> = row_indices.map(|row| test_set.features().row(row)).collect();
        let kinds = [
            ("tree", Cart::new().prune(Prune::None)),
            ("forest", Cart::forest().trees(10).vote(Voting::Hard)),
        ];
        let shapes = kinds.each_ref().map(|&(kind, _)| kind.to_owned());
        for ((kind, options), baseline) in
            kinds.into_iter().zip(Baseline::train_all(&path, input_type, &shapes)?)
        {
            let model = options.max_depth(8).input(input_type).fit(&training_set)?;
            let name = format!("{dataset_name} {kind}, {input_type}");
            cases.push(Case { name, model, rows: rows.clone(), baseline });
        }
    }
    Ok(cases)
}

/// If `is_verified`, the build must predict the model's classes and use no static RAM.
fn measure_build(build: &Build, case: &Case, is_verified: bool) -> Result<Measurement> {
    let footprint = build.measure_predict()?;
    let emulation = emulate(build, &case.rows, true)?.context("the board has no emulator")?;
    if is_verified {
        let expected =
            case.rows.iter().map(|row| case.model.predict_class(row).map(|class| class as u64));
        let actual = emulation.results.iter().map(|results| results.first().copied());
        ensure!(actual.eq(expected), "{} predicts a wrong class", case.name);
        ensure!(footprint.ram == 0, "{} takes {} bytes of static RAM", case.name, footprint.ram);
    }
    let counter_bytes = case.model.aggregation().map_or(0, |_| case.model.score_count());
    Ok(Measurement {
        flash: footprint.flash as f64,
        instructions: emulation.mean_instructions,
        stack: emulation.stack_bytes.saturating_sub(counter_bytes),
    })
}

fn measure_case(board: &'static Board, case: &Case) -> Result<CaseResult> {
    let interface =
        Interface { value_count: 0, ..Interface::from_model(&case.model, &Compiler::new())? };
    let treec = CONFIGURATIONS.iter().map(|&(layout, language)| {
        let code = Compiler::new().name("m").layout(layout).generate(&case.model, language)?;
        measure_build(&Build::new(Target { board, language }, &code, interface)?, case, true)
    });
    let emlearn =
        case.baseline.build_all(board, interface).map(|build| measure_build(&build?, case, false));
    Ok(CaseResult {
        treec: treec.collect::<Result<_>>()?,
        emlearn: emlearn.collect::<Result<_>>()?,
    })
}

fn compute_geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

fn print_summary(results: &[CaseResult]) {
    let print_row = |title: &str, format_column: &dyn Fn(usize) -> String| {
        let columns: Vec<String> = (0..CONFIGURATIONS.len()).map(format_column).collect();
        println!("| {title} | {} | | |", columns.join(" | "));
    };
    print_row("fewer instructions than inline", &|column| {
        let speedups = results
            .iter()
            .map(|result| result.emlearn[0].instructions / result.treec[column].instructions);
        let min_speedup = speedups.clone().fold(f64::MAX, f64::min);
        format!("{:.2}× (least {min_speedup:.2}×)", compute_geometric_mean(speedups))
    });
    print_row("flash against inline", &|column| {
        let ratios =
            results.iter().map(|result| result.treec[column].flash / result.emlearn[0].flash);
        format!("{:.2}", compute_geometric_mean(ratios))
    });
    print_row("flash against the smaller", &|column| {
        let ratios = results.iter().map(|result| {
            let min_flash =
                result.emlearn.iter().map(|baseline| baseline.flash).fold(f64::MAX, f64::min);
            result.treec[column].flash / min_flash
        });
        format!("{:.2}", compute_geometric_mean(ratios))
    });
    print_row("most stack, less the counters", &|column| {
        results.iter().map(|result| result.treec[column].stack).max().unwrap_or(0).to_string()
    });
}

pub fn run(directory: &Path) -> Result<()> {
    let cases = make_cases(directory)?;
    for board in BOARDS.iter().filter(|board| board.machine.is_some()) {
        let results =
            cases.par_iter().map(|case| measure_case(board, case)).collect::<Result<Vec<_>>>()?;
        println!("\n### {}: bytes of flash / instructions / bytes of stack\n", board.cpu);
        println!(
            "| model | branches, C | branches, Rust | table, C | table, Rust | emlearn inline | emlearn loadable |"
        );
        println!("{}|", "| --- ".repeat(7));
        for (case, result) in cases.iter().zip(&results) {
            let mut columns: Vec<String> = (result.treec.iter().chain(&result.emlearn))
                .map(|Measurement { flash, instructions, stack }| {
                    format!("{flash} / {instructions:.0} / {stack}")
                })
                .collect();
            columns.resize(CONFIGURATIONS.len() + 2, "n/a".into());
            println!("| {} | {} |", case.name, columns.join(" | "));
        }
        print_summary(&results);
    }
    Ok(())
}
