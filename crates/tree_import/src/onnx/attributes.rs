//! Reads the parallel attribute arrays of a tree operator into a [`Forest`].

use std::cell::OnceCell;
use std::collections::HashMap;

use strum::VariantArray;

use super::nodes::{Branch, Forest, LeafWeight, Mode, TreeNode};
use super::proto::NodeProto;
use crate::error::{Error, Result, UnsupportedKind, get_element};
use crate::tree_builder::RawSplit;

pub(super) fn read_forest(operator: &NodeProto) -> Result<Forest> {
    match operator.op_type.as_str() {
        "TreeEnsemble" => read_tree_ensemble(operator),
        "TreeEnsembleClassifier" => read_legacy_operator(operator, "class"),
        _ => read_legacy_operator(operator, "target"),
    }
}

/// A list attribute with its name, for error messages.
struct IntArray<'a> {
    name: &'a str,
    elements: &'a [i64],
}

impl<'a> IntArray<'a> {
    fn new(operator: &'a NodeProto, name: &'a str) -> Self {
        Self { name, elements: operator.get_ints(name) }
    }

    fn get(&self, index: usize) -> Result<i64> {
        get_element(self.elements, index, self.name)
    }
}

/// Finds a node of a legacy operator by its tree id and its node id.
struct NodeLookup<'a> {
    tree_ids: &'a [i64],
    node_ids: &'a [i64],
    /// Converters number the nodes of each tree in order, so this is rarely needed.
    index_map: OnceCell<HashMap<(i64, i64), usize>>,
}

impl NodeLookup<'_> {
    /// `root` is the index of the first node of the tree.
    fn find_node(&self, tree_id: i64, node_id: i64, root: usize) -> Result<usize> {
        let index = root.wrapping_add(node_id as usize);
        if self.tree_ids.get(index) == Some(&tree_id) && self.node_ids.get(index) == Some(&node_id)
        {
            return Ok(index);
        }
        let ids = self.tree_ids.iter().copied().zip(self.node_ids.iter().copied());
        let index = self.index_map.get_or_init(|| ids.zip(0..).collect()).get(&(tree_id, node_id));
        index
            .copied()
            .ok_or_else(|| Error::malformed(format!("tree {tree_id} has no node {node_id}")))
    }
}

/// Reads `TreeEnsembleClassifier` or `TreeEnsembleRegressor`, which refer to nodes by id. The names
/// of the attributes for leaves start with `leaf_prefix`.
fn read_legacy_operator(operator: &NodeProto, leaf_prefix: &str) -> Result<Forest> {
    let tree_ids = operator.get_ints("nodes_treeids");
    let node_ids = operator.get_ints("nodes_nodeids");
    let features = IntArray::new(operator, "nodes_featureids");
    let true_ids = IntArray::new(operator, "nodes_truenodeids");
    let false_ids = IntArray::new(operator, "nodes_falsenodeids");
    let tracks_true = operator.get_ints("nodes_missing_value_tracks_true");
    let modes = operator.get_strings("nodes_modes")?;
    let thresholds = operator.get_floats("nodes_values")?;

    let is_root = |&index: &usize| index == 0 || tree_ids[index - 1] != tree_ids[index];
    let roots: Vec<usize> = (0..tree_ids.len()).filter(is_root).collect();
    let root_by_tree: HashMap<i64, usize> =
        roots.iter().map(|&root| (tree_ids[root], root)).collect();
    if node_ids.len() != tree_ids.len() || modes.len() != tree_ids.len() {
        return Err(Error::malformed("its node attributes differ in length"));
    } else if root_by_tree.len() != roots.len() {
        return Err(Error::malformed("the nodes of a tree are not contiguous"));
    }
    let lookup = NodeLookup { tree_ids, node_ids, index_map: OnceCell::new() };
    let mut nodes = Vec::with_capacity(tree_ids.len());
    let mut root = 0;
    for (index, (&tree_id, &mode)) in tree_ids.iter().zip(&modes).enumerate() {
        root = if tree_ids[root] == tree_id { root } else { index };
        if mode == "LEAF" {
            nodes.push(TreeNode::Leaf(Vec::new()));
            continue;
        }
        let split = RawSplit {
            feature: features.get(index)?,
            true_child: lookup.find_node(tree_id, true_ids.get(index)?, root)? as i64,
            false_child: lookup.find_node(tree_id, false_ids.get(index)?, root)? as i64,
            is_missing_true: tracks_true.get(index) == Some(&1),
        };
        let threshold = get_element(&thresholds, index, "nodes_values")?;
        let mode = mode
            .parse()
            .map_err(|_| UnsupportedKind::Split.to_error(format!("the mode {mode:?}")))?;
        nodes.push(TreeNode::Branch(Branch::new(mode, split, &[threshold])?));
    }

    let names =
        ["treeids", "nodeids", "ids", "weights"].map(|name| format!("{leaf_prefix}_{name}"));
    let [tree_ids_name, node_ids_name, score_ids_name, weights_name] = &names;
    let leaf_ids = IntArray::new(operator, node_ids_name);
    let score_ids = IntArray::new(operator, score_ids_name);
    let weights = operator.get_floats(weights_name)?;
    for (index, &tree_id) in operator.get_ints(tree_ids_name).iter().enumerate() {
        let root = root_by_tree.get(&tree_id).copied().unwrap_or(0);
        // onnxruntime ignores a weight whose node is not a leaf.
        if let TreeNode::Leaf(leaf) =
            &mut nodes[lookup.find_node(tree_id, leaf_ids.get(index)?, root)?]
        {
            let weight = get_element(&weights, index, weights_name)?;
            leaf.push(LeafWeight { score_index: score_ids.get(index)? as usize, weight });
        }
    }
    Ok(Forest { nodes, roots })
}

