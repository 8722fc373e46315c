//! What each option declares about where it applies, and about what depends on it.

use tree_model::Task;

use super::keywords::ModelKind;

/// The step of a fit that reads an option. It decides what the candidates of a search can share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Rounds the features to the generated code's input. A search does this once.
    Input,
    /// Transforms, ranks or bins the features. Candidates with equal options share the result.
    Preprocess,
    /// Weights the classes, both in training and in the metric.
    ClassWeights,
    /// Grows the trees and fits their leaves.
    Grow,
    /// Prunes a grown tree.
    Prune,
    /// Holds out rows and scores them.
    Validate,
}

/// How a search within a flash budget treats an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BudgetRole {
    /// It is passed to the initial models, and still holds after tree alternating optimization (TAO).
    Preserved,
    /// It is passed to the initial models. TAO would violate it, so they are only truncated.
    DisablesTao,
    /// The search chooses it, so the user may not set it.
    Searched,
}

/// Where an option of [`Cart`](crate::Cart) applies.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Usage {
    /// The step that reads it.
    pub stage: Stage,
    /// How a flash budget treats it.
    pub budget_role: BudgetRole,
    /// The kinds of model that it affects. Setting it for another kind is an error.
    pub models: &'static [ModelKind],
    /// The only task that it affects, if it does not affect both.
    pub task: Option<Task>,
    /// Whether the candidates of a search may differ in it.
    pub is_tunable: bool,
    /// Whether it needs feature values, so that the reader must not replace them with bins.
    pub needs_raw_values: bool,
}

impl Usage {
    /// A tunable option for every model and task. The two arguments have no safe default.
    pub(super) const fn new(stage: Stage, budget_role: BudgetRole) -> Self {
        Self {
            stage,
            budget_role,
            models: <ModelKind as strum::VariantArray>::VARIANTS,
            task: None,
            is_tunable: !matches!(stage, Stage::Input),
            needs_raw_values: matches!(stage, Stage::Input),
        }
    }

    pub(super) const fn for_models(self, models: &'static [ModelKind]) -> Self {
        Self { models, ..self }
    }

    pub(super) const fn for_task(self, task: Task) -> Self {
        Self { task: Some(task), ..self }
    }

    pub(super) const fn without_tuning(self) -> Self {
        Self { is_tunable: false, ..self }
    }

    pub(super) const fn with_raw_values(self) -> Self {
        Self { needs_raw_values: true, ..self }
    }
}
