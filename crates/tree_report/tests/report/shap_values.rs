//! `TreeSHAP` against the definition of Shapley values. The import tests compare it with XGBoost and
//! LightGBM.

use tree_model::{Action, Diagnostic, Hint, Model, Node, Tree};
use tree_report::{Error, View, explain};
use tree_train::{Cart, Prune};

use crate::fixtures::{load_penguin_model, load_penguins};

/// Returns the expected scores of `row` if only the features in the bit set `coalition` are known.
fn compute_expected_scores(model: &Model, row: &[f64], coalition: usize) -> Vec<f64> {
    let mut scores = model.base_scores();
    for (tree_index, tree) in model.trees().iter().enumerate() {
        let get_weight = |node: usize| tree.nodes[node].stats.unwrap().weight;
        let mut stack = vec![(0, 1.0)];
        while let Some((node, probability)) = stack.pop() {
            match &tree.nodes[node].split {
                None => {
                    let values = model.node_values(tree_index, node);
                    for (score, value) in model.score_range(tree_index).zip(values) {
                        scores[score] += probability * value;
                    }
                }
                Some(split) if coalition >> split.feature & 1 == 1 => {
                    let child = split.child(split.side(row[split.feature as usize]));
                    stack.push((child, probability));
                }
                Some(split) => {
                    for child in split.children() {
                        stack.push((child, probability * get_weight(child) / get_weight(node)));
                    }
                }
            }
        }
    }
    let divisor = model.aggregation().map_or(1.0, |aggregation| aggregation.divisor);
    scores.iter().map(|score| score / divisor).collect()
}

/// Applies Shapley's formula to `payoffs`, which has one value for each coalition's bit set.
fn compute_shapley_value(payoffs: &[f64], feature: usize) -> f64 {
    let factorial = |count: u32| f64::from((1..=count).product::<u32>());
    let feature_count = payoffs.len().ilog2();
    let compute_term = |coalition: usize| {
        let size = coalition.count_ones();
        let weight = factorial(size) * factorial(feature_count - 1 - size);
        (payoffs[coalition | 1 << feature] - payoffs[coalition]) * weight / factorial(feature_count)
    };
    (0..payoffs.len()).filter(|coalition| coalition >> feature & 1 == 0).map(compute_term).sum()
}

fn assert_matches_definition(model: &Model, row: &[f64]) {
    let explanation = explain(model, row).unwrap();
    let coalition_scores: Vec<Vec<f64>> = (0..1 << row.len())
        .map(|coalition| compute_expected_scores(model, row, coalition))
        .collect();
    for score in 0..model.score_count() {
        let payoffs: Vec<f64> = coalition_scores.iter().map(|scores| scores[score]).collect();
        assert!((explanation.base[score] - payoffs[0]).abs() < 1e-9);
        for (feature, contributions) in explanation.contributions.iter().enumerate() {
            let actual = contributions[score];
            let expected = compute_shapley_value(&payoffs, feature);
            assert!((actual - expected).abs() < 1e-9, "feature {feature}: {actual} != {expected}");
        }
    }
}

#[test]
fn contributions_match_brute_force_shapley_values() {
    for (target, cart) in [
        ("species", Cart::new().prune(Prune::None)),
        ("sex", Cart::forest().trees(3)),
        ("species", Cart::boost().trees(2)),
        ("bill_depth_mm", Cart::boost().trees(4)),
    ] {
        let data = load_penguins(target);
        let model = cart.fit(&data).unwrap();
        for row in [0, 3, 8, 200, 300] {
            assert_matches_definition(&model, &data.features().row(row));
        }
    }
}

#[test]
fn wrong_row_length_is_an_error() {
    let model = load_penguin_model();
    let view = View::new(&model, 0).unwrap();
    for length in [5, 7] {
        let row = vec![0.0; length];
        for error in [explain(&model, &row).unwrap_err(), view.path(&row).unwrap_err()] {
            assert!(matches!(error, Error::RowLength { feature_count: 6, .. }));
            let expected_prefix = format!("row has length {length}, expected 6");
            assert!(error.to_string().starts_with(&expected_prefix), "{error}");
        }
    }
}

#[test]
fn model_without_statistics_gives_an_import_hint() {
    let model = load_penguin_model();
    let nodes = model.tree().nodes.iter().map(|node| Node::new(node.split.clone(), None));
    let tree = Tree::new(nodes.collect(), model.tree().values.clone());
    let model = Model::new(model.schema().clone(), tree).unwrap();
    let error = explain(&model, &[0.0; 6]).unwrap_err();
    assert!(matches!(error, Error::NoStatistics));
    assert_eq!(error.hints(), [Hint::new(Action::ImportWithData)]);
}
