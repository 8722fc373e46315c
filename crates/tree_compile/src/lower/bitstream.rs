//! The trees of the packed layout, as one stream of bits.
//!
//! Splits are in preorder. From its lowest bit, a split's header says whether the child for a true
//! condition is a leaf, whether the other child is, and which condition it tests. The codes of its
//! leaves follow. If it has no leaf, the bit length of its first subtree follows instead, so that a
//! false condition can skip that subtree.

use super::condition::Condition;
use super::dag::{DagNode, DecisionDag};
use super::intern::Interner;
use super::packed_array::{Addressing, PackedArray};
use crate::ir::ScalarType;

/// The widest field that a four-byte load contains, wherever in the first byte it starts.
const MAX_FIELD_BITS: u32 = 25;

/// The width in bits of each field of the stream.
#[derive(Clone, Copy)]
pub(crate) struct FieldWidths {
    pub condition: u32,
    pub leaf: u32,
    pub skip: u32,
    /// The width of a bit offset into the stream.
    pub offset: u32,
}

impl FieldWidths {
    /// The width of the two leaf flags and the condition index.
    pub fn header(self) -> u32 {
        2 + self.condition
    }

    /// The bit length of `split`, without its subtrees.
    fn measure_split(self, split: &StreamSplit) -> u64 {
        let payload_bits = match split.count_leaves() {
            0 => self.skip.into(),
            leaf_count => leaf_count * u64::from(self.leaf),
        };
        u64::from(self.header()) + payload_bits
    }
}

pub(super) struct Bitstream {
    pub widths: FieldWidths,
    /// The distinct conditions. `None` belongs to a tree that is a single leaf.
    pub conditions: Vec<Option<Condition>>,
    /// The bit offset of each tree.
    pub roots: Vec<u64>,
    /// The stream, as overlapping words that start at each byte.
    pub words: PackedArray,
    /// The value of each leaf code.
    pub leaves: PackedArray,
}

/// A branch, or a single-leaf tree as a split that leads to its leaf either way.
struct StreamSplit {
    condition_index: usize,
    children: [usize; 2],
    leaf_values: [Option<u64>; 2],
}

impl StreamSplit {
    fn count_leaves(&self) -> u64 {
        self.leaf_values.iter().flatten().count() as u64
    }

    fn non_leaf_children(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..2).filter(|&side| self.leaf_values[side].is_none()).map(|side| self.children[side])
    }
}

impl Bitstream {
    /// Returns `None` if a field would be too wide, which takes millions of nodes.
    pub fn new(dag: &DecisionDag, leaf_type: ScalarType) -> Option<Self> {
        let mut conditions = Interner::default();
        let splits = list_splits(dag, &mut conditions);
        let conditions = conditions.into_items();
        let sum_over_trees = |totals: &[u64]| dag.roots.iter().map(|&root| totals[root]).sum();
        let leaf_count = sum_over_trees(&sum_over_subtrees(&splits, StreamSplit::count_leaves));
        let leaf_values = splits.iter().flatten().flat_map(|split| split.leaf_values).flatten();
        let codebook = LeafCodebook::new(leaf_values.collect(), leaf_count, leaf_type);

        // The lengths of the subtrees depend on the width of the field that stores those lengths.
        let (mut widths, subtree_lengths) = (0..=MAX_FIELD_BITS).find_map(|skip| {
            let condition = (conditions.len() as u64 - 1).bit_width();
            let widths = FieldWidths { condition, leaf: codebook.code_width, skip, offset: 0 };
            let lengths = sum_over_subtrees(&splits, |split| widths.measure_split(split));
            let mut skipping = splits.iter().flatten().filter(|split| split.count_leaves() == 0);
            let fits = skipping.all(|split| lengths[split.children[0]].bit_width() <= skip);
            fits.then_some((widths, lengths))
        })?;
        let total_length: u64 = sum_over_trees(&subtree_lengths);
        widths.offset = total_length.bit_width();
        let max_width = widths.header().max(widths.leaf).max(widths.skip);
        if max_width > MAX_FIELD_BITS || widths.offset > 32 {
            return None;
        }

        let mut writer = BitWriter::new(total_length, max_width);
        let mut roots = Vec::new();
        for &root in &dag.roots {
            roots.push(writer.bit_offset as u64);
            let mut stack = vec![root];
            while let Some(split) = stack.pop().and_then(|node| splits[node].as_ref()) {
                let [first_flag, second_flag] =
                    split.leaf_values.map(|leaf| u64::from(leaf.is_some()));
                let header = first_flag | second_flag << 1 | (split.condition_index as u64) << 2;
                writer.write(header, widths.header());
                for &value in split.leaf_values.iter().flatten() {
                    writer.write(codebook.encode(value), widths.leaf);
                }
                if split.count_leaves() == 0 {
                    writer.write(subtree_lengths[split.children[0]], widths.skip);
                }
                stack.extend(split.non_leaf_children().rev());
            }
        }
        Some(Self { widths, conditions, roots, words: writer.finish(), leaves: codebook.values })
    }
}

