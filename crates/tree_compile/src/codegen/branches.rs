//! The branches layout: each outlined part of the decision DAG becomes a function of nested `if`s.

use super::builder::Builder;
use crate::ir::{Array, Block, Expr, Function, FunctionId, Name, Stmt};
use crate::lower::{DagNode, Outlining, Output};

fn make_function_name(output: &Output, function_index: usize) -> Name {
    Name::with_index(Name::from_words(["evaluate", output.name, ""]), function_index)
}

impl Builder<'_> {
    /// Returns the call that evaluates one tree for `row`.
    pub fn call_branches(
        &mut self,
        output: &Output,
        outlining: &Outlining,
        tree: usize,
        row: Array,
    ) -> Expr {
        // All functions are defined in order, because defining callees on demand would recurse as
        // deeply as the tree is.
        if self.find_function(make_function_name(output, 0)).is_none() {
            for (index, function) in outlining.functions.iter().enumerate() {
                self.define_function(make_function_name(output, index), |builder| {
                    let body = builder.build_subtree(output, outlining, function.root);
                    Function::new(function.inlining, vec![builder.row.into()], body)
                });
            }
        }
        let function_index = outlining.find_tree_function(output.dag.roots[tree]);
        self.call(self.get_branch_function(output, function_index), vec![row.to_argument()])
    }

    fn get_branch_function(&self, output: &Output, function_index: usize) -> FunctionId {
        self.find_function(make_function_name(output, function_index))
            .expect("a callee is defined before its callers")
    }

    /// Outlining bounds the depth of this recursion.
    fn build_subtree(&mut self, output: &Output, outlining: &Outlining, node: usize) -> Block {
        let (condition, mut children) = match output.dag.nodes[node] {
            DagNode::Leaf(bits) => {
                return Block::from_result(Expr::from_bits(bits, output.value_type));
            }
            DagNode::Branch { condition, children } => (condition, children),
        };
        let mut condition = self.build_condition(condition);
        // The more likely child comes first.
        if output.dag.is_unlikely[node] {
            condition = !condition;
            children.reverse();
        }
        let [then_block, else_block] = children.map(|child| match outlining.find_callee(child) {
            Some(function_index) => {
                let function = self.get_branch_function(output, function_index);
                Block::from_result(self.call(function, vec![self.row.to_argument()]))
            }
            None => self.build_subtree(output, outlining, child),
        });
        Block { statements: vec![Stmt::If { condition, then_block, else_block }] }
    }
}
