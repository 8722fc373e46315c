//! Path-dependent `TreeSHAP` (Lundberg, Erion and Lee, 2018), computed by quadrature.
//!
//! A feature that is not in a coalition follows both children of a split, in proportion to their
//! training weights. Let each feature be in the coalition with probability `t`. The probability of
//! reaching a leaf is then a product with one factor for each distinct feature on its path. A feature's
//! Shapley value is the integral, over `t` from 0 to 1, of the derivative of the expected prediction
//! with respect to that feature's probability (Owen's multilinear extension).
//!
//! The integrand is a polynomial, so Gauss-Legendre quadrature is exact. One depth-first traversal
//! evaluates [`LANE_COUNT`] quadrature points, with constant work for each node.

use std::array::from_fn;
use std::collections::BTreeMap;

use tree_model::{Model, Node, Side, Split};

use crate::quadrature::{QuadraturePoint, compute_gauss_legendre_rule};

/// The number of quadrature points in one traversal.
const LANE_COUNT: usize = 4;

/// One number for each quadrature point of a traversal.
type Lanes = [f64; LANE_COUNT];

pub(crate) struct ShapValues {
    /// The mean of each raw score over the training rows.
    pub expected_scores: Vec<f64>,
    /// The Shapley values, indexed as `[feature][score]`.
    pub contributions: Vec<Vec<f64>>,
}

/// The combined effect of the splits on one feature along the current path.
#[derive(Clone, Copy)]
struct PathElement {
    /// The probability of following the path at those splits if the feature is not in the coalition.
    zero_fraction: f64,
    /// Whether the row follows the path at those splits. The paper's `one_fraction` is 1 if it does.
    is_followed: bool,
}

impl PathElement {
    /// The element of a feature that no split on the path tests.
    const UNTESTED: Self = Self { zero_fraction: 1.0, is_followed: true };
}

/// The quadrature points of one traversal.
struct LanePoints {
    abscissas: Lanes,
    weights: Lanes,
    /// The logarithmic derivative of the factor of a feature whose path the row does not follow.
    unfollowed_derivatives: Lanes,
}

impl LanePoints {
    fn new(points: &[QuadraturePoint; LANE_COUNT]) -> Self {
        Self {
            abscissas: points.map(|point| point.abscissa),
            weights: points.map(|point| point.weight),
            unfollowed_derivatives: points.map(|point| -1.0 / (1.0 - point.abscissa)),
        }
    }
}

/// The state of one node on the traversal stack.
#[derive(Clone, Copy)]
struct Frame {
    node: usize,
    visited_children: usize,
    /// The feature that the parent tests.
    feature: usize,
    /// The path element of `feature` before the parent's split.
    previous_element: PathElement,
    /// The probability of reaching the node at each abscissa.
    probabilities: Lanes,
    /// The probability of reaching the node with an empty coalition.
    cover_fraction: f64,
    /// The change that the parent's split makes to the logarithmic derivative for `feature`.
    derivative_changes: Lanes,
}

impl Frame {
    const ROOT: Self = Self {
        node: 0,
        visited_children: 0,
        feature: 0,
        previous_element: PathElement::UNTESTED,
        probabilities: [1.0; LANE_COUNT],
        cover_fraction: 1.0,
        derivative_changes: [0.0; LANE_COUNT],
    };
}

struct ShapTraversal<'a> {
    model: &'a Model,
    /// The coerced feature values.
    row: Vec<f64>,
    /// The path element of each feature.
    path: Vec<PathElement>,
    /// The ancestors of the current node.
    stack: Vec<Frame>,
    /// For each depth and score, the sum over a subtree's leaves of their value times probability.
    subtree_sums: Vec<Lanes>,
    contributions: Vec<Vec<f64>>,
}

/// Returns the SHAP values of the raw scores of `row`, or `None` if a node has no statistics.
pub(crate) fn compute_shap_values(model: &Model, row: &[f64]) -> Option<ShapValues> {
    let features = &model.schema().features;
    let mut traversal = ShapTraversal {
        model,
        row: features
            .iter()
            .zip(row)
            .map(|(feature, &value)| feature.coerce_value(value))
            .collect(),
        path: vec![PathElement::UNTESTED; features.len()],
        stack: Vec::new(),
        subtree_sums: Vec::new(),
        contributions: vec![vec![0.0; model.score_count()]; features.len()],
    };
    let mut expected_scores = model.base_scores();
    let mut rules = BTreeMap::new();
    for (tree_index, tree) in model.trees().iter().enumerate() {
        // A rule with n points is exact for a path with at most 2n distinct features.
        let path_feature_count = bound_path_feature_count(&tree.nodes, features.len());
        let point_count = LANE_COUNT * path_feature_count.div_ceil(2 * LANE_COUNT).max(1);
        let rule =
            rules.entry(point_count).or_insert_with(|| compute_gauss_legendre_rule(point_count));
        // Only the first traversal of a tree accumulates its expected value.
        let mut tree_scores = &mut expected_scores[model.score_range(tree_index)];
        for points in rule.as_chunks().0 {
            let points = LanePoints::new(points);
            traversal.accumulate_tree(tree_index, &points, std::mem::take(&mut tree_scores))?;
        }
    }
    Some(ShapValues { expected_scores, contributions: traversal.contributions })
}

