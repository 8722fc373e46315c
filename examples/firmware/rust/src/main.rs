//! Predicts the species of penguins from integer sensor readings.
//!
//! `cargo run --release` starts it in QEMU.

#![no_std]
#![no_main]

use core::hint::black_box;

use semihosting::process::exit;
use semihosting::sys::arm_compat::sys_writec;

#[tree_macro::model("../../models/penguins_i16.json", self_test)]
mod penguins {}

use penguins::Input;

/// Simulated readings: the bill length in units of 0.1 mm, and the flipper length in mm.
const READINGS: [[i16; 2]; 4] = [[391, 181], [495, 196], [475, 218], [penguins::MISSING, 190]];

#[cortex_m_rt::entry]
fn main() -> ! {
    if !penguins::self_test() {
        exit(1);
    }
    for [bill_length_mm, flipper_length_mm] in black_box(READINGS) {
        let input = Input { bill_length_mm, flipper_length_mm, ..Input::MISSING };
        penguins::predict(&input).name().bytes().for_each(sys_writec);
        sys_writec(b'\n');
    }
    exit(0)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(2)
}
