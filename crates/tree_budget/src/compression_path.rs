//! A sequence of ever smaller models that derive from one initial model. It generalizes the pruning path
//! of cost-complexity pruning.

use tree_model::Model;

use crate::budget::{Budget, MeasuredModel};
use crate::error::Error;
use crate::progress::Progress;
use crate::tao::{EditableModel, TaoPath};
use crate::truncation::TruncationPath;

pub(crate) enum CompressionPath {
    /// Removes leaves or trees, and refits nothing.
    Truncated(Box<TruncationPath>),
    /// Prunes splits, and refits the rest by tree alternating optimization.
    Optimized(Box<TaoPath>),
}

impl CompressionPath {
    pub fn by_truncation(model: Model) -> Self {
        Self::Truncated(TruncationPath::new(model).into())
    }

    pub fn by_tao(model: EditableModel) -> Self {
        Self::Optimized(TaoPath::new(model).into())
    }

    /// Returns the largest model on the path that satisfies `limit`, or the smallest if none does. An
    /// optimized model then gets `extra_passes` more TAO passes. The flash limit must not increase
    /// between calls.
    pub fn compress_to(
        &mut self,
        limit: &Budget,
        extra_passes: usize,
        progress: &Progress,
    ) -> Result<MeasuredModel, Error> {
        match self {
            Self::Truncated(path) => path.compress_to(limit),
            Self::Optimized(path) => path.compress_to(limit, extra_passes, progress),
        }
    }
}
