//! The code-size model: a linear model over counts of IR operations.
//!
//! `cargo xtask flash-weights` fits its coefficients to the sizes that real linkers report. Run
//! that after any change to generated code or to the features.

mod coefficients;
mod decision_function;
mod features;
mod input_conversion;
mod operations;

use tree_model::Model;

use crate::codegen::build_module;
use crate::compiler::Compiler;
use crate::cpu::Cpu;
use crate::error::Error;
use crate::language::Language;
use crate::layout::Layout;
use crate::lower::{Program, Scope};
use coefficients::{BOUND_FACTORS, COEFFICIENTS, TARGETS};
use features::FeatureCounts;
pub use features::SizeFeature;

/// What a prediction costs, with all that it calls.
#[derive(Clone, Debug)]
pub struct Cost {
    /// The maximum number of splits that one row can pass through.
    pub worst_case_comparisons: usize,
    /// The size in bytes of its constant tables.
    pub table_bytes: usize,
    counts: FeatureCounts,
    layout: Layout,
}

fn find_target(cpu: Cpu, language: Language) -> Option<usize> {
    TARGETS.iter().position(|&target| target == (cpu, language))
}

impl Cost {
    /// Estimates the size in bytes of `predict_row`, for C built by gcc with `-Os` or for Rust with
    /// `opt-level = "s"`. There is no estimate for Rust on an AVR.
    pub fn flash(&self, cpu: Cpu, language: Language) -> Option<usize> {
        let target = find_target(cpu, language)?;
        let code_bytes = self.sum_terms(false, |index| COEFFICIENTS[index].1[target]);
        Some(self.table_bytes + code_bytes.round() as usize)
    }

    /// Returns an upper bound on the size in bytes of `predict` or `predict_row`, built in the same
    /// way.
    pub fn flash_bound(&self, cpu: Cpu, language: Language) -> Option<usize> {
        let target = find_target(cpu, language)?;
        let factor = BOUND_FACTORS[usize::from(self.layout != Layout::Branches)][target];
        let code_bytes = self.sum_terms(true, |index| factor * COEFFICIENTS[index].2[target]);
        Some(self.table_bytes + code_bytes.round() as usize + self.library_allowance(cpu, language))
    }

    /// Returns the value of each of [`SizeFeature::ALL`], for `predict` if `takes_input` and
    /// otherwise for `predict_row`.
    #[doc(hidden)]
    pub fn feature_values(&self, takes_input: bool) -> impl Iterator<Item = usize> {
        SizeFeature::ALL.iter().map(move |&feature| {
            if takes_input || !feature.is_input_conversion() { self.counts.get(feature) } else { 0 }
        })
    }

    /// The bytes that the bound adds for library routines that are linked too rarely to be fitted.
    #[doc(hidden)]
    pub fn library_allowance(&self, cpu: Cpu, language: Language) -> usize {
        let memcpy_bytes = if language == Language::Rust { 768 } else { 320 };
        let widening_bytes = match cpu {
            Cpu::CortexM0 => 448,
            Cpu::CortexM4f => 960,
            Cpu::Rv32imc => 640,
            Cpu::Avr => 0,
        };
        let widening_count = self.counts.get(SizeFeature::WidenedFields)
            + self.counts.get(SizeFeature::IntegerToDoubleRoutine);
        self.counts.get(SizeFeature::ArrayCopy) * memcpy_bytes + widening_count * widening_bytes
    }

    fn sum_terms(&self, takes_input: bool, get_coefficient: impl Fn(usize) -> f32) -> f64 {
        (self.feature_values(takes_input).enumerate().take(COEFFICIENTS.len()))
            .map(|(index, value)| f64::from(get_coefficient(index)) * value as f64)
            .sum()
    }
}

impl Compiler {
    /// Returns what a prediction costs in `layout`, which may come from
    /// [`Compiler::select_layout`]. The result is `None` for [`Layout::BranchFree`], which is not
    /// meant for microcontrollers.
    ///
    /// ```
    /// use tree_compile::{Compiler, Cpu, Language, Layout};
    ///
    /// let model = tree_model::Model::load("../../examples/models/penguins.json")?;
    /// let cost = Compiler::new().cost(&model, Layout::Branches)?;
    /// assert!(cost.and_then(|cost| cost.flash_bound(Cpu::CortexM0, Language::C)) < Some(1024));
    /// # Ok::<(), tree_compile::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the input type cannot hold the features.
    pub fn cost(&self, model: &Model, layout: Layout) -> Result<Option<Cost>, Error> {
        if layout == Layout::BranchFree {
            return Ok(None);
        }
        let encoding = self.resolve_encoding(model)?;
        let program = Program::new(model, &encoding, layout, Scope::Prediction);
        let module = build_module(&program, None);
        let mut counts = FeatureCounts::default();
        let table_bytes = operations::count_operations(&module, &mut counts);
        input_conversion::count_input_conversion(&module, &mut counts);
        Ok(program.prediction_output().map(|output| Cost {
            worst_case_comparisons: output.dag.count_worst_case_comparisons(),
            table_bytes,
            counts,
            layout,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coefficient_rows_are_named_after_the_features_in_order() {
        let row_names: Vec<&str> = COEFFICIENTS.iter().map(|row| row.0).collect();
        let feature_names: Vec<&str> =
            SizeFeature::ALL.iter().map(|feature| feature.name()).collect();
        assert_eq!(row_names, feature_names, "run `cargo xtask flash-weights`");
    }
}
