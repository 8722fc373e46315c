//! The declaration of every training option.
//!
//! A declaration gives `Cart` a field and a method, the command line a flag with its help, and a saved
//! model its record entry. It also tells `--like`, searches and budgets how to treat the option.
//! [`declare_options!`] documents the properties, and [`Usage`] the last one.

use tree_config::{Constraint, Named, declare_options};
use tree_data::Dataset;
use tree_model::Task::{Classification, Regression};
use tree_model::{InputType, Metric};

use super::keywords::ModelKind::{Boost, ExtraTrees, Forest, Tree};
use super::keywords::{
    Calibration, Criterion, Imputation, Loss, ModelKind, MonotonicDirection, Prune, SelectionRule,
    Voting,
};
use super::usage::BudgetRole::{DisablesTao, Preserved, Searched};
use super::usage::{Stage, Usage};
use super::values::{CategoryOrder, ClassWeight, CountOrFraction, CvStrategy, DecisionThreshold};

const ENSEMBLES: &[ModelKind] = &[Forest, ExtraTrees, Boost];
const FORESTS: &[ModelKind] = &[Forest, ExtraTrees];
/// The models whose splits minimize an impurity.
const IMPURITY_MODELS: &[ModelKind] = &[Tree, Forest, ExtraTrees];
const MAX_WEIGHT: f64 = Dataset::MAX_TARGET;

