//! Function outlining: partitions a decision DAG into functions of bounded size and nesting depth.
//!
//! Compilers take superlinear time on a large function, and parsers recurse into a deep one.

use super::dag::{DagNode, DecisionDag};
use crate::ir::Inlining;

pub(super) const MAX_BRANCHES: usize = 128;
/// An ensemble with at most this many nodes builds quickly anyway, so its functions may be twice as
/// large. A tree of depth 8 then needs no call, which would take stack on a Cortex-M0.
const MAX_SMALL_DAG_NODES: usize = 2048;
const MAX_NESTING_DEPTH: usize = 20;
/// A smaller subtree with several parents takes less flash as copies than as a function.
const MIN_SHARED_BRANCHES: usize = 3;

pub(crate) struct OutlinedFunction {
    pub root: usize,
    pub branch_count: usize,
    pub inlining: Inlining,
}

pub(crate) struct Outlining {
    /// A function calls only those before it.
    pub functions: Vec<OutlinedFunction>,
    /// For each DAG node, the function whose root it is.
    function_indices: Vec<Option<usize>>,
}

/// The part of a node's subtree that is in the same function.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Extent {
    branch_count: usize,
    depth: usize,
}

#[derive(Clone, Copy, Default)]
struct NodeState {
    /// The number of branches and trees that lead to the node.
    reference_count: usize,
    is_tree_root: bool,
    /// Whether its parents call it as a function.
    is_outlined: bool,
    extent: Extent,
}

impl NodeState {
    /// What the node adds to the function of a parent.
    fn inlined_extent(self) -> Extent {
        if self.is_outlined { Extent::default() } else { self.extent }
    }
}

impl Outlining {
    pub(super) fn new(dag: &DecisionDag) -> Self {
        let is_single_tree = dag.roots.len() == 1;
        let mut functions = Vec::new();
        let mut function_indices = vec![None; dag.nodes.len()];
        for (root, state) in partition_nodes(dag).into_iter().enumerate() {
            let branch_count = state.extent.branch_count;
            let inlining = match state {
                // Inlining would undo the partition, and with it the bound on build time.
                NodeState { is_outlined: true, .. } => Inlining::Never,
                NodeState { is_tree_root: false, .. } => continue,
                _ if is_single_tree => Inlining::Default,
                _ if branch_count <= MAX_BRANCHES => Inlining::NeverInFirmware,
                _ => Inlining::Never,
            };
            function_indices[root] = Some(functions.len());
            functions.push(OutlinedFunction { root, branch_count, inlining });
        }
        Self { functions, function_indices }
    }

    /// Returns the function that a parent calls for `node`. A leaf is never called.
    pub fn find_callee(&self, node: usize) -> Option<usize> {
        self.function_indices[node].filter(|&index| self.functions[index].branch_count > 0)
    }

    /// Returns the function that evaluates the tree with this root node.
    pub fn find_tree_function(&self, root: usize) -> usize {
        self.function_indices[root].expect("each tree's root starts a function")
    }
}

/// Decides bottom-up which nodes are outlined.
fn partition_nodes(dag: &DecisionDag) -> Vec<NodeState> {
    let is_small_ensemble = dag.nodes.len() <= MAX_SMALL_DAG_NODES && dag.roots.len() > 1;
    let max_branches = if is_small_ensemble { 2 * MAX_BRANCHES } else { MAX_BRANCHES };
    let mut states = vec![NodeState::default(); dag.nodes.len()];
    for node in &dag.nodes {
        if let DagNode::Branch { children, .. } = *node {
            for child in children {
                states[child].reference_count += 1;
            }
        }
    }
    for &root in &dag.roots {
        states[root].is_tree_root = true;
        states[root].reference_count += 1;
    }
    for (index, node) in dag.nodes.iter().enumerate() {
        let DagNode::Branch { mut children, .. } = *node else { continue };
        children.sort_by_key(|&child| std::cmp::Reverse(states[child].inlined_extent()));
        let measure_extent = |states: &[NodeState]| {
            let [first, second] = children.map(|child| states[child].inlined_extent());
            Extent {
                branch_count: 1 + first.branch_count + second.branch_count,
                depth: 1 + first.depth.max(second.depth),
            }
        };
        // The larger child is outlined first, and the other only if that was not enough.
        for child in children {
            let is_too_large = measure_extent(&states).branch_count > max_branches;
            let is_too_deep = states[child].extent.depth == MAX_NESTING_DEPTH;
            states[child].is_outlined |= is_too_large || is_too_deep;
        }
        let extent = measure_extent(&states);
        let state = &mut states[index];
        state.extent = extent;
        state.is_outlined = state.reference_count > 1
            && (state.is_tree_root || extent.branch_count >= MIN_SHARED_BRANCHES);
    }
    states
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Measures the function that starts at `node`, by following the DAG up to each call.
    fn measure_function(dag: &DecisionDag, outlining: &Outlining, node: usize) -> Extent {
        let DagNode::Branch { children, .. } = dag.nodes[node] else { return Extent::default() };
        let [first, second] = children.map(|child| match outlining.find_callee(child) {
            Some(_) => Extent::default(),
            None => measure_function(dag, outlining, child),
        });
        Extent {
            branch_count: 1 + first.branch_count + second.branch_count,
            depth: 1 + first.depth.max(second.depth),
        }
    }

    #[test]
    fn functions_partition_the_branches_within_their_limits() {
        let shapes: [fn(usize) -> usize; 3] = [|_| 0, |size| size / 2, |size| size / 5];
        for select_left_size in shapes {
            let dag = DecisionDag::from_shape(700, select_left_size);
            let outlining = Outlining::new(&dag);
            let mut total_branch_count = 0;
            for function in &outlining.functions {
                let extent = measure_function(&dag, &outlining, function.root);
                assert_eq!(extent.branch_count, function.branch_count);
                assert!(extent.branch_count <= MAX_BRANCHES && extent.depth <= MAX_NESTING_DEPTH);
                total_branch_count += extent.branch_count;
            }
            assert_eq!(total_branch_count, 700);
        }
    }
}
