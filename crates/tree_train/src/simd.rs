//! Run-time selection of the SIMD instruction set.

use fearless_simd::{Level, dispatch};

/// Below this trip count, dispatch costs more than wider vectors save.
const MIN_ITERATIONS_TO_DISPATCH: usize = 32;

/// The detected instruction set, cached in scratch buffers that need a `Default`.
#[derive(Clone, Copy)]
pub(crate) struct SimdLevel(pub Level);

impl Default for SimdLevel {
    fn default() -> Self {
        Self(Level::new())
    }
}

/// Runs `kernel`, a scalar loop of `iteration_count` iterations, auto-vectorized for the widest
/// instruction set of the CPU. The closure must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn run_vectorized(iteration_count: usize, kernel: impl FnOnce()) {
    if iteration_count < MIN_ITERATIONS_TO_DISPATCH {
        return kernel();
    }
    dispatch!(Level::new(), _simd => kernel());
}
