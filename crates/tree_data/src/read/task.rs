//! Infers whether a numeric target is a class or a quantity.

use crate::limits::MAX_NUMERIC_CLASSES;
use crate::{Task, TaskReason};

/// Whether a column that starts with `sample` can still be inferred to contain classes.
pub fn may_be_classes(sample: &[f64]) -> bool {
    infer_task(&sample.repeat(2)).task() == Task::Classification
}

/// Returns the property of a numeric target that determines its task. NaN is ignored.
///
/// Integers are classes if there are two distinct values, or at most 20 that each occur twice on
/// average. Any other target is a quantity.
pub fn infer_task(values: &[f64]) -> TaskReason {
    let present = values.iter().filter(|value| !value.is_nan());
    let mut distinct = Vec::new();
    for value in present.clone() {
        if distinct.contains(value) {
            continue;
        }
        if value.fract() != 0.0 {
            return TaskReason::NonInteger;
        }
        distinct.push(*value);
        if distinct.len() > MAX_NUMERIC_CLASSES {
            return TaskReason::ManyIntegers;
        }
    }
    if distinct.len() <= 2 || 2 * distinct.len() <= present.count() {
        TaskReason::FewIntegers
    } else {
        TaskReason::RareRepeats
    }
}
