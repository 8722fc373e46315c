//! The table and packed layouts: one record for each split, with the narrowest fields that fit.
//!
//! From its lowest bit, a record has these fields:
//!
//! 1. whether the child for a true condition is a leaf;
//! 2. whether the other child is a leaf;
//! 3. whether the condition is false for a missing value, if any split can receive one;
//! 4. whether the condition is a category set, if any is;
//! 5. the feature index;
//! 6. the link.
//!
//! In the table layout, records are in preorder, so a split's first non-leaf child is the next
//! record. If neither child is a leaf, the link is the distance to the second. Otherwise it is the
//! index of the leaf value, or of two adjacent leaf values.
//!
//! The packed layout has one record for each distinct condition, with zeros for the leaf flags and
//! the link, and stores the shape of the trees in a [`Bitstream`].

use super::bitstream::{Bitstream, FieldWidths};
use super::comparison::ThresholdTest;
use super::condition::{CategorySet, Condition};
use super::dag::{DagNode, DecisionDag};
use super::input_encoding::InputEncoding;
use super::packed_array::PackedArray;
use crate::hash::FastHashMap;
use crate::ir::ScalarType;
use crate::layout::Layout;

/// How the traversal detects a missing value.
pub(crate) enum MissingTest {
    /// No missing value reaches a threshold.
    None,
    Nan,
    /// It compares the value with the feature's element of this array.
    Sentinel(PackedArray),
}

/// How the traversal finds a split's children.
pub(crate) enum NodeEncoding {
    Links,
    Bitstream { widths: FieldWidths, words: PackedArray },
}

/// The category sets, as consecutive bitsets.
pub(crate) struct CategorySetTable {
    /// The bit of a record that says that its condition is a set.
    pub flag_bit: u32,
    /// The byte offset of each bitset, and then the end of the last.
    pub offsets: PackedArray,
    pub bitsets: PackedArray,
}

pub(crate) struct NodeTable {
    pub encoding: NodeEncoding,
    pub records: PackedArray,
    /// For each record, the threshold's key or the index of the category set.
    pub thresholds: PackedArray,
    /// For each tree, its first record or its bit offset.
    pub roots: PackedArray,
    pub leaves: PackedArray,
    pub missing_test: MissingTest,
    /// For each feature, 1 plus the index of its marker set, or 0 if it has none.
    pub marker_set_numbers: Option<PackedArray>,
    pub category_sets: Option<CategorySetTable>,
    /// The lowest bit of the feature index in a record.
    pub feature_bit: u32,
    /// The lowest bit of the link in a record.
    pub link_bit: u32,
}

/// A record before its fields are packed.
struct Record {
    /// `None` for a tree that is a single leaf, which both children then lead to.
    condition: Option<Condition>,
    is_leaf: [bool; 2],
    link: usize,
}

/// The parts of a node table that depend on its [`NodeEncoding`].
struct Topology {
    encoding: NodeEncoding,
    records: Vec<Record>,
    roots: Vec<u64>,
    leaves: PackedArray,
}

/// Leaf values, in which equal values and equal pairs are stored once.
#[derive(Default)]
struct LeafPool {
    values: Vec<u64>,
    indices: FastHashMap<(u64, Option<u64>), usize>,
}

impl LeafPool {
    /// Returns an index at which `first` is stored, followed by any `second`.
    fn intern(&mut self, first: u64, second: Option<u64>) -> usize {
        if let Some(&index) = self.indices.get(&(first, second)) {
            return index;
        }
        let start = self.values.len();
        for value in [first].into_iter().chain(second) {
            self.indices.entry((value, None)).or_insert(self.values.len());
            self.values.push(value);
        }
        self.indices.insert((first, second), start);
        start
    }
}

