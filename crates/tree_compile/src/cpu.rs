//! The target CPUs whose code size can be estimated.

use std::str::FromStr;

use tree_model::InvalidParameter;

/// A CPU for which code size can be estimated.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Cpu {
    /// Arm Cortex-M0 and M0+.
    #[strum(to_string = "cortex-m0", serialize = "cortex-m0+", serialize = "cortex-m0plus")]
    CortexM0,
    /// Arm Cortex-M4 with its FPU.
    CortexM4f,
    /// 32-bit RISC-V with compressed instructions.
    Rv32imc,
    /// An 8-bit AVR, as on an Arduino Uno.
    Avr,
}

impl Cpu {
    /// Every CPU.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Its name in kebab case, which [`FromStr`] parses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl FromStr for Cpu {
    type Err = InvalidParameter;

    fn from_str(text: &str) -> Result<Self, InvalidParameter> {
        tree_model::parse_variant("cpu", text)
    }
}
