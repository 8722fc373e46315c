//! Path-sensitive value-range analysis of a tree.
//!
//! A depth-first traversal tracks the values that each feature can have at the current node, and
//! skips every split whose outcome an ancestor or the input type has already decided.

use tree_model::{Interval, Side, Split, SplitCondition, Tree};

use super::input_encoding::InputEncoding;
use super::markers::KeyRange;

/// The values that one feature can have at a node.
#[derive(Clone)]
pub(super) struct Domain {
    pub present: PresentValues,
    pub may_be_missing: bool,
}

/// The part of a domain that is not missing.
#[derive(Clone)]
pub(super) enum PresentValues {
    /// Neither end is a missing key. The range is empty if `min > max`.
    Keys(KeyRange),
    Categories(Vec<u32>),
}

impl PresentValues {
    /// Creates the range from `min` to `max`, with any missing keys at its ends removed.
    fn from_keys(min: i64, max: i64, feature: usize, encoding: &InputEncoding) -> Self {
        Self::Keys(Interval {
            min: encoding.find_missing_range(feature, min).map_or(min, |missing| missing.max + 1),
            max: encoding.find_missing_range(feature, max).map_or(max, |missing| missing.min - 1),
        })
    }
}

impl Domain {
    pub fn has_present_values(&self) -> bool {
        match &self.present {
            PresentValues::Keys(keys) => keys.min <= keys.max,
            PresentValues::Categories(codes) => !codes.is_empty(),
        }
    }

    fn is_reachable(&self) -> bool {
        self.may_be_missing || self.has_present_values()
    }

    /// Returns the domains of the left and the right child of `split`.
    fn partition(&self, split: &Split, encoding: &InputEncoding) -> [Self; 2] {
        let feature = split.feature as usize;
        let [left, right] = match (&self.present, &split.test) {
            (
                &PresentValues::Keys(Interval { min, max }),
                &SplitCondition::LessEqual(threshold),
            ) => {
                let key = encoding.threshold_key(feature, threshold);
                [
                    PresentValues::from_keys(min, max.min(key), feature, encoding),
                    PresentValues::from_keys(min.max(key + 1), max, feature, encoding),
                ]
            }
            (PresentValues::Categories(codes), SplitCondition::InSet(left_codes)) => {
                let (left, right) =
                    codes.iter().partition(|code| left_codes.binary_search(code).is_ok());
                [left, right].map(PresentValues::Categories)
            }
            _ => unreachable!("validation matches each split condition to its feature's type"),
        };
        [(left, Side::Left), (right, Side::Right)].map(|(present, side)| Self {
            present,
            may_be_missing: self.may_be_missing && split.missing == side,
        })
    }
}

/// A reachable node, in preorder.
pub(super) enum Visit<'a> {
    /// A leaf, by its node index.
    Leaf(usize),
    /// A split with two reachable children, and its feature's domain in the left and the right
    /// child.
    Split(&'a Split, &'a [Domain; 2]),
}

/// An entry of the traversal's explicit stack.
enum Task {
    SetDomain { feature: usize, domain: Domain },
    VisitNode(u32),
}

pub(super) struct RangeAnalysis<'a> {
    pub encoding: &'a InputEncoding<'a>,
    /// Each feature's domain at the current node.
    domains: Vec<Domain>,
}

impl<'a> RangeAnalysis<'a> {
    pub fn new(encoding: &'a InputEncoding) -> Self {
        let Interval { min, max } = encoding.key_range();
        let make_full_domain = |feature: usize| Domain {
            present: match encoding.features[feature].categories() {
                Some(names) => PresentValues::Categories((0..names.len() as u32).collect()),
                None => PresentValues::from_keys(min, max, feature, encoding),
            },
            may_be_missing: encoding.missing_value(feature).is_some(),
        };
        Self { encoding, domains: (0..encoding.features.len()).map(make_full_domain).collect() }
    }

    /// Calls `visit` for each reachable leaf and undecided split, with every feature's domain
    /// there.
    pub fn traverse(&mut self, tree: &Tree, mut visit: impl FnMut(Visit, &[Domain])) {
        let mut stack = vec![Task::VisitNode(0)];
        while let Some(task) = stack.pop() {
            let node = match task {
                Task::VisitNode(node) => node as usize,
                Task::SetDomain { feature, domain } => {
                    self.domains[feature] = domain;
                    continue;
                }
            };
            let Some(split) = &tree.nodes[node].split else {
                visit(Visit::Leaf(node), &self.domains);
                continue;
            };
            let feature = split.feature as usize;
            let child_domains = self.domains[feature].partition(split, self.encoding);
            match child_domains.each_ref().map(Domain::is_reachable) {
                [true, true] => {
                    visit(Visit::Split(split, &child_domains), &self.domains);
                    let [left_domain, right_domain] = child_domains;
                    let parent_domain = std::mem::replace(&mut self.domains[feature], left_domain);
                    stack.extend([
                        Task::SetDomain { feature, domain: parent_domain },
                        Task::VisitNode(split.right),
                        Task::SetDomain { feature, domain: right_domain },
                        Task::VisitNode(split.left),
                    ]);
                }
                [true, false] => stack.push(Task::VisitNode(split.left)),
                [false, _] => stack.push(Task::VisitNode(split.right)),
            }
        }
    }
}
