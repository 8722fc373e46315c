//! Rows that reach each node of a tree, with the values at which its split could go wrong.
//!
//! This is an oracle that shares no code with the compiler's own boundary rows.

use std::collections::BTreeSet;

use tree_model::{Model, Schema, Side, SplitCondition, Tree};

use crate::fixtures::make_regression_target;
use crate::harness::Case;

const SPECIAL_VALUES: [f64; 12] = [
    1e-35,
    -1e-35,
    1.000_000_1e-35,
    -1.000_000_1e-35,
    f64::NAN,
    -f64::NAN,
    0.0,
    -0.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    5e-324,
    -1e-45,
];
const INVALID_CATEGORIES: [f64; 7] =
    [-1.0, -0.5, 0.5, 31.5, 65_536.0, 4_294_967_296.0, 4_294_967_297.0];

pub struct BoundaryRows {
    pub rows: Vec<Vec<f64>>,
    /// The leaves that any row at all can reach.
    pub reachable_leaves: BTreeSet<usize>,
}

/// Returns `value`, its neighbors in both precisions, and the f64 values at which rounding to f32
/// changes.
pub fn list_neighbors(value: f64) -> Vec<f64> {
    let rounded = value as f32;
    let neighbors = [rounded.next_down(), rounded, rounded.next_up()].map(f64::from);
    let edges = [value, neighbors[0].midpoint(neighbors[1]), neighbors[1].midpoint(neighbors[2])];
    let around_edges = edges.into_iter().flat_map(|edge| [edge.next_down(), edge, edge.next_up()]);
    neighbors.into_iter().chain(around_edges).collect()
}

/// Returns the values that matter to one split, rounded to the precision of a row.
fn list_critical_values(
    model: &Model,
    feature_index: usize,
    condition: &SplitCondition,
) -> Vec<f64> {
    let feature = &model.schema().features[feature_index];
    let mut values = SPECIAL_VALUES.to_vec();
    match *condition {
        SplitCondition::LessEqual(threshold) => {
            // From this magnitude on, an f64 overflows an f32.
            let overflow = 2_f64.powi(128) - 2_f64.powi(103);
            let edges = [overflow, -overflow];
            values.extend(edges.iter().flat_map(|edge| [edge.next_down(), *edge, edge.next_up()]));
            values.extend(list_neighbors(threshold));
            values.extend(feature.missing_values.iter().flat_map(|&marker| list_neighbors(marker)));
        }
        SplitCondition::InSet(_) => {
            let category_count = feature.categories().unwrap().len();
            values
                .extend((0..category_count + 2).map(|code| code as f64).chain(INVALID_CATEGORIES));
        }
    }
    let precision = model.schema().row_precision();
    values.iter().map(|&value| precision.round(value)).collect()
}

/// Returns the boundary rows of the model's first tree.
pub fn find_boundary_rows(model: &Model) -> BoundaryRows {
    let nodes = &model.tree().nodes;
    let features = &model.schema().features;
    // Every interval between two thresholds has an end among these candidates, so a node that none
    // of them reaches is unreachable.
    let mut all_candidates = vec![vec![f64::NAN]; features.len()];
    for split in nodes.iter().filter_map(|node| node.split.as_ref()) {
        let feature = split.feature as usize;
        all_candidates[feature].extend(list_critical_values(model, feature, &split.test));
    }
    let mut rows = vec![vec![f64::NAN; features.len()]];
    let mut reachable_leaves = BTreeSet::new();
    let mut stack = vec![(0, all_candidates)];
    while let Some((node, candidates)) = stack.pop() {
        let Some(split) = &nodes[node].split else {
            reachable_leaves.insert(node);
            continue;
        };
        let feature = split.feature as usize;
        for value in list_critical_values(model, feature, &split.test) {
            let mut row: Vec<f64> =
                candidates.iter().map(|values| values[node % values.len()]).collect();
            row[feature] = value;
            rows.push(row);
        }
        for side in [Side::Left, Side::Right] {
            let mut child_candidates = candidates.clone();
            child_candidates[feature]
                .retain(|&value| split.side(features[feature].coerce_value(value)) == side);
            if !child_candidates[feature].is_empty() {
                rows.push(child_candidates.iter().map(|values| values[values.len() - 1]).collect());
                stack.push((split.child(side), child_candidates));
            }
        }
    }
    BoundaryRows { rows, reachable_leaves }
}

/// Returns the boundary rows of up to four evenly spaced trees.
pub fn find_ensemble_rows(model: &Model) -> Vec<Vec<f64>> {
    let find_tree_rows = |tree: &Tree| {
        let schema = Schema::new(model.schema().features.clone(), make_regression_target());
        let tree = Tree::new(tree.nodes.clone(), vec![0.0; tree.nodes.len()]);
        find_boundary_rows(&Model::new(schema, tree).unwrap()).rows
    };
    model.trees().iter().step_by(model.trees().len().div_ceil(4)).flat_map(find_tree_rows).collect()
}

pub fn find_reached_leaves(model: &Model, rows: &[Vec<f64>]) -> BTreeSet<usize> {
    rows.iter().map(|row| model.predict_leaf(row)).collect()
}

/// Returns a case with the boundary rows of a single tree, which must reach every reachable leaf.
pub fn make_boundary_case(model: Model) -> Case {
    let BoundaryRows { rows, reachable_leaves } = find_boundary_rows(&model);
    assert_eq!(find_reached_leaves(&model, &rows), reachable_leaves);
    Case::new(model, rows)
}
