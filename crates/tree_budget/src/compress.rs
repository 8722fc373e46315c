//! Compresses an existing model to a budget, by knowledge distillation and by truncation.

use std::ops::ControlFlow;

use tree_data::Dataset;
use tree_model::{Link, Metric, Model, Task};
use tree_train::{Cart, CrossValidator, Options, Stage};

use crate::budget::{Budget, SPLITS_PER_BYTE};
use crate::compression_path::CompressionPath;
use crate::distillation::{DistillationSet, MIN_DISTILLATION_ROWS};
use crate::error::Error;
use crate::monotonic::{add_constraints, infer_undeclared_constraints};
use crate::search::{ModelInitializer, Search, SearchResult};
use crate::split_rules::SplitRules;
use crate::tao::{EditableModel, TaoLoss, get_link, select_max_tao_trees};
use crate::truncation::keep_first_trees;

/// A student starts with this many times the number of splits that fit the budget.
const INITIAL_SIZE_FACTOR: f64 = 3.0;
const STUDENT_L2_PENALTY: f32 = 1.0;

/// A compressed model, with the scores and sizes before and after compression.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompressionResult {
    /// The compressed model, or a copy of the original if that already satisfies the budget.
    pub model: Model,
    /// The metric of the scores.
    pub metric: Metric,
    /// The score of the original model on the held-out rows.
    pub score_before: f64,
    /// The score of the compressed model on the held-out rows.
    pub score: f64,
    /// The upper bound on the flash size of the original model.
    pub bytes_before: usize,
    /// The upper bound on the flash size of the compressed model.
    pub bytes: usize,
}

/// The initial structure of a distilled model.
#[derive(Clone, Copy)]
enum Student {
    /// This many of the teacher's first trees.
    FirstTrees(usize),
    /// One new tree that is fitted to the teacher's predictions.
    NewTree,
}

/// Derives an initial model from the original model.
enum CompressionInitializer<'a> {
    Truncation { original: &'a Model },
    Distillation { teacher: &'a Model, student: Student, rules: &'a SplitRules, budget: Budget },
}

impl ModelInitializer for CompressionInitializer<'_> {
    fn ensemble_kind(&self) -> &'static str {
        "ensemble"
    }

    fn is_expensive(&self) -> bool {
        matches!(self, Self::Distillation { student: Student::FirstTrees(2..), .. })
    }

    fn create_path(&self, data: &Dataset) -> Result<CompressionPath, Error> {
        match *self {
            Self::Truncation { original } => Ok(CompressionPath::by_truncation(original.clone())),
            Self::Distillation { teacher, student, rules, budget } => {
                create_student(teacher, student, rules, &budget, data).map(CompressionPath::by_tao)
            }
        }
    }
}

impl Budget {
    /// Returns a model with the same interface that fits the budget, and whose predictions are as close
    /// to those of `model` as possible. The labels of `data` are only used on held-out rows, to select
    /// a candidate and to measure the loss in score.
    ///
    /// Monotonic constraints are preserved. If an imported model declares none, every constraint that
    /// all of its trees satisfy is preserved.
    ///
    /// ```
    /// # use tree_data::{Dataset, Labels, Table};
    /// # use tree_budget::{Budget, Cpu};
    /// # let x = ndarray::Array2::from_shape_fn((100, 2), |(row, column)| {
    /// #     (row * (37 + column * 16) % 101) as f32
    /// # });
    /// # let y = x.rows().into_iter().map(|row| row[0] + row[1] > 100.0);
    /// # let data = Dataset::new(Table::from_array(x.view())?, "y", Labels::classes(y))?;
    /// let forest = tree_train::Cart::forest().trees(30).fit(&data)?;
    /// let result = Budget::new(Cpu::Avr).flash(1000).compress(&forest, &data)?;
    /// assert!(result.bytes_before > 1000 && result.bytes <= 1000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Infeasible`] if no model fits the budget or reaches its target score, and
    /// [`Error::Train`] if `data` does not match the model.
    pub fn compress(&self, model: &Model, data: &Dataset) -> Result<CompressionResult, Error> {
        self.compress_with_progress(model, data, |_| ControlFlow::Continue(()))
    }

