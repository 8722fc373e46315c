//! The traversal loops of the table and packed layouts. `lower::node_table` and `lower::bitstream`
//! describe the formats.

use super::builder::Builder;
use super::float_bits::bitcast_to_signed;
use super::tables::NamedArray;
use crate::ir::{
    Array, BinaryOp, Block, Expr, Function, Inlining, Name, Operand, ScalarType, Stmt, Variable,
};
use crate::lower::{
    CategorySetTable, FieldWidths, MissingTest, NodeEncoding, NodeTable, Output, PackedArray,
};

const TREE: Variable = Variable { name: "tree", ty: ScalarType::Index };

/// Returns a mask of the lowest `bit_count` bits.
fn make_mask(bit_count: u32) -> u64 {
    (1 << bit_count) - 1
}

impl Builder<'_> {
    /// Returns the call that evaluates the tree with the index `tree` for `row`.
    pub fn call_traversal(
        &mut self,
        output: &Output,
        table: &NodeTable,
        tree: Expr,
        row: Array,
    ) -> Expr {
        let name = Name::from_words(["traverse", output.name, "table"]);
        self.call_helper(name, vec![row.to_argument(), tree], |builder| {
            let parameters = vec![builder.row.into(), TREE.into()];
            let mut traversal = TraversalBuilder { builder, output, table };
            let (body, doc) = match &table.encoding {
                NodeEncoding::Links => (
                    traversal.build_linked_traversal(),
                    "Follows one tree's records to a leaf. Bits 0 and 1 of a record mark leaf children.",
                ),
                NodeEncoding::Bitstream { widths, words } => (
                    traversal.build_stream_traversal(*widths, words),
                    "Follows one tree's bit stream to a leaf. Bits 0 and 1 of a header mark leaf children.",
                ),
            };
            Function::new(Inlining::Default, parameters, body).with_doc(doc)
        })
    }
}

struct TraversalBuilder<'b, 'a> {
    builder: &'b mut Builder<'a>,
    output: &'b Output,
    table: &'b NodeTable,
}

impl TraversalBuilder<'_, '_> {
    fn read(
        &mut self,
        name: &'static str,
        doc: &'static str,
        array: &PackedArray,
        index: impl Operand,
    ) -> Expr {
        self.builder.read_array(NamedArray { words: [self.output.name, name], doc, array }, index)
    }

    fn read_root(&mut self) -> Expr {
        self.read("roots", "The position of each tree's root.", &self.table.roots, TREE)
    }

    fn read_leaf(&mut self, index: Expr) -> Expr {
        let value = self.read("leaves", "The values of the leaves.", &self.table.leaves, index);
        value.convert(self.output.value_type)
    }

    fn declare_record(&mut self, body: &mut Block, index: Variable) -> Variable {
        let doc = "The flags, feature index and any link of each split.";
        body.declare("record", self.read("records", doc, &self.table.records, index))
    }

    fn build_linked_traversal(&mut self) -> Block {
        let mut body = Block::default();
        let node = body.declare("node", self.read_root().convert(ScalarType::Index));
        let mut step = Block::default();
        let record = self.declare_record(&mut step, node);
        let side = self.declare_side(&mut step, record, node);
        let link = step.declare("link", (record >> self.table.link_bit).convert(ScalarType::Index));
        let flags = step.declare("flags", record.convert(ScalarType::Index));
        // The second child's leaf follows that of the first, if the first child is a leaf too.
        let leaf = self.read_leaf(link + (side & flags));
        step.push_if(((flags >> side) & 1).not_equals(0), |body| body.push_return(leaf));
        let follows_link = (side & !flags).not_equals(0);
        step.update(node, BinaryOp::Add, follows_link.select(link, 1));
        step.remove_unused_variables();
        body.push(Stmt::Loop(step));
        body
    }

    fn build_stream_traversal(&mut self, widths: FieldWidths, words: &PackedArray) -> Block {
        let offset_type = ScalarType::index_with_width(widths.offset);
        let header_type = ScalarType::index_with_width(widths.header());
        let leaf_type = ScalarType::index_with_width(widths.leaf);
        let mut body = Block::default();
        let offset = body.declare("offset", self.read_root().convert(offset_type));
        let mut step = Block::default();
        let header =
            step.declare("header", self.call_read_bits(words, offset.into()).convert(header_type));
        let condition = ((header >> 2) & make_mask(widths.condition)).convert(ScalarType::Index);
        let condition = step.declare("condition", condition);
        let record = self.declare_record(&mut step, condition);
        let side = self.declare_side(&mut step, record, condition);
        step.update(offset, BinaryOp::Add, widths.header());

        let leaf_width = Expr::from_bits(widths.leaf.into(), offset_type);
        let is_second_leaf = (side.convert(header_type) & header).not_equals(0);
        let leaf_offset = offset + is_second_leaf.select(leaf_width.clone(), 0);
        let leaf_code =
            self.call_read_bits(words, leaf_offset).convert(leaf_type) & make_mask(widths.leaf);
        let leaf = self.read_leaf(leaf_code);
        step.push_if(((header >> side) & 1).not_equals(0), |body| body.push_return(leaf));

        let subtree_length =
            self.call_read_bits(words, offset.into()).convert(offset_type) & make_mask(widths.skip);
        let skipped = side.not_equals(0).select(subtree_length, 0) + widths.skip;
        step.update(offset, BinaryOp::Add, (header & 3).not_equals(0).select(leaf_width, skipped));
        step.remove_unused_variables();
        body.push(Stmt::Loop(step));
        body
    }