impl Topology {
    fn with_links(dag: &DecisionDag, leaf_type: ScalarType) -> Self {
        let mut records: Vec<Record> = Vec::new();
        let mut roots = Vec::new();
        let mut leaf_pool = LeafPool::default();
        for &root in &dag.roots {
            roots.push(records.len() as u64);
            // Each entry is a node, and the record whose link must lead to it.
            let mut stack = vec![(root, None::<usize>)];
            while let Some((node, linking_record)) = stack.pop() {
                let index = records.len();
                if let Some(parent) = linking_record {
                    records[parent].link = index - parent;
                }
                let (condition, children) = match dag.nodes[node] {
                    DagNode::Branch { condition, children } => (Some(condition), children),
                    DagNode::Leaf(_) => (None, [node; 2]),
                };
                let leaf_values = children.map(|child| dag.nodes[child].leaf_value());
                let link = match leaf_values {
                    [Some(first), second] => leaf_pool.intern(first, second),
                    [None, Some(second)] => leaf_pool.intern(second, None),
                    [None, None] => 0,
                };
                let is_leaf = leaf_values.map(|value| value.is_some());
                if !is_leaf[1] {
                    stack.push((children[1], (!is_leaf[0]).then_some(index)));
                }
                if !is_leaf[0] {
                    stack.push((children[0], None));
                }
                records.push(Record { condition, is_leaf, link });
            }
        }
        let leaves = PackedArray::new(leaf_type, &leaf_pool.values);
        Self { encoding: NodeEncoding::Links, records, roots, leaves }
    }

    fn with_bitstream(dag: &DecisionDag, leaf_type: ScalarType) -> Option<Self> {
        let Bitstream { widths, conditions, roots, words, leaves } =
            Bitstream::new(dag, leaf_type)?;
        let make_record = |condition| Record { condition, is_leaf: [false; 2], link: 0 };
        let records = conditions.into_iter().map(make_record).collect();
        Some(Self { encoding: NodeEncoding::Bitstream { widths, words }, records, roots, leaves })
    }
}

impl NodeTable {
    /// The bit of a record that says that its condition is false for a missing value.
    pub const MISSING_FLAG_BIT: u32 = 2;

    pub(super) fn new(
        layout: Layout,
        dag: &DecisionDag,
        leaf_type: ScalarType,
        encoding: &InputEncoding,
        sets: &[CategorySet],
    ) -> Self {
        let packed = (layout == Layout::Packed).then(|| Topology::with_bitstream(dag, leaf_type));
        let topology = packed.flatten().unwrap_or_else(|| Topology::with_links(dag, leaf_type));
        let conditions = || topology.records.iter().filter_map(|record| record.condition);
        let get_feature = |condition: Condition| match condition {
            Condition::Threshold(ThresholdTest { feature, .. }) => feature,
            Condition::InSet(set_index) => sets[set_index].feature,
        };
        let has_missing_flag = conditions().any(|condition| match condition {
            Condition::Threshold(test) => test.missing_result.is_some(),
            Condition::InSet(_) => false,
        });
        let has_sets = conditions().any(|condition| matches!(condition, Condition::InSet(_)));
        let max_feature = conditions().map(get_feature).max().unwrap_or(0);
        let set_flag_bit = Self::MISSING_FLAG_BIT + u32::from(has_missing_flag);
        let feature_bit = set_flag_bit + u32::from(has_sets);
        let link_bit = feature_bit + max_feature.bit_width();
        let pack_record = |record: &Record| {
            let condition_flags = match record.condition {
                Some(Condition::Threshold(test)) => {
                    let is_false_if_missing = has_missing_flag && test.missing_result != Some(true);
                    u64::from(is_false_if_missing) << Self::MISSING_FLAG_BIT
                }
                Some(Condition::InSet(_)) => 1 << set_flag_bit,
                None => 0,
            };
            let leaf_flags = u64::from(record.is_leaf[0]) | u64::from(record.is_leaf[1]) << 1;
            let feature = record.condition.map_or(0, get_feature) as u64;
            leaf_flags | condition_flags | feature << feature_bit | (record.link as u64) << link_bit
        };
        let words: Vec<u64> = topology.records.iter().map(pack_record).collect();
        // The type includes the link's lowest bit, so that a shift by `link_bit` is defined.
        let used_bits = words.iter().fold(1 << link_bit, |bits, word| bits | word);
        Self {
            records: PackedArray::new(ScalarType::smallest_unsigned(used_bits), &words),
            thresholds: pack_thresholds(&topology.records, encoding, has_sets),
            roots: PackedArray::from_unsigned(&topology.roots),
            missing_test: match (has_missing_flag, encoding.is_float()) {
                (false, _) => MissingTest::None,
                (true, true) => MissingTest::Nan,
                (true, false) => MissingTest::Sentinel(pack_sentinels(encoding, max_feature)),
            },
            marker_set_numbers: pack_marker_set_numbers(conditions().map(get_feature), encoding),
            category_sets: has_sets.then(|| CategorySetTable::new(sets, set_flag_bit)),
            feature_bit,
            link_bit,
            encoding: topology.encoding,
            leaves: topology.leaves,
        }
    }
}

