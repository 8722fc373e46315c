//! Callbacks that observe a fit, and can stop it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::Error;

/// Receives the fraction of the work that is done, and breaks to cancel it.
pub(crate) type ProgressCallback<'a> = &'a (dyn Fn(f64) -> ControlFlow<()> + Sync);

/// Receives each boosting round, and breaks to make it the last.
pub(crate) type RoundCallback<'a> = dyn FnMut(&BoostingRound) -> ControlFlow<()> + Send + 'a;

/// The state of boosting after one round.
///
/// A loss is the weighted mean of the loss function over the rows: the squared error, the absolute
/// error, or the log loss in bits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BoostingRound {
    /// The index of the round, from 0.
    pub index: usize,
    /// The loss on the training rows.
    pub training_loss: f64,
    /// The loss on the rows of [`FitOptions::validation`](crate::FitOptions::validation), if there are any.
    pub validation_loss: Option<f64>,
}

/// Measures progress as the number of rows that have reached a leaf, over all the trees of a fit.
pub(crate) struct Progress<'a> {
    callback: ProgressCallback<'a>,
    total_rows: usize,
    finished_rows: AtomicUsize,
    is_cancelled: AtomicBool,
}

impl<'a> Progress<'a> {
    pub fn new(callback: ProgressCallback<'a>, total_rows: usize) -> Self {
        Self {
            callback,
            total_rows,
            finished_rows: AtomicUsize::new(0),
            is_cancelled: AtomicBool::new(false),
        }
    }

    /// Records `row_count` more finished rows, and calls the callback.
    pub fn advance(&self, row_count: usize) {
        let finished_rows = self.finished_rows.fetch_add(row_count, Relaxed) + row_count;
        let fraction = (finished_rows as f64 / self.total_rows as f64).min(1.0);
        if (self.callback)(fraction).is_break() {
            self.is_cancelled.store(true, Relaxed);
        }
    }

    /// Resets the count to 0, for work that is repeated.
    pub fn restart(&self) {
        self.finished_rows.store(0, Relaxed);
    }

    /// Returns [`Error::Cancelled`] if the callback has asked to stop.
    pub fn check(&self) -> Result<(), Error> {
        if self.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
