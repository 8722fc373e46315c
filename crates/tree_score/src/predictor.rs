//! A model that is prepared once for many batches.

use std::fmt;
use std::sync::{Arc, OnceLock};

use fearless_simd::Level;
use ndarray::{ArrayView2, ArrayViewMut2};
use tree_data::Table;
use tree_model::{Float, Model, Precision, Task};

use crate::batch::{ArraySource, Outputs, PreparedModel, RowSource, TableSource, predict_batch};
use crate::error::{Error, check_task};
use crate::predictions::Predictions;

enum ModelHandle<'a> {
    Borrowed(&'a Model),
    Shared(Arc<Model>),
}

/// A model that is prepared once for many batches. It uses the widest SIMD instructions that the CPU
/// has and, for a large batch, rayon's current thread pool. It is `Send` and `Sync`.
///
/// It implements [`Predict`](crate::Predict), and can also write into existing buffers. Arrays are
/// rows × features, in any memory order, with the columns in the model's feature order. A category is
/// its index, and NaN is missing.
///
/// [`Predictor::new`] borrows the model. [`Predictor::from`] takes a `Model` or an `Arc<Model>`, and
/// returns a `Predictor<'static>` that a struct can store:
///
/// ```
/// use tree_score::{Predict, Predictor};
///
/// struct Service {
///     predictor: Predictor<'static>,
/// }
///
/// let model = tree_model::Model::load("../../examples/models/penguins.json")?;
/// let service = Service { predictor: Predictor::from(model) };
///
/// let x = ndarray::array![[0.0, 47.5, 15.0, 218.0, f32::NAN, f32::NAN]];
/// assert_eq!(service.predictor.predict(&x)?.class_names()?, ["Gentoo"]);
///
/// let mut classes = [0];
/// service.predictor.classes_into(x.view(), &mut classes)?;
/// assert_eq!(classes, [2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Predictor<'a> {
    model: ModelHandle<'a>,
    prepared: PreparedModel,
    /// For `f32` rows of a model with `f64` features. Their keys need no search among the thresholds.
    prepared_for_f32: OnceLock<PreparedModel>,
}

impl<'a> Predictor<'a> {
    /// Prepares a borrowed model. The time grows with the number of nodes.
    pub fn new(model: &'a Model) -> Self {
        Self::with_level(ModelHandle::Borrowed(model), Level::new())
    }

    fn with_level(model: ModelHandle<'a>, level: Level) -> Self {
        let prepared = PreparedModel::new(model.as_ref(), level, Precision::F64);
        Self { model, prepared, prepared_for_f32: OnceLock::new() }
    }

    /// The model that makes the predictions.
    pub fn model(&self) -> &Model {
        self.model.as_ref()
    }

    /// Writes the predicted class of each row, as an index into the model's classes.
    ///
    /// # Errors
    /// If the model is not a classifier, or `rows` or `classes` has the wrong shape.
    pub fn classes_into<T: Float>(
        &self,
        rows: ArrayView2<T>,
        classes: &mut [usize],
    ) -> Result<(), Error> {
        check_task(self.model(), Task::Classification, "classes_into")?;
        check_buffer_shape((classes.len(), 1), (rows.nrows(), 1))?;
        self.write_outputs::<T, f32>(rows, Outputs { classes: Some(classes), ..Outputs::default() })
    }

    /// Writes rows × classes probabilities, or rows × 1 regression values.
    ///
    /// # Errors
    /// If `rows` or `values` has the wrong shape.
    pub fn values_into<T: Float, U: Float>(
        &self,
        rows: ArrayView2<T>,
        values: ArrayViewMut2<U>,
    ) -> Result<(), Error> {
        let output_count = self.model().schema().target.output_count();
        check_buffer_shape(values.dim(), (rows.nrows(), output_count))?;
        self.write_outputs(rows, Outputs { values: Some(values), ..Outputs::default() })
    }

