//! The growth loop: depth-first with a task per large subtree, or best-first from a priority queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Mutex;

use tree_model::Split;

use super::training_tree::{SubtreeSlot, TrainingTree, TreeFragment};
use crate::Error;
use crate::buffer_pool::{BufferPool, lock};
use crate::progress::Progress;

/// A split that a [`Splitter`] has found and not yet applied.
pub(crate) struct ScoredSplit<C> {
    pub candidate: C,
    /// The priority in best-first growth, which is not negative.
    pub gain: f64,
}

/// Holds the rows of a tree's pending nodes, and finds and applies their splits.
pub(crate) trait Splitter: Sync {
    /// A node that has rows and is not yet a split or a final leaf.
    type Node: Send;
    /// The buffers of one thread.
    type Scratch: Default + Send;
    type Candidate;

    /// Returns how many nodes to split before their children go to [`Splitter::prepare_batch`].
    fn max_batch_size(&self) -> usize {
        1
    }

    /// Does the work that new nodes can share, such as building histograms, before any is searched.
    /// `_nodes` is either the root, or consecutive pairs of siblings.
    #[inline]
    fn prepare_batch(&self, _nodes: &mut [Self::Node]) -> Result<(), Error> {
        Ok(())
    }

    /// Appends `node` to `tree` as a leaf, and returns its best split if it should be split.
    fn find_best_split(
        &self,
        node: &mut Self::Node,
        scratch: &mut Self::Scratch,
        tree: &mut TrainingTree,
    ) -> Result<Option<ScoredSplit<Self::Candidate>>, Error>;

    /// Partitions `node`, and returns the split, without child indices, and the left and right
    /// child. If `is_last_split`, the children will be leaves, and need nothing for a search.
    fn apply_split(
        &self,
        node: Self::Node,
        candidate: Self::Candidate,
        is_last_split: bool,
        scratch: &mut Self::Scratch,
    ) -> Result<(Split, [Self::Node; 2]), Error>;

    /// Consumes a node that stays a leaf, and returns the number of rows to report as progress.
    /// `index` is its preorder index in the tree or, if tasks were spawned, in its task's fragment.
    fn finalize_leaf(&self, node: Self::Node, index: usize) -> usize;

    /// Whether the subtree of `_node` is large enough for a task of its own.
    fn should_spawn_task(&self, _node: &Self::Node) -> bool {
        false
    }
}

pub(crate) struct Grower<'a, S: Splitter> {
    pub splitter: &'a S,
    pub scratch_pool: &'a BufferPool<S::Scratch>,
    pub progress: &'a Progress<'a>,
}

/// The result of each task of depth-first growth. The first is the root's.
type TaskResults = Mutex<Vec<Result<TreeFragment, Error>>>;

/// A node of best-first growth that has been searched.
struct SearchedNode<S: Splitter> {
    node: S::Node,
    best: Option<ScoredSplit<S::Candidate>>,
}

