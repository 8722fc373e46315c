//! Trains a model to a budget.

use std::ops::ControlFlow;

use tree_compile::Cpu;
use tree_data::Dataset;
use tree_model::{InputType, Model, Precision, Setting};
use tree_train::{Cart, CrossValidator, OptionError, Options};

use crate::budget::Budget;
use crate::error::Error;
use crate::initial_models::create_initial_models;
use crate::options::remove_searched_options;
use crate::search::{Search, SearchResult};

/// The first flash limit that is searched for a target score.
const INITIAL_TARGET_SCORE_BYTES: usize = 2 << 10;
/// The factor by which that limit grows until the score is reached.
const FLASH_GROWTH_FACTOR: usize = 4;

impl Budget {
    /// Searches trees, forests and boosted models for the one that fits the budget and has the best
    /// validation score, and refits it to all rows.
    ///
    /// `cart` gives the input type, the cross-validation strategy and any other options. If it sets
    /// `model`, only that kind is searched. The result's
    /// [`TrainingMetadata::frontier`](tree_model::TrainingMetadata::frontier) has the score at each size.
    ///
    /// # Errors
    /// - [`Error::Infeasible`] if no model fits the budget or reaches its target score.
    /// - [`Error::UnsupportedF64Input`] if the CPU is an AVR and the model's input would be `f64`.
    /// - [`Error::Train`] if an option is invalid, or is one that the search chooses.
    pub fn train(&self, cart: &Cart, data: &Dataset) -> Result<Model, Error> {
        self.train_with_progress(cart, data, |_| ControlFlow::Continue(()))
    }

    /// Like [`Budget::train`], and calls `progress` with the completed fraction of the work. The
    /// callback may run on any thread, and can return `Break` to cancel the search.
    ///
    /// # Errors
    /// The errors of [`Budget::train`], and [`tree_train::Error::Cancelled`] in [`Error::Train`].
    pub fn train_with_progress(
        &self,
        cart: &Cart,
        data: &Dataset,
        progress: impl Fn(f64) -> ControlFlow<()> + Sync,
    ) -> Result<Model, Error> {
        self.check_searched_options(cart)?;
        self.check_input_type(cart, data)?;
        let validator = &CrossValidator::new(cart, data)?;
        let folds = &validator.make_splits()?;
        let total_row_count = folds.iter().map(|fold| fold.train.row_count()).sum();
        let mut budget = match self.target_score {
            Some(_) => self.flash(self.max_bytes.min(INITIAL_TARGET_SCORE_BYTES)),
            None => *self,
        };
        let SearchResult { model, validation, frontier } = loop {
            let initializers = create_initial_models(&budget, cart, validator, total_row_count)?;
            match Search::new(budget, validator, folds, &initializers, &progress).run() {
                Err(Error::Infeasible(_)) if budget.max_bytes < self.max_bytes => {
                    let larger_bytes = budget.max_bytes.saturating_mul(FLASH_GROWTH_FACTOR);
                    budget = self.flash(self.max_bytes.min(larger_bytes));
                }
                result => break result?,
            }
        };
        let mut metadata = validator.make_metadata(&model, validation)?;
        metadata.frontier = Some(frontier);
        Ok(model.with_training(metadata))
    }

    /// Checks that `cart` sets no option that the search chooses.
    fn check_searched_options(&self, cart: &Cart) -> Result<(), OptionError> {
        let limits_comparisons = self.max_comparisons.is_some();
        let allowed = remove_searched_options(cart, limits_comparisons);
        let Some(spec) = cart.list_set_specs().find(|spec| allowed.format_values(spec).is_empty())
        else {
            return Ok(());
        };
        let limit =
            Setting::from_name(if limits_comparisons { "max_comparisons" } else { "flash" });
        let reason = "the search within a budget chooses it";
        Err(OptionError::from_conflict(Setting::from_name(spec.name), limit, reason))
    }

    /// Rejects an input type for which no result could be compiled, before the search spends any time.
    fn check_input_type(&self, cart: &Cart, data: &Dataset) -> Result<(), Error> {
        let has_f64_input = || match cart.input {
            Some(input_type) => input_type == InputType::F64,
            None => data.schema().row_precision() == Precision::F64,
        };
        if self.cpu == Cpu::Avr && has_f64_input() {
            return Err(Error::UnsupportedF64Input { cpu: self.cpu });
        }
        Ok(())
    }
}