declare_options! {
    /// The options of a fit: one CART tree, or an ensemble of trees.
    ///
    /// Each option is a method that sets it and a field that holds it. Options that scikit-learn has
    /// keep its names, meanings and defaults, except that a single tree is pruned by cross-validation.
    ///
    /// ```
    /// use tree_train::{Cart, Criterion};
    ///
    /// let cart = Cart::new().criterion(Criterion::Entropy).max_depth(8).min_samples_leaf(0.01);
    /// assert_eq!(cart.max_depth, Some(8));
    /// ```
    pub struct Cart: Usage;

    group "Ensembles" {
        /// The kind of model
        model: Option<ModelKind> {
            value_name: "KIND",
            setter: ModelKind,
            default: "tree",
            usage: Usage::new(Stage::Preprocess, Preserved),
        }
        /// The number of trees in a forest, or of boosting rounds
        trees: Option<usize> {
            value_name: "N",
            setter: usize,
            default: "100; for boost, chosen by early stopping",
            valid: Constraint::at_least(1),
            usage: Usage::new(Stage::Grow, Searched).for_models(ENSEMBLES),
        }
        /// The number of rows sampled for each tree: a count or a fraction
        max_samples: Option<CountOrFraction> {
            value_name: "N",
            setter: impl Into<CountOrFraction>,
            default: "all",
            valid: CountOrFraction::constrain_rows(2),
            usage: Usage::new(Stage::Grow, Preserved).for_models(ENSEMBLES),
        }
        /// Whether a forest samples rows with replacement: true or false
        bootstrap: Option<bool> {
            value_name: "BOOL",
            setter: bool,
            default: "true; for extra-trees, false",
            usage: Usage::new(Stage::Grow, Preserved).for_models(FORESTS),
        }
        /// Whether a forest averages its trees' probabilities (soft) or counts their votes (hard)
        vote: Option<Voting> {
            value_name: "KIND",
            setter: Voting,
            default: "soft",
            usage: Usage::new(Stage::Grow, Searched).for_models(FORESTS).for_task(Classification),
        }
        /// The loss function of boosting
        loss: Option<Loss> {
            value_name: "NAME",
            setter: Loss,
            default: "squared for regression, softmax for classification",
            usage: Usage::new(Stage::Grow, Preserved).for_models(&[Boost]),
        }
        /// The shrinkage factor of each boosted tree
        learning_rate: Option<f64> {
            value_name: "R",
            setter: f64,
            default: "0.1",
            valid: Constraint::new("a number in (0, 1]", |&rate| rate > 0.0 && rate <= 1.0),
            usage: Usage::new(Stage::Grow, Preserved).for_models(&[Boost]),
        }
        /// The L2 regularization of boosted leaf values
        l2: Option<f64> {
            value_name: "X",
            setter: f64,
            default: "0",
            valid: Constraint::non_negative(),
            usage: Usage::new(Stage::Grow, Preserved).for_models(&[Boost]),
        }
        /// The number of features sampled for each boosted tree: a count, a fraction, sqrt or log2
        features_per_tree: Option<CountOrFraction> {
            value_name: "N",
            setter: impl Into<CountOrFraction>,
            default: "all",
            valid: CountOrFraction::constrain_features(),
            usage: Usage::new(Stage::Grow, Preserved).for_models(&[Boost]),
        }
        /// Stop boosting after this many rounds without a lower validation loss
        early_stopping: Option<usize> {
            value_name: "ROUNDS",
            setter: usize,
            default: "20; no early stopping if the number of trees is set",
            valid: Constraint::at_least(1),
            usage: Usage::new(Stage::Grow, Preserved).for_models(&[Boost]),
        }
    }

    group "Growing" {
        /// The impurity that splits minimize
        criterion: Option<Criterion> {
            value_name: "NAME",
            setter: Criterion,
            default: "gini for classification, squared_error for regression",
            usage: Usage::new(Stage::Grow, Preserved).for_models(IMPURITY_MODELS),
        }
        /// The maximum depth of a tree
        max_depth: Option<usize> {
            value_name: "N",
            setter: usize,
            usage: Usage::new(Stage::Grow, Preserved),
        }
        /// The maximum number of leaves; the tree is then grown best first
        max_leaf_nodes: Option<usize> {
            value_name: "N",
            setter: usize,
            default: "no limit; for boost, 31 unless the maximum depth is set",
            valid: Constraint::at_least(1),
            usage: Usage::new(Stage::Grow, Searched),
        }
        /// The number of features sampled at each node: a count, a fraction, sqrt or log2
        max_features: Option<CountOrFraction> {
            value_name: "N",
            setter: impl Into<CountOrFraction>,
            default: "all; for a classification forest, sqrt",
            valid: CountOrFraction::constrain_features(),
            usage: Usage::new(Stage::Grow, Preserved),
        }
        /// The maximum number of quantile bins of a numeric feature
        max_bins: Option<usize> {
            value_name: "N",
            setter: usize,
            default: "no binning; for boost, 255",
            valid: Constraint::at_least(2),
            usage: Usage::new(Stage::Preprocess, Preserved),
        }
        /// The minimum number of rows in a node that is split: a count or a fraction
        min_samples_split: Option<CountOrFraction> {
            value_name: "N",
            setter: impl Into<CountOrFraction>,
            default: "2",
            valid: CountOrFraction::constrain_rows(2),
            usage: Usage::new(Stage::Grow, DisablesTao),
        }
        /// The minimum number of rows in a leaf: a count or a fraction
        min_samples_leaf: Option<CountOrFraction> {
            value_name: "N",
            setter: impl Into<CountOrFraction>,
            default: "1; for boost, 20, or fewer on small data",
            valid: CountOrFraction::constrain_rows(1),
            usage: Usage::new(Stage::Grow, DisablesTao),
        }
        /// The minimum fraction of the total sample weight in a leaf
        min_weight_fraction_leaf: Option<f64> {
            value_name: "FRACTION",
            setter: f64,
            valid: Constraint::between(0.0, 0.5),
            usage: Usage::new(Stage::Grow, DisablesTao).for_models(IMPURITY_MODELS),
        }
        /// The minimum decrease in weighted impurity that a split must achieve
        min_impurity_decrease: Option<f64> {
            value_name: "X",
            setter: f64,
            valid: Constraint::non_negative(),
            usage: Usage::new(Stage::Grow, Preserved),
        }
        /// Constrain the predicted value, or the second class's probability, to be monotonic in a feature
        monotonic: Vec<Named<MonotonicDirection>> {
            value_name: "COLUMN=DIRECTION",
            usage: Usage::new(Stage::Preprocess, Preserved),
        }
    }

    group "Preprocessing" {
        /// Treat a categorical feature as ordinal, with its categories in this order
        ordered: Vec<CategoryOrder> {
            value_name: "COLUMN=LOW<HIGH",
            usage: Usage::new(Stage::Preprocess, Preserved),
        }
        /// Pool the categories that have fewer rows than this, so that no split separates them
        min_category_count: Option<usize> {
            value_name: "N",
            setter: usize,
            usage: Usage::new(Stage::Preprocess, Preserved),
        }
        /// Encode a categorical feature by its out-of-fold mean label
        target_encode: Vec<String> {
            value_name: "COLUMN",
            default: "features with over 32 categories, in an ensemble or a tree pruned by cross-validation",
            usage: Usage::new(Stage::Preprocess, Preserved),
        }
        /// Split a categorical feature by subsets, however many categories it has
        no_target_encode: Vec<String> {
            value_name: "COLUMN",
            usage: Usage::new(Stage::Preprocess, Preserved),
        }
        /// Impute missing values, or learn a direction for them at each split
        fill: Option<Imputation> {
            value_name: "METHOD",
            setter: Imputation,
            default: "learn",
            usage: Usage::new(Stage::Preprocess, DisablesTao).with_raw_values(),
        }
        /// Clip this fraction of each numeric feature's values at each end
        winsorize: Option<f64> {
            value_name: "FRACTION",
            setter: f64,
            valid: Constraint::between(0.0, 0.49),
            usage: Usage::new(Stage::Preprocess, DisablesTao).with_raw_values(),
        }
        /// Clip this fraction of the regression targets at each end; scores use the original targets
        winsorize_target: Option<f64> {
            value_name: "FRACTION",
            setter: f64,
            valid: Constraint::between(0.0, 0.49),
            usage: Usage::new(Stage::Grow, DisablesTao).for_task(Regression),
        }
    }

    group "Classes" {
        /// Multiply the weight of a class's rows, as CLASS=WEIGHT, or give all classes equal weight with balanced
        class_weight: Vec<ClassWeight> {
            value_name: "WEIGHT",
            valid: ClassWeight::constrain(MAX_WEIGHT),
            usage: Usage::new(Stage::ClassWeights, Preserved).for_task(Classification),
        }
        /// The cost of one misclassification; any other costs 1
        cost: Vec<Named<f64>> {
            value_name: "TRUE:PREDICTED=X",
            valid: Constraint::between(0.0, MAX_WEIGHT).for_named(),
            usage: Usage::new(Stage::ClassWeights, Preserved).for_task(Classification),
        }
        /// All misclassification costs, with one row for each true class, such as '0,1;5,0'
        cost_matrix: Option<Vec<Vec<f64>>> {
            value_name: "ROWS",
            setter: Vec<Vec<f64>>,
            valid: Constraint::new("costs in [0, 1e60]", |rows: &Vec<Vec<f64>>| {
                rows.iter().flatten().all(|cost| (0.0..=MAX_WEIGHT).contains(cost))
            }),
            usage: Usage::new(Stage::ClassWeights, Preserved).for_task(Classification),
        }
        /// Of two classes, predict the named one, or else the second, if its probability is at least this
        threshold: Option<DecisionThreshold> {
            value_name: "[CLASS=]P",
            valid: Constraint::new("a probability in [0, 1]", |threshold: &DecisionThreshold| {
                (0.0..=1.0).contains(&threshold.probability)
            }),
            usage: Usage::new(Stage::Grow, Preserved).for_task(Classification),
        }
        /// Add this weight to each class in each node; 1 is Laplace smoothing
        smoothing: Option<f64> {
            value_name: "WEIGHT",
            setter: f64,
            valid: Constraint::between(0.0, MAX_WEIGHT),
            usage: Usage::new(Stage::Grow, Searched)
                .for_models(IMPURITY_MODELS)
                .for_task(Classification),
        }
        /// Calibrate the probabilities of two classes on cross-validated predictions
        calibrate: Option<Calibration> {
            value_name: "METHOD",
            setter: Calibration,
            usage: Usage::new(Stage::Grow, Searched)
                .for_models(&[Tree])
                .for_task(Classification)
                .without_tuning(),
        }
    }

    group "Firmware" {
        /// The input type of the generated code; training rounds the features to it
        input: Option<InputType> {
            value_name: "TYPE",
            setter: InputType,
            usage: Usage::new(Stage::Input, Preserved),
        }
        /// The quantization step of an integer input; the column * means every numeric feature
        scale: Vec<Named<f64>> {
            value_name: "COLUMN=X",
            merge: Append,
            usage: Usage::new(Stage::Input, Preserved),
        }
        /// The feature value that the integer 0 represents
        offset: Vec<Named<f64>> {
            value_name: "COLUMN=X",
            merge: Append,
            usage: Usage::new(Stage::Input, Preserved),
        }
        /// The integer that represents a missing value
        missing_marker: Vec<Named<i64>> {
            value_name: "COLUMN=N",
            default: "the type's minimum or maximum, for a feature with missing values",
            merge: Append,
            usage: Usage::new(Stage::Input, Preserved),
        }
    }

    group "Pruning" {
        /// How a single tree is pruned: by cross-validation, or by reduced-error pruning on validation rows
        prune: Option<Prune> {
            value_name: "METHOD",
            setter: Prune,
            default: "cv; in a search, none",
            has_none_value: true,
            usage: Usage::new(Stage::Prune, Searched).without_tuning(),
        }
        /// Prune at this cost-complexity penalty, as scikit-learn does
        ccp_alpha: Option<f64> {
            value_name: "ALPHA",
            setter: f64,
            valid: Constraint::non_negative(),
            usage: Usage::new(Stage::Prune, Searched),
        }
        /// Select the smallest tree within one standard error of the best score, or the best tree
        rule: Option<SelectionRule> {
            value_name: "RULE",
            setter: SelectionRule,
            default: "1se; in a search, best",
            usage: Usage::new(Stage::Prune, Searched).for_models(&[Tree]).without_tuning(),
        }
    }

    group "Validation" {
        /// The metric that selects and scores the model
        metric: Option<Metric> {
            value_name: "NAME",
            setter: Metric,
            default: "accuracy or rmse, or the one that matches the costs, class weights or loss",
            usage: Usage::new(Stage::Validate, Preserved).without_tuning(),
        }
        /// The number of cross-validation folds
        folds: Option<usize> {
            value_name: "N",
            setter: usize,
            default: "10 to prune by cv, 4 to prune by validation, and up to 5 for an ensemble, a search or a budget",
            valid: Constraint::at_least(2),
            usage: Usage::new(Stage::Validate, Preserved).without_tuning(),
        }
        /// How rows are assigned to folds: random (stratified), blocks, time, group:COLUMN, holdout or holdout:FRACTION
        split: Option<CvStrategy> {
            value_name: "STRATEGY",
            setter: CvStrategy,
            default: "random; blocks if autocorrelated rows would make it overfit",
            valid: CvStrategy::constrain(),
            usage: Usage::new(Stage::Validate, Preserved).without_tuning(),
        }
        /// The seed of all random sampling
        seed: Option<u64> {
            value_name: "N",
            setter: u64,
            default: "0",
            usage: Usage::new(Stage::Validate, Preserved),
        }
    }
}
