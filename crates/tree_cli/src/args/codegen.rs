//! The options of code generation, which `compile` and `verify` share.

use clap::Args;
use tree_compile::{Compiler, Cpu, Layout, parse_size};

use super::options::{InputQuantization, OptionArgs};
use crate::error::Result;

#[derive(Args)]
pub struct CodegenArgs {
    /// branches; table or packed, for less flash; or branch-free, for an ensemble on a host CPU [default: selected by the budget, or branches]
    #[arg(long, value_name = "LAYOUT")]
    layout: Option<Layout>,
    /// Select the fastest layout that is guaranteed to fit in this much flash, such as 4KiB [default: the model's budget]
    #[arg(long, value_name = "SIZE", requires = "cpu", value_parser = parse_size)]
    pub flash: Option<usize>,
    /// The target MCU, for which code size is estimated: cortex-m0, cortex-m4f, rv32imc or avr
    #[arg(long, value_name = "CPU")]
    pub cpu: Option<Cpu>,
    #[command(flatten)]
    input: OptionArgs<InputQuantization>,
}

impl CodegenArgs {
    pub fn make_compiler(&self) -> Result<Compiler> {
        let compiler = self.make_compiler_without_budget()?;
        Ok(match self.flash.zip(self.cpu) {
            Some((byte_count, cpu)) => compiler.flash(byte_count, cpu),
            None => compiler,
        })
    }

    pub fn make_compiler_without_budget(&self) -> Result<Compiler> {
        Ok(self.layout.into_iter().fold(self.input.make_compiler()?, Compiler::layout))
    }
}

impl OptionArgs<InputQuantization> {
    /// Returns a compiler with this input type and quantization.
    pub fn make_compiler(&self) -> Result<Compiler> {
        let options = self.parse()?;
        let mut compiler = options.input.into_iter().fold(Compiler::new(), Compiler::input);
        for scale in options.scale {
            compiler = compiler.scale(scale.name, scale.value);
        }
        for offset in options.offset {
            compiler = compiler.offset(offset.name, offset.value);
        }
        for marker in options.missing_marker {
            compiler = compiler.missing_marker(marker.name, marker.value);
        }
        Ok(compiler)
    }
}
