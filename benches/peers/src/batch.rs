//! Times treec's batch prediction on one thread.

use anyhow::Result;
use ndarray::Array2;
use tree_model::{Float, Model};
use tree_score::Predictor;

use crate::timing::measure_median_seconds;

/// The names of the variants that [`time_variants`] measures.
pub const VARIANT_NAMES: [&str; 4] =
    ["column-major", "predict_array", "narrower vectors", "narrower still"];

/// Returns the seconds to predict all `rows`, excluding the construction of the predictor.
pub fn time_batch<T: Float>(model: &Model, rows: &Array2<T>) -> Result<f64> {
    time_predictor(&Predictor::new(model), model, rows)
}

/// Returns the seconds per row with column-major input, with the construction of the predictor
/// included, and with up to two narrower SIMD instruction sets.
pub fn time_variants(model: &Model, rows: &Array2<f32>) -> Result<Vec<f64>> {
    let column_major = rows.t().as_standard_layout().into_owned().reversed_axes();
    let mut batch_seconds = vec![
        time_batch(model, &column_major)?,
        time_single_threaded(|| Ok(tree_score::predict_array(model, rows.view())?))?,
    ];
    for (_, predictor) in Predictor::for_each_instruction_set(model).skip(1).take(2) {
        batch_seconds.push(time_predictor(&predictor, model, rows)?);
    }
    Ok(batch_seconds.into_iter().map(|seconds| seconds / rows.nrows() as f64).collect())
}

fn time_predictor<T: Float>(predictor: &Predictor, model: &Model, rows: &Array2<T>) -> Result<f64> {
    let mut output = Array2::<f32>::zeros((rows.nrows(), model.schema().target.output_count()));
    time_single_threaded(|| Ok(predictor.values_into(rows.view(), output.view_mut())?))
}

fn time_single_threaded<T>(workload: impl FnMut() -> Result<T> + Send) -> Result<f64> {
    let thread_pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    thread_pool.install(|| measure_median_seconds(workload))
}
