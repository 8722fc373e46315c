//! Serializes the trees of a model file, with one line for each node.
//!
//! Nodes are nearly all of a file, and this writer takes a quarter of the time that serde takes.

use super::json_float::JsonFloat;
use crate::{Feature, Model, Node, Precision, Side, Split, SplitCondition};

/// The typical length of a node's line.
const ESTIMATED_NODE_BYTES: usize = 150;

/// A feature whose names are already JSON strings.
struct QuotedFeature {
    name: String,
    categories: Vec<String>,
    precision: Precision,
}

impl QuotedFeature {
    fn new(feature: &Feature) -> Self {
        let quote = |name: &String| serde_json::Value::from(name.as_str()).to_string();
        Self {
            name: quote(&feature.name),
            categories: feature.categories().into_iter().flatten().map(quote).collect(),
            precision: feature.precision(),
        }
    }
}

/// Appends the array of trees to `text`.
pub(super) fn write_trees(model: &Model, text: &mut String) {
    let features: Vec<_> = model.schema().features.iter().map(QuotedFeature::new).collect();
    let precision = model.schema().target.precision;
    let class_ids = model.aggregation().map_or(&[][..], |aggregation| &aggregation.tree_class_ids);
    text.reserve(ESTIMATED_NODE_BYTES * model.node_count());
    write_array(text, model.trees().iter().enumerate(), "\n  ]", |text, (tree_index, tree)| {
        *text += "\n    {";
        if let Some(&class_id) = class_ids.get(tree_index) {
            text.extend(["\"adds_to\":", itoa::Buffer::new().format(class_id), ","]);
        }
        *text += "\"nodes\":";
        let nodes = tree.nodes.iter().zip(tree.values.chunks(model.score_range(tree_index).len()));
        write_array(text, nodes.enumerate(), "\n    ]}", |text, (id, (node, values))| {
            *text += "\n      {\"id\":";
            *text += itoa::Buffer::new().format(id);
            if let Some(split) = &node.split {
                write_split(text, split, &features[split.feature as usize]);
            }
            write_values_and_stats(text, node, values, precision);
            text.push('}');
        });
    });
}

#[inline]
fn write_split(text: &mut String, split: &Split, feature: &QuotedFeature) {
    *text += ",\"feature\":";
    *text += &feature.name;
    match &split.test {
        SplitCondition::LessEqual(threshold) => {
            *text += ",\"threshold\":";
            JsonFloat(feature.precision.shortest(*threshold)).write(text);
        }
        SplitCondition::InSet(codes) => {
            *text += ",\"categories\":";
            let names = codes.iter().map(|&code| &feature.categories[code as usize]);
            write_array(text, names, "]", |text, name| *text += name);
        }
    }
    *text += match split.missing {
        Side::Left => ",\"missing\":\"left\"",
        Side::Right => ",\"missing\":\"right\"",
    };
    *text += ",\"children\":";
    write_array(text, split.children(), "]", |text, child| {
        *text += itoa::Buffer::new().format(child);
    });
}

#[inline]
fn write_values_and_stats(text: &mut String, node: &Node, values: &[f64], precision: Precision) {
    *text += ",\"value\":";
    write_array(text, values, "]", |text, &value| JsonFloat(precision.shortest(value)).write(text));
    if let Some(stats) = node.stats {
        *text += ",\"weight\":";
        JsonFloat(stats.weight).write(text);
        *text += ",\"impurity\":";
        JsonFloat(stats.impurity).write(text);
    }
}

/// Appends `[`, the comma-separated `items`, and `terminator`.
#[inline]
fn write_array<T>(
    text: &mut String,
    items: impl IntoIterator<Item = T>,
    terminator: &str,
    write_item: impl Fn(&mut String, T),
) {
    text.push('[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        write_item(text, item);
    }
    *text += terminator;
}
