//! Checks cost-complexity pruning and reduced-error pruning against their recursive definitions.

use tree_model::Model;
use tree_train::{
    Cart, ClassWeight, FitOptions, Prune, PruneTarget, SelectionRule, prune, pruning_path,
};

use crate::data::{create_unpruned_params, group_rows_by_node, make_mixed_dataset};
use crate::validation::{get_validation, select_rows};

struct Subtree {
    risk: f64,
    leaf_count: usize,
}

impl Subtree {
    fn compute_cost(&self, alpha: f64) -> f64 {
        self.risk + alpha * self.leaf_count as f64
    }
}

/// Returns the impurity of a node, weighted by its fraction of the total sample weight.
fn compute_node_risk(model: &Model, node_index: usize) -> f64 {
    let nodes = &model.tree().nodes;
    let stats = nodes[node_index].stats.unwrap();
    stats.weight * stats.impurity / nodes[0].stats.unwrap().weight
}

/// Returns the subtree at `node_index` that minimizes `risk + alpha * leaf_count`.
fn find_optimal_subtree(model: &Model, node_index: usize, alpha: f64) -> Subtree {
    let leaf = Subtree { risk: compute_node_risk(model, node_index), leaf_count: 1 };
    let Some(split) = &model.tree().nodes[node_index].split else { return leaf };
    let left = find_optimal_subtree(model, split.left as usize, alpha);
    let right = find_optimal_subtree(model, split.right as usize, alpha);
    let branch =
        Subtree { risk: left.risk + right.risk, leaf_count: left.leaf_count + right.leaf_count };
    if branch.compute_cost(alpha) < leaf.compute_cost(alpha) { branch } else { leaf }
}

#[test]
fn each_pruning_path_step_is_optimal_over_its_alpha_interval() {
    for (seed, class_count) in [(0, 2), (1, 4), (2, 0)] {
        let data = make_mixed_dataset(seed, 250, class_count);
        let count_leaves = |alpha| Cart::new().ccp_alpha(alpha).fit(&data).unwrap().tree().leaves();
        let unpruned = create_unpruned_params().fit(&data).unwrap();
        let path = pruning_path(&unpruned, None).unwrap();
        assert!(path.len() > 10);
        assert_eq!(path[0].alpha, 0.0);
        assert_eq!(path[path.len() - 1].leaf_count, 1);
        for [step, next_step] in path.array_windows() {
            if next_step.alpha <= step.alpha * (1.0 + 1e-6) {
                continue;
            }
            for alpha in [step.alpha * (1.0 + 1e-7) + 1e-15, next_step.alpha * (1.0 - 1e-7)] {
                let expected = find_optimal_subtree(&unpruned, 0, alpha);
                assert_eq!(step.leaf_count, expected.leaf_count);
                assert!(
                    (step.impurity - expected.risk).abs() < 1e-9 * compute_node_risk(&unpruned, 0)
                );
                assert_eq!(count_leaves(alpha), expected.leaf_count);
            }
            assert_eq!(count_leaves(next_step.alpha), next_step.leaf_count);
        }
    }
}

#[test]
fn zero_alpha_prunes_nothing() {
    let data = make_mixed_dataset(3, 200, 3);
    let pruned = Cart::new().ccp_alpha(0.0).fit(&data).unwrap();
    assert_eq!(pruned.tree(), create_unpruned_params().fit(&data).unwrap().tree());
}

#[test]
fn pruning_saved_model_matches_pruning_during_training() {
    let data = make_mixed_dataset(6, 800, 3);
    for params in [
        Cart::new(),
        Cart::new().class_weight(ClassWeight::Balanced),
        Cart::new().cost("1", "0", 3.0),
    ] {
        let json = params.clone().prune(Prune::None).folds(10).fit(&data).unwrap().to_json();
        let unpruned = Model::from_json(&json).unwrap();
        let prune_to = |target| prune(&unpruned, target, None).unwrap();
        let path = pruning_path(&unpruned, None).unwrap();
        assert!(path.iter().filter(|step| step.score.is_some()).count() > 10);
        for step in &path {
            let pruned = prune_to(PruneTarget::Alpha(step.alpha));
            assert_eq!(pruned.tree().leaves(), step.leaf_count);
            assert_eq!(pruned.max_depth(), step.depth);
            assert_eq!(prune_to(PruneTarget::Leaves(step.leaf_count)), pruned);
        }
        for rule in [SelectionRule::Best, SelectionRule::OneStandardError] {
            let actual = prune_to(PruneTarget::Rule(rule));
            let expected = params.clone().rule(rule).fit(&data).unwrap();
            assert_eq!(actual.tree(), expected.tree(), "{params:?}");
            assert_eq!(get_validation(&actual).score, get_validation(&expected).score);
        }
    }
}

/// Returns the minimum loss of any subtree at `node_index`, given the loss of each node as a leaf.
fn find_min_loss(
    model: &Model,
    node_index: usize,
    compute_leaf_loss: &dyn Fn(usize) -> f64,
) -> f64 {
    let leaf_loss = compute_leaf_loss(node_index);
    let Some(split) = &model.tree().nodes[node_index].split else { return leaf_loss };
    let left_loss = find_min_loss(model, split.left as usize, compute_leaf_loss);
    let right_loss = find_min_loss(model, split.right as usize, compute_leaf_loss);
    leaf_loss.min(left_loss + right_loss)
}

/// Returns the 0-1 loss or squared error of a node's prediction for `label`.
fn compute_row_loss(model: &Model, node_index: usize, label: f64) -> f64 {
    let values = model.node_values(0, node_index);
    let target = &model.schema().target;
    if target.classes.is_some() {
        f64::from(target.decision.class(values) != label as usize)
    } else {
        (values[0] - label).powi(2)
    }
}

#[test]
fn reduced_error_pruning_minimizes_validation_loss() {
    for class_count in [0, 3] {
        let data = make_mixed_dataset(2, 600, class_count);
        let train_set = select_rows(&data, 0..400);
        let validation_set = select_rows(&data, 400..600);
        let unpruned = create_unpruned_params().fit(&train_set).unwrap();
        let node_samples = group_rows_by_node(&unpruned, &validation_set);
        let compute_leaf_loss = |node_index: usize| {
            let labels =
                node_samples[node_index].0.iter().map(|&row| validation_set.labels().get(row));
            labels.map(|label| compute_row_loss(&unpruned, node_index, label)).sum::<f64>() / 200.0
        };
        let min_loss = find_min_loss(&unpruned, 0, &compute_leaf_loss);
        let expected_score = if class_count == 0 { min_loss.sqrt() } else { 1.0 - min_loss };

        let pruned = prune(&unpruned, PruneTarget::ReducedError(&validation_set), None).unwrap();
        let score = tree_score::evaluate(&pruned, &validation_set).unwrap().default_score();
        assert!((score - expected_score).abs() < 1e-9);
        assert!(pruned.tree().leaves() < unpruned.tree().leaves() / 2);

        let fit_options = FitOptions::new().validation(&validation_set);
        assert_eq!(Cart::new().fit_with(&train_set, fit_options).unwrap().tree(), pruned.tree());
        let hold_out_model = Cart::new().prune(Prune::Validation).fit(&data).unwrap();
        assert_eq!(hold_out_model.training().unwrap().row_count, 450);
    }
}
