//! Deserializes the trees of a model file.
//!
//! Nodes are nearly all of a file, so each record is converted to a [`Node`] as soon as it is
//! parsed. The trees may precede the schema, so a tree first refers to features and categories by
//! their indices in a table of borrowed names, and [`NameResolver`] replaces those indices
//! afterwards.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::json_float::JsonFloat;
use crate::validate::InvalidModel;
use crate::{Node, NodeStats, Schema, Side, Split, SplitCondition, Tree};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a tree")]
pub(super) struct TreeRecord<'a> {
    #[serde(rename = "adds_to")]
    pub class_id: Option<u32>,
    #[serde(borrow)]
    nodes: UnresolvedTree<'a>,
}

/// A feature or category name, which is borrowed from the file unless it contains an escape.
#[derive(Deserialize)]
#[serde(transparent)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a node")]
struct NodeRecord<'a> {
    id: usize,
    #[serde(borrow)]
    feature: Option<Name<'a>>,
    threshold: Option<JsonFloat>,
    #[serde(borrow)]
    categories: Option<Vec<Name<'a>>>,
    missing: Option<Side>,
    children: Option<[u32; 2]>,
    value: Vec<JsonFloat>,
    weight: Option<JsonFloat>,
    impurity: Option<JsonFloat>,
}

/// A tree whose features and categories are values of `name_ids`.
#[derive(Default)]
struct UnresolvedTree<'a> {
    nodes: Vec<Node>,
    values: Vec<f64>,
    name_ids: HashMap<Cow<'a, str>, u32>,
    /// The number of values of the root.
    root_value_count: usize,
    /// The first node whose number of values differs from the root's.
    irregular_node: Option<usize>,
}

impl<'a> UnresolvedTree<'a> {
    fn intern_name(&mut self, Name(name): Name<'a>) -> u32 {
        let next_id = self.name_ids.len() as u32;
        *self.name_ids.entry(name).or_insert(next_id)
    }

    #[inline]
    fn push_node(&mut self, record: NodeRecord<'a>) -> Result<(), &'static str> {
        if record.id != self.nodes.len() {
            return Err("`id` is not the index of the node");
        }
        let stats = match (record.weight, record.impurity) {
            (Some(weight), Some(impurity)) => Some(NodeStats::new(weight.0, impurity.0)),
            (None, None) => None,
            _ => return Err("expected both `weight` and `impurity`, or neither"),
        };
        let condition = match (record.threshold, record.categories) {
            (None, None) => None,
            (Some(threshold), None) => Some(SplitCondition::LessEqual(threshold.0)),
            (None, Some(names)) => {
                let name_ids = names.into_iter().map(|name| self.intern_name(name));
                Some(SplitCondition::InSet(name_ids.collect()))
            }
            (Some(_), Some(_)) => return Err("expected `threshold` or `categories`, not both"),
        };
        let split = match (record.feature, condition, record.missing, record.children) {
            (None, None, None, None) => None,
            (Some(name), Some(condition), Some(missing), Some([left, right])) => {
                Some(Split::new(self.intern_name(name), condition, missing, left, right))
            }
            _ => return Err("a split needs `feature`, a condition, `missing` and `children`"),
        };
        if record.id == 0 {
            self.root_value_count = record.value.len();
        } else if record.value.len() != self.root_value_count {
            self.irregular_node.get_or_insert(record.id);
        }
        self.values.extend(record.value.iter().map(|value| value.0));
        self.nodes.push(Node::new(split, stats));
        Ok(())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for UnresolvedTree<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for UnresolvedTree<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an array of nodes")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut records: A) -> Result<Self, A::Error> {
        while let Some(record) = records.next_element()? {
            if let Err(reason) = self.push_node(record) {
                return Err(A::Error::custom(format_args!("node {}: {reason}", self.nodes.len())));
            }
        }
        Ok(self)
    }
}

/// Replaces the names in a tree by indices into a schema.
pub(super) struct NameResolver<'a> {
    schema: &'a Schema,
    feature_indices: HashMap<&'a str, u32>,
    /// The key is a feature index and a category name.
    category_codes: HashMap<(u32, &'a str), u32>,
}

impl<'a> NameResolver<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        let mut feature_indices = HashMap::default();
        let mut category_codes = HashMap::default();
        for (feature, feature_index) in schema.features.iter().zip(0..) {
            feature_indices.insert(feature.name.as_str(), feature_index);
            for (name, code) in feature.categories().into_iter().flatten().zip(0..) {
                category_codes.insert((feature_index, name.as_str()), code);
            }
        }
        Self { schema, feature_indices, category_codes }
    }

    /// Returns the tree of `record`, in which each node must have `value_count` values. Numbers are
    /// rounded to the precision of their feature or of the target.
    pub fn resolve_tree(
        &self,
        record: TreeRecord,
        value_count: usize,
    ) -> Result<Tree, InvalidModel> {
        let UnresolvedTree { mut nodes, mut values, name_ids, root_value_count, irregular_node } =
            record.nodes;
        let is_root_irregular = root_value_count != value_count && !nodes.is_empty();
        if let Some(node_index) = is_root_irregular.then_some(0).or(irregular_node) {
            let error = InvalidModel::new(format!("expected {value_count} values"));
            return Err(error.in_node(node_index));
        }
        let mut names = vec![""; name_ids.len()];
        for (name, &id) in &name_ids {
            names[id as usize] = name;
        }
        for (node_index, node) in nodes.iter_mut().enumerate() {
            if let Some(split) = &mut node.split {
                self.resolve_split(split, &names).map_err(|error| error.in_node(node_index))?;
            }
        }
        for value in &mut values {
            *value = self.schema.target.precision.round(*value);
        }
        Ok(Tree::new(nodes, values))
    }

    fn resolve_split(&self, split: &mut Split, names: &[&str]) -> Result<(), InvalidModel> {
        let feature_name = names[split.feature as usize];
        let Some(&feature_index) = self.feature_indices.get(feature_name) else {
            return Err(InvalidModel::new(format!("there is no feature {feature_name:?}")));
        };
        split.feature = feature_index;
        match &mut split.test {
            SplitCondition::LessEqual(threshold) => {
                let precision = self.schema.features[feature_index as usize].precision();
                *threshold = precision.round(*threshold);
            }
            SplitCondition::InSet(codes) => {
                for code in codes {
                    let name = names[*code as usize];
                    *code = *self.category_codes.get(&(feature_index, name)).ok_or_else(|| {
                        InvalidModel::new(format!("there is no category {name:?}"))
                            .in_feature(feature_name)
                    })?;
                }
            }
        }
        Ok(())
    }
}
