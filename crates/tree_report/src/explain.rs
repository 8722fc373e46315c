//! Explains the prediction for one row, by SHAP values and by its decision path.

use tree_model::Model;

use crate::error::Error;
use crate::format::format_feature_value;
use crate::node_label::MAX_DIAGRAM_NAMES;
use crate::tree_shap::{ShapValues, compute_shap_values};
use crate::view::View;

/// The SHAP values of one row's raw scores. A forest's scores are divided by its number of trees.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The expected value of each score over the training rows.
    pub base: Vec<f64>,
    /// The SHAP values, indexed as `[feature][score]`. Their sum plus `base` is the row's scores.
    pub contributions: Vec<Vec<f64>>,
}

/// One branch on a row's path through a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DecisionPathNode {
    /// The index of the node that the branch leads to.
    pub node: usize,
    /// The condition of the branch, as text.
    pub condition: String,
    /// The row's value of the tested feature, as text.
    pub value: String,
    /// The training rows that reached the node and their class distribution, as text.
    pub detail: String,
}

/// Computes each feature's contribution to the prediction for `row`, by path-dependent `TreeSHAP`.
/// The result matches XGBoost's `pred_contribs` and LightGBM's `pred_contrib`.
///
/// ```
/// let model = tree_model::Model::load("../../examples/models/penguins.json")?;
/// let row = [0.0, 47.5, 15.0, 218.0, 5000.0, 0.0];
/// let explanation = tree_report::explain(&model, &row)?;
/// let class = 2;
/// let total: f64 = explanation.contributions.iter().map(|scores| scores[class]).sum();
/// let probability = model.predict_values(&row)[class];
/// assert!((explanation.base[class] + total - probability).abs() < 1e-9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// [`Error::RowLength`] if `row` does not have one value for each feature, and [`Error::NoStatistics`]
/// if the model does not store the weights of its nodes.
pub fn explain(model: &Model, row: &[f64]) -> Result<Explanation, Error> {
    check_row_length(model, row)?;
    let ShapValues { mut expected_scores, mut contributions } =
        compute_shap_values(model, row).ok_or(Error::NoStatistics)?;
    let divisor = model.aggregation().map_or(1.0, |aggregation| aggregation.divisor);
    for value in contributions.iter_mut().flatten().chain(&mut expected_scores) {
        *value /= divisor;
    }
    Ok(Explanation { base: expected_scores, contributions })
}

impl View<'_> {
    /// Returns the branches that `row` takes from the root to its leaf, ignoring the depth limit.
    ///
    /// # Errors
    /// [`Error::RowLength`] if `row` does not have one value for each feature.
    pub fn path(&self, row: &[f64]) -> Result<Vec<DecisionPathNode>, Error> {
        check_row_length(self.model, row)?;
        let tree = &self.model.trees()[self.tree_index];
        let leaf = tree.find_leaf_with(&self.model.schema().features, |feature| row[feature]);
        let branches = self.iter_path_to_root(leaf);
        let mut path: Vec<_> =
            branches.filter_map(|node| self.describe_branch(node, row)).collect();
        path.reverse();
        Ok(path)
    }

    fn describe_branch(&self, node: usize, row: &[f64]) -> Option<DecisionPathNode> {
        let (split, feature) = self.get_parent_split(node)?;
        let label = self.create_label(node, MAX_DIAGRAM_NAMES);
        Some(DecisionPathNode {
            node,
            condition: label.condition,
            value: format_feature_value(feature, row[split.feature as usize]),
            detail: label.statistics,
        })
    }
}

fn check_row_length(model: &Model, row: &[f64]) -> Result<(), Error> {
    let feature_count = model.schema().features.len();
    if row.len() == feature_count {
        return Ok(());
    }
    Err(Error::RowLength { length: row.len(), feature_count })
}
