//! The loss functions of TAO, and its leaves, each of which adds a quantized value to one score.

use tree_model::{Model, Task};

use crate::monotonic::OutputRange;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TaoLoss {
    /// Half the squared error.
    Squared,
    Absolute,
    /// The cross-entropy of the softmax of the scores.
    Log,
    /// The misclassification cost of a single tree, whose leaves each select a class.
    Misclassification,
}

impl TaoLoss {
    /// Returns the loss for the task and structure of `model`, which is `regression_loss` for regression.
    pub fn for_model(model: &Model, regression_loss: Self) -> Self {
        match (model.schema().target.task(), model.aggregation()) {
            (Task::Classification, Some(_)) => Self::Log,
            (Task::Classification, None) => Self::Misclassification,
            _ => regression_loss,
        }
    }

    /// Returns the number to which monotonic constraints apply: the leaf's class or its value.
    pub(super) fn get_output(self, leaf: Leaf) -> f64 {
        if self == Self::Misclassification { leaf.score_index.into() } else { leaf.value.into() }
    }

    /// Returns the leaf nearest to `leaf` whose output is within `bounds`.
    pub(super) fn clamp_leaf(self, leaf: Leaf, bounds: OutputRange) -> Leaf {
        match bounds.clamp(self.get_output(leaf)) {
            output if output == self.get_output(leaf) => leaf,
            class if self == Self::Misclassification => Leaf::new(class.round() as u32, leaf.value),
            value => leaf.with_value(value as f32),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Leaf {
    /// The class whose score the leaf changes or, for [`TaoLoss::Misclassification`], which it predicts.
    /// It is 0 for regression.
    pub score_index: u32,
    pub value: f32,
    /// `exp(value)`, which the log loss needs for every row.
    odds_factor: f32,
}

impl Leaf {
    pub fn new(score_index: u32, value: f32) -> Self {
        Self { score_index, value, odds_factor: libm::expf(value.clamp(-30.0, 30.0)) }
    }

    pub fn with_value(self, value: f32) -> Self {
        Self::new(self.score_index, value)
    }

    #[inline]
    pub fn odds_factor(self) -> f32 {
        self.odds_factor
    }
}

/// The fixed-point grid of leaf values.
#[derive(Clone, Copy)]
pub(super) struct LeafQuantizer {
    /// The distance between two values, which is a power of two.
    pub step: f32,
    /// The smallest value, as a multiple of `step`.
    pub min_level: f32,
    /// The largest value, as a multiple of `step`.
    pub max_level: f32,
}

impl LeafQuantizer {
    /// Returns `leaf` with the nearest value on the grid.
    pub fn quantize(&self, leaf: Leaf) -> Leaf {
        let level = (leaf.value / self.step).round().clamp(self.min_level, self.max_level);
        // Adding 0 converts -0 to +0.
        leaf.with_value(level * self.step + 0.0)
    }
}
