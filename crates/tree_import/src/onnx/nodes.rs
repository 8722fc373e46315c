//! A common representation of the tree nodes of all three tree operators.

use tree_model::{Node, Precision, SplitCondition};

use crate::error::{Error, Result, UnsupportedKind};
use crate::tree_builder::RawSplit;

/// The comparison of a branch node. The order is that of the integers in `TreeEnsemble`.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[expect(clippy::enum_variant_names, reason = "these are the names in the specification")]
pub(super) enum Mode {
    BranchLeq,
    BranchLt,
    BranchGte,
    BranchGt,
    BranchEq,
    BranchNeq,
    BranchMember,
}

pub(super) struct Branch {
    mode: Mode,
    /// The children are indices into [`Forest::nodes`].
    pub split: RawSplit,
    threshold: f64,
    /// The category codes, if the mode tests equality or membership.
    pub codes: Option<Vec<u32>>,
}

/// The amount that a leaf adds to one score.
#[derive(Clone, Copy)]
pub(super) struct LeafWeight {
    pub score_index: usize,
    pub weight: f64,
}

pub(super) enum TreeNode {
    Branch(Branch),
    Leaf(Vec<LeafWeight>),
}

/// The nodes of all trees.
#[derive(Default)]
pub(super) struct Forest {
    pub nodes: Vec<TreeNode>,
    /// The index of each tree's root in `nodes`.
    pub roots: Vec<usize>,
}

impl Branch {
    /// `values` has the threshold, or the values that are tested for equality.
    pub fn new(mode: Mode, mut split: RawSplit, values: &[f64]) -> Result<Self> {
        let to_code = |&value: &f64| {
            if value.fract() == 0.0 && (0.0..=f64::from(i32::MAX)).contains(&value) {
                return Ok(value as u32);
            }
            let description = format!("{mode} with {value}, which is not a category code");
            Err(UnsupportedKind::Split.to_error(description))
        };
        let is_categorical = matches!(mode, Mode::BranchEq | Mode::BranchNeq | Mode::BranchMember);
        let codes = is_categorical.then(|| values.iter().map(to_code).collect()).transpose()?;
        // In onnxruntime, NaN is unequal to every value.
        split.is_missing_true |= mode == Mode::BranchNeq;
        Ok(Self { mode, split, threshold: values.first().copied().unwrap_or(0.0), codes })
    }
}

impl TreeNode {
    pub fn as_leaf(&self) -> Option<&[LeafWeight]> {
        if let Self::Leaf(weights) = self { Some(weights) } else { None }
    }

    fn as_branch(&self) -> Option<&Branch> {
        if let Self::Branch(branch) = self { Some(branch) } else { None }
    }
}

impl Forest {
    /// Adds the trees of `other` after these.
    pub fn append(&mut self, mut other: Self) {
        let offset = self.nodes.len();
        for node in &mut other.nodes {
            if let TreeNode::Branch(Branch { split, .. }) = node {
                split.true_child += offset as i64;
                split.false_child += offset as i64;
            }
        }
        self.nodes.append(&mut other.nodes);
        self.roots.extend(other.roots.iter().map(|root| root + offset));
    }

    /// Removes the weights for the first of two scores, and renumbers the second score as 0.
    pub fn keep_second_score(&mut self) {
        for node in &mut self.nodes {
            if let TreeNode::Leaf(weights) = node {
                weights.retain(|weight| weight.score_index == 1);
                for weight in weights {
                    weight.score_index = 0;
                }
            }
        }
    }

    pub fn branches(&self) -> impl Iterator<Item = &Branch> {
        self.nodes.iter().filter_map(TreeNode::as_branch)
    }

    pub fn leaves(&self) -> impl Iterator<Item = &[LeafWeight]> {
        self.nodes.iter().filter_map(TreeNode::as_leaf)
    }

    /// Converts `branch` for features of this `precision`.
    pub fn convert_branch(&self, branch: &Branch, precision: Precision) -> Result<Node> {
        let Branch { mode, split, threshold, .. } = *branch;
        Ok(Node::split(match mode {
            Mode::BranchLeq => split.with_less_equal(threshold, precision),
            Mode::BranchLt => split.with_less_than(threshold, precision),
            Mode::BranchGte => split.negate().with_less_than(threshold, precision),
            Mode::BranchGt => split.negate().with_less_equal(threshold, precision),
            Mode::BranchEq | Mode::BranchNeq | Mode::BranchMember => {
                let (split, codes) = self.merge_equality_chain(branch)?;
                let split = if mode == Mode::BranchNeq { split.negate() } else { split };
                split.with_condition(SplitCondition::InSet(codes.into()))
            }
        }))
    }

    /// Returns the split and the sorted codes of a categorical `branch`. Converters often write a
    /// set as a chain of `BRANCH_EQ` nodes with one true child, and such a chain becomes one split.
    fn merge_equality_chain(&self, branch: &Branch) -> Result<(RawSplit, Vec<u32>)> {
        let mut split = branch.split;
        let mut codes = branch.codes.clone().unwrap_or_default();
        while branch.mode == Mode::BranchEq
            && let TreeNode::Branch(next) = &self.nodes[split.false_child as usize]
            && next.mode == Mode::BranchEq
            && next.split.feature == split.feature
            && next.split.true_child == split.true_child
            && next.split.is_missing_true == split.is_missing_true
        {
            codes.extend(next.codes.iter().flatten());
            split.false_child = next.split.false_child;
            if codes.len() > self.nodes.len() {
                return Err(Error::malformed("its nodes form a cycle"));
            }
        }
        codes.sort_unstable();
        codes.dedup();
        Ok((split, codes))
    }
}
