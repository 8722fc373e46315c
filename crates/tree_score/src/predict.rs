//! The [`Predict`] trait, and the types of input that it accepts.

use fearless_simd::Level;
use ndarray::{Array2, ArrayBase, ArrayView1, ArrayView2, Data, Ix1, Ix2};
use tree_data::{Dataset, Table};
use tree_model::{Float, Metric, Model, Precision, Task};

use crate::batch::{
    ArraySource, PreparedModel, RowSource, TableSource, estimate_path_length, predict_batch,
};
use crate::error::{Error, check_feature_count, check_task};
use crate::metrics::Evaluation;
use crate::prediction::Prediction;
use crate::predictions::{Predictions, compute_score};
use crate::predictor::Predictor;

/// Prediction and scoring, for a [`Model`] or a [`Predictor`].
///
/// A `Model` prepares its trees again for each large batch, and a `Predictor` does that once. Both
/// predict a single row with the interpreter. [`Samples`] lists the types of input.
///
/// ```
/// use tree_model::{Metric, Model};
/// use tree_score::Predict;
///
/// let model = Model::load("../../examples/models/penguins.json")?;
/// let row = [0.0, 47.5, 15.0, 218.0, f64::NAN, f64::NAN];
/// assert_eq!(model.predict(&row)?.to_string(), "Gentoo");
///
/// let reader = tree_data::Reader::new("../../examples/data/penguins.csv");
/// let data = reader.read_dataset_with_schema(model.schema())?.data;
/// assert_eq!(model.predict_proba(data.features())?.dim(), (344, 3));
/// assert!(model.score(&data, Metric::F1)? > 0.95);
/// assert_eq!(model.evaluate(&data)?.confusion_matrix()[2][2], 122.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Predict: sealed::AsEngine {
    /// Predicts one row, giving a [`Prediction`], or an array or a table, giving [`Predictions`].
    ///
    /// # Errors
    /// If a row's length is not the model's feature count, or a table's column for a feature is
    /// missing or has the wrong type.
    fn predict<X: Samples>(&self, samples: X) -> Result<X::Output<'_>, Error> {
        samples.predict_with(self.as_engine())
    }

    /// Predicts the probability of each class: a `Vec` for one row, or a rows × classes array.
    ///
    /// # Errors
    /// [`Error::UnsupportedMethod`] if the model is not a classifier, and the errors of
    /// [`Predict::predict`].
    fn predict_proba<X: Samples>(&self, samples: X) -> Result<X::Probabilities, Error> {
        let engine = self.as_engine();
        check_task(engine.model(), Task::Classification, "predict_proba")?;
        samples.predict_values_with(engine)
    }

    /// Predicts the rows of `data`, and pairs the results with its labels and weights. Columns,
    /// categories and classes are matched by name.
    ///
    /// # Errors
    /// The errors of [`Predict::predict`] and [`Predictions::evaluate`].
    fn evaluate(&self, data: &Dataset) -> Result<Evaluation<'_>, Error> {
        self.predict(data.features())?.evaluate(data)
    }

    /// Computes `metric` on `data`. The result is NaN if the metric is undefined for its rows, as ROC
    /// AUC is if they all have the same class.
    ///
    /// # Errors
    /// [`Error::UnsupportedMetric`] if `metric` belongs to the other task, and the errors of
    /// [`Predict::evaluate`].
    fn score(&self, data: &Dataset, metric: Metric) -> Result<f64, Error> {
        compute_score(&self.evaluate(data)?, metric)
    }
}

impl Predict for Model {}
impl Predict for Predictor<'_> {}

/// The input of [`Predict::predict`] and [`Predict::predict_proba`]. `T` is `f32` or `f64`.
///
/// | input | `predict` | `predict_proba` |
/// | --- | --- | --- |
/// | a row: `&[T]`, `&[T; N]`, `&Vec<T>`, `ArrayView1<T>`, `&Array1<T>` | [`Prediction`] | `Vec<f64>` |
/// | rows × features: `ArrayView2<T>`, `&Array2<T>` | [`Predictions`] | `Array2<f64>` |
/// | `&Table` | [`Predictions`] | `Array2<f64>` |
///
/// A row or an array has its values in the model's feature order. A category is its index, and NaN is
/// missing. The columns and categories of a table are matched by name, and a category that the model
/// does not know is treated as missing.
pub trait Samples: Sized {
    /// The result of [`Predict::predict`], which borrows the model.
    type Output<'m>;
    /// The result of [`Predict::predict_proba`].
    type Probabilities;

    #[doc(hidden)]
    fn predict_with(self, engine: Engine<'_>) -> Result<Self::Output<'_>, Error>;

    #[doc(hidden)]
    fn predict_values_with(self, engine: Engine<'_>) -> Result<Self::Probabilities, Error>;
}

/// The receiver of a [`Predict`] method. Other crates cannot name it, which seals [`Samples`].
#[derive(Clone, Copy)]
pub enum Engine<'m> {
    Unprepared(&'m Model),
    Prepared(&'m Predictor<'m>),
}

mod sealed {
    use super::{Engine, Model, Predictor};

    pub trait AsEngine {
        fn as_engine(&self) -> Engine<'_>;
    }

    impl AsEngine for Model {
        fn as_engine(&self) -> Engine<'_> {
            Engine::Unprepared(self)
        }
    }

    impl AsEngine for Predictor<'_> {
        fn as_engine(&self) -> Engine<'_> {
            Engine::Prepared(self)
        }
    }
}