    /// Writes rows × [`Model::score_count`] raw scores.
    ///
    /// # Errors
    /// If `rows` or `raw_scores` has the wrong shape.
    pub fn raw_scores_into<T: Float, U: Float>(
        &self,
        rows: ArrayView2<T>,
        raw_scores: ArrayViewMut2<U>,
    ) -> Result<(), Error> {
        check_buffer_shape(raw_scores.dim(), (rows.nrows(), self.model().score_count()))?;
        self.write_outputs(rows, Outputs { raw_scores: Some(raw_scores), ..Outputs::default() })
    }

    /// Predicts `table` as if row `i` had the value of `feature` from row `permutation[i]`.
    #[doc(hidden)]
    pub fn predict_shuffled(
        &self,
        table: &Table,
        feature: usize,
        permutation: &[usize],
    ) -> Result<Predictions<'_>, Error> {
        let source = TableSource::new(&self.model().schema().features, table)?;
        let permuted_column = source.column(feature).reordered(permutation);
        Ok(self.predict_source(&source.with_permuted_column(feature, &permuted_column)))
    }

    /// Returns a named predictor for each instruction set that this CPU supports, from the widest to
    /// the narrowest. Their results are bit-identical.
    #[doc(hidden)]
    pub fn for_each_instruction_set(
        model: &'a Model,
    ) -> impl Iterator<Item = (&'static str, Self)> {
        let widest = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            ("AVX-512", widest.as_avx512().map(Level::Avx512)),
            ("AVX2", widest.as_avx2().map(Level::Avx2)),
            ("SSE4.2", widest.as_sse4_2().map(Level::Sse4_2)),
            ("SSE2", widest.as_sse2().map(Level::Sse2)),
        ];
        #[cfg(target_arch = "aarch64")]
        let levels = [("NEON", widest.as_neon().map(Level::Neon))];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
        let levels = [("native", Some(widest))];
        #[cfg(feature = "portable")]
        let levels = levels.into_iter().chain([("portable", Some(Level::fallback()))]);
        levels.into_iter().filter_map(|(name, level)| {
            Some((name, Self::with_level(ModelHandle::Borrowed(model), level?)))
        })
    }

    pub(crate) fn predict_source(&self, source: &impl RowSource) -> Predictions<'_> {
        let model = self.model();
        Predictions::new(model, source, |outputs| {
            predict_batch(model, &self.prepared, source, outputs);
        })
    }

    fn write_outputs<T: Float, U: Float>(
        &self,
        rows: ArrayView2<T>,
        outputs: Outputs<U>,
    ) -> Result<(), Error> {
        let model = self.model();
        let source = ArraySource::new(model, rows)?;
        let prepared = if T::PRECISION < model.schema().row_precision() {
            self.prepared_for_f32
                .get_or_init(|| PreparedModel::new(model, self.prepared.level, T::PRECISION))
        } else {
            &self.prepared
        };
        predict_batch(model, prepared, &source, outputs);
        Ok(())
    }
}

impl From<Arc<Model>> for Predictor<'static> {
    /// Prepares a shared model, without copying it.
    fn from(model: Arc<Model>) -> Self {
        Self::with_level(ModelHandle::Shared(model), Level::new())
    }
}

impl From<Model> for Predictor<'static> {
    /// Prepares a model and takes ownership of it.
    fn from(model: Model) -> Self {
        Self::from(Arc::new(model))
    }
}

impl fmt::Debug for Predictor<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Predictor").field("model", self.model()).finish_non_exhaustive()
    }
}

impl AsRef<Model> for ModelHandle<'_> {
    fn as_ref(&self) -> &Model {
        match self {
            Self::Borrowed(model) => model,
            Self::Shared(model) => model,
        }
    }
}

fn check_buffer_shape(actual: (usize, usize), expected: (usize, usize)) -> Result<(), Error> {
    if actual == expected { Ok(()) } else { Err(Error::BufferShape { actual, expected }) }
}
