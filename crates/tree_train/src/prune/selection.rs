//! Selects a point on a validation curve, which runs from the largest subtree to a single leaf.

use crate::config::SelectionRule;
use crate::scoring::LossEstimate;

/// Losses within this relative difference are tied, since they are summed in different orders.
const TIE_TOLERANCE: f64 = 1e-12;

/// Returns the index of the smallest subtree that `rule` accepts.
pub(crate) fn select_point(curve: &[LossEstimate], rule: SelectionRule) -> usize {
    find_acceptable_points(curve, rule).next_back().unwrap_or(0)
}

/// Returns the indices of the points whose loss is the best, or within one standard error of it.
pub(crate) fn find_acceptable_points(
    curve: &[LossEstimate],
    rule: SelectionRule,
) -> impl DoubleEndedIterator<Item = usize> + Clone {
    let best = curve.iter().rev().min_by(|a, b| a.loss.total_cmp(&b.loss));
    let max_loss = best.map_or(0.0, |best| {
        let margin = match rule {
            SelectionRule::Best => 0.0,
            SelectionRule::OneStandardError => best.standard_error,
        };
        best.loss + best.loss.abs() * TIE_TOLERANCE + margin
    });
    (0..curve.len()).filter(move |&point| curve[point].loss <= max_loss)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_select_smallest_acceptable_subtree() {
        let curve =
            [0.3, 0.2, 0.2, 0.24, 0.26].map(|loss| LossEstimate { loss, standard_error: 0.05 });
        assert_eq!(select_point(&curve, SelectionRule::Best), 2);
        assert_eq!(select_point(&curve, SelectionRule::OneStandardError), 3);
    }
}
