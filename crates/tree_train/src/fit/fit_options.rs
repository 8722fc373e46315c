//! The arguments of one call to fit that are not hyperparameters.

use std::ops::ControlFlow;

use tree_data::Dataset;

use crate::progress::{BoostingRound, RoundCallback};

/// Validation rows and callbacks, for [`Cart::fit_with`](crate::Cart::fit_with).
///
/// ```
/// use std::ops::ControlFlow;
/// use tree_train::{Cart, FitOptions, train_test_split};
///
/// let data = tree_data::Reader::new("../../examples/data/penguins.csv").dataset("species", None)?.data;
/// let split = train_test_split(&data, 0.25, 0)?;
/// let mut losses = Vec::new();
/// let options = FitOptions::new().validation(&split.test).on_round(|round| {
///     losses.extend(round.validation_loss);
///     ControlFlow::Continue(())
/// });
/// let model = Cart::boost().trees(30).fit_with(&split.train, options)?;
/// assert_eq!(losses.len(), 30);
/// assert!(losses[29] < losses[0]);
/// # Ok::<(), tree_train::Error>(())
/// ```
#[must_use]
pub struct FitOptions<'a> {
    pub(super) validation: Option<&'a Dataset>,
    pub(super) on_progress: Box<dyn Fn(f64) -> ControlFlow<()> + Sync + 'a>,
    pub(super) on_round: Option<Box<RoundCallback<'a>>>,
}

impl<'a> FitOptions<'a> {
    /// No validation rows, and no callbacks.
    pub fn new() -> Self {
        Self {
            validation: None,
            on_progress: Box::new(|_| ControlFlow::Continue(())),
            on_round: None,
        }
    }

    /// Sets the rows that select the model's size: by reduced-error pruning for a single tree, and by
    /// early stopping for boosting. A forest is only scored on them.
    pub fn validation(self, validation: &'a Dataset) -> Self {
        Self { validation: Some(validation), ..self }
    }

    /// Sets a callback that receives the fraction of the work that is done. It is called often and from
    /// any thread. If it breaks, the fit returns [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn on_progress(self, callback: impl Fn(f64) -> ControlFlow<()> + Sync + 'a) -> Self {
        Self { on_progress: Box::new(callback), ..self }
    }

    /// Sets a callback that runs after each boosting round of the returned model, and not for the models
    /// of cross-validation folds. If it breaks, boosting stops and the fit returns the rounds so far.
    pub fn on_round(
        self,
        callback: impl FnMut(&BoostingRound) -> ControlFlow<()> + Send + 'a,
    ) -> Self {
        Self { on_round: Some(Box::new(callback)), ..self }
    }
}

impl Default for FitOptions<'_> {
    fn default() -> Self {
        Self::new()
    }
}
