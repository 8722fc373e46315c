//! Benchmarks of the build time and prediction latency of generated code.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use ndarray::Array2;
use tempfile::TempDir;
use tree_compile::{Compiler, InputType, Language, Layout};
use tree_model::{Model, Precision};
use tree_train::Cart;

use crate::baselines::{Launcher, PACKAGE_DIRECTORY};
use crate::dataset::BenchmarkDataset;
use crate::report::{self, Measurements};
use crate::timing::{DEFAULT_TIMEOUT, run_with_timeout};

/// The names of the elements of [`SingleRowTimes::variant_seconds`].
pub const VARIANT_NAMES: [&str; 4] =
    ["C, branch-free", "Rust, branch-free", "C, branches", "Rust, branches"];
const EMPTY_MAIN: &str = "fn main() {}";
const BYTES_PER_MIB: f64 = 1024.0 * 1024.0;

/// How a program includes the generated code.
#[derive(Clone, Copy, PartialEq)]
pub enum EntryPoint {
    Macro,
    Rust,
    C,
}

impl EntryPoint {
    pub const ALL: [Self; 3] = [Self::Macro, Self::Rust, Self::C];

    pub fn name(self) -> &'static str {
        match self {
            Self::Macro => "macro",
            Self::Rust => "Rust",
            Self::C => "C",
        }
    }
}

pub struct ProgramTimes {
    /// The time to generate the code and build the program.
    pub build_seconds: f64,
    pub row_seconds: f64,
}

/// Prediction times in seconds per row.
pub struct SingleRowTimes {
    /// The time of the faster layout in C.
    pub best_c_seconds: f64,
    /// The time of each of [`VARIANT_NAMES`].
    pub variant_seconds: Vec<f64>,
}

/// A temporary crate that depends on `tree_macro` and contains the input rows.
pub struct Harness {
    directory: TempDir,
}

impl Harness {
    pub fn new(rows: &Array2<f32>) -> Result<Self> {
        let harness = Self { directory: tempfile::tempdir()? };
        let repository = Path::new(PACKAGE_DIRECTORY).join("../..");
        let macro_path = repository.join("crates/tree_macro").display().to_string();
        let manifest = format!(
            r#"
            [package]
            name = "timer"
            edition = "2024"
            [[bin]]
            name = "timer"
            path = "main.rs"
            [dependencies]
            tree_macro = {{ path = {macro_path:?} }}
            "#
        );
        let row_bytes: Vec<u8> = rows.iter().flat_map(|value| value.to_ne_bytes()).collect();
        harness.write_file("rows", row_bytes)?;
        harness.write_file("Cargo.lock", fs::read(repository.join("Cargo.lock"))?)?;
        harness.write_file("Cargo.toml", manifest)?;
        Ok(harness)
    }

    /// Builds and runs a program that predicts one row at a time. For a classifier it computes
    /// probabilities, as tl2cgen's code does.
    pub fn build_and_run(
        &self,
        model: &Model,
        entry_point: EntryPoint,
        layout: Layout,
    ) -> Result<ProgramTimes> {
        if entry_point == EntryPoint::Macro {
            // Build the macro's dependencies before the measurement starts.
            self.write_file("main.rs", EMPTY_MAIN)?;
            self.run_shell("cargo build --release --quiet")?;
        }
        let start = Instant::now();
        self.build_program(model, entry_point, layout)?;
        let build_seconds = start.elapsed().as_secs_f64();

        let mut command = Command::new(self.directory.path().join("timer"));
        command.stdin(File::open(self.directory.path().join("rows"))?);
        let row_seconds = run_with_timeout(&mut command, DEFAULT_TIMEOUT)?[0];
        Ok(ProgramTimes { build_seconds, row_seconds })
    }

    /// Builds the executable `timer`.
    fn build_program(&self, model: &Model, entry_point: EntryPoint, layout: Layout) -> Result<()> {
        let target = &model.schema().target;
        let function =
            if target.classes.is_some() { "probabilities_row" } else { "raw_scores_row" };
        let compiler = Compiler::new().name("m").input(InputType::F32).layout(layout);
        match entry_point {
            EntryPoint::Macro => {
                let layout = layout.name().replace('-', "_");
                let module = format!(
                    r#"#[tree_macro::model("m.json", input = f32, layout = {layout})] mod m {{}}"#
                );
                model.save(self.directory.path().join("m.json"))?;
                self.write_file("main.rs", module + &format_rust_main(function))?;
                self.run_shell("cargo build --release --quiet && cp target/release/timer .")
            }
            EntryPoint::Rust => {
                self.write_file("m.rs", compiler.generate(model, Language::Rust)?)?;
                self.write_file("main.rs", format!("mod m;{}", format_rust_main(function)))?;
                self.run_shell("rustc --edition 2024 -O main.rs -o timer")
            }
            EntryPoint::C => {
                self.write_file("m.h", compiler.generate(model, Language::C)?)?;
                self.write_file("model.h", format_c_adapter(function, target.precision))?;
                self.run_shell(&format!("cc -O3 -I. '{PACKAGE_DIRECTORY}/one_row.c' -o timer"))
            }
        }
    }

    fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(self.directory.path().join(name), contents)?)
    }

    fn run_shell(&self, command_line: &str) -> Result<()> {
        let status =
            Command::new("sh").args(["-c", command_line]).current_dir(&self.directory).status()?;
        ensure!(status.success(), "`{command_line}` failed with {status}");
        Ok(())
    }
}

/// Returns the header `model.h` that `one_row.c` includes.
fn format_c_adapter(function: &str, precision: Precision) -> String {
    let score_type = if precision == Precision::F32 { "float" } else { "double" };
    format!(
        r#"#include "m.h"
        typedef float FeatureValue;
        #define FEATURE_COUNT M_FEATURES
        #define SET_FEATURE(feature, value) (feature) = (value)
        static double PREDICT(FeatureValue *row) {{
            static {score_type} scores[M_SCORES + 1];
            m_{function}(row, scores);
            __asm__("" : : "r"(scores) : "memory");
            return scores[0];
        }}
        "#
    )
}

/// Returns the Rust equivalent of `one_row.c`.
///
/// `black_box` hides the number of runs from the optimizer. If the loop were unrolled, each run
/// would start with a cold branch predictor.
fn format_rust_main(function: &str) -> String {
    format!(
        r#"use std::{{hint::black_box, io::Read, time::Instant}};
        fn main() {{
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes).unwrap();
            let values: Vec<f32> =
                bytes.as_chunks().0.iter().map(|&chunk| f32::from_ne_bytes(chunk)).collect();
            let rows = values.as_chunks().0;
            let mut seconds: Vec<f64> = (0..black_box(15)).map(|_| {{
                let start = Instant::now();
                for row in rows {{ black_box(m::{function}(black_box(row))); }}
                start.elapsed().as_secs_f64() / rows.len() as f64
            }}).collect();
            seconds.sort_by(f64::total_cmp);
            println!("{{}}", seconds[7]);
        }}"#
    )
}

pub fn time_single_row(model: &Model, rows: &Array2<f32>) -> Result<SingleRowTimes> {
    let harness = Harness::new(rows)?;
    let mut best_c_seconds = f64::INFINITY;
    let mut variant_seconds = Vec::new();
    for layout in [Layout::BranchFree, Layout::Branches] {
        let c_seconds = harness.build_and_run(model, EntryPoint::C, layout)?.row_seconds;
        let rust_seconds = harness.build_and_run(model, EntryPoint::Rust, layout)?.row_seconds;
        best_c_seconds = best_c_seconds.min(c_seconds);
        variant_seconds.extend([c_seconds, rust_seconds]);
    }
    Ok(SingleRowTimes { best_c_seconds, variant_seconds })
}

/// Prints the time and peak memory of release builds of a crate that calls `predict` through the
/// macro, for models of `dataset`.
pub fn run_build_benchmark(launcher: &Launcher, dataset: &BenchmarkDataset) -> Result<()> {
    let harness = Harness::new(&Array2::zeros((0, 0)))?;
    let data = dataset.matrix.to_dataset()?;
    let measure_build = |label: String, main_source: &str| -> Result<Measurements> {
        harness.write_file("main.rs", main_source)?;
        let mut command = launcher.make_script_command("ensembles.py");
        command.arg("job=build").arg(format!("directory={}", harness.directory.path().display()));
        let output = run_with_timeout(&mut command, DEFAULT_TIMEOUT)?;
        Ok(Measurements { label, values: vec![output[0], output[1] / BYTES_PER_MIB] })
    };
    let mut rows = vec![measure_build("the macro's dependencies".into(), EMPTY_MAIN)?];
    let nodes_per_round = Cart::boost().trees(1).fit(&data)?.node_count();
    for node_count in [20_000, 200_000] {
        for (model_kind, params) in [
            ("boosted", Cart::boost().trees(node_count / nodes_per_round + 1)),
            ("forest", Cart::forest().trees(node_count / 1000).max_leaf_nodes(501)),
        ] {
            let model = params.fit(&data)?;
            model.save(harness.directory.path().join("model.json"))?;
            for layout in ["branches", "table", "branch_free"] {
                let main_source = format!(
                    r#"#[tree_macro::model("model.json", layout = {layout})] mod m {{}}
                    fn main() {{
                        println!("{{:?}}", m::predict(&std::hint::black_box(m::Input::MISSING)));
                    }}"#
                );
                let label = format!("{model_kind}, {} nodes, {layout}", model.node_count());
                rows.push(measure_build(label, &main_source)?);
            }
        }
    }
    let title = format!("Release builds through the macro, on {}", dataset.name);
    report::print_measurements(&title, &["seconds", "peak MiB"], &rows, |value| {
        format!("{value:.1}")
    });
    Ok(())
}
