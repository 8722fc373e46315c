//! Progress reporting and cancellation for a search, whose number of steps is not known in advance.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::Error;

/// Takes the completed fraction of the work, and may cancel it.
pub(crate) type ProgressCallback<'a> = &'a (dyn Fn(f64) -> ControlFlow<()> + Sync);

pub(crate) struct Progress<'a> {
    callback: ProgressCallback<'a>,
    expected_steps: usize,
    completed_steps: AtomicUsize,
}

impl<'a> Progress<'a> {
    pub fn new(callback: ProgressCallback<'a>, expected_steps: usize) -> Self {
        Self { callback, expected_steps, completed_steps: AtomicUsize::new(0) }
    }

    /// Counts one step, and returns an error if the callback cancels the search.
    pub fn report_step(&self) -> Result<(), Error> {
        let completed_steps = self.completed_steps.fetch_add(1, Ordering::Relaxed);
        let ratio = completed_steps as f64 / self.expected_steps as f64;
        // From 0.8, a hyperbola continues with the same slope, and approaches 1 without reaching it.
        let fraction = if ratio < 0.8 { ratio } else { 1.0 - 0.04 / (ratio - 0.6) };
        match (self.callback)(fraction) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(tree_train::Error::Cancelled.into()),
        }
    }
}