fn pack_thresholds(records: &[Record], encoding: &InputEncoding, has_sets: bool) -> PackedArray {
    let get_threshold = |record: &Record| match record.condition? {
        Condition::Threshold(test) => Some(test.threshold_key as u64),
        Condition::InSet(set_index) => Some(set_index as u64),
    };
    // A record without a condition repeats another threshold, so that it does not widen the array.
    let filler = records.iter().find_map(get_threshold).unwrap_or(0);
    let thresholds: Vec<u64> =
        records.iter().map(|record| get_threshold(record).unwrap_or(filler)).collect();
    let threshold_type = match encoding.value_type() {
        float_type @ ScalarType::Float(_) => float_type.to_signed(),
        _ if has_sets => ScalarType::I32,
        integer_type => integer_type,
    };
    PackedArray::new(threshold_type, &thresholds)
}

/// A feature without a sentinel gets the maximum value, for which every threshold test is false
/// anyway.
fn pack_sentinels(encoding: &InputEncoding, max_feature: usize) -> PackedArray {
    let max_key = encoding.key_range().max;
    let sentinels: Vec<u64> = (0..=max_feature)
        .map(|feature| encoding.missing_sentinel(feature).unwrap_or(max_key) as u64)
        .collect();
    PackedArray::new(encoding.value_type(), &sentinels)
}

/// Returns `None` if no tested feature has markers. An untested feature repeats the number of a
/// tested one, so that the array takes no bytes if all tested features have the same markers.
fn pack_marker_set_numbers(
    tested_features: impl Iterator<Item = usize>,
    encoding: &InputEncoding,
) -> Option<PackedArray> {
    let mut numbers = Vec::new();
    for feature in tested_features {
        let number = encoding.marker_sets.set_indices[feature].map_or(0, |index| index as u64 + 1);
        numbers.resize(numbers.len().max(feature + 1), number);
        numbers[feature] = number;
    }
    numbers.iter().any(|&number| number > 0).then(|| PackedArray::from_unsigned(&numbers))
}

impl CategorySetTable {
    fn new(sets: &[CategorySet], flag_bit: u32) -> Self {
        let mut offsets = vec![0];
        let mut bytes = Vec::new();
        for CategorySet { codes, .. } in sets {
            let start = bytes.len();
            bytes.resize(start + codes.last().map_or(0, |&last| last as usize / 8 + 1), 0);
            for &code in codes {
                bytes[start + code as usize / 8] |= 1 << (code % 8);
            }
            offsets.push(bytes.len() as u64);
        }
        let bitsets = PackedArray::new(ScalarType::U8, &bytes);
        Self { flag_bit, offsets: PackedArray::from_unsigned(&offsets), bitsets }
    }
}
