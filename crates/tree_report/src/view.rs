//! One tree of a model, with a depth limit, and the navigation that every output format needs.

use std::iter::successors;

use tree_model::{Feature, Interval, Link, Model, Node, Side, Split};

use crate::condition::Condition;
use crate::error::Error;

/// The number of ancestors that are searched for earlier splits on the same categorical feature.
const MAX_SEARCHED_ANCESTORS: usize = 64;
/// The fraction of the training rows that is assumed for a node without statistics.
const DEFAULT_WEIGHT_FRACTION: f64 = 0.05;

/// One tree of a model, which can be rendered as text, rules, DOT or SVG.
///
/// Each node shows the condition that leads to it, the training rows that reached it, and its
/// prediction.
#[derive(Clone, Debug)]
#[must_use]
pub struct View<'a> {
    pub(crate) model: &'a Model,
    pub(crate) tree_index: usize,
    max_depth: usize,
    /// The depth of each node.
    pub(crate) depths: Vec<usize>,
    /// The parent of each node. The root is its own parent.
    pub(crate) parents: Vec<usize>,
    /// The number of leaves in the subtree of each node.
    pub(crate) leaf_counts: Vec<u32>,
    pub(crate) leaf_value_range: Interval<f64>,
}

impl<'a> View<'a> {
    /// Creates a view of the tree with the index `tree`, which is 0 for a single tree.
    ///
    /// ```
    /// let model = tree_model::Model::load("../../examples/models/penguins.json")?;
    /// let text = tree_report::View::new(&model, 0)?.depth(1).text();
    /// assert!(text.contains("flipper_length_mm > 206.5  →  Gentoo"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::TreeIndex`] if the model has no such tree.
    pub fn new(model: &'a Model, tree: usize) -> Result<Self, Error> {
        let tree_count = model.trees().len();
        if tree >= tree_count {
            return Err(Error::TreeIndex { index: tree, tree_count });
        }
        let nodes = &model.trees()[tree].nodes;
        let mut parents = vec![0; nodes.len()];
        for (index, split) in tree_model::splits(nodes) {
            for child in split.children() {
                parents[child] = index;
            }
        }
        let leaf_values = model.leaf_values(tree).flatten().copied();
        Ok(Self {
            model,
            tree_index: tree,
            max_depth: usize::MAX,
            depths: tree_model::depths(nodes),
            parents,
            leaf_counts: tree_model::flat_tree::count_subtree_leaves(nodes),
            leaf_value_range: Interval::new(
                leaf_values.clone().fold(f64::MAX, f64::min),
                leaf_values.fold(f64::MIN, f64::max),
            ),
        })
    }

    /// Hides the nodes that are deeper than `max_depth`. The root has depth 0.
    pub fn depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Returns the greatest depth limit at which at most `max_leaves` nodes are shown as leaves, or
    /// `None` if the entire tree has no more leaves than that.
    pub fn depth_within(&self, max_leaves: usize) -> Option<usize> {
        let splits = tree_model::splits(self.nodes());
        let mut split_depths: Vec<usize> = splits.map(|(node, _)| self.depths[node]).collect();
        split_depths.sort_unstable();
        split_depths.get(max_leaves.saturating_sub(1)).copied()
    }

    pub(crate) fn nodes(&self) -> &'a [Node] {
        &self.model.trees()[self.tree_index].nodes
    }

    /// Returns the left and right child of `node`, unless it is a leaf or they are hidden.
    pub(crate) fn get_children(&self, node: usize) -> Option<[usize; 2]> {
        let split = self.nodes()[node].split.as_ref()?;
        (self.depths[node] < self.max_depth).then(|| split.children())
    }

    /// Whether `node` is shown without children.
    pub(crate) fn is_terminal(&self, node: usize) -> bool {
        self.get_children(node).is_none()
    }

    /// Returns the visible nodes in preorder.
    pub(crate) fn iter_preorder(&self) -> impl Iterator<Item = usize> {
        let mut stack = vec![0];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            stack.extend(self.get_children(node).into_iter().flatten().rev());
            Some(node)
        })
    }

    /// Returns `node` and its ancestors, from `node` upwards, without the root.
    pub(crate) fn iter_path_to_root(&self, node: usize) -> impl Iterator<Item = usize> {
        successors(Some(node), |&node| Some(self.parents[node])).take_while(|&node| node != 0)
    }

    /// Returns the total weight of the training rows that reached `node`, if the model stores it.
    pub(crate) fn get_weight(&self, node: usize) -> Option<f64> {
        self.nodes()[node].stats.map(|stats| stats.weight)
    }

    /// Returns the fraction of the root's training weight that reached `node`.
    pub(crate) fn get_weight_fraction(&self, node: usize) -> f64 {
        match (self.get_weight(node), self.get_weight(0)) {
            (Some(weight), Some(total)) => (weight / total.max(f64::MIN_POSITIVE)).min(1.0),
            _ => DEFAULT_WEIGHT_FRACTION,
        }
    }

    /// Returns the split that leads to `node` and that split's feature, or `None` for the root.
    pub(crate) fn get_parent_split(&self, node: usize) -> Option<(&'a Split, &'a Feature)> {
        let split = self.nodes()[self.parents[node]].split.as_ref().filter(|_| node != 0)?;
        Some((split, &self.model.schema().features[split.feature as usize]))
    }

    /// Intersects `condition` with the branch that leads to `node`, which must test the same feature.
    /// Returns `None` for the root.
    pub(crate) fn apply_branch(&self, condition: &Condition, node: usize) -> Option<Condition> {
        let (split, _) = self.get_parent_split(node)?;
        let [left, right] = split.children();
        let side = if node == left { Side::Left } else { Side::Right };
        let sibling = if node == left { right } else { left };
        let is_majority_side = self.get_weight(node) > self.get_weight(sibling);
        Some(condition.intersect(split, side, is_majority_side))
    }

    /// Returns the condition of the branch that leads to `node`, without the categories that cannot
    /// reach its parent. Returns `None` for the root.
    pub(crate) fn get_branch_condition(&self, node: usize) -> Option<Condition> {
        let (split, feature) = self.get_parent_split(node)?;
        let mut inherited = Condition::unconstrained(feature);
        if feature.categories().is_some() {
            let tests_same_feature = |&ancestor: &usize| {
                let parent_split = self.get_parent_split(ancestor);
                parent_split.is_some_and(|(earlier, _)| earlier.feature == split.feature)
            };
            let ancestors = self.iter_path_to_root(self.parents[node]).take(MAX_SEARCHED_ANCESTORS);
            let ancestors: Vec<usize> = ancestors.filter(tests_same_feature).collect();
            for &ancestor in ancestors.iter().rev() {
                inherited = self.apply_branch(&inherited, ancestor)?;
            }
            inherited.clear_exclusions();
        }
        self.apply_branch(&inherited, node)
    }

    /// Whether the node values are predictions, as in a single tree or a forest. Otherwise they are
    /// increments of the raw scores, as in a boosted model.
    pub(crate) fn has_final_predictions(&self) -> bool {
        self.model.aggregation().is_none_or(|aggregation| {
            aggregation.link == Link::Identity
                && aggregation.tree_class_ids.is_empty()
                && aggregation.divisor == self.model.trees().len() as f64
                && aggregation.base_scores.iter().all(|&base_score| base_score == 0.0)
        })
    }
}
