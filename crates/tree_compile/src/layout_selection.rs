//! Selects the layout that fits a flash budget, and warns about a layout that is a poor choice.

use std::path::Path;

use tree_model::{InvalidParameter, Model};

use crate::byte_size::parse_size;
use crate::compiler::Compiler;
use crate::cpu::Cpu;
use crate::error::Error;
use crate::language::Language;
use crate::layout::Layout;
use crate::lower::{Program, Scope};
use crate::warning::Warning;

/// A layout, and the upper bound on its size.
#[derive(Clone, Copy, Default)]
struct SizedLayout {
    layout: Layout,
    max_bytes: usize,
}

/// Returns the flash budget in bytes, and its CPU, that a model was trained or compressed for.
fn get_stored_budget(model: &Model) -> Option<(usize, Cpu)> {
    let training = model.training()?;
    let get_option = |name: &str| {
        let options = training.named_options().filter(|&(key, _)| key == name);
        options.last().map(|(_, value)| value).filter(|&value| value != "none")
    };
    // Formats 1 and 2, and a model that was changed after its search, have only the options.
    let option_bytes = get_option("flash")
        .filter(|_| get_option("target-score").is_none())
        .and_then(|size| parse_size(size).ok());
    let Some(frontier) = &training.frontier else {
        return option_bytes.zip(get_option("cpu")?.parse().ok());
    };
    let bytes = frontier.flash.or(option_bytes).unwrap_or(frontier.bytes);
    Some((bytes, frontier.cpu.parse().ok()?))
}

impl Compiler {
    /// Reads a treec model or, with the feature `import`, another library's. Also returns the
    /// warnings of the import and about the layout.
    ///
    /// # Errors
    /// If the file cannot be read, or is not such a model.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<(Model, Vec<Warning>), Error> {
        let mut warnings = Vec::new();
        #[cfg(feature = "import")]
        let model = {
            let imported = tree_import::load(path)?;
            warnings.extend(imported.warnings.into_iter().map(Warning::Import));
            imported.model
        };
        #[cfg(not(feature = "import"))]
        let model = Model::load(path)?;
        warnings.extend(self.layout_warning(&model));
        Ok((model, warnings))
    }

    /// Returns a warning if the layout will take long to build, or may exceed the stored budget.
    #[doc(hidden)]
    pub fn layout_warning(&self, model: &Model) -> Option<Warning> {
        let Some((flash, cpu)) = self.resolve_budget(model) else {
            let node_count = model.node_count();
            let is_slow = self.layout.unwrap_or_default() == Layout::Branches
                && node_count > Layout::MAX_BRANCH_NODES;
            return is_slow.then_some(Warning::SlowBuild { node_count });
        };
        // Exceeding an explicit budget is an error instead.
        if self.flash.is_some() {
            return None;
        }
        let max_bytes = [Language::C, Language::Rust]
            .into_iter()
            .filter_map(|language| self.find_smallest_layout(model, cpu, language).ok())
            .map(|smallest| smallest.max_bytes)
            .max()?;
        (max_bytes > flash).then_some(Warning::StoredBudgetExceeded { flash, cpu, max_bytes })
    }

    /// Returns the flash budget in bytes, and its CPU, that select the layout: those of
    /// [`Compiler::flash`] or, unless a layout is set, those that `model` was trained or compressed
    /// for.
    pub fn resolve_budget(&self, model: &Model) -> Option<(usize, Cpu)> {
        self.flash.or_else(|| get_stored_budget(model).filter(|_| self.layout.is_none()))
    }

    /// Returns the layout that code is generated in, which a [budget](Compiler::resolve_budget) may
    /// select. If only the model's stored budget is exceeded, the result is the smallest layout.
    ///
    /// # Errors
    /// As [`Compiler::cost`] and [`Compiler::check_cpu`], or [`Error::FlashExceeded`].
    pub fn select_layout(&self, model: &Model, language: Language) -> Result<Layout, Error> {
        let Some((flash, cpu)) = self.resolve_budget(model) else {
            return Ok(self.layout.unwrap_or_default());
        };
        self.check_cpu(model, cpu, language)?;
        let is_stored_budget = self.flash.is_none();
        // The size of Rust on an AVR is unknown, so such a budget was met in C.
        let language = if is_stored_budget && cpu == Cpu::Avr { Language::C } else { language };
        for &layout in self.layout.as_ref().map_or(&Layout::FOR_MCU[..], std::slice::from_ref) {
            if self.compute_size_bound(model, layout, cpu, language)? <= flash {
                return Ok(layout);
            }
        }
        let smallest = self.find_smallest_layout(model, cpu, language)?;
        if is_stored_budget {
            return Ok(smallest.layout);
        }
        Err(Error::FlashExceeded {
            flash,
            cpu,
            requested_layout: self.layout,
            min_bytes: smallest.max_bytes,
            smallest_layout: smallest.layout,
        })
    }

    /// Checks that the generated code builds for `cpu`.
    ///
    /// # Errors
    /// If C for an AVR would need a 64-bit `double`, or the input type cannot hold the features.
    pub fn check_cpu(&self, model: &Model, cpu: Cpu, language: Language) -> Result<(), Error> {
        if cpu != Cpu::Avr || language != Language::C {
            return Ok(());
        }
        let encoding = self.resolve_encoding(model)?;
        let layout = self.layout.unwrap_or(Layout::Table);
        let uses = Program::new(model, &encoding, layout, Scope::Prediction).find_double_uses();
        if uses.is_empty() { Ok(()) } else { Err(Error::DoubleUnsupported { uses }) }
    }

    fn compute_size_bound(
        &self,
        model: &Model,
        layout: Layout,
        cpu: Cpu,
        language: Language,
    ) -> Result<usize, Error> {
        let cost = self.cost(model, layout)?.ok_or_else(|| {
            let expected = "branches, table or packed, since a flash budget needs a size estimate";
            InvalidParameter::new("layout", layout, expected)
        })?;
        Ok(cost.flash_bound(cpu, language).ok_or_else(|| {
            let expected = "another CPU, since the size of Rust on an AVR is not known";
            InvalidParameter::new("cpu", cpu, expected)
        })?)
    }

    fn find_smallest_layout(
        &self,
        model: &Model,
        cpu: Cpu,
        language: Language,
    ) -> Result<SizedLayout, Error> {
        let mut candidates = Vec::new();
        for layout in Layout::FOR_MCU {
            let max_bytes = self.compute_size_bound(model, layout, cpu, language)?;
            candidates.push(SizedLayout { layout, max_bytes });
        }
        Ok(candidates.into_iter().min_by_key(|candidate| candidate.max_bytes).unwrap_or_default())
    }
}
