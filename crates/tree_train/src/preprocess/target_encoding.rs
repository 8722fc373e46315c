//! Cross-fitted target encoding: a category is represented by the smoothed mean label of its rows.
//!
//! Among thousands of categories, some subset fits any labels by chance. With cross-fitting, a row's
//! encoding comes only from other rows, so an uninformative feature has no gain.

use tree_data::ColumnData;
use tree_model::{Target, Task};

use super::feature_transform::FeatureTransform;
use crate::random::Random;
use crate::storage::Samples;

const MAX_CATEGORIES_FOR_SUBSETS: usize = 32;
const FOLD_COUNT: usize = 5;
/// A category's mean is shrunk towards the global mean as if by this many rows.
const PRIOR_WEIGHT: f64 = 10.0;
/// With more than two classes, this many of the largest each get a column.
const MAX_ENCODED_CLASSES: usize = 8;

pub(super) fn is_high_cardinality(values: &ColumnData) -> bool {
    matches!(values, ColumnData::Categories { names, .. } if names.len() > MAX_CATEGORIES_FOR_SUBSETS)
}

/// Returns the encodings of one feature, each with its values for `rows`, whose labels are `samples`.
pub(crate) fn encode_by_target(
    feature_index: usize,
    values: &ColumnData,
    rows: &[usize],
    samples: &Samples,
    target: &Target,
    seed: u64,
) -> Vec<(FeatureTransform, ColumnData)> {
    let ColumnData::Categories { names, codes } = values else { return Vec::new() };
    let mut random = Random::new(seed);
    let encoder = Encoder {
        feature_index,
        category_count: names.len(),
        categories: rows.iter().map(|&row| names.len().min(codes[row] as usize)).collect(),
        fold_ids: rows.iter().map(|_| random.next_index(FOLD_COUNT)).collect(),
        samples,
    };
    if target.task() == Task::Regression {
        return vec![encoder.encode(|label| label)];
    }
    let mut classes = vec![1];
    if target.class_count() > 2 {
        let class_totals = samples.sum_weights_by_class(target.class_count());
        classes = (0..target.class_count()).collect();
        classes.sort_by_key(|&class| std::cmp::Reverse(class_totals[class]));
        classes.truncate(MAX_ENCODED_CLASSES);
    }
    classes
        .into_iter()
        .map(|class| encoder.encode(|label| f64::from(label == class as f64)))
        .collect()
}

struct Encoder<'a> {
    feature_index: usize,
    category_count: usize,
    /// By sample. A missing value is one more category.
    categories: Vec<usize>,
    /// By sample.
    fold_ids: Vec<usize>,
    samples: &'a Samples,
}

/// Sums over the samples of one category in one fold.
#[derive(Clone, Copy, Default)]
struct CategorySums {
    weight: f64,
    /// The weighted sum of the responses minus their global mean.
    deviation: f64,
}

impl Encoder<'_> {
    /// Encodes the feature by the mean of `to_response` of the label, minus its global mean.
    fn encode(&self, to_response: impl Fn(f64) -> f64) -> (FeatureTransform, ColumnData) {
        let sample_count = self.categories.len();
        let mean_weight = self.samples.total_weight() as f64 / sample_count as f64;
        let get_weight = |sample: usize| self.samples.weight(sample) as f64 / mean_weight;
        let get_response = |sample: usize| to_response(self.samples.labels[sample]);
        let response_sum: f64 = (0..sample_count).map(|it| get_weight(it) * get_response(it)).sum();
        let global_mean = response_sum / sample_count as f64;

        let mut sums = vec![[CategorySums::default(); FOLD_COUNT]; self.category_count + 1];
        for sample in 0..sample_count {
            let fold_sums = &mut sums[self.categories[sample]][self.fold_ids[sample]];
            fold_sums.weight += get_weight(sample);
            fold_sums.deviation += get_weight(sample) * (get_response(sample) - global_mean);
        }
        let compute_mean = |category: usize, excluded_fold: Option<usize>| {
            let mut total = CategorySums { weight: PRIOR_WEIGHT, deviation: 0.0 };
            for fold in (0..FOLD_COUNT).filter(|&fold| Some(fold) != excluded_fold) {
                total.weight += sums[category][fold].weight;
                total.deviation += sums[category][fold].deviation;
            }
            (total.deviation / total.weight) as f32
        };
        let transform = FeatureTransform {
            category_values: (0..self.category_count)
                .map(|it| compute_mean(it, None).into())
                .collect(),
            missing_value: compute_mean(self.category_count, None).into(),
            ..FeatureTransform::identity(self.feature_index)
        };
        let encode_sample = |it: usize| compute_mean(self.categories[it], Some(self.fold_ids[it]));
        (transform, ColumnData::F32((0..sample_count).map(encode_sample).collect()))
    }
}
