//! Placeholder.
use crate::cpu::Cpu;
use crate::language::Language;
pub(super) const TARGETS: [(Cpu, Language); 7] = [
    (Cpu::CortexM0, Language::C),
    (Cpu::CortexM0, Language::Rust),
    (Cpu::CortexM4f, Language::C),
    (Cpu::CortexM4f, Language::Rust),
    (Cpu::Rv32imc, Language::C),
    (Cpu::Rv32imc, Language::Rust),
    (Cpu::Avr, Language::C),
];
pub(super) const BOUND_FACTORS: [[f32; 7]; 2] = [[1.0; 7]; 2];
pub(super) const COEFFICIENTS: &[(&str, [f32; 7], [f32; 7])] = &[("", [5.0; 7], [5.0; 7]); 140];
