//! The three phases of histogram training, and the interface to the hardware that runs the first
//! two.
//!
//! 1. **Build.** A back end accumulates histograms for a batch of [`HistogramTask`]s, each over the
//!    rows that one of its devices or workers holds.
//! 2. **Reduce.** The back end sums those partial histograms. On one machine there is nothing to
//!    do.
//! 3. **Find splits.** The caller subtracts histograms to obtain those of the siblings, and scans
//!    them. This phase, like the growth loop, is the same for every back end.
//!
//! All bins are integers, so neither the partitioning of the rows nor the order of the additions
//! changes the model.
//!
//! [`HistogramBackend`] has the operations that all kinds of histogram share. [`LabelBackend`] adds
//! the build phase for CART, and boosting's `GradientBackend` adds the one for gradients.

mod backend;
mod class_histogram;
mod cpu;
mod labels;
#[cfg(test)]
pub(crate) mod partitioned;
mod subtraction;

pub(crate) use backend::{HistogramBackend, HistogramRequest, HistogramTask};
pub(crate) use class_histogram::{ClassHistogram, ClassHistogramLayout};
pub(crate) use cpu::CpuLabelBackend;
pub(crate) use labels::{ClassCountRequest, CriterionRequest, LabelBackend};
pub(crate) use subtraction::{HistogramPlan, NodeHistogram, plan_histograms, subtract_histogram};
