//! The target boards, and the tools that build for them and emulate them.

use std::fmt;

use tree_compile::{Cpu, Language};

pub struct Board {
    pub cpu: Cpu,
    /// The prefix of the GNU tools.
    pub tool_prefix: &'static str,
    /// The flags of gcc.
    pub flags: &'static str,
    pub rust_target: Option<&'static str>,
    /// The name of its QEMU machine.
    pub machine: Option<&'static str>,
}

pub const BOARDS: [Board; 4] = [
    Board {
        cpu: Cpu::CortexM0,
        tool_prefix: "arm-none-eabi-",
        flags: "-mcpu=cortex-m0 -mthumb",
        rust_target: Some("thumbv6m-none-eabi"),
        machine: Some("microbit"),
    },
    Board {
        cpu: Cpu::CortexM4f,
        tool_prefix: "arm-none-eabi-",
        flags: "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard",
        rust_target: Some("thumbv7em-none-eabihf"),
        machine: Some("mps2-an386"),
    },
    Board {
        cpu: Cpu::Rv32imc,
        tool_prefix: "riscv64-unknown-elf-",
        flags: "-march=rv32imc -mabi=ilp32 -ffreestanding",
        rust_target: Some("riscv32imc-unknown-none-elf"),
        machine: None,
    },
    Board {
        cpu: Cpu::Avr,
        tool_prefix: "avr-",
        flags: "-mmcu=atmega1284p",
        rust_target: None,
        machine: None,
    },
];

/// A board and a language that builds for it.
#[derive(Clone, Copy)]
pub struct Target {
    pub board: &'static Board,
    pub language: Language,
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} on {}", self.language, self.board.cpu)
    }
}

pub fn list_targets() -> Vec<Target> {
    let list_board_targets = |board: &'static Board| {
        let rust = board.rust_target.map(|_| Language::Rust);
        [Language::C].into_iter().chain(rust).map(move |language| Target { board, language })
    };
    BOARDS.iter().flat_map(list_board_targets).collect()
}