impl<S: Splitter> Grower<'_, S> {
    /// Grows the tree of `root`. Without `max_leaves`, the order of growth does not affect the
    /// tree.
    pub fn grow(
        &self,
        mut root: S::Node,
        max_leaves: Option<usize>,
    ) -> Result<TrainingTree, Error> {
        self.splitter.prepare_batch(std::slice::from_mut(&mut root))?;
        let tree = if max_leaves.is_some() || self.splitter.max_batch_size() > 1 {
            self.scratch_pool.with(|scratch| self.grow_best_first(root, max_leaves, scratch))?
        } else {
            let results = Mutex::new(vec![Ok(TreeFragment::default())]);
            rayon::in_place_scope(|scope| self.run_task(root, 0, &results, scope));
            let fragments = lock(&results).drain(..).collect::<Result<_, _>>()?;
            TrainingTree::from_fragments(fragments)
        };
        self.progress.check()?;
        Ok(tree)
    }

    fn run_task<'s>(
        &'s self,
        root: S::Node,
        task_index: usize,
        results: &'s TaskResults,
        scope: &rayon::Scope<'s>,
    ) {
        let result =
            self.scratch_pool.with(|scratch| self.grow_depth_first(root, scratch, results, scope));
        lock(results)[task_index] = result;
    }

    /// Spawns a task for the subtree of `root`, and returns the index of its result.
    fn spawn_task<'s>(
        &'s self,
        root: S::Node,
        results: &'s TaskResults,
        scope: &rayon::Scope<'s>,
    ) -> usize {
        let task_index = {
            let mut results = lock(results);
            results.push(Ok(TreeFragment::default()));
            results.len() - 1
        };
        scope.spawn(move |scope| self.run_task(root, task_index, results, scope));
        task_index
    }

    fn grow_depth_first<'s>(
        &'s self,
        root: S::Node,
        scratch: &mut S::Scratch,
        results: &'s TaskResults,
        scope: &rayon::Scope<'s>,
    ) -> Result<TreeFragment, Error> {
        self.progress.check()?;
        let splitter = self.splitter;
        let mut tree = TrainingTree::default();
        let mut subtree_slots = Vec::new();
        let mut finished_rows = 0;
        let mut stack = vec![root];
        while let Some(mut node) = stack.pop() {
            let node_index = tree.nodes.len();
            if node_index > 0 && splitter.should_spawn_task(&node) {
                let fragment_index = self.spawn_task(node, results, scope);
                subtree_slots.push(SubtreeSlot { node_index, fragment_index });
            } else if let Some(best) = splitter.find_best_split(&mut node, scratch, &mut tree)? {
                let (split, mut children) =
                    splitter.apply_split(node, best.candidate, false, scratch)?;
                splitter.prepare_batch(&mut children)?;
                tree.nodes[node_index].split = Some(split);
                let [left, right] = children;
                stack.extend([right, left]);
            } else {
                finished_rows += splitter.finalize_leaf(node, node_index);
            }
        }
        self.progress.advance(finished_rows);
        Ok(TreeFragment { tree, subtree_slots })
    }

    /// Splits the node with the highest gain until the tree has `max_leaves`. Without that limit
    /// every queued node is split eventually, so several are split at a time to form a larger
    /// batch.
    fn grow_best_first(
        &self,
        root: S::Node,
        max_leaves: Option<usize>,
        scratch: &mut S::Scratch,
    ) -> Result<TrainingTree, Error> {
        let splitter = self.splitter;
        let batch_size = if max_leaves.is_some() { 1 } else { splitter.max_batch_size() };
        let mut remaining_splits = max_leaves.map_or(usize::MAX, |leaves| leaves.saturating_sub(1));
        let mut tree = TrainingTree::default();
        // Indexed like `tree.nodes`. A node is removed when it is split.
        let mut leaves: Vec<Option<SearchedNode<S>>> = Vec::new();
        // The bits of a gain have the same order as its value. A tie goes to the older node.
        let mut queue = BinaryHeap::new();
        let mut batch = vec![root];
        while !batch.is_empty() {
            self.progress.check()?;
            for mut node in batch.drain(..) {
                let best = splitter.find_best_split(&mut node, scratch, &mut tree)?;
                queue.extend(best.iter().map(|best| (best.gain.to_bits(), Reverse(leaves.len()))));
                leaves.push(Some(SearchedNode { node, best }));
            }
            while batch.len() / 2 < batch_size
                && remaining_splits > 0
                && let Some((_, Reverse(index))) = queue.pop()
                && let Some(SearchedNode { node, best: Some(best) }) = leaves[index].take()
            {
                remaining_splits -= 1;
                let (mut split, children) =
                    splitter.apply_split(node, best.candidate, remaining_splits == 0, scratch)?;
                split.left = (tree.nodes.len() + batch.len()) as u32;
                split.right = split.left + 1;
                tree.nodes[index].split = Some(split);
                batch.extend(children);
            }
            splitter.prepare_batch(&mut batch)?;
        }
        let mut finished_rows = 0;
        for (preorder_index, index) in tree.preorder(|_| true).enumerate() {
            if let Some(leaf) = leaves[index].take() {
                finished_rows += splitter.finalize_leaf(leaf.node, preorder_index);
            }
        }
        self.progress.advance(finished_rows);
        // Pruning nothing reorders the nodes into preorder.
        Ok(tree.prune_where(|_| true))
    }
}
