//! The error for a model whose parts are inconsistent.

use crate::diagnostic::{Diagnostic, Wording};

/// An inconsistency in a model, and where it is.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct InvalidModel {
    /// The index of the tree, if the error is in one tree of an ensemble.
    pub tree: Option<usize>,
    /// The index of the node in its tree, if the error is in one node.
    pub node: Option<usize>,
    /// The name of the feature, if the error concerns one feature.
    pub feature: Option<String>,
    /// What is inconsistent.
    pub reason: String,
}

impl InvalidModel {
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self { tree: None, node: None, feature: None, reason: reason.into() }
    }

    pub(crate) fn in_tree(self, tree_index: usize) -> Self {
        Self { tree: Some(tree_index), ..self }
    }

    pub(crate) fn in_node(self, node_index: usize) -> Self {
        Self { node: Some(node_index), ..self }
    }

    pub(crate) fn in_feature(self, name: &str) -> Self {
        Self { feature: Some(name.to_owned()), ..self }
    }
}

impl Diagnostic for InvalidModel {
    fn format_message(&self, _: &dyn Wording) -> String {
        let tree = self.tree.map_or_default(|index| format!("tree {index}: "));
        let node = self.node.map_or_default(|index| format!("node {index}: "));
        let feature = self.feature.as_ref().map_or_default(|name| format!("feature {name:?}: "));
        format!("invalid model: {tree}{node}{feature}{}", self.reason)
    }
}

crate::impl_display!(error InvalidModel);

/// Returns an [`InvalidModel`] error with a formatted reason, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($reason:tt)+) => {
        let is_valid: bool = $condition;
        if !is_valid {
            return Err(InvalidModel::new(format!($($reason)+)));
        }
    };
}

pub(super) use ensure;
