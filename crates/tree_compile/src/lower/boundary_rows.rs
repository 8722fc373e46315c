//! Boundary-value analysis: rows that reach each leaf and lie on both sides of each split, on which
//! generated code is compared with the interpreter.

use tree_model::{Interval, Model};

use super::input_encoding::InputEncoding;
use super::range_analysis::{RangeAnalysis, Visit};
use super::test_vectors::{pick_row, pick_value};

const SPECIAL_FLOATS: [f64; 8] = [f64::NAN, -f64::NAN, 0.0, -0.0, 0.5, -1.0, -0.5, 1.5];

/// What a boundary row tests.
#[derive(Clone, Copy)]
pub(crate) enum Probe {
    Leaf { tree: usize, node: usize },
    Split,
}

/// Returns the values at and next to the ends of each range of a feature's markers.
fn list_marker_boundaries(encoding: &InputEncoding, feature: usize) -> Vec<f64> {
    let all_keys = encoding.key_range();
    let list_boundaries = |Interval { min, max }: Interval<i64>| {
        [(min - 1).max(all_keys.min), min, max, (max + 1).min(all_keys.max)]
    };
    let mut keys: Vec<i64> =
        encoding.find_marker_keys(feature).into_iter().flat_map(list_boundaries).collect();
    keys.dedup();
    keys.into_iter().map(|key| encoding.key_to_value(key)).collect()
}

/// Visits a probe for each reachable leaf and, for each split, one for each value at which it could
/// go wrong. The second argument of `visit` makes the probe's row.
pub(crate) fn visit_probes(
    model: &Model,
    encoding: &InputEncoding,
    mut visit: impl FnMut(Probe, &dyn Fn() -> Vec<f64>),
) {
    let mut special_values = if encoding.is_float() { SPECIAL_FLOATS.to_vec() } else { Vec::new() };
    let all_keys = encoding.key_range();
    special_values.extend([all_keys.min, all_keys.max].map(|key| encoding.key_to_value(key)));
    let mut analysis = RangeAnalysis::new(encoding);
    let mut visit_count = 0;
    for (tree_index, tree) in model.trees().iter().enumerate() {
        analysis.traverse(tree, |node, domains| {
            visit_count += 1;
            let make_row = || pick_row(domains, encoding, visit_count);
            let (split, [left_domain, right_domain]) = match node {
                Visit::Leaf(node) => {
                    return visit(Probe::Leaf { tree: tree_index, node }, &make_row);
                }
                Visit::Split(split, child_domains) => (split, child_domains),
            };
            let feature = split.feature as usize;
            let left_max = pick_value(left_domain, feature, encoding, 0);
            let right_min = pick_value(right_domain, feature, encoding, 1);
            // Each split gets only two special values, since all splits of a kind have the same
            // code.
            let rotating_values = special_values.iter().copied().cycle().skip(visit_count / 2 % 10);
            let values = [left_max, right_min]
                .into_iter()
                .chain(encoding.missing_value(feature))
                .chain(rotating_values.take(2))
                .chain(list_marker_boundaries(encoding, feature));
            for value in values {
                visit(Probe::Split, &|| {
                    let mut row = make_row();
                    row[feature] = value;
                    row
                });
            }
        });
    }
}
