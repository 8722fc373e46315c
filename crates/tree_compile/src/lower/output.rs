//! An output: the trees as functions from a row to one encoded leaf value each.

use tree_model::Model;

use super::condition::CategorySet;
use super::dag::DecisionDag;
use super::input_encoding::InputEncoding;
use super::intern::Interner;
use super::node_table::NodeTable;
use super::outlining::Outlining;
use super::packed_array::PackedArray;
use super::range_analysis::RangeAnalysis;
use crate::ir::ScalarType;
use crate::layout::Layout;

/// What the value of an ensemble's tree means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LeafEncoding {
    /// It is added to one sum.
    Value,
    /// It is the index of a leaf vector, which has a value for every sum.
    VectorIndex,
    /// It is a class, whose sum is incremented.
    Vote,
    /// Its low `class_bits` are a class. The other bits, plus `min_weight`, are added to that
    /// class's sum.
    WeightedVote { class_bits: u32, min_weight: i32 },
}

pub(crate) enum OutputCode {
    Branches(Outlining),
    Table(Box<NodeTable>),
}

pub(crate) struct Output {
    /// The part of generated names that distinguishes this output's functions and tables.
    pub name: &'static str,
    pub value_type: ScalarType,
    pub dag: DecisionDag,
    pub code: OutputCode,
}

/// The state that the outputs of a program share.
pub(super) struct LoweringContext<'a> {
    pub model: &'a Model,
    pub layout: Layout,
    pub analysis: RangeAnalysis<'a>,
    pub category_sets: Interner<CategorySet>,
    /// The distinct leaf vectors, concatenated.
    pub leaf_vectors: Option<PackedArray>,
}

impl<'a> LoweringContext<'a> {
    pub fn new(model: &'a Model, encoding: &'a InputEncoding<'a>, layout: Layout) -> Self {
        let analysis = RangeAnalysis::new(encoding);
        Self { model, layout, analysis, category_sets: Interner::default(), leaf_vectors: None }
    }

    /// Lowers all trees. `encode_leaf` maps a leaf's values to the bits of a `value_type`.
    pub fn lower_output(
        &mut self,
        name: &'static str,
        value_type: ScalarType,
        mut encode_leaf: impl FnMut(&[f64]) -> u64,
    ) -> Output {
        let mut dag = DecisionDag::default();
        for (tree_index, tree) in self.model.trees().iter().enumerate() {
            dag.add_tree(tree, &mut self.analysis, &mut self.category_sets, |node| {
                encode_leaf(self.model.node_values(tree_index, node))
            });
        }
        let code = if matches!(self.layout, Layout::Table | Layout::Packed) {
            let stored_type = if value_type == ScalarType::Class {
                ScalarType::smallest_unsigned(self.model.schema().target.class_count() as u64)
            } else {
                value_type
            };
            let encoding = self.analysis.encoding;
            let sets = self.category_sets.items();
            let table = NodeTable::new(self.layout, &dag, stored_type, encoding, sets);
            OutputCode::Table(Box::new(table))
        } else {
            OutputCode::Branches(Outlining::new(&dag))
        };
        Output { name, value_type, dag, code }
    }

    /// Lowers an output whose values are indices into `leaf_vectors`, and sets those. They have
    /// elements of `element_type`, in multiples of `unit`.
    pub fn lower_vector_output(&mut self, element_type: ScalarType, unit: f64) -> Output {
        let mut vectors: Interner<Vec<u64>> = Interner::default();
        let index_type = ScalarType::smallest_unsigned(self.model.leaf_count() as u64);
        let output = self.lower_output("leaf_index", index_type, |values| {
            let vector = values.iter().map(|value| element_type.encode(value / unit)).collect();
            vectors.intern(vector) as u64
        });
        self.leaf_vectors = Some(PackedArray::new(element_type, &vectors.into_items().concat()));
        output
    }
}