/// Returns, for each DAG node, its split if it is a branch or a tree's root.
fn list_splits(
    dag: &DecisionDag,
    conditions: &mut Interner<Option<Condition>>,
) -> Vec<Option<StreamSplit>> {
    let mut make_split = |condition, children: [usize; 2]| StreamSplit {
        condition_index: conditions.intern(condition),
        children,
        leaf_values: children.map(|child| dag.nodes[child].leaf_value()),
    };
    let convert_branch = |node: &DagNode| match *node {
        DagNode::Branch { condition, children } => Some(make_split(Some(condition), children)),
        DagNode::Leaf(_) => None,
    };
    let mut splits: Vec<Option<StreamSplit>> = dag.nodes.iter().map(convert_branch).collect();
    for &root in &dag.roots {
        splits[root].get_or_insert_with(|| make_split(None, [root; 2]));
    }
    splits
}

/// Returns, for each DAG node, the sum of `measure` over the splits of its subtree.
fn sum_over_subtrees(
    splits: &[Option<StreamSplit>],
    measure: impl Fn(&StreamSplit) -> u64,
) -> Vec<u64> {
    let mut totals = vec![0; splits.len()];
    for (node, split) in splits.iter().enumerate() {
        if let Some(split) = split {
            let children_total: u64 = split.non_leaf_children().map(|child| totals[child]).sum();
            totals[node] = measure(split) + children_total;
        }
    }
    totals
}

/// Writes fields in little-endian bit order.
struct BitWriter {
    bytes: Vec<u8>,
    bit_offset: usize,
    /// The bytes that a load must read to contain any field.
    word_size: usize,
}

impl BitWriter {
    fn new(total_length: u64, max_field_width: u32) -> Self {
        let word_size = (max_field_width + 7).div_ceil(8) as usize;
        Self { bytes: vec![0; total_length as usize / 8 + word_size], bit_offset: 0, word_size }
    }

    fn write(&mut self, field: u64, width: u32) {
        let field_bytes = (field << (self.bit_offset % 8)).to_le_bytes();
        let word = &mut self.bytes[self.bit_offset / 8..][..self.word_size];
        word.iter_mut().zip(field_bytes).for_each(|(byte, bits)| *byte |= bits);
        self.bit_offset += width as usize;
    }

    fn finish(self) -> PackedArray {
        PackedArray {
            element_type: ScalarType::U32,
            addressing: Addressing::ByteOffset,
            element_size: self.word_size,
            shift: 0,
            bias: 0,
            bytes: self.bytes,
        }
    }
}

/// The codes of leaf values: indices into a dictionary of the distinct values or, where that is
/// smaller, offsets from the minimum.
struct LeafCodebook {
    /// The value of each code.
    values: PackedArray,
    code_width: u32,
    /// In ascending order.
    distinct_values: Vec<u64>,
}

