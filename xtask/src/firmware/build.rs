//! Compiles and links one model for one board.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use tempfile::TempDir;
use tree_compile::{Compiler, Cpu, InputType, Language};
use tree_model::{Model, Precision};

use super::boards::{BOARDS, Board, Target};
use super::footprint::{Footprint, measure_footprint};
use crate::{root, shell};

const STRICT_C: &str = "-std=c99 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror";

/// For each Rust target, the directory with its `core` and `compiler_builtins`.
static RUST_LIBRARY_DIRECTORIES: LazyLock<HashMap<&str, String>> = LazyLock::new(|| {
    let find_directory = |target: &'static str| {
        let command = format!("rustc $CROSS_RUSTFLAGS --target {target} --print target-libdir");
        Some((target, shell(root(), &command).ok()?.trim().to_owned()))
    };
    BOARDS.iter().filter_map(|board| board.rust_target).filter_map(find_directory).collect()
});

/// What `predict` returns.
#[derive(Clone, Copy, PartialEq)]
pub enum PredictionKind {
    Class,
    Value,
    FixedPoint,
}

/// The signatures of the C functions `predict` and `values`, which wrap the generated code.
#[derive(Clone, Copy)]
pub struct Interface {
    pub input_type: InputType,
    pub feature_count: usize,
    /// The precision of predicted values and probabilities.
    pub precision: Precision,
    pub prediction_kind: PredictionKind,
    /// The number of probabilities or raw scores that `values` writes; 0 if it is not called.
    pub value_count: usize,
    /// Whether `predict` takes an `Input` and is the only function. It can then only be measured.
    pub takes_input: bool,
}

impl Interface {
    pub fn from_model(model: &Model, compiler: &Compiler) -> Result<Self> {
        let target = &model.schema().target;
        let is_classifier = target.classes.is_some();
        Ok(Self {
            input_type: compiler.resolve_input(model)?.kind,
            feature_count: model.schema().features.len(),
            precision: target.precision,
            prediction_kind: if is_classifier {
                PredictionKind::Class
            } else {
                PredictionKind::Value
            },
            value_count: target.output_count(),
            takes_input: false,
        })
    }

    /// Formats the definitions of the C types `Value`, `Real`, `Prediction` and `Printed`.
    pub fn format_c_types(&self) -> String {
        let value_type = match self.input_type {
            InputType::F32 => "float",
            InputType::F64 => "double",
            InputType::I32 => "int32_t",
            InputType::I16 => "int16_t",
            InputType::U16 => "uint16_t",
            InputType::I8 => "int8_t",
            InputType::U8 => "uint8_t",
        };
        let real_type = if self.precision == Precision::F32 { "float" } else { "double" };
        let [prediction_type, printed_type] = match self.prediction_kind {
            PredictionKind::Class => ["int", "int32_t"],
            PredictionKind::Value => ["Real"; 2],
            PredictionKind::FixedPoint => ["int32_t"; 2],
        };
        format!(
            "#include <stdint.h>
typedef {value_type} Value;
typedef {real_type} Real;
typedef {prediction_type} Prediction;
typedef {printed_type} Printed;\n"
        )
    }

    /// The generated functions that `predict` and `values` call.
    fn row_functions(&self) -> [&'static str; 2] {
        match self.prediction_kind {
            PredictionKind::Class => ["predict_row", "probabilities_row"],
            PredictionKind::Value => ["predict_row", "raw_scores_row"],
            PredictionKind::FixedPoint => ["predict_fixed_row", "raw_scores_row"],
        }
    }

    fn format_c_wrappers(&self) -> String {
        if self.takes_input {
            return "Prediction predict(const m_input *input) { return m_predict(input); }\n"
                .into();
        }
        let [predict, values] = self.row_functions();
        format!(
            "Prediction predict(const Value *row) {{ return m_{predict}(row); }}
void values(const Value *row, Real *out) {{ m_{values}(row, out); }}\n"
        )
    }

