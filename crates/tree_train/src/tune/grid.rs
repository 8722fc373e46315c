//! The search space, and the candidates that it contains.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use tree_config::{OptionError, Options};
use tree_data::Dataset;
use tree_model::{Hint, InvalidParameter};

use super::evaluate::score_trials;
use super::result::{SearchResult, Trial, rank_trials};
use crate::Error;
use crate::config::{Cart, Prune, SelectionRule};
use crate::preprocess::{QuantizedDataset, drop_zero_weight_rows};
use crate::progress::ProgressCallback;
use crate::random::Random;
use crate::validate::{DEFAULT_MODEL_FOLD_COUNT, Folds};

const MAX_CANDIDATES: usize = 100_000;

/// A grid of hyperparameter values to search.
///
/// ```
/// use tree_data::{Dataset, Labels, Table};
/// use tree_train::{Cart, Grid};
///
/// let x = ndarray::Array2::from_shape_fn((90, 1), |(row, _)| (row * 7 % 90) as f32);
/// let labels = Labels::classes(x.iter().map(|&x| x as u8 / 30));
/// let data = Dataset::new(Table::from_array(x.view())?, "y", labels)?;
///
/// let result = Grid::new(Cart::new()).add_parameter("max_depth", [1, 2, 3]).search(&data)?;
/// assert_eq!(result.trials[0].cart.max_depth, Some(2));
/// let model = result.trials[0].cart.fit(&data)?;
/// # Ok::<(), tree_train::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Grid {
    base: Cart,
    axes: Vec<Axis>,
    sample_count: Option<usize>,
}

/// An option that varies, with its values as text.
#[derive(Clone, Debug)]
struct Axis {
    name: String,
    values: Vec<String>,
}

impl Grid {
    /// A search whose candidates all have the options of `base`, with 5 folds unless it sets a number.
    /// Candidates are pruned only by `ccp_alpha`. The best score is selected unless `base` sets a rule.
    pub fn new(base: Cart) -> Self {
        Self { base, axes: Vec::new(), sample_count: None }
    }

    /// Adds an option to vary. Its name and values are as for [`Cart::set`].
    pub fn add_parameter(mut self, name: &str, values: impl IntoIterator<Item: ToString>) -> Self {
        let values = values.into_iter().map(|value| value.to_string()).collect();
        self.axes.push(Axis { name: name.to_owned(), values });
        self
    }

    /// Evaluates only a random sample of `sample_count` combinations.
    pub fn random(self, sample_count: usize) -> Self {
        Self { sample_count: Some(sample_count), ..self }
    }

    /// Cross-validates every candidate on the same folds.
    ///
    /// # Errors
    /// As [`Cart::fit`] for any candidate, or unless there are 1 to 100,000 candidates.
    pub fn search(&self, data: &Dataset) -> Result<SearchResult, Error> {
        self.search_with_progress(data, |_| ControlFlow::Continue(()))
    }

    /// As [`Grid::search`], with `progress` as for [`FitOptions::on_progress`](crate::FitOptions::on_progress).
    ///
    /// # Errors
    /// As [`Grid::search`], or [`Error::Cancelled`].
    pub fn search_with_progress(
        &self,
        data: &Dataset,
        progress: impl Fn(f64) -> ControlFlow<()> + Sync,
    ) -> Result<SearchResult, Error> {
        rayon::scope(|_| {
            self.search_in_pool(&QuantizedDataset::new(&self.base, data)?.data, &progress)
        })
    }

    fn search_in_pool(
        &self,
        data: &Dataset,
        progress: ProgressCallback,
    ) -> Result<SearchResult, Error> {
        let base = self.make_base_cart()?;
        let mut trials = self.list_trials(&base)?;
        // The base options decide the metric, the folds and the rows. Some may be valid only for the
        // kind of model that the grid sets.
        let common = Cart { model: trials[0].cart.model, ..base }.resolve(data)?;
        for trial in &mut trials {
            trial.cart.metric = Some(common.metric);
        }
        let data = &*drop_zero_weight_rows(data, &common)?;
        let fold_count = self.base.folds.unwrap_or(DEFAULT_MODEL_FOLD_COUNT);
        let folds = Folds::select(data, fold_count, &common)?.ok_or(Error::from_single_row())?;
        score_trials(&mut trials, data, &common, &folds, progress)?;
        rank_trials(&mut trials, common.metric, self.base.rule.unwrap_or(SelectionRule::Best));
        Ok(SearchResult {
            trials,
            metric: common.metric,
            strategy: folds.strategy,
            fold_count: folds.count,
        })
    }

    /// Returns the options that all candidates share.
    fn make_base_cart(&self) -> Result<Cart, InvalidParameter> {
        if let Some(prune) = self.base.prune.filter(|&prune| prune != Prune::None) {
            let hint = Hint::set_parameter("ccp_alpha").with_purpose("to search among penalties");
            return Err(InvalidParameter::new("prune", prune, "none, in a search").with_hint(hint));
        }
        // The rule selects among the candidates, and does not prune them.
        let mut base = Cart { rule: None, ..self.base.clone() }.prune(Prune::None);
        if !base.is_hold_out() {
            base.folds.get_or_insert(DEFAULT_MODEL_FOLD_COUNT);
        }
        Ok(base)
    }

    /// Returns the candidates, which have no score yet.
    fn list_trials(&self, base: &Cart) -> Result<Vec<Trial>, Error> {
        self.check_axes()?;
        let grid_size =
            self.axes.iter().map(|axis| axis.values.len()).fold(1, usize::saturating_mul);
        let candidate_count = self.sample_count.unwrap_or(grid_size).min(grid_size);
        if !(1..=MAX_CANDIDATES).contains(&candidate_count) {
            return Err(Error::CandidateCount { count: candidate_count, max: MAX_CANDIDATES });
        }
        let mut random = Random::new(base.seed.unwrap_or(0));
        let mut indices = BTreeSet::new();
        while indices.len() < candidate_count {
            let is_exhaustive = candidate_count == grid_size;
            indices.insert(if is_exhaustive {
                indices.len()
            } else {
                random.next_index(grid_size)
            });
        }
        indices.into_iter().map(|index| self.make_trial(base, index)).collect()
    }

    fn check_axes(&self) -> Result<(), OptionError> {
        for Axis { name, values } in &self.axes {
            let spec =
                Cart::find_spec(name).ok_or_else(|| OptionError::Unknown { name: name.clone() })?;
            if !spec.usage.is_tunable {
                let expected = "one value, which all candidates of a search share";
                return Err(InvalidParameter::new(spec.name, values.join(","), expected).into());
            }
        }
        Ok(())
    }

    /// Returns the combination with this mixed-radix `index`, in which the first axis varies fastest.
    fn make_trial(&self, base: &Cart, mut index: usize) -> Result<Trial, Error> {
        let mut cart = base.clone();
        let mut values = Vec::new();
        for axis in &self.axes {
            let value = &axis.values[index % axis.values.len()];
            index /= axis.values.len();
            cart.set_text(&axis.name, value)?;
            values.push(value.clone());
        }
        Ok(Trial { values, cart, score: f64::NAN, standard_error: f64::NAN, mean_leaf_count: 0.0 })
    }
}
