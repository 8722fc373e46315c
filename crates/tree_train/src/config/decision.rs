//! Resolves the options that name classes: class weights, the decision threshold and costs.

use tree_config::{Named, OptionValue};
use tree_model::{DecisionRule, InvalidParameter, NameIndex};

use super::{Cart, ClassWeight};
use crate::Error;

impl Cart {
    /// Returns the explicit weight of each of `classes`; empty if no class has one.
    pub(crate) fn resolve_class_weights(&self, classes: &[String]) -> Result<Vec<f64>, Error> {
        let mut weights = Vec::new();
        for class_weight in &self.class_weight {
            if let ClassWeight::Class(class, weight) = class_weight {
                weights.resize(classes.len(), 1.0);
                weights[find_class("class_weight", classes, class)?] = *weight;
            }
        }
        Ok(weights)
    }

    pub(super) fn resolve_decision_rule(&self, classes: &[String]) -> Result<DecisionRule, Error> {
        if let Some(threshold) = &self.threshold {
            let class = match &threshold.class {
                Some(name) => find_class("threshold", classes, name)?,
                None => 1,
            };
            return Ok(DecisionRule::Threshold { class, at_least: threshold.probability });
        }
        if !self.has_costs() {
            return Ok(DecisionRule::Argmax);
        }
        let class_count = classes.len();
        let mut matrix =
            self.cost_matrix.clone().unwrap_or_else(|| make_zero_one_costs(class_count));
        if matrix.len() != class_count || matrix.iter().any(|row| row.len() != class_count) {
            let expected =
                format!("{class_count} rows of {class_count} costs, in the order {classes:?}");
            return Err(InvalidParameter::new("cost_matrix", matrix.to_text(), expected).into());
        }
        for cost in &self.cost {
            let (actual, predicted) = find_class_pair(classes, cost)?;
            matrix[actual][predicted] = cost.value;
        }
        Ok(DecisionRule::MinCost(matrix))
    }
}

fn make_zero_one_costs(class_count: usize) -> Vec<Vec<f64>> {
    let make_row = |actual| (0..class_count).map(|other| f64::from(actual != other)).collect();
    (0..class_count).map(make_row).collect()
}

/// Returns the actual and the predicted class that `cost` names. A class name may contain a colon,
/// so every colon is tried as the separator.
fn find_class_pair(classes: &[String], cost: &Named<f64>) -> Result<(usize, usize), Error> {
    let mut result =
        Err(InvalidParameter::new("cost", cost.to_text(), "TRUE:PREDICTED=COST").into());
    for (index, _) in cost.name.match_indices(':') {
        let actual = find_class("cost", classes, &cost.name[..index]);
        let predicted = find_class("cost", classes, &cost.name[index + 1..]);
        result = result.or_else(|_| Ok((actual?, predicted?)));
    }
    result
}

fn find_class(parameter: &'static str, classes: &[String], name: &str) -> Result<usize, Error> {
    let index = NameIndex::from_labels(classes.iter().map(String::as_str));
    index.require(name, "class").map_err(|error| Error::from_unknown_name(parameter, error))
}