    fn format_rust_wrappers(&self) -> String {
        let Self { input_type, precision, .. } = self;
        let prediction_type = match self.prediction_kind {
            PredictionKind::Value => precision.to_string(),
            _ => "i32".into(),
        };
        let export = "#[unsafe(no_mangle)] extern \"C\" fn";
        if self.takes_input {
            return format!(
                "{export} predict(input: &m::Input) -> {prediction_type} {{ m::predict(input) as _ }}"
            );
        }
        let [predict, values] = self.row_functions();
        let value_count =
            if self.prediction_kind == PredictionKind::Class { "m::CLASSES" } else { "1" };
        let row = format!("row: &[{input_type}; m::FEATURES]");
        format!(
            "{export} predict({row}) -> {prediction_type} {{ m::{predict}(row) as _ }}
            {export} values({row}, out: &mut [{precision}; {value_count}]) {{ *out = m::{values}(row); }}"
        )
    }
}

/// An object file that defines `predict`, in a temporary directory.
pub struct Build {
    pub board: &'static Board,
    pub interface: Interface,
    directory: TempDir,
    /// The linker arguments for the runtime libraries of the object's language.
    runtime_libraries: String,
}

impl Build {
    /// Compiles `code`, which treec generated with the name `m`.
    pub fn new(
        Target { board, language }: Target,
        code: &str,
        interface: Interface,
    ) -> Result<Self> {
        if language == Language::C {
            return Self::from_c(
                board,
                &(code.to_owned() + &interface.format_c_wrappers()),
                STRICT_C,
                interface,
            );
        }
        let directory = tempfile::tempdir()?;
        let wrappers = interface.format_rust_wrappers();
        let panic_handler =
            "#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }";
        fs::write(directory.path().join("m.rs"), code)?;
        fs::write(
            directory.path().join("lib.rs"),
            format!("#![no_std] mod m; {wrappers} {panic_handler}"),
        )?;
        let target = board.rust_target.context("Rust does not build for this board")?;
        // Emitting only the object is several times as fast as copying `core` into a static
        // library.
        let options = "--edition 2024 --crate-type staticlib --emit obj -C opt-level=s -C codegen-units=1 -D warnings";
        shell(
            directory.path(),
            &format!("rustc $CROSS_RUSTFLAGS --target {target} {options} lib.rs -o model.o"),
        )?;
        let library_directory =
            RUST_LIBRARY_DIRECTORIES.get(target).context("rustc lacks the target")?;
        let runtime_libraries = format!(
            "'{library_directory}'/libcore*.rlib '{library_directory}'/libcompiler_builtins*.rlib"
        );
        Ok(Self { board, interface, directory, runtime_libraries })
    }

    /// Compiles C code that defines `predict` itself.
    pub fn from_c(
        board: &'static Board,
        code: &str,
        options: &str,
        interface: Interface,
    ) -> Result<Self> {
        let directory = tempfile::tempdir()?;
        let build = Self { board, interface, directory, runtime_libraries: String::new() };
        fs::write(build.directory().join("model.c"), interface.format_c_types() + code)?;
        build.run_gcc(&format!("{options} -ffunction-sections -fdata-sections -c model.c"))?;
        Ok(build)
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// The path of the image that was linked last.
    pub fn image_path(&self) -> PathBuf {
        self.directory().join("image")
    }

    fn run_gcc(&self, arguments: &str) -> Result<()> {
        let Board { tool_prefix, flags, .. } = self.board;
        shell(self.directory(), &format!("{tool_prefix}gcc {flags} -Os {arguments}")).map(drop)
    }

    /// Links the object with `arguments`, which may name further sources.
    pub fn link(&self, arguments: &str) -> Result<()> {
        let script = format!("-T '{}/examples/firmware/c/board.ld'", root().display());
        let c_libraries = match self.board.cpu {
            Cpu::Avr => String::new(),
            Cpu::Rv32imc => script + " -nostdlib -lgcc",
            _ => script + " -nostartfiles --specs=nano.specs -lm",
        };
        let runtime_libraries = &self.runtime_libraries;
        self.run_gcc(&format!(
            "{arguments} model.o {runtime_libraries} {c_libraries} -Wl,--gc-sections -o image"
        ))
    }

    /// Links `predict` alone, and measures it with all that it calls.
    pub fn measure_predict(&self) -> Result<Footprint> {
        self.link("-nostartfiles -e predict")?;
        measure_footprint(self.board, &self.image_path())
    }
}
