//! Feature importance by mean decrease in impurity (MDI).

use tree_model::{Link, Model, Tree};

/// Returns each feature's fraction of the total impurity decrease of the model's splits, like
/// scikit-learn's `feature_importances_`. Returns `None` if a split has no node statistics.
///
/// Every tree of a forest has the same weight. Boosted trees are weighted by their gain.
///
/// ```
/// let model = tree_model::Model::load("../../examples/models/penguins.json")?;
/// let importances = tree_score::impurity_importance(&model).unwrap();
/// assert_eq!(importances.len(), model.schema().features.len());
/// assert!((importances.iter().sum::<f64>() - 1.0).abs() < 1e-12);
/// # Ok::<(), tree_model::Error>(())
/// ```
pub fn impurity_importance(model: &Model) -> Option<Vec<f64>> {
    let is_forest = model
        .aggregation()
        .is_some_and(|aggregation| aggregation.divisor > 1.0 && aggregation.link == Link::Identity);
    let mut importances = vec![0.0; model.schema().features.len()];
    for tree in model.trees() {
        let decreases = compute_impurity_decreases(tree)?;
        let normalizer: f64 =
            if is_forest { decreases.iter().map(|(_, decrease)| decrease).sum() } else { 1.0 };
        if normalizer > 0.0 {
            for (feature, decrease) in decreases {
                importances[feature] += decrease / normalizer;
            }
        }
    }
    let total: f64 = importances.iter().sum();
    if total > 0.0 {
        for importance in &mut importances {
            *importance /= total;
        }
    }
    Some(importances)
}

/// Returns the feature and the weighted impurity decrease of each split of `tree`.
fn compute_impurity_decreases(tree: &Tree) -> Option<Vec<(usize, f64)>> {
    let get_impurity =
        |node: usize| tree.nodes[node].stats.map(|stats| stats.weight * stats.impurity);
    tree_model::splits(&tree.nodes)
        .map(|(index, split)| {
            let [left, right] = split.children();
            let decrease = get_impurity(index)? - get_impurity(left)? - get_impurity(right)?;
            Some((split.feature as usize, decrease.max(0.0)))
        })
        .collect()
}
