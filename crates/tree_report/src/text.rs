//! Renders a tree as plain text: an indented outline, or if-then rules.

use tree_model::Feature;

use crate::condition::Condition;
use crate::node_label::NodeLabel;
use crate::view::View;

/// Deeper nodes state their depth as a number, so that the output is linear in the node count.
const MAX_INDENT_LEVELS: usize = 40;

/// The merged condition on each feature along the current path of a depth-first traversal.
#[derive(Default)]
struct PathConditions<'a> {
    /// The features in the order of their first split on the path.
    entries: Vec<FeatureCondition<'a>>,
    /// One record for each branch on the path, with which `entries` can be restored.
    undo_log: Vec<UndoRecord>,
}

struct FeatureCondition<'a> {
    feature_index: u32,
    feature: &'a Feature,
    condition: Condition,
}

enum UndoRecord {
    /// The branch added the last entry.
    Pushed,
    /// The branch narrowed the condition at `index`, which was `previous`.
    Narrowed { index: usize, previous: Condition },
}

impl<'a> PathConditions<'a> {
    /// Moves to `node`, which must be the next node of `view` in preorder.
    fn advance(&mut self, view: &View<'a>, node: usize) {
        let Some((split, feature)) = view.get_parent_split(node) else { return };
        let parent_depth = view.depths[node] - 1;
        for record in self.undo_log.drain(parent_depth..).rev() {
            match record {
                UndoRecord::Pushed => drop(self.entries.pop()),
                UndoRecord::Narrowed { index, previous } => {
                    self.entries[index].condition = previous;
                }
            }
        }
        let feature_index = split.feature;
        let position = self.entries.iter().position(|entry| entry.feature_index == feature_index);
        let previous = match position {
            Some(index) => self.entries[index].condition.clone(),
            None => Condition::unconstrained(feature),
        };
        let Some(condition) = view.apply_branch(&previous, node) else { return };
        if let Some(index) = position {
            self.entries[index].condition = condition;
            self.undo_log.push(UndoRecord::Narrowed { index, previous });
        } else {
            self.entries.push(FeatureCondition { feature_index, feature, condition });
            self.undo_log.push(UndoRecord::Pushed);
        }
    }

    /// Formats the part of a rule that precedes its prediction.
    fn format_antecedent(&self) -> String {
        if self.entries.is_empty() {
            return "always".into();
        }
        let conditions =
            self.entries.iter().map(|entry| entry.condition.format(entry.feature, usize::MAX));
        format!("if   {}\nthen", conditions.collect::<Vec<_>>().join("\nand  "))
    }
}

impl View<'_> {
    /// Renders an indented outline, with one line for each node.
    pub fn text(&self) -> String {
        let mut lines = vec![self.format_title()];
        // For each branch on the current path, whether it is a left branch.
        let mut is_left_branch = Vec::new();
        for node in self.iter_preorder() {
            let mut prefix = String::new();
            if let Some((split, _)) = self.get_parent_split(node) {
                is_left_branch.truncate(self.depths[node] - 1);
                let is_left = split.left as usize == node;
                prefix = format_branch_prefix(&is_left_branch, is_left);
                is_left_branch.push(is_left);
            }
            let label = self.create_label(node, usize::MAX);
            let prediction = if self.is_terminal(node) {
                format!("  →  {}", label.prediction)
            } else {
                String::new()
            };
            let details = self.format_details(node, &label);
            lines.push(format!("{prefix}{}{prediction}{details}", label.condition));
        }
        self.join_with_notes(lines, "\n")
    }

    /// Renders one if-then rule for each leaf, with the conditions on each feature merged.
    pub fn rules(&self) -> String {
        let mut conditions = PathConditions::default();
        let mut rules = vec![self.format_title()];
        for node in self.iter_preorder() {
            conditions.advance(self, node);
            if self.is_terminal(node) {
                let label = self.create_label(node, 0);
                let details = self.format_details(node, &label);
                let antecedent = conditions.format_antecedent();
                rules.push(format!("{antecedent} {}{details}", label.prediction));
            }
        }
        self.join_with_notes(rules, "\n\n")
    }

    /// Formats the statistics and the hidden leaves of `node` in parentheses, if it has either.
    fn format_details(&self, node: usize, label: &NodeLabel) -> String {
        let hidden_leaves = self.describe_hidden_leaves(node).unwrap_or_default();
        let mut items = vec![label.statistics.as_str(), &hidden_leaves];
        items.retain(|item| !item.is_empty());
        if items.is_empty() { String::new() } else { format!("   ({})", items.join("; ")) }
    }

    fn join_with_notes(&self, mut paragraphs: Vec<String>, separator: &str) -> String {
        paragraphs.extend(self.describe_missing_values(usize::MAX));
        paragraphs.join(separator) + "\n"
    }
}

/// Draws the indentation and the connector of a node. A vertical line continues below each left
/// branch among the ancestors, because its right sibling is still to come.
fn format_branch_prefix(is_left_ancestor: &[bool], is_left: bool) -> String {
    let levels = is_left_ancestor.iter().take(MAX_INDENT_LEVELS);
    let indent: String = levels.map(|&is_left| if is_left { "│  " } else { "   " }).collect();
    let connector = if is_left { "├─ " } else { "└─ " };
    if is_left_ancestor.len() > MAX_INDENT_LEVELS {
        format!("{indent}[depth {}] {connector}", is_left_ancestor.len() + 1)
    } else {
        indent + connector
    }
}
