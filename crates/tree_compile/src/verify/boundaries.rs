//! Selects the rows on which generated code is compared with the interpreter.

use tree_model::Model;

use crate::compiler::Compiler;
use crate::error::Error;
use crate::lower::{InputEncoding, Probe, visit_probes};

/// The limit on rows times features, which bounds memory.
const MAX_VALUE_COUNT: usize = 1 << 24;
/// The limit on rows times trees. Every row runs through every tree, so the time to check all of an
/// ensemble's probes is quadratic in its tree count.
const MAX_TREE_EVALUATIONS: usize = 1 << 21;
/// The row count that the limit on tree evaluations does not reduce.
const MIN_ROW_LIMIT: usize = 4096;

/// Rows that reach each leaf, and lie on both sides of each split.
#[non_exhaustive]
pub struct Boundaries {
    /// The rows, with values of the input type.
    pub rows: Vec<Vec<f64>>,
    /// The number of leaves that any row of that type can reach.
    pub leaves: usize,
    /// The number of leaves that `rows` reach.
    pub reached_leaf_count: usize,
    /// The number of boundary rows that exist. For a large model, `rows` is a sample of them.
    pub total_row_count: usize,
}

impl Compiler {
    /// Returns the rows at which the generated code could go wrong.
    ///
    /// # Errors
    /// As [`Compiler::generate_tokens`].
    #[doc(hidden)]
    pub fn boundaries(&self, model: &Model) -> Result<Boundaries, Error> {
        let encoding = &self.resolve_encoding(model)?;
        let mut total_row_count = 0;
        let mut leaves = 0;
        visit_probes(model, encoding, |probe, _| {
            total_row_count += 1;
            leaves += usize::from(matches!(probe, Probe::Leaf { .. }));
        });
        let max_row_count = (MAX_TREE_EVALUATIONS / model.trees().len())
            .max(MIN_ROW_LIMIT)
            .min(MAX_VALUE_COUNT / encoding.features.len());
        if total_row_count <= max_row_count {
            let mut rows = Vec::with_capacity(total_row_count);
            visit_probes(model, encoding, |_, make_row| rows.push(make_row()));
            return Ok(Boundaries { rows, leaves, reached_leaf_count: leaves, total_row_count });
        }
        let mut sample = Sample::new(model, encoding);
        sample.add_split_rows(total_row_count - leaves, max_row_count / 4);
        sample.add_leaf_rows(leaves, max_row_count);
        let Sample { rows, reached_leaf_count, .. } = sample;
        Ok(Boundaries { rows, leaves, reached_leaf_count, total_row_count })
    }
}

/// Some of a model's boundary rows, and the leaves that they reach.
struct Sample<'a> {
    model: &'a Model,
    encoding: &'a InputEncoding<'a>,
    rows: Vec<Vec<f64>>,
    /// For each tree and node, whether a row reaches it.
    is_reached: Vec<Vec<bool>>,
    reached_leaf_count: usize,
}

impl<'a> Sample<'a> {
    fn new(model: &'a Model, encoding: &'a InputEncoding<'a>) -> Self {
        let is_reached = model.trees().iter().map(|tree| vec![false; tree.nodes.len()]).collect();
        Self { model, encoding, rows: Vec::new(), is_reached, reached_leaf_count: 0 }
    }

    fn add_row(&mut self, row: Vec<f64>) {
        let features = self.encoding.features;
        let values = self.encoding.input.decode_row(features, &row);
        for (tree, is_reached) in self.model.trees().iter().zip(&mut self.is_reached) {
            let leaf = tree.find_leaf_with(features, |feature| values[feature]);
            self.reached_leaf_count += usize::from(!is_reached[leaf]);
            is_reached[leaf] = true;
        }
        self.rows.push(row);
    }

    /// Adds at most `row_count` of the `probe_count` split probes, evenly spaced.
    fn add_split_rows(&mut self, probe_count: usize, row_count: usize) {
        // A stride that is coprime to the usual probe counts of a split visits each kind of probe.
        let mut stride = probe_count.div_ceil(row_count);
        while [2, 3, 5].into_iter().any(|factor| stride.is_multiple_of(factor)) {
            stride += 1;
        }
        let mut probe_index = 0_usize;
        visit_probes(self.model, self.encoding, |probe, make_row| {
            if let Probe::Split = probe {
                if probe_index.is_multiple_of(stride) {
                    self.add_row(make_row());
                }
                probe_index += 1;
            }
        });
    }

    /// Adds rows for leaves that no row reaches yet. In an ensemble, each reaches a leaf of every
    /// tree.
    fn add_leaf_rows(&mut self, leaf_count: usize, max_row_count: usize) {
        // The first pass spreads its rows over the model, in case they cannot reach every leaf.
        for is_spread in [true, false] {
            let first_row = self.rows.len();
            let capacity = (max_row_count - first_row) as u64;
            let mut visited_count = 0;
            visit_probes(self.model, self.encoding, |probe, make_row| {
                let Probe::Leaf { tree, node } = probe else { return };
                visited_count += 1;
                let quota =
                    if is_spread { capacity * visited_count / leaf_count as u64 } else { capacity };
                if !self.is_reached[tree][node] && self.rows.len() < first_row + quota as usize {
                    self.add_row(make_row());
                }
            });
        }
    }
}
