//! The methods of [`Cart`] that a declaration does not generate.

use tree_config::{Named, Options, Overrides};

use super::{
    Cart, CategoryOrder, ClassWeight, CvStrategy, DecisionThreshold, ModelKind, MonotonicDirection,
    Prune, Stage,
};
use crate::Error;

impl Cart {
    /// The number of folds that prune a tree, unless [`Cart::folds()`] sets another.
    #[doc(hidden)]
    pub const DEFAULT_FOLD_COUNT: usize = 10;

    /// The default options, which fit one tree.
    pub fn new() -> Self {
        Self::default()
    }

    /// The options of a random forest.
    ///
    /// ```
    /// # let x = ndarray::Array2::from_shape_fn((90, 2), |(row, column)| (row * (7 + column) % 90) as f32);
    /// # let y = x.column(0).mapv(|x| x > 30.0);
    /// let model = tree_train::Cart::forest().trees(20).fit_classifier(x.view(), &y)?;
    /// assert_eq!(model.trees().len(), 20);
    /// # Ok::<(), tree_train::Error>(())
    /// ```
    pub fn forest() -> Self {
        Self::new().model(ModelKind::Forest)
    }

    /// The options of extremely randomized trees.
    pub fn extra_trees() -> Self {
        Self::new().model(ModelKind::ExtraTrees)
    }

    /// The options of histogram gradient boosting.
    ///
    /// ```
    /// # let x = ndarray::Array2::from_shape_fn((90, 2), |(row, column)| (row * (7 + column) % 90) as f32);
    /// # let y = x.column(0).mapv(|x| 2.0 * x);
    /// let model = tree_train::Cart::boost().trees(50).learning_rate(0.2).fit_regressor(x.view(), &y)?;
    /// assert!((model.predict_values(&[45.0, 0.0])[0] - 90.0).abs() < 5.0);
    /// # Ok::<(), tree_train::Error>(())
    /// ```
    pub fn boost() -> Self {
        Self::new().model(ModelKind::Boost)
    }

    /// Sets an option from its name and value on the command line. A repeated option is added to, and
    /// `none` clears an option.
    ///
    /// ```
    /// # use tree_train::{Cart, CountOrFraction};
    /// assert_eq!(Cart::new().set("max-features", "sqrt")?, Cart::new().max_features(CountOrFraction::Sqrt));
    /// # Ok::<(), tree_train::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such option, or `value` cannot be parsed.
    pub fn set(mut self, name: &str, value: &str) -> Result<Self, Error> {
        self.set_text(name, value)?;
        Ok(self)
    }

    /// Of two classes, predicts `class` if its probability is at least `probability`.
    pub fn threshold(self, class: impl Into<String>, probability: f64) -> Self {
        let threshold = DecisionThreshold { class: Some(class.into()), probability };
        Self { threshold: Some(threshold), ..self }
    }

    /// Multiplies the weight of a class's rows, or balances all classes.
    pub fn class_weight(mut self, weight: ClassWeight) -> Self {
        self.class_weight.push(weight);
        self
    }

    /// Sets the cost of predicting the class `predicted` for a row of the class `actual`. Any other
    /// misclassification costs 1.
    pub fn cost(mut self, actual: &str, predicted: &str, cost: f64) -> Self {
        self.cost.push(Named::new(format!("{actual}:{predicted}"), cost));
        self
    }

    /// Constrains the predicted value, or the second class's probability, to be monotonic in `column`.
    pub fn monotonic(mut self, column: impl Into<String>, direction: MonotonicDirection) -> Self {
        self.monotonic.push(Named::new(column, direction));
        self
    }

    /// Sets the quantization step of an integer [input](Cart::input()), for `column` or `*` for all.
    pub fn scale(mut self, column: impl Into<String>, scale: f64) -> Self {
        self.scale.push(Named::new(column, scale));
        self
    }

    /// Sets the feature value that the integer 0 represents.
    pub fn offset(mut self, column: impl Into<String>, offset: f64) -> Self {
        self.offset.push(Named::new(column, offset));
        self
    }

    /// Sets the integer that represents a missing value.
    pub fn missing_marker(mut self, column: impl Into<String>, marker: i64) -> Self {
        self.missing_marker.push(Named::new(column, marker));
        self
    }

