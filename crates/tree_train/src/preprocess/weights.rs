//! A row's training weight: the product of its sample weight, its class weight and its class's cost.

use std::borrow::Cow;

use tree_data::{Dataset, Labels};
use tree_model::DecisionRule;

use super::unsupervised::SortedValues;
use crate::Error;
use crate::config::ResolvedParams;
use crate::storage::Samples;

/// A class whose misclassification is free still needs a weight, so that its rows are counted.
const MIN_ALTERED_PRIOR: f64 = 1e-3;

/// Returns the rows whose weight is positive. A weight of 0 is equivalent to deleting the row.
pub(crate) fn drop_zero_weight_rows<'a>(
    data: &'a Dataset,
    params: &ResolvedParams,
) -> Result<Cow<'a, Dataset>, Error> {
    if data.weights().is_none() && params.class_weights.is_empty() {
        return Ok(Cow::Borrowed(data));
    }
    let has_weight = |&row: &usize| {
        data.weight(row) * get_class_factor(&params.class_weights, data.labels().get(row)) > 0.0
    };
    let rows: Vec<usize> = (0..data.row_count()).filter(has_weight).collect();
    match rows.len() {
        0 => Err(Error::ZeroWeights),
        count if count == data.row_count() => Ok(Cow::Borrowed(data)),
        _ => Ok(Cow::Owned(data.select(&rows)?)),
    }
}

/// Returns the factor of the class `label`, where empty `factors` are all 1.
fn get_class_factor(factors: &[f64], label: f64) -> f64 {
    factors.get(label as usize).copied().unwrap_or(1.0)
}

/// Returns the training labels and weights of `rows`. `priors` is empty or from [`altered_priors`].
pub(crate) fn make_samples(
    data: &Dataset,
    params: &ResolvedParams,
    rows: &[usize],
    priors: &[f64],
) -> Samples {
    let mut labels: Vec<f64> = rows.iter().map(|&row| data.labels().get(row)).collect();
    if let Some(fraction) = params.cart.winsorize_target {
        let bounds = SortedValues::from_dense(labels.clone()).find_trimmed_range(fraction);
        for label in &mut labels {
            *label = label.clamp(bounds.min, bounds.max);
        }
    }
    let class_weights = if params.cart.balances_classes() {
        let class_totals = sum_class_weights(data, rows.iter().copied());
        multiply_weights(balance_classes(&class_totals), &params.class_weights)
    } else {
        params.class_weights.clone()
    };
    let is_weighted = data.weights().is_some() || !class_weights.is_empty() || !priors.is_empty();
    let compute_weight = |(&row, &label): (&usize, &f64)| {
        data.weight(row) * get_class_factor(&class_weights, label) * get_class_factor(priors, label)
    };
    let weights = is_weighted.then(|| rows.iter().zip(&labels).map(compute_weight).collect());
    Samples::new(labels, weights)
}

/// Returns the total sample weight of each class among `rows`; empty for regression.
pub(crate) fn sum_class_weights(data: &Dataset, rows: impl Iterator<Item = usize>) -> Vec<f64> {
    let Labels::Classification { names, codes } = data.labels() else { return Vec::new() };
    let mut totals = vec![0.0; names.len()];
    for row in rows {
        totals[codes[row] as usize] += data.weight(row);
    }
    totals
}

/// Returns the class weights that make the non-zero `class_totals` equal.
pub(crate) fn balance_classes(class_totals: &[f64]) -> Vec<f64> {
    let present_count = class_totals.iter().filter(|&&total| total > 0.0).count();
    let mean_total = class_totals.iter().sum::<f64>() / present_count as f64;
    class_totals.iter().map(|&total| if total > 0.0 { mean_total / total } else { 1.0 }).collect()
}

/// Multiplies `weights` by `factors`, where empty `factors` are all 1.
pub(crate) fn multiply_weights(mut weights: Vec<f64>, factors: &[f64]) -> Vec<f64> {
    for (weight, factor) in weights.iter_mut().zip(factors) {
        *weight *= factor;
    }
    weights
}

/// Returns Breiman's altered priors for a cost matrix, as rpart uses them: splits are chosen as if each
/// class were weighted by the total cost of misclassifying it. The result is empty without costs.
pub(crate) fn altered_priors(decision: &DecisionRule) -> Vec<f64> {
    let DecisionRule::MinCost(costs) = decision else { return Vec::new() };
    let sum_regrets = |(class, row): (usize, &Vec<f64>)| {
        row.iter().map(|cost| (cost - row[class]).max(0.0)).sum::<f64>()
    };
    let regrets: Vec<f64> = costs.iter().enumerate().map(sum_regrets).collect();
    let min_regret =
        regrets.iter().copied().filter(|&regret| regret > 0.0).fold(f64::MAX, f64::min);
    regrets
        .iter()
        .map(|regret| (regret / min_regret).clamp(MIN_ALTERED_PRIOR, Dataset::MAX_TARGET))
        .collect()
}
