//! The entry points of training.

mod fit_options;
mod single_tree;
#[cfg(test)]
mod storage_tests;

use std::hash::Hash;
use std::ops::ControlFlow;

use ndarray::ArrayView2;
use tree_config::{OptionError, Options};
use tree_data::{Dataset, Element, Labels, NumericLabel, Table};
use tree_model::{Model, Setting};

use crate::config::{Cart, ModelKind, Prune, Stage};
use crate::preprocess::{QuantizedDataset, drop_zero_weight_rows};
use crate::validate::ValidationSource;
use crate::{Error, ensembles};
pub use fit_options::FitOptions;

impl Cart {
    /// Fits a model to typed columns. [`Model::training`] has its scores.
    ///
    /// ```
    /// use tree_data::{Column, Dataset, Labels, Table};
    /// use tree_train::{Cart, Prune};
    ///
    /// let sky = Column::categories("sky", ["sun", "rain", "fog", "sun"].map(Some));
    /// let data = Dataset::new(Table::new(vec![sky])?, "play", Labels::classes([true, false, false, true]))?;
    /// let model = Cart::new().prune(Prune::None).fit(&data)?;
    /// assert_eq!(model.training().and_then(|training| training.score), Some(1.0));
    /// # Ok::<(), tree_train::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an option is out of range, or conflicts with another option or with the labels.
    pub fn fit(&self, data: &Dataset) -> Result<Model, Error> {
        self.fit_with(data, FitOptions::new())
    }

    /// Fits a classifier to a rows × features array, in which NaN is a missing value.
    ///
    /// # Errors
    /// As [`Cart::fit`], or if the number of labels is not the number of rows.
    pub fn fit_classifier<T: Element>(
        &self,
        features: ArrayView2<T>,
        labels: impl IntoIterator<Item: Hash + Eq + ToString>,
    ) -> Result<Model, Error> {
        self.fit(&Dataset::new(Table::from_array(features)?, "y", Labels::classes(labels))?)
    }

    /// Fits a regression to a rows × features array, in which NaN is a missing value.
    ///
    /// # Errors
    /// As [`Cart::fit`], or unless there is one finite target for each row.
    pub fn fit_regressor<T: Element>(
        &self,
        features: ArrayView2<T>,
        targets: impl IntoIterator<Item: NumericLabel>,
    ) -> Result<Model, Error> {
        self.fit(&Dataset::new(Table::from_array(features)?, "y", Labels::numbers(targets))?)
    }

    /// As [`Cart::fit`], with a `progress` callback as for [`FitOptions::on_progress`].
    ///
    /// ```
    /// # let data = tree_data::Reader::new("../../examples/data/penguins.csv").dataset("species", None)?.data;
    /// let result = tree_train::Cart::forest().fit_with_progress(&data, |_| std::ops::ControlFlow::Break(()));
    /// assert!(matches!(result, Err(tree_train::Error::Cancelled)));
    /// # Ok::<(), tree_train::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Cart::fit_with`].
    pub fn fit_with_progress(
        &self,
        data: &Dataset,
        progress: impl Fn(f64) -> ControlFlow<()> + Sync,
    ) -> Result<Model, Error> {
        self.fit_with(data, FitOptions::new().on_progress(progress))
    }

    /// As [`Cart::fit`], with validation rows or callbacks.
    ///
    /// # Errors
    /// As [`Cart::fit`]; if the validation rows lack a feature or have an unknown class; or
    /// [`Error::Cancelled`].
    pub fn fit_with(&self, data: &Dataset, options: FitOptions) -> Result<Model, Error> {
        self.check_fit_options(&options)?;
        let FitOptions { validation, on_progress, mut on_round } = options;
        let on_progress = &*on_progress;
        let quantized = QuantizedDataset::new(self, data)?;
        let data = &*quantized.data;
        // Entering the pool once saves each parallel step a handover from this thread and back.
        let model = rayon::scope(|_| match (self.model_kind(), validation) {
            (ModelKind::Tree, None) => single_tree::fit(self, data, on_progress),
            (ModelKind::Tree, Some(rows)) => {
                let source = ValidationSource::File;
                single_tree::fit_with_validation(self, data, rows, &source, on_progress)
            }
            _ => {
                let params = &self.resolve(data)?;
                let data = &*drop_zero_weight_rows(data, params)?;
                ensembles::fit(params, data, validation, on_progress, on_round.as_deref_mut())
            }
        })?;
        quantized.finish(model)
    }

    fn check_fit_options(&self, options: &FitOptions) -> Result<(), OptionError> {
        if options.on_round.is_some() && self.model_kind() != ModelKind::Boost {
            return Err(OptionError::from_conflict(
                Setting::from_name("on_round"),
                Setting::new("model", self.model_kind()),
                "only boosting has rounds",
            ));
        }
        if options.validation.is_none() {
            return Ok(());
        }
        let mut unused = self.filter(|spec| spec.usage.stage == Stage::Prune);
        unused.prune.take_if(|&mut prune| prune == Prune::Validation);
        unused.folds = self.folds;
        // A group column still has an effect, since it is not a feature.
        unused.split = self.split.clone().filter(|_| self.group_column().is_none());
        match unused.list_set_specs().next() {
            Some(spec) => Err(OptionError::from_conflict(
                Setting::from_name(spec.name),
                Setting::from_name("validation"),
                "the validation rows select the model's size",
            )),
            None => Ok(()),
        }
    }

    /// Adds a held-out score to an ensemble that these options fitted to `data`, by fitting it again
    /// without some rows. A model that has such a score keeps it. If the rows are autocorrelated, the
    /// model gets both a shuffled and a block score. `progress` is as for [`FitOptions::on_progress`].
    ///
    /// # Errors
    /// As [`Cart::fit_with`].
    pub fn with_held_out_score(
        &self,
        model: Model,
        data: &Dataset,
        progress: impl Fn(f64) -> ControlFlow<()> + Sync,
    ) -> Result<Model, Error> {
        if model.aggregation().is_none() {
            return Ok(model);
        }
        rayon::scope(|_| {
            let data = &*QuantizedDataset::new(self, data)?.data;
            let params = &self.resolve(data)?;
            let data = &*drop_zero_weight_rows(data, params)?;
            ensembles::add_held_out_score(model, params, data, &progress)
        })
    }
}