    /// Returns the bits of the stream from `bit_offset` on. Enough of them are valid for any field.
    fn call_read_bits(&mut self, words: &PackedArray, bit_offset: Expr) -> Expr {
        let name = Name::from_words(["read", self.output.name, "bits"]);
        let offset = Variable::new("offset", bit_offset.ty);
        let doc = "The bit stream of the trees, as the word that starts at each byte.";
        let stream = NamedArray { words: [self.output.name, "stream"], doc, array: words };
        self.builder.call_helper(name, vec![bit_offset], |builder| {
            let bits = builder.read_array(stream, offset / 8) >> (offset % 8);
            Function::new(Inlining::NeverInFirmware, vec![offset.into()], Block::from_result(bits))
        })
    }

    /// Evaluates the condition of `record`, whose index is `index`. The result is 0 if the
    /// condition is true and 1 if it is false, which is also the position of the child's leaf flag.
    fn declare_side(&mut self, body: &mut Block, record: Variable, index: Variable) -> Variable {
        let table = self.table;
        let feature_mask = make_mask(table.link_bit - table.feature_bit);
        let feature = (record >> table.feature_bit).convert(ScalarType::Index) & feature_mask;
        let feature = body.declare("feature", feature);
        let doc = "The greatest key for which each condition is true, or the index of its set.";
        let threshold = self.read("thresholds", doc, &table.thresholds, index);
        let threshold = body.declare("threshold", threshold);
        let value = self.declare_value(body, feature);
        let key = if value.ty.is_float() {
            let magnitude = self.builder.call_magnitude(value).convert(threshold.ty);
            bitcast_to_signed(value)
                .lt(0)
                .select(magnitude.subtract_from_zero(), bitcast_to_signed(value))
        } else {
            value.convert(threshold.ty)
        };
        let mut side = key.gt(threshold).convert(ScalarType::Index);
        if let Some(is_missing) = self.build_missing_test(value, feature) {
            let flag = (record >> NodeTable::MISSING_FLAG_BIT).convert(ScalarType::Index) & 1;
            side = is_missing.select(flag, side);
        }
        if let Some(sets) = &table.category_sets {
            let is_set = (record & (1_u64 << sets.flag_bit)).not_equals(0);
            let is_absent = self.call_is_absent(sets, value, threshold.convert(ScalarType::Index));
            side = is_set.select(is_absent.convert(ScalarType::Index), side);
        }
        body.declare("side", side)
    }

    /// Loads the value of `feature`, and replaces its markers.
    fn declare_value(&mut self, body: &mut Block, feature: Variable) -> Variable {
        let element = self.builder.row.at_guarded(feature);
        let Some(set_numbers) = &self.table.marker_set_numbers else {
            return body.declare("value", element);
        };
        let raw_value = body.declare("raw_value", element);
        let doc = "For each feature, 1 plus the index of its marker set, or 0 if it has none.";
        let set_number = self.read("marker_sets", doc, set_numbers, feature);
        let set_number = body.declare("marker_set", set_number.convert(ScalarType::U32));
        let cases = (0..self.builder.encoding.marker_sets.sets.len())
            .map(|index| {
                (index as u32 + 1, self.builder.call_replace_markers(index, raw_value.into()))
            })
            .collect();
        let variable = self.builder.value;
        body.push(Stmt::LetMatch {
            variable,
            scrutinee: set_number.into(),
            cases,
            default: raw_value.into(),
        });
        variable
    }

    fn build_missing_test(&mut self, value: Variable, feature: Variable) -> Option<Expr> {
        match &self.table.missing_test {
            MissingTest::None => None,
            MissingTest::Nan => Some(self.builder.call_is_nan(value)),
            MissingTest::Sentinel(sentinels) => {
                let doc = "The value that represents a missing value of each feature.";
                Some(value.equals(self.read("sentinels", doc, sentinels, feature)))
            }
        }
    }

    /// Returns whether `value` is not a member of the set with the index `set_index`.
    fn call_is_absent(
        &mut self,
        sets: &CategorySetTable,
        value: Variable,
        set_index: Expr,
    ) -> Expr {
        let output_name = self.output.name;
        let offsets = NamedArray {
            words: [output_name, "set_offsets"],
            doc: "The byte offset of each category set.",
            array: &sets.offsets,
        };
        let bitsets = NamedArray {
            words: [output_name, "sets"],
            doc: "A bit for each category of each set.",
            array: &sets.bitsets,
        };
        let name = Name::from_words(["is_outside", output_name, "set"]);
        self.builder.call_helper(name, vec![value.into(), set_index], |builder| {
            let set = Variable::new("set", ScalarType::Index);
            let mut body = Block::default();
            let category = body.declare("category", builder.call_decode_category(value));
            let start = builder.read_array(offsets, set).convert(ScalarType::U32);
            let offset = body.declare("offset", start + category / 8);
            let end = builder.read_array(offsets, set + 1).convert(ScalarType::U32);
            let bit = (builder.read_array(bitsets, offset) >> (category % 8)) & 1;
            body.push_return(offset.ge(end).or(bit.equals(0)));
            Function::new(Inlining::Always, vec![value.into(), set.into()], body)
        })
    }
}
