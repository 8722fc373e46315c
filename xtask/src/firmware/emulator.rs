//! Runs a build in QEMU or simavr, with the test harness `harness.c`.

use std::fs;

use anyhow::{Context, Result};
use tree_compile::{Cpu, InputType};

use super::build::{Build, Interface};
use crate::{root, shell};

/// What a run in an emulator measured.
pub struct Emulation {
    /// For each row, the bits of the prediction and then of each value.
    pub results: Vec<Vec<u64>>,
    /// The stack use of `predict`, with all that it calls.
    pub stack_bytes: usize,
    /// The mean number of instructions in `predict` for a row; 0 if they were not counted.
    pub mean_instructions: f64,
}

fn encode_value(value: f64, input_type: InputType) -> Vec<u8> {
    match input_type {
        InputType::F32 => (value as f32).to_le_bytes().into(),
        InputType::F64 => value.to_le_bytes().into(),
        InputType::I32 => (value as i32).to_le_bytes().into(),
        InputType::I16 | InputType::U16 => (value as i32).to_le_bytes()[..2].into(),
        InputType::I8 | InputType::U8 => (value as i32).to_le_bytes()[..1].into(),
    }
}

/// Links `build` with a harness that predicts `rows`.
fn link_harness(build: &Build, rows: &[Vec<f64>]) -> Result<()> {
    let Interface { input_type, feature_count, value_count, .. } = build.interface;
    let bytes = rows.iter().flatten().flat_map(|&value| encode_value(value, input_type));
    let bytes = bytes.map(|byte| byte.to_string()).collect::<Vec<_>>().join(",");
    let test_data = format!(
        "#define FEATURES {feature_count}
#define VALUES {value_count}
static const uint8_t rows[] FLASH = {{{bytes}}};\n"
    );
    fs::write(build.directory().join("case.h"), build.interface.format_c_types() + &test_data)?;
    fs::write(build.directory().join("harness.c"), include_str!("harness.c"))?;
    let example_directory = root().join("examples/firmware/c");
    let board_support = (build.board.machine)
        .map_or_default(|_| format!("-I '{0}' '{0}/board.c'", example_directory.display()));
    build.link(&format!("-std=gnu11 harness.c {board_support}"))
}

/// Predicts `rows` in the board's emulator. Returns `None` if the board has none.
pub fn emulate(
    build: &Build,
    rows: &[Vec<f64>],
    counts_instructions: bool,
) -> Result<Option<Emulation>> {
    let emulator = match (build.board.machine, build.board.cpu) {
        (Some(machine), _) => {
            let tracing =
                if counts_instructions { "-singlestep -d exec,nochain -D trace" } else { "" };
            format!(
                "qemu-system-arm -M {machine} -nographic -semihosting-config enable=on,target=native {tracing} -kernel"
            )
        }
        (None, Cpu::Avr) => "simavr -m atmega1284p -f 16000000".into(),
        (None, _) => return Ok(None),
    };
    link_harness(build, rows)?;
    let output = shell(build.directory(), &format!("timeout 60 {emulator} image 2>&1"))?;
    // Each line has the bytes of one little-endian number, in hexadecimal.
    let parse_number = |line: &String| {
        Some(u64::from_str_radix(line, 16).ok()?.swap_bytes() >> (64 - 4 * line.len()))
    };
    let mut numbers: Vec<u64> =
        parse_serial_output(&output).iter().filter_map(parse_number).collect();
    let stack_bytes = numbers.pop().context("the firmware printed nothing")? as usize;
    let instruction_count = if counts_instructions {
        count_predict_instructions(&fs::read_to_string(build.directory().join("trace"))?)
    } else {
        0
    };
    Ok(Some(Emulation {
        results: numbers.chunks(1 + build.interface.value_count).map(<[_]>::to_vec).collect(),
        stack_bytes,
        mean_instructions: instruction_count as f64 / rows.len() as f64,
    }))
}

/// Returns the lines that firmware printed. simavr colors each line, and shows its ending as dots.
pub fn parse_serial_output(output: &str) -> Vec<String> {
    let uncolored = output.replace("\x1b[32m", "").replace("\x1b[0m", "");
    (uncolored.lines())
        .filter(|line| !line.is_empty() && !line.starts_with("Loaded"))
        .map(|line| line.trim_end_matches('.').into())
        .collect()
}

/// QEMU logs a line for each instruction, which ends in the name of its function.
fn count_predict_instructions(trace: &str) -> usize {
    let mut is_in_predict = false;
    let mut instruction_count = 0;
    for line in trace.lines().filter(|line| line.starts_with("Trace")) {
        is_in_predict = line.ends_with(" predict") || (is_in_predict && !line.ends_with(" main"));
        instruction_count += usize::from(is_in_predict);
    }
    instruction_count
}
