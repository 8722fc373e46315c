//! The limits of a search, and the measurement of a model against them.

use tree_compile::{Compiler, Cpu, Language, Layout};
use tree_model::Model;

use crate::error::Error;

/// The approximate number of splits in one byte of the packed layout.
pub(crate) const SPLITS_PER_BYTE: f64 = 0.4;
/// With more classes than this, the search avoids work that is proportional to the number of classes.
pub(crate) const MAX_DENSE_CLASSES: usize = 32;
/// With at least this many leaves, the packed layout is assumed to be the smallest.
const MIN_PACKED_LEAVES: usize = 128;
const DEFAULT_FLASH_BYTES: usize = 64 << 10;

/// The limits that a model must satisfy on one CPU.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Budget {
    pub(crate) cpu: Cpu,
    pub(crate) max_bytes: usize,
    pub(crate) max_comparisons: Option<usize>,
    pub(crate) target_score: Option<f64>,
}

/// The cost of a model's generated code. Sizes are ordered by `bytes` first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ModelSize {
    /// An upper bound on the flash size, in both C and Rust.
    pub bytes: usize,
    /// The number of comparisons in the worst-case prediction.
    pub comparisons: usize,
}

#[derive(Clone)]
pub(crate) struct MeasuredModel {
    pub model: Model,
    pub size: ModelSize,
}

impl Budget {
    /// Creates a budget of 64 KiB of flash on `cpu`.
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, max_bytes: DEFAULT_FLASH_BYTES, max_comparisons: None, target_score: None }
    }

    /// Limits the flash size of the generated `predict` and everything it calls, in C and in Rust.
    pub fn flash(self, bytes: usize) -> Self {
        Self { max_bytes: bytes, ..self }
    }

    /// Limits the number of comparisons in one prediction.
    pub fn max_comparisons(self, comparisons: usize) -> Self {
        Self { max_comparisons: Some(comparisons), ..self }
    }

    /// Selects the smallest model whose validation score reaches `score`, instead of the best model.
    pub fn target_score(self, score: f64) -> Self {
        Self { target_score: Some(score), ..self }
    }

    /// Whether `size` satisfies both the flash limit and the limit on comparisons.
    pub(crate) fn allows(&self, size: ModelSize) -> bool {
        size.bytes <= self.max_bytes && self.allows_comparisons(size)
    }

    pub(crate) fn allows_comparisons(&self, size: ModelSize) -> bool {
        self.max_comparisons.is_none_or(|max_comparisons| size.comparisons <= max_comparisons)
    }

    /// Returns the size of `model` in its smallest layout.
    pub(crate) fn measure_size(&self, model: &Model) -> Result<ModelSize, Error> {
        self.measure_layouts(model, &Layout::FOR_MCU)
    }

    /// Like [`Budget::measure_size`], but may overestimate. Lowering takes time in proportion to nodes
    /// times classes, so a large model with many classes is only measured in its densest layout.
    pub(crate) fn measure_candidate(&self, model: &Model) -> Result<ModelSize, Error> {
        if model.score_count() > MAX_DENSE_CLASSES && model.leaf_count() >= MIN_PACKED_LEAVES {
            return self.measure_layouts(model, &[Layout::Packed]);
        }
        self.measure_size(model)
    }

    fn measure_layouts(&self, model: &Model, layouts: &[Layout]) -> Result<ModelSize, Error> {
        let mut smallest = ModelSize { bytes: usize::MAX, comparisons: usize::MAX };
        for &layout in layouts {
            let Some(cost) = Compiler::new().cost(model, layout)? else { continue };
            let languages = [Language::C, Language::Rust].into_iter();
            let bounds = languages.filter_map(|language| cost.flash_bound(self.cpu, language));
            let bytes = bounds.max().unwrap_or(0);
            smallest = smallest.min(ModelSize { bytes, comparisons: cost.worst_case_comparisons });
        }
        Ok(smallest)
    }
}
