//! The representation of a tree during growth and pruning.

use rayon::prelude::*;
use tree_model::{Model, Node, Split, Target, Tree};

const MIN_NODES_PER_TASK: usize = 1 << 12;

/// One element of a node's prediction. A class that does not occur in the node has none, which
/// keeps a large tree over many classes small.
#[derive(Clone, Copy)]
pub(crate) struct OutputValue {
    pub output: u32,
    pub value: f64,
}

/// The data of a node that a model does not store.
#[derive(Clone, Copy)]
pub(crate) struct NodeMeta {
    /// The number of training rows, regardless of weight. It is 0 for the tree of a saved model.
    pub row_count: u32,
    /// The end of the node's range in [`TrainingTree::values`].
    values_end: usize,
}

/// Nodes in preorder, with sparse predictions.
#[derive(Default)]
pub(crate) struct TrainingTree {
    pub nodes: Vec<Node>,
    pub metadata: Vec<NodeMeta>,
    /// The predictions of all nodes, concatenated.
    pub(super) values: Vec<OutputValue>,
}

/// The position of a subtree that another task grows.
#[derive(Clone, Copy)]
pub(super) struct SubtreeSlot {
    /// The subtree is inserted before this node of the enclosing fragment.
    pub node_index: usize,
    pub fragment_index: usize,
}

/// The nodes that one task grew, whose child indices are not set.
#[derive(Default)]
pub(super) struct TreeFragment {
    pub tree: TrainingTree,
    pub subtree_slots: Vec<SubtreeSlot>,
}

/// The location of a node among the fragments, and its metadata in the assembled tree.
struct NodeSource {
    fragment_index: u32,
    node_index: u32,
    values_end: usize,
}

/// The part of a fragment that is not yet copied.
#[derive(Default)]
struct FragmentCursor {
    fragment_index: usize,
    node_index: usize,
    next_slot: usize,
}

impl TrainingTree {
    /// Converts the tree of a saved `model`, and keeps the order of its nodes.
    pub fn from_model(model: &Model) -> Self {
        let mut tree = Self::default();
        for (index, node) in model.tree().nodes.iter().enumerate() {
            let values = model.node_values(0, index).iter().zip(0..);
            let nonzero = values.filter(|&(&value, _)| value != 0.0);
            tree.values.extend(nonzero.map(|(&value, output)| OutputValue { output, value }));
            tree.push(node.clone(), 0);
        }
        tree
    }

    /// Assembles a tree by inserting each fragment into its slot. The first fragment has the root.
    pub(super) fn from_fragments(mut fragments: Vec<TreeFragment>) -> Self {
        if let [TreeFragment { tree, .. }] = &mut fragments[..] {
            link_children(&mut tree.nodes);
            return std::mem::take(tree);
        }
        let trees = fragments.iter().map(|fragment| &fragment.tree);
        let mut sources = Vec::with_capacity(trees.clone().map(|tree| tree.nodes.len()).sum());
        let mut values = Vec::with_capacity(trees.map(|tree| tree.values.len()).sum());
        let mut stack = vec![FragmentCursor::default()];
        while let Some(FragmentCursor { fragment_index, node_index, next_slot }) = stack.pop() {
            let TreeFragment { tree, subtree_slots } = &fragments[fragment_index];
            let slot = subtree_slots.get(next_slot);
            let end = slot.map_or(tree.nodes.len(), |slot| slot.node_index);
            let source_offset = tree.get_values_start(node_index);
            sources.extend((node_index..end).map(|index| NodeSource {
                fragment_index: fragment_index as u32,
                node_index: index as u32,
                values_end: values.len() + tree.metadata[index].values_end - source_offset,
            }));
            values.extend_from_slice(&tree.values[source_offset..tree.get_values_start(end)]);
            if let Some(slot) = slot {
                stack.push(FragmentCursor {
                    fragment_index,
                    node_index: end,
                    next_slot: next_slot + 1,
                });
                stack.push(FragmentCursor {
                    fragment_index: slot.fragment_index,
                    ..FragmentCursor::default()
                });
            }
        }
        let copy_node = |source: &NodeSource| {
            let tree = &fragments[source.fragment_index as usize].tree;
            let index = source.node_index as usize;
            let meta = NodeMeta { values_end: source.values_end, ..tree.metadata[index] };
            (tree.nodes[index].clone(), meta)
        };
        let mut nodes = Vec::new();
        let mut metadata = Vec::new();
        let copies = sources.par_iter().with_min_len(MIN_NODES_PER_TASK).map(copy_node);
        copies.unzip_into_vecs(&mut nodes, &mut metadata);
        rayon::join(|| link_children(&mut nodes), || drop(fragments));
        Self { nodes, metadata, values }
    }

