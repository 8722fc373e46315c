//! Permutation feature importance (Breiman 2001).

use rayon::prelude::*;
use tree_data::{ColumnData, Dataset};
use tree_model::{InvalidParameter, Metric, Model};
use tree_score::{Predict, Predictor, SparsePermuter};

use crate::Error;
use crate::buffer_pool::BufferPool;
use crate::random::{PartialShuffle, Random};

/// How much a score worsens when one feature is permuted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Importance {
    /// The mean over the permutations.
    pub mean: f64,
    /// The standard deviation over the permutations.
    pub standard_deviation: f64,
}

impl Importance {
    fn from_samples(samples: &[f64]) -> Self {
        let count = samples.len() as f64;
        // Adding 0 turns -0 into 0.
        let mean = samples.iter().sum::<f64>() / count + 0.0;
        let variance = samples.iter().map(|it| (it - mean) * (it - mean)).sum::<f64>() / count;
        Self { mean, standard_deviation: variance.sqrt() + 0.0 }
    }
}

/// Returns, for each feature, how much `metric` worsens when its values are permuted among the rows.
/// Each feature is permuted `repeats` times.
///
/// ```
/// use tree_train::{Cart, Metric, permutation_importance};
///
/// let data = tree_data::Reader::new("../../examples/data/penguins.csv").dataset("species", None)?.data;
/// let model = Cart::new().fit(&data)?;
/// let bill_length = permutation_importance(&model, &data, Metric::Accuracy, 5, 0)?[1];
/// assert!(bill_length.mean > 0.1);
/// # Ok::<(), tree_train::Error>(())
/// ```
///
/// # Errors
/// If the data does not match the model, the metric is undefined on it, or `repeats` is 0.
pub fn permutation_importance(
    model: &Model,
    data: &Dataset,
    metric: Metric,
    repeats: usize,
    seed: u64,
) -> Result<Vec<Importance>, Error> {
    if repeats == 0 {
        return Err(InvalidParameter::new("repeats", repeats, "an integer >= 1").into());
    }
    let predictor = Predictor::new(model);
    let evaluation = predictor.evaluate(data)?;
    let original_score = evaluation.score(metric);
    if original_score.is_nan() {
        let expected = "a metric that is defined on these rows";
        return Err(InvalidParameter::new("metric", metric, expected).into());
    }
    let has_sparse_column = data
        .features()
        .columns()
        .iter()
        .any(|column| matches!(column.values, ColumnData::Sparse(_)));
    let permuter = has_sparse_column.then(|| SparsePermuter::new(model, data, &evaluation, metric));
    let scorer = PermutationScorer {
        predictor: &predictor,
        data,
        metric,
        repeats,
        sparse_permuter: permuter.transpose()?,
        shuffles: BufferPool::default(),
    };
    let compute_importance = |(feature_index, &is_used): (usize, &bool)| {
        if !is_used {
            return Ok(Importance { mean: 0.0, standard_deviation: 0.0 });
        }
        let random = Random::new(Random::derive_seed(seed, feature_index));
        let scores = scorer.score_permutations(feature_index, random)?;
        let losses: Vec<f64> =
            scores.iter().map(|score| metric.sign() * (original_score - score)).collect();
        Ok(Importance::from_samples(&losses))
    };
    model.used_features().par_iter().enumerate().map(compute_importance).collect()
}

struct PermutationScorer<'a> {
    predictor: &'a Predictor<'a>,
    data: &'a Dataset,
    metric: Metric,
    repeats: usize,
    /// Predicts only the rows that a permutation of a sparse column changes.
    sparse_permuter: Option<SparsePermuter<'a>>,
    shuffles: BufferPool<PartialShuffle>,
}

impl PermutationScorer<'_> {
    fn score_permutations(
        &self,
        feature_index: usize,
        mut random: Random,
    ) -> Result<Vec<f64>, Error> {
        let row_count = self.data.row_count();
        if let Some(permuter) = &self.sparse_permuter
            && let Some(column) = permuter.get_sparse_column(feature_index)
        {
            let score_once = |_| {
                let destinations: Vec<u32> = self.shuffles.with(|shuffle| {
                    shuffle.reset(row_count);
                    column.row_indices.iter().map(|_| shuffle.draw(&mut random)).collect()
                });
                permuter.score_permuted(feature_index, column, &destinations)
            };
            return Ok((0..self.repeats).map(score_once).collect());
        }
        let mut permutation: Vec<usize> = (0..row_count).collect();
        let score_once = |_| {
            random.shuffle(&mut permutation);
            let predictions = self.predictor.predict_shuffled(
                self.data.features(),
                feature_index,
                &permutation,
            )?;
            Ok(predictions.evaluate(self.data)?.score(self.metric))
        };
        (0..self.repeats).map(score_once).collect()
    }
}