impl<'m> Engine<'m> {
    fn model(self) -> &'m Model {
        match self {
            Self::Unprepared(model) => model,
            Self::Prepared(predictor) => predictor.model(),
        }
    }

    fn predict_source(self, source: &impl RowSource) -> Predictions<'m> {
        let model = match self {
            Self::Prepared(predictor) => return predictor.predict_source(source),
            Self::Unprepared(model) => model,
        };
        let row_count = source.row_count();
        // Interpreting a few rows is faster than preparing every node.
        if row_count * estimate_path_length(model) < 2 * model.node_count() {
            return Predictions::new(model, source, |mut outputs| {
                for row in 0..row_count {
                    let get_value = |feature| source.get_value(row, feature);
                    outputs.split_off(1).write_interpreted_row(model, get_value);
                }
            });
        }
        let prepared = PreparedModel::new(model, Level::new(), Precision::F64);
        Predictions::new(model, source, |outputs| predict_batch(model, &prepared, source, outputs))
    }

    fn predict_raw_row<T: Float>(self, row: ArrayView1<T>) -> Result<Vec<f64>, Error> {
        check_feature_count(self.model(), row.len())?;
        let row: Vec<f64> = row.iter().map(|&value| value.into()).collect();
        Ok(self.model().predict_raw(&row))
    }

    fn predict_row<T: Float>(self, row: ArrayView1<T>) -> Result<Prediction<'m>, Error> {
        let model = self.model();
        let raw_scores = self.predict_raw_row(row)?;
        let class = model.scores_to_class(&raw_scores);
        Ok(Prediction::new(model, class, &model.scores_to_values(&raw_scores)))
    }

    fn predict_array<T: Float>(self, rows: ArrayView2<T>) -> Result<Predictions<'m>, Error> {
        Ok(self.predict_source(&ArraySource::new(self.model(), rows)?))
    }

    fn predict_table(self, table: &Table) -> Result<Predictions<'m>, Error> {
        Ok(self.predict_source(&TableSource::new(&self.model().schema().features, table)?))
    }
}

/// Implements [`Samples`] for a type of row that converts to an `ArrayView1`.
macro_rules! impl_row_samples {
    ([$($generics:tt)*] $row:ty) => {
        impl<T: Float, $($generics)*> Samples for $row {
            type Output<'m> = Prediction<'m>;
            type Probabilities = Vec<f64>;

            fn predict_with(self, engine: Engine<'_>) -> Result<Prediction<'_>, Error> {
                engine.predict_row::<T>(self.into())
            }

            fn predict_values_with(self, engine: Engine<'_>) -> Result<Vec<f64>, Error> {
                Ok(engine.model().scores_to_values(&engine.predict_raw_row::<T>(self.into())?))
            }
        }
    };
}

impl_row_samples!([] & [T]);
impl_row_samples!([const N: usize] &[T; N]);
impl_row_samples!([] &Vec<T>);
impl_row_samples!([] ArrayView1<'_, T>);
impl_row_samples!([S: Data<Elem = T>] &ArrayBase<S, Ix1>);

/// Implements [`Samples`] for a type of batch that the `$predict` method of [`Engine`] accepts.
macro_rules! impl_batch_samples {
    ([$($generics:tt)*] $batch:ty, $predict:ident) => {
        impl<$($generics)*> Samples for $batch {
            type Output<'m> = Predictions<'m>;
            type Probabilities = Array2<f64>;

            fn predict_with(self, engine: Engine<'_>) -> Result<Predictions<'_>, Error> {
                engine.$predict(self.into())
            }

            fn predict_values_with(self, engine: Engine<'_>) -> Result<Array2<f64>, Error> {
                Ok(self.predict_with(engine)?.values())
            }
        }
    };
}

impl_batch_samples!([T: Float] ArrayView2<'_, T>, predict_array);
impl_batch_samples!([T: Float, S: Data<Elem = T>] &ArrayBase<S, Ix2>, predict_array);
impl_batch_samples!([] & Table, predict_table);

/// The function form of [`Predict::predict`] for a table.
///
/// # Errors
/// If the column for a feature is missing or has the wrong type.
pub fn predict<'a>(model: &'a Model, table: &Table) -> Result<Predictions<'a>, Error> {
    model.predict(table)
}

/// The function form of [`Predict::predict`] for a rows × features array in any memory order.
///
/// # Errors
/// If the number of columns is not the model's feature count.
pub fn predict_array<'a, T: Float>(
    model: &'a Model,
    rows: ArrayView2<T>,
) -> Result<Predictions<'a>, Error> {
    model.predict(rows)
}

/// The function form of [`Predict::evaluate`].
///
/// # Errors
/// The errors of [`Predict::evaluate`].
pub fn evaluate<'a>(model: &'a Model, data: &Dataset) -> Result<Evaluation<'a>, Error> {
    model.evaluate(data)
}