impl LeafCodebook {
    /// `leaf_count` is the number of codes that the stream will hold.
    fn new(mut leaf_values: Vec<u64>, leaf_count: u64, leaf_type: ScalarType) -> Self {
        leaf_values.sort_unstable_by_key(|&bits| leaf_type.decode_integer(bits));
        leaf_values.dedup();
        let dictionary = PackedArray::new(leaf_type, &leaf_values);
        let min = leaf_values[0];
        let index_width = (leaf_values.len() as u64 - 1).bit_width();
        let offset_width = leaf_values[leaf_values.len() - 1].wrapping_sub(min).bit_width();
        let uses_dictionary = leaf_type.is_float()
            || index_width == 0
            || u64::from(offset_width - index_width) * leaf_count
                > 8 * dictionary.bytes.len() as u64;
        if uses_dictionary {
            return Self {
                values: dictionary,
                code_width: index_width,
                distinct_values: leaf_values,
            };
        }
        let values = PackedArray {
            element_type: leaf_type,
            addressing: Addressing::Identity(ScalarType::index_with_width(offset_width)),
            element_size: 0,
            shift: 0,
            bias: min,
            bytes: Vec::new(),
        };
        Self { values, code_width: offset_width, distinct_values: leaf_values }
    }

    fn encode(&self, value: u64) -> u64 {
        if let Addressing::Identity(_) = self.values.addressing {
            return value.wrapping_sub(self.values.bias);
        }
        let decode = |bits: u64| self.values.element_type.decode_integer(bits);
        self.distinct_values.partition_point(|&bits| decode(bits) < decode(value)) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Decodes the subtree at `offset` as the module's comment specifies, and compares it with
    /// `node`. Returns the offset of its end.
    fn check_subtree(
        stream: &Bitstream,
        mut offset: usize,
        dag: &DecisionDag,
        node: usize,
    ) -> usize {
        let DagNode::Branch { condition, children } = dag.nodes[node] else {
            panic!("expected a branch")
        };
        let mut read_field = |width: u32| {
            let get_bit =
                |index: usize| usize::from(stream.words.bytes[index / 8] >> (index % 8) & 1);
            let field = (0..width as usize).map(|bit| get_bit(offset + bit) << bit).sum::<usize>();
            offset += width as usize;
            field
        };
        let leaf_values = children.map(|child| dag.nodes[child].leaf_value());
        assert_eq!(
            [read_field(1) == 1, read_field(1) == 1],
            leaf_values.map(|value| value.is_some())
        );
        assert_eq!(stream.conditions[read_field(stream.widths.condition)], Some(condition));
        for value in leaf_values.into_iter().flatten() {
            assert_eq!(stream.leaves.decode_element(read_field(stream.widths.leaf)), value.into());
        }
        let first_length = (leaf_values == [None; 2]).then(|| read_field(stream.widths.skip));
        if leaf_values[0].is_none() {
            let end = check_subtree(stream, offset, dag, children[0]);
            assert!(first_length.is_none_or(|length| offset + length == end));
            offset = end;
        }
        if leaf_values[1].is_none() {
            offset = check_subtree(stream, offset, dag, children[1]);
        }
        offset
    }

    #[test]
    fn stream_decodes_to_the_tree() {
        let shapes: [fn(usize) -> usize; 3] = [|_| 0, |size| size / 2, |size| size - 1];
        for select_left_size in shapes {
            // Integer leaves may be stored as offsets, and floats are always in a dictionary.
            for leaf_type in [ScalarType::I32, ScalarType::F32] {
                let dag = DecisionDag::from_shape(100, select_left_size);
                let stream = Bitstream::new(&dag, leaf_type).unwrap();
                let end = check_subtree(&stream, 0, &dag, dag.roots[0]);
                assert_eq!(end.bit_width(), stream.widths.offset);
            }
        }
    }
}
