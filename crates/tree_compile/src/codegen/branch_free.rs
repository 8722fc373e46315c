//! The main loop of the branch-free layout, with QuickScorer or interleaved traversal.
//!
//! Trees are processed in blocks, with one lane for each tree. After the leaves of a block are
//! found, their values are added in tree order.

use super::builder::Builder;
use crate::ir::{
    Array, ArrayInitializer, ArrayStorage, BinaryOp, Block, Expr, Function, Inlining, Length,
    Operand, ScalarType, Stmt, Variable,
};
use crate::lower::{
    BranchFreeLayout, INTERLEAVE_WIDTH, LeafLookup, QuickScorerTables, TraversalTables,
};

const LANE: Variable = Variable { name: "lane", ty: ScalarType::Index };

/// The variables of the loop over blocks.
#[derive(Clone, Copy)]
struct BlockLoop {
    keys: Array,
    /// The next tree to add, which at the start of an iteration is the first of its block.
    tree: Variable,
    lane_count: Length,
}

impl Builder<'_> {
    /// Builds the function that takes a row and `sums`, and adds every tree to those.
    pub fn build_branch_free_sum(&mut self, layout: &BranchFreeLayout, sums: Array) -> Function {
        let tree_count = self.program.model.trees().len();
        let tree_count = self.define_length("tree_count", "The number of trees.", tree_count);
        let lane_count = match &layout.leaf_lookup {
            LeafLookup::QuickScorer(tables) => tables.mask_rows.column_count,
            LeafLookup::Traversal(_) => INTERLEAVE_WIDTH,
        };
        let doc = "The number of trees that are evaluated together.";
        let lane_count = self.define_length("lane_count", doc, lane_count);
        let mut body = Block::default();
        let keys = self.declare_keys(&mut body, layout);
        let tree = body.declare("tree", Expr::from_index(0));
        let block_loop = BlockLoop { keys, tree, lane_count };
        let mut block_body = Block::default();
        let leaf_index = match &layout.leaf_lookup {
            LeafLookup::QuickScorer(tables) => {
                let lookup = body.declare("lookup", Expr::from_index(0));
                self.push_quickscorer(&mut block_body, block_loop, tables, lookup)
            }
            LeafLookup::Traversal(tables) => {
                self.push_traversal(&mut block_body, block_loop, tables)
            }
        };
        block_body.declare(LANE.name, Expr::from_index(0));
        block_body.push_while(LANE.lt(lane_count).and(tree.lt(tree_count)), |body| {
            let leaf = body.declare("leaf", leaf_index);
            self.push_leaf_addition(body, layout, sums, tree, leaf);
            body.update(LANE, BinaryOp::Add, 1);
            body.update(tree, BinaryOp::Add, 1);
        });
        body.push(Stmt::While { condition: tree.lt(tree_count), body: block_body });
        Function::new(Inlining::Default, vec![self.row.into(), sums.into()], body)
    }

    fn push_leaf_addition(
        &mut self,
        body: &mut Block,
        layout: &BranchFreeLayout,
        sums: Array,
        tree: Variable,
        leaf: Variable,
    ) {
        let leaves = self.define_matrix("leaves", "The values of each leaf.", &layout.leaves);
        let Some(sum_indices) = &layout.sum_indices else {
            return body.push_for("score", sums.length, |body, score| {
                let value = self.load(leaves, vec![leaf.into(), score.into()]);
                body.update(sums.at(score), BinaryOp::Add, value);
            });
        };
        let table =
            self.define_matrix("sum_indices", "The sum that each tree adds to.", sum_indices);
        let score = self.load(table, vec![tree.into(), Expr::from_index(0)]);
        let score = body.declare("score", score.convert(ScalarType::Index));
        body.add_guarded(sums, score, self.load(leaves, vec![leaf.into(), Expr::from_index(0)]));
    }

    /// Appends the statements that find a block's leaves, and returns the leaf index of [`LANE`].
    /// `lookup` counts the lookups of all blocks.
    fn push_quickscorer(
        &mut self,
        body: &mut Block,
        BlockLoop { keys, tree, lane_count }: BlockLoop,
        tables: &QuickScorerTables,
        lookup: Variable,
    ) -> Expr {
        let doc = "For each block of trees, the end of its lookups.";
        let block_ends = self.define_matrix("block_ends", doc, &tables.block_ends);
        let doc = "A key's index, and the offset from its value to an index of a mask row.";
        let lookups = self.define_matrix("lookups", doc, &tables.lookups);
        let doc = "The mask row for each value of each key.";
        let row_indices = self.define_matrix("mask_row_indices", doc, &tables.mask_row_indices);
        let doc = "For each tree of a block, the leaves that remain reachable.";
        let mask_rows = self.define_matrix("mask_rows", doc, &tables.mask_rows);

        let mask_type = tables.mask_rows.element_type;
        let masks =
            Array::new("masks", mask_type, lane_count).with_storage(ArrayStorage::AlignedLocal);
        let all_leaves = Expr::from_bits(mask_type.all_ones(), mask_type);
        body.declare_array(masks, ArrayInitializer::Repeat(all_leaves));
        let end = self.load(block_ends, vec![tree / lane_count, Expr::from_index(0)]);
        let end = body.declare("lookup_end", end.convert(ScalarType::Index));
        body.push_while(lookup.lt(end), |body| {
            let [key_index, offset] = [0, 1]
                .map(|column| self.load(lookups, vec![lookup.into(), Expr::from_index(column)]));
            let key_index = body.declare("key_index", key_index.convert(ScalarType::Index));
            let entry = (keys.at_guarded(key_index) + offset).convert(ScalarType::Index);
            let entry = body.declare("entry", entry);
            let row = self.load(row_indices, vec![entry.into(), Expr::from_index(0)]);
            body.push(Stmt::VectorAnd {
                target: masks,
                table: mask_rows,
                row: row.convert(ScalarType::Index),
            });
            body.update(lookup, BinaryOp::Add, 1);
        });
        tree * mask_type.bit_width() + masks.at(LANE).count_trailing_zeros()
    }

    /// Appends the statements that find a block's leaves, and returns the leaf index of [`LANE`].
    fn push_traversal(
        &mut self,
        body: &mut Block,
        BlockLoop { keys, tree, lane_count }: BlockLoop,
        tables: &TraversalTables,
    ) -> Expr {
        let doc = "The root node of each tree, in blocks that are traversed together.";
        let roots = self.define_matrix("roots", doc, &tables.roots);
        let doc = "Each node's key index, key offset or leaf index, threshold, and first child.";
        let nodes = self.define_matrix("nodes", doc, &tables.nodes);
        let load_field =
            |node: Expr, column: usize| self.load(nodes, vec![node, Expr::from_index(column)]);

        let current_nodes = Array::new("current_nodes", ScalarType::U32, lane_count);
        body.declare_array(current_nodes, ArrayInitializer::Uninitialized);
        body.push_for("root_lane", lane_count, |body, lane| {
            body.assign(
                current_nodes.at(lane),
                self.load(roots, vec![tree / lane_count, lane.into()]),
            );
        });
        // Only leaves have the maximum threshold, so the AND of all thresholds says if all lanes
        // are done.
        let thresholds_and = body.declare("and_of_thresholds", Expr::from_bits(0, ScalarType::U32));
        body.push_while(thresholds_and.not_equals(u32::MAX), |body| {
            body.assign(thresholds_and, u32::MAX);
            body.push_for("step_lane", lane_count, |body, lane| {
                let node = body.declare("node", current_nodes.at(lane).convert(ScalarType::Index));
                let key_index = load_field(node.into(), TraversalTables::KEY_COLUMN);
                let key_index = body.declare("key_index", key_index.convert(ScalarType::Index));
                let threshold = load_field(node.into(), TraversalTables::THRESHOLD_COLUMN);
                let threshold = body.declare("threshold", threshold);
                let offset = load_field(node.into(), TraversalTables::OFFSET_COLUMN);
                let is_above = (keys.at_guarded(key_index) + offset).gt(threshold);
                let first_child = load_field(node.into(), TraversalTables::NEXT_COLUMN);
                body.assign(
                    current_nodes.at(lane),
                    first_child + is_above.convert(ScalarType::U32),
                );
                body.update(thresholds_and, BinaryOp::BitAnd, threshold);
            });
        });
        let leaf_node = current_nodes.at(LANE).convert(ScalarType::Index);
        load_field(leaf_node, TraversalTables::OFFSET_COLUMN).convert(ScalarType::Index)
    }
}