    /// Like [`Budget::compress`], with the `progress` callback of [`Budget::train_with_progress`].
    ///
    /// # Errors
    /// The errors of [`Budget::compress`], and [`tree_train::Error::Cancelled`] in [`Error::Train`].
    pub fn compress_with_progress(
        &self,
        model: &Model,
        data: &Dataset,
        progress: impl Fn(f64) -> ControlFlow<()> + Sync,
    ) -> Result<CompressionResult, Error> {
        let schema = model.schema();
        let metric = model.metric();
        let original_size = self.measure_size(model)?;
        let recorded_options = Cart::from_model(model)?;
        let scoring_options = select_scoring_options(&recorded_options, data).metric(metric);
        let validator = &CrossValidator::new(&scoring_options, data)?;
        let folds = &validator.make_splits()?;
        let losses = folds.iter().map(|fold| validator.evaluate_fold(model, &fold.test));
        let score_before = validator.summarize(&losses.collect::<Result<Vec<_>, _>>()?).score;
        let bytes_before = original_size.bytes;
        let create_result = |model, score, bytes| CompressionResult {
            model,
            metric,
            score_before,
            score,
            bytes_before,
            bytes,
        };
        if self.allows(original_size) && self.target_score.is_none() {
            return Ok(create_result(model.clone(), score_before, bytes_before));
        }

        let budget = self.flash(self.max_bytes.min(bytes_before));
        let mut inferred_constraints = infer_undeclared_constraints(model, &recorded_options);
        let preserved_options = add_constraints(recorded_options, &inferred_constraints, schema);
        let rules = SplitRules::from_cart(&preserved_options, schema);
        let total_row_count = folds.len() * data.row_count().max(MIN_DISTILLATION_ROWS);
        let initializers = create_initializers(model, rules.as_ref(), budget, total_row_count);
        let SearchResult { model: compressed, validation, frontier } =
            Search::new(budget, validator, folds, &initializers, &progress).run()?;

        let score = validation.score;
        let bytes = frontier.bytes;
        let is_used = compressed.used_features();
        inferred_constraints.retain(|&feature, _| is_used[feature]);
        let mut metadata = validator.make_metadata(&compressed, validation)?;
        metadata.options = model.training().map_or_default(|training| training.options.clone());
        let constraint_options = add_constraints(Cart::new(), &inferred_constraints, schema);
        metadata.options.extend(constraint_options.to_record());
        metadata.score = None;
        metadata.frontier = Some(frontier);
        Ok(create_result(compressed.with_training(metadata), score, bytes))
    }
}

/// Returns the recorded options that define the validation split, the class weights and the costs.
fn select_scoring_options(recorded_options: &Cart, data: &Dataset) -> Cart {
    let mut cart = recorded_options
        .filter(|spec| matches!(spec.usage.stage, Stage::ClassWeights | Stage::Validate));
    cart.folds = None;
    // Rows without their groups get the default folds.
    if cart.group_column().is_some() && data.groups().is_none() {
        cart.split = None;
    }
    cart
}

/// Returns the initializers for `model`. Without `rules`, TAO is not allowed, so there is no student.
/// `total_row_count` is the number of rows that one student is optimized on, summed over the folds.
fn create_initializers<'a>(
    model: &'a Model,
    rules: Option<&'a SplitRules>,
    budget: Budget,
    total_row_count: usize,
) -> Vec<CompressionInitializer<'a>> {
    let is_ensemble = model.aggregation().is_some();
    let tree_count = select_max_tao_trees(total_row_count).min(model.trees().len());
    let mut students = vec![Student::FirstTrees(tree_count)];
    if tree_count > 1 {
        students.push(Student::FirstTrees(tree_count.div_ceil(4)));
    }
    // A single regression tree cannot have a link function.
    let is_classifier = model.schema().target.task() == Task::Classification;
    if is_ensemble && (is_classifier || get_link(model) == Link::Identity) {
        students.push(Student::NewTree);
    }

    let create_distillation = |student| {
        Some(CompressionInitializer::Distillation {
            teacher: model,
            student,
            rules: rules?,
            budget,
        })
    };
    let mut initializers: Vec<_> = students.into_iter().filter_map(create_distillation).collect();
    if is_ensemble || tree_train::pruning_path(model, None).is_ok() {
        initializers.push(CompressionInitializer::Truncation { original: model });
    }
    initializers
}

/// Creates the `student`, whose TAO targets are the predictions of `teacher` on and near `data`.
fn create_student(
    teacher: &Model,
    student: Student,
    rules: &SplitRules,
    budget: &Budget,
    data: &Dataset,
) -> Result<EditableModel, Error> {
    let distillation_set = DistillationSet::new(teacher, data)?;
    let max_splits = (INITIAL_SIZE_FACTOR * SPLITS_PER_BYTE * budget.max_bytes as f64) as usize + 2;
    let source = match student {
        Student::FirstTrees(tree_count) => keep_first_trees(teacher, tree_count)?,
        Student::NewTree => {
            let max_depth = budget.max_comparisons.unwrap_or(usize::MAX);
            distillation_set.fit_tree(max_splits, max_depth, rules)?
        }
    };
    let binned = distillation_set.into_binned_data(&source, rules)?;
    let loss = TaoLoss::for_model(&source, TaoLoss::Squared);
    Ok(EditableModel::new(&source, binned, loss, max_splits, STUDENT_L2_PENALTY))
}