    #[inline]
    fn get_values_start(&self, node: usize) -> usize {
        node.checked_sub(1).map_or(0, |previous| self.metadata[previous].values_end)
    }

    /// Returns the sparse prediction of `node`.
    #[inline]
    pub fn values(&self, node: usize) -> &[OutputValue] {
        &self.values[self.get_values_start(node)..self.metadata[node].values_end]
    }

    /// Writes the dense prediction of `node`, after adding the weight `smoothing` to each class.
    #[inline]
    pub fn predict(&self, node: usize, smoothing: f64, prediction: &mut [f64]) {
        let weight = self.nodes[node].stats.map_or(1.0, |stats| stats.weight);
        let class_count = prediction.len() as f64;
        let prior =
            if smoothing > 0.0 { smoothing / (weight + smoothing * class_count) } else { 0.0 };
        let observed_fraction = 1.0 - prior * class_count;
        prediction.fill(prior);
        for &OutputValue { output, value } in self.values(node) {
            prediction[output as usize] += observed_fraction * value;
        }
    }

    /// Appends `node`. Its prediction consists of the values that were appended since the last
    /// node.
    #[inline]
    pub fn push(&mut self, node: Node, row_count: usize) {
        self.metadata.push(NodeMeta { row_count: row_count as u32, values_end: self.values.len() });
        self.nodes.push(node);
    }

    /// Yields node indices in preorder, and descends only into the nodes for which `keeps_split`.
    pub fn preorder(&self, keeps_split: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        let mut stack = vec![0];
        std::iter::from_fn(move || {
            let index = stack.pop()?;
            if let Some(split) = &self.nodes[index].split
                && keeps_split(index)
            {
                stack.extend([split.right as usize, split.left as usize]);
            }
            Some(index)
        })
    }

    /// Returns the subtree in which every node for which `keeps_split` is false is a leaf.
    pub fn prune_where(&self, keeps_split: impl Fn(usize) -> bool) -> Self {
        let mut pruned = Self::default();
        for index in self.preorder(&keeps_split) {
            let node = &self.nodes[index];
            let split = node.split.as_ref().filter(|_| keeps_split(index)).cloned();
            pruned.values.extend_from_slice(self.values(index));
            pruned.push(Node::new(split, node.stats), self.metadata[index].row_count as usize);
        }
        link_children(&mut pruned.nodes);
        pruned
    }

    /// Replaces leaves with subtrees, given as `(leaf index, subtree)` pairs.
    pub(super) fn replace_leaves(self, mut subtrees: Vec<(usize, Self)>) -> Self {
        subtrees.sort_by_key(|&(leaf_index, _)| leaf_index);
        let mut subtrees = subtrees.into_iter().peekable();
        let mut tree = Self::default();
        for (index, node) in self.nodes.iter().enumerate() {
            if let Some((_, subtree)) = subtrees.next_if(|&(leaf_index, _)| leaf_index == index) {
                let offset = tree.values.len();
                let shift =
                    |meta: &NodeMeta| NodeMeta { values_end: offset + meta.values_end, ..*meta };
                tree.metadata.extend(subtree.metadata.iter().map(shift));
                tree.nodes.extend(subtree.nodes);
                tree.values.extend(subtree.values);
            } else {
                tree.values.extend_from_slice(self.values(index));
                tree.push(node.clone(), self.metadata[index].row_count as usize);
            }
        }
        link_children(&mut tree.nodes);
        tree
    }

    /// Converts to a model's tree. `postprocess` can modify each prediction before it is rounded.
    pub fn into_tree(
        self,
        target: &Target,
        smoothing: f64,
        postprocess: impl Fn(&mut [f64]) + Sync,
    ) -> Tree {
        let output_count = target.output_count();
        let mut values = vec![0.0; self.nodes.len() * output_count];
        let predictions = values.par_chunks_mut(output_count).enumerate();
        predictions.with_min_len(MIN_NODES_PER_TASK).for_each(|(node, prediction)| {
            self.predict(node, smoothing, prediction);
            postprocess(prediction);
            for value in prediction {
                *value = target.precision.round(*value);
            }
        });
        Tree::new(self.nodes, values)
    }
}

/// Sets the child indices of `nodes`, which are in preorder.
fn link_children(nodes: &mut [Node]) {
    let mut splits_without_right_child: Vec<&mut Split> = Vec::new();
    for (node, next_index) in nodes.iter_mut().zip(1..) {
        if let Some(split) = &mut node.split {
            split.left = next_index;
            splits_without_right_child.push(split);
        } else if let Some(ancestor) = splits_without_right_child.pop() {
            ancestor.right = next_index;
        }
    }
}
