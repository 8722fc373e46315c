//! Encodes the trees as JSON for `report.js`, within a size limit.
//!
//! Each tree gets an equal part of the limit, and is expanded best-first by training weight. A node is
//! a positional array, because keys would take more space than the values.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use serde_json::{Value, json};
use tree_model::Model;

use super::split_distribution::{DataSample, create_palette};
use crate::color::Color;
use crate::node_label::{BarSegment, MAX_DIAGRAM_NAMES, NodeLabel};
use crate::text_wrap::insert_no_break_spaces;
use crate::view::View;

pub(super) const MAX_TREES: usize = 1000;
/// The approximate limit on the JSON of all trees.
const MAX_TOTAL_BYTES: usize = 4_000_000;
/// Browsers limit the nesting of elements.
const MAX_DEPTH: usize = 100;
/// The size that is reserved for each node that is not yet encoded.
const ESTIMATED_NODE_BYTES: usize = 100;
/// The size of a node's left child index and separators, which are written later.
const NODE_OVERHEAD_BYTES: usize = 8;
/// This many nodes at the top of a tree have a histogram even if that displaces other nodes.
const MIN_HISTOGRAM_NODES: usize = 7;

pub(super) struct EncodedTree {
    pub json: Value,
    /// For each node of the model, its index in the JSON or, if it was omitted, its nearest ancestor's.
    pub encoded_indices: Vec<u32>,
}

/// One node of the JSON.
struct EncodedNode {
    /// The index of the node in the model's tree.
    node: usize,
    /// The result of [`encode_label`].
    label_fields: Vec<Value>,
    /// The index of the left child, which the right child follows, or 0 if they are not included.
    left_index: usize,
    histogram: Option<Value>,
    /// The rows of the sample that reach the node, until it is expanded.
    sample_rows: Vec<u32>,
}

impl EncodedNode {
    /// Returns the array that `decodeNode` in `report.js` reads.
    fn into_json(self) -> Value {
        self.label_fields
            .into_iter()
            .chain([self.left_index.into()])
            .chain(self.histogram)
            .collect()
    }
}

struct TreeEncoder<'a> {
    view: &'a View<'a>,
    sample: Option<&'a DataSample<'a>>,
    palette: &'a [Color],
    max_bytes: usize,
    byte_count: usize,
    nodes: Vec<EncodedNode>,
    /// The nodes to expand: the bits of the weight fraction, which sort like it, and the index.
    queue: BinaryHeap<(u64, Reverse<usize>)>,
}

/// Encodes the first [`MAX_TREES`] trees, with histograms of `sample` if there is one.
pub(super) fn encode_trees(model: &Model, sample: Option<&DataSample>) -> Vec<EncodedTree> {
    let tree_count = model.trees().len().min(MAX_TREES);
    let palette = create_palette(model);
    let encode_tree = |view: View| {
        let encoder = TreeEncoder {
            view: &view.depth(MAX_DEPTH),
            sample,
            palette: &palette,
            max_bytes: MAX_TOTAL_BYTES / tree_count,
            byte_count: 0,
            nodes: Vec::new(),
            queue: BinaryHeap::new(),
        };
        encoder.encode()
    };
    let views = (0..tree_count).into_par_iter().filter_map(|index| View::new(model, index).ok());
    views.map(encode_tree).collect()
}

impl TreeEncoder<'_> {
    fn encode(mut self) -> EncodedTree {
        let row_count = self.sample.map_or(0, DataSample::row_count);
        self.add_node(0, (0..row_count as u32).collect());
        while self.byte_count < self.max_bytes
            && let Some((_, Reverse(index))) = self.queue.pop()
        {
            self.expand_node(index);
        }
        let encoded_indices = self.map_node_indices();
        let nodes: Value = self.nodes.into_iter().map(EncodedNode::into_json).collect();
        let json = json!({ "name": self.view.tree_index.to_string(), "nodes": nodes });
        EncodedTree { json, encoded_indices }
    }

    fn add_node(&mut self, node: usize, sample_rows: Vec<u32>) {
        let label_fields = encode_label(self.view, node, self.palette);
        self.byte_count += count_json_bytes(&label_fields) + NODE_OVERHEAD_BYTES;
        let priority = self.view.get_weight_fraction(node).to_bits();
        self.queue.push((priority, Reverse(self.nodes.len())));
        self.nodes.push(EncodedNode {
            node,
            label_fields,
            left_index: 0,
            histogram: None,
            sample_rows,
        });
    }

    /// Adds the children and the histogram of the encoded node at `index`, if it is a visible split.
    fn expand_node(&mut self, index: usize) {
        let node = self.nodes[index].node;
        let rows = std::mem::take(&mut self.nodes[index].sample_rows);
        let Some(split) = &self.view.nodes()[node].split else { return };
        if self.view.is_terminal(node) {
            return;
        }
        let remaining_bytes = (self.view.nodes().len() - self.nodes.len()) * ESTIMATED_NODE_BYTES;
        let has_capacity = self.byte_count + remaining_bytes < self.max_bytes;
        if (has_capacity || index < MIN_HISTOGRAM_NODES)
            && let Some(sample) = self.sample
            && let Some(histogram) = sample.encode_histogram(self.view, node, &rows)
        {
            self.byte_count += histogram.to_string().len();
            self.nodes[index].histogram = Some(histogram);
        }
        self.nodes[index].left_index = self.nodes.len();
        let child_rows = self.sample.map(|sample| sample.partition_rows(split, &rows));
        for (child, rows) in split.children().into_iter().zip(child_rows.unwrap_or_default()) {
            self.add_node(child, rows);
        }
    }

    /// Computes [`EncodedTree::encoded_indices`].
    fn map_node_indices(&self) -> Vec<u32> {
        // Only the root has the index 0, so any other 0 is an omitted node.
        let mut indices = vec![0; self.view.nodes().len()];
        for (encoded, index) in self.nodes.iter().zip(0..) {
            indices[encoded.node] = index;
        }
        // A parent precedes its children.
        for node in 1..indices.len() {
            if indices[node] == 0 {
                indices[node] = indices[self.view.parents[node]];
            }
        }
        indices
    }
}

/// Returns the leading fields of the array for `node`.
fn encode_label(view: &View, node: usize, palette: &[Color]) -> Vec<Value> {
    let NodeLabel { condition, prediction, statistics, style } =
        view.create_label(node, MAX_DIAGRAM_NAMES);
    let weight_fraction = (view.get_weight_fraction(node) * 100.0).round() / 100.0;
    vec![
        insert_no_break_spaces(&condition).into(),
        prediction.into(),
        insert_no_break_spaces(&statistics).into(),
        style.color.to_string().into(),
        style.fill_color().to_string().into(),
        weight_fraction.into(),
        encode_bar(&style.bar, palette).into(),
        view.leaf_counts[node].into(),
    ]
}

/// Returns a palette index and a percentage for each visible segment. The index -1 selects the color
/// of the node.
fn encode_bar(segments: &[BarSegment], palette: &[Color]) -> Vec<i64> {
    let mut fields = Vec::new();
    for segment in segments {
        let percent = (100.0 * segment.fraction).round() as i64;
        if percent > 0 {
            let palette_index = palette.iter().position(|&color| color == segment.color);
            fields.extend([palette_index.map_or(-1, |index| index as i64), percent]);
        }
    }
    fields
}

fn count_json_bytes(fields: &[Value]) -> usize {
    serde_json::to_string(fields).map_or(0, |text| text.len())
}
