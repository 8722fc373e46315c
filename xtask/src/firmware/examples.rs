//! Builds and runs the three firmware examples as a user would.

use std::path::Path;

use anyhow::{Result, ensure};
use tree_compile::Cpu;
use tree_model::Model;

use super::boards::{BOARDS, Board};
use super::emulator::parse_serial_output;
use super::footprint::{find_forbidden_symbols, measure_footprint};
use crate::{root, shell};

/// The bill length and the flipper length of the examples' penguins, in millimeters.
const PENGUINS: [[f64; 2]; 4] = [[39.1, 181.0], [49.5, 196.0], [47.5, 218.0], [f64::NAN, 190.0]];
/// The directory of Debian's `arduino-core-avr`.
const ARDUINO_DIRECTORY: &str = "/usr/share/arduino/hardware/arduino/avr";

/// One example for one board.
struct Example {
    /// The name of its directory in `examples/firmware`.
    name: &'static str,
    /// The shell command that builds and runs it.
    command: String,
    /// The linked image, relative to the output directory.
    image: String,
}

fn list_examples(board: &Board, output_directory: &Path) -> Vec<Example> {
    let output = output_directory.display();
    if board.cpu == Cpu::Avr {
        let core = format!("{ARDUINO_DIRECTORY}/cores/arduino");
        let command = format!(
            "avr-gcc -mmcu=atmega328p -DF_CPU=16000000L -DDECIMAL_DIG=9 -Os -std=gnu++11 -w -fno-exceptions -ffunction-sections -fdata-sections -Wl,--gc-sections \
            -I{core} -I{ARDUINO_DIRECTORY}/variants/standard -include Arduino.h -x c++ penguins/penguins.ino -x none \
            {core}/main.cpp {core}/HardwareSerial.cpp {core}/HardwareSerial0.cpp {core}/Print.cpp {core}/wiring.c {core}/hooks.c -o '{output}/uno' \
            && timeout 60 simavr -m atmega328p -f 16000000 '{output}/uno' 2>&1"
        );
        return vec![Example { name: "arduino", command, image: "uno".into() }];
    }
    let Board { flags, rust_target: Some(target), machine: Some(machine), .. } = board else {
        return Vec::new();
    };
    let cargo_options =
        format!("--quiet --locked --release --target {target} --target-dir '{output}'");
    let make = format!(
        "make --silent CPU='{flags}' MACHINE={machine} BUILD='{output}/{machine}' TREEC=\"${{TREEC:-cargo run --quiet --bin treec --}}\""
    );
    vec![
        Example {
            name: "rust",
            command: format!(
                "export RUSTFLAGS=\"$CROSS_RUSTFLAGS\" && cargo build {cargo_options} && timeout 60 cargo run {cargo_options} 2>&1"
            ),
            image: format!("{target}/release/penguin_gate"),
        },
        Example {
            name: "c",
            command: format!("{make} --always-make >&2 && {make} run"),
            image: format!("{machine}/firmware.elf"),
        },
    ]
}

/// Returns the class that the interpreter predicts for each of [`PENGUINS`].
fn predict_class_names() -> Result<Vec<String>> {
    let model = Model::load(root().join("examples/models/penguins_i16.json"))?;
    let class_names = model.schema().target.classes.as_deref().unwrap_or_default();
    let predict_class = |[bill_length, flipper_length]: [f64; 2]| {
        model.predict_class(&[f64::NAN, bill_length, f64::NAN, flipper_length, f64::NAN, f64::NAN])
    };
    Ok(PENGUINS
        .into_iter()
        .filter_map(predict_class)
        .map(|class| class_names[class].clone())
        .collect())
}

pub fn check() -> Result<()> {
    let output_directory = root().join("target/firmware");
    std::fs::create_dir_all(&output_directory)?;
    let expected = predict_class_names()?;
    for board in &BOARDS {
        for Example { name, command, image } in list_examples(board, &output_directory) {
            let actual = parse_serial_output(&shell(
                &root().join("examples/firmware").join(name),
                &command,
            )?);
            ensure!(
                actual == expected,
                "the {name} example printed {actual:?}, expected {expected:?}"
            );
            let image = output_directory.join(image);
            let forbidden_symbols = find_forbidden_symbols(board, &image, false)?;
            ensure!(forbidden_symbols.is_empty(), "the {name} example links {forbidden_symbols:?}");
            let flash = measure_footprint(board, &image)?.flash;
            println!("The {name} example is correct on {}, in {flash} bytes.", board.cpu);
        }
    }
    Ok(())
}
