//! The loss functions of boosting. Each one implements [`Objective`] in a file of its own.

mod absolute_error;
mod binary_log_loss;
mod interface;
mod single_class;
mod softmax;
mod squared_error;
#[cfg(test)]
mod tests;

use crate::config::Loss;
pub(super) use interface::{BLOCK_LEN, Block, GradientBlock, Objective, RowBlock};

/// Returns the objective of `loss`. `class_count` is ignored for a regression loss.
pub(super) fn create_objective(loss: Loss, class_count: usize) -> Box<dyn Objective> {
    match loss {
        Loss::Squared => Box::new(squared_error::SquaredError),
        Loss::Absolute => Box::new(absolute_error::AbsoluteError),
        Loss::Logistic | Loss::Softmax if class_count == 1 => Box::new(single_class::SingleClass),
        Loss::Softmax if class_count > 2 => Box::new(softmax::Softmax { class_count }),
        Loss::Logistic | Loss::Softmax => Box::new(binary_log_loss::BinaryLogLoss),
    }
}