/// Reads `TreeEnsemble`, which has separate arrays for branches and leaves, and refers to both by
/// index. In the result, the leaves follow the branches.
fn read_tree_ensemble(operator: &NodeProto) -> Result<Forest> {
    let modes = operator.get_floats("nodes_modes")?;
    let thresholds = operator.get_floats("nodes_splits")?;
    let features = IntArray::new(operator, "nodes_featureids");
    let true_ids = IntArray::new(operator, "nodes_truenodeids");
    let true_leafs = IntArray::new(operator, "nodes_trueleafs");
    let false_ids = IntArray::new(operator, "nodes_falsenodeids");
    let false_leafs = IntArray::new(operator, "nodes_falseleafs");
    let tracks_true = operator.get_ints("nodes_missing_value_tracks_true");
    let membership_values = operator.get_floats("membership_values")?;
    let mut member_sets = membership_values.split(|value| value.is_nan());
    let score_ids = operator.get_ints("leaf_targetids");
    let weights = operator.get_floats("leaf_weights")?;

    let branch_count = modes.len();
    let find_node = |id: i64, is_leaf: bool| match usize::try_from(id) {
        Ok(index) if is_leaf && index < score_ids.len() => Ok(branch_count + index),
        Ok(index) if !is_leaf && index < branch_count => Ok(index),
        _ => Err(Error::malformed(format!("there is no node or leaf {id}"))),
    };
    let mut nodes = Vec::with_capacity(branch_count + score_ids.len());
    for (index, &mode) in modes.iter().enumerate() {
        let mode = get_element(Mode::VARIANTS, mode as i64, "the list of modes")?;
        let split = RawSplit {
            feature: features.get(index)?,
            true_child: find_node(true_ids.get(index)?, true_leafs.get(index)? != 0)? as i64,
            false_child: find_node(false_ids.get(index)?, false_leafs.get(index)? != 0)? as i64,
            is_missing_true: tracks_true.get(index) == Some(&1),
        };
        let threshold = [get_element(&thresholds, index, "nodes_splits")?];
        let values = if mode == Mode::BranchMember {
            member_sets.next().ok_or_else(|| Error::malformed("membership_values is too short"))?
        } else {
            &threshold
        };
        nodes.push(TreeNode::Branch(Branch::new(mode, split, values)?));
    }
    for (index, &score_id) in score_ids.iter().enumerate() {
        let weight = get_element(&weights, index, "leaf_weights")?;
        nodes.push(TreeNode::Leaf(vec![LeafWeight { score_index: score_id as usize, weight }]));
    }
    let roots = operator.get_ints("tree_roots").iter().map(|&root| find_node(root, false));
    Ok(Forest { nodes, roots: roots.collect::<Result<_>>()? })
}