    /// Treats `column` as ordinal, with `categories` in ascending order.
    pub fn ordered(mut self, column: impl Into<String>, categories: &[&str]) -> Self {
        self.ordered
            .push(CategoryOrder { column: column.into(), categories: categories.join("<") });
        self
    }

    /// Sets whether `column` is target-encoded, or split by subsets of its categories. By default, a
    /// feature with over 32 categories is encoded in an ensemble, or in a tree that is pruned by
    /// cross-validation.
    pub fn target_encode(mut self, column: impl Into<String>, is_encoded: bool) -> Self {
        let columns = if is_encoded { &mut self.target_encode } else { &mut self.no_target_encode };
        columns.push(column.into());
        self
    }

    /// Returns the options for retraining: those of an `earlier` model, with `overrides`. An earlier
    /// option that the result would leave without effect is removed.
    ///
    /// ```
    /// use tree_train::{Cart, Options, Prune};
    ///
    /// # let x = ndarray::array![[1.0_f32], [2.0], [3.0], [4.0]];
    /// let model = Cart::new().max_depth(3).ccp_alpha(0.1).fit_classifier(x.view(), [0, 0, 1, 1])?;
    /// let cart = Cart::inherit(&Cart::from_model(&model)?, &Cart::new().prune(Prune::None).into());
    /// assert_eq!(cart, Cart::new().max_depth(3).prune(Prune::None));
    /// # Ok::<(), tree_train::Error>(())
    /// ```
    pub fn inherit(earlier: &Self, overrides: &Overrides<Self>) -> Self {
        let given = &overrides.values;
        let is_float_input = given.input.is_some_and(|input| input.integer_range().is_none());
        let mut earlier =
            earlier.filter(|spec| !is_float_input || spec.usage.stage != Stage::Input);
        if given.prune.is_some() || given.ccp_alpha.is_some() {
            earlier.prune = None;
            earlier.ccp_alpha = None;
        }
        let mut cart = overrides.apply_to(&earlier);
        if given.rule.is_none() && !cart.is_pruned_by_cross_validation() {
            cart.rule = None;
        }
        if given.folds.is_none() && cart.is_hold_out() {
            cart.folds = None;
        }
        cart
    }

    /// Returns the columns that these options need as categories, even if they hold numbers.
    pub fn list_categorical_columns(&self) -> impl Iterator<Item = &String> {
        let ordered = self.ordered.iter().map(|order| &order.column);
        ordered.chain(&self.target_encode).chain(&self.no_target_encode)
    }

    /// The column of groups that [`CvStrategy::Group`] needs.
    pub fn group_column(&self) -> Option<&str> {
        match &self.split {
            Some(CvStrategy::Group(column)) => Some(column),
            _ => None,
        }
    }

    /// The number of bins that a reader may reduce numeric features to, unless an option needs their values.
    pub fn reader_bin_count(&self) -> Option<usize> {
        self.max_bins.filter(|_| self.list_set_specs().all(|spec| !spec.usage.needs_raw_values))
    }

    /// The kind of model, with its default.
    pub fn model_kind(&self) -> ModelKind {
        self.model.unwrap_or(ModelKind::Tree)
    }

    /// Whether cross-validation selects the size of a single tree.
    pub fn is_pruned_by_cross_validation(&self) -> bool {
        self.model_kind() == ModelKind::Tree
            && self.ccp_alpha.is_none()
            && self.prune.is_none_or(|prune| prune == Prune::CrossValidation)
    }

    /// Whether held-out rows select the number of boosting rounds.
    pub fn stops_early(&self) -> bool {
        self.model_kind() == ModelKind::Boost
            && (self.trees.is_none() || self.early_stopping.is_some())
    }

    /// Whether validation uses one fold, whatever the number of folds would be.
    pub fn is_hold_out(&self) -> bool {
        matches!(self.split, Some(CvStrategy::HoldOut(_)))
    }

    pub(crate) fn balances_classes(&self) -> bool {
        self.class_weight.contains(&ClassWeight::Balanced)
    }

    pub(super) fn has_costs(&self) -> bool {
        self.cost_matrix.is_some() || !self.cost.is_empty()
    }
}
