//! Adds an ensemble's trees to its sums, with or without early exits.

use super::builder::Builder;
use super::tables::NamedArray;
use crate::ir::{
    Array, ArrayInitializer, ArrayStorage, BinaryOp, Block, Expr, Function, FunctionId, Inlining,
    Name, Operand, ScalarType, Stmt, Variable,
};
use crate::lower::{
    Accumulation, AccumulationStrategy, EarlyExit, LeafEncoding, Output, OutputCode,
    TreeAccumulation, TreeGroup,
};

/// Whether the function under construction returns the class, and so may return it early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ExitPolicy {
    AllowEarlyExit,
    AddAllTrees,
}

/// A tree's index: a constant, or the counter of a loop over a table's trees.
#[derive(Clone, Copy)]
pub(super) enum TreeIndex {
    Constant(usize),
    Counter(Variable),
}

/// The arrays that the addition of a tree reads and writes.
#[derive(Clone, Copy)]
struct Operands {
    row: Array,
    sums: Array,
}

impl Operands {
    fn to_arguments(self) -> Vec<Expr> {
        vec![self.row.to_argument(), self.sums.to_mutable_argument()]
    }
}

impl Builder<'_> {
    /// Returns the value of one tree for `row`.
    pub fn call_tree(&mut self, output: &Output, tree: TreeIndex, row: Array) -> Expr {
        match (&output.code, tree) {
            (OutputCode::Branches(outlining), TreeIndex::Constant(tree)) => {
                self.call_branches(output, outlining, tree, row)
            }
            (OutputCode::Table(table), TreeIndex::Constant(tree)) => {
                self.call_traversal(output, table, Expr::from_index(tree), row)
            }
            (OutputCode::Table(table), TreeIndex::Counter(tree)) => {
                self.call_traversal(output, table, tree.into(), row)
            }
            (OutputCode::Branches(_), TreeIndex::Counter(_)) => {
                unreachable!("branches are not evaluated in a loop")
            }
        }
    }

    pub fn make_sums_array(&mut self, accumulation: &Accumulation) -> Array {
        let count = accumulation.aggregation.base_scores.len();
        let length =
            self.define_length("sum_count", "The number of sums that trees add to.", count);
        Array::new("sums", accumulation.sum_type, length)
    }

    /// Returns the function whose output is the final sums.
    pub fn define_compute_sums(&mut self, accumulation: &Accumulation) -> FunctionId {
        self.define_function("compute_sums", |builder| {
            let mut body = Block::default();
            let sums = builder.declare_sums(&mut body, accumulation, ExitPolicy::AddAllTrees);
            let doc = match accumulation.quantization_step {
                Some(_) => "Computes the raw scores in fixed point.",
                None => "Computes the raw scores.",
            };
            Function::new(Inlining::Default, vec![builder.row.into()], body)
                .with_output(sums)
                .with_doc(doc)
        })
    }

    /// Declares the sums in `body`, and adds the trees to them.
    pub fn declare_sums(
        &mut self,
        body: &mut Block,
        accumulation: &Accumulation,
        exit_policy: ExitPolicy,
    ) -> Array {
        let row = self.declare_coerced_row(body);
        body.push(Stmt::CheckFloatOptions);
        let sums = self.make_sums_array(accumulation);
        let initial_sums = (accumulation.aggregation.base_scores.iter())
            .map(|&score| Expr::from_number(score, sums.element_type))
            .collect();
        body.declare_array(sums, ArrayInitializer::Elements(initial_sums));
        let operands = Operands { row, sums };
        match &accumulation.strategy {
            AccumulationStrategy::BranchFree(layout) => {
                body.push(Stmt::Call(self.call_helper(
                    "add_trees",
                    operands.to_arguments(),
                    |builder| {
                        builder.build_branch_free_sum(
                            layout,
                            sums.with_storage(ArrayStorage::MutablyBorrowed),
                        )
                    },
                )));
            }
            AccumulationStrategy::Trees(trees) if trees.groups.is_empty() => {
                let tree_count = Expr::from_index(self.program.model.trees().len());
                body.push_for("tree", tree_count, |body, tree| {
                    let tree = TreeIndex::Counter(tree);
                    self.push_tree_addition(body, accumulation, trees, tree, operands, &[]);
                });
            }
            AccumulationStrategy::Trees(trees) => {
                for group in &trees.groups {
                    self.push_group(body, accumulation, trees, group, operands, exit_policy);
                }
            }
        }
        sums
    }

    fn push_group(
        &mut self,
        body: &mut Block,
        accumulation: &Accumulation,
        trees: &TreeAccumulation,
        group: &TreeGroup,
        operands: Operands,
        exit_policy: ExitPolicy,
    ) {
        let exits = if exit_policy == ExitPolicy::AllowEarlyExit { &group.exits[..] } else { &[] };
        let first_tree = group.trees.start;
        if group.trees.len() == 1 {
            let tree = TreeIndex::Constant(first_tree);
            self.push_tree_addition(body, accumulation, trees, tree, operands, exits);
        } else {
            let name = Name::with_index("add_trees_from", first_tree);
            body.push(Stmt::Call(self.call_helper(name, operands.to_arguments(), |builder| {
                let sums = operands.sums.with_storage(ArrayStorage::MutablyBorrowed);
                let operands = Operands { row: builder.row, sums };
                let mut body = Block::default();
                for tree in group.trees.clone().map(TreeIndex::Constant) {
                    builder.push_tree_addition(&mut body, accumulation, trees, tree, operands, &[]);
                }
                Function::new(Inlining::Never, vec![operands.row.into(), sums.into()], body)
            })));
        }
        for &exit in exits {
            self.push_early_exit(body, exit, operands.sums);
        }
    }

    /// Appends the addition of one tree. Of `exits`, it tests only a majority, which needs the
    /// vote.
    fn push_tree_addition(
        &mut self,
        body: &mut Block,
        accumulation: &Accumulation,
        trees: &TreeAccumulation,
        tree: TreeIndex,
        Operands { row, sums }: Operands,
        exits: &[EarlyExit],
    ) {
        let leaf = self.call_tree(&trees.output, tree, row);
        match (trees.leaf_encoding, tree, &trees.sum_indices) {
            (LeafEncoding::Value, TreeIndex::Constant(tree), _) => {
                body.update(sums.at(accumulation.sum_index(tree)), BinaryOp::Add, leaf);
            }
            (LeafEncoding::Value, TreeIndex::Counter(_), None) => {
                body.update(sums.at(0), BinaryOp::Add, leaf);
            }
            (LeafEncoding::Value, TreeIndex::Counter(tree), Some(array)) => {
                let doc = "The sum that each tree adds to.";
                let score =
                    self.read_array(NamedArray { words: ["sum", "indices"], doc, array }, tree);
                let score = body.declare("score", score.convert(ScalarType::Index));
                body.add_guarded(sums, score, leaf);
            }
            (LeafEncoding::Vote, ..) => body.push(Stmt::Scope(build_vote(sums, leaf, exits))),
            (LeafEncoding::VectorIndex, ..) => {
                // Unless a loop calls it, inlining would repeat it for every tree.
                let inlining = match tree {
                    TreeIndex::Constant(_) => Inlining::NeverInFirmware,
                    TreeIndex::Counter(_) => Inlining::Default,
                };
                body.push(Stmt::Call(self.call_add_leaf_vector(sums, leaf, inlining)));
            }
            (LeafEncoding::WeightedVote { class_bits, min_weight }, ..) => {
                let arguments = vec![sums.to_mutable_argument(), leaf.convert(ScalarType::Index)];
                body.push(Stmt::Call(self.call_helper("add_weighted_vote", arguments, |_| {
                    build_weighted_vote(sums, class_bits, min_weight)
                })));
            }
        }
    }

    fn call_add_leaf_vector(&mut self, sums: Array, leaf_index: Expr, inlining: Inlining) -> Expr {
        let arguments = vec![sums.to_mutable_argument(), leaf_index.convert(ScalarType::Index)];
        self.call_helper("add_leaf_vector", arguments, |builder| {
            let sums = sums.with_storage(ArrayStorage::MutablyBorrowed);
            let leaf = Variable::new("leaf", ScalarType::Index);
            let mut body = Block::default();
            body.push_for("score", sums.length, |body, score| {
                let value = builder.read_leaf_vectors(leaf * sums.length + score);
                body.update(sums.at(score), BinaryOp::Add, value);
            });
            Function::new(inlining, vec![sums.into(), leaf.into()], body)
        })
    }

    fn push_early_exit(&mut self, body: &mut Block, exit: EarlyExit, sums: Array) {
        let (condition, class) = match exit {
            EarlyExit::AtLeast { sum_index, bound, class } => {
                (sums.at(sum_index).ge(bound), Expr::from_class(class))
            }
            EarlyExit::Below { sum_index, bound, class } => {
                (sums.at(sum_index).lt(bound), Expr::from_class(class))
            }
            EarlyExit::Margin { margin } => {
                // Inlining would repeat the search at every exit.
                (
                    self.call_has_margin(sums, margin),
                    self.call_argmax(sums, Inlining::NeverInFirmware),
                )
            }
            EarlyExit::Majority { .. } => return,
        };
        body.push_if(condition, |body| body.push_return(class));
    }
}

/// Counts a vote for `class`, and returns that class if `exits` has a majority test that it passes.
fn build_vote(sums: Array, class: Expr, exits: &[EarlyExit]) -> Block {
    let mut body = Block::default();
    let vote = body.declare("vote", class);
    let vote_count = sums.at(vote.convert(ScalarType::Index));
    body.update(vote_count.clone(), BinaryOp::Add, 1);
    if let &[EarlyExit::Majority { half_count }] = exits {
        body.push_if(vote_count.gt(half_count), |body| body.push_return(vote));
    }
    body
}

fn build_weighted_vote(sums: Array, class_bits: u32, min_weight: i32) -> Function {
    let sums = sums.with_storage(ArrayStorage::MutablyBorrowed);
    let vote = Variable::new("vote", ScalarType::Index);
    let mut body = Block::default();
    let score = body.declare("score", vote & ((1_u32 << class_bits) - 1));
    body.add_guarded(sums, score, (vote >> class_bits).convert(sums.element_type) + min_weight);
    Function::new(Inlining::Default, vec![sums.into(), vote.into()], body).with_doc(
        "Adds a vote whose low bits are its class, and whose high bits encode its weight.",
    )
}
