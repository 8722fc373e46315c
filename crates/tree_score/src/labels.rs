//! Converts labels to the numbers that metrics use: class indices or regression targets.

use std::collections::HashMap;
use std::fmt::Display;

use tree_data::Labels;
use tree_model::Target;

use crate::batch::find_indices;
use crate::error::Error;

/// The true class or value of one row, for [`Predictions::score`](crate::Predictions::score).
///
/// A classifier matches the label's `Display` text with its class names. A regressor uses
/// [`Label::to_number`]. To score against your own enum, write `impl Label for MyEnum {}`.
pub trait Label: Display {
    /// Returns the label as a regression target, or `None` if it is not a number.
    fn to_number(&self) -> Option<f64> {
        None
    }
}

impl Label for str {}
impl Label for String {}
impl Label for char {}
impl Label for bool {}

impl<T: Label + ?Sized> Label for &T {
    fn to_number(&self) -> Option<f64> {
        T::to_number(self)
    }
}

macro_rules! impl_numeric_label {
    ($($number:ty),*) => {$(
        impl Label for $number {
            #[allow(clippy::cast_lossless, reason = "not every type converts with `From`")]
            fn to_number(&self) -> Option<f64> {
                Some(*self as f64)
            }
        }
    )*};
}

impl_numeric_label!(f32, f64, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

/// Returns each of `labels` as a class index of `target`, or as a regression target.
pub(crate) fn encode_labels(
    target: &Target,
    labels: impl IntoIterator<Item: Label>,
) -> Result<Vec<f64>, Error> {
    let labels = labels.into_iter();
    let Some(classes) = &target.classes else {
        let encode_number = |(row, number): (usize, Option<f64>)| match number {
            Some(value) if value.is_finite() => Ok(value),
            Some(value) => Err(Error::NonFiniteLabel { row, value }),
            None => Err(Error::LabelType { task: target.task() }),
        };
        return labels.map(|label| label.to_number()).enumerate().map(encode_number).collect();
    };
    let class_indices: HashMap<&String, u32> = classes.iter().zip(0..).collect();
    let encode_class = |name: String| match class_indices.get(&name) {
        Some(&index) => Ok(f64::from(index)),
        None => Err(Error::UnknownClass { name }),
    };
    labels.map(|label| encode_class(label.to_string())).collect()
}

/// The labels of a dataset, matched by name with the classes of a model.
pub(crate) struct DatasetLabels<'a> {
    labels: &'a Labels,
    /// The model's index for each class of the dataset. Empty for regression.
    class_indices: Vec<Option<u32>>,
}

impl<'a> DatasetLabels<'a> {
    /// Checks that every label is valid for `target`. A class that no row has may be unknown.
    pub fn new(target: &Target, labels: &'a Labels) -> Result<Self, Error> {
        let class_indices = match (labels, &target.classes) {
            (Labels::Classification { names, codes }, Some(classes)) => {
                let indices = find_indices(names, classes);
                if let Some(&code) = codes.iter().find(|&&code| indices[code as usize].is_none()) {
                    return Err(Error::UnknownClass { name: names[code as usize].clone() });
                }
                indices
            }
            (Labels::Regression(_), None) => Vec::new(),
            _ => return Err(Error::LabelType { task: target.task() }),
        };
        Ok(Self { labels, class_indices })
    }

    /// Returns the model's class index, or the regression target, of `row`.
    #[inline]
    pub fn get_label(&self, row: usize) -> f64 {
        match self.labels {
            Labels::Classification { codes, .. } => {
                self.class_indices[codes[row] as usize].map_or(0.0, f64::from)
            }
            labels => labels.get(row),
        }
    }
}