/// Returns an upper bound on the number of distinct features on any path. The bound is exact if the
/// features fit a `u128` bit set.
fn bound_path_feature_count(nodes: &[Node], feature_count: usize) -> usize {
    if feature_count > u128::BITS as usize {
        return tree_model::depths(nodes).into_iter().max().unwrap_or(0).min(feature_count);
    }
    let mut path_features = vec![0_u128; nodes.len()];
    for (index, split) in tree_model::splits(nodes) {
        for child in split.children() {
            path_features[child] = path_features[index] | 1 << split.feature;
        }
    }
    path_features.iter().map(|features| features.count_ones() as usize).max().unwrap_or(0)
}

impl ShapTraversal<'_> {
    /// Adds the terms of `points` for one tree to the contributions, and the tree's expected value to
    /// `expected_scores`, which may be empty. Returns `None` if a node has no statistics.
    fn accumulate_tree(
        &mut self,
        tree_index: usize,
        points: &LanePoints,
        expected_scores: &mut [f64],
    ) -> Option<()> {
        let tree = &self.model.trees()[tree_index];
        let score_range = self.model.score_range(tree_index);
        let score_count = score_range.len();
        let mut frame = Frame::ROOT;
        loop {
            let offset = self.stack.len() * score_count;
            if self.subtree_sums.len() < offset + score_count {
                self.subtree_sums.resize(offset + score_count, [0.0; LANE_COUNT]);
            }
            match &tree.nodes[frame.node].split {
                Some(split) if frame.visited_children < 2 => {
                    let get_weight = |child: u32| Some(tree.nodes[child as usize].stats?.weight);
                    let child_weights = [get_weight(split.left)?, get_weight(split.right)?];
                    let child = self.enter_child(&frame, split, child_weights, points);
                    frame.visited_children += 1;
                    self.stack.push(std::mem::replace(&mut frame, child));
                    continue;
                }
                Some(_) => {}
                None => {
                    let values = &tree.values[frame.node * score_count..][..score_count];
                    for (sums, value) in self.subtree_sums[offset..].iter_mut().zip(values) {
                        *sums = frame.probabilities.map(|probability| probability * value);
                    }
                    for (expected, value) in expected_scores.iter_mut().zip(values) {
                        *expected += frame.cover_fraction * value;
                    }
                }
            }

            // The subtree is complete: credit the parent's feature, and pass the sums to the parent.
            let Some(parent) = self.stack.pop() else { return Some(()) };
            let (parent_sums, child_sums) =
                self.subtree_sums[offset - score_count..].split_at_mut(score_count);
            let contributions = &mut self.contributions[frame.feature][score_range.clone()];
            let sum_pairs = parent_sums.iter_mut().zip(&*child_sums);
            for ((parent_sums, sums), contribution) in sum_pairs.zip(contributions) {
                let terms: Lanes = from_fn(|lane| {
                    sums[lane] * frame.derivative_changes[lane] * points.weights[lane]
                });
                *contribution += terms.iter().sum::<f64>();
                *parent_sums = if parent.visited_children == 1 {
                    *sums
                } else {
                    from_fn(|lane| parent_sums[lane] + sums[lane])
                };
            }
            self.path[frame.feature] = frame.previous_element;
            frame = parent;
        }
    }

    /// Extends the path to the next unvisited child of `parent`, and returns that child's frame.
    #[inline]
    fn enter_child(
        &mut self,
        parent: &Frame,
        split: &Split,
        child_weights: [f64; 2],
        points: &LanePoints,
    ) -> Frame {
        let feature = split.feature as usize;
        let side = [Side::Left, Side::Right][parent.visited_children];
        let total_weight = child_weights[0] + child_weights[1];
        let child_weight = child_weights[parent.visited_children];
        let child_fraction = if total_weight > 0.0 { child_weight / total_weight } else { 0.5 };
        let previous = self.path[feature];
        let is_followed = previous.is_followed & (split.side(self.row[feature]) == side);
        let zero_fraction = previous.zero_fraction * child_fraction;
        self.path[feature] = PathElement { zero_fraction, is_followed };

        // A feature's factor is `zero_fraction + (one_fraction - zero_fraction) * t`. If the row has
        // already left the path, the split only scales that, and its logarithmic derivative is the same.
        let mut probabilities =
            parent.probabilities.map(|probability| probability * child_fraction);
        let mut derivative_changes = [0.0; LANE_COUNT];
        if previous.is_followed {
            let slope = f64::from(is_followed) - zero_fraction;
            let previous_slope = 1.0 - previous.zero_fraction;
            for lane in 0..LANE_COUNT {
                let abscissa = points.abscissas[lane];
                let previous_inverse = 1.0 / (previous.zero_fraction + previous_slope * abscissa);
                let factor = zero_fraction + slope * abscissa;
                probabilities[lane] = parent.probabilities[lane] * factor * previous_inverse;
                let derivative =
                    if is_followed { slope / factor } else { points.unfollowed_derivatives[lane] };
                derivative_changes[lane] = derivative - previous_slope * previous_inverse;
            }
        }
        Frame {
            node: split.child(side),
            visited_children: 0,
            feature,
            previous_element: previous,
            probabilities,
            cover_fraction: parent.cover_fraction * child_fraction,
            derivative_changes,
        }
    }
}
